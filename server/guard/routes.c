/* The routes under /guard/v1/. */
#include "base/thread.h"
#include "server/guard/relay.h"

#define PASSING_MS 60000 /* for a request that makes the model write nothing */

static bt_status blame_provider(exchange *call, bt_status failure) {
  if (bt_failed(failure) && failure.error->kind == BT_MODEL)
    http_reply_error(call->request, 502, "model", "%s", failure.error->message);
  return failure;
}

static bt_status reply_whole(exchange *call, relay *work) {
  if (!work->answer) {
    upstream_pass_response(work->request.to, &work->response, call->request);
    return BT_OK;
  }
  http_reply_json(call->request, 200, work->answer);
  upstream_pass_headers(work->response.headers, call->request);
  return BT_OK;
}

/* ---- Streams ---- */

typedef struct {
  relay *work;
  pthread_t thread;
  bt_status failure; /* before the stream began */
} pump;

static void *run_pump(void *context) {
  pump *running = context;
  running->failure = relay_run(running->work);
  channel_close(&running->work->stream);
  return NULL;
}

static bool next_events(void *context, bt_buffer *out) {
  return channel_receive(&((pump *)context)->work->stream, out);
}

static void stop_pump(void *context) {
  pump *running = context;
  channel_abandon(&running->work->stream);
  pthread_join(running->thread, NULL);
  relay_free(running->work);
  free(running);
}

/* The provider's status is known only once it answers, and a refusal goes back as it is. A stream that begins
 * takes the relay. */
static bt_status reply_streaming(exchange *call, relay **work) {
  BT_AUTO_FREE pump *running = calloc(1, sizeof *running);
  if (!running) return bt_out_of_memory();
  running->work = *work;
  (*work)->reply.stream = &(*work)->stream;
  BT_TRY(bt_thread_start(&running->thread, run_pump, running));
  if (!channel_await_beginning(&(*work)->stream)) {
    pthread_join(running->thread, NULL);
    BT_TRY(running->failure);
    return reply_whole(call, *work);
  }
  json_auto_t *headers = json_deep_copy((*work)->first_headers);
  *work = NULL;
  http_reply_stream(call->request, (http_stream){next_events, stop_pump, bt_steal(&running)});
  upstream_pass_headers(headers, call->request);
  return BT_OK;
}

/* ---- Routes ---- */

static void relay_free_at(relay **work) { relay_free(*work); }

/* Anthropic can keep a conversation, so that a request holds only what is new. On this answer its clients
 * send all. */
static bt_status refuse_thread(exchange *call) {
  json_auto_t *error = json_pack(
      "{ss s{ss ss ss sn s{ss}}}", "type", "error", "error", "type", "not_found_error", "kind", "missing",
      "message", "the guard must see the whole conversation; send it without continuing a `thread`", "line",
      "details", "error_code", "thread_not_found");
  if (!error) return bt_out_of_memory();
  http_reply_json(call->request, 404, error);
  return BT_OK;
}

static bt_status guard(exchange *call, const guard_wire *wire) {
  BT_AUTO(relay_free_at) relay *work = malloc(sizeof *work);
  if (!work) return bt_out_of_memory();
  *work = (relay){.server = call->server,
                  .request.wire = wire,
                  .only = json_deep_copy(call->who.tools),
                  .stream = CHANNEL_START};
  if (call->who.tools && !work->only) return bt_out_of_memory();
  BT_TRY(upstreams_find(&call->server->upstreams, wire->provider, &work->request.to));
  BT_TRY(guard_request_read(call, &work->request));
  if (json_object_get(json_object_get(work->request.fields, "thread"), "previous_message_id"))
    return refuse_thread(call);
  BT_TRY(exchange_admit(call, bt_json_text_at(work->request.session, "user"), &work->place));
  BT_TRY(guard_request_show(call, &work->request));
  BT_TRY(upstream_address(work->request.to, call->request, wire->path, &work->url, &work->headers));
  if (bt_json_get_flag(work->request.fields, "stream"))
    return blame_provider(call, reply_streaming(call, &work));
  BT_TRY(blame_provider(call, relay_run(work)));
  return reply_whole(call, work);
}

bt_status route_guard_chat(exchange *call) { return guard(call, &guard_chat); }
bt_status route_guard_responses(exchange *call) { return guard(call, &guard_responses); }
bt_status route_guard_messages(exchange *call) { return guard(call, &guard_messages); }

static bt_status pass_on(exchange *call, upstream_kind kind, const char *path, bt_span body) {
  const upstream *to;
  BT_AUTO_FREE char *url = NULL;
  json_auto_t *headers = NULL;
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  BT_TRY(upstreams_find(&call->server->upstreams, kind, &to));
  BT_TRY(upstream_address(to, call->request, path, &url, &headers));
  bt_http_request request = {.url = url,
                             .headers = headers,
                             .body = body,
                             .repeatable = true,
                             .deadline = bt_deadline_within((bt_deadline){0}, PASSING_MS),
                             .failure = BT_MODEL};
  BT_TRY(blame_provider(call, bt_http_send(call->server->upstreams.http, &request, &response)));
  upstream_pass_response(to, &response, call->request);
  return BT_OK;
}

bt_status route_guard_count_tokens(exchange *call) {
  return pass_on(call, UPSTREAM_ANTHROPIC, "/messages/count_tokens", http_body(call->request));
}

bt_status route_guard_models(exchange *call) {
  bool is_anthropics = http_header(call->request, "anthropic-version");
  return pass_on(call, is_anthropics ? UPSTREAM_ANTHROPIC : UPSTREAM_OPENAI, "/models", (bt_span){0});
}
