/* The folder of an SQLite journal: its files, which only their owner may use, and the locks on journal.lock.
 */
#ifndef BT_RUNTIME_JOURNAL_SQLITE_FOLDER_H
#define BT_RUNTIME_JOURNAL_SQLITE_FOLDER_H

#include "runtime/journal/database.h"
#include <fcntl.h>

typedef struct {
  char *folder, *database, *log, *lock;
  int holding, probing; /* journal.lock twice, since a descriptor does not see its own locks */
  pthread_mutex_t sync_lock;
  int log_fd;
} bt_sqlite_folder;

/* It becomes the journal's `state`. Close it whether or not opening succeeds. */
BT_MUST_CHECK bt_status bt_sqlite_folder_open(bt_journal *journal, const char *location);
void bt_sqlite_folder_close(bt_journal *journal);

/* `type` is F_WRLCK or F_UNLCK. It does not wait. */
bool bt_sqlite_lock_byte(const bt_sqlite_folder *store, int64_t at, short type);
/* By any process, this one included. A lock that cannot be probed counts as held. */
bool bt_sqlite_byte_is_locked(const bt_sqlite_folder *store, int64_t at);

BT_MUST_CHECK bt_status bt_sqlite_disk_is_full(const bt_sqlite_folder *store);
/* "cannot ACTION PATH", with errno's cause. */
BT_MUST_CHECK bt_status bt_sqlite_system_failure(const bt_sqlite_folder *store, const char *action,
                                                 const char *path);
#endif
