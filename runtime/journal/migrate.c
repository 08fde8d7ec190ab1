/* Brings a store of an earlier format up to date, in one transaction.
 *
 * No event, report or hash is rewritten, so the chains still verify and agree with every earlier export. */
#include "runtime/journal/brief.h"

#define MIGRATION_PATIENCE_MS (3600 * 1000) /* it reads every run */

/* A job or report that cannot be read gets no brief. It stays as it is, for the audit to name. */
static bt_status add_briefs(bt_connection *connection, json_t *row) {
  const char *run = bt_row_text(row, "id");
  size_t job_bytes = json_string_length(json_object_get(row, "job")),
         report_bytes = json_string_length(json_object_get(row, "report"));
  if (bt_succeeded(bt_row_parse(row, "job")))
    BT_TRY(bt_brief_store_job(connection, run, json_object_get(row, "job"), job_bytes));
  if (!bt_succeeded(bt_row_parse(row, "report"))) return BT_OK;
  return bt_brief_store_report(connection, run, bt_row_text(row, "seal"), json_object_get(row, "report"),
                               report_bytes);
}

static bt_status add_all_briefs(bt_connection *connection) {
  for (int64_t serial = 0;;) {
    json_auto_t *row = NULL;
    BT_TRY(bt_sql_row(connection,
                      BT_SQL("SELECT serial, id, seal, report, " BT_WHOLE_JOB " AS job FROM bt_runs r"
                             " WHERE serial > $1 ORDER BY serial LIMIT 1",
                             BT_SQL_NUMBER(serial)),
                      &row));
    if (!row) return BT_OK;
    BT_TRY(add_briefs(connection, row));
    serial = bt_row_number(row, "serial");
  }
}

static bt_status upgrade_to_2(bt_connection *connection, void *context) {
  (void)context;
  /* This locks out another process that is opening the store, which then finds nothing left to do. */
  int64_t changed;
  BT_TRY(
      bt_sql_change(connection, BT_SQL_PLAIN("UPDATE bt_store SET version = 2 WHERE version = 1"), &changed));
  if (!changed) return BT_OK;
  for (const char *const *sql = connection->journal->driver->upgrade_to_2; *sql; sql++)
    BT_TRY(bt_sql_do(connection, (bt_statement){.sql = *sql, .unprepared = true}));
  return add_all_briefs(connection);
}

bt_status bt_journal_migrate(bt_journal *journal) {
  if (journal->version_found == BT_JOURNAL_VERSION) return BT_OK;
  if (journal->version_found != 1)
    return bt_fail(BT_STATE,
                   "the journal has format %lld, and this Bactrian reads format %d; use a newer Bactrian",
                   (long long)journal->version_found, BT_JOURNAL_VERSION);
  return bt_within(bt_transact_within(journal, MIGRATION_PATIENCE_MS, BT_ACCESS_DURABLE, upgrade_to_2, NULL),
                   "cannot bring the journal from format 1 to format 2");
}
