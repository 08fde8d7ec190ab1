/* Calls that need a person: uses what they decided, or adds the call to the batch that they will be shown. */
#include "policy/briefing.h"
#include "runtime/run/call.h"

#define LOOK_AHEAD_MS 60000 /* a person is waiting */

/* Addresses that the user knows: their own, those in the request and the plan, and those in trusted results.
 */
static bt_status find_known_addresses(bt_session *session) {
  if (session->known) return BT_OK;
  json_auto_t *texts = json_pack("[s?,O?,O?,O]", session->user, json_object_get(session->job, "request"),
                                 json_object_get(session->plan, "source"), session->familiar);
  BT_TRY(bt_json_made(json_object(), &session->known));
  return bt_addresses_collect(texts, session->known);
}

/* Whether the run is back at the call where it already waits, and that approval is still good. */
static bool is_awaited(const bt_tool_call *call) {
  const bt_history *history = &call->session->history;
  const json_t *first = json_array_get(json_object_get(history->ask, "calls"), 0);
  return first && !history->decision &&
         json_integer_value(json_object_get(history->ask, "expires")) > bt_wall_ms() &&
         json_integer_value(json_object_get(history->ask, "first")) ==
             (json_int_t)json_array_size(call->session->calls) &&
         bt_span_is(bt_json_span(json_object_get(first, "digest")), call->digest) &&
         json_equal(json_object_get(first, "why"), json_object_get(call->record, "why"));
}

static bt_status begin_batch(bt_tool_call *call) {
  bt_session *session = call->session;
  session->same_batch = is_awaited(call);
  session->settled_calls = json_array_size(session->calls);
  session->settled_output = session->output.length;
  session->settled_output_label = session->output_label;
  session->mode = BT_LOOKING_AHEAD;
  session->deadline = bt_deadline_within(session->deadline, LOOK_AHEAD_MS);
  return bt_json_made(session->same_batch ? json_copy(json_object_get(session->history.ask, "calls"))
                                          : json_array(),
                      &session->batch);
}

static bt_status add_to_batch(bt_tool_call *call, bt_verdict verdict) {
  bt_session *session = call->session;
  if (!session->batch) BT_TRY(begin_batch(call));
  if (session->same_batch) return bt_session_pause();
  BT_TRY(find_known_addresses(session));
  json_auto_t *shown = json_copy(call->record), *origins = NULL;
  BT_TRY(bt_briefing_add(&call->gate, &call->findings.rulings, verdict, session->known, shown));
  /* A follow-up's arguments are good once, so no narrow rule could match it again. */
  if (call->request->tool->internal) BT_TRY(bt_json_set(shown, "rule", json_null()));
  BT_TRY(bt_briefing_origins(session->labels, bt_gate_call_label(&call->gate), &origins));
  BT_TRY(bt_json_set(shown, "origins", bt_steal(&origins)));
  BT_TRY(bt_json_set(shown, "digest", json_string(call->digest)));
  BT_TRY(bt_json_append(session->batch, bt_steal(&shown)));
  if (call->unfinished || (double)json_array_size(session->batch) >= session->engine->config.batch_calls)
    return bt_session_pause();
  return bt_json_made(json_pack("{s:b}", "stand_in", true), &call->outcome);
}

bt_status bt_call_seek_consent(bt_tool_call *call, bt_verdict verdict, bt_consent *out) {
  bt_session *session = call->session;
  bool in_doubt = bt_json_get_flag(call->record, "in_doubt");
  int64_t oldest_ms = bt_wall_ms() - (int64_t)(session->engine->config.approval_seconds * 1000);
  size_t index = 0;
  *out = session->mode == BT_LIVE
             ? bt_history_take_consent(&session->history, call->digest, in_doubt, oldest_ms, &index)
             : BT_UNDECIDED;
  if (*out == BT_UNDECIDED) return add_to_batch(call, verdict);

  const json_t *decision = session->history.decision;
  bool taken_as_done = in_doubt && *out == BT_ACCEPTED && bt_json_get_flag(decision, "done");
  BT_TRY(bt_json_made(json_integer((json_int_t)index), &call->shown_as));
  BT_TRY(bt_json_set(call->record, "decision",
                     json_pack("{s:b,s:O?,s:O}", "approve", *out == BT_ACCEPTED, "by",
                               json_object_get(decision, "by"), "time", json_object_get(decision, "time"))));
  if (*out == BT_ACCEPTED && !taken_as_done) return BT_OK;
  *out = BT_REFUSED;
  if (taken_as_done) BT_TRY(bt_json_set(call->record, "ran", json_true()));
  /* Where a person accepted the rest of a batch, a refusal that would end the run skips the call instead. */
  bool skipped = taken_as_done || (bt_json_get_flag(decision, "approve") && !call->request->catchable &&
                                   strcmp(call->gate.contract->name, BT_RESULT_TOOL) != 0);
  BT_TRY(bt_json_made(skipped
                          ? json_pack("{s:b}", "stand_in", true)
                          : json_pack("{s:o}", "error",
                                      bt_failure_to_json(bt_fail(BT_REJECTED, "a person rejected the call"))),
                      &call->outcome));
  return bt_call_record_unrun(call);
}
