/* What anyone may do with a run without leasing it: read it, and ask for it to be cancelled. */
#include "base/system.h"
#include "runtime/journal/database.h"

#define SELECT_RUNS                                                                                          \
  "SELECT id, owner AS \"user\", status, created, updated,"                                                  \
  " (SELECT body FROM bt_events e WHERE e.serial = r.serial AND number = 0) AS job,"                         \
  " report, approval, NULLIF(expires, 0) AS expires FROM bt_runs r WHERE "
#define LIST_RUNS(condition) SELECT_RUNS condition "serial < $1 ORDER BY serial DESC LIMIT $2"
/* A run that kills its holders must not kill every replica in turn, so it is offered ever more rarely. The
 * pause differs by run, which parts it from the runs that died with it. */
#define ABANDONED                                                                                            \
  "serial IN (SELECT serial FROM bt_runs WHERE resume_at > 0 AND resume_at <= $5 UNION ALL"                  \
  " SELECT serial FROM bt_runs WHERE status = 'running' AND NOT bt_held(holder, held_until) AND resume_at "  \
  "= 0"                                                                                                      \
  " AND (takeover_pause = 0 OR updated + takeover_pause * (serial % 8 + 1) / 8 <= $5)) AND "

static bt_status parse_runs(json_t *rows) {
  for (size_t i = 0; i < json_array_size(rows); i++) {
    BT_TRY(bt_row_parse(json_array_get(rows, i), "job"));
    BT_TRY(bt_row_parse(json_array_get(rows, i), "report"));
  }
  return BT_OK;
}

static bt_status find_serial(bt_journal *journal, const char *run, int64_t *out) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_select(journal, BT_SQL("SELECT serial FROM bt_runs WHERE id = $1", BT_SQL_TEXT(run)),
                           &rows));
  *out = bt_row_number(json_array_get(rows, 0), "serial");
  return json_array_size(rows) ? BT_OK : bt_no_such_run(run);
}

bt_status bt_journal_run(bt_journal *journal, const char *run, json_t **out) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_select(journal, BT_SQL(SELECT_RUNS "id = $1", BT_SQL_TEXT(run)), &rows));
  if (!json_array_size(rows)) return bt_no_such_run(run);
  BT_TRY(parse_runs(rows));
  *out = json_incref(json_array_get(rows, 0));
  return BT_OK;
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

bt_status bt_journal_events(bt_journal *journal, const char *run, int64_t after, json_t **out) {
  int64_t serial;
  BT_TRY(find_serial(journal, run, &serial));
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_select(
      journal,
      BT_SQL("SELECT number, kind, time, body FROM bt_events WHERE serial = $1 AND number > $2"
             " ORDER BY number",
             BT_SQL_NUMBER(serial), BT_SQL_NUMBER(after > 0 ? after : 0)),
      &rows));
  for (size_t i = 0; i < json_array_size(rows); i++) BT_TRY(bt_row_parse(json_array_get(rows, i), "body"));
  *out = bt_steal(&rows);
  return BT_OK;
}

/* Each combination of filters has its own statement, so that each is planned on the index that suits it. */
static bt_status select_runs(bt_journal *journal, const bt_run_filter *filter, int64_t below, json_t **rows) {
  bt_argument before = BT_SQL_NUMBER(below), user = BT_SQL_TEXT(filter->user),
              status = BT_SQL_TEXT(filter->status);
  bt_argument limit =
      BT_SQL_NUMBER(filter->limit && filter->limit < INT64_MAX ? (int64_t)filter->limit : INT64_MAX);
  if (filter->abandoned)
    return bt_journal_select(
        journal,
        BT_SQL(LIST_RUNS(ABANDONED "owner = COALESCE($3, owner) AND status = COALESCE($4, status) AND "),
               before, limit, user, status, BT_SQL_NUMBER(bt_wall_ms())),
        rows);
  if (filter->user && filter->status)
    return bt_journal_select(
        journal, BT_SQL(LIST_RUNS("owner = $3 AND status = $4 AND "), before, limit, user, status), rows);
  if (filter->user)
    return bt_journal_select(journal, BT_SQL(LIST_RUNS("owner = $3 AND "), before, limit, user), rows);
  if (filter->status)
    return bt_journal_select(journal, BT_SQL(LIST_RUNS("status = $3 AND "), before, limit, status), rows);
  return bt_journal_select(journal, BT_SQL(LIST_RUNS(""), before, limit), rows);
}

bt_status bt_journal_list(bt_journal *journal, const bt_run_filter *filter, json_t **out) {
  BT_TRY(bt_journal_check_name("the user's name", filter->user));
  BT_TRY(bt_journal_check_name("the status", filter->status));
  int64_t below = INT64_MAX;
  if (filter->before) BT_TRY(find_serial(journal, filter->before, &below));
  json_auto_t *rows = NULL;
  BT_TRY(select_runs(journal, filter, below, &rows));
  BT_TRY(parse_runs(rows));
  *out = bt_steal(&rows);
  return BT_OK;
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
