#include "server/mcp/service.h"

#include "server/http.h"
#include "server/mcp/assistant.h"

#define MAX_BATCH 100
#define NEWEST_WITH_HANDSHAKE "2025-11-25"

static const char *const versions[] = {MCP_STATELESS_VERSION, NEWEST_WITH_HANDSHAKE, "2025-06-18",
                                       "2025-03-26", "2024-11-05"};

bool mcp_knows_version(const char *version) {
  for (size_t index = 0; version && index < BT_COUNT(versions); index++)
    if (strcmp(version, versions[index]) == 0) return true;
  return false;
}

static json_t *version_list(void) {
  json_t *list = json_array();
  for (size_t index = 0; index < BT_COUNT(versions); index++)
    json_array_append_new(list, json_string(versions[index]));
  return list;
}

json_t *mcp_error(const json_t *id, int code, const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&text, format, arguments);
  va_end(arguments);
  return json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", id, "error", "code", code, "message",
                   bt_json_string(bt_buffer_span(&text)));
}

static json_t *identity(void) { return json_pack("{ss ss}", "name", "bactrian", "version", bt_version()); }

static bt_status initialize(mcp_request *request, const json_t *params, json_t **out) {
  (void)request;
  const char *wanted = bt_json_get_text(params, "protocolVersion");
  bool agreed = mcp_knows_version(wanted) && strcmp(wanted, MCP_STATELESS_VERSION) != 0;
  return bt_json_made(json_pack("{ss s{s{}} so ss}", "protocolVersion",
                                agreed ? wanted : NEWEST_WITH_HANDSHAKE, "capabilities", "tools",
                                "serverInfo", identity(), "instructions", mcp_instructions),
                      out);
}

static bt_status discover(mcp_request *request, const json_t *params, json_t **out) {
  (void)request, (void)params;
  return bt_json_made(json_pack("{so s{s{}} ss}", "supportedVersions", version_list(), "capabilities",
                                "tools", "instructions", mcp_instructions),
                      out);
}

static bt_status acknowledge(mcp_request *request, const json_t *params, json_t **out) {
  (void)request, (void)params;
  return bt_json_made(json_object(), out);
}

typedef struct {
  const char *name;
  bt_status (*handle)(mcp_request *request, const json_t *params, json_t **out);
  bool stateless; /* it is in the stateless revision too */
  bool cacheable;
} method;

/* Nothing here approves a call. */
static const method methods[] = {
    {"initialize", initialize, .stateless = false},
    {"ping", acknowledge, .stateless = false},
    {"server/discover", discover, .stateless = true, .cacheable = true},
    {"tools/list", mcp_list_tools, .stateless = true, .cacheable = true},
    {"tools/call", mcp_call_tool, .stateless = true},
};

static const method *find_method(const char *name, bool stateless) {
  for (size_t index = 0; index < BT_COUNT(methods); index++) {
    const method *each = &methods[index];
    if (strcmp(name, each->name) == 0 && (each->stateless || !stateless)) return each;
  }
  return NULL;
}

static bt_status add_stateless_fields(json_t *result, bool cacheable) {
  BT_TRY(bt_json_set(result, "resultType", json_string("complete")));
  BT_TRY(bt_json_set(result, "_meta", json_pack("{so}", "io.modelcontextprotocol/serverInfo", identity())));
  if (!cacheable) return BT_OK;
  BT_TRY(bt_json_set(result, "ttlMs", json_integer(0)));
  return bt_json_set(result, "cacheScope", json_string("private"));
}

static json_t *refuse_version(const json_t *id, const json_t *version) {
  json_t *reply = mcp_error(id, MCP_UNSUPPORTED_VERSION, "Unsupported protocol version");
  json_object_set_new(json_object_get(reply, "error"), "data",
                      json_pack("{so sO}", "supported", version_list(), "requested", version));
  return reply;
}

static json_t *dispatch(mcp_request *request, const json_t *id, const char *name, const json_t *params) {
  const json_t *version = json_object_get(json_object_get(params, "_meta"), MCP_VERSION_KEY);
  const char *stated = json_string_value(version);
  if (version && !mcp_knows_version(stated)) return refuse_version(id, version);
  bool stateless = stated && strcmp(stated, MCP_STATELESS_VERSION) == 0;
  const method *method = find_method(name, stateless);
  if (!method) return mcp_error(id, MCP_METHOD_NOT_FOUND, "Method not found");
  if (request->over_limit)
    return mcp_error(id, MCP_INTERNAL_ERROR, "%d requests are under way already", MCP_MAX_REQUESTS);

  json_auto_t *result = NULL;
  bt_status status = method->handle(request, params, &result);
  if (!bt_failed(status) && (stateless || method->handle == discover))
    status = add_stateless_fields(result, method->cacheable);
  if (!bt_failed(status)) return json_pack("{ss sO sO}", "jsonrpc", "2.0", "id", id, "result", result);
  json_t *reply = status.error->kind == BT_USAGE
                      ? mcp_error(id, MCP_INVALID_PARAMS, "%s", status.error->message)
                      : mcp_error(id, MCP_INTERNAL_ERROR, "Internal error");
  bt_status_free(status);
  return reply;
}

static void cancel(const mcp_request *asking, const json_t *params) {
  const json_t *id = json_object_get(params, "requestId");
  const char *reason = bt_json_text_at(params, "reason");
  pthread_mutex_lock(&asking->service->lock);
  for (mcp_request *each = asking->service->requests; each; each = each->next) {
    if (strcmp(each->session, asking->session) != 0 || !json_equal(json_object_get(each->message, "id"), id))
      continue;
    each->cancelled = true;
    each->timed_out = strcasestr(reason, "timed out") || strcasestr(reason, "timeout");
  }
  pthread_cond_broadcast(&asking->service->changed);
  pthread_mutex_unlock(&asking->service->lock);
}

static json_t *answer_one(mcp_request *request, const json_t *message) {
  const json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
  const char *name = bt_json_get_text(message, "method");
  bool sound_id = json_is_string(id) || json_is_integer(id);
  if (!name && (json_object_get(message, "result") || json_object_get(message, "error"))) return NULL;
  if (!name || (id && !sound_id) || !bt_span_is(bt_json_span_at(message, "jsonrpc"), "2.0"))
    return mcp_error(sound_id ? id : NULL, MCP_INVALID_REQUEST, "Not a JSON-RPC 2.0 request");
  request->progress_token = mcp_progress_token(message);
  if (id) return dispatch(request, id, name, params);
  if (strcmp(name, "notifications/cancelled") == 0) cancel(request, params);
  return NULL;
}

static json_t *answer_batch(mcp_request *request) {
  size_t count = json_array_size(request->message);
  if (count == 0 || count > MAX_BATCH)
    return mcp_error(NULL, MCP_INVALID_REQUEST, "A batch holds from 1 to %d messages", MAX_BATCH);
  json_auto_t *replies = json_array();
  for (bt_walk message = {.list = request->message}; bt_walk_next(&message);)
    json_array_append_new(replies, answer_one(request, message.value));
  return json_array_size(replies) > 0 ? bt_steal(&replies) : NULL;
}

void mcp_accept(mcp_request *request) {
  mcp_service *service = request->service;
  size_t count = 0;
  pthread_mutex_lock(&service->lock);
  for (const mcp_request *each = service->requests; each; each = each->next) count++;
  request->over_limit = count >= MCP_MAX_REQUESTS;
  request->next = service->requests;
  service->requests = request;
  pthread_mutex_unlock(&service->lock);
}

const json_t *mcp_progress_token(const json_t *message) {
  const json_t *metadata = json_object_get(json_object_get(message, "params"), "_meta");
  const json_t *token = json_object_get(metadata, "progressToken");
  return json_is_string(token) || json_is_number(token) ? token : NULL;
}

json_t *mcp_answer(mcp_request *request) {
  json_t *reply =
      json_is_array(request->message) ? answer_batch(request) : answer_one(request, request->message);
  pthread_mutex_lock(&request->service->lock);
  mcp_request **slot = &request->service->requests;
  while (*slot != request) slot = &(*slot)->next;
  *slot = request->next;
  pthread_mutex_unlock(&request->service->lock);
  return reply;
}
