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

/* ---- Links that may stay ---- */

#define HOST_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-."
#define PATH_BYTES HOST_BYTES "_~/?#=&%+"
#define MAX_CLOSING_MARKS 8

bt_status inert_check_hosts(const json_t *hosts) {
  for (bt_walk host = {.of = hosts}; bt_walk_next(&host);) {
    const char *given = json_string_value(host.value), *name = strncmp(given, "*.", 2) ? given : given + 2;
    if (!*name || *name == '.' || name[strspn(name, HOST_BYTES)])
      return bt_fail(BT_CONFIG, "\"%.80s\" is no host, such as \"docs.example.com\" or \"*.example.com\"",
                     given);
  }
  return BT_OK;
}

static bool is_listed(bt_span name, const json_t *hosts) {
  for (bt_walk host = {.of = hosts}; bt_walk_next(&host);) {
    bt_span wanted = bt_json_span(host.value);
    bool is_suffix = wanted.bytes[0] == '*';
    if (is_suffix) wanted = (bt_span){wanted.bytes + 1, wanted.length - 1};
    bool fits = is_suffix ? name.length > wanted.length : name.length == wanted.length;
    if (fits && !strncasecmp(name.bytes + name.length - wanted.length, wanted.bytes, wanted.length))
      return true;
  }
  return false;
}

static size_t end_of_run(bt_span text, size_t at, const char *set) {
  while (is_one_of(byte_at(text, at), set)) at++;
  return at;
}

static bool has_at(bt_span text, size_t at, const char *wanted) {
  return text.length - at >= strlen(wanted) && !strncasecmp(text.bytes + at, wanted, strlen(wanted));
}

/* Whether only punctuation is left of this word, so that no renderer can read a longer host. */
static bool ends_word(bt_span text, size_t at) {
  for (size_t marks = 0; marks < MAX_CLOSING_MARKS && is_one_of(byte_at(text, at), ".,;:!?)\"'*"); marks++)
    at++;
  return at == text.length || is_one_of(text.bytes[at], " \t\r\n");
}

/* The end of the URL at `start`, if it is on a listed host, and else `start`. */
static size_t end_of_listed_url(bt_span text, size_t start, const json_t *hosts) {
  if (!json_array_size(hosts) || (!has_at(text, start, "https://") && !has_at(text, start, "http://")))
    return start;
  size_t host = start + strlen(has_at(text, start, "https") ? "https://" : "http://");
  size_t end = end_of_run(text, host, HOST_BYTES);
  while (end > host && text.bytes[end - 1] == '.') end--;
  if (!is_listed((bt_span){text.bytes + host, end - host}, hosts)) return start;
  if (byte_at(text, end) == ':' && is_digit(byte_at(text, end + 1)))
    end = end_of_run(text, end + 1, "0123456789");
  if (byte_at(text, end) != '/') return ends_word(text, end) ? end : start;
  /* The path stops before anything in it that could be a link of its own. */
  while (is_one_of(byte_at(text, end), PATH_BYTES) && !has_at(text, end, "//") && !has_at(text, end, "www."))
    end++;
  return end;
}

/* ---- Writing ---- */

void inert_write(bt_buffer *out, bt_span text, bool is_json) { inert_write_linked(out, text, is_json, NULL); }

void inert_write_linked(bt_buffer *out, bt_span text, bool is_json, const json_t *hosts) {
  /* Which bracket closes an image's text is hard to tell, so where one may begin, no link keeps its text. */
  bool may_have_image =
      hosts && (memmem(text.bytes, text.length, "![", 2) || memchr(bt_buffer_string(out), '!', out->length));
  size_t name_end = 0;
  bool in_host = false;
  for (size_t at = 0; at < text.length; at++) {
    char byte = text.bytes[at];
    bool opens = byte == '(';
    if (opens || at == 0 || is_one_of(text.bytes[at - 1], " \t\r\n\"[")) {
      size_t end = end_of_listed_url(text, at + opens, hosts);
      if (end > at + opens) {
        if (opens && (may_have_image || byte_at(text, end) != ')'))
          write_byte(out, text.bytes[at++], is_json);
        bt_buffer_add(out, text.bytes + at, end - at);
        at = end - 1;
        continue;
      }
    }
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
