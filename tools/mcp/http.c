/* MCP's Streamable HTTP: one POST for each message, answered with JSON or with a stream of events. */
#include "base/http.h"
#include "tools/mcp/link.h"
#include "tools/mcp/message.h"
#include "tools/mcp/sse.h"
#include <poll.h>
#include <pthread.h>
#include <sodium.h>
#include <strings.h>

#define MAX_RESUMPTIONS 100   /* of one reply's stream */
#define DEFAULT_RETRY_MS 1000 /* before resuming, where the server names no wait */
#define MIN_RETRY_MS 50       /* so that a server cannot make us spin */
#define FAREWELL_MS 1000      /* for ending the session */
#define MAX_QUOTED_BODY 200   /* bytes of a refusal that an error repeats */

typedef struct {
  bt_mcp_link link;
  bt_http *http;
  char *url;
  json_t *headers;
  pthread_mutex_t lock; /* guards the two below */
  json_t *session, *version;
} http_link;

/* One request and its reply. */
typedef struct {
  http_link *link;
  const bt_mcp_request *request;
  json_int_t id;
  json_t *reply;
  bt_sse events;
} exchange;

static bool is_plain_header_value(bt_span text) {
  if (text.length == 0 || text.bytes[0] == ' ' || text.bytes[text.length - 1] == ' ') return false;
  for (size_t at = 0; at < text.length; at++)
    if ((unsigned char)text.bytes[at] < ' ' || (unsigned char)text.bytes[at] > '~') return false;
  return strncmp(text.bytes, "=?base64?", strlen("=?base64?")) != 0;
}

static bt_status set_encoded(json_t *headers, const char *name, const json_t *value) {
  BT_AUTO_FREE char *written = NULL;
  if (!json_is_string(value)) BT_TRY(bt_json_text(value, 0, &written));
  bt_span text = written ? bt_span_of(written) : bt_json_span(value);
  if (is_plain_header_value(text)) return bt_json_set(headers, name, bt_json_string(text));

  size_t size = sodium_base64_encoded_len(text.length, sodium_base64_VARIANT_ORIGINAL);
  BT_AUTO_FREE char *encoded = malloc(size);
  if (!encoded) return bt_out_of_memory();
  sodium_bin2base64(encoded, size, (const unsigned char *)text.bytes, text.length,
                    sodium_base64_VARIANT_ORIGINAL);
  return bt_json_set(headers, name, bt_json_format("=?base64?%s?=", encoded));
}

/* Arguments that the schema marks with x-mcp-header are repeated as headers, for routers to read. */
static bt_status mirror_arguments(json_t *headers, const json_t *schema, const json_t *arguments) {
  const char *name;
  json_t *property;
  json_object_foreach (json_object_get(schema, "properties"), name, property) {
    const json_t *value = json_object_get(arguments, name);
    const char *suffix = bt_json_get_text(property, "x-mcp-header");
    if (json_is_object(value)) {
      BT_TRY(mirror_arguments(headers, property, value));
    } else if (suffix && value && !json_is_null(value) && !json_is_array(value)) {
      BT_AUTO_FREE char *header = NULL;
      if (strpbrk(suffix, ": ")) return bt_fail(BT_TOOL, "the tool's x-mcp-header is not a header name");
      BT_TRY(bt_format(&header, "Mcp-Param-%s", suffix));
      BT_TRY(set_encoded(headers, header, value));
    }
  }
  return BT_OK;
}

static bt_status mirror_request(json_t *headers, const bt_mcp_request *request) {
  const json_t *params = json_object_get(request->message, "params");
  BT_TRY(set_encoded(headers, "Mcp-Method", json_object_get(request->message, "method")));
  if (!request->schema) return BT_OK;
  BT_TRY(set_encoded(headers, "Mcp-Name", json_object_get(params, "name")));
  return mirror_arguments(headers, request->schema, json_object_get(params, "arguments"));
}

/* The headers of every request in the session. */
static bt_status session_headers(http_link *link, json_t **out) {
  json_auto_t *headers = link->headers ? json_deep_copy(link->headers) : json_object();
  if (!headers) return bt_out_of_memory();
  pthread_mutex_lock(&link->lock);
  bool stored = (!link->session || json_object_set(headers, "Mcp-Session-Id", link->session) == 0) &&
                (!link->version || json_object_set(headers, "MCP-Protocol-Version", link->version) == 0);
  pthread_mutex_unlock(&link->lock);
  if (!stored) return bt_out_of_memory();
  BT_TRY(bt_json_set(headers, "Accept", json_string("application/json, text/event-stream")));
  return bt_json_made(bt_steal(&headers), out);
}

static void remember(http_link *link, json_t **slot, const char *text) {
  pthread_mutex_lock(&link->lock);
  json_decref(*slot);
  *slot = text ? json_string(text) : NULL;
  pthread_mutex_unlock(&link->lock);
}

static bt_status exchange_message(bt_mcp_link *base, const bt_mcp_request *request, json_t **reply);

static void take_reply(void *context, json_int_t id, const json_t *message) {
  exchange *current = context;
  if (!current->reply && (id == current->id || id == -1)) current->reply = bt_json_share(message);
}

static void send_answer(void *context, const json_t *message) {
  const exchange *current = context;
  bt_mcp_request answer = {
      .message = message, .version = current->request->version, .deadline = current->request->deadline};
  if (!current->request->stateless) bt_status_free(exchange_message(&current->link->link, &answer, NULL));
}

static void note_change(void *context) { ((exchange *)context)->link->link.tools_changed = true; }

static bt_status receive(void *context, bt_span text) {
  return bt_mcp_receive(text, &(bt_mcp_receiver){context, take_reply, send_answer, note_change});
}

static bt_status receive_event(void *context, bt_span text) {
  return bt_as_kind(bt_within(receive(context, text), "an event from the server is not JSON"), BT_TOOL);
}

static bool is_stream(const bt_http_response *response) {
  const char *type = bt_http_header(response, "content-type");
  return response->code == 200 && type && strncasecmp(type, "text/event-stream", 17) == 0;
}

static void note_session(const exchange *current, const bt_http_response *response) {
  const char *session = bt_http_header(response, "mcp-session-id");
  if (session && !current->request->version) remember(current->link, &current->link->session, session);
}

static bt_status read_stream(void *context, bt_http_response *response, bool *enough) {
  exchange *current = context;
  if (!is_stream(response)) return BT_OK;
  note_session(current, response);
  bt_status status = bt_sse_feed(&current->events, bt_buffer_span(&response->body), receive_event, current);
  bt_buffer_truncate(&response->body, 0);
  *enough = current->reply != NULL;
  return bt_as_kind(status, BT_TOOL);
}

static bt_status explain_refusal(const bt_http_response *response) {
  if (response->code == 401 || response->code == 403)
    return bt_fail(BT_TOOL, "the server answered HTTP %d: give it a credential in `headers`", response->code);
  if (response->code / 100 == 3)
    return bt_fail(BT_TOOL, "the server answered HTTP %d: redirects are not followed, so set `url` to %s",
                   response->code,
                   bt_http_header(response, "location") ? bt_http_header(response, "location")
                                                        : "its target");
  return bt_fail(BT_TOOL, "the server answered HTTP %d with no MCP reply: %.*s", response->code,
                 MAX_QUOTED_BODY, bt_buffer_string(&response->body));
}

/* One HTTP request. It may succeed with no reply yet, if a stream ends early. */
static bt_status transfer(exchange *current, const json_t *headers, bt_span body) {
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bool awaits_reply = current->id >= 0;
  bt_http_request request = {.url = current->link->url,
                             .headers = headers,
                             .body = body,
                             .max_body = BT_MCP_MAX_MESSAGE,
                             .deadline = current->request->deadline,
                             .failure = BT_TOOL,
                             .on_body = awaits_reply ? read_stream : NULL,
                             .context = current};
  BT_TRY(bt_http_send(current->link->http, &request, &response));
  note_session(current, &response);
  if (response.code == 404 && json_object_get(headers, "Mcp-Session-Id")) {
    current->link->link.ended = true;
    /* When resuming, the request itself was taken, and must not be sent again. */
    return bt_fail(body.bytes ? BT_MISSING : BT_TOOL, "the server has forgotten the session");
  }
  if (is_stream(&response) || (!awaits_reply && response.code / 100 == 2)) return BT_OK;
  if (!awaits_reply || response.code == 401 || response.code == 403) return explain_refusal(&response);
  if (response.code == 200 && response.body.length > 0)
    BT_TRY(bt_as_kind(
        bt_within(receive(current, bt_buffer_span(&response.body)), "the server's reply is not JSON"),
        BT_TOOL));
  else
    bt_status_free(receive(current, bt_buffer_span(&response.body)));
  return current->reply ? BT_OK : explain_refusal(&response);
}

static bt_status pause_for(int64_t milliseconds, bt_deadline deadline) {
  bt_deadline pause = bt_deadline_within(deadline, milliseconds);
  while (bt_succeeded(bt_deadline_check(pause))) poll(NULL, 0, bt_deadline_slice(pause));
  return bt_deadline_check(deadline);
}

/* Asks for the rest of a stream that ended before its reply. The request is not sent again. */
static bt_status resume(exchange *current) {
  json_auto_t *headers = NULL;
  int64_t wait = current->events.retry_ms < 0 ? DEFAULT_RETRY_MS : current->events.retry_ms;
  BT_TRY(pause_for(wait < MIN_RETRY_MS ? MIN_RETRY_MS : wait, current->request->deadline));
  BT_TRY(session_headers(current->link, &headers));
  BT_TRY(bt_json_set(headers, "Last-Event-ID", bt_json_string(bt_buffer_span(&current->events.last_id))));
  bt_sse_resume(&current->events);
  return transfer(current, headers, (bt_span){0});
}

static bt_status post(exchange *current) {
  const bt_mcp_request *request = current->request;
  json_auto_t *headers = NULL;
  BT_AUTO_FREE char *body = NULL;
  remember(current->link, &current->link->version, request->version);
  BT_TRY(session_headers(current->link, &headers));
  BT_TRY(bt_json_set(headers, "Content-Type", json_string("application/json")));
  if (request->stateless) BT_TRY(mirror_request(headers, request));
  BT_TRY(bt_json_text(request->message, 0, &body));
  BT_TRY(transfer(current, headers, bt_span_of(body)));

  for (int resumed = 0; current->id >= 0 && !current->reply; resumed++) {
    if (request->stateless || current->events.last_id.length == 0 || resumed == MAX_RESUMPTIONS)
      return bt_fail(BT_TOOL, "the server closed its stream without replying");
    BT_TRY(resume(current));
  }
  return BT_OK;
}

static bt_status exchange_message(bt_mcp_link *base, const bt_mcp_request *request, json_t **reply) {
  exchange current = {.link = (http_link *)base,
                      .request = request,
                      .id = reply ? json_integer_value(json_object_get(request->message, "id")) : -1,
                      .events = bt_sse_start(BT_MCP_MAX_MESSAGE)};
  bt_status status = post(&current);
  bt_sse_free(&current.events);
  if (reply && !bt_failed(status)) *reply = bt_steal(&current.reply);
  json_decref(current.reply);
  return status;
}

static bt_status end_session(http_link *link) {
  json_auto_t *headers = NULL;
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  BT_TRY(session_headers(link, &headers));
  bt_http_request request = {.method = "DELETE",
                             .url = link->url,
                             .headers = headers,
                             .deadline = bt_deadline_within((bt_deadline){0}, FAREWELL_MS),
                             .failure = BT_TOOL};
  return bt_http_send(link->http, &request, &response);
}

static void close_link(bt_mcp_link *base) {
  http_link *link = (http_link *)base;
  if (link->session && !base->ended) bt_status_free(end_session(link));
  bt_http_free(link->http);
  json_decref(link->headers);
  json_decref(link->session);
  json_decref(link->version);
  pthread_mutex_destroy(&link->lock);
  free(link->url);
  free(link);
}

bt_status bt_mcp_http_open(const bt_mcp_address *address, bt_mcp_link **out) {
  static const bt_mcp_link_kind kind = {
      .exchange = exchange_message, .close = close_link, .hanging_up_cancels = true};
  http_link *link = calloc(1, sizeof *link);
  if (!link) return bt_out_of_memory();
  link->link.kind = &kind;
  pthread_mutex_init(&link->lock, NULL);
  if (json_is_object(address->headers)) link->headers = bt_json_share(address->headers);
  link->url = strdup(address->url);
  bt_status status = link->url ? bt_http_new(&link->http) : bt_out_of_memory();
  if (bt_failed(status))
    close_link(&link->link);
  else
    *out = &link->link;
  return status;
}
