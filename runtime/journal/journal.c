/* Opening a journal, and running transactions on its pool of connections. */
#include "base/system.h"
#include "base/text.h"
#include "runtime/journal/database.h"

#define RETRY_FIRST_MS 2
#define RETRY_LONGEST_MS 250

bt_status bt_connection_open(bt_journal *journal, bool first, int64_t give_up_ms, bt_connection **out) {
  bt_connection *connection = calloc(1, journal->driver->connection_size);
  if (!connection) return bt_out_of_memory();
  connection->journal = journal;
  connection->give_up_ms = give_up_ms;
  bt_status status = journal->driver->connect(connection, first);
  if (bt_failed(status))
    journal->driver->disconnect(connection);
  else
    *out = connection;
  return status;
}

static bt_status driver_for(const char *location, const bt_driver **out) {
  bool postgres = bt_starts_with(location, "postgresql://") || bt_starts_with(location, "postgres://");
  *out = postgres ? &bt_postgres_driver : &bt_sqlite_driver;
  size_t scheme = strspn(location, "abcdefghijklmnopqrstuvwxyz0123456789+");
  if (!*location || (!postgres && bt_starts_with(location + scheme, "://")))
    return bt_fail(BT_USAGE, "the state must be a folder or a postgresql:// URL");
  return BT_OK;
}

bt_status bt_journal_open(const char *location, bt_journal **out) {
  *out = NULL;
  const bt_driver *driver;
  BT_TRY(driver_for(location, &driver));
  bt_journal *journal = calloc(1, sizeof *journal);
  if (!journal) return bt_out_of_memory();
  journal->driver = driver;
  pthread_mutex_init(&journal->lock, NULL);
  pthread_cond_init(&journal->connection_freed, NULL);
  bt_status status = driver->open(journal, location);
  if (!bt_failed(status)) status = bt_connection_open(journal, true, 0, &journal->idle);
  journal->connection_count = 1;
  if (!bt_failed(status)) status = bt_journal_migrate(journal);
  if (bt_failed(status)) {
    bt_journal_close(journal);
    return status;
  }
  *out = journal;
  return BT_OK;
}

void bt_journal_close(bt_journal *journal) {
  if (!journal) return;
  while (journal->idle) {
    bt_connection *connection = journal->idle;
    journal->idle = connection->next_idle;
    journal->driver->disconnect(connection);
  }
  if (journal->state) journal->driver->close(journal);
  pthread_cond_destroy(&journal->connection_freed);
  pthread_mutex_destroy(&journal->lock);
  free(journal);
}

/* Gives a connection's place in the pool back. NULL stands for one that could not be made. */
static void give_back(bt_journal *journal, bt_connection *connection) {
  if (connection && connection->broken) journal->driver->disconnect(bt_steal(&connection));
  pthread_mutex_lock(&journal->lock);
  if (connection) {
    connection->next_idle = journal->idle;
    journal->idle = connection;
  } else {
    journal->connection_count--;
  }
  pthread_mutex_unlock(&journal->lock);
  pthread_cond_signal(&journal->connection_freed);
}

/* Takes a place in the pool, with the connection that is in it or NULL. False if none came free in time. */
static bool take_place(bt_journal *journal, int64_t give_up_ms, bt_connection **out) {
  struct timespec until = {give_up_ms / 1000, give_up_ms % 1000 * 1000000};
  pthread_mutex_lock(&journal->lock);
  bool placed;
  for (bool late = false;;) {
    placed = journal->idle || journal->connection_count < journal->driver->max_connections;
    if (placed || late) break;
    late = pthread_cond_clockwait(&journal->connection_freed, &journal->lock, CLOCK_MONOTONIC, &until);
  }
  *out = journal->idle;
  if (*out)
    journal->idle = (*out)->next_idle;
  else if (placed)
    journal->connection_count++;
  pthread_mutex_unlock(&journal->lock);
  return placed;
}

bt_status bt_transact_on(bt_connection *connection, bt_access access, bt_work work, void *context) {
  const bt_driver *driver = connection->journal->driver;
  connection->transient = false;
  if (access == BT_ACCESS_READ) return work(connection, context);
  bt_status status = driver->begin(connection, access);
  if (!bt_failed(status)) status = work(connection, context);
  if (!bt_failed(status)) status = driver->commit(connection);
  if (bt_failed(status) && !connection->broken) driver->rollback(connection);
  return status;
}

void bt_journal_sync_ahead(bt_journal *journal) {
  if (journal->driver->sync && !bt_succeeded(journal->driver->sync(journal))) journal->has_failed_sync = true;
}

/* The kernel reports a lost write to one sync only, so a failure that nobody heard of is reported here. */
static bt_status make_durable(bt_journal *journal) {
  if (!journal->driver->sync) return BT_OK;
  bt_status status = journal->driver->sync(journal);
  if (!atomic_exchange(&journal->has_failed_sync, false) || bt_failed(status)) return status;
  return bt_fail(BT_STATE, "a sync of the journal has failed, so its disk may be full or faulty");
}

bt_status bt_transact_within(bt_journal *journal, int64_t patience_ms, bt_access access, bt_work work,
                             void *context) {
  int64_t give_up_ms = bt_monotonic_ms() + patience_ms;
  for (unsigned pause_ms = RETRY_FIRST_MS;;) {
    bt_connection *connection;
    if (!take_place(journal, give_up_ms, &connection))
      return bt_fail(BT_STATE, "the journal's database is locked, or has not answered in time");
    bt_status status = connection ? BT_OK : bt_connection_open(journal, false, give_up_ms, &connection);
    if (!bt_failed(status)) {
      connection->repeated = pause_ms != RETRY_FIRST_MS;
      connection->give_up_ms = give_up_ms;
      status = bt_transact_on(connection, access, work, context);
    }
    bool transient = !connection || connection->transient;
    give_back(journal, connection);
    if (!bt_failed(status)) return access == BT_ACCESS_DURABLE ? make_durable(journal) : BT_OK;
    if (!transient || bt_monotonic_ms() + pause_ms >= give_up_ms) return status;
    bt_status_free(status);
    usleep(pause_ms * 1000);
    pause_ms = pause_ms * 2 < RETRY_LONGEST_MS ? pause_ms * 2 : RETRY_LONGEST_MS;
  }
}

bt_status bt_transact(bt_journal *journal, bt_access access, bt_work work, void *context) {
  return bt_transact_within(journal, BT_DATABASE_PATIENCE_MS, access, work, context);
}

static json_t *json_of(const bt_sql_cell *cell) {
  if (cell->is_number) return json_integer(cell->number);
  return cell->text.bytes ? json_stringn_nocheck(cell->text.bytes, cell->text.length) : json_null();
}

static bt_status add_row(void *rows, const bt_sql_cell *cells, size_t count) {
  json_t *row = json_object();
  BT_TRY(bt_json_append(rows, row));
  for (size_t i = 0; i < count; i++) BT_TRY(bt_json_set(row, cells[i].column, json_of(&cells[i])));
  return BT_OK;
}

bt_status bt_sql_rows(bt_connection *connection, bt_statement statement, json_t **rows) {
  json_auto_t *found = NULL;
  BT_TRY(bt_json_made(json_array(), &found));
  BT_TRY(bt_sql_take(connection, statement, (bt_row_taker){add_row, found}));
  *rows = bt_steal(&found);
  return BT_OK;
}

typedef struct {
  bt_statement statement;
  json_t **rows;
} selection;

static bt_status select_rows(bt_connection *connection, void *context) {
  selection *wanted = context;
  return bt_sql_rows(connection, wanted->statement, wanted->rows);
}

bt_status bt_journal_select(bt_journal *journal, bt_statement statement, json_t **rows) {
  return bt_transact(journal, BT_ACCESS_READ, select_rows, &(selection){statement, rows});
}

bt_status bt_journal_select_row(bt_journal *journal, bt_statement statement, json_t **row) {
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_select(journal, statement, &rows));
  *row = json_incref(json_array_get(rows, 0));
  return BT_OK;
}

bt_status bt_sql_row(bt_connection *connection, bt_statement statement, json_t **row) {
  json_auto_t *rows = NULL;
  BT_TRY(bt_sql_rows(connection, statement, &rows));
  *row = json_incref(json_array_get(rows, 0));
  return BT_OK;
}

bt_status bt_row_parse(json_t *row, const char *column) {
  const json_t *text = json_object_get(row, column);
  if (!json_is_string(text)) return BT_OK;
  json_t *value;
  BT_TRY(bt_as_kind(
      bt_within(bt_json_parse_stored(bt_json_span(text), &value), "a stored %s is damaged", column),
      BT_STATE));
  return bt_json_set(row, column, value);
}

bt_status bt_journal_check_name(const char *what, const char *name) {
  if (!name) return BT_OK;
  if (strlen(name) > BT_JOURNAL_MAX_NAME)
    return bt_fail(BT_LIMIT, "%s is longer than %d bytes", what, BT_JOURNAL_MAX_NAME);
  return bt_utf8_valid(bt_span_of(name)) ? BT_OK : bt_fail(BT_USAGE, "%s is not UTF-8", what);
}
