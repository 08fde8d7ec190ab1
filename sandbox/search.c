#include "sandbox/search.h"
#include "base/thread.h"
#include <sched.h>
#include <stdatomic.h>

/* A tree with fewer folders is searched before a thread would have started. */
#define FOLDERS_BEFORE_THREADS 128
#define MAX_THREADS 8
/* Folders that are put by for whichever thread is free next. */
#define SPARE_FOLDERS 16

typedef struct spare_folder {
  struct spare_folder *next;
  int depth;
  char path[];
} spare_folder;

/* What the threads of one search share. */
typedef struct {
  const bt_protected_search *search;
  const char *root;
  int root_folder;
  dev_t dependable; /* the root's file system, if untouched folders on it may be passed over; or 0 */
  atomic_size_t names, spare_count;
  pthread_mutex_t lock; /* over the rest, the index, and each call of `found` */
  pthread_cond_t changed;
  spare_folder *first, **last;
  size_t busy_threads;
  bt_status failure;
} team;

/* One thread's part. */
typedef struct {
  const bt_protected_search *search;
  team *team;
  size_t folders; /* that it has come to */
  bool is_first;  /* it runs before any other thread has started */
  bt_buffer path;
  bt_listing listings[BT_TREE_MAX_DEPTH + 1];
} walk;

static bt_status search_listing(walk *state, int folder, const char *name, const bt_listing *listing,
                                int depth);

/* Making or renaming an entry, and renaming the folder itself, each set a time that no process can set back.
 * Where a file system counts a folder's links at all, there are two if it holds no other. */
static bool is_untouched_leaf(const walk *state, const struct stat *facts) {
  return facts->st_dev == state->team->dependable && facts->st_nlink == 2 &&
         facts->st_ctime < state->search->only_since;
}

static bt_status report(walk *state, int folder, const char *name, bt_protected_kind finding) {
  pthread_mutex_lock(&state->team->lock);
  bt_status status = state->search->found(state->search->context, folder, name, state->path.bytes, finding);
  pthread_mutex_unlock(&state->team->lock);
  return status;
}

static bt_status report_repository(walk *state) {
  pthread_mutex_lock(&state->team->lock);
  bt_status status = state->search->found_repository(state->search->context, state->path.bytes);
  pthread_mutex_unlock(&state->team->lock);
  return status;
}

static bool recall(walk *state, const struct stat *facts, bt_listing *out) {
  pthread_mutex_lock(&state->team->lock);
  bool recalled = bt_folder_index_recall(state->search->index, facts, out);
  pthread_mutex_unlock(&state->team->lock);
  return recalled;
}

static bool is_any(const struct dirent64 *entry) { return entry != NULL; }

static bool is_of_interest(const struct dirent64 *entry) {
  return entry->d_type == DT_DIR || bt_name_is_notable(entry->d_name);
}

static bt_status search_folder(walk *state, int folder, const char *name, int depth) {
  const bt_protected_search *search = state->search;
  bt_listing *listing = &state->listings[depth];
  struct stat facts;
  bool indexed = search->index && fstat(folder, &facts) == 0;
  if (!bt_listing_read(listing, folder))
    return errno == ENOENT ? BT_OK : bt_fail_errno(BT_TOOL, "cannot search %s", state->path.bytes);
  state->team->names += bt_listing_keep(listing, search->matches ? is_any : is_of_interest);
  if (search->most_names && state->team->names > search->most_names)
    return bt_fail(BT_TOOL, "it holds more than %zu names, too many to search for protected paths",
                   search->most_names);
  if (indexed) {
    pthread_mutex_lock(&state->team->lock);
    bt_folder_index_add(search->index, &facts, listing);
    pthread_mutex_unlock(&state->team->lock);
  }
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
    return report(state, parent, name, BT_FOUND_UNSEARCHABLE);
  struct stat facts;
  bt_listing known;
  bool may_recall = search->index && search->index->slots;
  bool has_facts =
      (may_recall || state->team->dependable) && fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) == 0;
  if (has_facts && is_untouched_leaf(state, &facts)) return BT_OK;
  bool recalled = has_facts && may_recall && recall(state, &facts, &known);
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
  return report(state, parent, name, BT_FOUND_UNSEARCHABLE);
}

/* The first walk leaves all that it has not begun to the threads. Those keep only a few folders in hand. */
static bool should_put_by(walk *state) {
  if (!state->search->uses_threads) return false;
  if (state->is_first) return ++state->folders > FOLDERS_BEFORE_THREADS;
  return state->team->spare_count < SPARE_FOLDERS;
}

static bt_status put_by(walk *state, int depth) {
  team *shared = state->team;
  spare_folder *spare = malloc(sizeof *spare + state->path.length + 1);
  if (!spare) return bt_out_of_memory();
  spare->next = NULL;
  spare->depth = depth;
  memcpy(spare->path, state->path.bytes, state->path.length + 1);
  pthread_mutex_lock(&shared->lock);
  *shared->last = spare;
  shared->last = &spare->next;
  shared->spare_count++;
  pthread_cond_signal(&shared->changed);
  pthread_mutex_unlock(&shared->lock);
  return BT_OK;
}

static bt_status visit(walk *state, int folder, const struct dirent64 *entry, bool in_repository, int depth) {
  const bt_protected_search *search = state->search;
  BT_TRY(bt_buffer_check(&state->path));
  const char *path = state->path.bytes;
  bt_protected_kind finding = BT_FOUND_NOTHING;
  if (search->matches && search->matches(search->context, path))
    finding = BT_FOUND_DENIED;
  else if (bt_name_is_notable(entry->d_name))
    finding = bt_protected_as(search->protection, path, entry->d_type, in_repository);
  if ((!finding && entry->d_type != DT_DIR) || search->skips(search->context, path)) return BT_OK;
  if (finding) return report(state, folder, entry->d_name, finding);
  if (should_put_by(state)) return put_by(state, depth + 1);
  return descend(state, folder, entry->d_name, depth + 1);
}

static bt_status search_listing(walk *state, int folder, const char *name, const bt_listing *listing,
                                int depth) {
  bool repository = bt_is_repository(name, listing);
  if (repository && state->search->found_repository) BT_TRY(report_repository(state));
  BT_EACH_ENTRY(entry, listing) {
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

static bt_status search_spare(walk *state, const spare_folder *spare) {
  char above[PATH_MAX];
  bt_path_folder(above, spare->path); /* which is short enough to have been entered */
  bt_buffer_truncate(&state->path, 0);
  bt_buffer_text(&state->path, spare->path);
  BT_TRY(bt_buffer_check(&state->path));
  BT_AUTO_FD int parent = bt_open_exact(state->team->root_folder, bt_path_beneath(state->team->root, above),
                                        O_PATH | O_DIRECTORY);
  if (parent >= 0) return descend(state, parent, bt_path_name(spare->path), spare->depth);
  if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return BT_OK; /* it has just been changed */
  return bt_fail_errno(BT_TOOL, "cannot search %s", above);
}

/* With the lock held. NULL once no thread has any more to give. */
static spare_folder *take_spare(team *shared) {
  while (!shared->first && shared->busy_threads) pthread_cond_wait(&shared->changed, &shared->lock);
  spare_folder *spare = shared->first;
  if (!spare) return NULL;
  shared->first = spare->next;
  if (!shared->first) shared->last = &shared->first;
  shared->spare_count--;
  return spare;
}

static void *search_spares(void *context) {
  team *shared = context;
  BT_AUTO(walk_free) walk state = {.search = shared->search, .team = shared};
  pthread_mutex_lock(&shared->lock);
  for (spare_folder *spare; (spare = take_spare(shared)); free(spare)) {
    if (bt_failed(shared->failure)) continue;
    shared->busy_threads++;
    pthread_mutex_unlock(&shared->lock);
    bt_status status = search_spare(&state, spare);
    pthread_mutex_lock(&shared->lock);
    shared->busy_threads--;
    if (bt_failed(shared->failure))
      bt_status_free(status);
    else
      shared->failure = status;
  }
  pthread_cond_broadcast(&shared->changed);
  pthread_mutex_unlock(&shared->lock);
  return NULL;
}

static size_t count_threads(void) {
  cpu_set_t usable;
  size_t count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? (size_t)CPU_COUNT(&usable) : 1;
  return count < MAX_THREADS ? count : MAX_THREADS;
}

bt_status bt_protected_find(const bt_protected_search *search, int descriptor, const char *root) {
  BT_AUTO_FD int folder = bt_open_exact(descriptor, "", O_RDONLY | O_DIRECTORY);
  if (folder < 0 && errno == EACCES && search->unlock && bt_folder_unlock(descriptor, ""))
    folder = bt_open_exact(descriptor, "", O_RDONLY | O_DIRECTORY);
  if (folder < 0) return errno == ENOTDIR ? BT_OK : bt_fail_errno(BT_TOOL, "cannot search %s", root);
  team shared = {search,
                 root,
                 folder,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .last = &shared.first};
  BT_AUTO(walk_free) walk state = {.search = search, .team = &shared, .is_first = true};
  /* What `matches` depends on a folder's whole path, which changes when any parent is renamed. */
  if (search->only_since && !search->matches) shared.dependable = bt_dependable_device(folder);
  bt_buffer_text(&state.path, root);
  BT_TRY(bt_buffer_check(&state.path));
  shared.failure = search_folder(&state, folder, bt_path_name(root), 0);
  if (shared.first) bt_threads_work_together(count_threads(), search_spares, &shared);
  return shared.failure;
}
