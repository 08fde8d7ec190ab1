/* The planner is told a name, a type and a trust level for each, and nothing that depends on what it holds.
 */
#include "runtime/dialogue/handles.h"

#define HISTORY_VIA "input.history"
#define HISTORY_MEANING                                                                                      \
  "this conversation's earlier answers (role assistant) and tool results (role tool), oldest first, with "   \
  "any user or system message that quotes one. If the user agrees to an offer that you cannot see in an "    \
  "earlier plan, it is in the last answer: give that as data to llm.agent, with no grants"
#define RESULTS_MEANING "what the calls that were already made gave, oldest first"

/* Takes `notation` and `value`. */
static bt_status add_handle(bt_view *view, bt_handle handle, json_t *notation, bt_labelled *value,
                            bt_labels *labels) {
  json_auto_t *held = notation;
  size_t index = view->scope.handle_count++;
  view->values[index] = *value;
  *value = (bt_labelled){0};
  handle.trust = bt_label_trust(bt_marks_whole(labels, &view->values[index].marks));
  view->handles[index] = handle;
  return held ? bt_type_parse(held, (bt_type **)&view->handles[index].type) : bt_out_of_memory();
}

static bt_label join_all(bt_labels *labels, const json_t *list) {
  bt_label joined = BT_LITERAL;
  for (bt_walk label = {.of = list}; bt_walk_next(&label);)
    joined = bt_label_join(labels, joined, bt_label_from_json(labels, label.value, HISTORY_VIA));
  return joined;
}

/* How many entries there are may turn on anything that earlier turns read. An entry whose label is not known
 * is an input, which may also hold any of that. */
static bt_status mark_history(const bt_dialogue_record *dialogue, size_t count, bt_labels *labels,
                              bt_marks *out) {
  bt_label context = join_all(labels, dialogue->context);
  bt_label input = bt_label_from(labels, BT_UNTRUSTED, (bt_origin){"input", HISTORY_VIA, 0});
  bt_label unknown = bt_label_private(labels, bt_label_join(labels, input, context));
  *out = (bt_marks){.label = BT_LITERAL, .shape = context};
  BT_TRY(bt_marks_split(out, count));
  for (size_t i = 0; i < count; i++) {
    const json_t *known = json_array_get(dialogue->labels, i);
    /* The text was made from the value, and its place in the list is not the user's choice. */
    bt_label own = bt_label_lowered(bt_label_compute(labels, join_all(labels, known), BT_LITERAL), BT_CHOSEN);
    out->parts[i] = bt_marks_uniform(json_is_array(known) ? own : unknown);
    if (!json_is_array(known)) out->shape = unknown;
  }
  return BT_OK;
}

static bt_status add_history(const bt_job *job, bt_labels *labels, bt_view *view) {
  const json_t *history = json_object_get(job->inputs, "history");
  if (!history) return BT_OK;
  BT_AUTO(bt_labelled_free) bt_labelled value = {.json = bt_json_share(history)};
  BT_TRY(mark_history(&job->dialogue, json_array_size(history), labels, &value.marks));
  json_t *type =
      json_pack("{s:[[{s:s,s:s}],s]}", "$describe", "role", "string", "content", "string", HISTORY_MEANING);
  return add_handle(view, (bt_handle){.table = "input", .name = "history"}, type, &value, labels);
}

static bt_status add_turn(const json_t *turn, bt_labels *labels, bt_view *view) {
  const char *name = bt_json_get_text(turn, "name");
  BT_TRY(
      bt_json_append(view->turns, json_pack("{s:O*,s:O*,s:s*}", "request", json_object_get(turn, "request"),
                                            "plan", json_object_get(turn, "plan"), "name", name)));
  if (!name) return BT_OK;
  BT_AUTO_FREE char *via = NULL;
  BT_TRY(bt_format(&via, "earlier.%s", name));
  BT_AUTO(bt_labelled_free) bt_labelled value = {.json = json_incref(json_object_get(turn, "result"))};
  BT_TRY(bt_marks_from_json(labels, json_object_get(turn, "marks"), value.json, via, &value.marks));
  return add_handle(view, (bt_handle){.table = "earlier", .name = name},
                    json_incref(json_object_get(turn, "returns")), &value, labels);
}

bt_status bt_dialogue_add_handles(const bt_job *job, bt_labels *labels, bt_view *view) {
  size_t most = json_array_size(job->dialogue.turns) + 2; /* with the history and the results */
  view->scope.handles = view->handles = calloc(most, sizeof *view->handles);
  view->values = calloc(most, sizeof *view->values);
  view->turns = json_array();
  if (!view->handles || !view->values || !view->turns) return bt_out_of_memory();
  BT_TRY(add_history(job, labels, view));
  for (bt_walk turn = {.of = job->dialogue.turns}; bt_walk_next(&turn);)
    BT_TRY(add_turn(turn.value, labels, view));
  return bt_labels_check(labels);
}

bt_status bt_dialogue_add_results(bt_labelled *results, bt_labels *labels, bt_view *view) {
  json_t *type = json_pack("{s:[[{s:s,s:s,s:s}],s]}", "$describe", "tool", "string", "result", "any?",
                           "error", "string?", RESULTS_MEANING);
  return add_handle(view, (bt_handle){.table = "input", .name = "results"}, type, results, labels);
}
