#include "runtime/journal/sqlite_folder.h"
#include <sys/stat.h>

bt_status bt_sqlite_disk_is_full(const bt_sqlite_folder *store) {
  return bt_fail(BT_STATE, "the disk is full, so the journal in %s cannot be written", store->folder);
}

bt_status bt_sqlite_system_failure(const bt_sqlite_folder *store, const char *action, const char *path) {
  if (errno == ENOSPC || errno == EDQUOT) return bt_sqlite_disk_is_full(store);
  return bt_fail_errno(BT_STATE, "cannot %s %s", action, path);
}

/* Opening and closing the database here would drop the locks that SQLite has on it, so this goes by name. */
static bt_status keep_private(const bt_sqlite_folder *store, const char *path, bool create) {
  struct stat about;
  if (stat(path, &about)) {
    if (errno == ENOENT && (!create || !mknod(path, S_IFREG | 0600, 0) || errno == EEXIST)) return BT_OK;
    return bt_sqlite_system_failure(store, "create", path);
  }
  if (about.st_uid != geteuid()) return bt_fail(BT_STATE, "%s belongs to another user", path);
  if ((about.st_mode & 077) && chmod(path, 0600)) return bt_sqlite_system_failure(store, "restrict", path);
  return BT_OK;
}

static bt_status prepare_folder(bt_sqlite_folder *store) {
  struct stat about;
  if (stat(store->folder, &about))
    BT_TRY(bt_as_kind(bt_folder_make(store->folder), BT_STATE));
  else if (!S_ISDIR(about.st_mode))
    return bt_fail(BT_STATE, "the state %s is not a folder", store->folder);
  else if (about.st_mode & S_IWOTH)
    return bt_fail(BT_STATE,
                   "anyone may write to %s, so a journal there could be forged; use a folder inside it",
                   store->folder);
  BT_TRY(keep_private(store, store->database, true));
  BT_TRY(keep_private(store, store->log, false));
  store->holding = open(store->lock, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (store->holding >= 0) store->probing = open(store->lock, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  return store->probing < 0 ? bt_sqlite_system_failure(store, "open", store->lock) : BT_OK;
}

bt_status bt_sqlite_folder_open(bt_journal *journal, const char *location) {
  bt_sqlite_folder *store = journal->state = calloc(1, sizeof *store);
  if (!store) return bt_out_of_memory();
  store->holding = store->probing = store->log_fd = -1;
  pthread_mutex_init(&store->sync_lock, NULL);
  /* An absolute path outlasts a change of directory, and SQLite cannot take it for a URI. */
  BT_AUTO_FREE char *here = location[0] == '/' ? NULL : getcwd(NULL, 0);
  BT_TRY(bt_path_resolve(here ? here : "/", location, &store->folder));
  BT_TRY(bt_format(&store->database, "%s/journal.db", store->folder));
  BT_TRY(bt_format(&store->log, "%s/journal.db-wal", store->folder));
  BT_TRY(bt_format(&store->lock, "%s/journal.lock", store->folder));
  return prepare_folder(store);
}

void bt_sqlite_folder_close(bt_journal *journal) {
  bt_sqlite_folder *store = journal->state;
  bt_close(&store->holding);
  bt_close(&store->probing);
  bt_close(&store->log_fd);
  pthread_mutex_destroy(&store->sync_lock);
  free(store->folder);
  free(store->database);
  free(store->log);
  free(store->lock);
  free(store);
}

bool bt_sqlite_lock_byte(const bt_sqlite_folder *store, int64_t at, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = at, .l_len = 1};
  return fcntl(store->holding, F_OFD_SETLK, &range) == 0;
}

bool bt_sqlite_byte_is_locked(const bt_sqlite_folder *store, int64_t at) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = at, .l_len = 1};
  return fcntl(store->probing, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}
