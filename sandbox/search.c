#include "sandbox/search.h"

typedef struct {
  const bt_protected_search *search;
  size_t names;
  dev_t dependable; /* the root's file system, if untouched folders on it may be passed over; or 0 */
  bt_buffer path;
  bt_listing listings[BT_TREE_MAX_DEPTH + 1];
} walk;

static bt_status search_listing(walk *state, int folder, const char *name, const bt_listing *listing,
                                int depth);

/* Making or renaming an entry, and renaming the folder itself, each set a time that no process can set back.
 * Where a file system counts a folder's links at all, there are two if it holds no other. */
static bool is_untouched_leaf(const walk *state, const struct stat *facts) {
  return facts->st_dev == state->dependable && facts->st_nlink == 2 &&
         facts->st_ctime < state->search->only_since;
}

static bt_status search_folder(walk *state, int folder, const char *name, int depth) {
  bt_folder_index *index = state->search->index;
  bt_listing *listing = &state->listings[depth];
  struct stat facts;
  bool indexed = index && fstat(folder, &facts) == 0;
  if (!bt_listing_read(listing, folder))
    return errno == ENOENT ? BT_OK : bt_fail_errno(BT_TOOL, "cannot search %s", state->path.bytes);
  if (indexed) bt_folder_index_add(index, &facts, listing);
  return search_listing(state, folder, name, listing, depth);
}

static int open_folder(const bt_protected_search *search, int parent, const char *name) {
  int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, folder = openat(parent, name, flags);
  if (folder >= 0 || errno != EACCES || !search->unlock) return folder;
  if (faccessat(parent, ".", X_OK, AT_EACCESS) != 0) bt_folder_unlock(parent, "");
  bt_folder_unlock(parent, name);
  return openat(parent, name, flags);
}

static bt_status descend(walk *state, int parent, const char *name, int depth) {
  const bt_protected_search *search = state->search;
  if (depth > BT_TREE_MAX_DEPTH || state->path.length > PATH_MAX - 2 * (NAME_MAX + 2))
    return search->found(search->context, parent, name, state->path.bytes, BT_FOUND_UNSEARCHABLE);
  struct stat facts;
  bt_listing known;
  bool may_recall = search->index && search->index->slots;
  bool has_facts =
      (may_recall || state->dependable) && fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) == 0;
  if (has_facts && is_untouched_leaf(state, &facts)) return BT_OK;
  bool recalled = has_facts && may_recall && bt_folder_index_recall(search->index, &facts, &known);
  if (recalled && known.length == 0) return BT_OK;
  BT_AUTO_FD int folder = open_folder(search, parent, name);
  if (folder >= 0 && recalled) return search_listing(state, folder, name, &known, depth);
  if (folder >= 0) return search_folder(state, folder, name, depth);
  if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return BT_OK; /* it has just been changed */
  if (errno != EACCES && errno != EPERM) return bt_fail_errno(BT_TOOL, "cannot search %s", state->path.bytes);
  /* Another user's folder that we may not even enter is closed to the command too. */
  if (fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && facts.st_uid != geteuid() &&
      faccessat(parent, name, X_OK, AT_EACCESS) != 0)
    return BT_OK;
  return search->found(search->context, parent, name, state->path.bytes, BT_FOUND_UNSEARCHABLE);
}

static bt_status visit(walk *state, int folder, const struct dirent64 *entry, bool in_repository, int depth) {
  const bt_protected_search *search = state->search;
  BT_TRY(bt_buffer_check(&state->path));
  const char *path = state->path.bytes;
  bt_finding finding = BT_FOUND_NOTHING;
  if (search->matches && search->matches(search->context, path))
    finding = BT_FOUND_DENIED;
  else if (bt_name_is_notable(entry->d_name))
    finding = bt_protected_as(search->protection, path, entry->d_type, in_repository);
  if ((!finding && entry->d_type != DT_DIR) || search->skips(search->context, path)) return BT_OK;
  if (!finding) return descend(state, folder, entry->d_name, depth + 1);
  return search->found(search->context, folder, entry->d_name, path, finding);
}

static bt_status search_listing(walk *state, int folder, const char *name, const bt_listing *listing,
                                int depth) {
  bool repository = bt_is_repository(name, listing);
  if (repository && state->search->found_repository)
    BT_TRY(state->search->found_repository(state->search->context, state->path.bytes));
  BT_EACH_ENTRY(entry, listing) {
    if (state->search->most_names && ++state->names > state->search->most_names)
      return bt_fail(BT_TOOL, "it holds more than %zu names, too many to search for protected paths",
                     state->search->most_names);
    if (entry->d_type != DT_DIR && !state->search->matches && !bt_name_is_notable(entry->d_name)) continue;
    size_t before = bt_path_push(&state->path, entry->d_name);
    BT_TRY(visit(state, folder, entry, repository, depth));
    bt_buffer_truncate(&state->path, before);
  }
  return BT_OK;
}

static void walk_free(walk *state) {
  bt_buffer_free(&state->path);
  for (size_t i = 0; i < BT_COUNT(state->listings); i++) bt_listing_free(&state->listings[i]);
}

bt_status bt_protected_find(const bt_protected_search *search, int descriptor, const char *root) {
  BT_AUTO_FD int folder = bt_open_exact(descriptor, "", O_RDONLY | O_DIRECTORY);
  if (folder < 0 && errno == EACCES && search->unlock && bt_folder_unlock(descriptor, ""))
    folder = bt_open_exact(descriptor, "", O_RDONLY | O_DIRECTORY);
  if (folder < 0) return errno == ENOTDIR ? BT_OK : bt_fail_errno(BT_TOOL, "cannot search %s", root);
  BT_AUTO(walk_free) walk state = {.search = search};
  /* What `matches` depends on a folder's whole path, which changes when any parent is renamed. */
  if (search->only_since && !search->matches) state.dependable = bt_dependable_device(folder);
  bt_buffer_text(&state.path, root);
  BT_TRY(bt_buffer_check(&state.path));
  return search_folder(&state, folder, bt_path_name(root), 0);
}
