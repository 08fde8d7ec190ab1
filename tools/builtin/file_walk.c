/* files.list and files.search. They follow no link, and leave out what is hidden from tools. */
#include "base/text.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_access.h"
#include "tools/builtin/file_labels.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define MAX_RESULTS 100000 /* entries or matching lines */
#define MAX_DEPTH 100      /* folders within folders */
#define MAX_LINE 2000      /* bytes of a matching line that are given */

typedef struct walk walk;
struct walk {
  bt_files_call use;
  bool recursive;
  const char *name_pattern, *text;
  bt_status (*visit)(walk *walk, const char *real, const struct stat *about);
  json_t *results;
  size_t bytes; /* in the results, roughly */
};

/* Takes `result`. */
static bt_status add_result(walk *walk, json_t *result, size_t bytes) {
  BT_TRY(bt_json_append(walk->results, result));
  walk->bytes += bytes;
  if (json_array_size(walk->results) <= MAX_RESULTS && walk->bytes <= BT_TOOL_MAX_OUTPUT) return BT_OK;
  return bt_fail(BT_TOOL, "there are over %d results, or %zu MiB of them: narrow `path` or `name`",
                 MAX_RESULTS, BT_TOOL_MAX_OUTPUT >> 20);
}

static json_t *shown_path(const walk *walk, const char *real) {
  return bt_json_string(bt_span_of(bt_roots_shown(&walk->use.files->roots, real)));
}

static bt_status add_entry(walk *walk, const char *real, const struct stat *about) {
  const char *type = S_ISREG(about->st_mode)   ? "file"
                     : S_ISDIR(about->st_mode) ? "folder"
                     : S_ISLNK(about->st_mode) ? "link"
                                               : "other";
  if (S_ISREG(about->st_mode)) { /* Its size tells of its content. */
    BT_AUTO_FD int file = bt_open_resolved(real, O_PATH);
    if (file >= 0) BT_TRY(bt_labels_read_inode(walk->use.call, file));
  }
  return add_result(walk,
                    json_pack("{so ss sI}", "path", shown_path(walk, real), "type", type, "size",
                              (json_int_t)(S_ISREG(about->st_mode) ? about->st_size : 0)),
                    strlen(real));
}

static bt_status add_line(walk *walk, const char *real, json_int_t number, bt_span line) {
  if (line.length > 0 && line.bytes[line.length - 1] == '\r') line.length--;
  if (line.length > MAX_LINE) {
    line.length = MAX_LINE;
    while (line.length > 0 && (line.bytes[line.length] & 0xc0) == 0x80) line.length--;
  }
  return add_result(
      walk,
      json_pack("{so sI so}", "path", shown_path(walk, real), "line", number, "text", bt_json_string(line)),
      strlen(real) + line.length);
}

static bt_status search_file(walk *walk, const char *real, const struct stat *about) {
  BT_AUTO_BUFFER bt_buffer content = {0};
  if (!S_ISREG(about->st_mode) || (size_t)about->st_size > BT_FILES_MAX_SIZE || access(real, R_OK) != 0)
    return BT_OK;
  BT_TRY(bt_files_load(&walk->use, real, &content));
  bt_span text = bt_without_bom(bt_buffer_span(&content));
  if (memchr(text.bytes, 0, text.length)) return BT_OK;

  const char *line = text.bytes, *end = text.bytes + text.length, *found;
  for (json_int_t number = 1;
       line < end && (found = memmem(line, (size_t)(end - line), walk->text, strlen(walk->text))); number++) {
    const char *feed;
    for (; (feed = strchrnul(line, '\n')) < found; number++) line = feed + 1;
    BT_TRY(add_line(walk, real, number, (bt_span){line, (size_t)(feed - line)}));
    line = feed + 1;
  }
  return BT_OK;
}

static int by_name(const struct dirent **one, const struct dirent **other) {
  return strcmp((*one)->d_name, (*other)->d_name);
}

static bt_status walk_folder(walk *walk, const char *real, int depth);

static bt_status walk_entry(walk *walk, int folder, const char *folder_path, const char *name, int depth) {
  BT_AUTO_FREE char *real = NULL;
  struct stat about;
  if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return BT_OK;
  BT_TRY(bt_deadline_check(walk->use.call->deadline));
  BT_TRY(bt_format(&real, "%s/%s", strcmp(folder_path, "/") == 0 ? "" : folder_path, name));
  if (!bt_file_rules_may_read(walk->use.rules, real) ||
      fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) != 0)
    return BT_OK;
  if (!walk->name_pattern || bt_wildcard_match(walk->name_pattern, name))
    BT_TRY(walk->visit(walk, real, &about));
  if (!walk->recursive || !S_ISDIR(about.st_mode) || strcmp(name, ".git") == 0) return BT_OK;
  return faccessat(folder, name, R_OK | X_OK, 0) == 0 ? walk_folder(walk, real, depth + 1) : BT_OK;
}

static bt_status walk_folder(walk *walk, const char *real, int depth) {
  struct dirent **entries = NULL;
  if (depth > MAX_DEPTH) return bt_fail(BT_TOOL, "folders are nested more than %d deep", MAX_DEPTH);
  BT_AUTO_FD int folder = bt_open_resolved(real, O_RDONLY | O_DIRECTORY);
  int count = folder < 0 ? -1 : scandirat(folder, ".", &entries, NULL, by_name);
  if (count < 0) return bt_fail_errno(BT_TOOL, "%s", bt_roots_shown(&walk->use.files->roots, real));
  bt_status status = BT_OK;
  for (int index = 0; index < count; index++) {
    if (!bt_failed(status)) status = walk_entry(walk, folder, real, entries[index]->d_name, depth);
    free(entries[index]);
  }
  free(entries);
  return status;
}

static bt_status walk_from(walk *walk, const char *path) {
  BT_AUTO_FREE char *real = NULL;
  struct stat about;
  BT_TRY(bt_files_locate(&walk->use, path, &real));
  bool is_file = lstat(real, &about) == 0 && !S_ISDIR(about.st_mode);
  bt_status status = is_file ? walk->visit(walk, real, &about) : walk_folder(walk, real, 0);
  bt_status labelled = bt_labels_read_tree(walk->use.call, real);
  if (!bt_failed(labelled)) return status;
  bt_status_free(status);
  return labelled;
}

/* Without a path, it covers every root. */
static bt_status run_walk(const bt_tool *tool, const bt_call *call, walk *walk, bt_tool_outcome *out) {
  const char *path;
  size_t index;
  json_t *root;
  BT_TRY(bt_files_begin(tool, call, &walk->use, out));
  BT_TRY(bt_family_text(call, "path", NULL, &path));
  BT_TRY(bt_family_text(call, "name", NULL, &walk->name_pattern));
  BT_TRY(bt_json_made(json_array(), &out->value));
  walk->results = out->value;
  if (path) return walk_from(walk, path);
  json_array_foreach (walk->use.files->roots.real, index, root)
    BT_TRY(walk_from(walk, json_string_value(root)));
  return BT_OK;
}

static void end_walk(walk *walk) { bt_files_end(&walk->use); }

bt_status bt_files_list(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  BT_AUTO(end_walk)
  walk listing = {.recursive = bt_json_get_flag(call->args, "recursive"), .visit = add_entry};
  return run_walk(tool, call, &listing, out);
}

bt_status bt_files_search(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  BT_AUTO(end_walk) walk search = {.recursive = true, .visit = search_file};
  BT_TRY(bt_family_text(call, "text", "", &search.text));
  if (!*search.text) return bt_fail(BT_TOOL, "`text` is empty");
  return run_walk(tool, call, &search, out);
}
