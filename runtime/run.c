/* Driving a run, on the caller's thread or on one of its own. */
#include "base/thread.h"
#include "runtime/frontend.h"
#include "runtime/pass/tracing.h"
#include "runtime/run_state.h"
#include "runtime/stored_run.h"
#include <sys/eventfd.h>

static bt_status make_pass(bt_run *run, bt_pass *pass) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(run->engine, &journal));
  if (!run->has_history)
    BT_TRY(bt_recent_load(run->engine->recent, journal, run->id, &run->loan, &pass->history));
  pass->history.watch = &pass->holder->watch;
  if (bt_ledger_has_intent(&pass->history.ledger))
    BT_TRY(bt_pass_record(pass, &(bt_run_event){.kind = BT_EVENT_TAKEOVER}, BT_WRITE_BUFFERED));
  bool will_plan = run->job.request && !bt_history_peek(&pass->history);
  BT_TRY(bt_pass_open(pass, will_plan));
  json_t *loss = bt_exporter_take_loss(run->engine->exporter);
  if (loss) BT_TRY(bt_pass_warn(pass, loss));
  return bt_pass_run(pass);
}

static bt_status get_report(bt_run *run) {
  if (!run->holder.lease) return bt_stored_run_report(run->engine, run->id, NULL, &run->report);
  bt_lease_watch(run->holder.lease, &run->holder.cancelled);
  bt_pass pass = {.engine = run->engine,
                  .driver = &bt_live,
                  .holder = &run->holder,
                  .id = run->id,
                  .job = &run->job,
                  .secrets = run->secrets,
                  .history = run->history};
  run->history = (bt_history){0};
  bt_trace_begin(&pass, json_string_value(run->traceparent));
  bt_status status = bt_pass_conclude(&pass, make_pass(run, &pass), &run->report);
  bt_trace_end(&pass, run->report);
  if (!bt_pass_has_stopped(&pass)) bt_recent_forget(bt_steal(&run->loan)); /* the run has ended */
  bt_pass_clear(&pass);
  bt_lease_free(bt_steal(&run->holder.lease));
  return status;
}

bt_status bt_run_drive(bt_run *run) {
  bt_status status = get_report(run);
  bt_watch_end(&run->holder.watch, json_object_get(run->report, "result"));
  return status;
}

const char *bt_run_id(const bt_run *run) { return run->id; }

void bt_run_on_event(bt_run *run, bt_event_callback callback, void *context) {
  if (!run->started && !run->finished) run->holder.watch = (bt_watch){callback, context, .run = run->id};
}

static void *drive_on_thread(void *context) {
  bt_run *run = context;
  run->failure = bt_run_drive(run);
  eventfd_write(run->ready, 1);
  return NULL;
}

bt_error *bt_run_start(bt_run *run, int *fd) {
  if (run->started || run->finished) return bt_fail(BT_USAGE, "the run has already been started").error;
  if (run->ready < 0 && (run->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
    return bt_fail_errno(BT_LIMIT, "cannot start the run").error;
  bt_status status = bt_within(bt_thread_start(&run->thread, drive_on_thread, run), "cannot start the run");
  run->started = !bt_failed(status);
  if (fd) *fd = run->ready;
  return status.error;
}

/* Whoever answers one approval after another has the earlier calls from the last report. */
static bt_status blank_known_calls(const bt_run *run, json_t *report) {
  json_int_t known = json_integer_value(json_object_get(run->given, "known_calls"));
  if (known <= 0 || !bt_json_get_text(report, "approval")) return BT_OK;
  json_auto_t *calls = json_array();
  for (bt_walk call = {.list = json_object_get(report, "calls")}; bt_walk_next(&call);) {
    bool is_known = call.index < (size_t)known && !json_object_get(call.value, "parts");
    BT_TRY(bt_json_append(calls, is_known ? json_null() : json_incref(call.value)));
  }
  return bt_json_set(report, "calls", bt_steal(&calls));
}

bt_status bt_run_await_report(bt_run *run, json_t **out) {
  *out = NULL;
  if (run->started && !run->finished)
    pthread_join(run->thread, NULL);
  else if (!run->finished)
    run->failure = bt_run_drive(run);
  run->finished = true;
  if (bt_failed(run->failure)) return bt_fail(run->failure.error->kind, "%s", run->failure.error->message);
  json_auto_t *report = NULL;
  BT_TRY(bt_json_made(json_copy(run->report), &report));
  BT_TRY(blank_known_calls(run, report));
  *out = bt_steal(&report);
  return BT_OK;
}

bt_error *bt_run_wait(bt_run *run, char **report) {
  json_auto_t *value = NULL;
  *report = NULL;
  bt_status status = bt_run_await_report(run, &value);
  return bt_failed(status) ? status.error : bt_json_text(value, 0, report).error;
}

void bt_run_cancel(bt_run *run) { atomic_store(&run->holder.cancelled, true); }
void bt_run_suspend(bt_run *run) { atomic_store(&run->holder.suspended, true); }

void bt_run_free(bt_run *run) {
  if (!run) return;
  if (run->started && !run->finished) {
    bt_run_cancel(run);
    pthread_join(run->thread, NULL);
  }
  bt_lease_free(run->holder.lease);
  bt_close(&run->ready);
  bt_status_free(run->failure);
  bt_history_clear(&run->history);
  bt_job_clear(&run->job);
  json_decref(run->holder.supplied.outcomes);
  json_decref(run->given);
  json_decref(run->traceparent);
  json_decref(run->report);
  if (run->loan) bt_recent_give_back(run->engine->recent, run->loan);
  free(run->id);
  free(run);
}
