/* How a pass ended: the report, and the journal's record of it. */
#include "runtime/dialogue/turn.h"
#include "runtime/pass/concurrent.h"
#include "runtime/pass/evidence.h"
#include "runtime/record/report.h"

/* A report in the making. */
typedef struct {
  bt_report report;
  char approval[BT_ID_SIZE];
  json_t *calls;
  json_t *held; /* a list of whatever else the report borrows from */
} conclusion;

static void conclusion_clear(conclusion *end) {
  json_decref(end->calls);
  json_decref(end->held);
}

/* Takes `value`. */
static bt_status hold(conclusion *end, json_t *value, const json_t **out) {
  BT_TRY(bt_json_append(end->held, value));
  *out = value;
  return BT_OK;
}

/* Takes `failure`. */
static bt_status set_error(conclusion *end, bt_status failure) {
  const bt_error *error = failure.error;
  end->report.status = bt_run_status_for(error, json_array_size(end->calls) > 0);
  end->report.error = (struct bt_report_error){.present = true, .kind = error->kind, .line = error->line};
  json_t *message = bt_json_string(bt_span_of(error->message));
  bt_status_free(failure);
  return hold(end, message, &end->report.error.message);
}

/* What was done while looking ahead did not happen: the batch takes its place. */
static bt_status list_calls(bt_pass *pass, json_t *calls) {
  if (pass->batch.calls) {
    BT_TRY(bt_pass_gather_evidence(pass));
    bt_pass_forget_calls(pass, pass->batch.real_calls);
    bt_buffer_truncate(&pass->output, pass->batch.real_output);
    pass->output_label = pass->batch.real_output_label;
  }
  for (size_t i = 0; i < pass->call_count; i++)
    BT_TRY(bt_json_append(calls, json_incref(pass->calls[i].shown)));
  BT_TRY(bt_tally_list(pass->batch.is_open ? &pass->history.tally : NULL, pass->batch.calls, calls));
  return bt_history_list_remaining(&pass->history, calls);
}

static bt_status add_progress(bt_pass *pass, conclusion *end) {
  bt_report *report = &end->report;
  BT_TRY(list_calls(pass, end->calls));
  report->plan = pass->plan.source;
  report->returns = pass->plan.returns;
  report->repairs = pass->repairs;
  report->terms = pass->turn.terms;
  BT_TRY(bt_turn_conclude(pass, &report->heard));
  report->warnings = pass->warnings;
  report->usage = (bt_usage_record){true, pass->history.planner_usage, pass->history.planner_usage,
                                    pass->history.reader_usage};
  bt_usage_add(&report->usage.total, pass->history.reader_usage);
  return pass->labels ? hold(end, bt_pass_label(pass, pass->output_label), &report->output_label) : BT_OK;
}

static bt_status add_result(bt_pass *pass, conclusion *end) {
  bt_report *report = &end->report;
  json_t *marks;
  report->status = BT_RUN_DONE;
  report->result = pass->result.json;
  BT_TRY(bt_marks_to_json(pass->labels, &pass->result.marks, &marks));
  BT_TRY(hold(end, marks, &report->marks));
  return hold(end, bt_pass_label(pass, bt_marks_whole(pass->labels, &pass->result.marks)), &report->label);
}

static bt_status open_approval(bt_pass *pass, conclusion *end) {
  bt_ask_record ask = pass->history.ask.ask;
  if (pass->batch.is_open) {
    BT_TRY(bt_lease_keep_approval(pass->holder->lease, ask.approval));
  } else {
    BT_TRY(bt_random_hex(end->approval, sizeof end->approval));
    ask = (bt_ask_record){.approval = end->approval,
                          .expires = bt_wall_ms() + (int64_t)(pass->engine->config.approval_seconds * 1000),
                          .first = (int64_t)pass->batch.real_calls,
                          .calls = pass->batch.calls};
    BT_TRY(bt_pass_record(pass, &(bt_run_event){BT_EVENT_ASK, .ask = ask}, BT_WRITE_BUFFERED));
  }
  end->report.approval = ask.approval;
  end->report.expires = ask.expires;
  return BT_OK;
}

static bt_status add_wait(bt_pass *pass, conclusion *end) {
  bt_report *report = &end->report;
  report->status = BT_RUN_WAITING;
  switch (pass->waits) {
  case BT_WAITS_FOR_PERSON: return open_approval(pass, end);
  case BT_WAITS_FOR_CLIENT:
    report->pending = (bt_pending_record){
        true, bt_json_get_text(pass->pending, "tool"), bt_json_get_text(pass->pending, "key"),
        json_object_get(pass->pending, "args"), json_object_get(pass->pending, "others")};
    break;
  case BT_WAITS_FOR_SECRETS: report->needs = "secrets"; break;
  case BT_WAITS_FOR_MODEL:
    report->needs = "model";
    report->resume_at = pass->resume_at_ms;
    break;
  case BT_WAITS_FOR_HOLDER:
  case BT_WAITS_FOR_NOTHING:
    report->status = BT_RUN_RUNNING;
    report->resume_at = bt_wall_ms();
    break;
  }
  return BT_OK;
}

/* An error may quote what the audience may not read. Its own message is stored as `cause`, for `show`. */
static bt_status withhold_cause(const bt_pass *pass, conclusion *end) {
  bt_report *report = &end->report;
  if (!pass->job->audience || !report->error.present || report->status == BT_RUN_REFUSED) return BT_OK;
  report->cause = report->error.message;
  return hold(end, json_string("the cause is withheld from the run's audience; its details have it"),
              &report->error.message);
}

static bt_status store(bt_pass *pass, conclusion *end) {
  const bt_report *report = &end->report;
  json_auto_t *stored = NULL;
  BT_TRY(withhold_cause(pass, end));
  BT_TRY(bt_pass_drop_early_reads(pass));
  BT_TRY(bt_report_encode(report, &stored));
  bt_run_stop stop = {.status = bt_run_status_name(report->status),
                      .report = stored,
                      .approval = report->approval,
                      .expires_ms = report->expires,
                      .how = BT_WRITE_KEPT,
                      .resume_at_ms = report->resume_at};
  return bt_journal_stop(pass->holder->lease, &stop);
}

/* Takes `ending`, and gives the failure that the run ends with, if any. */
static bt_status failure_of(bt_pass *pass, bt_status ending) {
  /* A pass that stops short of the journal's end must not end the run, unless someone cancelled it. */
  if (bt_history_peek(&pass->history) && !(bt_failed(ending) && bt_kind_ends_pass(ending.error->kind))) {
    bt_status diverged =
        bt_history_diverged(&pass->history, bt_failed(ending) ? ending.error->message : "it ends");
    bt_status_free(ending);
    return diverged;
  }
  if (pass->waits == BT_WAITS_FOR_NOTHING) return ending;
  bt_status_free(ending); /* it only ended the looking ahead */
  bool cancelled = pass->waits != BT_WAITS_FOR_CLIENT && atomic_load(&pass->holder->cancelled);
  return cancelled ? bt_fail(BT_CANCELLED, "cancelled") : BT_OK;
}

static bool is_journals_fault(const bt_report *report) {
  return report->error.present && (report->error.kind == BT_STATE || report->error.kind == BT_CONFLICT);
}

/* Takes `ending`. A run whose journal failed is left as it stands there, to be resumed. */
static bt_status settle(bt_pass *pass, bt_status ending, conclusion *end) {
  bt_report *report = &end->report;
  bt_status failure = failure_of(pass, ending);
  bt_status status = add_progress(pass, end);
  if (bt_failed(status)) bt_status_free(failure);
  BT_TRY(status);
  if (bt_failed(failure))
    BT_TRY(set_error(end, failure));
  else
    BT_TRY(bt_pass_has_stopped(pass) ? add_wait(pass, end) : add_result(pass, end));
  /* What a plan printed goes to the result's audience only with the result. */
  if (report->status == BT_RUN_DONE || !pass->job->audience)
    BT_TRY(hold(end, bt_json_string(bt_buffer_span(&pass->output)), &report->output));
  return is_journals_fault(report) ? BT_OK : store(pass, end);
}

bt_status bt_pass_conclude(bt_pass *pass, bt_status ending, json_t **out) {
  BT_AUTO(conclusion_clear) conclusion end = {.calls = json_array(), .held = json_array()};
  end.report = (bt_report){.run = pass->id, .calls = end.calls};
  bt_status status = hold(&end, json_string(""), &end.report.output);
  if (bt_failed(status)) bt_status_free(ending);
  BT_TRY(status);
  status = settle(pass, ending, &end);
  if (bt_failed(status)) {
    BT_TRY(set_error(&end, status));
    end.report.status = BT_RUN_FAILED;
    end.report.approval = NULL;
  }
  if (bt_run_has_ended(end.report.status) && !is_journals_fault(&end.report) && pass->call_count)
    bt_registry_end_run(&pass->engine->config.registry, pass->id);
  return bt_report_show(&end.report, out);
}
