/* Gathers all that the gate needs for one call, and records what it said. */
#include "runtime/run/call.h"

/* Like a rule, an `audience` function that fails denies. */
static bt_status compute_audience(bt_tool_call *call) {
  if (call->gate.contract->audience != BT_AUDIENCE_COMPUTED || call->gate.audience) return BT_OK;
  const json_t *function = json_object_get(call->request->tool->spec, "audience");
  bt_status failure = bt_session_evaluate(call->session, function, json_pack("[O]", call->args),
                                          BT_RULE_STEPS, &call->audience);
  if (!bt_failed(failure) && !json_is_string(call->audience) && !json_is_array(call->audience))
    failure = bt_fail(BT_TOOL, "it must give \"user\", \"public\", a name or a list of names");
  call->gate.audience = call->audience;
  if (!bt_failed(failure) || failure.error->kind == BT_CANCELLED) return failure;
  bt_status status =
      bt_findings_deny(&call->findings, "the tool's audience function failed: %s", failure.error->message);
  bt_status_free(failure);
  return status;
}

/* What the run itself has to say. It can only make the verdict stricter. */
static bt_status add_circumstances(bt_tool_call *call) {
  const bt_session *session = call->session;
  const bt_contract *contract = call->gate.contract;
  bt_findings *findings = &call->findings;
  if (findings->isolation && !call->request->tool->kind->isolates)
    BT_TRY(bt_findings_deny(findings, "a rule demands %s isolation, and %s does not run in a sandbox",
                            findings->isolation, contract->name));
  if (call->unfinished && bt_call_has_effect(call))
    BT_TRY(bt_findings_ask(
        findings,
        "in doubt: this call was started and left no outcome, so it may or may not have had its effect"));
  if (bt_call_has_effect(call) && bt_json_has_text(session->spent, contract->name))
    BT_TRY(
        bt_findings_ask(findings, "%s already had an effect before the plan was repaired", contract->name));
  if (session->engine->config.screen != BT_SCREEN_ASKS ||
      (!bt_call_has_effect(call) && contract->audience == BT_AUDIENCE_USER))
    return BT_OK;
  for (bt_walk suspect = {.of = session->suspects}; bt_walk_next(&suspect);)
    if (bt_label_has_source(session->labels, bt_gate_call_label(&call->gate),
                            json_string_value(suspect.value)))
      return bt_findings_ask(findings, "it depends on %s, whose output the screen flagged",
                             json_string_value(suspect.value));
  return BT_OK;
}

bt_status bt_call_judge(bt_tool_call *call, bt_verdict *out) {
  bt_session *session = call->session;
  BT_TRY(compute_audience(call));
  BT_TRY(bt_rules_evaluate(session, &call->gate, call->args, &call->findings));
  BT_TRY(add_circumstances(call));
  *out = bt_gate_judge(&call->gate, &call->findings.rulings);
  /* A refusal outranks a rule that has come to allow the call since, such as a budget that it left unspent.
   */
  if (out->kind == BT_ALLOW && session->mode != BT_REJUDGING &&
      json_object_get(session->history.refused, call->digest)) {
    BT_TRY(bt_findings_ask(&call->findings, "a person refused this call in this run"));
    *out = bt_gate_judge(&call->gate, &call->findings.rulings);
  }
  BT_TRY(bt_labels_check(session->labels));
  BT_AUTO_BUFFER bt_buffer why = {0};
  bt_gate_explain(&call->gate, &call->findings.rulings, *out, &why);
  if (out->kind == BT_ALLOW && call->findings.allow) bt_buffer_text(&why, call->findings.allow);
  json_decref(call->record);
  BT_TRY(bt_json_made(json_pack("{s:s,s:O,s:s,s:b,s:o,s:o,s:o,s:i}", "tool", call->gate.contract->name,
                                "args", call->args, "verdict", bt_verdict_name(*out), "ran", false, "why",
                                why.length ? bt_json_string(bt_buffer_span(&why)) : json_null(), "labels",
                                bt_session_argument_labels(session, &call->gate), "control",
                                bt_session_label(session, call->gate.control), "line", call->request->line),
                      &call->record));
  return call->unfinished && bt_call_has_effect(call) ? bt_json_set(call->record, "in_doubt", json_true())
                                                      : BT_OK;
}
