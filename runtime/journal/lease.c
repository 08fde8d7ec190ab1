/* Writing through a lease. */
#include "runtime/journal/lease.h"
#include "runtime/journal/brief.h"

/* How often a holder looks for a cancellation where no heartbeat brings it the news. */
#define CANCEL_POLL_MS 200
#define CONFIRM_RENEWALS 3

bt_status bt_lease_new(bt_journal *journal, const char *run, bt_lease **out) {
  BT_AUTO(bt_lease_free_at) bt_lease *lease = calloc(1, sizeof *lease);
  if (!lease) return bt_out_of_memory();
  lease->journal = journal;
  lease->patience_ms = BT_DATABASE_PATIENCE_MS;
  lease->polled_ms = bt_monotonic_ms();
  lease->run = strdup(run);
  if (!lease->run) return bt_out_of_memory();
  uint64_t random;
  BT_TRY(bt_random_bytes(&random, sizeof random));
  lease->token = (int64_t)(random >> 2) + 1; /* never 0, and fit to be an offset in a file */
  BT_TRY(journal->driver->hold(lease));
  lease->held = true;
  *out = bt_steal(&lease);
  return BT_OK;
}

const char *bt_lease_run(const bt_lease *lease) { return lease->run; }
int64_t bt_lease_event_count(const bt_lease *lease) { return lease->stored; }

void bt_lease_learn_cancelled(bt_lease *lease) {
  lease->cancelled = true;
  atomic_bool *watcher = lease->watcher;
  if (watcher) *watcher = true;
}

void bt_lease_watch(bt_lease *lease, atomic_bool *flag) {
  lease->watcher = flag;
  if (lease->cancelled) *flag = true;
}

bool bt_lease_cancelled(bt_lease *lease) {
  if (lease->cancelled || lease->journal->lease_ms || bt_monotonic_ms() - lease->polled_ms < CANCEL_POLL_MS)
    return lease->cancelled;
  json_auto_t *rows = NULL;
  bt_statement poll =
      BT_SQL("SELECT id FROM bt_runs WHERE id = $1 AND cancelled = 1", BT_SQL_TEXT(lease->run));
  if (bt_succeeded(bt_journal_select(lease->journal, poll, &rows)) && json_array_size(rows))
    bt_lease_learn_cancelled(lease);
  lease->polled_ms = bt_monotonic_ms();
  return lease->cancelled;
}

static const bt_hash *newest_hash(const bt_lease *lease) {
  return lease->buffered_count ? &lease->buffered[lease->buffered_count - 1].hash : &lease->head;
}

static void drop_newest(bt_lease *lease) {
  bt_event *event = &lease->buffered[--lease->buffered_count];
  lease->buffered_bytes -= strlen(event->body);
  free(event->kind);
  free(event->body);
}

bt_status bt_event_store(bt_connection *connection, const char *run, int64_t number, const bt_event *event) {
  return bt_sql_do(
      connection,
      BT_SQL("INSERT INTO bt_events VALUES ((SELECT serial FROM bt_runs WHERE id = $1), $2, $3, $4, $5, $6)",
             BT_SQL_TEXT(run), BT_SQL_NUMBER(number), BT_SQL_TEXT(event->kind), BT_SQL_NUMBER(event->time),
             BT_SQL_TEXT(event->hash.text), BT_SQL_BODY(event->body)));
}

static bt_status lease_lost(bt_lease *lease) {
  lease->running = false;
  return bt_fail(BT_CONFLICT, "run %s is no longer in this process's hands", lease->run);
}

/* How long the database says that the lease has left, less the time that its answer may have taken. */
static bt_status read_time_left(bt_lease *lease, bt_statement statement, int64_t *left_ms) {
  int64_t asked_ms = bt_monotonic_ms();
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(lease->journal, statement, &row));
  *left_ms = bt_row_number(row, "remaining") - (bt_monotonic_ms() - asked_ms);
  return row ? BT_OK : lease_lost(lease);
}

bt_status bt_lease_confirm(bt_lease *lease) {
  if (!lease->running) return lease_lost(lease);
  int64_t lease_ms = lease->journal->lease_ms, left_ms;
  bt_argument run = BT_SQL_TEXT(lease->run), token = BT_SQL_NUMBER(lease->token);
  BT_TRY(read_time_left(lease,
                        BT_SQL("SELECT held_until - bt_now() AS remaining FROM bt_runs"
                               " WHERE id = $1 AND holder = $2 AND status || '' = 'running'",
                               run, token),
                        &left_ms));
  for (int renewals = 0; lease_ms && left_ms < lease_ms / 2; renewals++) {
    if (renewals == CONFIRM_RENEWALS)
      return bt_fail(
          BT_STATE, "the database answers too slowly to be sure that run %s is still in this process's hands",
          lease->run);
    BT_TRY(read_time_left(lease,
                          BT_SQL("UPDATE bt_runs SET held_until = bt_now() + $3"
                                 " WHERE id = $1 AND holder = $2 AND status || '' = 'running'"
                                 " RETURNING held_until - bt_now() AS remaining",
                                 run, token, BT_SQL_NUMBER(lease_ms)),
                          &left_ms));
  }
  return BT_OK;
}

typedef struct {
  bt_lease *lease;
  bt_work work;
  void *context;
} fenced_write;

/* The fence refused. That is success if an earlier try was committed and only its answer was lost. */
static bt_status explain_refusal(bt_connection *connection, bt_lease *lease) {
  json_auto_t *row = NULL;
  if (connection->repeated)
    BT_TRY(bt_sql_row(connection,
                      BT_SQL("SELECT id FROM bt_runs WHERE id = $1 AND holder = $2 AND head = $3",
                             BT_SQL_TEXT(lease->run), BT_SQL_NUMBER(lease->token),
                             BT_SQL_TEXT(newest_hash(lease)->text)),
                      &row));
  return row ? BT_OK : lease_lost(lease);
}

static bt_status write_fenced(bt_connection *connection, void *context) {
  fenced_write *write = context;
  bt_lease *lease = write->lease;
  int64_t changed;
  BT_TRY(bt_sql_change(
      connection,
      BT_SQL("UPDATE bt_runs SET events = $4, head = $5, updated = $6, held_until = bt_now() + $7"
             " WHERE id = $1 AND holder = $2 AND events = $3 AND status || '' = 'running'",
             BT_SQL_TEXT(lease->run), BT_SQL_NUMBER(lease->token), BT_SQL_NUMBER(lease->stored),
             BT_SQL_NUMBER(lease->stored + (int64_t)lease->buffered_count),
             BT_SQL_TEXT(newest_hash(lease)->text), BT_SQL_NUMBER(bt_wall_ms()),
             BT_SQL_NUMBER(lease->journal->lease_ms)),
      &changed));
  if (!changed) return explain_refusal(connection, lease);
  for (size_t i = 0; i < lease->buffered_count; i++)
    BT_TRY(bt_event_store(connection, lease->run, lease->stored + 1 + (int64_t)i, &lease->buffered[i]));
  return write->work ? write->work(connection, write->context) : BT_OK;
}

bt_status bt_lease_write(bt_lease *lease, bt_write how, bt_work work, void *context) {
  if (!lease->running) return lease_lost(lease);
  /* A database server can crash while its clients live on. The fence then notices events that were lost, but
   * would not notice anything else, such as a spent key. */
  if (work && lease->journal->lease_ms) how = BT_WRITE_DURABLE;
  bt_status status = bt_transact_within(lease->journal, lease->patience_ms,
                                        how == BT_WRITE_DURABLE ? BT_ACCESS_DURABLE : BT_ACCESS_WRITE,
                                        write_fenced, &(fenced_write){lease, work, context});
  /* A run that has waited once for a database that is down does not wait as long again to say so. */
  lease->patience_ms = bt_failed(status) ? BT_DATABASE_GLANCE_MS : BT_DATABASE_PATIENCE_MS;
  BT_TRY(status);
  lease->stored += (int64_t)lease->buffered_count;
  lease->head = *newest_hash(lease);
  while (lease->buffered_count) drop_newest(lease);
  return BT_OK;
}

bt_status bt_journal_append(bt_lease *lease, const char *kind, const json_t *body, bt_write how) {
  if (!lease->running) return lease_lost(lease);
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_text(body, 0, &text));
  bt_event event = {.kind = strdup(kind), .time = bt_wall_ms()};
  if (!event.kind) return bt_out_of_memory();
  int64_t number = lease->stored + (int64_t)lease->buffered_count + 1;
  event.hash = bt_hash_event(newest_hash(lease), number, kind, event.time, bt_span_of(text));
  lease->buffered_bytes += strlen(text);
  event.body = bt_steal(&text);
  lease->buffered[lease->buffered_count++] = event;
  if (how == BT_WRITE_BUFFERED && lease->buffered_count < BT_LEASE_MAX_BUFFERED &&
      lease->buffered_bytes < BT_LEASE_MAX_BUFFERED_BYTES)
    return BT_OK;
  bt_status status = bt_lease_write(lease, how, NULL, NULL);
  if (bt_failed(status)) drop_newest(lease); /* or a later write would record what the caller gave up */
  return status;
}

typedef struct {
  bt_lease *lease;
  const bt_run_stop *stop;
  bt_span report;
  bt_hash seal;
} stopping;

/* An approval that is kept has no row yet if an earlier holder stored its ask, and then failed to stop. */
static bt_status open_approval(bt_connection *connection, const bt_lease *lease, const bt_run_stop *stop) {
  int64_t changed = 0;
  if (lease->approval && !strcmp(lease->approval, stop->approval))
    BT_TRY(bt_sql_change(connection,
                         BT_SQL("UPDATE bt_approvals SET expires = $2 WHERE id = $1",
                                BT_SQL_TEXT(stop->approval), BT_SQL_NUMBER(stop->expires_ms)),
                         &changed));
  if (changed) return BT_OK;
  BT_TRY(bt_sql_change(
      connection,
      BT_SQL("INSERT INTO bt_approvals VALUES ((SELECT serial FROM bt_runs WHERE id = $1), $2, $3)"
             " ON CONFLICT DO NOTHING",
             BT_SQL_TEXT(lease->run), BT_SQL_TEXT(stop->approval), BT_SQL_NUMBER(stop->expires_ms)),
      &changed));
  return changed ? BT_OK : bt_fail(BT_CONFLICT, "approval %s was used before", stop->approval);
}

static bt_status store_stop(bt_connection *connection, void *context) {
  const stopping *what = context;
  const bt_run_stop *stop = what->stop;
  if (stop->approval) BT_TRY(open_approval(connection, what->lease, stop));
  BT_TRY(bt_brief_store_report(connection, what->lease->run, what->seal.text, stop->report,
                               what->report.length));
  const char *in_row;
  BT_TRY(bt_report_store_if_large(connection, what->lease->run, what->seal.text, what->report,
                                  what->lease->is_first, &in_row));
  return bt_sql_do(
      connection,
      BT_SQL("UPDATE bt_runs SET status = $2, report = $3, seal = $4, approval = $5, expires = $6,"
             " resume_at = $7 WHERE id = $1",
             BT_SQL_TEXT(what->lease->run), BT_SQL_TEXT(stop->status), BT_SQL_TEXT(in_row),
             BT_SQL_TEXT(what->seal.text), BT_SQL_TEXT(stop->approval),
             BT_SQL_NUMBER(stop->approval ? stop->expires_ms : 0), BT_SQL_NUMBER(stop->resume_at_ms)));
}

bt_status bt_journal_stop(bt_lease *lease, const bt_run_stop *stop) {
  bool unfinished = !strcmp(stop->status, "waiting") || !strcmp(stop->status, "running");
  if (stop->resume_at_ms && !unfinished) return bt_fail(BT_STATE, "a run that has ended cannot be put down");
  BT_AUTO_FREE char *report = NULL;
  BT_TRY(bt_json_text(stop->report, 0, &report));
  stopping what = {lease, stop, .report = bt_span_of(report)};
  what.seal = bt_hash_seal(lease->run, stop->status, what.report);
  BT_TRY(bt_lease_write(lease, stop->how, store_stop, &what));
  lease->running = false;
  return BT_OK;
}

static bt_status let_go(bt_connection *connection, void *context) {
  const bt_lease *lease = context;
  return bt_sql_do(connection,
                   BT_SQL("UPDATE bt_runs SET holder = 0 WHERE id = $1", BT_SQL_TEXT(lease->run)));
}

void bt_lease_free(bt_lease *lease) {
  if (!lease) return;
  /* If this fails, the lease still ends: at once on one machine, and otherwise when it expires. */
  if (!lease->buffered_count) lease->patience_ms = BT_DATABASE_GLANCE_MS;
  if (lease->running) bt_status_free(bt_lease_write(lease, BT_WRITE_KEPT, let_go, lease));
  if (lease->held) lease->journal->driver->release(lease);
  while (lease->buffered_count) drop_newest(lease);
  free(lease->approval);
  free(lease->run);
  free(lease);
}
