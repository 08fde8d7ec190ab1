/* Labels a call's outcome for the plan. It does the same for a fresh outcome and a replayed one. */
#include "base/list.h"
#include "policy/briefing.h"
#include "policy/result.h"
#include "runtime/pass/evidence.h"
#include "runtime/pass/question.h"

#define MAX_UNREAD_BYTES (1u << 20)

bt_status bt_pass_read_familiar(bt_pass *pass) {
  BT_TRY(bt_addresses_collect(pass->familiar.unread, pass->familiar.addresses));
  json_array_clear(pass->familiar.unread);
  pass->familiar.unread_bytes = 0;
  return BT_OK;
}

/* Few runs come to ask, so results are looked through only then, or when they would take up much room. */
static bt_status note_familiar(bt_pass *pass, json_t *result) {
  BT_TRY(bt_json_append(pass->familiar.unread, json_incref(result)));
  pass->familiar.unread_bytes += bt_json_weight_up_to(result, MAX_UNREAD_BYTES);
  return pass->familiar.unread_bytes > MAX_UNREAD_BYTES ? bt_pass_read_familiar(pass) : BT_OK;
}

/* What the call bears besides its declared label: what kept places held, and what an earlier call left. */
static bt_status carry_over(bt_tool_call *call, bt_label *out) {
  bt_pass *pass = call->pass;
  bt_memo *memo = bt_call_memo(call);
  *out = memo ? memo->label : BT_LITERAL;
  if (call->outcome.kept)
    *out = bt_label_join(pass->labels, *out, bt_label_from_json(pass->labels, call->outcome.kept, "a store"));
  if (!call->outcome.memo) return BT_OK;
  if (!memo) {
    BT_TRY(BT_MAKE_ROOM(pass->memos, pass->memo_count));
    memo = &pass->memos[pass->memo_count++];
  }
  json_decref(memo->value);
  *memo = (bt_memo){call->request->tool, bt_json_share(call->outcome.memo),
                    bt_label_join(pass->labels, *out, bt_gate_call_label(&call->gate))};
  return BT_OK;
}

bt_status bt_pass_stand_in(bt_pass *pass, const bt_contract *contract, int line, bt_response *out) {
  out->value.marks = bt_marks_uniform(
      bt_label_from(pass->labels, BT_TRUSTED, (bt_origin){BT_STAND_IN, contract->name, line}));
  if (pass->driver->stand_in) return pass->driver->stand_in(pass, contract, &out->value.json);
  return contract->returns ? bt_type_blank(contract->returns, &out->value.json)
                           : bt_json_made(json_null(), &out->value.json);
}

/* A person's refusal says nothing of what the tool holds. A rule's may turn on all that the run has read, and
 * that of `once` on what other runs did. */
static bt_label label_of_rejection(const bt_tool_call *call) {
  bt_pass *pass = call->pass;
  if (call->record.verdict != BT_DENY) return BT_LITERAL;
  if (!json_object_get(call->request->tool->spec, "once")) return pass->seen;
  return bt_label_join(pass->labels, pass->seen,
                       bt_contract_label_unknown(call->gate.contract, pass->labels, call->request->line));
}

/* Takes `failure`. */
static bt_status respond_with_failure(const bt_tool_call *call, const bt_result_source *source,
                                      bt_status failure, bt_response *out) {
  bt_pass *pass = call->pass;
  bt_made_call *made = &pass->calls[call->id - 1];
  const char *name = call->gate.contract->name;
  if (failure.error->kind == BT_REJECTED) {
    out->failure_label = label_of_rejection(call);
    if (call->record.verdict == BT_DENY) made->cause = bt_json_share(call->record.why);
  } else if (failure.error->kind == BT_TOOL) {
    failure = bt_result_of_failure(source, failure, &out->failure_label);
    if (failure.error->code)
      made->cause = bt_json_format("The tool's error code was %s", failure.error->code);
  } else {
    return bt_within(failure, "%s", name);
  }
  out->failure = bt_within(failure, "%s", name);
  made->told = bt_label_join(pass->labels, made->told, out->failure_label);
  bt_pass_note_read(pass, out->failure_label);
  return BT_OK;
}

bt_status bt_call_respond(bt_tool_call *call, bt_response *out) {
  bt_pass *pass = call->pass;
  const bt_outcome_record *outcome = &call->outcome;
  const bt_contract *contract = call->gate.contract;
  int line = call->request->line;
  if (outcome->kind == BT_OUTCOME_STAND_IN) return bt_pass_stand_in(pass, contract, line, out);
  /* A warning may quote data, so it is not for a run's audience. */
  for (bt_walk warning = {.of = pass->job->audience ? NULL : outcome->warnings}; bt_walk_next(&warning);)
    BT_TRY(bt_pass_warn(pass, json_incref(warning.value)));
  bt_result_source source = {contract, &call->functions, pass->labels, line,
                             .requester = pass->job->requester};
  BT_TRY(carry_over(call, &source.carried));
  if (outcome->kind != BT_OUTCOME_VALUE)
    return respond_with_failure(call, &source, bt_failure_of_record(&outcome->error), out);

  bt_labelled *result = &out->value;
  bt_status status =
      bt_result_of_value(&source, outcome->value ? (json_t *)outcome->value : json_null(), result);
  if (bt_failed(status)) return respond_with_failure(call, &source, status, out);
  bt_pass_keep_source(pass, &pass->calls[call->id - 1], result->json);
  bt_label whole = bt_marks_whole(pass->labels, &result->marks);
  /* An effect that declares no result, and gives none, has told the plan nothing. */
  if (!json_is_null(result->json) || contract->returns || !bt_call_has_effect(call))
    bt_pass_note_read(pass, whole);
  if (bt_label_trust(whole) == BT_TRUSTED) BT_TRY(note_familiar(pass, result->json));
  return bt_pass_screen(pass, contract->name, line, result);
}
