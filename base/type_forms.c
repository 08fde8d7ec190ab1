/* The forms of the types that are strings: addresses, URLs, dates and times. */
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

/* Reads `before`, unless that is 0, and then a number of exactly `digits` digits. -1 if they are not there.
 */
static int take_number(const char **at, char before, int digits) {
  const char *next = *at;
  if (before && *next++ != before) return -1;
  int number = 0;
  for (; digits > 0; digits--, next++) {
    if (*next < '0' || *next > '9') return -1;
    number = number * 10 + (*next - '0');
  }
  *at = next;
  return number;
}

static bool take_date(const char **at) {
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  int year = take_number(at, 0, 4), month = take_number(at, '-', 2), day = take_number(at, '-', 2);
  if (year < 0 || month < 1 || month > 12) return false;
  bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return day >= 1 && day <= days[month - 1] + (month == 2 && leap);
}

/* time ::= ('T' | ' ') hh ':' mm [':' ss ['.' digits]] ['Z' | ('+' | '-') hh [[':'] mm]], in either case */
static bool take_time(const char **at) {
  if (**at != ' ' && **at != 'T' && **at != 't') return false;
  int hour = take_number(at, **at, 2), minute = take_number(at, ':', 2);
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || take_number(at, ':', 2) > 60) return false;
  if (take_number(at, '.', 1) >= 0) *at += strspn(*at, "0123456789");
  if (**at == 'Z' || **at == 'z') {
    ++*at;
  } else if (**at == '+' || **at == '-') {
    int offset = take_number(at, **at, 2);
    return offset >= 0 && offset <= 23 && take_number(at, **at == ':' ? ':' : 0, 2) <= 59;
  }
  return true;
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
  const char *at = text.bytes, *format = bt_json_get_text(type->bounds, "format");
  switch (type->kind) {
  case BT_TYPE_EMAIL: return is_email(text) || (format && is_mailbox(text));
  case BT_TYPE_URL: return format ? is_uri(text, strcmp(format, "iri") == 0) : is_url(text);
  case BT_TYPE_DATE: return take_date(&at) && at == text.bytes + text.length;
  case BT_TYPE_DATETIME: return take_date(&at) && take_time(&at) && at == text.bytes + text.length;
  default: return true;
  }
}
