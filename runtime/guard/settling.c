#include "runtime/guard/settling.h"
#include "runtime/frontend.h"
#include "runtime/guard/granting.h"
#include "runtime/guard/links.h"
#include "runtime/guard/showing.h"
#include "runtime/guard/tools.h"
#include "runtime/run.h"
#include "runtime/stored_run.h"

#define MAX_HELD 32     /* calls of one session that wait for a person */
#define MAX_AWAITED 256 /* results. Past that, they all count as the worst that they can be */

typedef struct {
  bt_held_call call;
  const char *id; /* under which the agent now writes it */
  bool is_held;
  const json_t *report;
  json_t *verdict;
} settlement;

static bool has_status(const json_t *report, bt_run_status status) {
  return bt_span_is(bt_json_span(json_object_get(report, "status")), bt_run_status_name(status));
}

static bool is_unsettled(const json_t *report) {
  return has_status(report, BT_RUN_WAITING) || has_status(report, BT_RUN_RUNNING);
}

/* The run's call of the agent's tool, which follows that of any grants; or NULL. */
static const json_t *own_call(const settlement *work) {
  return json_array_get(json_object_get(work->report, "calls"), json_array_size(work->call.proposes) > 0);
}

bt_status bt_verdict_of_failure(bt_status failure, json_t **out) {
  if (failure.error->kind != BT_USAGE && failure.error->kind != BT_CONFIG) return failure;
  *out = json_pack("{s:s,s:o}", "verdict", "deny", "why", bt_json_string(bt_span_of(failure.error->message)));
  bt_status_free(failure);
  return *out ? BT_OK : bt_out_of_memory();
}

/* ---- The session's side ---- */

/* Leaves *index past the end if the call is not there. */
static bt_status find_held(const bt_session *session, int64_t number, size_t *index, bt_held_call *out) {
  for (*index = 0; *index < json_array_size(session->held); ++*index) {
    *out = (bt_held_call){0};
    BT_TRY(bt_session_decode(bt_held_call_shape, json_array_get(session->held, *index), out));
    if (out->number == number) break;
  }
  return BT_OK;
}

/* Some servers number their calls afresh in each reply. If calls of two tools have had one id, its results
 * are nobody's. */
static bt_status note_id(bt_session *session, const settlement *work, const char *tool) {
  bt_fact_name name = bt_fact_about(BT_FACT_CALL_ID, bt_span_of(work->id));
  json_auto_t *before = NULL, *held = NULL;
  bt_session_call earlier = {.tool = tool};
  BT_TRY(bt_session_fact(session, name, &before));
  if (before && !json_integer_value(before)) return BT_OK;
  if (before) BT_TRY(bt_session_call_numbered(session, json_integer_value(before), &held, &earlier));
  return bt_json_set(session->facts, name.text,
                     json_integer(strcmp(earlier.tool, tool) == 0 ? work->call.number : 0));
}

/* With "blind", the agent may get the result though the guard never does, so it counts from now on. */
static bt_status await_result(bt_session *session, const settlement *work, const bt_session_call *call,
                              bool given) {
  BT_AUTO(bt_tool_free_at) bt_tool *tool = NULL;
  bool blind = bt_json_get_flag(session->arguments, "blind");
  json_t *label;
  if (!given && !blind) return BT_OK;
  BT_TRY(bt_guarded_tool_recall(&session->pass.engine->config, call, &tool));
  BT_TRY(bt_label_to_json(session->pass.labels,
                          bt_label_of_unseen_result(session->pass.labels, &tool->contract), NULL, &label));
  BT_TRY(bt_json_set(session->awaited, bt_fact_numbered("", work->call.number).text, label));
  if (blind || json_object_size(session->awaited) > MAX_AWAITED) bt_session_assume_results(session);
  return BT_OK;
}

static bt_status update_call(bt_session *session, const settlement *work) {
  const json_t *judged = own_call(work);
  bool given = has_status(work->report, BT_RUN_DONE);
  json_auto_t *held = NULL;
  bt_session_call call;
  BT_TRY(bt_session_call_numbered(session, work->call.number, &held, &call));
  call.ran = given || is_unsettled(work->report);
  call.verdict = call.ran ? BT_ASK : BT_DENY;
  if (judged) {
    call.args = json_object_get(judged, "args");
    call.labels = json_object_get(judged, "labels");
    for (unsigned kind = 0; bt_verdict_names[kind]; kind++)
      if (bt_span_is(bt_json_span(json_object_get(judged, "verdict")), bt_verdict_names[kind]))
        call.verdict = kind;
  }
  BT_TRY(bt_session_set_fact(session, bt_fact_numbered(BT_FACT_CALL, work->call.number),
                             bt_session_call_shape, &call));
  BT_TRY(note_id(session, work, call.tool));
  if (call.ran) BT_TRY(await_result(session, work, &call, given));
  if (!given || !bt_json_get_flag(session->arguments, "link")) return BT_OK;
  BT_TRY(bt_session_link_id(session, bt_span_of(work->id), NULL));
  return bt_session_link_arguments(session, work->call.number, call.args);
}

/* Wide grants are in force from when a person accepts them, whatever becomes of the call. */
static bt_status settle_grants(bt_session *session, const settlement *work) {
  const json_t *asked = json_array_get(json_object_get(work->report, "calls"), 0);
  const json_t *decision = json_object_get(asked, "decision"),
               *offer = json_object_get(json_object_get(work->report, "result"), "offer");
  const json_t *sources = json_object_get(json_object_get(asked, "args"), "sources");
  BT_TRY(bt_session_mark_grants(session, work->call.proposes,
                                json_is_object(decision) || is_unsettled(work->report),
                                bt_json_get_flag(asked, "ran") ? sources : NULL));
  return json_is_object(offer) ? bt_session_add_grant(session, offer) : BT_OK;
}

/* ---- Verdicts ---- */

static bt_status say_held(settlement *work) {
  const json_t *calls = json_object_get(work->report, "calls");
  const json_t *asking = json_array_get(calls, json_array_size(calls) - 1);
  return bt_json_made(json_pack("{s:s,s:s,s:O?,s:O?,s:O?,s:b}", "verdict", "ask", "run", work->call.run,
                                "approval", json_object_get(work->report, "approval"), "why",
                                json_object_get(asking, "why"), "call", asking, "new", !work->is_held),
                      &work->verdict);
}

static bool says_no_more(const json_t *judged, const json_t *written) {
  size_t given = 0;
  for (bt_walk argument = {.of = written}; bt_walk_next(&argument);) {
    const json_t *value = json_object_get(judged, argument.key.bytes);
    if (value ? !json_equal(value, argument.value) : !json_is_null(argument.value)) return false;
    if (value != NULL) given++;
  }
  return given == json_object_size(judged);
}

/* What was judged is what must run, so the arguments are given if they were completed or corrected. */
static bt_status say_allowed(settlement *work) {
  const json_t *args = json_object_get(own_call(work), "args");
  if (says_no_more(args, json_object_get(work->call.written, "args"))) args = NULL;
  return bt_json_made(json_pack("{s:s,s:s,s:O*}", "verdict", "allow", "run", work->call.run, "args", args),
                      &work->verdict);
}

static bt_status say_refused(settlement *work, const json_t *why) {
  return bt_json_made(json_pack("{s:s,s:s,s:O}", "verdict", "deny", "run", work->call.run, "why", why),
                      &work->verdict);
}

/* ---- Settling ---- */

/* A refused call makes way for one that waits. */
static bt_status hold(bt_session *session, size_t index, const bt_held_call *call) {
  BT_TRY(bt_session_put(session->held, index, bt_held_call_shape, call));
  for (size_t i = 0; json_array_size(session->held) > MAX_HELD && i < json_array_size(session->held); i++)
    if (json_is_string(json_object_get(json_array_get(session->held, i), "refusal")))
      json_array_remove(session->held, i);
  return BT_OK;
}

static bt_status settle(bt_session *session, void *context) {
  settlement *work = context;
  bt_held_call call = work->call, stored;
  size_t index;
  json_decref(bt_steal(&work->verdict));
  BT_TRY(find_held(session, call.number, &index, &stored));
  if (work->is_held && index == json_array_size(session->held))
    return BT_OK; /* another request was given it */
  if (work->is_held && stored.refusal) return say_refused(work, stored.refusal);
  BT_TRY(update_call(session, work));
  BT_TRY(settle_grants(session, work));
  call.id = work->id;
  if (is_unsettled(work->report)) {
    BT_TRY(say_held(work));
    return hold(session, index, &call);
  }
  if (has_status(work->report, BT_RUN_DONE)) {
    if (work->is_held) json_array_remove(session->held, index);
    return say_allowed(work);
  }
  if (call.grant) BT_TRY(bt_session_count_use(session, call.grant, -1));
  call.refusal = json_object_get(json_object_get(work->report, "error"), "message");
  BT_TRY(say_refused(work, call.refusal));
  return work->is_held ? hold(session, index, &call) : BT_OK;
}

static bt_status settle_by(bt_session *session, settlement *work, json_t **out) {
  const json_t *error = json_object_get(work->report, "error");
  if (bt_span_is(bt_json_span(json_object_get(error, "kind")), bt_kind_name(BT_STATE)))
    return bt_fail(BT_STATE, "%s", bt_json_span(json_object_get(error, "message")).bytes);
  bt_status status = bt_session_change(session, settle, work);
  json_auto_t *verdict = work->verdict;
  BT_TRY(status);
  *out = bt_steal(&verdict);
  return BT_OK;
}

/* A report that says only why a call will not be made. */
static bt_status refusal_report(const char *why, json_t **out) {
  return bt_json_made(
      json_pack("{s:s,s:{s:s}}", "status", bt_run_status_name(BT_RUN_DENIED), "error", "message", why), out);
}

/* Some hosts never say that a person refused, so the call that has waited longest is withdrawn. */
static bt_status make_room(bt_session *session) {
  bt_held_call oldest = {0};
  size_t waiting = 0;
  for (bt_walk each = {.of = session->held}; bt_walk_next(&each);)
    if (!json_is_string(json_object_get(each.value, "refusal")) && waiting++ == 0)
      BT_TRY(bt_session_decode(bt_held_call_shape, each.value, &oldest));
  if (waiting < MAX_HELD) return BT_OK;
  BT_ONLY_HELD json_auto_t *kept = json_copy(session->held); /* `oldest` borrows from it */
  json_auto_t *which = json_pack("{s:s}", "run", oldest.run);
  json_auto_t *cancelled = NULL, *report = NULL, *verdict = NULL;
  bt_status_free(bt_engine_operate(session->pass.engine, "cancel", which, &cancelled)); /* it may be pruned */
  BT_TRY(refusal_report("it was withdrawn, since too many of this session's calls waited for approval",
                        &report));
  return settle_by(session, &(settlement){.call = oldest, .id = oldest.id, .is_held = true, .report = report},
                   &verdict);
}

bt_status bt_session_settle_new(bt_session *session, const bt_held_call *call, const json_t *report,
                                json_t **out) {
  if (is_unsettled(report)) BT_TRY(make_room(session));
  return settle_by(session, &(settlement){.call = *call, .id = call->id, .report = report}, out);
}

/* An approval that expired, or whose call was never fetched, holds no longer. */
static bt_status report_of(bt_engine *engine, const char *run, json_t **out) {
  json_auto_t *row = NULL;
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  bt_status status = bt_journal_report(journal, run, &row);
  if (bt_failed(status) && status.error->kind != BT_MISSING) return status;
  int64_t age_ms = bt_wall_ms() - json_integer_value(json_object_get(row, "updated"));
  if (!bt_succeeded(status) || (double)age_ms > engine->config.approval_seconds * 1000)
    return refusal_report("its approval has expired", out);
  return bt_report_of_row(row, out);
}

bt_status bt_session_settle_held(bt_session *session, int64_t number, const char *id, json_t **out) {
  json_auto_t *held = NULL, *report = NULL;
  settlement work = {.id = id, .is_held = true};
  size_t index;
  *out = NULL;
  BT_TRY(find_held(session, number, &index, &work.call));
  held = json_incref(json_array_get(session->held, index)); /* the session will be read again */
  if (!held) return BT_OK;
  BT_TRY(report_of(session->pass.engine, work.call.run, &report));
  work.report = report;
  return settle_by(session, &work, out);
}

bt_status bt_session_approved_calls(bt_session *session, json_t **out) {
  json_auto_t *approved = json_array();
  for (bt_walk each = {.of = session->held}; bt_walk_next(&each);) {
    bt_held_call held = {0};
    json_auto_t *report = NULL;
    BT_TRY(bt_session_decode(bt_held_call_shape, each.value, &held));
    if (!held.refusal) BT_TRY(report_of(session->pass.engine, held.run, &report));
    if (has_status(report, BT_RUN_DONE)) BT_TRY(bt_json_append(approved, bt_json_share(held.written)));
  }
  return bt_json_made(bt_steal(&approved), out);
}

/* ---- The host's own prompt ---- */

/* Wide grants are accepted only if the host says that it showed them. The person may have answered elsewhere.
 */
static bt_status pass_on(bt_engine *engine, const json_t *decision, const json_t *report) {
  const json_t *calls = json_object_get(report, "calls");
  bool is_grant = json_object_get(json_array_get(calls, json_array_size(calls) - 1), "summary");
  bool approve = bt_json_get_flag(decision, "approve") && (!is_grant || bt_json_get_flag(decision, "grants"));
  json_auto_t *given =
      json_pack("{s:O,s:b,s:O*,s:O*}", "approval", json_object_get(report, "approval"), "approve", approve,
                "by", json_object_get(decision, "by"), "reason", json_object_get(decision, "reason"));
  bt_status status = given ? bt_run_decision(engine, given) : bt_out_of_memory();
  if (!bt_failed(status) || status.error->kind != BT_CONFLICT) return status;
  bt_status_free(status);
  return BT_OK;
}

bt_status bt_session_decide(bt_session *session, const json_t *decision, json_t **out) {
  bt_engine *engine = session->pass.engine;
  const char *id = bt_json_get_text(decision, "call");
  bt_held_call held = {0};
  *out = NULL;
  BT_TRY(bt_session_read(session));
  for (bt_walk each = {.of = session->held}; bt_walk_next(&each);)
    if (bt_span_is(bt_json_span(json_object_get(each.value, "id")), id))
      BT_TRY(bt_session_decode(bt_held_call_shape, each.value, &held));
  if (!held.run) return BT_OK;
  for (size_t asks = json_array_size(held.proposes) ? 2 : 1; asks > 0; asks--) {
    json_auto_t *report = NULL;
    BT_TRY(report_of(engine, held.run, &report));
    if (bt_json_get_text(report, "approval")) BT_TRY(pass_on(engine, decision, report));
  }
  return bt_session_settle_held(session, held.number, id, out);
}
