/* Gets a run its plan, from the job or from the planner, and has a failed one repaired. */
#include "runtime/run/session.h"

#define MAX_CORRECTIONS 3 /* times that a plan goes back for its static errors */
#define MAX_REPAIRS 2

bt_status bt_check_failure(const json_t *checked) {
  const json_t *errors = json_object_get(checked, "errors"), *first = json_array_get(errors, 0);
  if (!first) return BT_OK;
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (bt_walk error = {.of = errors}; bt_walk_next(&error);) {
    bt_span excerpt = bt_json_span(json_object_get(error.value, "excerpt"));
    if (error.index)
      bt_buffer_format(&text, "\nline %lld: ", json_integer_value(json_object_get(error.value, "line")));
    bt_buffer_format(&text, "%s%s%s", bt_json_span(json_object_get(error.value, "message")).bytes,
                     excerpt.length ? "\n" : "", excerpt.bytes);
  }
  return bt_at_line(bt_fail(bt_kind_named(bt_json_get_text(first, "kind")), "%s", bt_buffer_string(&text)),
                    (int)json_integer_value(json_object_get(first, "line")));
}

/* Checks `source`, and makes it the step's plan if it passes. */
static bt_status consider(const bt_session *session, json_t *source, json_t *step, json_t **checked) {
  BT_TRY(bt_plan_check(bt_json_span(source), &session->view.scope, checked));
  bool valid = json_array_size(json_object_get(*checked, "errors")) == 0;
  if (valid || !json_object_get(step, "returns")) BT_TRY(bt_json_set(step, "source", json_incref(source)));
  if (!valid) return BT_OK;
  /* Which repair was written is a choice made by data, so its type is kept from later planners. */
  const json_t *returns = session->repairs ? NULL : json_object_get(*checked, "returns");
  return bt_json_set(step, "returns", returns ? bt_json_share(returns) : json_string("any"));
}

static bt_status converse(bt_session *session, bt_brief *brief, json_t *conversation, bt_usage *usage,
                          json_t *step) {
  bool previewed = session->repairs > 0;
  for (int corrections = 0;;) {
    BT_AUTO_FREE char *text = NULL;
    json_auto_t *source = NULL, *checked = NULL;
    BT_TRY(bt_planner_plan(session->engine->planner, brief, conversation, session->deadline, usage, &text));
    BT_TRY(bt_json_made(bt_json_string(bt_span_of(text)), &source));
    BT_TRY(consider(session, source, step, &checked));
    const json_t *errors = json_object_get(checked, "errors");
    if (json_array_size(errors)) {
      if (++corrections > MAX_CORRECTIONS || json_object_get(step, "returns"))
        return bt_check_failure(checked);
      BT_TRY(bt_planner_tell_errors(conversation, errors));
      continue;
    }
    BT_TRY(bt_json_set(step, "conversation", json_copy(conversation)));
    if (previewed) return BT_OK;
    BT_TRY(bt_planner_tell_previews(conversation, json_object_get(checked, "calls"), &previewed));
    if (!previewed) return BT_OK;
  }
}

static bt_status ask_planner(bt_session *session, json_t *conversation, json_t *step) {
  if (!session->engine->planner)
    return bt_fail(BT_CONFIG, "a request needs a planner: add a line such as planner \"anthropic:MODEL\" to "
                              "the configuration, or run a saved plan with `exec`");
  char today[11];
  BT_AUTO_FREE char *grammar = NULL;
  BT_TRY(bt_view_describe(session->engine, &session->view));
  if (bt_model_takes_grammar(session->engine->planner))
    BT_TRY(bt_plan_grammar(&session->view.scope, &grammar));
  bt_brief brief = bt_view_brief(&session->view, session->job, today);
  brief.grammar = grammar;
  bt_usage usage = {0};
  bt_status status = converse(session, &brief, conversation, &usage, step);
  bt_usage_add(&session->history.planner_usage, usage);
  /* A second try at avoiding an ask is optional: if it goes wrong, the first plan stands. */
  if (bt_failed(status) && json_object_get(step, "returns") && status.error->kind != BT_CANCELLED)
    bt_status_free((bt_status){bt_steal(&status.error)});
  BT_TRY(status);
  return bt_json_set(step, "usage", bt_usage_to_json(usage));
}

static bt_status write_plan(bt_session *session, json_t *conversation, json_t *step) {
  json_t *saved = json_object_get(session->job, "plan");
  json_auto_t *checked = NULL;
  if (!saved) return ask_planner(session, conversation, step);
  BT_TRY(consider(session, saved, step, &checked));
  return bt_check_failure(checked);
}

/* Sets session->plan. */
static bt_status next_plan(bt_session *session, json_t *conversation) {
  json_t *replayed;
  BT_TRY(bt_history_next(&session->history, "plan", NULL, &replayed));
  if (!replayed && session->mode != BT_LIVE) return bt_session_pause();
  json_auto_t *step = replayed ? json_incref(replayed) : json_object();
  bt_status status = replayed ? BT_OK : write_plan(session, conversation, step);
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
  json_auto_t *conversation = json_array();
  BT_TRY(next_plan(session, conversation));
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
