/* string.format, which computes from its arguments. */
#include "interpreter/library/conversion.h"
#include "interpreter/library/library.h"
#include <math.h>

/* Finding a float's digits costs about as much as this many instructions of a plan. */
#define STEPS_PER_FLOAT 16

static void add_padded(bt_buffer *out, const bt_conversion *conversion, bt_span text) {
  if (conversion->precision >= 0 && text.length > (size_t)conversion->precision)
    text.length = (size_t)conversion->precision;
  if (conversion->left) bt_append(out, text.bytes, text.length);
  for (size_t i = text.length; i < (size_t)conversion->width; i++) bt_append(out, " ", 1);
  if (!conversion->left) bt_append(out, text.bytes, text.length);
}

static bt_status add_text(bt_call *call, size_t index, const bt_conversion *conversion, bt_buffer *out) {
  char room[BT_NUMERAL_SIZE];
  bt_span text = bt_value_text(call->arguments[index], room);
  BT_TRY(bt_pay_for_bytes(call, text.length));
  if (conversion->modifiers.length && memchr(text.bytes, '\0', text.length))
    return bt_bad_argument(call, index, "string contains zeros");
  add_padded(out, conversion, text);
  return BT_OK;
}

static void add_quoted_string(bt_buffer *out, bt_span text) {
  bt_append(out, "\"", 1);
  for (const char *at = text.bytes; at < text.bytes + text.length; at++) {
    unsigned char byte = (unsigned char)*at;
    bool numeric = (byte < ' ' && byte != '\n') || byte == 0x7f;
    if (numeric || byte == '"' || byte == '\\' || byte == '\n') bt_append(out, "\\", 1);
    if (numeric)
      bt_buffer_format(out, "%0*d", at[1] >= '0' && at[1] <= '9' ? 3 : 1, byte);
    else
      bt_append(out, at, 1);
  }
  bt_append(out, "\"", 1);
}

/* %q: the value as Lua source. */
static bool has_address(bt_value value) { return value.type == BT_NATIVE || bt_is_collected(value.type); }

static bt_status add_literal(bt_call *call, size_t index, bt_buffer *out) {
  bt_value value = call->arguments[index];
  char room[BT_NUMERAL_SIZE];
  if (value.type == BT_STRING) {
    BT_TRY(bt_vm_charge(call->vm, 2 * (uint64_t)value.as.string->length));
    add_quoted_string(out, bt_string_span(value.as.string));
  } else if (value.type == BT_FLOAT && isnan(value.as.number)) {
    bt_buffer_text(out, "(0/0)");
  } else if (value.type == BT_FLOAT && isinf(value.as.number)) {
    bt_buffer_text(out, value.as.number > 0 ? "1e9999" : "-1e9999");
  } else if (value.type == BT_FLOAT) {
    bt_append(out, room, bt_print_plainly(room, sizeof room, "%a", value.as.number));
  } else if (value.type == BT_INTEGER && value.as.integer == INT64_MIN) {
    bt_buffer_text(out, "0x8000000000000000");
  } else if (value.type == BT_INTEGER || bt_has_no_payload(value.type)) {
    bt_span text = bt_value_text(value, room);
    bt_append(out, text.bytes, text.length);
  } else {
    return bt_bad_argument(call, index, "value has no literal form");
  }
  return BT_OK;
}

static bt_status add_integer(bt_call *call, size_t index, const bt_conversion *conversion, bt_buffer *out) {
  int64_t integer;
  char room[BT_CONVERTED_SIZE];
  BT_TRY(bt_want_integer(call, index, &integer));
  if (conversion->letter == 'c')
    add_padded(out, conversion, (bt_span){&(char){(char)integer}, 1});
  else
    bt_append(out, room, bt_convert_integer(conversion, integer, room));
  return BT_OK;
}

static bt_status add_float(bt_call *call, size_t index, const bt_conversion *conversion, bt_buffer *out) {
  double real;
  char room[BT_CONVERTED_SIZE];
  BT_TRY(bt_want_float(call, index, &real));
  size_t length = bt_convert_float(conversion, real, room);
  bt_append(out, room, length);
  return bt_vm_charge(call->vm, STEPS_PER_FLOAT + length);
}

static bt_status add_converted(bt_call *call, size_t index, const bt_conversion *conversion, bt_buffer *out) {
  switch (conversion->letter) {
  case 's': return add_text(call, index, conversion, out);
  case 'q': return add_literal(call, index, out);
  case 'c':
  case 'd':
  case 'i':
  case 'o':
  case 'u':
  case 'x':
  case 'X': return add_integer(call, index, conversion, out);
  case 'p':
    add_padded(out, conversion, bt_span_of(has_address(call->arguments[index]) ? BT_NO_ADDRESS : "(null)"));
    return BT_OK;
  default: return add_float(call, index, conversion, out);
  }
}

static bt_status string_format(bt_call *call) {
  bt_span rest;
  BT_TRY(bt_want_text(call, 0, &rest));
  BT_TRY(bt_vm_charge(call->vm, 2 * call->count + rest.length / 4));
  bt_buffer *out = bt_vm_scratch(call->vm);
  size_t index = 0;
  for (const char *percent; (percent = memchr(rest.bytes, '%', rest.length));) {
    size_t plain = (size_t)(percent - rest.bytes), doubled = percent[1] == '%';
    bt_append(out, rest.bytes, plain + doubled);
    rest = (bt_span){percent + 1 + doubled, rest.length - plain - 1 - doubled};
    if (doubled) continue;
    if (++index == call->count) return bt_bad_argument(call, index, "no value");
    bt_conversion conversion;
    BT_TRY(bt_conversion_read(&rest, &conversion));
    BT_TRY(add_converted(call, index, &conversion, out));
  }
  bt_append(out, rest.bytes, rest.length);
  return bt_push_buffer(call, out, bt_computed_from_arguments(call));
}

static const bt_native natives[] = {{"string.format", string_format, BT_USE_READS, BT_GIVES_VALUE}};

const bt_library bt_format_library = BT_LIBRARY_OF(natives);
