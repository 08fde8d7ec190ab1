/* While frames are gathered, the log's file has our methods in place of its own. Once a row of frames has
 * begun, anything else ends the gathering, and SQLite goes on as it would have. */
#include "runtime/journal/sqlite_frames.h"
#include <stdbool.h>
#include <string.h>

/* A frame is a header and a page. In the header, these bytes are zero unless it is a commit's last frame. */
#define HEADER_BYTES 24
#define COMMIT_MARK_AT 4
#define COMMIT_MARK_BYTES 4
#define SMALLEST_PAGE 512

static bt_sqlite_frames *frames_of(sqlite3_file *log) { return (bt_sqlite_frames *)log->pMethods; }

static int write_gathered(bt_sqlite_frames *frames) {
  int length = frames->length;
  frames->length = 0;
  return length ? frames->own_methods->xWrite(frames->log, frames->bytes, length, frames->offset) : SQLITE_OK;
}

/* Gives the log its own methods back. */
static int finish(sqlite3_file *log) {
  bt_sqlite_frames *frames = frames_of(log);
  log->pMethods = frames->own_methods;
  return write_gathered(frames);
}

/* Before the row begins, SQLite may read the log, or start it again. */
static int make_way(bt_sqlite_frames *frames) { return frames->length > 0 ? finish(frames->log) : SQLITE_OK; }

static bool continues_the_row(const bt_sqlite_frames *frames, int length, sqlite3_int64 offset) {
  if (frames->length > 0 && offset != frames->offset + frames->length) return false;
  if (frames->state == BT_AWAITS_HEADER) return length == HEADER_BYTES;
  return length >= SMALLEST_PAGE && length <= BT_FRAMES_MAX_BYTES;
}

static int gather(bt_sqlite_frames *frames, const void *bytes, int length, sqlite3_int64 offset) {
  int code = length > BT_FRAMES_MAX_BYTES - frames->length ? write_gathered(frames) : SQLITE_OK;
  if (code != SQLITE_OK) return code;
  if (frames->length == 0) frames->offset = offset;
  memcpy(frames->bytes + frames->length, bytes, (size_t)length);
  frames->length += length;
  return SQLITE_OK;
}

static bool marks_a_commit(const unsigned char *header) {
  static const unsigned char unmarked[COMMIT_MARK_BYTES] = {0};
  return memcmp(header + COMMIT_MARK_AT, unmarked, COMMIT_MARK_BYTES) != 0;
}

static int on_write(sqlite3_file *log, const void *bytes, int length, sqlite3_int64 offset) {
  bt_sqlite_frames *frames = frames_of(log);
  bool is_frame = continues_the_row(frames, length, offset);
  int code = is_frame ? gather(frames, bytes, length, offset) : make_way(frames);
  if (code != SQLITE_OK) return code;
  if (!is_frame) return frames->own_methods->xWrite(log, bytes, length, offset);
  switch (frames->state) {
  case BT_AWAITS_HEADER: frames->state = marks_a_commit(bytes) ? BT_AWAITS_LAST_PAGE : BT_AWAITS_PAGE; break;
  case BT_AWAITS_PAGE: frames->state = BT_AWAITS_HEADER; break;
  case BT_AWAITS_LAST_PAGE: return finish(log);
  }
  return SQLITE_OK;
}

static int on_read(sqlite3_file *log, void *bytes, int length, sqlite3_int64 offset) {
  bt_sqlite_frames *frames = frames_of(log);
  int code = make_way(frames);
  return code == SQLITE_OK ? frames->own_methods->xRead(log, bytes, length, offset) : code;
}

static int on_truncate(sqlite3_file *log, sqlite3_int64 size) {
  bt_sqlite_frames *frames = frames_of(log);
  int code = make_way(frames);
  return code == SQLITE_OK ? frames->own_methods->xTruncate(log, size) : code;
}

static int on_sync(sqlite3_file *log, int flags) {
  bt_sqlite_frames *frames = frames_of(log);
  int code = make_way(frames);
  return code == SQLITE_OK ? frames->own_methods->xSync(log, flags) : code;
}

static int on_size(sqlite3_file *log, sqlite3_int64 *size) {
  bt_sqlite_frames *frames = frames_of(log);
  int code = make_way(frames);
  return code == SQLITE_OK ? frames->own_methods->xFileSize(log, size) : code;
}

static bool is_gathering(const bt_sqlite_frames *frames) {
  return frames->log && frames->log->pMethods == &frames->methods;
}

void bt_sqlite_frames_gather(bt_sqlite_frames *frames, sqlite3 *handle) {
  if (is_gathering(frames)) return;
  sqlite3_file *log = NULL;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
  frames->log = log && log->pMethods ? log : NULL;
  if (!frames->log) return;
  frames->own_methods = log->pMethods;
  frames->methods = *log->pMethods;
  frames->methods.xWrite = on_write;
  frames->methods.xRead = on_read;
  frames->methods.xTruncate = on_truncate;
  frames->methods.xSync = on_sync;
  frames->methods.xFileSize = on_size;
  frames->state = BT_AWAITS_HEADER;
  frames->length = 0;
  log->pMethods = &frames->methods;
}

/* Frames that are still here belong to a transaction that failed. */
void bt_sqlite_frames_end(bt_sqlite_frames *frames) {
  if (is_gathering(frames)) frames->log->pMethods = frames->own_methods;
  frames->log = NULL;
}
