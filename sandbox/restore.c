#include "sandbox/restore.h"
#include "sandbox/sandbox.h"
#include "sandbox/tree.h"
#include <stdio.h>
#include <sys/stat.h>

#define MAX_LIST_BYTES ((size_t)64 << 20)

/* Appends {"id", "path", "kept"} for each thing in the list that is still where it was put. */
static bt_status read_list(const char *state, const char *id, json_t *entries) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_LIST_BYTES};
  BT_TRY(bt_format(&path, "%s/" BT_ASIDE_LISTS "/%s", state, id));
  if (!*id || strpbrk(id, "/.") || access(path, F_OK) != 0)
    return bt_fail(BT_MISSING, "nothing is set aside as %s; `bactrian sandbox --set-aside` lists what is",
                   id);
  BT_TRY(bt_file_read(path, &text));
  const char *from = bt_buffer_string(&text), *end = from + text.length;
  if (strncmp(from, BT_ASIDE_FORMAT, strlen(BT_ASIDE_FORMAT)) != 0)
    return bt_fail(BT_STATE, "%s is not in a format that this version reads", path);
  for (from += strlen(BT_ASIDE_FORMAT); from + strlen(from) < end;) {
    const char *kept = from + strlen(from) + 1;
    struct stat facts;
    if (kept + strlen(kept) == end) break; /* the writer was cut short */
    if (lstat(kept, &facts) == 0)
      BT_TRY(
          bt_json_append(entries, json_pack("{so so so}", "id", json_string_nocheck(id), "path",
                                            json_string_nocheck(from), "kept", json_string_nocheck(kept))));
    from = kept + strlen(kept) + 1;
  }
  return BT_OK;
}

bt_status bt_set_aside_list(const char *state, json_t **out) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  json_auto_t *entries = json_array();
  BT_TRY(bt_format(&path, "%s/" BT_ASIDE_LISTS, state));
  BT_AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  bool is_absent = folder < 0 && errno == ENOENT;
  if (!is_absent && (folder < 0 || !bt_listing_read(&listing, folder)))
    return bt_fail_errno(BT_STATE, "cannot read %s", path);
  BT_EACH_ENTRY(entry, &listing) BT_TRY(read_list(state, entry->d_name, entries));
  return bt_json_made(bt_steal(&entries), out);
}

/* A later command may have put a link on the way to either place, so none is followed. */
static int open_holder(const char *path) {
  char folder[PATH_MAX];
  bt_path_folder(folder, path);
  return bt_open_exact(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
}

static bt_status put_back(const char *path, const char *kept, json_t *notes) {
  BT_AUTO_FD int to = open_holder(path), from = to < 0 ? -1 : open_holder(kept);
  if (from >= 0 && renameat2(from, bt_path_name(kept), to, bt_path_name(path), RENAME_NOREPLACE) == 0)
    return bt_json_append(notes, bt_json_format("restored %s", path));
  if (errno == EEXIST && renameat2(from, bt_path_name(kept), to, bt_path_name(path), RENAME_EXCHANGE) == 0)
    return bt_json_append(notes, bt_json_format("restored %s; what was there is now %s", path, kept));
  return bt_fail_errno(BT_TOOL, "cannot restore %s from %s", path, kept);
}

bt_status bt_set_aside_restore(const char *state, const char *id, json_t *notes) {
  json_auto_t *entries = json_array();
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_BUFFER bt_buffer left = {0};
  BT_TRY(read_list(state, id, entries));
  BT_TRY(bt_format(&path, "%s/" BT_ASIDE_LISTS "/%s", state, id));
  bt_status failure = BT_OK;
  bt_buffer_text(&left, BT_ASIDE_FORMAT);
  for (bt_walk entry = {.of = entries}; bt_walk_next(&entry);) {
    const char *from = bt_json_get_text(entry.value, "path"), *kept = bt_json_get_text(entry.value, "kept");
    bt_status status = put_back(from, kept, notes);
    if (!bt_failed(status)) continue;
    bt_buffer_format(&left, "%s%c%s%c", from, '\0', kept, '\0');
    bt_status_free(failure);
    failure = status;
  }
  if (!bt_failed(failure))
    return unlink(path) == 0 ? BT_OK : bt_fail_errno(BT_STATE, "cannot remove %s", path);
  if (!left.state) bt_status_free(bt_file_replace(path, bt_buffer_span(&left), S_IRUSR | S_IWUSR));
  return failure;
}
