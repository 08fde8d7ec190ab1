/* The journal in a folder: journal.db in SQLite's write-ahead mode, and journal.lock.
 *
 * A commit only writes to the log, and a durable one then syncs the log once. A lease's holder locks the byte
 * of journal.lock at its token, and the kernel drops that lock the moment the process dies.
 *
 * Invariant: no transaction writes while a checkpoint runs, since each needs the turn, which is a lock on the
 * first byte of journal.lock. Up to version 3.51.2, SQLite loses commits if a writer resets the log just as a
 * checkpoint begins, and its own locks allow that. */
#include "runtime/journal/lease.h"
#include "runtime/journal/schema.h"
#include "runtime/journal/sqlite_folder.h"
#include "runtime/journal/sqlite_frames.h"
#include "runtime/journal/sqlite_values.h"
#include <sqlite3.h>
#include <sys/stat.h>

/* The first process to open the database reads the whole log, so one that closes it keeps the log short. */
#define CHECKPOINT_AT_CLOSE_PAGES 250
#define CHECKPOINT_PAGES 8000
/* A short process keeps SQLite's own writes, unless it stores a long text. Gathering would save it only a few
 * percent, and the released crash tests, which strike at each write, need more writes than it leaves. */
#define COMMITS_BEFORE_GATHERING 64
#define LONG_TEXT_BYTES 16384
/* A short process reads most pages once, and filling fresh memory costs more than reading the rest again. So
 * the cache starts small, and grows to SQLite's usual size after so many statements. */
#define FIRST_CACHE "PRAGMA cache_size = -96"
#define USUAL_CACHE "PRAGMA cache_size = -2000"
#define STATEMENTS_BEFORE_USUAL_CACHE 1000
#define BUSY_PAUSE_US 200
#define TURN_BYTE 0
#define TURN_TRY_MS                                                                                          \
  50 /* after which a writer lets the process's readers have the connection, and tries again */

typedef struct {
  bt_connection base;
  sqlite3 *handle;
  struct {
    const char *sql;
    sqlite3_stmt *prepared;
  } statements[BT_MAX_STATEMENTS];
  size_t statement_count;
  int log_pages;
  bool has_turn;
  int64_t busy_until_ms;
  uint64_t commits, statements_run;
  bt_sqlite_frames frames;
} sqlite_connection;

static bt_status is_locked(const bt_sqlite_folder *store) {
  return bt_fail(BT_STATE, "another process has kept %s locked for too long", store->database);
}

static bt_status failure(const sqlite_connection *connection) {
  const bt_sqlite_folder *store = connection->base.journal->state;
  int cause = errno; /* SQLite 3.40 does not keep that of a failed commit */
  int code = sqlite3_errcode(connection->handle);
  if (sqlite3_system_errno(connection->handle)) cause = sqlite3_system_errno(connection->handle);
  bool from_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  if (code == SQLITE_NOMEM) return bt_out_of_memory();
  if (code == SQLITE_FULL || (from_system && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)))
    return bt_sqlite_disk_is_full(store);
  if (code == SQLITE_BUSY) return is_locked(store);
  return bt_fail(BT_STATE, "the journal %s: %s", store->database, sqlite3_errmsg(connection->handle));
}

static bt_status hold(bt_lease *lease) {
  const bt_sqlite_folder *store = lease->journal->state;
  return bt_sqlite_lock_byte(store, lease->token, F_WRLCK)
             ? BT_OK
             : bt_sqlite_system_failure(store, "lock", store->lock);
}

static void release(bt_lease *lease) { bt_sqlite_lock_byte(lease->journal->state, lease->token, F_UNLCK); }

static void sql_held(sqlite3_context *call, int count, sqlite3_value **arguments) {
  (void)count;
  const bt_sqlite_folder *store = sqlite3_user_data(call);
  int64_t token = sqlite3_value_int64(arguments[0]);
  sqlite3_result_int(call, token > 0 && bt_sqlite_byte_is_locked(store, token));
}

static void sql_now(sqlite3_context *call, int count, sqlite3_value **arguments) {
  (void)count, (void)arguments;
  sqlite3_result_int64(call, bt_wall_ms());
}

static int wait_while_busy(void *context, int tries) {
  sqlite_connection *connection = context;
  if (tries == 0) connection->busy_until_ms = bt_connection_deadline(&connection->base);
  usleep(tries < 100 ? BUSY_PAUSE_US : 10 * BUSY_PAUSE_US);
  return bt_monotonic_ms() < connection->busy_until_ms;
}

static bt_status take_turn(sqlite_connection *connection, int64_t wait_ms) {
  const bt_sqlite_folder *store = connection->base.journal->state;
  for (int64_t until_ms = bt_monotonic_ms() + wait_ms; !bt_sqlite_lock_byte(store, TURN_BYTE, F_WRLCK);
       usleep(BUSY_PAUSE_US)) {
    if (errno != EAGAIN) return bt_sqlite_system_failure(store, "lock", store->lock);
    if (bt_monotonic_ms() < until_ms) continue;
    connection->base.transient = true;
    return is_locked(store);
  }
  connection->has_turn = true;
  return BT_OK;
}

static void end_turn(sqlite_connection *connection) {
  if (connection->has_turn) bt_sqlite_lock_byte(connection->base.journal->state, TURN_BYTE, F_UNLCK);
  connection->has_turn = false;
}

static int after_commit(void *context, sqlite3 *handle, const char *name, int log_pages) {
  sqlite_connection *connection = context;
  connection->log_pages = log_pages;
  if (log_pages >= CHECKPOINT_PAGES && connection->has_turn)
    sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
  return SQLITE_OK;
}

static bt_status compile(sqlite_connection *connection, const char *sql, sqlite3_stmt **out) {
  BT_AUTO_FREE char *text = strdup(sql);
  if (!text) return bt_out_of_memory();
  for (char *mark = text; (mark = strchr(mark, '$'));) *mark = '?';
  return sqlite3_prepare_v2(connection->handle, text, -1, out, NULL) == SQLITE_OK ? BT_OK
                                                                                  : failure(connection);
}

static bt_status prepare(sqlite_connection *connection, const char *sql, sqlite3_stmt **out) {
  for (size_t i = 0; i < connection->statement_count; i++) {
    *out = connection->statements[i].prepared;
    if (connection->statements[i].sql == sql) return BT_OK;
  }
  if (connection->statement_count == BT_MAX_STATEMENTS) return bt_fail(BT_STATE, "too many statements");
  BT_TRY(compile(connection, sql, out));
  connection->statements[connection->statement_count].sql = sql;
  connection->statements[connection->statement_count++].prepared = *out;
  return BT_OK;
}

static bt_status bind_and_step(sqlite_connection *connection, sqlite3_stmt *prepared, bt_statement statement,
                               const bt_row_taker *rows) {
  for (int i = 0; i < (int)statement.count; i++) {
    const bt_argument *argument = &statement.arguments[i];
    if (connection->has_turn && argument->text && strnlen(argument->text, LONG_TEXT_BYTES) == LONG_TEXT_BYTES)
      bt_sqlite_frames_gather(&connection->frames, connection->handle);
    if (bt_sqlite_bind(prepared, i + 1, argument) != SQLITE_OK) return failure(connection);
  }
  int code;
  errno = 0;
  while ((code = sqlite3_step(prepared)) == SQLITE_ROW)
    if (rows) BT_TRY(bt_sqlite_give_row(prepared, rows));
  return code == SQLITE_DONE ? BT_OK : failure(connection);
}

static bt_status script(sqlite_connection *connection, const char *sql) {
  return sqlite3_exec(connection->handle, sql, NULL, NULL, NULL) == SQLITE_OK ? BT_OK : failure(connection);
}

static bt_status run(bt_connection *base, bt_statement statement, const bt_row_taker *rows,
                     int64_t *changed) {
  sqlite_connection *connection = (sqlite_connection *)base;
  sqlite3_stmt *prepared = NULL;
  if (++connection->statements_run == STATEMENTS_BEFORE_USUAL_CACHE) BT_TRY(script(connection, USUAL_CACHE));
  BT_TRY(statement.unprepared ? compile(connection, statement.sql, &prepared)
                              : prepare(connection, statement.sql, &prepared));
  bt_status status = bind_and_step(connection, prepared, statement, rows);
  sqlite3_reset(prepared);
  sqlite3_clear_bindings(prepared); /* which frees a compressed body */
  if (statement.unprepared) sqlite3_finalize(prepared);
  BT_TRY(status);
  if (changed) *changed = sqlite3_changes(connection->handle);
  return BT_OK;
}

static bt_status begin(bt_connection *connection, bt_access access) {
  if (access == BT_ACCESS_SNAPSHOT) return bt_sql_do(connection, BT_SQL_PLAIN("BEGIN"));
  BT_TRY(take_turn((sqlite_connection *)connection, TURN_TRY_MS));
  return bt_sql_do(connection, BT_SQL_PLAIN("BEGIN IMMEDIATE"));
}

static bt_status commit(bt_connection *base) {
  sqlite_connection *connection = (sqlite_connection *)base;
  if (++connection->commits > COMMITS_BEFORE_GATHERING)
    bt_sqlite_frames_gather(&connection->frames, connection->handle);
  bt_status status = bt_sql_do(base, BT_SQL_PLAIN("COMMIT"));
  bt_sqlite_frames_end(&connection->frames);
  if (!bt_failed(status)) end_turn(connection);
  return status;
}

static void rollback(bt_connection *base) {
  sqlite_connection *connection = (sqlite_connection *)base;
  if (!sqlite3_get_autocommit(connection->handle))
    sqlite3_exec(connection->handle, "ROLLBACK", NULL, NULL, NULL);
  bt_sqlite_frames_end(&connection->frames);
  end_turn(connection);
}

static bt_status read_version(sqlite_connection *connection, int64_t *out) {
  json_auto_t *row = NULL;
  BT_TRY(bt_sql_row(&connection->base, BT_SQL_PLAIN("PRAGMA user_version"), &row));
  *out = bt_row_number(row, "user_version");
  return BT_OK;
}

/* Nothing is synced here: settle() does it when something first has to be durable. */
static bt_status make_tables(sqlite_connection *connection) {
  int64_t *version = &connection->base.journal->version_found;
  BT_TRY(read_version(connection, version));
  if (*version) return BT_OK;
  *version = BT_JOURNAL_VERSION;
  return script(connection, "PRAGMA synchronous = OFF; PRAGMA page_size = 1024; PRAGMA journal_mode = MEMORY;"
                            "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;" //
                BT_JOURNAL_SCHEMA("INTEGER", "TEXT", " WITHOUT ROWID") "PRAGMA user_version = 2; COMMIT");
}

static bt_status check_or_make_tables(sqlite_connection *connection) {
  int64_t *version = &connection->base.journal->version_found;
  BT_TRY(read_version(connection, version));
  if (*version) return BT_OK;
  BT_TRY(take_turn(connection, BT_DATABASE_PATIENCE_MS));
  bt_status status = make_tables(connection);
  end_turn(connection);
  return status;
}

static bt_status set_up(bt_connection *base, bool first) {
  sqlite_connection *connection = (sqlite_connection *)base;
  bt_sqlite_folder *store = connection->base.journal->state;
  if (sqlite3_open_v2(store->database, &connection->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                      NULL))
    return failure(connection);
  sqlite3 *handle = connection->handle;
  sqlite3_busy_handler(handle, wait_while_busy, connection);
  sqlite3_wal_hook(handle, after_commit, connection);
  if (sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL) ||
      sqlite3_create_function(handle, "bt_held", 2, SQLITE_UTF8, store, sql_held, NULL, NULL) ||
      sqlite3_create_function(handle, "octet_length", 1, SQLITE_UTF8, NULL, bt_sqlite_octet_length, NULL,
                              NULL) ||
      sqlite3_create_function(handle, "bt_now", 0, SQLITE_UTF8, NULL, sql_now, NULL, NULL))
    return failure(connection);
  if (first) BT_TRY(check_or_make_tables(connection));
  return script(connection, "PRAGMA synchronous = NORMAL;" FIRST_CACHE);
}

static void disconnect(bt_connection *base) {
  sqlite_connection *connection = (sqlite_connection *)base;
  for (size_t i = 0; i < connection->statement_count; i++)
    sqlite3_finalize(connection->statements[i].prepared);
  /* If others are at work, one of them will do it. */
  if (connection->log_pages >= CHECKPOINT_AT_CLOSE_PAGES && bt_succeeded(take_turn(connection, 0))) {
    sqlite3_busy_handler(connection->handle, NULL, NULL);
    sqlite3_wal_checkpoint_v2(connection->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    end_turn(connection);
  }
  sqlite3_close(connection->handle);
  free(connection);
}

static bt_status sync_database(bt_connection *base, void *context) {
  const bt_sqlite_folder *store = context;
  sqlite3_file *file = NULL;
  sqlite3_file_control(((sqlite_connection *)base)->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  if (file && file->pMethods && file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) == SQLITE_OK) return BT_OK;
  return bt_sqlite_system_failure(store, "sync", store->database);
}

/* Once in a journal's life, syncs the files and their names. A journal.lock that is not empty records it. */
static bt_status settle(bt_journal *journal) {
  bt_sqlite_folder *store = journal->state;
  struct stat about;
  if (!fstat(store->holding, &about) && about.st_size) return BT_OK;
  BT_TRY(bt_transact(journal, BT_ACCESS_READ, sync_database, store));
  BT_AUTO_FD int folder = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0 || fsync(folder)) return bt_sqlite_system_failure(store, "sync", store->folder);
  BT_AUTO_FD int parent = openat(folder, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (parent >= 0) fsync(parent);
  return ftruncate(store->holding, 1) ? bt_sqlite_system_failure(store, "write", store->lock) : BT_OK;
}

static bt_status open_log(bt_journal *journal) {
  bt_sqlite_folder *store = journal->state;
  BT_TRY(settle(journal));
  store->log_fd = open(store->log, O_RDWR | O_CLOEXEC);
  return store->log_fd < 0 ? bt_sqlite_system_failure(store, "open", store->log) : BT_OK;
}

/* The commit is in the log, or a checkpoint has moved it to the database and synced that. */
static bt_status sync_log(bt_journal *journal) {
  bt_sqlite_folder *store = journal->state;
  pthread_mutex_lock(&store->sync_lock);
  bt_status status = store->log_fd < 0 ? open_log(journal) : BT_OK;
  pthread_mutex_unlock(&store->sync_lock);
  BT_TRY(status);
  return fdatasync(store->log_fd) ? bt_sqlite_system_failure(store, "sync", store->log) : BT_OK;
}

static const char *const upgrade_to_2[] = {
    BT_JOURNAL_UPGRADE_TO_2("INTEGER", "TEXT", " WITHOUT ROWID") "PRAGMA user_version = 2", NULL};

const bt_driver bt_sqlite_driver = {
    .max_connections = 1, /* SQLite has one writer at a time, and one connection keeps its cache warm */
    .upgrade_to_2 = upgrade_to_2,
    .open = bt_sqlite_folder_open,
    .close = bt_sqlite_folder_close,
    .connection_size = sizeof(sqlite_connection),
    .connect = set_up,
    .disconnect = disconnect,
    .begin = begin,
    .run = run,
    .commit = commit,
    .rollback = rollback,
    .sync = sync_log,
    .hold = hold,
    .release = release,
};
