#include "tools/mcp/mirror.h"

#include "base/media.h"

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
  json_auto_t *encoded = bt_base64_string(text);
  if (!encoded) return bt_out_of_memory();
  return bt_json_set(headers, name, bt_json_format("=?base64?%s?=", json_string_value(encoded)));
}

/* Arguments that the schema marks with x-mcp-header are repeated as headers, for routers to read. */
static bt_status mirror_arguments(json_t *headers, const json_t *schema, const json_t *arguments) {
  for (bt_walk property = {.object = json_object_get(schema, "properties")}; bt_walk_next(&property);) {
    const json_t *value = json_object_get(arguments, property.key.bytes);
    const char *suffix = bt_json_get_text(property.value, "x-mcp-header");
    if (json_is_object(value)) {
      BT_TRY(mirror_arguments(headers, property.value, value));
    } else if (suffix && value && !json_is_null(value) && !json_is_array(value)) {
      BT_AUTO_FREE char *header = NULL;
      if (strpbrk(suffix, ": ")) return bt_fail(BT_TOOL, "the tool's x-mcp-header is not a header name");
      BT_TRY(bt_format(&header, "Mcp-Param-%s", suffix));
      BT_TRY(set_encoded(headers, header, value));
    }
  }
  return BT_OK;
}

bt_status bt_mcp_mirror(json_t *headers, const bt_mcp_request *request) {
  const json_t *params = json_object_get(request->message, "params");
  BT_TRY(set_encoded(headers, "Mcp-Method", json_object_get(request->message, "method")));
  if (json_object_get(params, "uri")) return set_encoded(headers, "Mcp-Name", json_object_get(params, "uri"));
  if (!request->delivery) return BT_OK;
  BT_TRY(set_encoded(headers, "Mcp-Name", json_object_get(params, "name")));
  return mirror_arguments(headers, request->delivery->schema, json_object_get(params, "arguments"));
}
