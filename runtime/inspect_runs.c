/* Operations on stored runs. */
#include "runtime/graph.h"
#include "runtime/operations.h"
#include "runtime/run/session.h"

static bt_status find(bt_engine *engine, const json_t *arguments, json_t **record) {
  return bt_job_find_run(engine, bt_json_get_text(arguments, "run"), bt_json_get_text(arguments, "user"),
                         record);
}

static bt_status find_with_events(bt_engine *engine, const json_t *arguments, json_t **record,
                                  json_t **events) {
  BT_TRY(find(engine, arguments, record));
  return bt_journal_events(engine->journal, bt_json_get_text(arguments, "run"),
                           json_integer_value(json_object_get(arguments, "after")), events);
}

/* A run that is under way, or crashed, has no report of its latest calls: they come from its events. */
static bt_status add_progress(const json_t *events, json_t *report) {
  BT_AUTO(bt_history_clear) bt_history history = {0};
  json_t *calls = json_array();
  BT_TRY(bt_json_set(report, "calls", calls));
  BT_TRY(bt_history_load(events, &history));
  for (bt_walk step = {.of = history.steps}; bt_walk_next(&step);) {
    json_t *source = json_object_get(step.value, "source"), *call = json_object_get(step.value, "record");
    if (source) BT_TRY(bt_json_set(report, "plan", json_incref(source)));
    if (call && !json_object_get(step.value, "outcome") && bt_json_get_flag(call, "ran"))
      BT_TRY(bt_json_set(call, "in_doubt", json_true()));
    if (call) BT_TRY(bt_json_append(calls, json_incref(call)));
  }
  return BT_OK;
}

bt_status bt_show_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  json_auto_t *record = NULL, *events = NULL, *report = NULL;
  BT_TRY(find(engine, arguments, &record));
  BT_TRY(bt_report_of_record(record, &report));
  if (bt_span_is(bt_json_span(json_object_get(record, "status")), "running")) {
    BT_TRY(bt_journal_events(engine->journal, bt_json_get_text(arguments, "run"), 0, &events));
    BT_TRY(add_progress(events, report));
  }
  json_t *cause = json_object_get(json_object_get(record, "report"), "cause");
  if (cause) BT_TRY(bt_json_set(json_object_get(report, "error"), "message", json_incref(cause)));
  const json_t *job = json_object_get(record, "job");
  json_t *more =
      json_pack("{s:O*,s:O*,s:O*,s:O*,s:O*}", "plan", json_object_get(job, "plan"), "inputs",
                json_object_get(job, "inputs"), "continue", json_object_get(job, "continue"), "config",
                json_object_get(job, "config"), "config_named", json_object_get(job, "config_named"));
  if (json_object_update_new(report, more)) return bt_out_of_memory();
  return bt_json_made(bt_steal(&report), out);
}

bt_status bt_draw_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  json_auto_t *record = NULL, *events = NULL;
  BT_AUTO_BUFFER bt_buffer svg = {0};
  BT_TRY(find_with_events(engine, arguments, &record, &events));
  BT_TRY(bt_graph_write(events, &svg));
  return bt_json_made(json_pack("{s:s}", "svg", svg.bytes), out);
}

bt_status bt_give_approval(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  return bt_journal_approval(journal, bt_json_get_text(arguments, "approval"), out);
}

static bt_status stop_as_cancelled(bt_lease *lease, const json_t *record) {
  const json_t *stored = json_object_get(record, "report");
  json_auto_t *report =
      bt_report_new(bt_lease_run(lease), "failed", &(bt_error){.kind = BT_CANCELLED, .message = "cancelled"});
  static const char *const kept[] = {"output",  "output_label", "calls",   "plan",
                                     "repairs", "usage",        "warnings"};
  for (size_t i = 0; i < BT_COUNT(kept); i++)
    if (json_object_get(stored, kept[i]))
      BT_TRY(bt_json_set(report, kept[i], json_incref(json_object_get(stored, kept[i]))));
  return bt_journal_stop(lease,
                         &(bt_run_stop){.status = "failed", .report = report, .how = BT_WRITE_DURABLE});
}

bt_status bt_cancel_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  json_auto_t *record = NULL;
  bt_lease *lease;
  BT_TRY(find(engine, arguments, &record));
  bt_span status = bt_json_span(json_object_get(record, "status"));
  if (!bt_span_is(status, "running") && !bt_span_is(status, "waiting"))
    return bt_report_of_record(record, out);
  BT_TRY(bt_journal_cancel(engine->journal, bt_json_get_text(arguments, "run")));
  /* A run in another's hands is stopped by them. */
  if (bt_span_is(status, "waiting") &&
      bt_succeeded(bt_journal_claim(engine->journal, bt_json_get_text(arguments, "run"), &lease))) {
    bt_status stopped = stop_as_cancelled(lease, record);
    bt_lease_free(lease);
    BT_TRY(stopped);
    bt_registry_end_run(&engine->config.registry, bt_json_get_text(arguments, "run"));
  }
  return bt_give_report(engine, arguments, out);
}

bt_status bt_rejudge_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  json_auto_t *record = NULL, *events = NULL;
  BT_TRY(find_with_events(engine, arguments, &record, &events));
  BT_AUTO(bt_session_clear)
  bt_session session = {.engine = engine,
                        .id = bt_json_get_text(arguments, "run"),
                        .job = json_object_get(record, "job"),
                        .mode = BT_REJUDGING};
  BT_TRY(bt_session_open(&session, events));
  /* It ends as it did then, or where its journal does. Any other ending means that it could not be followed.
   */
  bt_status ending = bt_session_run(&session);
  if (bt_failed(ending) &&
      (ending.error->kind == BT_STATE || session.history.next < json_array_size(session.history.steps)))
    return bt_as_kind(bt_within(ending, "the run cannot be replayed under this configuration"), BT_CONFIG);
  bt_status_free(ending);
  return bt_json_made(json_pack("{s:s,s:I,s:O}", "run", session.id, "judged",
                                (json_int_t)json_array_size(session.calls), "changes", session.changes),
                      out);
}

bt_status bt_export_audit(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  return bt_journal_export(journal, (int)json_integer_value(json_object_get(arguments, "fd")), out);
}

bt_status bt_verify_audit(bt_engine *engine, const json_t *arguments, json_t **out) {
  const json_t *fd = json_object_get(arguments, "fd");
  bt_journal *journal;
  if (fd) return bt_journal_verify_export((int)json_integer_value(fd), out);
  BT_TRY(bt_engine_journal(engine, &journal));
  return bt_journal_verify(journal, out);
}

bt_status bt_prune_runs(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  int64_t count;
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_prune(journal, json_integer_value(json_object_get(arguments, "before")), &count));
  return bt_json_made(json_pack("{s:I}", "pruned", (json_int_t)count), out);
}
