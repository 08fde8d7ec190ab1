/* The planning endpoints: a conversation becomes a run, and the run's report becomes the reply. */
#include "server/inert.h"
#include "server/planning/job.h"
#include "server/planning/terms.h"
#include "server/planning/thread.h"
#include "server/planning/wire.h"

#define PAUSE_WAIT_SECONDS 60

/* {"result"} or {"failure"}, if the conversation has the client's answer to the call; else *out stays NULL.
 */
static bt_status find_outcome(const conversation *talk, const json_t *report, const json_t *call,
                              json_t **out) {
  char id[ID_SIZE];
  call_id_write(report, call, id);
  const message *answer = conversation_result(talk, id);
  if (!answer) return BT_OK;
  if (answer->failed) return bt_json_made(json_pack("{ss}", "failure", json_string_value(answer->text)), out);
  return bt_json_made(json_pack("{sO}", "result", answer->text), out);
}

/* What the run is to be told, or NULL if the client does not have the result that it waits for. */
static bt_status make_answer(earlier_runs *earlier, conversation *talk, const json_t *report, json_t **out) {
  const json_t *pending = json_object_get(report, "pending");
  json_auto_t *others = json_object(), *terms = NULL;
  if (json_is_object(pending)) BT_TRY(find_outcome(talk, report, pending, out));
  if (!*out) return BT_OK;
  for (bt_walk other = {.of = json_object_get(pending, "others")}; bt_walk_next(&other);) {
    json_t *outcome = NULL;
    BT_TRY(find_outcome(talk, report, other.value, &outcome));
    if (outcome) BT_TRY(bt_json_set(others, bt_json_text_at(other.value, "key"), outcome));
  }
  BT_TRY(terms_if_changed(earlier, talk, bt_json_text_at(report, "run"), &terms));
  json_t *rest = json_pack("{ss ss sO sO*}", "run", bt_json_text_at(report, "run"), "key",
                           bt_json_text_at(pending, "key"), "others", others, "terms", terms);
  return json_object_update_new(*out, rest) ? bt_out_of_memory() : BT_OK;
}

/* A repeat changes nothing. */
static bt_status go_on(earlier_runs *earlier, conversation *talk, json_t **report) {
  exchange *call = earlier->call;
  json_auto_t *answer = NULL;
  BT_TRY(make_answer(earlier, talk, *report, &answer));
  if (!answer) return BT_OK;
  json_auto_t *before = bt_steal(report);
  BT_AUTO(activity_free_at) activity *place = NULL;
  bt_status status = exchange_reopen(call, before, bt_run_resume, answer, &place);
  if (!bt_failed(status)) return exchange_finish(call, &place, report);
  if (status.error->kind != BT_CONFLICT) return status;
  bt_status_free(status); /* a repeat of this request came first */
  return service_report(call->server, bt_json_text_at(before, "run"), report);
}

static bt_status begin(earlier_runs *earlier, conversation *talk, json_t **report) {
  json_auto_t *job = NULL;
  BT_TRY(job_make(earlier, talk, &job));
  earlier_runs_clear(earlier); /* the run may take long */
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_begin(earlier->call, job, &place));
  return exchange_finish(earlier->call, &place, report);
}

static bt_status take_turn(exchange *call, conversation *talk, json_t **report) {
  const char *user;
  BT_TRY(exchange_user(call, talk->user, &user));
  BT_TRY(terms_sort_tools(call->server, talk));
  BT_AUTO(earlier_runs_clear) earlier_runs earlier = {.call = call, .user = user ? user : ""};
  BT_TRY(thread_find_run(&earlier, talk, report));
  return *report ? go_on(&earlier, talk, report) : begin(&earlier, talk, report);
}

static bool awaits_a_person(const json_t *report) {
  return report_is(report, "running") || bt_json_get_text(report, "approval");
}

static bool awaits_its_model(const json_t *report) {
  return report_is_running(report) || report_is_paused(report);
}

static bool has_nothing_to_lose(const json_t *report) {
  return !json_array_size(json_object_get(report, "calls")) && !bt_json_get_text(report, "plan");
}

/* A client has its own way to wait and try again. Without a key its next try starts another run. */
static bt_status pass_on_outage(exchange *call, const json_t *report) {
  json_auto_t *ignored = NULL;
  if (!http_header(call->request, "Idempotency-Key"))
    BT_TRY(service_ask(call->server, "cancel", json_pack("{ss}", "run", bt_json_text_at(report, "run")),
                       &ignored));
  const json_t *warnings = json_object_get(report, "warnings");
  BT_AUTO_BUFFER bt_buffer message = {0};
  inert_write(&message, bt_json_span(json_array_get(warnings, json_array_size(warnings) - 1)), false);
  http_reply_error(call->request, 502, "model", "%s", bt_buffer_string(&message));
  return BT_OK;
}

/* A client repeats a request that got 5xx, so only a run that did nothing may give one. */
static bool reply_if_error(exchange *call, const json_t *report) {
  static const struct {
    const char *kind;
    int code;
  } codes[] = {{"usage", 400}, {"config", 500}, {"model", 502}};
  const json_t *error = json_object_get(report, "error");
  if (json_array_size(json_object_get(report, "calls"))) return false;
  for (size_t i = 0; i < BT_COUNT(codes); i++) {
    if (strcmp(bt_json_text_at(error, "kind"), codes[i].kind)) continue;
    BT_AUTO_BUFFER bt_buffer cause = {0};
    inert_write(&cause, bt_json_span_at(error, "message"), false);
    http_reply_error(call->request, codes[i].code, codes[i].kind, "%s", bt_buffer_string(&cause));
    return true;
  }
  return false;
}

static bt_status send_reply(exchange *call, const wire_format *wire, const json_t *body,
                            const conversation *talk, const json_t *report) {
  if (reply_if_error(call, report)) return BT_OK;
  BT_AUTO(reply_clear) reply made = {0};
  json_auto_t *whole = NULL;
  BT_TRY(reply_make(call->server, talk, report, &made));
  BT_TRY(wire->write(body, talk, &made, &whole));
  if (!talk->streams) {
    http_reply_json(call->request, 200, whole);
    return BT_OK;
  }
  BT_AUTO_BUFFER bt_buffer events = {0};
  BT_TRY(wire->stream(talk, whole, &events));
  BT_TRY(bt_buffer_check(&events));
  http_reply(call->request, 200, "text/event-stream", bt_buffer_span(&events));
  return BT_OK;
}

static bt_status serve(exchange *call, const wire_format *wire) {
  json_auto_t *body = NULL, *report = NULL;
  BT_TRY(exchange_body(call, NULL, &body));
  if (wire->turns_away && wire->turns_away(call->request, body)) return BT_OK;
  BT_AUTO(conversation_clear)
  conversation talk = {.streams = bt_json_get_flag(body, "stream"), .model = bt_json_get_text(body, "model")};
  BT_TRY(bt_json_made(json_array(), &talk.tools));
  BT_TRY(wire->read(body, &talk));
  BT_TRY(take_turn(call, &talk, &report));
  BT_TRY(exchange_await(call, report_is_running, EXCHANGE_AWAIT_SECONDS, &report));
  if (report_is_paused(report) && has_nothing_to_lose(report)) return pass_on_outage(call, report);
  BT_TRY(exchange_await(call, awaits_its_model, PAUSE_WAIT_SECONDS, &report));
  BT_TRY(exchange_await(call, awaits_a_person, call->server->limits.chat_wait_seconds, &report));
  return send_reply(call, wire, body, &talk, report);
}

bt_status route_chat(exchange *call) { return serve(call, &wire_chat); }
bt_status route_responses(exchange *call) { return serve(call, &wire_responses); }
bt_status route_messages(exchange *call) { return serve(call, &wire_messages); }

bt_status route_models(exchange *call) {
  json_auto_t *list = NULL;
  BT_TRY(bt_json_made(json_pack("{ss s[{ss ss si ss}]}", "object", "list", "data", "id", "bactrian", "object",
                                "model", "created", 0, "owned_by", "bactrian"),
                      &list));
  http_reply_json(call->request, 200, list);
  return BT_OK;
}
