#include "tools/mcp/message.h"

#define METHOD_NOT_FOUND (-32601)
#define MAX_ERROR_TEXT 4000 /* bytes of a server's error that are kept */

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

  size_t index;
  json_t *message;
  json_array_foreach (parsed, index, message) deliver(message, receiver);
  if (json_is_object(parsed)) deliver(parsed, receiver);
  return BT_OK;
}

bt_status bt_mcp_reply_result(const json_t *reply, json_t **out) {
  const json_t *error = json_object_get(reply, "error"), *result = json_object_get(reply, "result");
  if (json_is_object(error))
    return bt_fail(BT_TOOL, "%.*s (MCP error %" JSON_INTEGER_FORMAT ")", MAX_ERROR_TEXT,
                   bt_json_span(json_object_get(error, "message")).bytes,
                   json_integer_value(json_object_get(error, "code")));
  if (!json_is_object(result)) return bt_fail(BT_TOOL, "the server's result is not an object");
  *out = bt_json_share(result);
  return BT_OK;
}

static size_t decoded_size(bt_span base64) {
  while (base64.length > 0 && base64.bytes[base64.length - 1] == '=') base64.length--;
  return base64.length * 3 / 4;
}

static void describe_binary(bt_buffer *out, const char *what, const json_t *holder, const char *key) {
  const char *media_type = bt_json_get_text(holder, "mimeType");
  bt_buffer_format(out, "[%s: %s, %zu bytes]", what, media_type ? media_type : "unknown type",
                   decoded_size(bt_json_span(json_object_get(holder, key))));
}

static void write_block(bt_buffer *out, const json_t *block) {
  const char *type = bt_json_get_text(block, "type");
  const json_t *resource = json_object_get(block, "resource");
  const json_t *text = json_object_get(resource ? resource : block, "text");
  if (json_is_string(text))
    bt_buffer_add(out, json_string_value(text), json_string_length(text));
  else if (resource)
    describe_binary(out, "resource", resource, "blob");
  else if (bt_json_get_text(block, "uri"))
    bt_buffer_format(out, "[link: %s]", bt_json_get_text(block, "uri"));
  else
    describe_binary(out, type ? type : "content", block, "data");
}

static bt_status write_content(const json_t *result, bt_buffer *out) {
  size_t index;
  json_t *block;
  json_array_foreach (json_object_get(result, "content"), index, block) {
    if (index > 0) bt_buffer_char(out, '\n');
    write_block(out, block);
  }
  return bt_buffer_check(out);
}

/* Whether the type describes this value, and not merely an object with none of its fields. */
static bool describes(const bt_type *type, const json_t *value) {
  json_auto_t *conformed = NULL;
  if (type->kind == BT_TYPE_ANY || !bt_succeeded(bt_type_conform(type, value, BT_EXTRAS_DROPPED, &conformed)))
    return false;
  return json_object_size(conformed) > 0 || json_object_size(value) == 0;
}

static bt_status read_text_as(const bt_type *returns, bt_span text, json_t **out) {
  json_auto_t *whole = NULL;
  BT_TRY(bt_json_made(bt_json_string(text), &whole));
  if (describes(returns, whole)) return bt_json_made(bt_steal(&whole), out);
  bt_status status = bt_json_parse(text, out);
  if (!bt_failed(status) || returns->kind != BT_TYPE_ANY)
    return bt_as_kind(bt_within(status, "`returns` needs JSON, and the server's text is not"), BT_TOOL);
  bt_status_free(status);
  return bt_json_made(bt_steal(&whole), out);
}

bt_status bt_mcp_result_value(const json_t *result, const bt_type *returns, json_t **out) {
  const json_t *structured = json_object_get(result, "structuredContent");
  const json_t *flag = json_object_get(result, "isError");
  bool failed = flag && !json_is_false(flag) && !json_is_null(flag);
  if (json_is_null(structured)) structured = NULL;
  if (!failed && structured && (!returns || describes(returns, structured)))
    return bt_json_made(bt_json_share(structured), out);

  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(write_content(result, &text));
  if (failed && text.length == 0) return bt_fail(BT_TOOL, "the tool failed, and did not say why");
  if (failed) return bt_fail(BT_TOOL, "%.*s", MAX_ERROR_TEXT, text.bytes);
  if (structured && text.length == 0) return bt_json_made(bt_json_share(structured), out);
  if (returns) return read_text_as(returns, bt_buffer_span(&text), out);
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}
