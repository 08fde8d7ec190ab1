/* What a plan asks of the reader and of the clock. Each answer is journalled, so none is asked for twice. */
#include "policy/briefing.h"
#include "runtime/run/session.h"

#define QUESTIONS_PER_STEP 32 /* llm.ask_each journals its answers in groups of this many */

typedef struct question question;
struct question {
  const char *via; /* what the plan called */
  bt_status (*ask)(bt_quarantine *quarantine, const question *asked, const bt_question *wording,
                   json_t **out);
  const bt_request *request;
  const json_t *data, *detail; /* the options, or the earlier attempts */
  const char *signatures;
  size_t cost; /* against limits.questions */
};

static bt_status ask_one(bt_quarantine *quarantine, const question *asked, const bt_question *wording,
                         json_t **out) {
  return bt_quarantine_ask(quarantine, wording, asked->request->type, out);
}

static bt_status ask_several(bt_quarantine *quarantine, const question *asked, const bt_question *wording,
                             json_t **out) {
  bt_answer answers[QUESTIONS_PER_STEP] = {0};
  json_auto_t *list = json_array();
  bt_status status = BT_OK;
  bt_quarantine_ask_each(quarantine, wording, asked->request->type, answers);
  for (size_t i = 0; i < json_array_size(asked->data); i++) {
    if (bt_failed(status)) {
      json_decref(answers[i].value);
      bt_status_free(answers[i].failure);
    } else {
      status = answers[i].value ? bt_json_append(list, answers[i].value) : answers[i].failure;
    }
  }
  BT_TRY(status);
  return bt_json_made(bt_steal(&list), out);
}

static bt_status ask_pick(bt_quarantine *quarantine, const question *asked, const bt_question *wording,
                          json_t **out) {
  size_t number;
  BT_TRY(bt_quarantine_pick(quarantine, wording, asked->detail, &number));
  return bt_json_made(json_integer((json_int_t)number), out);
}

static bt_status ask_subplan(bt_quarantine *quarantine, const question *asked, const bt_question *wording,
                             json_t **out) {
  BT_AUTO_FREE char *source = NULL;
  BT_TRY(bt_quarantine_delegate(quarantine, wording, asked->signatures, asked->detail, &source));
  return bt_json_made(bt_json_string(bt_span_of(source)), out);
}

static bt_status ask_screen(bt_quarantine *quarantine, const question *asked, const bt_question *wording,
                            json_t **out) {
  (void)asked;
  bool suspicious;
  BT_TRY(bt_quarantine_screen(quarantine, wording, &suspicious));
  return bt_json_made(json_boolean(suspicious), out);
}

/* Gives {"value"} or {"error"}, with "usage". */
static bt_status put_to_reader(bt_session *session, const question *asked, json_t **out) {
  if (!asked->ask)
    return bt_json_made(json_pack("{s:I}", "value", (json_int_t)bt_job_clock(session->job, bt_wall_ms())),
                        out);
  if (!session->engine->quarantine)
    return bt_fail(
        BT_MODEL,
        "%s needs a reader: add a line such as quarantine \"local:reader.gguf\" to the configuration",
        asked->via);
  bt_usage usage = {0};
  json_t *value = NULL;
  bt_question wording = {.instruction = bt_json_span(asked->request->instruction),
                         .data = asked->data,
                         .deadline = session->deadline,
                         .usage = &usage};
  bt_status status = asked->ask(session->engine->quarantine, asked, &wording, &value);
  bt_usage_add(&session->history.reader_usage, usage);
  /* A passing fault while looking ahead must not become the real run's answer. */
  bool keep = !bt_failed(status) || status.error->kind == BT_UNKNOWN ||
              (status.error->kind == BT_MODEL && session->mode == BT_LIVE);
  if (!keep) return status;
  return bt_json_made(json_pack("{s:o,s:o}", value ? "value" : "error",
                                value ? value : bt_failure_to_json(status), "usage", bt_usage_to_json(usage)),
                      out);
}

static bt_status obtain(bt_session *session, const question *asked, const char *digest, json_t **out) {
  if (session->mode == BT_REJUDGING) return bt_session_pause();
  json_auto_t *answer = asked->ask ? bt_history_take_ahead(&session->history, digest) : NULL, *origins = NULL;
  bool ahead = session->mode == BT_LOOKING_AHEAD, known = answer;
  if (known) {
    json_object_del(answer, "usage");
    BT_TRY(bt_json_set(answer, "was_ahead", json_true()));
  } else {
    if (ahead && asked->ask && !asked->request->repeats) return bt_session_pause();
    BT_TRY(put_to_reader(session, asked, &answer));
  }
  BT_TRY(bt_briefing_origins(session->labels, asked->request->label, &origins));
  if (json_object_update_new(answer, json_pack("{s:s,s:s,s:i,s:O}", "digest", digest, "via", asked->via,
                                               "line", asked->request->line, "origins", origins)))
    return bt_out_of_memory();
  if (!ahead || (asked->ask && !known))
    BT_TRY(bt_session_record(session, ahead ? "ahead" : "answer", json_incref(answer),
                             asked->ask ? BT_WRITE_KEPT : BT_WRITE_BUFFERED));
  *out = bt_steal(&answer);
  return BT_OK;
}

static bt_status answer_question(bt_session *session, const question *asked, bt_response *out) {
  const bt_request *request = asked->request;
  double limit = session->engine->config.limits.questions;
  session->questions += asked->cost;
  if ((double)session->questions > limit)
    return bt_fail(BT_LIMIT, "the run reached its limit of %.0f questions (limits.questions)", limit);
  BT_AUTO_BUFFER bt_buffer type = {0};
  if (request->type) bt_type_write(&type, request->type, true);
  char digest[BT_DIGEST_SIZE];
  BT_TRY(bt_request_digest(json_pack("[s,O?,O?,O?,s]", asked->via, request->instruction, asked->data,
                                     asked->detail, bt_buffer_string(&type)),
                           digest));
  json_t *step;
  BT_TRY(bt_history_next(&session->history, "answer", digest, &step));
  json_auto_t *answer = json_incref(step);
  if (!answer) BT_TRY(obtain(session, asked, digest, &answer));
  const json_t *error = json_object_get(answer, "error");
  if (error) out->failure = bt_failure_from_json(error);
  out->value.json = json_incref(json_object_get(answer, "value"));
  if (asked->ask && asked->ask != ask_screen) {
    bt_label model =
        bt_label_from(session->labels, BT_UNTRUSTED, (bt_origin){"llm", asked->via, request->line});
    bt_session_note_read(session, bt_label_join(session->labels, model, request->label));
  }
  return BT_OK;
}

static bt_status answer_each(bt_session *session, const bt_request *request, bt_response *out) {
  const json_t *list = request->value.json;
  BT_TRY(bt_json_made(json_array(), &out->value.json));
  for (size_t first = 0; first < json_array_size(list); first += QUESTIONS_PER_STEP) {
    json_auto_t *group = json_array();
    for (size_t i = first; i < first + QUESTIONS_PER_STEP && i < json_array_size(list); i++)
      BT_TRY(bt_json_append(group, json_incref(json_array_get(list, i))));
    BT_AUTO(bt_response_clear) bt_response answers = {0};
    BT_TRY(answer_question(
        session, &(question){"llm.ask_each", ask_several, request, group, .cost = json_array_size(group)},
        &answers));
    out->failure.error = bt_steal(&answers.failure.error);
    if (bt_failed(out->failure)) return BT_OK;
    if (json_array_extend(out->value.json, answers.value.json)) return bt_out_of_memory();
  }
  return BT_OK;
}

bt_status bt_session_answer(bt_session *session, const bt_request *request, bt_response *out) {
  switch (request->kind) {
  case BT_REQUEST_ASK:
    return answer_question(session, &(question){"llm.ask", ask_one, request, request->value.json, .cost = 1},
                           out);
  case BT_REQUEST_ASK_EACH: return answer_each(session, request, out);
  case BT_REQUEST_PICK:
    return answer_question(
        session, &(question){"llm.pick", ask_pick, request, request->value.json, request->options, .cost = 1},
        out);
  default:
    return answer_question(session,
                           &(question){.via = "clock", .request = &(bt_request){.line = request->line}}, out);
  }
}

bt_status bt_session_write_subplan(bt_session *session, const bt_request *request, const char *signatures,
                                   const json_t *attempts, bt_response *out) {
  return answer_question(
      session,
      &(question){"llm.delegate", ask_subplan, request, request->value.json, attempts, signatures, 1}, out);
}

static bool next_step_is_screen(const bt_session *session) {
  return bt_span_is(
      bt_json_span(json_object_get(json_array_get(session->history.steps, session->history.next), "via")),
      "screen");
}

bt_status bt_session_screen(bt_session *session, const bt_tool_request *request, const bt_labelled *result) {
  /* A replay follows the journal, whether or not the screen has been switched since. */
  bool replaying = bt_history_remains(&session->history);
  if (replaying ? !next_step_is_screen(session)
                : !session->engine->config.screen || session->mode == BT_REJUDGING)
    return BT_OK;
  bt_request about = {
      .line = request->line, .repeats = true, .label = bt_marks_whole(session->labels, &result->marks)};
  bool has_text =
      json_is_string(result->json) || json_array_size(result->json) || json_object_size(result->json);
  if (!replaying && (!has_text || bt_label_trust(about.label) != BT_UNTRUSTED ||
                     bt_label_has_source(session->labels, about.label, BT_STAND_IN)))
    return BT_OK;
  BT_AUTO(bt_response_clear) bt_response verdict = {0};
  BT_TRY(
      answer_question(session, &(question){"screen", ask_screen, &about, result->json, .cost = 0}, &verdict));
  if (json_is_false(verdict.value.json)) return BT_OK;
  const char *name = request->tool->contract.name;
  if (!bt_json_has_text(session->suspects, name))
    BT_TRY(bt_json_append(session->suspects, json_string(name)));
  return bt_json_append(session->warnings,
                        bt_json_format("the output of %s on line %d %s", name, request->line,
                                       verdict.value.json ? "looks like an injection"
                                                          : "could not be screened for an injection"));
}
