/* MCP's Streamable HTTP: one POST for each message, answered with JSON or with a stream of events. */
#include "base/http.h"
#include "base/sse.h"
#include "tools/mcp/link.h"
#include "tools/mcp/message.h"
#include "tools/mcp/mirror.h"
#include <pthread.h>
#include <strings.h>

#define MAX_RESUMPTIONS 100   /* of one reply's stream */
#define DEFAULT_RETRY_MS 1000 /* before resuming, where the server names no wait */
#define MIN_RETRY_MS 50       /* so that a server cannot make us spin */
#define FAREWELL_MS 1000      /* for ending the session */
#define MAX_QUOTED_BODY 200   /* bytes of a refusal that an error repeats */
#define MAX_NEW_TOKENS 2      /* for one request: one for a 401, and one for a demand for more scope */
#define MIN_STRUCK_TOKEN 12   /* bytes; anything shorter could be ordinary text */

typedef struct {
  bt_mcp_link link;
  bt_http *http;
  char *url, *user;
  json_t *headers;
  bt_oauth_account account;
  bool may_sign_in;     /* the configuration sends no credential of its own */
  pthread_mutex_t lock; /* guards the two below */
  json_t *session, *version;
} http_link;

/* One request and its reply. */
typedef struct {
  http_link *link;
  const bt_mcp_request *request;
  json_int_t id;
  json_t *reply;
  char *token; /* the OAuth token that was last sent, or NULL */
  bt_sse events;
} exchange;

/* A copy, since other threads replace the original. */
static bool copy_header(json_t *headers, const char *name, const json_t *value) {
  return !value || json_object_set_new(headers, name, json_deep_copy(value)) == 0;
}

/* The headers of every request in the session. */
static bt_status session_headers(http_link *link, json_t **out) {
  json_auto_t *headers = link->headers ? json_deep_copy(link->headers) : json_object();
  if (!headers) return bt_out_of_memory();
  pthread_mutex_lock(&link->lock);
  bool stored = copy_header(headers, "Mcp-Session-Id", link->session) &&
                copy_header(headers, "MCP-Protocol-Version", link->version);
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

/* A server that repeats its request's headers would otherwise hand the token to the plan. */
static void strike_token(const exchange *current, bt_span text, bt_buffer *out) {
  size_t length = current->token ? strlen(current->token) : 0;
  const char *found, *end = text.bytes + text.length;
  while (length >= MIN_STRUCK_TOKEN && (found = memmem(text.bytes, text.length, current->token, length))) {
    bt_buffer_add(out, text.bytes, (size_t)(found - text.bytes));
    bt_buffer_text(out, "[token]");
    text = (bt_span){found + length, (size_t)(end - found) - length};
  }
  bt_buffer_add(out, text.bytes, text.length);
}

static bt_status receive(void *context, bt_span text) {
  const exchange *current = context;
  BT_AUTO_BUFFER bt_buffer struck = {0};
  if (current->token) {
    strike_token(current, text, &struck);
    BT_TRY(bt_buffer_check(&struck));
    text = bt_buffer_span(&struck);
  }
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

static bool is_unauthorised(const bt_http_response *response) {
  return response->code == 401 || response->code == 403;
}

/* Whether the status says that the request was not acted on. A 5xx does not: a gateway gives one when the
 * server behind it goes quiet. */
static bool was_turned_away(int code) { return code / 100 == 4 || code == 301 || code == 307 || code == 308; }

static bt_status explain_refusal(const exchange *current, const bt_http_response *response) {
  BT_AUTO_BUFFER bt_buffer body = {0};
  const char *location = bt_http_header(response, "location");
  if (is_unauthorised(response) && current->token)
    return bt_fail(BT_TOOL, "the server answered HTTP %d, even to a new token", response->code);
  if (is_unauthorised(response))
    return bt_fail(BT_TOOL, "the server answered HTTP %d: check the credential in `headers`", response->code);
  if (response->code / 100 == 3)
    return bt_fail(BT_TOOL, "the server answered HTTP %d: redirects are not followed, so set `url` to %s",
                   response->code, location ? location : "its target");
  strike_token(current, bt_buffer_span(&response->body), &body);
  return bt_fail(BT_TOOL, "the server answered HTTP %d with no MCP reply: %.*s", response->code,
                 MAX_QUOTED_BODY, bt_buffer_string(&body));
}

static bt_status confirm_delivery(void *delivery) { return bt_mcp_delivery_confirm(delivery); }

/* A request without a body resumes a stream, and says nothing of whether the call was taken. */
static bt_status send_once(exchange *current, const json_t *headers, bt_span body, bt_http_response *out) {
  bt_mcp_delivery *delivery = body.bytes ? current->request->delivery : NULL;
  bt_http_request request = {.url = current->link->url,
                             .headers = headers,
                             .body = body,
                             .proxy = current->link->account.proxy,
                             .repeatable = !delivery,
                             .max_body = BT_MCP_MAX_MESSAGE,
                             .deadline = current->request->deadline,
                             .failure = BT_TOOL,
                             .on_body = current->id >= 0 ? read_stream : NULL,
                             .context = current,
                             .confirm = confirm_delivery,
                             .confirm_context = delivery};
  bt_status status = bt_http_send(current->link->http, &request, out);
  if (delivery) delivery->taken = out->sent && !was_turned_away(out->code);
  return status;
}

static bt_status add_token(http_link *link, bt_deadline deadline, json_t *headers, char **token) {
  free(bt_steal(token));
  if (link->may_sign_in) BT_TRY(bt_oauth_token(&link->account, deadline, token));
  if (!*token) return BT_OK;
  link->link.signed_in = true;
  return bt_json_set(headers, "Authorization", bt_json_format("Bearer %s", *token));
}

static bt_status send_signed_in(exchange *current, json_t *headers, bt_span body, bt_http_response *out) {
  http_link *link = current->link;
  bt_deadline deadline = current->request->deadline;
  for (int renewed = 0;; renewed++) {
    BT_TRY(add_token(link, deadline, headers, &current->token));
    BT_TRY(send_once(current, headers, body, out));
    if (!is_unauthorised(out) || !link->may_sign_in || renewed == MAX_NEW_TOKENS) return BT_OK;
    BT_TRY(bt_oauth_recover(&link->account, current->token, out, deadline));
    bt_http_response_free(out);
    *out = (bt_http_response){0};
  }
}

/* The specification says 404. The official SDKs' examples, and so most servers, say 400. */
static bool says_session_is_lost(const bt_http_response *response) {
  const char *body = bt_buffer_string(&response->body);
  return response->code == 404 ||
         (response->code == 400 && (strcasestr(body, "session") || strcasestr(body, "not initialized")));
}

/* One HTTP request. It may succeed with no reply yet, if a stream ends early. */
static bt_status transfer(exchange *current, json_t *headers, bt_span body) {
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bool awaits_reply = current->id >= 0, in_session = json_object_get(headers, "Mcp-Session-Id");
  BT_TRY(send_signed_in(current, headers, body, &response));
  note_session(current, &response);
  /* After any other 400 the next request begins a new session too, in case that was the cause. */
  if (in_session && (response.code == 400 || response.code == 404)) current->link->link.ended = true;
  if (in_session && says_session_is_lost(&response))
    return bt_fail(BT_MISSING, "the server has forgotten the session");
  if (is_stream(&response) || (!awaits_reply && response.code / 100 == 2)) return BT_OK;
  if (!awaits_reply || is_unauthorised(&response)) return explain_refusal(current, &response);
  if (response.code == 200 && response.body.length > 0)
    BT_TRY(bt_as_kind(
        bt_within(receive(current, bt_buffer_span(&response.body)), "the server's reply is not JSON"),
        BT_TOOL));
  else
    bt_status_free(receive(current, bt_buffer_span(&response.body)));
  if (!current->reply) return explain_refusal(current, &response);
  if (response.code / 100 != 5) return BT_OK;
  json_auto_t *result = NULL; /* An error that comes with a 5xx is a failure, and settles nothing. */
  return bt_mcp_reply_result(current->reply, &result);
}

/* Asks for the rest of a stream that ended before its reply. The request is not sent again. */
static bt_status resume(exchange *current) {
  json_auto_t *headers = NULL;
  int64_t wait = current->events.retry_ms < 0 ? DEFAULT_RETRY_MS : current->events.retry_ms;
  BT_TRY(bt_sleep(wait < MIN_RETRY_MS ? MIN_RETRY_MS : wait, current->request->deadline));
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
  if (request->stateless) BT_TRY(bt_mcp_mirror(headers, request));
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
  free(current.token);
  if (reply && !bt_failed(status)) *reply = bt_steal(&current.reply);
  json_decref(current.reply);
  return status;
}

static bt_status end_session(http_link *link) {
  json_auto_t *headers = NULL;
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  BT_AUTO_FREE char *token = NULL;
  bt_deadline deadline = bt_deadline_within((bt_deadline){0}, FAREWELL_MS);
  BT_TRY(session_headers(link, &headers));
  BT_TRY(add_token(link, deadline, headers, &token));
  bt_http_request request = {.method = "DELETE",
                             .proxy = link->account.proxy,
                             .repeatable = true,
                             .url = link->url,
                             .headers = headers,
                             .deadline = deadline,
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
  free(link->user);
  free(link);
}

static bt_status set_up(http_link *link, const bt_mcp_address *address) {
  if (json_is_object(address->headers)) link->headers = bt_json_share(address->headers);
  BT_TRY(bt_format(&link->url, "%s", address->url));
  if (address->account.user) BT_TRY(bt_format(&link->user, "%s", address->account.user));
  link->account = address->account;
  link->account.user = link->user;
  link->may_sign_in = !bt_oauth_is_overridden(&link->account);
  return bt_http_new(&link->http);
}

bt_status bt_mcp_http_open(const bt_mcp_address *address, bt_mcp_link **out) {
  static const bt_mcp_link_kind kind = {
      .exchange = exchange_message, .close = close_link, .hanging_up_cancels = true};
  http_link *link = calloc(1, sizeof *link);
  if (!link) return bt_out_of_memory();
  link->link.kind = &kind;
  pthread_mutex_init(&link->lock, NULL);
  bt_status status = set_up(link, address);
  if (bt_failed(status))
    close_link(&link->link);
  else
    *out = &link->link;
  return status;
}
