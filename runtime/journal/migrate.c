/* Brings a store of an earlier format up to date, in one transaction.
 *
 * No event, report or hash is rewritten, so the chains still verify and agree with every earlier export. */
#include "runtime/journal/database.h"

static bt_status upgrade_to_2(bt_connection *connection, void *context) {
  (void)context;
  /* This locks out another process that is opening the store, which then finds nothing left to do. */
  int64_t changed;
  BT_TRY(
      bt_sql_change(connection, BT_SQL_PLAIN("UPDATE bt_store SET version = 2 WHERE version = 1"), &changed));
  if (!changed) return BT_OK;
  for (const char *const *sql = connection->journal->driver->upgrade_to_2; *sql; sql++)
    BT_TRY(bt_sql_do(connection, (bt_statement){.sql = *sql, .unprepared = true}));
  return BT_OK;
}

bt_status bt_journal_migrate(bt_journal *journal) {
  if (journal->version_found == BT_JOURNAL_VERSION) return BT_OK;
  if (journal->version_found != 1)
    return bt_fail(BT_STATE,
                   "the journal has format %lld, and this Bactrian reads format %d; use a newer Bactrian",
                   (long long)journal->version_found, BT_JOURNAL_VERSION);
  return bt_within(bt_transact(journal, BT_ACCESS_DURABLE, upgrade_to_2, NULL),
                   "cannot bring the journal from format 1 to format 2");
}
