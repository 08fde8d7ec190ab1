/* From a request to its handler: the route, the token and its scope. */
#include "server/routes.h"
#include "base/text.h"
#include "server/log.h"

#define MAX_PERSON_BYTES 320
#define OPEN 0 /* no token: these serve nothing of any run's */
#define READERS (SCOPE_RUNS | SCOPE_APPROVALS)
#define ANY_TOKEN (READERS | SCOPE_SANDBOXES | SCOPE_METRICS)

static bt_status route_health(exchange *call) {
  bool draining = call->server->draining;
  json_auto_t *body = json_pack("{ssss}", "status", draining ? "draining" : "ok", "version", bt_version());
  http_reply_json(call->request, draining ? 503 : 200, body);
  return BT_OK;
}

static bt_status route_caller(exchange *call) {
  const caller *who = &call->who;
  json_auto_t *body = NULL;
  BT_TRY(bt_json_made(json_pack("{s:s,s:s?,s:s?,s:b}", "token", who->name, "person", who->person, "user",
                                who->user, "may_decide", (who->scopes & SCOPE_APPROVALS) != 0),
                      &body));
  http_reply_json(call->request, 200, body);
  return BT_OK;
}

static bt_status route_metrics(exchange *call) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  metrics_write(&call->server->metrics, call->server->activity_count, &text);
  BT_TRY(bt_buffer_check(&text));
  http_reply(call->request, 200, "text/plain; version=0.0.4; charset=utf-8", bt_buffer_span(&text));
  return BT_OK;
}

typedef struct {
  const char *method, *path;
  unsigned scopes; /* any one of them will do */
  route_handler *handle;
} route;

static const route routes[] = {
    {"POST", "/v1/runs", SCOPE_RUNS, route_start_run},
    {"GET", "/v1/runs", READERS, route_list_runs},
    {"GET", "/v1/runs/{id}", READERS, route_get_run},
    {"GET", "/v1/runs/{id}/details", READERS, route_run_details},
    {"GET", "/v1/runs/{id}/graph", READERS, route_run_graph},
    {"GET", "/v1/runs/{id}/timeline", READERS, route_run_timeline},
    {"GET", "/v1/runs/{id}/events", READERS, route_run_events},
    {"POST", "/v1/runs/{id}/cancel", READERS, route_cancel_run},
    {"POST", "/v1/runs/{id}/resume", READERS, route_resume_run},
    {"POST", "/v1/runs/{id}/claim", SCOPE_RUNS, route_claim_call},
    {"POST", "/v1/runs/{id}/outcome", SCOPE_RUNS, route_give_outcome},
    {"POST", "/v1/approvals/{id}/approve", SCOPE_APPROVALS, route_approve},
    {"POST", "/v1/approvals/{id}/reject", SCOPE_APPROVALS, route_reject},
    {"POST", "/v1/chat/completions", SCOPE_RUNS, route_chat},
    {"POST", "/v1/responses", SCOPE_RUNS, route_responses},
    {"POST", "/v1/messages", SCOPE_RUNS, route_messages},
    {"GET", "/v1/models", SCOPE_RUNS, route_models},
    {"POST", "/guard/v1/chat/completions", SCOPE_RUNS, route_guard_chat},
    {"POST", "/guard/v1/responses", SCOPE_RUNS, route_guard_responses},
    {"POST", "/guard/v1/messages", SCOPE_RUNS, route_guard_messages},
    {"POST", "/guard/v1/messages/count_tokens", SCOPE_RUNS, route_guard_count_tokens},
    {"GET", "/guard/v1/models", SCOPE_RUNS, route_guard_models},
    {"POST", "/v1/sandboxes", SCOPE_SANDBOXES, route_create_sandbox},
    {"POST", "/v1/sandboxes/{id}/actions", SCOPE_SANDBOXES, route_act_in_sandbox},
    {"DELETE", "/v1/sandboxes/{id}", SCOPE_SANDBOXES, route_destroy_sandbox},
    {"GET", "/v1/caller", ANY_TOKEN, route_caller},
    {"GET", "/metrics", SCOPE_METRICS, route_metrics},
    {"GET", "/healthz", OPEN, route_health},
    {"GET", "/openapi.json", OPEN, route_openapi},
    {"GET", "/", OPEN, route_page},
    {"GET", "/page/{id}", OPEN, route_page},
};

static bool path_matches(const char *pattern, const char *path, char id[ROUTE_MAX_ID + 1]) {
  static const char id_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  *id = '\0';
  const char *hole = strchr(pattern, '{');
  if (!hole) return !strcmp(pattern, path);
  size_t before = (size_t)(hole - pattern);
  if (strncmp(pattern, path, before)) return false;
  size_t length = strspn(path + before, id_characters);
  if (!length || length > ROUTE_MAX_ID || strcmp(hole + strlen("{id}"), path + before + length)) return false;
  *(char *)mempcpy(id, path + before, length) = '\0';
  return true;
}

static const route *find_route(exchange *call) {
  const char *method = http_method(call->request), *path = http_path(call->request);
  if (!strcmp(method, "HEAD")) method = "GET";
  BT_AUTO_BUFFER bt_buffer allowed = {0};
  for (const route *each = routes; each < routes + BT_COUNT(routes); each++) {
    if (!path_matches(each->path, path, call->id)) continue;
    if (!strcmp(each->method, method)) return each;
    bt_buffer_format(&allowed, "%s%s", allowed.length ? ", " : "", each->method);
  }
  if (allowed.length) {
    http_reply_error(call->request, 405, "usage", "this path takes %s", allowed.bytes);
    http_reply_header(call->request, "Allow", allowed.bytes);
  } else {
    http_reply_error(call->request, 404, "missing", "there is no such path; /openapi.json lists them");
  }
  return NULL;
}

static const char *scope_wanted(unsigned scopes) {
  if (scopes == SCOPE_APPROVALS) return "\"approvals\", which BACTRIAN_APPROVER_TOKEN has";
  if (scopes == SCOPE_SANDBOXES) return "\"sandboxes\", which BACTRIAN_SANDBOX_TOKEN has";
  if (scopes == SCOPE_METRICS) return "\"metrics\", which BACTRIAN_TOKEN has";
  return "\"runs\", which BACTRIAN_TOKEN has";
}

/* A sign-in proxy vouches for the name in its header, and its token shows that it is the proxy. */
static bool learn_person(exchange *call) {
  if (!call->who.person_header) return true;
  const char *name = http_sole_header(call->request, call->who.person_header);
  if (!name || !*name || strlen(name) > MAX_PERSON_BYTES || !bt_utf8_valid(bt_span_of(name))) return false;
  call->who.person = name;
  return true;
}

/* The route that the caller may use, or NULL after a refusal. */
static const route *authorize(exchange *call) {
  const route *found = find_route(call);
  if (found && strstr(found->path, "/v1/messages")) http_type_errors(call->request);
  if (!found || found->scopes == OPEN) return found;
  const char *token = http_bearer(call->request);
  if (!token) token = http_header(call->request, "x-api-key"); /* where Anthropic's clients put it */
  if (!tokens_find(&call->server->tokens, token, &call->who)) {
    http_reply_error(call->request, 401, "unauthorized",
                     "send a valid token, as \"Authorization: Bearer TOKEN\"");
    http_reply_header(call->request, "WWW-Authenticate", "Bearer");
  } else if (!learn_person(call)) {
    http_reply_error(call->request, 403, "forbidden",
                     "the sign-in proxy must name the person, in one %s header", call->who.person_header);
  } else if (!(call->who.scopes & found->scopes)) {
    http_reply_error(call->request, 403, "forbidden", "this needs the scope %s", scope_wanted(found->scopes));
  } else if (http_is_cross_site(call->request)) {
    http_reply_error(call->request, 403, "forbidden", "a page on another site cannot use this API");
  } else {
    return found;
  }
  return NULL;
}

static int code_for(bt_kind kind) {
  switch (kind) {
  case BT_USAGE:
  case BT_SYNTAX:
  case BT_CHECK:
  case BT_LIMIT: return 400;
  case BT_REJECTED: return 403;
  case BT_MISSING: return 404;
  case BT_CONFLICT: return 409;
  case BT_STATE: return 503;
  default: return 500;
  }
}

static void conclude(exchange *call, bt_status status) {
  if (bt_failed(status) && !http_reply_code(call->request)) {
    int code = code_for(status.error->kind);
    http_reply_error(call->request, code, bt_kind_name(status.error->kind), "%s", status.error->message);
    if (code >= 500)
      log_line("%s %s: %s", http_method(call->request), http_path(call->request), status.error->message);
  }
  bt_status_free(status);
  metrics_count_reply(&call->server->metrics, http_reply_code(call->request));
  caller_free(&call->who);
}

void routes_admit(void *context, http_request *request) {
  exchange call = {.server = context, .request = request};
  authorize(&call);
  conclude(&call, BT_OK);
}

void routes_handle(void *context, http_request *request) {
  exchange call = {.server = context, .request = request};
  const route *found = authorize(&call);
  conclude(&call, found ? found->handle(&call) : BT_OK);
}
