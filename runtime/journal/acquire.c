/* The three ways to come by a lease: create a run, claim one, or decide its approval.
 *
 * Each may be tried again after a commit whose answer was lost, and knows its own work by the token. */
#include "runtime/journal/brief.h"
#include "runtime/journal/lease.h"

typedef struct {
  bt_lease *lease;
  const bt_new_run *run;
  bt_event job;
  char *existing;
} creation;

/* Finds a run that makes this creation needless: its own earlier try, or one with the same key. */
static bt_status find_twin(bt_connection *connection, const bt_new_run *run, json_t **row) {
  if (connection->repeated)
    BT_TRY(bt_sql_row(connection,
                      BT_SQL("SELECT id, holder FROM bt_runs WHERE id = $1", BT_SQL_TEXT(run->id)), row));
  if (*row || !run->idempotency_key) return BT_OK;
  return bt_sql_row(connection,
                    BT_SQL("SELECT id, holder FROM bt_runs WHERE owner = $1 AND idempotency_key = $2",
                           BT_SQL_TEXT(run->user), BT_SQL_TEXT(run->idempotency_key)),
                    row);
}

/* A database server that thaws carries out what it was sent, although the caller has since been told that it
 * failed. So after this time on its clock a new run's row gets a null that the table refuses. */
static int64_t last_moment(const bt_connection *connection) {
  return connection->journal->lease_ms ? connection->give_up_ms + connection->clock_offset_ms : INT64_MAX;
}

static bt_status store_run(bt_connection *connection, void *context) {
  creation *made = context;
  const bt_new_run *run = made->run;
  free(bt_steal(&made->existing));
  json_auto_t *twin = NULL;
  BT_TRY(find_twin(connection, run, &twin));
  if (twin && bt_row_number(twin, "holder") == made->lease->token) return BT_OK;
  if (twin && !run->idempotency_key) return bt_fail(BT_STATE, "there is already a run %s", run->id);
  if (twin) return bt_format(&made->existing, "%s", bt_row_text(twin, "id"));

  /* Serial numbers have no gaps, so that the audit can tell when a run is missing. Every creation needs the
   * counter's row, so nothing from here to the commit waits for an answer. */
  BT_TRY(bt_sql_do(connection, BT_SQL_PLAIN("UPDATE bt_store SET runs = runs + 1")));
  BT_TRY(bt_sql_do(
      connection,
      BT_SQL(
          "INSERT INTO bt_runs(serial, id, owner, idempotency_key, status, created, updated, holder,"
          " held_until, cancelled, events, head, expires, takeover_pause, resume_at)"
          " VALUES ((SELECT runs FROM bt_store), $1, $2, $3, 'running', $4, $4, $5, bt_now() + $6, 0, 0, $7,"
          " 0, 0, CASE WHEN bt_now() < $8 THEN 0 END)",
          BT_SQL_TEXT(run->id), BT_SQL_TEXT(run->user), BT_SQL_TEXT(run->idempotency_key),
          BT_SQL_NUMBER(made->job.time), BT_SQL_NUMBER(made->lease->token),
          BT_SQL_NUMBER(connection->journal->lease_ms), BT_SQL_TEXT(made->job.hash.text),
          BT_SQL_NUMBER(last_moment(connection)))));
  BT_TRY(bt_brief_store_job(connection, run->id, run->job, strlen(made->job.body)));
  return bt_event_store(connection, run->id, 0, &made->job);
}

bt_status bt_journal_create(bt_journal *journal, const bt_new_run *run, bt_lease **out, char **existing) {
  *out = NULL;
  if (existing) *existing = NULL;
  BT_TRY(bt_journal_check_name("the user's name", run->user));
  BT_TRY(bt_journal_check_name("the idempotency key", run->idempotency_key));
  BT_AUTO_FREE char *job = NULL;
  BT_TRY(bt_json_text(run->job, 0, &job));
  BT_AUTO(bt_lease_free_at) bt_lease *lease = NULL;
  BT_TRY(bt_lease_new(journal, run->id, &lease));

  creation made = {lease, run, {.kind = "job", .body = job, .time = bt_wall_ms()}, NULL};
  bt_hash origin =
      bt_hash_origin(run->id, run->user, run->idempotency_key ? run->idempotency_key : "", made.job.time);
  lease->head = made.job.hash = bt_hash_event(&origin, 0, made.job.kind, made.job.time, bt_span_of(job));
  bt_status status =
      bt_transact(journal, run->durable ? BT_ACCESS_DURABLE : BT_ACCESS_WRITE, store_run, &made);
  BT_AUTO_FREE char *twin = made.existing;
  BT_TRY(status);
  if (twin && existing) *existing = bt_steal(&twin);
  if (made.existing) return BT_OK;
  lease->is_first = true;
  lease->running = true;
  *out = bt_steal(&lease);
  return BT_OK;
}

static bt_status read_run(bt_connection *connection, const bt_lease *lease, json_t **row) {
  BT_TRY(bt_sql_row(
      connection,
      BT_SQL("SELECT status, holder, events, head, cancelled, approval, expires FROM bt_runs WHERE id = $1",
             BT_SQL_TEXT(lease->run)),
      row));
  return *row ? BT_OK : bt_no_such_run(lease->run);
}

/* Takes the run if it is free, and reads its row either way. Each holder that dies with the run lengthens its
 * pause before the next takeover, up to about two hours. */
static bt_status try_to_take(bt_connection *connection, const bt_lease *lease, json_t **row) {
  BT_TRY(
      bt_sql_do(connection,
                BT_SQL("UPDATE bt_runs SET status = 'running', holder = $2, held_until = bt_now() + $3,"
                       " updated = $4, resume_at = 0, takeover_pause = CASE WHEN status = 'waiting' OR "
                       "resume_at > 0 THEN 0"
                       " WHEN takeover_pause < 3600000 THEN takeover_pause * 4 + 100 ELSE takeover_pause END"
                       " WHERE id = $1 AND CASE status WHEN 'running' THEN resume_at > 0 OR NOT "
                       "bt_held(holder, held_until)"
                       " ELSE status = 'waiting' END",
                       BT_SQL_TEXT(lease->run), BT_SQL_NUMBER(lease->token),
                       BT_SQL_NUMBER(connection->journal->lease_ms), BT_SQL_NUMBER(bt_wall_ms()))));
  return read_run(connection, lease, row);
}

/* Continues the run from `row`, if that names this lease. */
static bt_status adopt(bt_lease *lease, const json_t *row) {
  if (bt_row_number(row, "holder") != lease->token) {
    const char *status = bt_row_text(row, "status");
    if (!strcmp(status, "running")) return bt_fail(BT_CONFLICT, "run %s is still running", lease->run);
    return bt_fail(BT_CONFLICT, "run %s has already ended as %s", lease->run, status);
  }
  if (!bt_hash_read(bt_json_span(json_object_get(row, "head")), &lease->head))
    return bt_fail(BT_STATE, "run %s is damaged", lease->run);
  lease->stored = bt_row_number(row, "events");
  if (bt_row_number(row, "cancelled")) bt_lease_learn_cancelled(lease);
  return BT_OK;
}

bt_status bt_lease_keep_approval(bt_lease *lease, const char *approval) {
  free(lease->approval);
  lease->approval = approval ? strdup(approval) : NULL;
  return approval && !lease->approval ? bt_out_of_memory() : BT_OK;
}

static bt_status claim_run(bt_connection *connection, void *context) {
  bt_lease *lease = context;
  json_auto_t *row = NULL;
  BT_TRY(try_to_take(connection, lease, &row));
  BT_TRY(adopt(lease, row));
  const char *approval = bt_json_get_text(row, "approval");
  return bt_lease_keep_approval(lease, approval);
}

bt_status bt_journal_claim(bt_journal *journal, const char *run, bt_lease **out) {
  *out = NULL;
  BT_TRY(bt_journal_check_name("the run's id", run));
  BT_AUTO(bt_lease_free_at) bt_lease *lease = NULL;
  BT_TRY(bt_lease_new(journal, run, &lease));
  BT_TRY(bt_transact(journal, BT_ACCESS_WRITE, claim_run, lease));
  lease->running = true;
  *out = bt_steal(&lease);
  return BT_OK;
}

typedef struct {
  bt_lease *lease;
  const char *approval;
  char *decision;
  bool may_be_late;
} deciding;

static bt_status store_decision(bt_connection *connection, void *context) {
  const deciding *what = context;
  bt_lease *lease = what->lease;
  json_auto_t *earlier = NULL, *row = NULL;
  if (connection->repeated) BT_TRY(read_run(connection, lease, &earlier));
  if (bt_row_number(earlier, "holder") == lease->token) return adopt(lease, earlier);

  BT_TRY(try_to_take(connection, lease, &row));
  if (strcmp(bt_row_text(row, "approval"), what->approval))
    return bt_fail(BT_CONFLICT, "approval %s has already been decided or withdrawn", what->approval);
  bt_event event = {.kind = "decision", .body = what->decision, .time = bt_wall_ms()};
  if (!what->may_be_late && bt_row_number(row, "expires") <= event.time)
    return bt_fail(BT_CONFLICT, "approval %s has expired; resume run %s to be asked again", what->approval,
                   lease->run);
  BT_TRY(adopt(lease, row));
  lease->stored++;
  lease->head = event.hash =
      bt_hash_event(&lease->head, lease->stored, event.kind, event.time, bt_span_of(event.body));
  BT_TRY(bt_event_store(connection, lease->run, lease->stored, &event));
  return bt_sql_do(
      connection,
      BT_SQL("UPDATE bt_runs SET approval = NULL, expires = 0, events = $2, head = $3 WHERE id = $1",
             BT_SQL_TEXT(lease->run), BT_SQL_NUMBER(lease->stored), BT_SQL_TEXT(lease->head.text)));
}

static bt_status decide(bt_journal *journal, const char *approval, const json_t *decision, bool may_be_late,
                        bt_lease **out) {
  *out = NULL;
  json_auto_t *found = NULL;
  BT_TRY(bt_journal_approval(journal, approval, &found));
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_text(decision, 0, &text));
  BT_AUTO(bt_lease_free_at) bt_lease *lease = NULL;
  BT_TRY(bt_lease_new(journal, bt_row_text(found, "run"), &lease));

  BT_TRY(bt_transact(journal, BT_ACCESS_DURABLE, store_decision,
                     &(deciding){lease, approval, text, may_be_late}));
  lease->running = true;
  *out = bt_steal(&lease);
  return BT_OK;
}

bt_status bt_journal_decide(bt_journal *journal, const char *approval, const json_t *decision,
                            bt_lease **out) {
  return decide(journal, approval, decision, false, out);
}

bt_status bt_journal_refuse(bt_journal *journal, const char *approval, const json_t *decision,
                            bt_lease **out) {
  return decide(journal, approval, decision, true, out);
}
