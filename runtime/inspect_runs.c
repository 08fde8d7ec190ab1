/* Operations on stored runs. */
#include "runtime/graph.h"
#include "runtime/operations.h"
#include "runtime/pass/pass.h"
#include "runtime/stored_run.h"

static bt_status find(bt_engine *engine, const json_t *arguments, bt_stored_run *out) {
  return bt_stored_run_find(engine, bt_json_get_text(arguments, "run"), bt_json_get_text(arguments, "user"),
                            out);
}

/* A run that is under way, or crashed, has no report of its latest calls: they come from its events. */
static bt_status add_progress(bt_engine *engine, const char *run, json_t *report) {
  BT_AUTO(bt_history_clear) bt_history history = {0};
  json_t *calls = json_array();
  BT_TRY(bt_json_set(report, "calls", calls));
  BT_TRY(bt_history_load(engine->journal, run, &history));
  const bt_run_event *plan = bt_history_last(&history, BT_EVENT_PLAN);
  if (plan) BT_TRY(bt_json_set(report, "plan", bt_json_share(plan->plan.source)));
  return bt_history_list_remaining(&history, calls);
}

bt_status bt_show_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  json_auto_t *report = NULL;
  BT_TRY(find(engine, arguments, &run));
  BT_TRY(bt_report_of_row(run.row, &report));
  if (run.status == BT_RUN_RUNNING) BT_TRY(add_progress(engine, bt_json_get_text(arguments, "run"), report));
  if (run.report.cause)
    BT_TRY(bt_json_set(json_object_get(report, "error"), "message", bt_json_share(run.report.cause)));
  const bt_job *job = &run.job;
  json_t *more = json_pack("{s:O*,s:O*,s:O*,s:s*,s:s*,s:s*,s:b}", "plan", job->plan, "inputs", job->inputs,
                           "trusted_inputs", job->trusted_inputs, "requester", job->requester, "continue",
                           job->previous, "config", job->config, "config_named", job->config_named);
  if (json_object_update_new(report, more)) return bt_out_of_memory();
  return bt_json_made(bt_steal(&report), out);
}

bt_status bt_draw_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  BT_AUTO_BUFFER bt_buffer svg = {0};
  json_auto_t *events = NULL;
  BT_TRY(find(engine, arguments, &run));
  BT_TRY(bt_journal_events(engine->journal, bt_json_get_text(arguments, "run"), 0, &events));
  BT_TRY(bt_graph_write(events, &svg));
  return bt_json_made(json_pack("{s:s}", "svg", svg.bytes), out);
}

/* A report with no calls or result, at a cost that does not depend on them. */
bt_status bt_give_heading(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  json_auto_t *row = NULL;
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_heading(journal, bt_json_get_text(arguments, "run"), &row));
  return bt_report_of_row(row, out);
}

bt_status bt_give_approval(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  return bt_journal_approval(journal, bt_json_get_text(arguments, "approval"), out);
}

static bt_status stop_as_cancelled(bt_lease *lease, const bt_report *waiting) {
  json_auto_t *message = json_string("cancelled"), *stored = NULL;
  bt_report report = {.run = bt_lease_run(lease),
                      .status = BT_RUN_FAILED,
                      .error = {.present = true, .kind = BT_CANCELLED, .message = message},
                      .output = waiting->output,
                      .output_label = waiting->output_label,
                      .calls = waiting->calls,
                      .plan = waiting->plan,
                      .repairs = waiting->repairs,
                      .usage = waiting->usage,
                      .warnings = waiting->warnings};
  BT_TRY(bt_report_encode(&report, &stored));
  return bt_journal_stop(
      lease,
      &(bt_run_stop){.status = bt_run_status_name(report.status), .report = stored, .how = BT_WRITE_DURABLE});
}

bt_status bt_cancel_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  const char *id = bt_json_get_text(arguments, "run");
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  bt_lease *lease;
  BT_TRY(find(engine, arguments, &run));
  if (bt_run_has_ended(run.status)) return bt_report_of_row(run.row, out);
  BT_TRY(bt_journal_cancel(engine->journal, id));
  /* A run in another's hands is stopped by them. */
  if (run.status == BT_RUN_WAITING && bt_succeeded(bt_journal_claim(engine->journal, id, &lease))) {
    bt_status stopped = stop_as_cancelled(lease, &run.report);
    bt_lease_free(lease);
    BT_TRY(stopped);
    bt_registry_end_run(&engine->config.registry, id);
  }
  return bt_give_report(engine, arguments, out);
}

bt_status bt_rejudge_run(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  BT_TRY(find(engine, arguments, &run));
  BT_AUTO(bt_pass_clear)
  bt_pass pass = {
      .engine = engine, .driver = &bt_rejudge, .id = bt_json_get_text(arguments, "run"), .job = &run.job};
  BT_TRY(bt_history_load(engine->journal, pass.id, &pass.history));
  BT_TRY(bt_pass_open(&pass, false));
  /* It ends as it did then, or where its journal does. Any other ending means that it could not be followed.
   */
  bt_status ending = bt_pass_run(&pass);
  if (bt_failed(ending) && (ending.error->kind == BT_STATE || bt_history_peek(&pass.history)))
    return bt_as_kind(bt_within(ending, "the run cannot be replayed under this configuration"), BT_CONFIG);
  bt_status_free(ending);
  return bt_json_made(json_pack("{s:s,s:I,s:O}", "run", pass.id, "judged", (json_int_t)pass.call_count,
                                "changes", pass.rejudged.changes),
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

bt_status bt_sync_ahead(bt_engine *engine, const json_t *arguments, json_t **out) {
  (void)arguments;
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  bt_journal_sync_ahead(journal);
  return bt_json_made(json_null(), out);
}

bt_status bt_prune_runs(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  int64_t count;
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_prune(journal, json_integer_value(json_object_get(arguments, "before")), &count));
  return bt_json_made(json_pack("{s:I}", "pruned", (json_int_t)count), out);
}
