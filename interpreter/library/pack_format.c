#include "interpreter/library/pack_format.h"

#define ABSENT (-1)

static char take(bt_pack_format *format) {
  format->rest.length--;
  return *format->rest.bytes++;
}

static int64_t take_count(bt_pack_format *format) {
  int64_t count = ABSENT;
  while (format->rest.length && *format->rest.bytes >= '0' && *format->rest.bytes <= '9' &&
         count <= (INT32_MAX - 9) / 10)
    count = (count == ABSENT ? 0 : count * 10) + (take(format) - '0');
  return count;
}

static bt_status take_size(bt_pack_format *format, size_t usual, size_t *out) {
  int64_t size = take_count(format);
  if (size == 0 || size > BT_PACK_MAX_INTEGER_SIZE)
    return bt_fail(BT_RUNTIME, "integral size (%d) out of limits [1,16]", (int)size);
  *out = size == ABSENT ? usual : (size_t)size;
  return BT_OK;
}

static const struct {
  char letter;
  bool sized; /* a size may follow */
  bt_pack_kind kind;
  size_t size;
} options[] = {
    {'b', false, BT_PACK_SIGNED, 1},   {'B', false, BT_PACK_UNSIGNED, 1},   {'h', false, BT_PACK_SIGNED, 2},
    {'H', false, BT_PACK_UNSIGNED, 2}, {'i', true, BT_PACK_SIGNED, 4},      {'I', true, BT_PACK_UNSIGNED, 4},
    {'l', false, BT_PACK_SIGNED, 8},   {'L', false, BT_PACK_UNSIGNED, 8},   {'j', false, BT_PACK_SIGNED, 8},
    {'J', false, BT_PACK_UNSIGNED, 8}, {'T', false, BT_PACK_UNSIGNED, 8},   {'f', false, BT_PACK_FLOAT, 4},
    {'d', false, BT_PACK_FLOAT, 8},    {'n', false, BT_PACK_FLOAT, 8},      {'s', true, BT_PACK_COUNTED, 8},
    {'x', false, BT_PACK_FILLER, 1},   {'z', false, BT_PACK_TERMINATED, 0}, {' ', false, BT_PACK_FILLER, 0},
    {'X', false, BT_PACK_FILLER, 0},
};

static bt_status read_option(bt_pack_format *format, bt_pack_field *out) {
  char letter = take(format);
  *out = (bt_pack_field){.kind = BT_PACK_FILLER};
  if (letter == '!') return take_size(format, 8, &format->alignment);
  if (letter == '<' || letter == '>' || letter == '=') {
    format->big_endian = letter == '>';
    return BT_OK;
  }
  if (letter == 'c') {
    int64_t size = take_count(format);
    *out = (bt_pack_field){BT_PACK_FIXED, .size = (size_t)size};
    return size == ABSENT ? bt_fail(BT_RUNTIME, "missing size for format option 'c'") : BT_OK;
  }
  for (size_t i = 0; i < BT_COUNT(options); i++) {
    if (options[i].letter != letter) continue;
    *out = (bt_pack_field){options[i].kind, .size = options[i].size};
    return options[i].sized ? take_size(format, out->size, &out->size) : BT_OK;
  }
  return bt_fail(BT_RUNTIME, "invalid format option '%c'", letter);
}

static bt_status refuse(const bt_pack_format *format, const char *why) {
  return bt_fail(BT_RUNTIME, "bad argument #1 to '%s' (%s)", format->function, why);
}

bt_status bt_pack_next(bt_pack_format *format, size_t offset, bt_pack_field *out) {
  bool only_aligns = *format->rest.bytes == 'X';
  BT_TRY(read_option(format, out));
  bt_pack_field model = *out;
  if (only_aligns && format->rest.length) BT_TRY(read_option(format, &model));
  if (only_aligns && (model.kind == BT_PACK_FIXED || model.size == 0))
    return refuse(format, "invalid next option for option 'X'");
  size_t alignment = model.size < format->alignment ? model.size : format->alignment;
  if (model.kind == BT_PACK_FIXED || alignment <= 1) return BT_OK;
  if (alignment & (alignment - 1)) return refuse(format, "format asks for alignment not power of 2");
  out->padding = (alignment - offset % alignment) % alignment;
  return BT_OK;
}

/* Where byte number `rank`, counted from the least significant, goes. */
static size_t place_of(const bt_pack_format *format, size_t rank, size_t size) {
  return format->big_endian ? size - 1 - rank : rank;
}

void bt_pack_bits(const bt_pack_format *format, uint64_t bits, bool negative, size_t size, char *out) {
  uint64_t extension = negative ? 0xff : 0;
  for (size_t rank = 0; rank < size; rank++)
    out[place_of(format, rank, size)] = (char)(rank < 8 ? bits >> rank * 8 : extension);
}

bt_status bt_unpack_bits(const bt_pack_format *format, const char *bytes, size_t size, bool is_signed,
                         uint64_t *out) {
  size_t kept = size < 8 ? size : 8;
  bool negative = is_signed && (bytes[place_of(format, kept - 1, size)] & 0x80);
  *out = negative && kept < 8 ? UINT64_MAX << kept * 8 : 0;
  for (size_t rank = 0; rank < size; rank++) {
    uint64_t byte = (unsigned char)bytes[place_of(format, rank, size)];
    if (rank < 8)
      *out |= byte << rank * 8;
    else if (byte != (negative ? 0xffU : 0))
      return bt_fail(BT_RUNTIME, "%d-byte integer does not fit into Lua Integer", (int)size);
  }
  return BT_OK;
}
