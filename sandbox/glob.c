#include "sandbox/glob.h"
#include <fnmatch.h>
#include <sys/stat.h>

typedef uint64_t places; /* bit N: part N may come next; bit `count`: a match */

static places place(size_t part) { return (places)1 << part; }

static bool is_deep(const char *part) { return part[0] == '*' && part[1] == '*' && !part[2]; }

bt_status bt_glob_new(const char *pattern, bt_glob *out) {
  *out = (bt_glob){.text = strdup(pattern)};
  if (!out->text) return bt_out_of_memory();
  char *rest = NULL;
  for (char *part = strtok_r(out->text, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
    if (strcmp(part, ".") == 0) continue;
    if (strcmp(part, "..") == 0 || out->count == BT_GLOB_MAX_PARTS) {
      bt_glob_free(out);
      return bt_fail(BT_CONFIG, "the glob \"%s\" has \"..\" after a wildcard, or more than %d parts", pattern,
                     BT_GLOB_MAX_PARTS);
    }
    out->parts[out->count++] = part;
  }
  return BT_OK;
}

void bt_glob_free(bt_glob *glob) { free(bt_steal(&glob->text)); }

/* Adds the places reached by letting `**` stand for nothing. */
static places settle(const bt_glob *glob, places from) {
  for (size_t i = 0; i < glob->count; i++)
    if ((from & place(i)) && is_deep(glob->parts[i])) from |= place(i + 1);
  return from;
}

static bool name_matches(const char *part, const char *name) {
  /* Most parts end in a plain character, which rules out nearly every name at once. */
  char last = part[strlen(part) - 1];
  if (!strchr("*?]", last) && name[strlen(name) - 1] != last) return false;
  return strcmp(part, name) == 0 || fnmatch(part, name, 0) == 0;
}

static places step(const bt_glob *glob, places from, const char *name, bool deep) {
  places to = 0;
  for (size_t i = 0; i < glob->count; i++) {
    if (!(from & place(i))) continue;
    if (is_deep(glob->parts[i]))
      to |= deep ? place(i) : 0;
    else if (name_matches(glob->parts[i], name))
      to |= place(i + 1);
  }
  return settle(glob, to);
}

bool bt_glob_may_end_in(const bt_glob *glob, bt_span name) {
  if (glob->count == 0) return false;
  const char *part = glob->parts[glob->count - 1];
  char first = part[0], last = part[strlen(part) - 1];
  return (first == name.bytes[0] || first == '*' || first == '?' || first == '[' || first == '\\') &&
         (last == name.bytes[name.length - 1] || last == '*' || last == '?' || last == ']');
}

bool bt_glob_matches(const bt_glob *glob, const char *relative_path) {
  places at = settle(glob, place(0));
  for (const char *next = relative_path; *next && at;) {
    char name[NAME_MAX + 1];
    size_t length = strcspn(next, "/");
    if (length > NAME_MAX) return false;
    *(char *)mempcpy(name, next, length) = '\0';
    if (length) at = step(glob, at, name, true);
    next += length + (next[length] == '/');
  }
  return at & place(glob->count);
}

static bt_status expand(const bt_glob_search *search, int parent, const char *name, bt_buffer *path,
                        const places *from, int depth);

static bt_status consider(const bt_glob_search *search, int folder, const struct dirent64 *entry,
                          bt_buffer *path, const places *from, places *to, int depth) {
  bool is_link = entry->d_type == DT_LNK, may_be_folder = is_link || entry->d_type == DT_DIR;
  bool matched = false, unfinished = false;
  for (size_t i = 0; i < search->count; i++) {
    const bt_glob *glob = &search->globs[i];
    to[i] = step(glob, from[i], entry->d_name, !is_link);
    if ((to[i] & place(glob->count)) && (may_be_folder || !glob->folders_only)) matched = !glob->negated;
    if ((to[i] & (place(glob->count) - 1)) && !glob->negated) unfinished = true;
  }
  if (!matched && !(unfinished && may_be_folder)) return BT_OK;
  size_t before = bt_path_push(path, entry->d_name);
  BT_TRY(bt_buffer_check(path));
  bt_status status = matched ? search->found(search->context, path->bytes)
                             : expand(search, folder, entry->d_name, path, to, depth + 1);
  bt_buffer_truncate(path, before);
  return status;
}

static bt_status cannot_search(const bt_glob_search *search, const char *path) {
  if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return BT_OK;
  if (errno != EACCES && errno != EPERM && errno != ENAMETOOLONG)
    return bt_fail_errno(BT_TOOL, "cannot search %s", path);
  return search->fail_closed ? search->found(search->context, path) : BT_OK;
}

static bt_status expand(const bt_glob_search *search, int parent, const char *name, bt_buffer *path,
                        const places *from, int depth) {
  if (strcmp(path->bytes, "/proc") == 0 || strcmp(path->bytes, "/sys") == 0) return BT_OK;
  errno = ENAMETOOLONG;
  if (depth > BT_TREE_MAX_DEPTH || path->length > PATH_MAX - 2 * (NAME_MAX + 2))
    return cannot_search(search, path->bytes);
  BT_AUTO_FD int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) return cannot_search(search, path->bytes);
  BT_AUTO_FREE places *to = calloc(search->count, sizeof *to);
  if (!to) return bt_out_of_memory();
  BT_EACH_ENTRY(entry, &listing) BT_TRY(consider(search, folder, entry, path, from, to, depth));
  return BT_OK;
}

bt_status bt_glob_expand(const bt_glob_search *search, const char *base) {
  if (search->count == 0) return BT_OK;
  BT_AUTO_FREE places *from = calloc(search->count, sizeof *from);
  if (!from) return bt_out_of_memory();
  for (size_t i = 0; i < search->count; i++) from[i] = settle(&search->globs[i], place(0));
  BT_AUTO_BUFFER bt_buffer path = {0};
  bt_buffer_text(&path, base);
  BT_TRY(bt_buffer_check(&path));
  return expand(search, AT_FDCWD, base, &path, from, 0);
}

bool bt_glob_covers(const char *pattern, const char *relative_path) {
  BT_AUTO_FREE char *widened = NULL;
  BT_AUTO(bt_glob_free) bt_glob glob = {0};
  return !bt_succeeded(bt_format(&widened, "%s/**", pattern)) || !bt_succeeded(bt_glob_new(widened, &glob)) ||
         bt_glob_matches(&glob, relative_path);
}
