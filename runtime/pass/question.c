/* Each kind of question. */
#include "runtime/pass/question.h"

#define FORMAT_1_GROUP 32 /* there, an llm.ask_each was one step for each group of this many elements */

static bt_status ask_one(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording,
                         json_t **out) {
  return bt_quarantine_ask(quarantine, wording, inquiry->request->type, out);
}

static bt_status ask_pick(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording,
                          json_t **out) {
  size_t number;
  BT_TRY(bt_quarantine_pick(quarantine, wording, inquiry->detail, &number));
  return bt_json_made(json_integer((json_int_t)number), out);
}

static bt_status ask_subplan(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording,
                             json_t **out) {
  BT_AUTO_FREE char *source = NULL;
  BT_TRY(bt_quarantine_delegate(quarantine, wording, inquiry->signatures, inquiry->detail, &source));
  return bt_json_made(bt_json_string(bt_span_of(source)), out);
}

static bt_status ask_screen(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording,
                            json_t **out) {
  (void)inquiry;
  bool suspicious;
  BT_TRY(bt_quarantine_screen(quarantine, wording, &suspicious));
  return bt_json_made(json_boolean(suspicious), out);
}

/* For a question whose answer the plan gets. */
static bt_status inquire_for_plan(bt_inquiry inquiry, bt_response *out) {
  bt_pass *pass = inquiry.pass;
  BT_STEP(pass, bt_inquire(inquiry, out));
  bt_label model =
      bt_label_from(pass->labels, BT_UNTRUSTED, (bt_origin){"llm", inquiry.via, inquiry.request->line});
  bt_pass_note_read(pass, bt_label_join(pass->labels, model, inquiry.request->label));
  return BT_OK;
}

static bt_status answer_each(bt_pass *pass, const bt_request *request, bt_response *out) {
  const json_t *list = request->value.json;
  BT_TRY(bt_json_made(json_array(), &out->value.json));
  size_t size = pass->job->version == 1 ? FORMAT_1_GROUP : json_array_size(list);
  for (size_t first = 0; first < json_array_size(list); first += size) {
    json_auto_t *group = json_array();
    for (size_t i = first; i < first + size && i < json_array_size(list); i++)
      BT_TRY(bt_json_append(group, json_incref(json_array_get(list, i))));
    BT_AUTO(bt_response_clear) bt_response answers = {0};
    bt_inquiry inquiry = {pass, "llm.ask_each", bt_ask_each, request, group, .cost = json_array_size(group)};
    BT_STEP(pass, inquire_for_plan(inquiry, &answers));
    out->failure.error = bt_steal(&answers.failure.error);
    if (bt_failed(out->failure)) return BT_OK;
    if (json_array_extend(out->value.json, answers.value.json)) return bt_out_of_memory();
  }
  return BT_OK;
}

bt_status bt_pass_answer(bt_pass *pass, const bt_request *request, bt_response *out) {
  const json_t *data = request->value.json;
  switch (request->kind) {
  case BT_REQUEST_ASK:
    return inquire_for_plan((bt_inquiry){pass, "llm.ask", ask_one, request, data, .cost = 1}, out);
  case BT_REQUEST_ASK_EACH: return answer_each(pass, request, out);
  case BT_REQUEST_PICK:
    return inquire_for_plan(
        (bt_inquiry){pass, "llm.pick", ask_pick, request, data, request->options, .cost = 1}, out);
  default:
    return bt_inquire((bt_inquiry){pass, "clock", .request = &(bt_request){.line = request->line}}, out);
  }
}

bt_status bt_pass_write_subplan(bt_pass *pass, const bt_request *request, const char *signatures,
                                const json_t *attempts, bt_response *out) {
  bt_inquiry inquiry = {pass,     "llm.delegate", ask_subplan, request, request->value.json,
                        attempts, signatures,     .cost = 1};
  return inquire_for_plan(inquiry, out);
}

/* A replay follows the journal, whether or not the screen has been switched since. */
static bool is_screened(const bt_pass *pass, const json_t *result, bt_label label) {
  const bt_step *next = bt_history_peek(&pass->history);
  if (next) return next->event.kind == BT_EVENT_ANSWER && strcmp(next->event.answer.via, "screen") == 0;
  bool has_text = json_is_string(result) || json_array_size(result) || json_object_size(result);
  return pass->engine->config.screen != BT_SCREEN_OFF && pass->driver->answer && has_text &&
         bt_label_trust(label) == BT_UNTRUSTED && !bt_label_has_source(pass->labels, label, BT_STAND_IN);
}

bt_status bt_pass_screen(bt_pass *pass, const char *tool, int line, const bt_labelled *result) {
  bt_request about = {.line = line, .repeats = true, .label = bt_marks_whole(pass->labels, &result->marks)};
  if (!is_screened(pass, result->json, about.label)) return BT_OK;
  BT_AUTO(bt_response_clear) bt_response verdict = {0};
  BT_STEP(pass,
          bt_inquire((bt_inquiry){pass, "screen", ask_screen, &about, result->json, .cost = 0}, &verdict));
  if (json_is_false(verdict.value.json)) return BT_OK;
  if (!bt_json_has_text(pass->suspects, tool)) BT_TRY(bt_json_append(pass->suspects, json_string(tool)));
  return bt_pass_warn(pass, bt_json_format("the output of %s on line %d %s", tool, line,
                                           verdict.value.json ? "looks like an injection"
                                                              : "could not be screened for an injection"));
}
