#include "taint/name.h"
#include "base/text.h"

/* Outside ASCII, these blocks hold the signs that some programs fold to '@', '/', '%' or a space. */
static bool is_wide_letter(uint32_t code_point) {
  bool signs = code_point < 0xC0 || (code_point >= 0x2000 && code_point < 0x3040) ||
               (code_point >= 0xFE00 && code_point < 0x10000);
  return !signs && !bt_is_unseen(code_point);
}

static bool is_alphanumeric(uint32_t code_point) {
  return (code_point >= '0' && code_point <= '9') || (code_point >= 'a' && code_point <= 'z') ||
         (code_point >= 'A' && code_point <= 'Z') || is_wide_letter(code_point);
}

/* Whether `text` is made of letters, digits and `signs`, and is not empty. */
static bool is_word(bt_span text, const char *signs) {
  for (size_t at = 0, length; at < text.length; at += length) {
    uint32_t code_point;
    length = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (length == 0 || code_point == 0) return false;
    if (!is_alphanumeric(code_point) && !(length == 1 && strchr(signs, text.bytes[at]))) return false;
  }
  return text.length > 0;
}

bool bt_name_is_wildcard(bt_span name) { return name.length > 2 && memcmp(name.bytes, "*@", 2) == 0; }

/* From the '@' on, if `name` is a plain address or a wildcard. Otherwise empty. */
static bt_span ending_of(bt_span name) {
  const char *sign =
      name.length && name.length <= BT_MAX_ADDRESS ? memchr(name.bytes, '@', name.length) : NULL;
  if (!sign) return bt_span_of("");
  bt_span mailbox = {name.bytes, (size_t)(sign - name.bytes)};
  bt_span domain = {sign + 1, name.length - mailbox.length - 1};
  bool plain = (bt_name_is_wildcard(name) || is_word(mailbox, "._-+'&")) && is_word(domain, "._-");
  return plain ? (bt_span){sign, domain.length + 1} : bt_span_of("");
}

static void copy_in_lower_case(bt_span text, char *out) {
  for (size_t i = 0; i < text.length; i++) {
    char byte = text.bytes[i];
    out[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
  }
}

bt_span bt_name_folded(bt_span name, bt_name_space *space) {
  if (ending_of(name).length == 0) return name;
  copy_in_lower_case(name, space->bytes);
  return (bt_span){space->bytes, name.length};
}

bt_span bt_name_wildcard(bt_span name, bt_name_space *space) {
  bt_span ending = ending_of(name);
  if (ending.length == 0) return ending;
  space->bytes[0] = '*';
  copy_in_lower_case(ending, space->bytes + 1);
  return (bt_span){space->bytes, 1 + ending.length};
}

bool bt_names_are_same(bt_span a, bt_span b) {
  bt_name_space first, second;
  return a.length == b.length && bt_span_compare(bt_name_folded(a, &first), bt_name_folded(b, &second)) == 0;
}
