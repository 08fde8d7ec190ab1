/* Several processes may see that a run waits for a caller's tool. The one that claims the call runs it. */
#include "runtime/operations.h"
#include "runtime/stored_run.h"

/* The same key is handed out again when a call in doubt is approved, so a claim is on one handing out. That
 * is read before the report and after it, to be sure that it is the report's. */
bt_status bt_claim_call(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_run_claim claim = {.run = bt_json_get_text(arguments, "run"),
                        .claimant = json_integer_value(json_object_get(arguments, "claimant"))};
  const char *key = bt_json_get_text(arguments, "key");
  if (claim.claimant < 1) return bt_fail(BT_USAGE, "`claimant` must be a whole number above 0");
  bt_journal *journal;
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_last_handing(journal, claim.run, &claim.handing));
  BT_TRY(bt_stored_run_find_report(engine, claim.run, NULL, &run));
  const bt_pending_record *pending = &run.report.pending;
  if (run.status != BT_RUN_WAITING || !pending->present || strcmp(pending->key, key) != 0)
    return bt_fail(BT_CONFLICT, "run %s does not wait for that call", claim.run);
  int64_t handing_now;
  BT_TRY(bt_journal_last_handing(journal, claim.run, &handing_now));
  if (handing_now != claim.handing) return bt_fail(BT_CONFLICT, "run %s has moved on", claim.run);
  BT_TRY(bt_journal_claim_call(journal, &claim));
  return bt_json_made(json_object(), out);
}
