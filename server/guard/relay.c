#include "server/guard/relay.h"
#include "base/sse.h"
#include "server/guard/wording.h"
#include "server/log.h"

#define MAX_ROUNDS 3              /* times that the provider is asked for one request */
#define UPSTREAM_MS (3600 * 1000) /* for one of those. A client that gives up sooner ends a stream sooner */

void relay_free(relay *work) {
  if (!work) return;
  activity_free(work->place);
  guard_request_clear(&work->request);
  guard_reply_clear(&work->reply);
  bt_http_response_free(&work->response);
  bt_buffer_free(&work->stream.ready);
  json_t *held[] = {work->only, work->headers, work->first_headers, work->answer};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  free(work->url);
  free(work);
}

/* ---- Asking the provider ---- */

typedef struct {
  relay *work;
  bt_sse events;
  size_t bytes;
} reading;

static bt_status read_event(void *context, bt_span data) {
  relay *work = context;
  json_auto_t *event = NULL;
  if (!bt_span_is(data, "[DONE]"))
    BT_TRY(bt_as_kind(bt_within(bt_json_parse(data, &event), "the provider's stream"), BT_MODEL));
  return work->request.wire->read_event(&work->reply, data, json_is_object(event) ? event : NULL);
}

static bt_status read_stream(void *context, bt_http_response *response, bool *enough) {
  reading *at = context;
  relay *work = at->work;
  (void)enough;
  if (response->code != 200) return BT_OK;
  if (!work->first_headers) {
    BT_TRY(guard_request_await_showing(&work->request));
    BT_TRY(bt_json_made(json_deep_copy(response->headers), &work->first_headers));
    channel_begin(&work->stream);
  }
  at->bytes += response->body.length;
  if (at->bytes > BT_HTTP_MAX_BODY)
    return bt_fail(BT_MODEL, "the provider's stream is longer than %zu bytes", BT_HTTP_MAX_BODY);
  bt_status status = bt_sse_feed(&at->events, bt_buffer_span(&response->body), read_event, work);
  bt_buffer_truncate(&response->body, 0);
  return status;
}

static bt_status send_request(relay *work) {
  BT_AUTO_FREE char *altered = NULL;
  if (work->request.altered) BT_TRY(bt_json_text(work->request.altered, 0, &altered));
  reading at = {.work = work, .events = bt_sse_start(BT_HTTP_MAX_BODY)};
  at.events.every_type = true;
  bt_http_request request = {
      .url = work->url,
      .headers = work->headers,
      .body = altered ? bt_span_of(altered) : bt_buffer_span(&work->request.text),
      .deadline = bt_deadline_within((bt_deadline){.cancelled = &work->stream.abandoned}, UPSTREAM_MS),
      .failure = BT_MODEL,
      .on_body = work->reply.stream ? read_stream : NULL,
      .context = &at};
  bt_http_response_free(&work->response);
  work->response = (bt_http_response){0};
  bt_status status = bt_http_send(work->server->upstreams.http, &request, &work->response);
  bt_sse_free(&at.events);
  return status;
}

static bt_status read_reply(relay *work) {
  json_auto_t *whole = NULL;
  if (work->reply.stream)
    return work->reply.complete ? reply_join_pieces(&work->reply)
                                : bt_fail(BT_MODEL, "the provider's stream ended early");
  BT_TRY(bt_as_kind(
      bt_within(bt_json_parse(bt_buffer_span(&work->response.body), &whole), "the provider's reply"),
      BT_MODEL));
  return work->request.wire->read_reply(&work->reply, whole);
}

/* ---- Judging its calls ---- */

typedef struct {
  json_t *calls, *verdicts; /* there are none for the calls after one that is not allowed */
  size_t allowed;
} judged;

static void judged_clear(judged *round) {
  json_decref(round->calls);
  json_decref(round->verdicts);
}

static bool verdict_is(const json_t *verdict, const char *word) { return wire_is(verdict, "verdict", word); }

static bt_status find_calls(const relay *work, json_t **out) {
  BT_TRY(bt_json_made(json_array(), out));
  for (bt_walk item = {.of = work->reply.items}; bt_walk_next(&item);) {
    json_t *call = NULL;
    BT_TRY(work->request.wire->read_call(item.value, &call));
    if (call) BT_TRY(bt_json_append(*out, call));
  }
  return BT_OK;
}

static bt_status ask_session(relay *work, judged *round) {
  json_auto_t *tools = NULL;
  BT_TRY(guard_request_definitions(&work->request, &tools));
  json_decref(bt_steal(&round->verdicts));
  BT_TRY(guard_request_ask(work->server, &work->request, "guard_judge",
                           json_pack("{sO sO sO* sb sO*}", "calls", round->calls, "tools", tools, "only",
                                     work->only, "link", true, "traceparent",
                                     json_object_get(work->headers, "traceparent")),
                           &round->verdicts));
  for (bt_walk verdict = {.of = round->verdicts}; bt_walk_next(&verdict);) {
    round->allowed += verdict_is(verdict.value, "allow");
    if (bt_json_get_flag(verdict.value, "new")) activity_announce(work->place, verdict.value);
    if (bt_json_get_text(verdict.value, "warning")) log_line("%s", bt_json_text_at(verdict.value, "warning"));
  }
  return BT_OK;
}

static bt_status await_decision(relay *work, const json_t *verdict, bool *decided) {
  int64_t until_ms = bt_monotonic_ms() + work->server->limits.chat_wait_seconds * 1000;
  *decided = false;
  for (unsigned looks = 0; !*decided && bt_monotonic_ms() < until_ms && !work->stream.abandoned; looks++) {
    json_auto_t *progress = NULL;
    if (!service_pause(work->server, looks)) break;
    BT_TRY(service_progress(work->server, bt_json_text_at(verdict, "run"), &progress));
    *decided = !report_is_running(progress) && !report_is(progress, "waiting");
  }
  return BT_OK;
}

/* Calls that are allowed go to the client at once. A person is waited for only when there are none. */
static bt_status judge(relay *work, judged *round) {
  bool decided;
  BT_TRY(find_calls(work, &round->calls));
  if (json_array_size(round->calls) == 0) return BT_OK;
  BT_TRY(ask_session(work, round));
  if (!verdict_is(json_array_get(round->verdicts, 0), "ask")) return BT_OK;
  BT_TRY(await_decision(work, json_array_get(round->verdicts, 0), &decided));
  return decided ? ask_session(work, round) : BT_OK;
}

/* In place of the result of each call that is not allowed, by its id. */
static bt_status explain(const relay *work, const judged *round, json_t **out) {
  BT_TRY(bt_json_made(json_object(), out));
  for (size_t i = round->allowed; i < json_array_size(round->calls); i++)
    BT_TRY(bt_json_set(*out, bt_json_text_at(json_array_get(round->calls, i), "id"),
                       wording_not_made(json_array_get(round->verdicts, i), work->server->url)));
  return BT_OK;
}

/* ---- Answering the client ---- */

static bt_status give(relay *work, json_t *item, const json_t *events) {
  if (work->reply.stream)
    BT_TRY(work->request.wire->send_item(&work->reply, item, json_array_size(events) ? events : NULL));
  return bt_json_append(work->reply.given, json_incref(item));
}

/* Gives the items up to the first call that is not allowed, without any reasoning that led only to that. */
static bt_status give_allowed(relay *work, const judged *round, bool *changed) {
  guard_reply *reply = &work->reply;
  size_t count = json_array_size(reply->items), calls = 0, end = reply->streamed;
  for (size_t i = reply->streamed; i < count; i++) {
    json_t *item = json_array_get(reply->items, i);
    json_auto_t *call = NULL;
    BT_TRY(work->request.wire->read_call(item, &call));
    if (call && calls == round->allowed) break;
    const json_t *args = call ? json_object_get(json_array_get(round->verdicts, calls++), "args") : NULL;
    if (args) BT_TRY(work->request.wire->set_arguments(item, args));
    *changed |= args != NULL;
    if (!wire_is(item, "type", "reasoning") || i + 1 == count) end = i + 1;
  }
  for (size_t i = reply->streamed; i < end; i++)
    BT_TRY(give(work, json_array_get(reply->items, i), json_array_get(reply->withheld, i)));
  *changed |= end < count;
  return BT_OK;
}

/* Clients send back each text, or all of them as one. */
static bt_status note_reply(relay *work, const json_t *answers) {
  const guard_wire *wire = work->request.wire;
  json_auto_t *texts = json_array(), *ids = json_object(), *noted = NULL;
  BT_AUTO_BUFFER bt_buffer joined = {0};
  for (bt_walk item = {.of = work->reply.given}; bt_walk_next(&item);)
    BT_TRY(wire->read_said(item.value, texts, ids));
  for (bt_walk text = {.of = texts}; json_array_size(texts) > 1 && bt_walk_next(&text);)
    bt_buffer_add(&joined, json_string_value(text.value), json_string_length(text.value));
  if (joined.length) BT_TRY(bt_json_append(texts, bt_json_string(bt_buffer_span(&joined))));
  if (wire->leave_note) BT_TRY(wire->leave_note(&work->reply, work->request.fields, answers, ids));
  if (json_array_size(texts) + json_object_size(ids) == 0) return BT_OK;
  return guard_request_ask(work->server, &work->request, "guard_hear",
                           json_pack("{sO sO}", "texts", texts, "ids", ids), &noted);
}

static bt_status finish(relay *work, const judged *round, const json_t *answers) {
  const guard_wire *wire = work->request.wire;
  bool changed = work->reply.round > 1;
  BT_TRY(give_allowed(work, round, &changed));
  if (round->allowed == 0 && json_array_size(round->calls) > 0) {
    json_auto_t *text = wording_stopped(json_array_get(round->calls, 0), json_array_get(round->verdicts, 0),
                                        work->server->url);
    json_auto_t *item = text ? wire->text_item(text) : NULL;
    BT_TRY(item ? give(work, item, NULL) : bt_out_of_memory());
  }
  BT_TRY(note_reply(work, answers));
  if (!work->reply.stream && !(changed && json_array_size(work->reply.items))) return BT_OK;
  BT_TRY(wire->conclude(&work->reply, round->allowed > 0));
  work->answer = json_incref(work->reply.whole);
  return BT_OK;
}

static bt_status take_round(relay *work, bool *again) {
  BT_AUTO(judged_clear) judged round = {0};
  json_auto_t *answers = NULL;
  json_t *request;
  *again = false;
  BT_TRY(reply_begin_round(&work->reply));
  BT_TRY(send_request(work));
  BT_TRY(guard_request_await_showing(&work->request));
  if (work->response.code != 200)
    return work->first_headers
               ? bt_fail(BT_MODEL, "the provider answered with the status %d", work->response.code)
               : BT_OK;
  BT_TRY(read_reply(work));
  BT_TRY(judge(work, &round));
  BT_TRY(explain(work, &round, &answers));
  *again = round.allowed == 0 && json_array_size(round.calls) > 0 && work->reply.round < MAX_ROUNDS;
  if (!*again) return finish(work, &round, answers);
  BT_TRY(guard_request_alter(&work->request, &request));
  return work->request.wire->add_turn(request, &work->reply, answers);
}

bt_status relay_run(relay *work) {
  bt_status status = BT_OK;
  for (bool again = true; again && !bt_failed(status);) status = take_round(work, &again);
  if (!bt_failed(status) || !work->first_headers) return status;
  json_auto_t *message = bt_json_string(bt_span_of(status.error->message));
  bool client_left = status.error->kind == BT_CANCELLED;
  if (!client_left && !work->reply.failure_sent && message)
    bt_status_free(work->request.wire->send_failure(&work->reply, message));
  bt_status_free(status);
  return BT_OK;
}
