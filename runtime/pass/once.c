#include "runtime/pass/once.h"

/* A number is the same key as its text, since a plan may have either. */
static bt_status compute_key(bt_tool_call *call, const json_t *function, const json_t **out) {
  json_auto_t *arguments = json_pack("[O]", call->args), *key = NULL;
  BT_TRY(bt_pass_evaluate(call->pass, function, arguments, BT_RULE_STEPS, &key));
  if (json_is_string(key)) return bt_call_hold(call, json_incref(key), out);
  if (json_is_integer(key)) return bt_call_hold(call, json_sprintf("%lld", json_integer_value(key)), out);
  if (json_is_real(key)) return bt_call_hold(call, json_sprintf("%.17g", json_real_value(key)), out);
  return bt_fail(BT_TOOL, "it must give a string or a number");
}

bt_status bt_call_spend_once(bt_tool_call *call, bt_call_id spender, bt_once *out) {
  const json_t *function = json_object_get(call->request->tool->spec, "once"), *key = NULL;
  *out = (bt_once){.tool = call->gate.contract->name, .call = spender};
  if (!bt_json_is_function(function)) return BT_OK;
  bt_status failure = compute_key(call, function, &key);
  if (bt_failed(failure) && failure.error->kind == BT_TOOL) {
    bt_status status =
        bt_findings_deny(&call->findings, "the tool's once function failed: %s", failure.error->message);
    bt_status_free(failure);
    return status;
  }
  BT_TRY(failure);
  out->key = bt_json_span(key);
  BT_AUTO_FREE char *other_run = NULL;
  BT_TRY(bt_journal_spend(call->pass->holder->lease, out, &other_run));
  if (!other_run) return BT_OK;
  BT_TRY(bt_findings_deny(&call->findings, "it may be done only once, and %s has done it or tried to",
                          strcmp(other_run, call->pass->id) == 0 ? "this run" : "another run"));
  call->findings.recoverable = true;
  return BT_OK;
}
