/* Deleting old runs. Each stretch of numbers that goes is recorded, so that the audit can tell it from a
 * loss. */
#include "runtime/journal/chain.h"
#include "runtime/journal/database.h"
#include "runtime/journal/sessions.h"

#define BATCH_RUNS 1000 /* in one transaction, which keeps other writers waiting */

typedef struct {
  int64_t before_ms;
  int64_t after_serial;
  json_t *deleted; /* the last batch's rows */
} pruning;

static bt_status delete_stretch(bt_connection *connection, int64_t first, int64_t count) {
  bt_argument from = BT_SQL_NUMBER(first), to = BT_SQL_NUMBER(first + count - 1);
  BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_events WHERE serial BETWEEN $1 AND $2", from, to)));
  BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_approvals WHERE serial BETWEEN $1 AND $2", from, to)));
  BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_briefs WHERE serial BETWEEN $1 AND $2", from, to)));
  BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_tools WHERE serial BETWEEN $1 AND $2", from, to)));
  BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_runs WHERE serial BETWEEN $1 AND $2", from, to)));
  int64_t now = bt_wall_ms();
  bt_hash hash = bt_hash_pruned(first, count, now);
  return bt_sql_do(connection, BT_SQL("INSERT INTO bt_pruned VALUES ($1, $2, $3, $4)", from,
                                      BT_SQL_NUMBER(count), BT_SQL_NUMBER(now), BT_SQL_TEXT(hash.text)));
}

static int64_t serial_at(const json_t *rows, size_t index) {
  return bt_row_number(json_array_get(rows, index), "serial");
}

static bt_status delete_batch(bt_connection *connection, void *context) {
  pruning *job = context;
  json_decref(bt_steal(&job->deleted));
  /* Locks out another pruner, which would record the same runs. */
  BT_TRY(bt_sql_do(connection, BT_SQL_PLAIN("UPDATE bt_store SET runs = runs")));
  BT_TRY(bt_sql_rows(connection,
                     BT_SQL("SELECT serial FROM bt_runs WHERE serial > $1 AND updated < $2"
                            " AND status NOT IN ('running', 'waiting') ORDER BY serial LIMIT $3",
                            BT_SQL_NUMBER(job->after_serial), BT_SQL_NUMBER(job->before_ms),
                            BT_SQL_NUMBER(BATCH_RUNS)),
                     &job->deleted));
  for (size_t start = 0, end; start < json_array_size(job->deleted); start = end) {
    for (end = start + 1; serial_at(job->deleted, end) == serial_at(job->deleted, end - 1) + 1;) end++;
    BT_TRY(delete_stretch(connection, serial_at(job->deleted, start), (int64_t)(end - start)));
  }
  /* A claim goes with its run. A key that `once` spent stays. */
  return bt_sql_do(connection, BT_SQL_PLAIN("DELETE FROM bt_spent WHERE call < 0 AND NOT EXISTS"
                                            " (SELECT 1 FROM bt_runs WHERE bt_runs.id = bt_spent.run)"));
}

bt_status bt_journal_prune(bt_journal *journal, int64_t before_ms, int64_t *count) {
  pruning job = {.before_ms = before_ms};
  for (*count = 0;;) {
    bt_status status = bt_transact(journal, BT_ACCESS_DURABLE, delete_batch, &job);
    json_auto_t *deleted = bt_steal(&job.deleted);
    BT_TRY(status);
    *count += (int64_t)json_array_size(deleted);
    if (json_array_size(deleted) < BATCH_RUNS) return bt_journal_prune_sessions(journal, before_ms);
    job.after_serial = serial_at(deleted, BATCH_RUNS - 1);
  }
}
