/* Labels a call's outcome for the plan. It does the same for a fresh outcome and a replayed one. */
#include "runtime/run/call.h"

static bt_status readers_of(void *context, const json_t *value, bt_label *out) {
  bt_tool_call *call = context;
  json_auto_t *readers = NULL;
  const json_t *function = json_object_get(call->request->tool->spec, "readers");
  BT_TRY(bt_within(bt_session_evaluate(call->session, function, json_pack("[O,O]", value, call->args),
                                       BT_RULE_STEPS, &readers),
                   "its readers function"));
  bt_span name = bt_json_span(readers);
  if (json_is_null(readers) || bt_span_is(name, "user"))
    *out = bt_label_private(call->session->labels, BT_LITERAL);
  else if (json_is_string(readers) && !bt_span_is(name, "public"))
    *out = bt_label_for(call->session->labels, &name, 1);
  else if ((*out = bt_label_for_json(call->session->labels, readers)) == BT_LABEL_TOP)
    return bt_fail(BT_TOOL, "its readers function must give \"public\" or a list of names");
  return BT_OK;
}

/* What the call bears besides its declared label: what kept places held, and what an earlier call left. */
static bt_status carry_over(bt_tool_call *call, bt_label *out) {
  bt_session *session = call->session;
  const char *name = call->gate.contract->name;
  const json_t *kept = json_object_get(call->outcome, "kept"), *memo = json_object_get(call->outcome, "memo");
  *out = (bt_label)json_integer_value(json_object_get(json_object_get(session->memos, name), "label"));
  if (kept) *out = bt_label_join(session->labels, *out, bt_label_from_json(session->labels, kept, "a store"));
  if (!memo) return BT_OK;
  bt_label left = bt_label_join(session->labels, *out, bt_gate_call_label(&call->gate));
  return bt_json_set(session->memos, name, json_pack("{s:O,s:I}", "memo", memo, "label", (json_int_t)left));
}

bt_status bt_session_stand_in(bt_session *session, const bt_contract *contract, int line, bt_response *out) {
  out->value.marks = bt_marks_uniform(
      bt_label_from(session->labels, BT_TRUSTED, (bt_origin){BT_STAND_IN, contract->name, line}));
  return contract->returns ? bt_type_blank(contract->returns, &out->value.json)
                           : bt_json_made(json_null(), &out->value.json);
}

/* Takes `failure`. */
static bt_status respond_with_failure(const bt_tool_call *call, bt_status failure, bt_label carried,
                                      bt_response *out) {
  bt_session *session = call->session;
  bt_kind kind = failure.error->kind;
  failure = bt_within(failure, "%s", call->gate.contract->name);
  if (kind != BT_TOOL && kind != BT_REJECTED) return failure;
  out->failure = failure;
  /* A person's refusal says nothing of what the tool holds. */
  if (kind == BT_REJECTED) return BT_OK;
  out->failure_label =
      bt_label_join(session->labels, carried,
                    bt_contract_label_unknown(call->gate.contract, session->labels, call->request->line));
  bt_session_note_read(session, out->failure_label);
  return BT_OK;
}

bt_status bt_call_respond(bt_tool_call *call, bt_response *out) {
  bt_session *session = call->session;
  if (bt_json_get_flag(call->outcome, "stand_in"))
    return bt_session_stand_in(session, call->gate.contract, call->request->line, out);
  bt_label carried;
  BT_TRY(carry_over(call, &carried));
  const json_t *error = json_object_get(call->outcome, "error");
  if (error) return respond_with_failure(call, bt_failure_from_json(error), carried, out);
  bt_labelled *result = &out->value;
  result->json = json_incref(json_object_get(call->outcome, "value"));
  bt_status status = bt_contract_label(call->gate.contract, session->labels, result->json,
                                       call->request->line, readers_of, call, &result->marks);
  if (bt_failed(status)) return respond_with_failure(call, status, carried, out);
  if (carried != BT_LITERAL) bt_marks_join(session->labels, &result->marks, carried);
  bt_label whole = bt_marks_whole(session->labels, &result->marks);
  /* An effect that declares no result, and gives none, has told the plan nothing. */
  if (!json_is_null(result->json) || call->gate.contract->returns || !bt_call_has_effect(call))
    bt_session_note_read(session, whole);
  if (bt_label_trust(whole) == BT_TRUSTED)
    BT_TRY(bt_json_append(session->familiar, json_incref(result->json)));
  return bt_session_screen(session, call->request, result);
}
