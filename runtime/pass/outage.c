/* Puts a run down while a model's provider is limiting its rate, or cannot be reached. */
#include "runtime/pass/pass.h"

#define MAX_PAUSES 150 /* in a row, which is about a day */
#define FIRST_WAIT_MS 1000
#define LONGEST_WAIT_MS 600000
#define LONGEST_ASKED_WAIT_MS 3600000

bool bt_pass_can_outwait(const bt_pass *pass, bt_status failure) {
  return bt_failed(failure) && failure.error->kind == BT_MODEL && failure.error->retry_ms > 0 &&
         pass->history.pauses < MAX_PAUSES;
}

/* The wait doubles with each pause, and is never less than the provider asked for. */
static int64_t wait_ms(int pauses, int64_t asked_ms) {
  int64_t wait = FIRST_WAIT_MS;
  for (int i = 0; i < pauses && wait < LONGEST_WAIT_MS; i++) wait *= 2;
  if (wait > LONGEST_WAIT_MS) wait = LONGEST_WAIT_MS;
  if (asked_ms > LONGEST_ASKED_WAIT_MS) asked_ms = LONGEST_ASKED_WAIT_MS;
  return wait > asked_ms ? wait : asked_ms;
}

bt_status bt_pass_outwait(bt_pass *pass, bt_status failure, bt_pause_record pause) {
  const char *role = pause.planner ? "planner" : "reader";
  json_auto_t *why = bt_json_string(bt_span_of(failure.error->message));
  pause.why = why;
  pause.until = bt_wall_ms() + wait_ms(pass->history.pauses, failure.error->retry_ms);
  bt_status_free(failure);
  BT_TRY(bt_pass_record(pass, &(bt_run_event){BT_EVENT_PAUSE, .pause = pause}, BT_WRITE_KEPT));
  if (bt_pass_has_stopped(pass)) return bt_pass_halt(pass);
  /* A provider's message may quote the question, which the run's audience may not be able to read. */
  const char *detail = pass->job->audience ? "it is not answering" : json_string_value(why);
  BT_TRY(bt_pass_warn(pass, bt_json_format("the run waits for the %s: %s", role, detail)));
  pass->resume_at_ms = pause.until;
  return bt_pass_wait(pass, BT_WAITS_FOR_MODEL);
}
