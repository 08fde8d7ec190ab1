/* A job's handles: its inputs, and the results of earlier runs. The planner is told a name, a trust level and
 * a type for each, and the type never comes from the value. */
#include "base/text.h"
#include "runtime/pass/view.h"
#include "runtime/stored_run.h"
#include "taint/name.h"
#include <ctype.h>

static bt_status add_handle(bt_view *view, const char *table, const char *name, const json_t *notation,
                            size_t *index) {
  bt_type *type = NULL;
  if (notation) BT_TRY(bt_type_parse(notation, &type));
  *index = view->scope.handle_count++;
  view->handles[*index] = (bt_handle){.table = table, .name = name, .type = type, .trust = BT_UNTRUSTED};
  return BT_OK;
}

/* The plan reads it as input.`name`. */
static bt_status add_input(const bt_engine *engine, const bt_job *job, const bt_walk *input, const char *name,
                           bt_labels *labels, bt_view *view) {
  size_t index;
  BT_AUTO_FREE char *via = NULL;
  BT_TRY(bt_format(&via, "input.%s", name));
  BT_TRY(add_handle(view, "input", name,
                    json_object_get(json_object_get(engine->config.settings, "inputs"), name), &index));
  bt_labelled *value = &view->values[index];
  bt_trust trust = bt_json_has_text(job->trusted_inputs, name) ? BT_TRUSTED : BT_UNTRUSTED;
  view->handles[index].trust = trust;
  value->marks =
      bt_marks_uniform(bt_label_private(labels, bt_label_from(labels, trust, (bt_origin){"input", via, 0})));
  if (!view->handles[index].type) return bt_json_made(json_incref(input->value), &value->json);
  return bt_within(bt_type_conform(view->handles[index].type, input->value, BT_EXTRAS_DROPPED, &value->json),
                   "input %s", name);
}

static bool is_in_a_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

static bool has_word(const char *text, const char *word) {
  size_t length = strlen(word);
  for (const char *at = text; (at = strstr(at, word)); at++)
    if ((at == text || !is_in_a_word(at[-1])) && !is_in_a_word(at[length])) return true;
  return false;
}

/* A host may pass on an outsider's object as the inputs, so a name is data unless something trusted has it.
 */
static bool is_vouched_for(const bt_engine *engine, const bt_job *job, const char *name) {
  return json_object_get(json_object_get(engine->config.settings, "inputs"), name) ||
         bt_json_has_text(job->trusted_inputs, name) || (job->request && has_word(job->request, name)) ||
         (job->instructions && has_word(job->instructions, name));
}

/* The planner is given a number in place of a name that nobody vouches for. *numbered counts those. */
static bt_status add_named_input(const bt_engine *engine, const bt_job *job, const bt_walk *input,
                                 size_t *numbered, bt_labels *labels, bt_view *view) {
  BT_TRY(add_input(engine, job, input, input->key.bytes, labels, view));
  if (is_vouched_for(engine, job, input->key.bytes)) return BT_OK;
  bt_handle *handle = &view->handles[view->scope.handle_count - 1];
  handle->name_is_data = true;
  handle->unlisted = !job->plan;
  if (job->plan) return BT_OK;
  json_auto_t *alias = NULL;
  do {
    json_decref(alias);
    if (!(alias = json_sprintf("data%zu", ++*numbered))) return bt_out_of_memory();
  } while (json_object_get(job->inputs, json_string_value(alias)) ||
           json_object_get(json_object_get(engine->config.settings, "inputs"), json_string_value(alias)));
  BT_TRY(bt_json_append(view->aliases, json_incref(alias)));
  return add_input(engine, job, input, json_string_value(alias), labels, view);
}

/* A saved plan may read an input that is declared optional, and gets nil if it was left out. */
static bt_status add_absent_input(const bt_walk *declared, bt_view *view) {
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  size_t index;
  if (!bt_is_identifier(declared->key)) return BT_OK;
  BT_TRY(bt_type_parse(declared->value, &type));
  if (!type->optional) return BT_OK;
  BT_TRY(add_handle(view, "input", declared->key.bytes, declared->value, &index));
  return bt_json_made(json_null(), &view->values[index].json);
}

/* `is_foreign` says that an outsider in effect wrote the plan that gave it, and did not write this one. */
static bt_status add_result(const bt_walk *earlier, const bt_report *report, bool is_foreign,
                            bt_labels *labels, bt_view *view) {
  size_t index;
  BT_AUTO_FREE char *via = NULL;
  BT_TRY(bt_format(&via, "earlier.%s", earlier->key.bytes));
  BT_TRY(add_handle(view, "earlier", earlier->key.bytes, is_foreign ? NULL : report->returns, &index));
  bt_labelled *value = &view->values[index];
  value->json = report->result ? bt_json_share(report->result) : json_null();
  BT_TRY(bt_marks_from_json(labels, report->marks, value->json, via, &value->marks));
  if (is_foreign) bt_marks_join(labels, &value->marks, BT_UNTRUSTED);
  view->handles[index].trust = bt_label_trust(bt_marks_whole(labels, &value->marks));
  return BT_OK;
}

static bt_status add_turn(const char *name, const bt_stored_run *run, bt_view *view) {
  const char *request = run->job.request;
  const char *plan = bt_report_has_first_plan(&run->report) ? json_string_value(run->report.plan) : NULL;
  return bt_json_append(view->turns,
                        json_pack("{s:s,s:s*,s:s*}", "request", request ? request : "(a saved plan)", "plan",
                                  plan, "name", name));
}

static bt_status add_earlier(bt_engine *engine, const bt_job *job, const bt_walk *earlier, bool is_turn,
                             bt_labels *labels, bt_view *view) {
  BT_AUTO(bt_stored_run_clear) bt_stored_run run = {0};
  bt_status found = bt_stored_run_find(engine, json_string_value(earlier->value), bt_job_owner(job), &run);
  if (is_turn && bt_failed(found) && found.error->kind == BT_MISSING) { /* it was pruned, and is forgotten */
    bt_status_free(found);
    return BT_OK;
  }
  BT_TRY(found);
  if (job->requester &&
      !(run.job.requester && bt_names_are_same(bt_span_of(job->requester), bt_span_of(run.job.requester))))
    return bt_fail(BT_USAGE, "%s is from a run that this requester did not make", earlier->key.bytes);
  bool done = run.status == BT_RUN_DONE;
  if (!done && !is_turn)
    return bt_fail(BT_USAGE, "the handle %s has no value: its run is not done", earlier->key.bytes);
  if (done) BT_TRY(add_result(earlier, &run.report, run.job.requester && !job->requester, labels, view));
  if (!is_turn) return BT_OK;
  return add_turn(done ? earlier->key.bytes : NULL, &run, view);
}

bt_status bt_view_add_handles(bt_engine *engine, const bt_job *job, bt_labels *labels, bt_view *view) {
  const json_t *inputs = job->inputs, *turns = job->turns, *named = job->handles;
  const json_t *declared = job->plan ? json_object_get(engine->config.settings, "inputs") : NULL;
  size_t numbered = 0, most = 2 * json_object_size(inputs) + json_object_size(declared) +
                              json_object_size(turns) + json_object_size(named) + 1;
  view->scope.handles = view->handles = calloc(most, sizeof *view->handles);
  view->values = calloc(most, sizeof *view->values);
  view->turns = json_array();
  view->aliases = json_array();
  if (!view->handles || !view->values || !view->turns || !view->aliases) return bt_out_of_memory();
  for (bt_walk input = {.of = inputs}; bt_walk_next(&input);)
    BT_TRY(add_named_input(engine, job, &input, &numbered, labels, view));
  for (bt_walk input = {.of = declared}; bt_walk_next(&input);)
    if (!json_object_get(inputs, input.key.bytes)) BT_TRY(add_absent_input(&input, view));
  for (bt_walk turn = {.of = turns}; bt_walk_next(&turn);)
    BT_TRY(add_earlier(engine, job, &turn, true, labels, view));
  for (bt_walk handle = {.of = named}; bt_walk_next(&handle);)
    BT_TRY(add_earlier(engine, job, &handle, false, labels, view));
  return bt_labels_check(labels);
}
