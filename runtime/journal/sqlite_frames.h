/* Writes the frames of one commit to SQLite's log together. SQLite makes two system calls for each page, and
 * those are most of what a small commit costs. The bytes in the log are the same.
 *
 * Invariant: the commit's last frame is in the file before SQLite hears that it was written, since SQLite
 * then shows the commit to other connections. The log's format marks that frame. */
#ifndef BT_RUNTIME_JOURNAL_SQLITE_FRAMES_H
#define BT_RUNTIME_JOURNAL_SQLITE_FRAMES_H

#include <sqlite3.h>

#define BT_FRAMES_MAX_BYTES 65536 /* of one write; SQLite's own file layer takes less than twice that */

typedef struct {
  sqlite3_io_methods methods; /* first, so that the log's pointer to them leads here */
  const sqlite3_io_methods *own_methods;
  sqlite3_file *log;
  enum { BT_AWAITS_HEADER, BT_AWAITS_PAGE, BT_AWAITS_LAST_PAGE } state;
  sqlite3_int64 offset; /* of `bytes` in the log */
  int length;
  unsigned char bytes[BT_FRAMES_MAX_BYTES];
} bt_sqlite_frames;

/* Call the first at any time inside a transaction that writes, and the second just after its COMMIT or
 * ROLLBACK. A large transaction writes frames before it commits. */
void bt_sqlite_frames_gather(bt_sqlite_frames *frames, sqlite3 *handle);
void bt_sqlite_frames_end(bt_sqlite_frames *frames);
#endif
