#include "interpreter/library/conversion.h"

/* The flags that go with a letter; NULL if it is not a conversion. */
static const char *flags_for(char letter) {
  switch (letter) {
  case 'd':
  case 'i': return "-+ 0";
  case 'u': return "-0";
  case 'o':
  case 'x':
  case 'X': return "-#0";
  case 'a':
  case 'A':
  case 'e':
  case 'E':
  case 'f':
  case 'g':
  case 'G': return "-+ #0";
  case 'c':
  case 'p':
  case 's': return "-";
  case 'q': return "";
  default: return NULL;
  }
}

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool is_modifier(char byte) {
  return is_digit(byte) || byte == '.' || byte == '-' || byte == '+' || byte == ' ' || byte == '#';
}

static const char *read_two_digits(const char *at, int *out) {
  *out = 0;
  for (int i = 0; i < 2 && is_digit(*at); i++) *out = *out * 10 + (*at++ - '0');
  return at;
}

/* modifiers ::= {flag} [width] ['.' [precision]]. The letter follows them, and ends each scan. */
static bool read_modifiers(bt_conversion *conversion, const char *flags) {
  const char *at = conversion->modifiers.bytes, *end = at + conversion->modifiers.length;
  for (; at < end && !(*at >= '1' && *at <= '9') && *at != '.'; at++) {
    if (!strchr(flags, *at)) return false;
    switch (*at) {
    case '-': conversion->left = true; break;
    case '0': conversion->zeros = true; break;
    default: conversion->unusual = true;
    }
  }
  at = read_two_digits(at, &conversion->width);
  if (*at == '.' && conversion->letter != 'c' && conversion->letter != 'p')
    at = read_two_digits(at + 1, &conversion->precision);
  return at == end;
}

bt_status bt_conversion_read(bt_span *format, bt_conversion *out) {
  const char *start = format->bytes;
  size_t length = 0;
  while (length < format->length && is_modifier(start[length])) length++;
  if (length > BT_CONVERSION_MAX_MODIFIERS) return bt_fail(BT_RUNTIME, "invalid format (too long)");
  bool ended = length == format->length;
  *out =
      (bt_conversion){.letter = ended ? '\0' : start[length], .precision = -1, .modifiers = {start, length}};
  const char *flags = flags_for(out->letter);
  if (!flags)
    return bt_fail(BT_RUNTIME, "invalid conversion '%%%.*s' to 'format'", (int)(ended ? length : length + 1),
                   start);
  if (length && out->letter == 'q') return bt_fail(BT_RUNTIME, "specifier '%%q' cannot have modifiers");
  if (length && !read_modifiers(out, flags))
    return bt_fail(BT_RUNTIME, "invalid conversion specification: '%%%.*s'", (int)length + 1, start);
  format->bytes += length + 1;
  format->length -= length + 1;
  return BT_OK;
}

/* The conversion as printf takes it, with `size` before its letter. */
static void spell(const bt_conversion *conversion, const char *size,
                  char out[BT_CONVERSION_MAX_MODIFIERS + 5]) {
  *out = '%';
  char *at = stpcpy(mempcpy(out + 1, conversion->modifiers.bytes, conversion->modifiers.length), size);
  at[0] = conversion->letter;
  at[1] = '\0';
}

/* Widens the `length` digits at `out`, which have no sign, to the conversion's width. */
static size_t pad(const bt_conversion *conversion, char *out, size_t length) {
  size_t width = (size_t)conversion->width;
  if (length >= width) return length;
  if (conversion->left) {
    memset(out + length, ' ', width - length);
  } else {
    memmove(out + width - length, out, length);
    memset(out, conversion->zeros ? '0' : ' ', width - length);
  }
  return width;
}

size_t bt_convert_integer(const bt_conversion *conversion, int64_t integer, char out[BT_CONVERTED_SIZE]) {
  if (conversion->letter == 'd' && !conversion->unusual && conversion->precision < 0 &&
      (integer >= 0 || !conversion->zeros))
    return pad(conversion, out, bt_integer_text(integer, out));
  char format[BT_CONVERSION_MAX_MODIFIERS + 5];
  spell(conversion, "ll", format);
  return bt_print_plainly(out, BT_CONVERTED_SIZE, format, (long long)integer);
}

size_t bt_convert_float(const bt_conversion *conversion, double real, char out[BT_CONVERTED_SIZE]) {
  char format[BT_CONVERSION_MAX_MODIFIERS + 5];
  spell(conversion, "", format);
  return bt_print_plainly(out, BT_CONVERTED_SIZE, format, real);
}
