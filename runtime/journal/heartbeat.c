#include "runtime/journal/heartbeat.h"
#include "base/thread.h"
#include <time.h>

#define BEATS_PER_LEASE 5

void bt_heartbeat_init(bt_heartbeat *heartbeat, bt_journal *journal) {
  *heartbeat = (bt_heartbeat){.journal = journal};
  pthread_mutex_init(&heartbeat->lock, NULL);
  pthread_cond_init(&heartbeat->wake, NULL);
}

/* The tokens as a PostgreSQL array. */
static void list_tokens(bt_heartbeat *heartbeat, bt_buffer *out) {
  pthread_mutex_lock(&heartbeat->lock);
  bt_buffer_text(out, "{-1");
  for (const bt_lease *lease = LIST_FIRST(&heartbeat->leases); lease; lease = LIST_NEXT(lease, link))
    bt_buffer_format(out, ",%lld", (long long)lease->token);
  bt_buffer_char(out, '}');
  pthread_mutex_unlock(&heartbeat->lock);
}

static void tell_cancelled(bt_heartbeat *heartbeat, int64_t token) {
  pthread_mutex_lock(&heartbeat->lock);
  for (bt_lease *lease = LIST_FIRST(&heartbeat->leases); lease; lease = LIST_NEXT(lease, link))
    if (lease->token == token) bt_lease_learn_cancelled(lease);
  pthread_mutex_unlock(&heartbeat->lock);
}

/* One statement, so that a process that stalls here holds no row. A row that is locked is being written by
 * its holder, which renews it. */
static bt_status renew(bt_connection *connection, void *context) {
  bt_heartbeat *heartbeat = context;
  BT_AUTO_BUFFER bt_buffer tokens = {0};
  list_tokens(heartbeat, &tokens);
  BT_TRY(bt_buffer_check(&tokens));
  json_auto_t *rows = NULL;
  BT_TRY(bt_sql_rows(
      connection,
      BT_SQL("UPDATE bt_runs SET held_until = bt_now() + $2 WHERE serial IN (SELECT serial FROM bt_runs"
             " WHERE status = 'running' AND holder = ANY ($1::bigint[]) FOR UPDATE SKIP LOCKED)"
             " RETURNING holder, cancelled",
             BT_SQL_TEXT(tokens.bytes), BT_SQL_NUMBER(heartbeat->journal->lease_ms)),
      &rows));
  for (bt_walk row = {.list = rows}; bt_walk_next(&row);) {
    if (bt_row_number(row.value, "cancelled")) tell_cancelled(heartbeat, bt_row_number(row.value, "holder"));
  }
  return BT_OK;
}

/* Sleeps until a beat is due and there is a lease to renew. False when the journal is closing. */
static bool await_beat(bt_heartbeat *heartbeat) {
  pthread_mutex_lock(&heartbeat->lock);
  do {
    int64_t due_ms = bt_monotonic_ms() + heartbeat->journal->lease_ms / BEATS_PER_LEASE;
    struct timespec due = {due_ms / 1000, due_ms % 1000 * 1000000};
    while (!heartbeat->stopping &&
           !pthread_cond_clockwait(&heartbeat->wake, &heartbeat->lock, CLOCK_MONOTONIC, &due))
      continue;
  } while (!heartbeat->stopping && LIST_EMPTY(&heartbeat->leases));
  bool due = !heartbeat->stopping;
  pthread_mutex_unlock(&heartbeat->lock);
  return due;
}

/* A failed beat is not reported: the next one tries again, and the fence refuses a lease that was lost. */
static void *beat(void *context) {
  bt_heartbeat *heartbeat = context;
  const bt_driver *driver = heartbeat->journal->driver;
  bt_connection *connection = NULL;
  while (await_beat(heartbeat)) {
    int64_t give_up_ms = bt_monotonic_ms() + heartbeat->journal->lease_ms;
    if (!connection && !bt_succeeded(bt_connection_open(heartbeat->journal, false, give_up_ms, &connection)))
      continue;
    connection->give_up_ms = give_up_ms;
    bt_status_free(bt_transact_on(connection, BT_ACCESS_READ, renew, heartbeat));
    if (connection->broken) driver->disconnect(bt_steal(&connection));
  }
  if (connection) driver->disconnect(connection);
  return NULL;
}

bt_status bt_heartbeat_add(bt_heartbeat *heartbeat, bt_lease *lease) {
  pthread_mutex_lock(&heartbeat->lock);
  if (!heartbeat->started)
    heartbeat->started = bt_succeeded(bt_thread_start(&heartbeat->thread, beat, heartbeat));
  bool beating = heartbeat->started;
  if (beating) LIST_INSERT_HEAD(&heartbeat->leases, lease, link);
  pthread_mutex_unlock(&heartbeat->lock);
  return beating ? BT_OK : bt_fail(BT_STATE, "cannot start the thread that renews leases");
}

void bt_heartbeat_remove(bt_heartbeat *heartbeat, bt_lease *lease) {
  pthread_mutex_lock(&heartbeat->lock);
  LIST_REMOVE(lease, link);
  pthread_mutex_unlock(&heartbeat->lock);
}

void bt_heartbeat_stop(bt_heartbeat *heartbeat) {
  pthread_mutex_lock(&heartbeat->lock);
  heartbeat->stopping = true;
  pthread_cond_signal(&heartbeat->wake);
  pthread_mutex_unlock(&heartbeat->lock);
  if (heartbeat->started) pthread_join(heartbeat->thread, NULL);
  pthread_cond_destroy(&heartbeat->wake);
  pthread_mutex_destroy(&heartbeat->lock);
}
