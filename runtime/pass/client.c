/* A call that a client runs: it leaves in the report, and its outcome comes with a later request. */
#include "runtime/dialogue/result_text.h"
#include "runtime/pass/dispatch.h"
#include "runtime/pass/evidence.h"

static bt_status read_result(const bt_contract *contract, const json_t *supplied, json_t **out) {
  const json_t *failure = json_object_get(supplied, "failure"), *result = json_object_get(supplied, "result");
  if (json_is_string(failure)) return bt_fail(BT_TOOL, "%s", json_string_value(failure));
  if (json_is_string(result)) return bt_result_text_read(contract->returns, bt_json_span(result), out);
  *out = bt_json_share(result ? result : json_object_get(supplied, "value"));
  return BT_OK;
}

bt_status bt_call_await_client(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const char *key = bt_ledger_find(&pass->history.ledger, call->id)->key;
  json_auto_t *supplied = json_incref(json_object_get(pass->holder->supplied.outcomes, key));
  if (!json_is_object(supplied)) {
    BT_TRY(bt_json_made(json_pack("{s:s?,s:O,s:s}", "tool", bt_client_tool_name(call->request->tool), "args",
                                  call->args, "key", key),
                        &pass->pending));
    return bt_call_gather_reads(call);
  }
  pass->turn.outcomes_used++;
  /* A call in doubt may be handed out again under the same key, and then needs another outcome. */
  BT_TRY(bt_json_set(pass->holder->supplied.outcomes, key, json_null()));
  BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
  BT_TRY(bt_invocation_open(call, NULL, &invocation));
  if (!bt_failed(invocation.reply.failure))
    invocation.reply.failure = read_result(call->gate.contract, supplied, &invocation.reply.given.value);
  invocation.reply.given.in_doubt =
      bt_failed(invocation.reply.failure) && bt_call_has_effect(call) && bt_json_get_flag(supplied, "doubt");
  BT_TRY(bt_invocation_finish(&invocation));
  return bt_call_record_outcome(call);
}
