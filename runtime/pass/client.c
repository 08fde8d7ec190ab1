/* A call that a client runs: it leaves in the report, and its outcome comes with a later request. */
#include "runtime/pass/dispatch.h"
#include "runtime/pass/evidence.h"
#include "tools/command.h"

static bt_status read_result(const bt_contract *contract, const bt_client_outcome *supplied, json_t **out) {
  if (supplied->failure) return bt_fail(BT_TOOL, "%s", supplied->failure);
  if (json_is_string(supplied->result)) {
    bt_status status = bt_tool_result_from_text(contract, bt_json_span(supplied->result), out);
    /* A client sends all results as text, so where no type is declared, text that is not JSON is just text.
     */
    if (!bt_failed(status) || contract->returns) return status;
    bt_status_free(status);
  }
  *out = bt_json_share(supplied->result);
  return BT_OK;
}

bt_status bt_call_await_client(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const bt_client_outcome *supplied = &pass->holder->supplied;
  const char *key = bt_ledger_find(&pass->history.ledger, call->id)->key;
  if (!supplied->key || strcmp(supplied->key, key) != 0) {
    BT_TRY(bt_json_made(json_pack("{s:s?,s:O,s:s}", "tool", bt_client_tool_name(call->request->tool), "args",
                                  call->args, "key", key),
                        &pass->pending));
    return bt_pass_wait(pass, BT_WAITS_FOR_CLIENT);
  }
  BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
  BT_TRY(bt_invocation_open(call, NULL, &invocation));
  if (!bt_failed(invocation.reply.failure))
    invocation.reply.failure = read_result(call->gate.contract, supplied, &invocation.reply.given.value);
  BT_TRY(bt_invocation_finish(&invocation));
  return bt_call_record_outcome(call);
}
