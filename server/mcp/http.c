/* The MCP server over Streamable HTTP, at /mcp. A reply is plain JSON, unless progress is asked for. */
#include "server/http.h"
#include "server/log.h"
#include "server/mcp/runs.h"
#include "server/mcp/stream.h"
#include <signal.h>
#include <sodium.h>

#define DRAIN_MS 30000

typedef struct {
  mcp_service *service;
  const char *token;
} endpoint;

/* Takes `reply`. */
static void send_json(http_request *request, int code, json_t *reply) {
  http_reply_json(request, code, reply);
  json_decref(reply);
}

/* Whether HOST or HOST:PORT names this machine in a way that no DNS answer can. */
static bool is_loopback(const char *authority) {
  static const char *const hosts[] = {"localhost", "127.0.0.1", "[::1]"};
  for (size_t index = 0; authority && index < BT_COUNT(hosts); index++) {
    size_t length = strlen(hosts[index]);
    if (strncmp(authority, hosts[index], length) != 0) continue;
    const char *port = authority + length;
    if (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")])) return true;
  }
  return false;
}

static bool is_token(const char *given, const char *token) {
  char given_digest[BT_DIGEST_SIZE], token_digest[BT_DIGEST_SIZE];
  bt_digest(bt_span_of(given ? given : ""), given_digest);
  bt_digest(bt_span_of(token), token_digest);
  return sodium_memcmp(given_digest, token_digest, BT_DIGEST_SIZE) == 0;
}

static void admit(void *context, http_request *request) {
  const endpoint *endpoint = context;
  if (http_is_cross_site(request) || (!endpoint->token && !is_loopback(http_header(request, "Host")))) {
    send_json(request, 403,
              mcp_error(NULL, MCP_INVALID_REQUEST, "The request's Origin or Host is not this server"));
  } else if (endpoint->token && !is_token(http_bearer(request), endpoint->token)) {
    send_json(request, 401,
              mcp_error(NULL, MCP_INVALID_REQUEST, "Send BACTRIAN_MCP_TOKEN as a bearer token"));
    http_reply_header(request, "WWW-Authenticate", "Bearer");
  } else if (strcmp(http_path(request), "/mcp") != 0) {
    send_json(request, 404, mcp_error(NULL, MCP_INVALID_REQUEST, "The endpoint is /mcp"));
  } else if (strcmp(http_method(request), "POST") != 0) {
    send_json(request, 405, mcp_error(NULL, MCP_INVALID_REQUEST, "Only POST is served"));
    http_reply_header(request, "Allow", "POST");
  }
}

static bool header_is(const http_request *request, const char *name, const json_t *value) {
  const char *header = http_header(request, name);
  return header && bt_span_is(bt_json_span(value), header);
}

static const json_t *stated_version(const json_t *message) {
  return json_object_get(json_object_get(json_object_get(message, "params"), "_meta"), MCP_VERSION_KEY);
}

/* The reply that refuses the request's headers, or NULL if they are sound. */
static json_t *check_headers(const http_request *request, const json_t *message) {
  const json_t *id = json_object_get(message, "id"), *method = json_object_get(message, "method");
  const char *version = http_header(request, "MCP-Protocol-Version");
  bool stateless = stated_version(message) || (id && version && strcmp(version, MCP_STATELESS_VERSION) == 0);
  if (!stateless) {
    if (!version || mcp_knows_version(version)) return NULL;
    return mcp_error(id, MCP_INVALID_REQUEST, "Unsupported MCP-Protocol-Version");
  }
  if (header_is(request, "MCP-Protocol-Version", stated_version(message)) &&
      header_is(request, "Mcp-Method", method) &&
      (!bt_span_is(bt_json_span(method), "tools/call") ||
       header_is(request, "Mcp-Name", json_object_get(json_object_get(message, "params"), "name"))))
    return NULL;
  return mcp_error(id, MCP_HEADER_MISMATCH,
                   "MCP-Protocol-Version, Mcp-Method and Mcp-Name must match the body");
}

static int code_of(const json_t *message, const json_t *reply) {
  json_int_t error = json_integer_value(json_object_get(json_object_get(reply, "error"), "code"));
  if (error == MCP_METHOD_NOT_FOUND && stated_version(message)) return 404;
  return error == MCP_INVALID_REQUEST || error == MCP_UNSUPPORTED_VERSION ? 400 : 200;
}

/* A request in a revision that we refuse needs its own HTTP status, which a stream cannot give. */
static bool wants_progress(const http_request *request, const json_t *message) {
  const char *accepted = http_header(request, "Accept");
  const json_t *version = stated_version(message);
  return mcp_progress_token(message) && json_object_get(message, "id") && accepted &&
         strstr(accepted, "text/event-stream") &&
         bt_span_is(bt_json_span_at(message, "method"), "tools/call") &&
         (!version || mcp_knows_version(json_string_value(version)));
}

static void answer(mcp_service *service, http_request *request, json_t *message) {
  const char *session = http_header(request, "Mcp-Session-Id");
  mcp_request accepted = {.service = service, .session = session ? session : "", .message = message};
  char new_session[33];
  if (wants_progress(request, message) && mcp_reply_as_stream(&accepted, request)) return;
  mcp_accept(&accepted);
  json_t *reply = mcp_answer(&accepted);
  if (reply)
    send_json(request, code_of(message, reply), reply);
  else
    http_reply(request, 202, "text/plain", bt_span_of(""));
  /* A session holds nothing. It only keeps one client's cancellations from another's requests. */
  if (bt_span_is(bt_json_span_at(message, "method"), "initialize") &&
      bt_succeeded(bt_random_hex(new_session, sizeof new_session)))
    http_reply_header(request, "Mcp-Session-Id", new_session);
}

static void handle(void *context, http_request *request) {
  json_auto_t *message = NULL;
  bt_status status = bt_json_parse(http_body(request), &message);
  json_t *refusal = bt_failed(status) ? mcp_error(NULL, MCP_PARSE_ERROR, "%s", status.error->message)
                                      : check_headers(request, message);
  if (refusal || bt_failed(status))
    send_json(request, 400, refusal);
  else
    answer(((const endpoint *)context)->service, request, message);
  bt_status_free(status);
}

bt_status mcp_serve_http(mcp_service *service, const char *listen, const char *token) {
  endpoint endpoint = {service, token};
  http_server *server = NULL;
  sigset_t stops;
  int signal;
  bool is_only_a_port = listen[strspn(listen, "0123456789")] == '\0'; /* which is on loopback */
  if (!token && !is_loopback(listen) && !is_only_a_port)
    return bt_fail(BT_USAGE, "--no-token is only for 127.0.0.1, [::1] or localhost");
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops, NULL);
  BT_TRY(http_start(&(http_options){.listen = listen,
                                    .max_body = MCP_MAX_MESSAGE,
                                    .admit = admit,
                                    .handle = handle,
                                    .context = &endpoint},
                    &server));
  log_line("serving MCP at http://%s/mcp", http_address(server));
  sigwait(&stops, &signal);
  bt_deadline drained = bt_deadline_within((bt_deadline){0}, DRAIN_MS);
  http_drain(server, drained);
  mcp_runs_finish(service, drained);
  http_free(server);
  mcp_runs_finish(service, drained); /* One that a last request started. */
  return BT_OK;
}
