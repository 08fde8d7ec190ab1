/* Gets a run its plan, from the job or from the planner, and has a failed one repaired. */
#include "runtime/drafting.h"
#include "runtime/run/session.h"

#define MAX_REPAIRS 2

static bt_status write_plan(bt_session *session, const json_t *repair, json_t *step) {
  json_t *saved = json_object_get(session->job, "plan");
  bt_drafting drafting = {session->engine, &session->view, session->job, session->deadline, repair};
  BT_AUTO(bt_draft_clear) bt_draft draft = {0};
  bt_usage usage = {0};
  bt_status status =
      saved ? bt_draft_saved(&session->view, saved, &draft) : bt_draft_write(&drafting, &usage, &draft);
  bt_usage_add(&session->history.planner_usage, usage);
  if (draft.source && json_object_set(step, "source", draft.source) != 0 && !bt_failed(status))
    return bt_out_of_memory();
  BT_TRY(status);
  BT_TRY(bt_json_set(step, "returns", json_incref(draft.returns)));
  if (saved) return BT_OK;
  BT_TRY(bt_json_set(step, "conversation", json_incref(draft.conversation)));
  return bt_json_set(step, "usage", bt_usage_to_json(usage));
}

/* Sets session->plan. */
static bt_status next_plan(bt_session *session, const json_t *repair) {
  json_t *replayed;
  BT_TRY(bt_history_next(&session->history, "plan", NULL, &replayed));
  if (!replayed && session->mode != BT_LIVE) return bt_session_pause();
  json_auto_t *step = replayed ? json_incref(replayed) : json_object();
  bt_status status = replayed ? BT_OK : write_plan(session, repair, step);
  if (!bt_failed(status) || !session->plan) {
    json_decref(session->plan);
    session->plan = json_incref(step);
  }
  if (replayed || bt_failed(status)) return status;
  bt_history_close_approval(&session->history);
  return bt_session_record(session, "plan", json_incref(step),
                           json_object_get(step, "usage") ? BT_WRITE_KEPT : BT_WRITE_BUFFERED);
}

static bool is_repairable(const bt_session *session, const bt_error *error) {
  bt_kind kind = error->kind;
  return !json_object_get(session->job, "plan") && session->repairs < MAX_REPAIRS &&
         !bt_session_is_paused(session) &&
         (kind == BT_RUNTIME || kind == BT_TOOL || kind == BT_MODEL || kind == BT_UNKNOWN || kind == BT_FLOW);
}

/* The planner is told the kind and line of the failure, and which calls ran: never a message or a value. */
static bt_status plan_repair(bt_session *session, const bt_error *error, size_t first_call) {
  BT_AUTO_FREE bt_call_site *ran = calloc(json_array_size(session->calls) + 1, sizeof *ran);
  json_auto_t *conversation = json_copy(json_object_get(session->plan, "conversation"));
  if (!ran || !conversation) return bt_out_of_memory();
  size_t count = 0;
  for (size_t i = first_call; i < json_array_size(session->calls); i++) {
    const json_t *call = json_array_get(session->calls, i);
    if (bt_json_get_flag(call, "ran"))
      ran[count++] = (bt_call_site){bt_json_get_text(call, "tool"),
                                    (int)json_integer_value(json_object_get(call, "line"))};
  }
  BT_TRY(bt_planner_tell_failure(conversation, error->kind, error->line, ran, count));
  for (bt_walk tool = {.of = session->effects}; bt_walk_next(&tool);)
    BT_TRY(bt_json_append(session->spent, json_string(tool.key.bytes)));
  session->repairs++;
  return next_plan(session, conversation);
}

bt_status bt_session_run(bt_session *session) {
  BT_TRY(next_plan(session, NULL));
  for (size_t i = 0; i < session->view.scope.handle_count; i++)
    bt_session_note_read(session, bt_marks_whole(session->labels, &session->view.values[i].marks));
  bt_program program = {
      .scope = &session->view.scope, .tools = session->view.tools, .values = session->view.values};
  for (;;) {
    size_t first_call = json_array_size(session->calls);
    bt_label failure_label;
    program.source = bt_json_span(json_object_get(session->plan, "source"));
    bt_labelled_free(&session->result);
    bt_status failure = bt_session_execute(session, &program, &session->result, &failure_label);
    if (!bt_failed(failure))
      return bt_session_is_paused(session) ? BT_OK : bt_session_release_result(session);
    if (!is_repairable(session, failure.error)) return failure;
    /* Which calls ran may turn on anything that the run has read. */
    program.control = bt_label_join(session->labels, failure_label, session->seen);
    bt_status status = plan_repair(session, failure.error, first_call);
    if (bt_failed(status) && status.error->kind < BT_STATE) {
      bt_status noted = bt_json_append(
          session->warnings, bt_json_format("the plan could not be repaired: %s", status.error->message));
      bt_status_free(noted);
      bt_status_free(status);
      return failure;
    }
    bt_status_free(failure);
    BT_TRY(status);
  }
}
