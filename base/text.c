#include "base/text.h"
#include <stdio.h>
#include <utf8proc.h>

#define BLOCK_BYTES 64    /* that are checked at once */
#define LOOK_BACK_BYTES 3 /* that come before a block, and are read with it */

size_t bt_utf8_decode(bt_span text, uint32_t *code_point) {
  if (text.length == 0) return 0;
  const unsigned char *bytes = (const unsigned char *)text.bytes;
  if (bytes[0] < 0x80) {
    *code_point = bytes[0];
    return 1;
  }
  utf8proc_int32_t value;
  utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)text.length, &value);
  if (length <= 0) return 0;
  *code_point = (uint32_t)value;
  return (size_t)length;
}

void bt_utf8_encode(bt_buffer *out, uint32_t code_point) {
  utf8proc_uint8_t bytes[4];
  bt_buffer_add(out, bytes, (size_t)utf8proc_encode_char((utf8proc_int32_t)code_point, bytes));
}

/* Where the valid characters from `at` end, or the first such end that is not before `enough`. */
static size_t pass_characters(bt_span text, size_t at, size_t enough) {
  while (at < text.length && at < enough) {
    uint32_t code_point;
    size_t step = (unsigned char)text.bytes[at] < 0x80
                      ? 1
                      : bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (step == 0) break;
    at += step;
  }
  return at;
}

/* Whether each byte of a block may follow the three before it, by RFC 3629. The loops have a fixed length and
 * no branch, so that the compiler uses vector instructions for them. */
static bool block_is_valid(const unsigned char *block) {
  unsigned char all_bits = block[-1] | block[-2] | block[-3], wrong = 0;
  for (int i = 0; i < BLOCK_BYTES; i++) all_bits |= block[i];
  if (all_bits < 0x80) return true;
  for (int i = 0; i < BLOCK_BYTES; i++) {
    unsigned char byte = block[i], before = block[i - 1];
    unsigned char must_continue = (before >= 0xC0) | (block[i - 2] >= 0xE0) | (block[i - 3] >= 0xF0);
    unsigned char continues = (byte & 0xC0) == 0x80;
    unsigned char overlong =
        ((byte & 0xFE) == 0xC0) | ((before == 0xE0) & (byte < 0xA0)) | ((before == 0xF0) & (byte < 0x90));
    unsigned char surrogate = (before == 0xED) & (byte >= 0xA0);
    unsigned char too_high = (byte > 0xF4) | ((before == 0xF4) & (byte >= 0x90));
    wrong |= (must_continue ^ continues) | overlong | surrogate | too_high;
  }
  return !wrong;
}

static size_t valid_prefix(bt_span text) {
  size_t at = pass_characters(text, 0, LOOK_BACK_BYTES);
  if (at < LOOK_BACK_BYTES) return at;
  while (text.length - at >= BLOCK_BYTES && block_is_valid((const unsigned char *)text.bytes + at))
    at += BLOCK_BYTES;
  /* The last character passed may run on, so it is read again. */
  return pass_characters(text, bt_utf8_length_within(text, at - 1), text.length);
}

bool bt_utf8_valid(bt_span text) { return valid_prefix(text) == text.length; }

void bt_utf8_mend(bt_buffer *out, bt_span text) {
  for (;;) {
    size_t valid = valid_prefix(text);
    bt_buffer_add(out, text.bytes, valid);
    if (valid == text.length) return;
    bt_buffer_text(out, BT_REPLACEMENT_CHARACTER);
    text = (bt_span){text.bytes + valid + 1, text.length - valid - 1};
  }
}

bt_span bt_without_bom(bt_span text) {
  if (text.length < 3 || memcmp(text.bytes, BT_BYTE_ORDER_MARK, 3) != 0) return text;
  return (bt_span){text.bytes + 3, text.length - 3};
}

size_t bt_utf8_length_within(bt_span text, size_t most) {
  if (text.length <= most) return text.length;
  size_t length = most;
  while (length > 0 && bt_utf8_continues(text.bytes[length])) length--;
  return length;
}

bt_span bt_decimal(bt_digits *room, int64_t number) {
  char *end = room->text + sizeof room->text, *first = end;
  uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (number < 0) *--first = '-';
  return (bt_span){first, (size_t)(end - first)};
}

bt_span bt_take_until(bt_span *text, const char *end) {
  const char *found = memmem(text->bytes, text->length, end, strlen(end));
  bt_span taken = {text->bytes, found ? (size_t)(found - text->bytes) : text->length};
  bt_span_skip(text, taken.length + (found ? strlen(end) : 0));
  return taken;
}

bt_span bt_line_around(bt_span text, size_t at) {
  const char *before = memrchr(text.bytes, '\n', at),
             *after = memchr(text.bytes + at, '\n', text.length - at);
  const char *start = before ? before + 1 : text.bytes, *end = after ? after : text.bytes + text.length;
  return (bt_span){start, (size_t)(end - start)};
}

void bt_shorten(bt_buffer *out, bt_span text, size_t longest) {
  if (text.length <= longest) {
    bt_buffer_add(out, text.bytes, text.length);
    return;
  }
  const char *space = memrchr(text.bytes, ' ', longest + 1);
  size_t kept = space ? (size_t)(space - text.bytes) : bt_utf8_length_within(text, longest);
  bt_buffer_add(out, text.bytes, kept);
  bt_buffer_text(out, "...");
}

bool bt_is_unseen(uint32_t code_point) {
  if (code_point < 0xA0) return code_point < 0x20 || code_point >= 0x7F;
  const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)code_point);
  bool reserved_as_invisible = code_point >= 0xE0000 && code_point <= 0xE0FFF;
  return property->ignorable || reserved_as_invisible || property->category == UTF8PROC_CATEGORY_CF ||
         property->category == UTF8PROC_CATEGORY_ZL || property->category == UTF8PROC_CATEGORY_ZP;
}

void bt_escape(bt_buffer *out, bt_span text, bool keep_lines) {
  for (size_t at = 0, step; at < text.length; at += step ? step : 1) {
    uint32_t code_point = 0;
    step = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (step == 0)
      bt_buffer_format(out, "\\x%02X", (unsigned char)text.bytes[at]);
    else if (!bt_is_unseen(code_point) || (keep_lines && (code_point == '\n' || code_point == '\t')))
      bt_buffer_add(out, text.bytes + at, step);
    else if (code_point == '\n')
      bt_buffer_text(out, "\\n");
    else if (code_point == '\t')
      bt_buffer_text(out, "\\t");
    else if (code_point == '\r')
      bt_buffer_text(out, "\\r");
    else
      bt_buffer_format(out, "\\u{%X}", code_point);
  }
}

void bt_escape_for_grammar(bt_buffer *out, bt_span text) {
  for (size_t i = 0; i < text.length; i++) {
    unsigned char byte = (unsigned char)text.bytes[i];
    if (byte == '"' || byte == '\\' || byte < ' ')
      bt_buffer_format(out, "\\x%02X", byte);
    else
      bt_buffer_char(out, (char)byte);
  }
}

/* The C library gives this locale from static storage: it cannot fail, and needs no freeing. */
locale_t bt_c_locale(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }

void bt_number_write(bt_buffer *out, double number) {
  char text[32];
  locale_t previous = uselocale(bt_c_locale());
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, number);
    if (strtod(text, NULL) == number) break;
  }
  uselocale(previous);
  bt_buffer_text(out, text);
  if (!strpbrk(text, ".e")) bt_buffer_text(out, ".0");
}
