/* Ignore files, in the syntax of .gitignore. What one lists is hidden, as by denyRead.
 *
 * Why not libgit2: it applies such rules only within a repository, and one path at a time. Here each line
 * only becomes a glob (glob.h). */
#include "base/text.h"
#include "sandbox/file_rules.h"
#include <sys/stat.h>

/* Every name in the tree is tried against every line. */
#define MAX_IGNORE_LINES 2000
#define MAX_IGNORE_BYTES ((size_t)1 << 20)

void bt_glob_list_free(bt_glob_list *list) {
  while (list->count) bt_glob_free(&list->items[--list->count]);
  free(list->items);
}

static bt_status read_line(char *line, bt_glob_list *list) {
  size_t length = strlen(line);
  while (length && line[length - 1] == ' ' && !(length > 1 && line[length - 2] == '\\'))
    line[--length] = '\0';
  if (length == 0 || line[0] == '#') return BT_OK;
  if (list->count == MAX_IGNORE_LINES)
    return bt_fail(BT_CONFIG, "it has more than %d patterns", MAX_IGNORE_LINES);
  bool negated = line[0] == '!', folders_only = line[length - 1] == '/';
  if (folders_only) line[--length] = '\0';
  if (length == (size_t)negated) return BT_OK;
  /* A last "**" stands for what is in the folder, and a name with no slash matches at any depth. */
  if (length > 3 && strcmp(line + length - 3, "/**") == 0) line[length - 1] = '\0';
  BT_AUTO_FREE char *pattern = NULL;
  BT_TRY(bt_format(&pattern, "%s%s", strchr(line, '/') ? "" : "**/", line + negated));
  bt_glob *glob = &list->items[list->count];
  BT_TRY(bt_glob_new(pattern, glob));
  glob->negated = negated;
  glob->folders_only = folders_only;
  list->count++;
  return BT_OK;
}

static bt_status read_globs(int file, bt_glob_list *list) {
  struct stat facts;
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
    return bt_fail(BT_CONFIG, "it is not a regular file");
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_IGNORE_BYTES};
  BT_TRY(bt_read_all(file, &text));
  return bt_ignore_parse(&text, list);
}

bt_status bt_ignore_parse(bt_buffer *text, bt_glob_list *list) {
  if (text->length == 0) return BT_OK;
  if (strlen(text->bytes) != text->length) return bt_fail(BT_CONFIG, "it holds a NUL; save it as UTF-8");
  if (!(list->items = calloc(MAX_IGNORE_LINES, sizeof *list->items))) return bt_out_of_memory();
  char *start = (char *)bt_without_bom(bt_buffer_span(text)).bytes, *rest = NULL;
  for (char *line = strtok_r(start, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
    BT_TRY(read_line(line, list));
  return BT_OK;
}

static bt_status hide(void *view, const char *path) { return bt_view_deny(view, path, BT_DENY_READ, NULL); }

bt_status bt_ignore_file_apply(bt_file_view *view, const char *path, bool required) {
  BT_AUTO_FD int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0 && errno == ENOENT && !required) return BT_OK;
  if (file < 0) return bt_fail_errno(BT_CONFIG, "cannot read the ignore file %s", path);
  BT_AUTO(bt_glob_list_free) bt_glob_list list = {0};
  BT_TRY(bt_within(read_globs(file, &list), "the ignore file %s", path));
  size_t length = (size_t)(bt_path_name(path) - path);
  BT_AUTO_FREE char *folder = strndup(path, length > 1 ? length - 1 : 1);
  if (!folder) return bt_out_of_memory();
  return bt_glob_expand(&(bt_glob_search){list.items, list.count, true, hide, view}, folder);
}
