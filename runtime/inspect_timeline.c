/* When a run's calls started, how they ended, and what people decided: what its report does not say. */
#include "runtime/operations.h"
#include "runtime/record/reading.h"
#include "runtime/stored_run.h"

typedef struct {
  json_t *decisions, *calls;
} timeline;

static bt_status note_start(timeline *story, const bt_call_event *call, int64_t time) {
  json_t *entry = json_pack("{s:I,s:o*}", "time", (json_int_t)time, "done",
                            call->course == BT_COURSE_TAKE_AS_DONE ? json_true() : NULL);
  if ((size_t)call->call > json_array_size(story->calls)) return bt_json_append(story->calls, entry);
  return json_array_set_new(story->calls, (size_t)call->call - 1, entry) ? bt_out_of_memory() : BT_OK;
}

static bt_status note_ending(timeline *story, const bt_outcome_event *ending, int64_t time) {
  json_t *entry = json_array_get(story->calls, (size_t)ending->call - 1);
  if (!entry) return bt_fail(BT_STATE, "it is the outcome of no call");
  BT_TRY(bt_json_set(entry, "ended", json_integer(time)));
  if (!ending->outcome.error.present) return BT_OK;
  return bt_json_set(entry, "error", bt_json_share(ending->outcome.error.message));
}

static bt_status note_event(void *context, bt_run_event *event, const bt_stored_event *stored) {
  timeline *story = context;
  if (event->kind == BT_EVENT_CALL) return note_start(story, &event->call, stored->time);
  if (event->kind == BT_EVENT_OUTCOME) return note_ending(story, &event->outcome, stored->time);
  if (event->kind != BT_EVENT_DECISION) return BT_OK;
  json_t *shown;
  BT_TRY(bt_record_show(bt_decision_record_shape, &event->decision, &shown));
  return bt_json_append(story->decisions, shown);
}

bt_status bt_give_timeline(bt_engine *engine, const json_t *arguments, json_t **out) {
  const char *run = bt_json_get_text(arguments, "run");
  json_auto_t *report = NULL, *decisions = json_array(), *calls = json_array();
  BT_AUTO(bt_reader_sets_clear) bt_reader_sets sets = {0};
  BT_TRY(bt_stored_run_report(engine, run, bt_json_get_text(arguments, "user"), &report));
  BT_TRY(bt_events_read(engine->journal, run, &sets, note_event, &(timeline){decisions, calls}));
  return bt_json_made(json_pack("{s:O,s:O}", "decisions", decisions, "calls", calls), out);
}
