#include "tools/mcp/message.h"
#include <stdio.h>

#define METHOD_NOT_FOUND (-32601)
/* What the official SDKs give for a request that they had passed on, as a gateway does. */
#define CONNECTION_CLOSED (-32000)
#define REQUEST_TIMED_OUT (-32001)

/* We declare no capabilities, so a server may ask for nothing but a sign of life. */
static void answer_request(const char *method, json_t *id, const bt_mcp_receiver *receiver) {
  json_auto_t *answer = strcmp(method, "ping") == 0
                            ? json_pack("{ss sO s{}}", "jsonrpc", "2.0", "id", id, "result")
                            : json_pack("{ss sO s{si ss}}", "jsonrpc", "2.0", "id", id, "error", "code",
                                        METHOD_NOT_FOUND, "message", "Method not found");
  if (answer) receiver->answer(receiver->context, answer);
}

static void deliver(const json_t *message, const bt_mcp_receiver *receiver) {
  const char *method = bt_json_get_text(message, "method");
  json_t *id = json_object_get(message, "id");
  bool failure = json_is_object(json_object_get(message, "error"));
  if (method && (json_is_string(id) || json_is_number(id))) {
    answer_request(method, id, receiver);
  } else if (method) {
    if (strcmp(method, "notifications/tools/list_changed") == 0) receiver->tools_changed(receiver->context);
  } else if (json_is_integer(id) && (failure || json_object_get(message, "result"))) {
    receiver->reply(receiver->context, json_integer_value(id), message);
  } else if (failure && json_object_get(message, "jsonrpc")) {
    receiver->reply(receiver->context, -1, message);
  }
}

bt_status bt_mcp_receive(bt_span text, const bt_mcp_receiver *receiver) {
  json_auto_t *parsed = NULL;
  bt_status status = bt_json_parse(text, &parsed);
  const char *brace = bt_failed(status) ? memchr(text.bytes, '{', text.length) : NULL;
  if (brace && brace != text.bytes) {
    bt_status_free(status);
    status = bt_json_parse((bt_span){brace, text.length - (size_t)(brace - text.bytes)}, &parsed);
  }
  BT_TRY(status);

  for (bt_walk message = {.list = parsed}; bt_walk_next(&message);) deliver(message.value, receiver);
  if (json_is_object(parsed)) deliver(parsed, receiver);
  return BT_OK;
}

bool bt_mcp_reply_is_refusal(const json_t *reply) {
  const json_t *error = json_object_get(reply, "error");
  json_int_t code = json_integer_value(json_object_get(error, "code"));
  if (code == CONNECTION_CLOSED) return !strstr(bt_json_text_at(error, "message"), "Connection closed");
  return json_is_object(error) && code != REQUEST_TIMED_OUT;
}

static bt_status failure_of(const json_t *error) {
  char number[24];
  const char *code = bt_json_get_text(json_object_get(error, "data"), "code");
  snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT,
           json_integer_value(json_object_get(error, "code")));
  return bt_with_code(bt_fail(BT_TOOL, "%.*s (MCP error %s)", BT_MCP_MAX_ERROR_TEXT,
                              bt_json_text_at(error, "message"), number),
                      code ? code : number);
}

bool bt_mcp_is_unknown_method(bt_status status) {
  return bt_failed(status) && status.error->code && strtol(status.error->code, NULL, 10) == METHOD_NOT_FOUND;
}

bt_status bt_mcp_reply_result(const json_t *reply, json_t **out) {
  const json_t *error = json_object_get(reply, "error"), *result = json_object_get(reply, "result");
  if (json_is_object(error)) return failure_of(error);
  if (!json_is_object(result)) return bt_fail(BT_TOOL, "the server's result is not an object");
  *out = bt_json_share(result);
  return BT_OK;
}
