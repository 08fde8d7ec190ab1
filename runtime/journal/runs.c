/* What anyone may do with a run without leasing it: read its approvals and events, and have it cancelled. */
#include "runtime/journal/database.h"

bt_status bt_journal_serial(bt_journal *journal, const char *run, int64_t *out) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(journal, BT_SQL("SELECT serial FROM bt_runs WHERE id = $1", BT_SQL_TEXT(run)),
                               &row));
  *out = bt_row_number(row, "serial");
  return row ? BT_OK : bt_no_such_run(run);
}

bt_status bt_journal_approval(bt_journal *journal, const char *approval, json_t **out) {
  BT_TRY(bt_journal_check_name("the approval's id", approval));
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_select(
      journal,
      BT_SQL("SELECT a.id AS id, r.id AS run, owner AS \"user\", a.expires AS expires, approval AS open"
             " FROM bt_approvals a JOIN bt_runs r ON r.serial = a.serial WHERE a.id = $1",
             BT_SQL_TEXT(approval)),
      &rows));
  json_t *row = json_array_get(rows, 0);
  if (!row) return bt_fail(BT_MISSING, "there is no approval %s", approval);
  BT_TRY(bt_json_set(row, "open", json_boolean(!strcmp(bt_row_text(row, "open"), approval))));
  *out = json_incref(row);
  return BT_OK;
}

bt_status bt_journal_event_page(bt_journal *journal, const char *run, int64_t after, int64_t limit,
                                json_t **out) {
  int64_t serial;
  BT_TRY(bt_journal_serial(journal, run, &serial));
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_select(
      journal,
      BT_SQL("SELECT number, kind, time, body FROM bt_events WHERE serial = $1 AND number > $2"
             " ORDER BY number LIMIT $3",
             BT_SQL_NUMBER(serial), BT_SQL_NUMBER(after > 0 ? after : 0), BT_SQL_NUMBER(limit)),
      &rows));
  for (bt_walk each = {.list = rows}; bt_walk_next(&each);) BT_TRY(bt_row_parse(each.value, "body"));
  *out = bt_steal(&rows);
  return BT_OK;
}

bt_status bt_journal_events(bt_journal *journal, const char *run, int64_t after, json_t **out) {
  return bt_journal_event_page(journal, run, after, INT64_MAX, out);
}

static bt_status mark_cancelled(bt_connection *connection, void *run) {
  int64_t changed;
  BT_TRY(bt_sql_change(connection, BT_SQL("UPDATE bt_runs SET cancelled = 1 WHERE id = $1", BT_SQL_TEXT(run)),
                       &changed));
  return changed ? BT_OK : bt_no_such_run(run);
}

bt_status bt_journal_cancel(bt_journal *journal, const char *run) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  return bt_transact(journal, BT_ACCESS_DURABLE, mark_cancelled, (void *)run);
}
