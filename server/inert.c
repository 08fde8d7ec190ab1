#include "server/inert.h"
#include <strings.h>

static bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }
static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static bool is_one_of(char byte, const char *set) { return byte && strchr(set, byte); }
static bool is_host_byte(char byte) {
  return is_letter(byte) || is_digit(byte) || (byte & 0x80) || is_one_of(byte, ".-_%");
}
static char byte_at(bt_span text, size_t at) { return at < text.length ? text.bytes[at] : '\0'; }

/* Whether a renderer that finds links in plain text would take the name from `start` to `end` for a host:
 * it follows "//", has "www." in it, or has a path, query or port after something like a top-level domain. */
static bool looks_like_host(bt_span text, size_t start, size_t end) {
  if (start >= 2 && text.bytes[start - 1] == '/' && text.bytes[start - 2] == '/') return true;
  for (size_t at = start; at + 4 < end; at++)
    if (!strncasecmp(text.bytes + at, "www.", 4)) return true;
  char after = byte_at(text, end), then = byte_at(text, end + 1);
  bool goes_on = after == '/' || (after == ':' && is_digit(then)) ||
                 (is_one_of(after, "?#") && then && !is_one_of(then, " \n\"\\"));
  return goes_on && !is_digit(text.bytes[end - 1]);
}

/* Whether a semicolon after this text would end a character reference, such as &#58; or &colon; */
static bool ends_in_reference(bt_span text) {
  size_t at = text.length;
  while (at > 0 && (is_letter(text.bytes[at - 1]) || is_digit(text.bytes[at - 1]))) at--;
  if (at == text.length) return false;
  if (at > 0 && text.bytes[at - 1] == '#') at--;
  return at > 0 && text.bytes[at - 1] == '&';
}

/* Appends one byte, unless with what came before it would complete a link, a link's definition or a tag. This
 * goes by what was written, since the brackets added here could be made part of a link too. Some renderers
 * look for links after they have decoded references and escapes, so those are kept from being decoded. */
static void write_byte(bt_buffer *out, char byte, bool is_json) {
  char before = out->length ? out->bytes[out->length - 1] : '\0';
  if ((before == ']' && is_one_of(byte, "(:")) || (byte == ';' && ends_in_reference(bt_buffer_span(out))))
    bt_buffer_text(out, is_json ? "\\\\" : "\\");
  if (before == '\\' && !is_json && is_one_of(byte, ":/.")) bt_buffer_char(out, ' ');
  if (before == '<' && (is_letter(byte) || is_one_of(byte, "/!?@#"))) bt_buffer_char(out, ' ');
  bt_buffer_char(out, byte);
}

void inert_write(bt_buffer *out, bt_span text, bool is_json) {
  size_t name_end = 0;
  bool in_host = false;
  for (size_t at = 0; at < text.length; at++) {
    char byte = text.bytes[at];
    if (at >= name_end) {
      for (name_end = at; is_host_byte(byte_at(text, name_end));) name_end++;
      in_host = name_end > at && looks_like_host(text, at, name_end);
    }
    if (byte == ':' && byte_at(text, at + 1) == '/' && byte_at(text, at + 2) == '/')
      bt_buffer_text(out, "[:]");
    else if (byte == '.' && in_host && at + 1 < name_end)
      bt_buffer_text(out, "[.]");
    else
      write_byte(out, byte, is_json);
  }
}
