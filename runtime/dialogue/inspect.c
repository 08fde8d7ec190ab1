/* What the server needs to know of a conversation's earlier runs. */
#include "runtime/operations.h"
#include "runtime/record/reading.h"
#include "runtime/stored_run.h"

/* {"request", "terms": those in force, "turns": [{"request"}]}, or null for a run that is no turn. */
bt_status bt_give_dialogue(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  BT_TRY(bt_stored_run_find(engine, bt_json_get_text(arguments, "run"), bt_json_get_text(arguments, "user"),
                            &run));
  if (!run.job.dialogue.present) return bt_json_made(json_null(), out);
  bt_terms terms = run.report.terms.present ? run.report.terms : bt_job_terms(&run.job);
  json_t *shown;
  BT_TRY(bt_record_show(bt_terms_shape, &terms, &shown));
  return bt_json_made(json_pack("{s:s?,s:o,s:O}", "request", run.job.request, "terms", shown, "turns",
                                run.job.dialogue.turns),
                      out);
}

static bt_status collect_outcome(void *results, bt_run_event *event, const bt_stored_event *stored) {
  (void)stored;
  if (event->kind != BT_EVENT_OUTCOME) return BT_OK;
  const bt_outcome_record *outcome = &event->outcome.outcome;
  const json_t *said = outcome->error.present ? outcome->error.message : outcome->value;
  return said ? bt_json_append(results, bt_json_share(said)) : BT_OK;
}

/* Its report, with the "results" that its tools gave and the digests of the messages that it "withheld". */
bt_status bt_give_heard(bt_engine *engine, const json_t *arguments, json_t **out) {
  const char *id = bt_json_get_text(arguments, "run");
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  BT_AUTO(bt_reader_sets_clear) bt_reader_sets sets = {0};
  json_auto_t *report = NULL, *results = json_array();
  BT_TRY(bt_stored_run_find_report(engine, id, bt_json_get_text(arguments, "user"), &run));
  BT_TRY(bt_report_of_row(run.row, &report));
  if (json_array_size(run.report.calls))
    BT_TRY(bt_events_read(engine->journal, id, &sets, collect_outcome, results));
  BT_TRY(bt_json_set(report, "results", bt_steal(&results)));
  if (run.report.heard.present)
    BT_TRY(bt_json_set(report, "withheld", bt_json_share(run.report.heard.withheld)));
  return bt_json_made(bt_steal(&report), out);
}

bt_status bt_tell_if_declared(bt_engine *engine, const json_t *arguments, json_t **out) {
  const bt_tool *tool = bt_registry_find(&engine->config.registry, bt_json_get_text(arguments, "tool"));
  return bt_json_made(json_boolean(tool), out);
}
