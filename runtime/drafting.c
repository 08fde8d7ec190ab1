#include "runtime/drafting.h"

#include "runtime/invention.h"

#define MAX_CORRECTIONS 3 /* times that a plan goes back for its static errors */

void bt_draft_clear(bt_draft *draft) {
  json_decref(draft->source);
  json_decref(draft->returns);
  json_decref(draft->conversation);
  *draft = (bt_draft){0};
}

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

/* Takes `value`. */
static bt_status replace(json_t **slot, json_t *value) {
  if (!value) return bt_out_of_memory();
  json_decref(*slot);
  *slot = value;
  return BT_OK;
}

/* Makes `source` the draft if it passed the check. A refused text never displaces one that passed. */
static bt_status keep(bt_draft *draft, json_t *source, const json_t *checked, bool is_repair) {
  bool valid = json_array_size(json_object_get(checked, "errors")) == 0;
  if (valid || !draft->returns) BT_TRY(replace(&draft->source, json_incref(source)));
  if (!valid) return BT_OK;
  /* Which repair was written is a choice made by data, so its type is kept from later planners. */
  const json_t *returns = is_repair ? NULL : json_object_get(checked, "returns");
  return replace(&draft->returns, returns ? bt_json_share(returns) : json_string("any"));
}

bt_status bt_draft_saved(const bt_view *view, json_t *source, bt_draft *out) {
  json_auto_t *checked = NULL;
  BT_TRY(bt_plan_check(bt_json_span(source), &view->scope, &checked));
  BT_TRY(keep(out, source, checked, false));
  return bt_check_failure(checked);
}

/* A small model's plan is also searched for what it made up. Sets the list "doubts" in the report. */
static bt_status check(const bt_drafting *drafting, const bt_brief *brief, bt_span source, json_t **out) {
  BT_TRY(bt_plan_check(source, &drafting->view->scope, out));
  BT_TRY(bt_json_set(*out, "doubts", json_array()));
  if (!brief->short_guide) return BT_OK;
  return bt_find_inventions(source, brief, json_object_get(*out, "errors"), json_object_get(*out, "doubts"));
}

/* A small model is not told how to avoid an ask: it would do so by making up a literal. */
static bt_status ask_for_better(json_t *conversation, const bt_brief *brief, const json_t *checked,
                                bool *told) {
  if (!brief->short_guide)
    return bt_planner_tell_previews(conversation, json_object_get(checked, "calls"), told);
  const json_t *doubts = json_object_get(checked, "doubts");
  *told = json_array_size(doubts) > 0;
  return *told ? bt_planner_tell_doubts(conversation, doubts) : BT_OK;
}

static bt_status converse(const bt_drafting *drafting, const bt_brief *brief, bt_usage *usage,
                          bt_draft *draft) {
  bool is_repair = drafting->repair != NULL, previewed = is_repair;
  json_auto_t *conversation = NULL;
  BT_TRY(bt_json_made(is_repair ? json_copy((json_t *)drafting->repair) : json_array(), &conversation));
  for (int corrections = 0;;) {
    BT_AUTO_FREE char *text = NULL;
    json_auto_t *source = NULL, *checked = NULL;
    BT_TRY(bt_planner_plan(drafting->engine->planner, brief, conversation, drafting->deadline, usage, &text));
    BT_TRY(bt_json_made(bt_json_string(bt_span_of(text)), &source));
    BT_TRY(check(drafting, brief, bt_json_span(source), &checked));
    BT_TRY(keep(draft, source, checked, is_repair));
    const json_t *errors = json_object_get(checked, "errors");
    if (json_array_size(errors)) {
      if (++corrections > MAX_CORRECTIONS || draft->returns) return bt_check_failure(checked);
      BT_TRY(bt_planner_tell_errors(conversation, errors));
      continue;
    }
    BT_TRY(replace(&draft->conversation, json_copy(conversation)));
    if (previewed) return BT_OK;
    BT_TRY(ask_for_better(conversation, brief, checked, &previewed));
    if (!previewed) return BT_OK;
  }
}

bt_status bt_draft_write(const bt_drafting *drafting, bt_usage *usage, bt_draft *out) {
  const bt_engine *engine = drafting->engine;
  if (!engine->planner)
    return bt_fail(BT_CONFIG, "a request needs a planner: add a line such as planner \"anthropic:MODEL\" to "
                              "the configuration, or run a saved plan with `exec`");
  bt_local_time now;
  BT_AUTO_FREE char *grammar = NULL;
  BT_TRY(bt_view_describe(engine, drafting->view));
  bt_brief brief = bt_view_brief(drafting->view, drafting->job, &now);
  brief.short_guide = bt_model_wants_short_guide(engine->planner);
  if (!brief.short_guide && bt_model_takes_grammar(engine->planner))
    BT_TRY(bt_plan_grammar(&drafting->view->scope, &grammar));
  brief.grammar = grammar;
  brief.run = drafting->run;
  bt_status status = converse(drafting, &brief, usage, out);
  /* A second try at a plan that passed is optional: if it goes wrong, the first plan stands. */
  if (!bt_failed(status) || !out->conversation || status.error->kind == BT_CANCELLED) return status;
  bt_status_free(status);
  return BT_OK;
}
