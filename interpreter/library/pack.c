/* string.pack, packsize and unpack, which compute from their arguments. */
#include "interpreter/library/library.h"
#include "interpreter/library/pack_format.h"

static bt_status start_format(bt_call *call, bt_pack_format *format) {
  *format = (bt_pack_format){.function = bt_called_name(call)};
  BT_TRY(bt_want_text(call, 0, &format->rest));
  return bt_vm_charge(call->vm, format->rest.length);
}

static bt_status add_zeros(bt_call *call, bt_buffer *out, size_t count) {
  static const char zeros[256];
  BT_TRY(bt_pay_for_bytes(call, count));
  while (count && out->state == BT_BUFFER_SOUND) {
    size_t part = count < sizeof zeros ? count : sizeof zeros;
    bt_append(out, zeros, part);
    count -= part;
  }
  return bt_check_room(out);
}

static void add_bits(bt_buffer *out, const bt_pack_format *format, uint64_t bits, bool negative,
                     size_t size) {
  char bytes[BT_PACK_MAX_INTEGER_SIZE];
  bt_pack_bits(format, bits, negative, size, bytes);
  bt_append(out, bytes, size);
}

static bool fits(uint64_t bits, size_t size) { return size >= 8 || bits >> size * 8 == 0; }

static bool fits_signed(int64_t integer, size_t size) {
  if (size >= 8) return true;
  int64_t bound = (int64_t)1 << (size * 8 - 1);
  return integer >= -bound && integer < bound;
}

static bt_status pack_integer(bt_call *call, size_t index, const bt_pack_format *format, bt_pack_field field,
                              bt_buffer *out) {
  int64_t integer;
  BT_TRY(bt_want_integer(call, index, &integer));
  bool is_signed = field.kind == BT_PACK_SIGNED;
  if (is_signed ? !fits_signed(integer, field.size) : !fits((uint64_t)integer, field.size))
    return bt_bad_argument(call, index, "%s overflow", is_signed ? "integer" : "unsigned");
  add_bits(out, format, (uint64_t)integer, is_signed && integer < 0, field.size);
  return BT_OK;
}

typedef union {
  double wide;
  float narrow;
  uint64_t wide_bits;
  uint32_t narrow_bits;
} float_bits;

static bt_status pack_float(bt_call *call, size_t index, const bt_pack_format *format, size_t size,
                            bt_buffer *out) {
  float_bits number;
  BT_TRY(bt_want_float(call, index, &number.wide));
  uint64_t bits = size == 8 ? number.wide_bits : (float_bits){.narrow = (float)number.wide}.narrow_bits;
  add_bits(out, format, bits, false, size);
  return BT_OK;
}

static bt_status pack_text(bt_call *call, size_t index, const bt_pack_format *format, bt_pack_field field,
                           bt_buffer *out) {
  bt_span text;
  BT_TRY(bt_want_text(call, index, &text));
  BT_TRY(bt_pay_for_bytes(call, text.length));
  if (field.kind == BT_PACK_FIXED && text.length > field.size)
    return bt_bad_argument(call, index, "string longer than given size");
  if (field.kind == BT_PACK_COUNTED && !fits(text.length, field.size))
    return bt_bad_argument(call, index, "string length does not fit in given size");
  if (field.kind == BT_PACK_TERMINATED && memchr(text.bytes, '\0', text.length))
    return bt_bad_argument(call, index, "string contains zeros");
  if (field.kind == BT_PACK_COUNTED) add_bits(out, format, text.length, false, field.size);
  bt_append(out, text.bytes, text.length);
  return add_zeros(call, out,
                   field.kind == BT_PACK_FIXED ? field.size - text.length : field.kind == BT_PACK_TERMINATED);
}

static bt_status string_pack(bt_call *call) {
  bt_pack_format format;
  BT_TRY(start_format(call, &format));
  bt_buffer *out = bt_vm_scratch(call->vm);
  for (size_t index = 1; format.rest.length;) {
    bt_pack_field field;
    BT_TRY(bt_pack_next(&format, out->length, &field));
    BT_TRY(add_zeros(call, out, field.padding));
    switch (field.kind) {
    case BT_PACK_FILLER: BT_TRY(add_zeros(call, out, field.size)); break;
    case BT_PACK_FLOAT: BT_TRY(pack_float(call, index++, &format, field.size, out)); break;
    case BT_PACK_SIGNED:
    case BT_PACK_UNSIGNED: BT_TRY(pack_integer(call, index++, &format, field, out)); break;
    default: BT_TRY(pack_text(call, index++, &format, field, out));
    }
  }
  return bt_push_buffer(call, out, bt_computed_from_arguments(call));
}

static bt_status string_packsize(bt_call *call) {
  bt_pack_format format;
  BT_TRY(start_format(call, &format));
  size_t size = 0;
  while (format.rest.length) {
    bt_pack_field field;
    BT_TRY(bt_pack_next(&format, size, &field));
    if (field.kind == BT_PACK_COUNTED || field.kind == BT_PACK_TERMINATED)
      return bt_bad_argument(call, 0, "variable-length format");
    size += field.padding + field.size;
    if (size > BT_STRING_MAX) return bt_bad_argument(call, 0, "format result too large");
  }
  bt_push(call, bt_integer((int64_t)size, bt_computed_from_arguments(call)));
  return BT_OK;
}

static bt_status take_bytes(bt_call *call, bt_span *rest, uint64_t count, bt_span *out) {
  if (count > rest->length) return bt_bad_argument(call, 1, "data string too short");
  *out = (bt_span){rest->bytes, count};
  *rest = (bt_span){rest->bytes + count, rest->length - count};
  return BT_OK;
}

static bt_status unpack_field(bt_call *call, const bt_pack_format *format, bt_pack_field field, bt_span *rest,
                              bt_label label) {
  bt_span bytes = {"", 0};
  BT_TRY(take_bytes(call, rest, field.padding, &bytes));
  BT_TRY(take_bytes(call, rest, field.size, &bytes));
  if (field.kind == BT_PACK_FILLER) return BT_OK;
  if (field.kind == BT_PACK_FIXED) return bt_push_string(call, bytes, label);
  if (field.kind == BT_PACK_TERMINATED) {
    size_t length = strnlen(rest->bytes, rest->length);
    if (length == rest->length) return bt_bad_argument(call, 1, "unfinished string for format 'z'");
    BT_TRY(take_bytes(call, rest, length + 1, &bytes));
    return bt_push_string(call, (bt_span){bytes.bytes, length}, label);
  }
  uint64_t bits;
  BT_TRY(bt_unpack_bits(format, bytes.bytes, field.size, field.kind == BT_PACK_SIGNED, &bits));
  if (field.kind == BT_PACK_COUNTED) {
    BT_TRY(take_bytes(call, rest, bits, &bytes));
    return bt_push_string(call, bytes, label);
  }
  double real = field.size == 8 ? (float_bits){.wide_bits = bits}.wide
                                : (float_bits){.narrow_bits = (uint32_t)bits}.narrow;
  bt_push(call, field.kind == BT_PACK_FLOAT ? bt_float(real, label) : bt_integer((int64_t)bits, label));
  return BT_OK;
}

static bt_status string_unpack(bt_call *call) {
  bt_pack_format format;
  bt_span data;
  int64_t position = 1;
  BT_TRY(start_format(call, &format));
  BT_TRY(bt_want_text(call, 1, &data));
  BT_TRY(bt_allow_integer(call, 2, &position));
  position = bt_text_position(position, data.length);
  size_t from = position > 0 ? (size_t)position - 1 : 0;
  if (from > data.length) return bt_bad_argument(call, 2, "initial position out of string");
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  BT_TRY(bt_call_reserve(call, format.rest.length + 1));
  bt_span rest = {data.bytes + from, data.length - from};
  while (format.rest.length) {
    bt_pack_field field;
    BT_TRY(bt_pack_next(&format, data.length - rest.length, &field));
    BT_TRY(unpack_field(call, &format, field, &rest, label));
  }
  bt_push(call, bt_integer((int64_t)(data.length - rest.length) + 1, label));
  return BT_OK;
}

static const bt_native natives[] = {
    {"string.pack", string_pack, BT_USE_READS, BT_GIVES_VALUE},
    {"string.packsize", string_packsize, BT_USE_READS, BT_GIVES_VALUE},
    {"string.unpack", string_unpack, BT_USE_READS, BT_GIVES_ANY},
};

const bt_library bt_pack_library = BT_LIBRARY_OF(natives);
