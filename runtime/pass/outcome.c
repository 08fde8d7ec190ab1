/* Makes the record of a call's outcome: of the declared type, and with the run's secrets struck out. */
#include "runtime/pass/call.h"
#include "runtime/pass/secrets.h"

static bt_status hold_redacted(bt_tool_call *call, const json_t *value, const json_t **out) {
  if (!value || json_is_null(value)) return BT_OK;
  return bt_call_hold(call, bt_redacted(value, call->pass->secrets), out);
}

/* A code is a promise that nothing changed, so it counts only where the configuration lists it. */
static const char *listed_code(const bt_contract *contract, const bt_error *error) {
  for (bt_walk code = {.of = contract->errors}; error->code && error->kind == BT_TOOL && bt_walk_next(&code);)
    if (bt_span_is(bt_json_span(code.value), error->code)) return json_string_value(code.value);
  return NULL;
}

/* Takes `failure`. */
static bt_status set_error(bt_tool_call *call, bt_status failure, bool in_doubt, bt_outcome_record *outcome) {
  const bt_error *error = failure.error;
  outcome->kind = in_doubt && bt_call_has_effect(call) ? BT_OUTCOME_DOUBT : BT_OUTCOME_ERROR;
  outcome->error = (bt_failure_record){.present = true,
                                       .kind = error->kind,
                                       .code = in_doubt ? NULL : listed_code(call->gate.contract, error)};
  json_t *message = bt_text_redacted(bt_span_of(error->message), call->pass->secrets);
  bt_status_free(failure);
  return bt_call_hold(call, message, &outcome->error.message);
}

bt_status bt_call_end(bt_tool_call *call, bt_status failure, const bt_tool_outcome *given, bt_label kept) {
  const bt_type *returns = call->gate.contract->returns;
  bt_outcome_record outcome = {.present = true, .kind = BT_OUTCOME_VALUE, .isolation = given->isolation};
  json_auto_t *conformed = NULL;
  bool in_doubt = given->in_doubt;
  if (!bt_failed(failure) && returns) {
    failure = bt_as_kind(bt_within(bt_type_conform_result(returns, given->value, &conformed),
                                   "its result is not of the declared type"),
                         BT_TOOL);
    /* The tool did its work, and a plan that catches this would take it to have failed, and try again. */
    in_doubt = call->request->catchable;
  }
  if (bt_failed(failure)) {
    BT_TRY(set_error(call, failure, in_doubt, &outcome));
  } else {
    BT_TRY(hold_redacted(call, returns ? conformed : given->value, &outcome.value));
    BT_TRY(hold_redacted(call, given->follow_up, &outcome.follow_up));
  }
  BT_TRY(hold_redacted(call, given->memo, &outcome.memo));
  if (json_array_size(given->warnings)) BT_TRY(hold_redacted(call, given->warnings, &outcome.warnings));
  if (kept != BT_LITERAL) {
    json_t *label;
    BT_TRY(bt_label_to_json(call->pass->labels, kept, NULL, &label));
    BT_TRY(bt_call_hold(call, label, &outcome.kept));
  }
  call->outcome = outcome;
  return BT_OK;
}

bt_status bt_call_fail(bt_tool_call *call, bt_status failure) {
  return bt_call_end(call, failure, &(bt_tool_outcome){0}, BT_LITERAL);
}

bt_status bt_call_end_denied(bt_tool_call *call) {
  if (!call->findings.recoverable) return BT_OK;
  return bt_call_fail(call, bt_fail(BT_REJECTED, "it was denied: %s", bt_json_span(call->record.why).bytes));
}

void bt_call_end_unrun(bt_tool_call *call) {
  call->outcome = (bt_outcome_record){.present = true, .kind = BT_OUTCOME_STAND_IN};
}
