/* The keys that only one call may spend. The table's primary key decides between calls that race. */
#include "runtime/journal/lease.h"

typedef struct {
  const char *run;
  int64_t call;
  bt_hash digest;
  json_t *spender; /* its row */
} spending;

/* A tool's name holds no line feed, so no other name and key give the same fields. */
static bt_hash digest_of(const bt_once *once) {
  return bt_hash_fields((bt_span[]){bt_span_of(once->tool), once->key}, 2);
}

/* The update changes nothing. It makes the statement give the row that won. */
static bt_status store_spent(bt_connection *connection, void *context) {
  spending *what = context;
  json_decref(bt_steal(&what->spender));
  return bt_sql_row(
      connection,
      BT_SQL("INSERT INTO bt_spent VALUES ($1, $2, $3) ON CONFLICT (digest) DO UPDATE SET run = bt_spent.run"
             " RETURNING run, call",
             BT_SQL_TEXT(what->digest.text), BT_SQL_TEXT(what->run), BT_SQL_NUMBER(what->call)),
      &what->spender);
}

bt_status bt_journal_spend(bt_lease *lease, const bt_once *once, char **spender) {
  *spender = NULL;
  spending what = {.run = lease->run, .call = once->call, .digest = digest_of(once)};
  bt_status status = bt_lease_write(lease, BT_WRITE_KEPT, store_spent, &what);
  json_auto_t *row = what.spender;
  BT_TRY(status);
  const char *run = bt_row_text(row, "run");
  if (!strcmp(run, lease->run) && bt_row_number(row, "call") == once->call) return BT_OK;
  return bt_format(spender, "%s", run);
}

static bt_status delete_spent(bt_connection *connection, void *context) {
  const spending *what = context;
  return bt_sql_do(connection,
                   BT_SQL("DELETE FROM bt_spent WHERE digest = $1 AND run = $2 AND call = $3",
                          BT_SQL_TEXT(what->digest.text), BT_SQL_TEXT(what->run), BT_SQL_NUMBER(what->call)));
}

bt_status bt_journal_unspend(bt_lease *lease, const bt_once *once) {
  spending what = {.run = lease->run, .call = once->call, .digest = digest_of(once)};
  return bt_lease_write(lease, BT_WRITE_KEPT, delete_spent, &what);
}

/* ---- Claims, which are kept with the claimant's number negated, and go when their run is pruned ---- */

bt_status bt_journal_last_handing(bt_journal *journal, const char *run, int64_t *out) {
  int64_t serial;
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_serial(journal, run, &serial));
  BT_TRY(bt_journal_select_row(journal,
                               BT_SQL("SELECT number FROM bt_events WHERE serial = $1 AND kind = 'pending'"
                                      " ORDER BY number DESC LIMIT 1",
                                      BT_SQL_NUMBER(serial)),
                               &row));
  *out = bt_row_number(row, "number");
  return BT_OK;
}

bt_status bt_journal_claim_call(bt_journal *journal, const bt_run_claim *claim) {
  BT_AUTO_FREE char *key = NULL;
  BT_TRY(bt_format(&key, "%s %lld", claim->run, (long long)claim->handing));
  spending what = {.run = claim->run,
                   .call = -claim->claimant,
                   .digest = digest_of(&(bt_once){.tool = "", .key = bt_span_of(key)})};
  bt_status status = bt_transact(journal, BT_ACCESS_DURABLE, store_spent, &what);
  json_auto_t *row = what.spender;
  BT_TRY(status);
  return bt_row_number(row, "call") == what.call
             ? BT_OK
             : bt_fail(BT_CONFLICT, "another process has claimed that call");
}
