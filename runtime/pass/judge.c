/* Gathers all that the gate and the ledger need for one call, and records what they said. */
#include "policy/briefing.h"
#include "policy/quorum.h"
#include "runtime/pass/call.h"

/* Like a rule, a tool's function that fails denies. Takes `failure`. */
static bt_status deny_for(bt_tool_call *call, bt_status failure) {
  if (!bt_failed(failure) || failure.error->kind == BT_CANCELLED) return failure;
  bt_status status = bt_findings_deny(&call->findings, "%s", failure.error->message);
  bt_status_free(failure);
  return status;
}

static bt_status compute_audience(bt_tool_call *call) {
  if (call->gate.contract->audience != BT_AUDIENCE_COMPUTED || call->gate.audience) return BT_OK;
  json_t *audience = NULL;
  BT_TRY(bt_functions_audience(&call->functions, &audience));
  return bt_call_hold(call, audience, &call->gate.audience);
}

static bt_status compute_ownership(bt_tool_call *call) {
  if (!call->gate.requester || !bt_call_has_effect(call)) return BT_OK;
  return bt_functions_is_owner(&call->functions, call->gate.requester, &call->gate.requester_owns);
}

/* What the run itself has to say. It can only make the verdict stricter. */
static bt_status add_circumstances(bt_tool_call *call) {
  const bt_pass *pass = call->pass;
  const bt_contract *contract = call->gate.contract;
  bt_findings *findings = &call->findings;
  if (findings->isolation && !call->request->tool->kind->isolates)
    BT_TRY(bt_findings_deny(findings, "a rule demands %s isolation, and %s does not run in a sandbox",
                            findings->isolation, contract->name));
  if (pass->job->dialogue.is_quoted && bt_call_has_effect(call))
    BT_TRY(bt_findings_ask(findings,
                           "the message that it answers quotes data, so no person may have asked for it"));
  if (pass->engine->config.screen != BT_SCREEN_ASKS ||
      (!bt_call_has_effect(call) && contract->audience == BT_AUDIENCE_USER))
    return BT_OK;
  for (bt_walk suspect = {.of = pass->suspects}; bt_walk_next(&suspect);)
    if (bt_label_has_source(pass->labels, bt_gate_call_label(&call->gate), json_string_value(suspect.value)))
      return bt_findings_ask(findings, "it depends on %s, whose output the screen flagged",
                             json_string_value(suspect.value));
  return BT_OK;
}

bt_status bt_call_judge(bt_tool_call *call) {
  BT_TRY(deny_for(call, compute_audience(call)));
  BT_TRY(deny_for(call, compute_ownership(call)));
  call->findings.without_allow = call->request->agent.summary;
  BT_TRY(bt_rules_evaluate(call->pass, &call->gate, call->args, &call->findings));
  BT_TRY(add_circumstances(call));
  BT_TRY(bt_call_apply_cover(call));
  /* So it spends the answer that came with the correction, and never starts without one. */
  if (call->corrected) BT_TRY(bt_findings_ask(&call->findings, "a person corrected its arguments"));
  call->verdict = bt_gate_judge(&call->gate, &call->findings.rulings);
  return bt_labels_check(call->pass->labels);
}

/* ---- For the ledger ---- */

/* Whether `label` has a source that `before` lacks, or fewer readers. */
static bool goes_beyond(bt_labels *labels, bt_label label, bt_label before) {
  for (size_t i = 0; i < bt_label_origin_count(labels, label); i++)
    if (!bt_label_has_source(labels, before, bt_label_origin(labels, label, i).source)) return true;
  bt_label both = bt_label_join(labels, label, before);
  return bt_label_is_public(labels, both) != bt_label_is_public(labels, before) ||
         bt_label_reader_count(labels, both) != bt_label_reader_count(labels, before);
}

/* Who accepted the call `id`, which is this one or an earlier one, under a rule that named approvers. */
static const json_t *accepted_by(const bt_tool_call *call, bt_call_id id) {
  if (id >= call->id) return call->record.decision.accepted_by;
  return json_object_get(json_object_get(call->pass->calls[id - 1].shown, "decision"), "accepted_by");
}

static bool tells_more(const bt_tool_call *call, bt_verdict verdict) {
  bt_pass *pass = call->pass;
  bt_call_id before = bt_ledger_precedent(&pass->history.ledger, call->id, call->digest);
  const bt_ledger_call *precedent = bt_ledger_find(&pass->history.ledger, before);
  if (precedent && call->findings.ask && !precedent->approved) return true;
  if (precedent && !bt_quorums_are_met(call->findings.approvers, accepted_by(call, before))) return true;
  if (!verdict.audience_failed || before == 0 || before >= call->id) return false;
  return goes_beyond(pass->labels, bt_gate_call_label(&call->gate), pass->calls[before - 1].told);
}

int64_t bt_pass_oldest_answer_ms(const bt_pass *pass) {
  return bt_wall_ms() - (int64_t)(pass->engine->config.approval_seconds * 1000);
}

bt_proposal bt_call_proposal(const bt_tool_call *call) {
  const bt_contract *contract = call->gate.contract;
  bt_verdict verdict = bt_gate_judge(&call->gate, &call->findings.rulings);
  bt_proposal proposal = {
      .id = call->id,
      .tool = contract->name,
      .digest = call->digest,
      .has_effect = bt_call_has_effect(call),
      .idempotent = contract->idempotent,
      .catchable = call->request->catchable || call->request->unskippable,
      .gate = BT_GATE_DENIES,
      .tells_more = tells_more(call, verdict),
      .oldest_ms = bt_pass_oldest_answer_ms(call->pass),
  };
  if (verdict.kind == BT_ASK) proposal.gate = BT_GATE_ASKS;
  if (verdict.kind == BT_ALLOW) proposal.gate = BT_GATE_ALLOWS;
  return proposal;
}

/* ---- For the record ---- */

static void write_concern(const bt_tool_call *call, bt_concern concern, bt_buffer *out) {
  const bt_pass *pass = call->pass;
  size_t skipped = (size_t)pass->history.ledger.last_skipped;
  switch (concern) {
  case BT_CONCERN_NONE: break;
  case BT_CONCERN_IN_DOUBT:
    bt_buffer_text(out, "in doubt: this call was started and ");
    if (call->outcome.present)
      bt_buffer_format(out, "got no answer (%s)", bt_json_span(call->outcome.error.message).bytes);
    else
      bt_buffer_text(out, "left no outcome");
    bt_buffer_text(out, ", so it may or may not have had its effect");
    break;
  case BT_CONCERN_REPEATS_DOUBT:
    bt_buffer_text(out,
                   "in doubt: the same call was started earlier, and may or may not have had its effect");
    break;
  case BT_CONCERN_WAS_REFUSED: bt_buffer_text(out, "a person refused this call in this run"); break;
  case BT_CONCERN_AFTER_SKIP:
    bt_buffer_format(out, "the plan goes on as if %s had run, but a person refused it",
                     skipped >= 1 && skipped <= pass->call_count ? pass->calls[skipped - 1].tool : "a call");
    break;
  case BT_CONCERN_AFTER_REPAIR:
    bt_buffer_format(out, "%s already had an effect before the plan was repaired", call->gate.contract->name);
    break;
  }
}

static bt_status add_concern(bt_tool_call *call, bt_concern concern) {
  call->rulings = call->findings.rulings;
  if (concern == BT_CONCERN_NONE) return BT_OK;
  BT_AUTO_BUFFER bt_buffer text = {0};
  const json_t *reason;
  write_concern(call, concern, &text);
  if (call->rulings.ask) bt_buffer_format(&text, "; %s", call->rulings.ask);
  BT_TRY(bt_buffer_check(&text));
  BT_TRY(bt_call_hold(call, bt_json_string(bt_buffer_span(&text)), &reason));
  call->rulings.ask = json_string_value(reason);
  return BT_OK;
}

bt_status bt_call_describe(bt_tool_call *call, bt_concern concern) {
  BT_TRY(add_concern(call, concern));
  call->verdict = bt_gate_judge(&call->gate, &call->rulings);
  bt_call_record record = {.tool = call->gate.contract->name,
                           .args = call->args,
                           .verdict = call->verdict.kind,
                           .line = call->request->line,
                           .in_doubt = bt_concern_is_doubt(concern),
                           .concern = concern,
                           .corrected = call->corrected,
                           .planned = call->corrected ? call->planned : NULL};
  BT_AUTO_BUFFER bt_buffer why = {0};
  bt_gate_explain(&call->gate, &call->rulings, call->verdict, &why);
  if (record.verdict == BT_ALLOW && call->findings.allow) bt_buffer_text(&why, call->findings.allow);
  for (bt_walk grant = {.of = call->request->agent.summary};
       record.verdict == BT_ASK && bt_walk_next(&grant);)
    bt_buffer_format(&why, "%s %s", grant.index ? "" : ".", json_string_value(grant.value));
  if (why.length) BT_TRY(bt_call_hold(call, bt_json_string(bt_buffer_span(&why)), &record.why));
  BT_TRY(bt_call_describe_grants(call, &record.grants));
  BT_TRY(bt_call_hold(call, bt_pass_argument_labels(call->pass, &call->gate), &record.labels));
  BT_TRY(bt_call_hold(call, bt_pass_label(call->pass, call->gate.control), &record.control));
  BT_TRY(bt_labels_check(call->pass->labels));
  call->record = record;
  call->outcome = (bt_outcome_record){0};
  return BT_OK;
}

bt_status bt_call_origins(bt_tool_call *call, const json_t **out) {
  json_t *origins;
  BT_TRY(bt_briefing_origins(call->pass->labels, bt_gate_call_label(&call->gate), &origins));
  return bt_call_hold(call, origins, out);
}
