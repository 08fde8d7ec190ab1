/* How a pass ended: the report, and the journal's record of it. */
#include "runtime/run/session.h"

const char *bt_report_status_for(const bt_error *error, bool anything_ran) {
  switch (error->kind) {
  case BT_REJECTED: return "denied";
  case BT_USAGE:
  case BT_CONFIG:
  case BT_SYNTAX:
  case BT_CHECK:
  case BT_MISSING:
  case BT_CONFLICT: return anything_ran ? "failed" : "refused";
  default: return "failed";
  }
}

json_t *bt_report_new(const char *id, const char *status, const bt_error *error) {
  json_t *described = !error ? json_null()
                             : json_pack("{s:s,s:o,s:o}", "kind", bt_kind_name(error->kind), "line",
                                         error->line ? json_integer(error->line) : json_null(), "message",
                                         bt_json_string(bt_span_of(error->message)));
  return json_pack("{s:s?,s:s,s:n,s:n,s:n,s:s,s:[],s:o}", "run", id, "status", status, "approval", "result",
                   "label", "output", "", "calls", "error", described);
}

static json_t *usage_of(const bt_history *history) {
  bt_usage total = history->planner_usage;
  bt_usage_add(&total, history->reader_usage);
  json_t *usage = bt_usage_to_json(total);
  json_object_update_new(usage, json_pack("{s:o,s:o}", "planner", bt_usage_to_json(history->planner_usage),
                                          "quarantine", bt_usage_to_json(history->reader_usage)));
  return usage;
}

/* What was done while looking ahead did not happen: the batch takes its place. */
static bt_status discard_look_ahead(bt_session *session) {
  while (json_array_size(session->calls) > session->settled_calls)
    json_array_remove(session->calls, json_array_size(session->calls) - 1);
  bt_buffer_truncate(&session->output, session->settled_output);
  session->output_label = session->settled_output_label;
  for (bt_walk shown = {.of = session->batch}; bt_walk_next(&shown);) {
    json_t *call = json_copy(shown.value);
    json_object_del(call, "digest");
    json_object_del(call, "origins");
    BT_TRY(bt_json_append(session->calls, call));
  }
  return BT_OK;
}

static bt_status open_approval(bt_session *session, json_t *report) {
  json_auto_t *ask = session->same_batch ? json_incref(session->history.ask) : NULL;
  if (!ask) {
    char id[BT_ID_SIZE];
    json_int_t expires = bt_wall_ms() + (json_int_t)(session->engine->config.approval_seconds * 1000);
    BT_TRY(bt_random_hex(id, sizeof id));
    ask = json_pack("{s:s,s:I,s:I,s:O}", "approval", id, "expires", expires, "first",
                    (json_int_t)session->settled_calls, "calls", session->batch);
    BT_TRY(bt_session_record(session, "ask", json_incref(ask), BT_WRITE_BUFFERED));
  }
  BT_TRY(bt_json_set(report, "approval", json_incref(json_object_get(ask, "approval"))));
  return bt_json_set(report, "expires", json_incref(json_object_get(ask, "expires")));
}

static bt_status add_result(const bt_session *session, json_t *report) {
  json_t *marks;
  BT_TRY(bt_marks_to_json(session->labels, &session->result.marks, &marks));
  BT_TRY(bt_json_set(report, "marks", marks));
  BT_TRY(bt_json_set(report, "result", json_incref(session->result.json)));
  return bt_json_set(report, "label",
                     bt_session_label(session, bt_marks_whole(session->labels, &session->result.marks)));
}

static bt_status fill(bt_session *session, bool done, json_t *report) {
  if (session->batch) BT_TRY(discard_look_ahead(session));
  if (session->batch) BT_TRY(open_approval(session, report));
  if (done) BT_TRY(add_result(session, report));
  /* What a plan printed goes to the result's audience only with the result. */
  bt_span output =
      done || !json_object_get(session->job, "audience") ? bt_buffer_span(&session->output) : bt_span_of("");
  json_t *rest = json_pack(
      "{s:o,s:o*,s:O*,s:O?,s:O*,s:i,s:o,s:O*,s:O*,s:s*}", "output", bt_json_string(output), "output_label",
      session->labels ? bt_session_label(session, session->output_label) : NULL, "calls", session->calls,
      "plan", json_object_get(session->plan, "source"), "returns", json_object_get(session->plan, "returns"),
      "repairs", session->repairs, "usage", usage_of(&session->history), "warnings", session->warnings,
      "pending", session->pending, "needs", session->needs_secrets ? "secrets" : NULL);
  return json_object_update_new(report, rest) ? bt_out_of_memory() : BT_OK;
}

/* An error may quote what the audience may not read. Its own message is stored as `cause`, for `show`. */
static bt_status withhold_cause(const bt_session *session, json_t *report) {
  json_t *error = json_object_get(report, "error");
  if (!json_object_get(session->job, "audience") || !json_is_object(error) ||
      bt_span_is(bt_json_span(json_object_get(report, "status")), "refused"))
    return BT_OK;
  BT_TRY(bt_json_set(report, "cause", json_incref(json_object_get(error, "message"))));
  return bt_json_set(error, "message",
                     json_string("the cause is withheld from the run's audience; its details have it"));
}

static bt_status store(bt_session *session, const char *status, const json_t *report) {
  bt_run_stop stop = {status,
                      report,
                      bt_json_get_text(report, "approval"),
                      json_integer_value(json_object_get(report, "expires")),
                      BT_WRITE_KEPT,
                      0};
  return bt_journal_stop(session->lease, &stop);
}

/* A run whose journal failed is left as it stands there, to be resumed. */
static bt_status report_journal_failure(bt_status failure, json_t *report) {
  json_auto_t *failed = bt_report_new(NULL, "failed", failure.error);
  bt_status_free(failure);
  static const char *const replaced[] = {"status", "approval", "error"};
  for (size_t i = 0; i < BT_COUNT(replaced); i++)
    BT_TRY(bt_json_set(report, replaced[i], json_incref(json_object_get(failed, replaced[i]))));
  return BT_OK;
}

/* A pass that stops short of the journal's end must not hide the calls that lie beyond, or end the run unless
 * someone cancelled it. Takes `ending`, and gives the one to report. */
static bt_status account_for_unreplayed(bt_session *session, bt_status ending) {
  bt_status status = bt_history_list_remaining(&session->history, session->calls);
  bt_kind kind = bt_failed(ending) ? ending.error->kind : BT_RUNTIME;
  if (!bt_failed(status) && (kind == BT_CANCELLED || kind == BT_STATE || kind == BT_CONFLICT)) return ending;
  if (!bt_failed(status))
    status = bt_history_diverged(&session->history, bt_failed(ending) ? ending.error->message : "it ends");
  bt_status_free(ending);
  return status;
}

bt_status bt_session_conclude(bt_session *session, bt_status ending, json_t **out) {
  if (bt_history_remains(&session->history)) ending = account_for_unreplayed(session, ending);
  if (session->batch && atomic_load(session->cancelled)) {
    bt_status_free(ending);
    BT_TRY(discard_look_ahead(session));
    json_decref(bt_steal(&session->batch));
    ending = bt_fail(BT_CANCELLED, "cancelled");
  }
  bool waiting = bt_session_is_paused(session), done = !waiting && !bt_failed(ending);
  bool journal_failed =
      !waiting && !done && (ending.error->kind == BT_STATE || ending.error->kind == BT_CONFLICT);
  const char *status = waiting ? "waiting"
                       : done  ? "done"
                               : bt_report_status_for(ending.error, json_array_size(session->calls) > 0);
  json_auto_t *report = bt_report_new(session->id, status, waiting ? NULL : ending.error);
  bt_status_free(ending);
  if (!report) return bt_out_of_memory();
  bt_status stored = fill(session, done, report);
  if (!bt_failed(stored) && !journal_failed) stored = withhold_cause(session, report);
  if (!bt_failed(stored) && !journal_failed) stored = store(session, status, report);
  if (bt_failed(stored)) BT_TRY(report_journal_failure(stored, report));
  if (!waiting && !journal_failed && json_array_size(session->calls))
    bt_registry_end_run(&session->engine->config.registry, session->id);
  json_object_del(report, "marks");
  json_object_del(report, "cause");
  *out = bt_steal(&report);
  return BT_OK;
}

bt_status bt_report_of_record(const json_t *record, json_t **out) {
  const json_t *stored = json_object_get(record, "report"), *job = json_object_get(record, "job");
  json_auto_t *report = json_is_object(stored)
                            ? json_copy((json_t *)stored)
                            : bt_report_new(bt_json_get_text(record, "id"), "running", NULL);
  json_object_del(report, "marks");
  json_object_del(report, "cause");
  if (bt_span_is(bt_json_span(json_object_get(record, "status")), "running")) {
    json_object_del(report, "pending");
    json_object_del(report, "needs");
  }
  json_t *current =
      json_pack("{s:O,s:O,s:O,s:O,s:O*,s:O*,s:O*}", "status", json_object_get(record, "status"), "approval",
                json_object_get(record, "approval"), "user", json_object_get(record, "user"), "created",
                json_object_get(record, "created"), "request", json_object_get(job, "request"), "tools",
                json_object_get(job, "tools"), "tag", json_object_get(job, "tag"));
  if (json_object_update_new(report, current)) return bt_out_of_memory();
  *out = bt_steal(&report);
  return BT_OK;
}
