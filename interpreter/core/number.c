#include "interpreter/core/number.h"
#include "base/text.h"
#include <math.h>
#include <stdio.h>

/* Lua refuses a longer float only in some locales. This is above the 767 digits that can matter to a double.
 */
#define MAX_FLOAT_LENGTH 1100

static const bt_numeral not_a_number = {.kind = BT_NOT_A_NUMBER};

static bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

/* 36 for a byte that is a digit in no base. */
static unsigned digit_value(char byte) {
  if (byte >= '0' && byte <= '9') return (unsigned)(byte - '0');
  unsigned letter = (unsigned)(byte | 0x20) - 'a';
  return letter < 26 ? letter + 10 : 36;
}

/* Drops the spaces and the sign. Returns whether the sign was a minus. */
static bool strip(bt_span *text) {
  while (text->length && is_space(text->bytes[text->length - 1])) text->length--;
  while (text->length && is_space(*text->bytes)) bt_span_skip(text, 1);
  if (!text->length || (*text->bytes != '-' && *text->bytes != '+')) return false;
  text->length--;
  return *text->bytes++ == '-';
}

static bt_numeral whole(uint64_t magnitude, bool negative) {
  return (bt_numeral){BT_WHOLE_NUMBER, .integer = (int64_t)(negative ? 0 - magnitude : magnitude)};
}

/* Wraps round on overflow, as Lua does in every base but its default ten. */
static bt_numeral read_wrapping(bt_span digits, unsigned base, bool negative) {
  uint64_t magnitude = 0;
  for (size_t i = 0; i < digits.length; i++) {
    unsigned digit = digit_value(digits.bytes[i]);
    if (digit >= base) return not_a_number;
    magnitude = magnitude * base + digit;
  }
  return digits.length ? whole(magnitude, negative) : not_a_number;
}

static bt_numeral read_float(bt_span text, bool negative) {
  char copy[MAX_FLOAT_LENGTH + 1];
  /* strtod would also take "inf", "nan" and a second sign. */
  if (text.length > MAX_FLOAT_LENGTH || (digit_value(*text.bytes) > 9 && *text.bytes != '.'))
    return not_a_number;
  memcpy(copy, text.bytes, text.length);
  copy[text.length] = '\0';
  char *end;
  double real = strtod_l(copy, &end, bt_c_locale());
  if (end != copy + text.length) return not_a_number;
  return (bt_numeral){BT_FLOAT_NUMBER, .real = negative ? -real : real};
}

static bt_numeral read_decimal(bt_span text, bool negative) {
  static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  uint64_t magnitude = 0;
  size_t point = text.length;
  for (size_t i = 0; i < text.length; i++) {
    unsigned digit = (unsigned)(text.bytes[i] - '0');
    if (text.bytes[i] == '.' && point == text.length)
      point = i;
    else if (digit > 9 || magnitude > INT64_MAX / 10)
      return read_float(text, negative);
    else
      magnitude = magnitude * 10 + digit;
  }
  uint64_t largest = negative ? (uint64_t)INT64_MAX + 1 : INT64_MAX;
  if (point == text.length && magnitude <= largest) return whole(magnitude, negative);
  if (point == text.length || text.length == 1 || text.length > BT_COUNT(powers))
    return read_float(text, negative);
  /* Both terms are exact, so the one rounding of the division gives the nearest double. */
  double real = (double)magnitude / powers[text.length - point - 1];
  return (bt_numeral){BT_FLOAT_NUMBER, .real = negative ? -real : real};
}

bt_numeral bt_numeral_read(bt_span text) {
  bool negative = strip(&text);
  if (!text.length) return not_a_number;
  if (text.length < 3 || text.bytes[0] != '0' || (text.bytes[1] | 0x20) != 'x')
    return read_decimal(text, negative);
  bt_numeral numeral = read_wrapping((bt_span){text.bytes + 2, text.length - 2}, 16, negative);
  return numeral.kind == BT_NOT_A_NUMBER ? read_float(text, negative) : numeral;
}

bt_numeral bt_numeral_read_in_base(bt_span text, int base) {
  bool negative = strip(&text);
  return read_wrapping(text, (unsigned)base, negative);
}

size_t bt_integer_text(int64_t integer, char out[BT_NUMERAL_SIZE]) {
  uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
  size_t length = integer < 0 ? 2 : 1;
  for (uint64_t bound = 10; bound <= magnitude; bound *= 10) length++;
  char *at = out + length;
  do {
    *--at = (char)('0' + magnitude % 10);
    magnitude /= 10;
  } while (magnitude);
  if (integer < 0) out[0] = '-';
  return length;
}

size_t bt_float_text(double real, char out[BT_NUMERAL_SIZE]) {
  int64_t integer;
  size_t length;
  if (real != 0 && fabs(real) < 1e14 && bt_float_is_integer(real, &integer)) {
    length = bt_integer_text(integer, out);
  } else {
    length = bt_print_plainly(out, BT_NUMERAL_SIZE, "%.14g", real);
    if (strspn(out, "-0123456789") != length) return length;
  }
  out[length++] = '.';
  out[length++] = '0';
  return length;
}

size_t bt_print_plainly(char *out, size_t size, const char *format, ...) {
  locale_t before = uselocale(bt_c_locale());
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(out, size, format, arguments);
  va_end(arguments);
  uselocale(before);
  if (length < 0) return 0;
  return (size_t)length < size ? (size_t)length : size - 1;
}
