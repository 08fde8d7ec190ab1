/* The forms of the types that are strings: addresses, URLs, dates and times. */
#include "base/calendar.h"
#include "base/text.h"
#include "base/type_build.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* One word: no space, nothing unseen, and none of `forbidden`. */
static bool is_one_word(bt_span text, const char *forbidden) {
  for (size_t at = 0, length; at < text.length; at += length) {
    uint32_t code_point;
    length = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (!length || code_point == ' ' || bt_is_unseen(code_point)) return false;
  }
  return text.length && !strpbrk(text.bytes, forbidden);
}

/* One bare address, so that it cannot carry a second recipient or a header. */
static bool is_email(bt_span text) {
  const char *sign = strchr(text.bytes, '@');
  return text.length <= 254 && is_one_word(text, ",;:<>()[]\\\"") && sign && sign > text.bytes && sign[1] &&
         sign[1] != '.' && !strchr(sign + 1, '@');
}

static bool is_url(bt_span text) {
  size_t scheme = strspn(text.bytes, LETTERS "0123456789+.-");
  return is_one_word(text, "<>\"") && scheme && strncmp(text.bytes + scheme, "://", 3) == 0 &&
         text.bytes[scheme + 3];
}

/* RFC 5321 also has a quoted name, and an IP address in brackets for a domain. */
static bool is_mailbox(bt_span text) {
  const char *sign = memrchr(text.bytes, '@', text.length), *at = text.bytes;
  if (!sign || sign == at || strlen(at) != text.length) return false;
  if (*at == '"') {
    for (at++; at < sign && *at != '"' && *at >= ' ' && *at <= '~'; at++)
      if (*at == '\\' && at[1] >= ' ' && at[1] <= '~') at++;
    if (*at != '"' || at + 1 != sign) return false;
  } else if (strspn(at, LETTERS "0123456789.!#$%&'*+-/=?^_`{|}~") != (size_t)(sign - at)) {
    return false;
  }
  if (sign[1] != '[') return is_one_word(bt_span_of(sign + 1), ",;:<>()[]\\\"");
  return strcmp(sign + 2 + strspn(sign + 2, LETTERS "0123456789.:"), "]") == 0;
}

/* RFC 3986 needs only a scheme, as in mailto: and urn:. With `spaces`, those after the host are left for the
 * tool to encode. */
static bool is_uri(bt_span text, bool spaces) {
  size_t scheme = strspn(text.bytes, LETTERS "0123456789+.-");
  if (strspn(text.bytes, LETTERS) == 0 || text.bytes[scheme] != ':') return false;
  if (!spaces) return is_one_word(text, "<>\"");
  size_t origin = scheme + strspn(text.bytes + scheme, ":/");
  origin += strcspn(text.bytes + origin, "/?#");
  for (size_t at = 0; at < text.length; at++)
    if ((unsigned char)text.bytes[at] < ' ') return false;
  return is_one_word((bt_span){text.bytes, origin}, "");
}

bool bt_type_has_form(const bt_type *type, bt_span text) {
  bt_moment moment;
  const char *format = bt_json_get_text(type->bounds, "format");
  switch (type->kind) {
  case BT_TYPE_EMAIL: return is_email(text) || (format && is_mailbox(text));
  case BT_TYPE_URL: return format ? is_uri(text, strcmp(format, "iri") == 0) : is_url(text);
  case BT_TYPE_DATE: return bt_moment_read_strictly(text, &moment) && !moment.has_time;
  case BT_TYPE_DATETIME: return bt_moment_read_strictly(text, &moment) && moment.has_time;
  default: return true;
  }
}
