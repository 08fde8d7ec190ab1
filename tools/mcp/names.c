#include "tools/mcp/names.h"

#include "base/text.h"
#include "tools/registry.h"

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool is_name_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' || is_digit(byte);
}

bool bt_mcp_is_identifier(const char *name) {
  return strlen(name) <= BT_MCP_MAX_NAME && bt_is_identifier(bt_span_of(name));
}

bt_status bt_mcp_identifier(const char *name, char **out) {
  if (bt_mcp_is_identifier(name)) return bt_format(out, "%s", name);
  bt_buffer text = {0};
  if (is_digit(*name) || !*name) bt_buffer_char(&text, '_');
  for (size_t at = 0; name[at] && at < BT_MCP_MAX_STEM; at++)
    if (!bt_utf8_continues(name[at])) bt_buffer_char(&text, is_name_byte(name[at]) ? name[at] : '_');
  if (!bt_is_identifier(bt_buffer_span(&text))) bt_buffer_char(&text, '_');
  return bt_buffer_take(&text, out);
}

bt_status bt_mcp_prefix(const char *server, char **out) {
  BT_AUTO_FREE char *identifier = NULL;
  BT_TRY(bt_mcp_identifier(server, &identifier));
  return bt_format(out, "%s%s", identifier, bt_tool_name_is_free(bt_span_of(identifier)) ? "" : "_");
}

static bool is_visible(bt_span character) {
  BT_AUTO_BUFFER bt_buffer shown = {0};
  bt_escape(&shown, character, false);
  return shown.length == character.length;
}

void bt_mcp_write_quoted(bt_buffer *out, bt_span text) {
  bt_buffer_char(out, '"');
  for (size_t at = 0, length; at < text.length; at += length) {
    uint32_t code_point;
    bt_span character = {text.bytes + at, text.length - at};
    character.length = bt_utf8_decode(character, &code_point);
    length = character.length ? character.length : 1;
    if (character.length == 0)
      bt_buffer_format(out, "\\x%02x", (unsigned char)text.bytes[at]);
    else if (code_point == '"' || code_point == '\\')
      bt_buffer_format(out, "\\%c", text.bytes[at]);
    else if (!is_visible(character))
      bt_buffer_format(out, "\\u{%x}", code_point);
    else
      bt_buffer_add(out, character.bytes, character.length);
  }
  bt_buffer_char(out, '"');
}

void bt_mcp_write_key(bt_buffer *out, const char *name) {
  if (bt_mcp_is_identifier(name)) {
    bt_buffer_text(out, name);
    return;
  }
  bt_buffer_char(out, '[');
  bt_mcp_write_quoted(out, bt_span_of(name));
  bt_buffer_char(out, ']');
}
