/* The journal in PostgreSQL, through libpq.
 *
 * Statements are pipelined, so a transaction costs one round trip for each answer that it needs. After any
 * error the connection is dropped, which also rolls its transaction back. The socket never blocks, because a
 * server that is frozen still has a kernel that acknowledges packets, and no timeout of its own or of TCP
 * would end the wait. */
#include "base/dynlib.h"
#include "runtime/journal/heartbeat.h"
#include "runtime/journal/schema.h"
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>

/* clang-format off */
#define PQ_SYMBOLS(X) \
  X(PQclear) X(PQcmdTuples) X(PQconnectdbParams) X(PQconninfoFree) X(PQconninfoParse) X(PQconsumeInput) \
  X(PQenterPipelineMode) X(PQerrorMessage) X(PQfinish) X(PQflush) X(PQfname) X(PQftype) X(PQgetResult) \
  X(PQgetisnull) X(PQgetlength) X(PQgetvalue) X(PQisBusy) X(PQnfields) X(PQntuples) X(PQpipelineSync) \
  X(PQresultErrorField) X(PQresultStatus) X(PQsendPrepare) X(PQsendQuery) X(PQsendQueryParams) \
  X(PQsendQueryPrepared) X(PQsetNoticeProcessor) X(PQsetnonblocking) X(PQsocket) X(PQstatus)
/* clang-format on */
BT_DYNLIB(pq, "libpq.so.5", PQ_SYMBOLS)

#define DEFAULT_LEASE_SECONDS 10
#define CONNECT_SECONDS 5
#define MAX_LEASE_SECONDS 3600
enum { TYPE_BIGINT = 20, TYPE_TEXT = 25 }; /* PostgreSQL's fixed numbers for them */

typedef struct {
  char *url;
  bt_heartbeat heartbeat;
} postgres_store;

typedef struct {
  bt_connection base;
  PGconn *handle;
  const char *statements[BT_MAX_STATEMENTS];
  size_t statement_count;
  size_t unanswered; /* messages sent since the last sync */
} postgres_connection;

static void clear_result(PGresult **result) { pq.PQclear(*result); }
#define AUTO_RESULT BT_AUTO(clear_result)

/* By SQLSTATE: a lost connection or a shutdown, a deadlock, a stalled transaction, a server that is no longer
 * the primary, a key that another transaction inserted first, or a new run that came too late by a clock that
 * has been set since. */
static bool is_transient(const char *state) {
  static const char *const starts[] = {"08", "57P", "40", "25P03", "25006", "23505", "23502"};
  for (size_t i = 0; state && i < BT_COUNT(starts); i++)
    if (!strncmp(state, starts[i], strlen(starts[i]))) return true;
  return !state;
}

static bt_status failure(postgres_connection *connection, const PGresult *result) {
  const char *state = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  connection->base.broken = true;
  connection->base.transient = is_transient(state);
  if (state && !strcmp(state, "53100"))
    return bt_fail(BT_STATE, "the database's disk is full, so the journal cannot be written");
  if (!message) message = pq.PQerrorMessage(connection->handle);
  return bt_fail(BT_STATE, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static bool is_success(const PGresult *result) {
  return pq.PQresultStatus(result) == PGRES_COMMAND_OK || pq.PQresultStatus(result) == PGRES_TUPLES_OK;
}

/* Sends what libpq holds, and waits for its next result, which is NULL at the end of a statement's. */
static bt_status next_result(postgres_connection *connection, PGresult **out) {
  PGconn *handle = connection->handle;
  for (int unsent; (unsent = pq.PQflush(handle)) || pq.PQisBusy(handle);) {
    if (unsent < 0) return failure(connection, NULL);
    bt_deadline deadline = {.at_ms = bt_connection_deadline(&connection->base)};
    if (!bt_succeeded(bt_wait_for(pq.PQsocket(handle), unsent ? POLLIN | POLLOUT : POLLIN, deadline))) {
      connection->base.broken = true;
      return bt_fail(BT_STATE, "PostgreSQL has not answered in time");
    }
    if (!pq.PQconsumeInput(handle)) return failure(connection, NULL);
  }
  *out = pq.PQgetResult(handle);
  return BT_OK;
}

/* Checks each result of what was sent as one, and keeps the last. */
static bt_status read_results(postgres_connection *connection, PGresult **last) {
  for (bool answered = false;; answered = true) {
    AUTO_RESULT PGresult *result = NULL;
    BT_TRY(next_result(connection, &result));
    if (!result && answered) return BT_OK;
    if (!is_success(result)) return failure(connection, result);
    pq.PQclear(*last);
    *last = bt_steal(&result);
  }
}

/* Sends what is queued, checks every answer, and gives the last. */
static bt_status collect(postgres_connection *connection, PGresult **last) {
  if (!pq.PQpipelineSync(connection->handle)) return failure(connection, NULL);
  for (; connection->unanswered; connection->unanswered--) BT_TRY(read_results(connection, last));
  AUTO_RESULT PGresult *sync = NULL;
  BT_TRY(next_result(connection, &sync));
  return pq.PQresultStatus(sync) == PGRES_PIPELINE_SYNC ? BT_OK : failure(connection, sync);
}

static bt_status send_statement(postgres_connection *connection, bt_statement statement) {
  size_t index = 0;
  while (index < connection->statement_count && connection->statements[index] != statement.sql) index++;
  if (index == BT_MAX_STATEMENTS || statement.count > BT_MAX_ARGUMENTS)
    return bt_fail(BT_STATE, "too many statements");
  char name[24], numbers[BT_MAX_ARGUMENTS][24];
  const char *values[BT_MAX_ARGUMENTS] = {0};
  Oid types[BT_MAX_ARGUMENTS] = {0};
  snprintf(name, sizeof name, "bt%zu", index);
  for (size_t i = 0; i < statement.count; i++) {
    const bt_argument *argument = &statement.arguments[i];
    if (argument->is_number) snprintf(numbers[i], sizeof numbers[i], "%lld", (long long)argument->number);
    values[i] = argument->is_number ? numbers[i] : argument->text;
    types[i] = argument->is_number ? TYPE_BIGINT : TYPE_TEXT;
  }
  if (statement.unprepared) {
    connection->unanswered++;
    return pq.PQsendQueryParams(connection->handle, statement.sql, (int)statement.count, types, values, NULL,
                                NULL, 0)
               ? BT_OK
               : failure(connection, NULL);
  }
  if (index == connection->statement_count) {
    if (!pq.PQsendPrepare(connection->handle, name, statement.sql, (int)statement.count, types))
      return failure(connection, NULL);
    connection->statements[connection->statement_count++] = statement.sql;
    connection->unanswered++;
  }
  if (!pq.PQsendQueryPrepared(connection->handle, name, (int)statement.count, values, NULL, NULL, 0))
    return failure(connection, NULL);
  connection->unanswered++;
  return BT_OK;
}

static bt_sql_cell read_cell(const PGresult *result, int row, int column) {
  bt_sql_cell cell = {.column = pq.PQfname(result, column)};
  if (pq.PQgetisnull(result, row, column)) return cell;
  const char *text = pq.PQgetvalue(result, row, column);
  cell.is_number = pq.PQftype(result, column) == TYPE_BIGINT;
  if (cell.is_number)
    cell.number = strtoll(text, NULL, 10);
  else
    cell.text = (bt_span){text, (size_t)pq.PQgetlength(result, row, column)};
  return cell;
}

static bt_status give_rows(const PGresult *result, const bt_row_taker *rows) {
  bt_sql_cell cells[BT_MAX_COLUMNS];
  int count = pq.PQnfields(result);
  if (count > BT_MAX_COLUMNS) return bt_fail(BT_STATE, "too many columns");
  for (int row = 0; row < pq.PQntuples(result); row++) {
    for (int column = 0; column < count; column++) cells[column] = read_cell(result, row, column);
    BT_TRY(rows->take(rows->context, cells, (size_t)count));
  }
  return BT_OK;
}

static bt_status run(bt_connection *base, bt_statement statement, const bt_row_taker *rows,
                     int64_t *changed) {
  postgres_connection *connection = (postgres_connection *)base;
  BT_TRY(send_statement(connection, statement));
  if (!rows && !changed) return BT_OK;
  AUTO_RESULT PGresult *result = NULL;
  BT_TRY(collect(connection, &result));
  if (changed) *changed = strtoll(pq.PQcmdTuples(result), NULL, 10);
  return rows ? give_rows(result, rows) : BT_OK;
}

static bt_status begin(bt_connection *connection, bt_access access) {
  if (access == BT_ACCESS_SNAPSHOT) {
    BT_TRY(bt_sql_do(connection, BT_SQL_PLAIN("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")));
    return bt_sql_do(connection, BT_SQL_PLAIN("SET LOCAL idle_in_transaction_session_timeout = 0"));
  }
  BT_TRY(bt_sql_do(connection, BT_SQL_PLAIN("BEGIN ISOLATION LEVEL READ COMMITTED")));
  return access == BT_ACCESS_DURABLE
             ? BT_OK
             : bt_sql_do(connection, BT_SQL_PLAIN("SET LOCAL synchronous_commit = off"));
}

static bt_status commit(bt_connection *connection) {
  return bt_sql_change(connection, BT_SQL_PLAIN("COMMIT"), &(int64_t){0});
}

static void rollback(bt_connection *connection) {
  if (!bt_succeeded(bt_sql_change(connection, BT_SQL_PLAIN("ROLLBACK"), &(int64_t){0})))
    connection->broken = true;
}

/* Runs several statements before the pipeline is on, and gives the first value of the last as a number. */
static bt_status script(postgres_connection *connection, const char *sql, int64_t *value) {
  if (!pq.PQsendQuery(connection->handle, sql)) return failure(connection, NULL);
  AUTO_RESULT PGresult *result = NULL;
  BT_TRY(read_results(connection, &result));
  if (value) *value = pq.PQntuples(result) ? strtoll(pq.PQgetvalue(result, 0, 0), NULL, 10) : 0;
  return BT_OK;
}

#define NOW "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
/* Holders could not renew while the server was down, so after a start each gets one lease's time to do so. */
#define FUNCTIONS                                                                                            \
  "CREATE FUNCTION bt_now() RETURNS bigint LANGUAGE sql"                                                     \
  " AS 'SELECT " NOW "';"                                                                                    \
  "CREATE FUNCTION bt_held(bigint, bigint) RETURNS boolean LANGUAGE sql AS $$SELECT $1 <> 0 AND"             \
  " ($2 > bt_now() OR clock_timestamp() < pg_postmaster_start_time() +"                                      \
  " current_setting('bactrian.lease')::interval)$$;"

static bt_status check_or_make_tables(postgres_connection *connection) {
  int64_t exists;
  BT_TRY(script(connection,
                "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('bactrian'));"
                "SELECT count(*) FROM pg_class WHERE relname = 'bt_store' AND pg_table_is_visible(oid)",
                &exists));
  if (!exists)
    BT_TRY(script(connection, BT_JOURNAL_SCHEMA("BIGINT", "TEXT COLLATE \"C\"", "") FUNCTIONS, NULL));
  return script(connection, "COMMIT; SELECT version FROM bt_store", &connection->base.journal->version_found);
}

static void ignore_notice(void *context, const char *message) { (void)context, (void)message; }

/* The server ends the transaction of a process that stalls in one, so that its run can be taken over. Every
 * statement here has an index, which a plan made while the tables were small would otherwise pass over. */
static bt_status configure_session(postgres_connection *connection) {
  BT_AUTO_FREE char *sql = NULL;
  long long lease_ms = connection->base.journal->lease_ms;
  BT_TRY(bt_format(&sql,
                   "SET idle_in_transaction_session_timeout = %lld; SET bactrian.lease = '%lld ms';"
                   "SET statement_timeout = %d; SET enable_seqscan = off; SET jit = off;"
                   "SELECT set_config('synchronous_commit', 'on', false)"
                   " WHERE current_setting('synchronous_commit') = 'off';"
                   "SELECT " NOW,
                   lease_ms, lease_ms, BT_DATABASE_PATIENCE_MS));
  int64_t now_ms;
  BT_TRY(script(connection, sql, &now_ms));
  connection->base.clock_offset_ms = now_ms - bt_monotonic_ms();
  return BT_OK;
}

static bt_status set_up(bt_connection *base, bool first) {
  postgres_connection *connection = (postgres_connection *)base;
  const postgres_store *store = connection->base.journal->state;
  int64_t seconds_left = (bt_connection_deadline(&connection->base) - bt_monotonic_ms()) / 1000;
  char seconds[24]; /* libpq takes 0 for no limit, and less than 2 for 2 */
  snprintf(seconds, sizeof seconds, "%d", seconds_left < CONNECT_SECONDS ? 2 : CONNECT_SECONDS);
  /* The URL overrides what comes before it. */
  const char *keys[] = {
      "connect_timeout",           "keepalives_idle", "keepalives_interval", "tcp_user_timeout",
      "fallback_application_name", "dbname",          "client_encoding",     NULL};
  const char *values[] = {seconds, "10", "5", "20000", "bactrian", store->url, "UTF8", NULL};
  connection->handle = pq.PQconnectdbParams(keys, values, true);
  if (!connection->handle) return bt_out_of_memory();
  if (pq.PQstatus(connection->handle) != CONNECTION_OK || pq.PQsetnonblocking(connection->handle, 1))
    return failure(connection, NULL);
  pq.PQsetNoticeProcessor(connection->handle, ignore_notice, NULL);
  BT_TRY(configure_session(connection));
  if (first) BT_TRY(check_or_make_tables(connection));
  return pq.PQenterPipelineMode(connection->handle) ? BT_OK : failure(connection, NULL);
}

static void disconnect(bt_connection *base) {
  pq.PQfinish(((postgres_connection *)base)->handle);
  free(base);
}

static bt_status read_lease_time(int64_t *out_ms) {
  const char *setting = getenv("BACTRIAN_LEASE_SECONDS");
  char *end = NULL;
  long seconds = setting ? strtol(setting, &end, 10) : DEFAULT_LEASE_SECONDS;
  if ((end && *end) || seconds < 1 || seconds > MAX_LEASE_SECONDS)
    return bt_fail(BT_CONFIG, "BACTRIAN_LEASE_SECONDS must be a whole number from 1 to %d",
                   MAX_LEASE_SECONDS);
  *out_ms = seconds * 1000;
  return BT_OK;
}

static bt_status open_store(bt_journal *journal, const char *location) {
  BT_TRY(pq_load());
  BT_TRY(read_lease_time(&journal->lease_ms));
  /* libpq's own complaint may quote the URL, password and all. */
  PQconninfoOption *parsed = pq.PQconninfoParse(location, NULL);
  if (!parsed)
    return bt_fail(BT_USAGE,
                   "the state's URL is not of the form "
                   "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with libpq's options");
  pq.PQconninfoFree(parsed);
  postgres_store *store = journal->state = calloc(1, sizeof *store);
  if (!store) return bt_out_of_memory();
  bt_heartbeat_init(&store->heartbeat, journal);
  return bt_format(&store->url, "%s", location);
}

static void close_store(bt_journal *journal) {
  postgres_store *store = journal->state;
  bt_heartbeat_stop(&store->heartbeat);
  free(store->url);
  free(store);
}

static bt_status hold(bt_lease *lease) {
  postgres_store *store = lease->journal->state;
  return bt_heartbeat_add(&store->heartbeat, lease);
}

static void release(bt_lease *lease) {
  postgres_store *store = lease->journal->state;
  bt_heartbeat_remove(&store->heartbeat, lease);
}

/* Without a default for the new column, a process of the earlier release cannot create a run either. */
static const char *const upgrade_to_2[] = {
    "SET LOCAL statement_timeout = 0",
    BT_JOURNAL_UPGRADE_TO_2("BIGINT", "TEXT COLLATE \"C\"",
                            "") "ALTER TABLE bt_runs ALTER resume_at DROP DEFAULT",
    NULL};

const bt_driver bt_postgres_driver = {
    .max_connections = 8,
    .upgrade_to_2 = upgrade_to_2,
    .open = open_store,
    .close = close_store,
    .connection_size = sizeof(postgres_connection),
    .connect = set_up,
    .disconnect = disconnect,
    .begin = begin,
    .run = run,
    .commit = commit,
    .rollback = rollback,
    .hold = hold,
    .release = release,
};
