#include "runtime/dialogue/turn.h"
#include "base/list.h"
#include "runtime/dialogue/handles.h"
#include "runtime/dialogue/recall.h"
#include "runtime/pass/question.h"

#define SHAPE_INSTRUCTION                                                                                    \
  "Give this answer to the request in the type that is wanted. Add nothing of your own."

void bt_turn_clear(bt_turn *turn) {
  for (size_t i = 0; i < turn->result_count; i++) bt_labelled_free(&turn->results[i]);
  free(turn->results);
  json_decref(turn->held_terms);
  json_decref(turn->heard);
}

/* ---- Results ---- */

/* An absence borrows its name from a tool, which new terms may take away. Without it, nil is more restricted.
 */
static void drop_absences(bt_marks *marks) {
  free(bt_steal(&marks->absences));
  marks->absence_count = 0;
  for (size_t i = 0; i < marks->count; i++) drop_absences(&marks->parts[i]);
}

/* What the interpreter adds to a reply for the call's arguments and control, or more. */
static bt_label label_of_inputs(const bt_tool_call *call) {
  bt_labels *labels = call->pass->labels;
  bt_label inputs = bt_gate_call_label(&call->gate);
  if (call->gate.contract->stores) inputs = bt_label_join(labels, inputs, call->pass->seen);
  return call->gate.contract->lookup ? bt_label_select(labels, BT_LITERAL, inputs)
                                     : bt_label_compute(labels, inputs, BT_LITERAL);
}

/* Keeps {"tool", "result"} or {"tool", "error"}. */
static bt_status keep_result(const bt_tool_call *call, const bt_response *response) {
  bt_pass *pass = call->pass;
  bt_turn *turn = &pass->turn;
  const char *tool = call->gate.contract->name;
  bool failed = bt_failed(response->failure);
  BT_TRY(BT_MAKE_ROOM(turn->results, turn->result_count));
  bt_labelled *entry = &turn->results[turn->result_count++];
  json_t *value = failed ? bt_json_string(bt_span_of(response->failure.error->message))
                         : json_incref(response->value.json);
  BT_TRY(
      bt_json_made(json_pack("{s:s,s:o}", "tool", tool, failed ? "error" : "result", value), &entry->json));
  BT_TRY(bt_marks_split(&entry->marks, 2));
  bt_marks *marks = &entry->marks.parts[1];
  if (failed)
    *marks = bt_marks_uniform(response->failure_label);
  else
    BT_TRY(bt_marks_copy(&response->value.marks, marks));
  drop_absences(marks);
  entry->marks.shape = bt_marks_whole(pass->labels, marks);
  bt_marks_join(pass->labels, &entry->marks, label_of_inputs(call));
  if (bt_heap_charge(&pass->heap, bt_json_weight(entry->json))) return BT_OK;
  return bt_fail(BT_LIMIT, "the memory limit was reached (by the results of calls)");
}

const json_t *bt_turn_sample(const bt_pass *pass, const bt_contract *contract) {
  for (size_t i = pass->turn.result_count; i-- > 0;) {
    const json_t *entry = pass->turn.results[i].json, *result = json_object_get(entry, "result");
    if (result && bt_span_is(bt_json_span(json_object_get(entry, "tool")), contract->name)) return result;
  }
  return NULL;
}

static bt_status list_results(const bt_pass *pass, bt_labelled *out) {
  const bt_turn *turn = &pass->turn;
  out->marks.shape = pass->seen;
  BT_TRY(bt_json_made(json_array(), &out->json));
  BT_TRY(bt_marks_split(&out->marks, turn->result_count));
  for (size_t i = 0; i < turn->result_count; i++) {
    BT_TRY(bt_json_append(out->json, json_incref(turn->results[i].json)));
    BT_TRY(bt_marks_copy(&turn->results[i].marks, &out->marks.parts[i]));
  }
  return BT_OK;
}

/* ---- New terms ---- */

/* New terms wait until the plan has had all the results that came with them. */
static bool has_new_terms(const bt_pass *pass) {
  if (pass->driver != &bt_live || bt_history_peek(&pass->history)) return false;
  const bt_client_reply *supplied = &pass->holder->supplied;
  return supplied->terms.present && pass->turn.outcomes_used > 0 &&
         pass->turn.outcomes_used == json_object_size(supplied->outcomes);
}

static void halt_for(bt_pass *pass, bt_terms terms, bt_label seen) {
  pass->turn.terms = terms;
  pass->turn.terms.present = pass->turn.terms_changed = pass->halted = true;
  pass->turn.control = seen;
}

bt_status bt_turn_hear(const bt_tool_call *call, const bt_response *response, bt_label seen) {
  bt_pass *pass = call->pass;
  if (!pass->job->dialogue.present || bt_pass_has_stopped(pass) ||
      call->outcome.kind == BT_OUTCOME_STAND_IN || !bt_client_tool_name(call->request->tool))
    return BT_OK;
  BT_TRY(keep_result(call, response));
  const bt_step *next = bt_history_peek(&pass->history);
  if (next && next->event.kind == BT_EVENT_TERMS) {
    BT_AUTO(bt_step_clear) bt_step step = {0};
    BT_TRY(bt_history_next(&pass->history, BT_EVENT_TERMS, "", &step));
    if (!pass->turn.held_terms) pass->turn.held_terms = json_array();
    BT_TRY(bt_json_append(pass->turn.held_terms, json_incref(step.event.held)));
    halt_for(pass, step.event.terms, seen);
  } else if (has_new_terms(pass)) {
    bt_terms terms = pass->holder->supplied.terms;
    pass->turn.outcomes_used = 0;
    BT_TRY(bt_pass_record(pass, &(bt_run_event){BT_EVENT_TERMS, .terms = terms}, BT_WRITE_KEPT));
    halt_for(pass, terms, seen);
  }
  return BT_OK;
}

bt_status bt_turn_take_terms(bt_pass *pass) {
  bt_turn *turn = &pass->turn;
  turn->terms_changed = pass->halted = false;
  turn->calls_before = pass->call_count;
  turn->job = bt_job_under(pass->job, &turn->terms);
  pass->job = &turn->job;
  bt_view_clear(&pass->view);
  BT_TRY(bt_view_open(pass->engine, pass->job, NULL, pass->labels, &pass->view));
  BT_AUTO(bt_labelled_free) bt_labelled results = {0};
  BT_TRY(list_results(pass, &results));
  return bt_dialogue_add_results(&results, pass->labels, &pass->view);
}

/* ---- What the terms ask for ---- */

bt_status bt_turn_check_first_call(bt_pass *pass, const bt_tool *tool) {
  const char *wanted = pass->view.first_call;
  if (!wanted || pass->call_count > pass->turn.calls_before) return BT_OK;
  if (tool && (!bt_client_tool_name(tool) || !strcmp(wanted, "*") || !strcmp(wanted, tool->contract.name)))
    return BT_OK;
  pass->turn.missed_first_call = true;
  return bt_fail(BT_RUNTIME, "the plan did not begin with the call that tool_choice demands");
}

static bt_status ask_for_shape(bt_pass *pass, bt_label label) {
  json_auto_t *instruction = json_string(SHAPE_INSTRUCTION);
  json_auto_t *data = json_pack("{s:s?,s:O,s:o}", "request", pass->job->request, "answer", pass->result.json,
                                "printed", bt_json_string(bt_buffer_span(&pass->output)));
  if (!instruction || !data) return bt_out_of_memory();
  bt_request request = {.kind = BT_REQUEST_ASK,
                        .label = bt_label_join(pass->labels, label, pass->output_label),
                        .value = {.json = data},
                        .instruction = instruction,
                        .type = pass->view.returns};
  BT_AUTO(bt_response_clear) bt_response response = {0};
  BT_STEP(pass, bt_pass_answer(pass, &request, &response));
  if (bt_failed(response.failure))
    return bt_within((bt_status){bt_steal(&response.failure.error)}, "the result is not of the type wanted");
  bt_label model = bt_label_from(pass->labels, BT_UNTRUSTED, (bt_origin){"llm", "llm.ask", 0});
  bt_labelled_free(&pass->result);
  pass->result.json = bt_steal(&response.value.json);
  pass->result.marks = bt_marks_uniform(bt_label_join(pass->labels, model, request.label));
  return BT_OK;
}

bt_status bt_turn_shape_result(bt_pass *pass, bt_label control) {
  if (!pass->view.returns) return BT_OK;
  bt_label label = bt_label_join(pass->labels, control, bt_marks_whole(pass->labels, &pass->result.marks));
  json_auto_t *conformed = NULL;
  if (!bt_succeeded(bt_type_conform(pass->view.returns, pass->result.json, BT_EXTRAS_REFUSED, &conformed)))
    return ask_for_shape(pass, label);
  if (json_equal(conformed, pass->result.json)) return BT_OK;
  bt_labelled_free(&pass->result);
  pass->result = (bt_labelled){bt_steal(&conformed), bt_marks_uniform(label)};
  return BT_OK;
}

/* ---- For later turns ---- */

static bt_status add_heard_result(bt_pass *pass, const bt_labelled *entry, json_t *results) {
  const json_t *value = json_object_get(entry->json, "result");
  char digest[BT_DIGEST_SIZE];
  if (!value) return BT_OK;
  BT_TRY(bt_dialogue_digest(value, digest));
  bt_label label = bt_marks_whole(pass->labels, &entry->marks);
  const json_t *twin = json_object_get(results, digest);
  if (twin) label = bt_label_join(pass->labels, label, bt_label_from_json(pass->labels, twin, "a result"));
  json_t *written;
  BT_TRY(bt_label_to_json(pass->labels, label, NULL, &written));
  return bt_json_set(results, digest, written);
}

static bt_status list_withheld(const bt_job *job, json_t *digests) {
  for (bt_walk entry = {.of = json_object_get(job->inputs, "history")}; bt_walk_next(&entry);) {
    bt_span role = bt_json_span(json_object_get(entry.value, "role"));
    char digest[BT_DIGEST_SIZE];
    if (!bt_span_is(role, "user") && !bt_span_is(role, "system")) continue;
    bt_digest(bt_json_span(json_object_get(entry.value, "content")), digest);
    BT_TRY(bt_json_append(digests, json_string(digest)));
  }
  return BT_OK;
}

bt_status bt_turn_conclude(bt_pass *pass, bt_heard_record *out) {
  bt_turn *turn = &pass->turn;
  if (!pass->job->dialogue.present || !pass->labels) return BT_OK;
  bt_label known = pass->seen; /* and what earlier turns read, even if this plan did not look at it */
  for (size_t i = 0; i < pass->view.scope.handle_count; i++)
    known = bt_label_join(pass->labels, known, bt_marks_whole(pass->labels, &pass->view.values[i].marks));
  json_t *seen;
  BT_TRY(bt_label_to_json(pass->labels, known, NULL, &seen));
  BT_TRY(bt_json_made(json_pack("[o,{},[]]", seen), &turn->heard));
  json_t *results = json_array_get(turn->heard, 1), *withheld = json_array_get(turn->heard, 2);
  /* A run that waits for its client goes on at once, so the work is left for a later pass. */
  for (size_t i = 0; pass->waits != BT_WAITS_FOR_CLIENT && i < turn->result_count; i++)
    BT_TRY(add_heard_result(pass, &turn->results[i], results));
  BT_TRY(list_withheld(pass->job, withheld));
  *out = (bt_heard_record){true, seen, results, withheld};
  return BT_OK;
}
