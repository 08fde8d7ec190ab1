/* The formats of string.pack and string.unpack. They mean the same on every machine: little-endian unless
 * they say otherwise, with a 4-byte int, and 8 bytes for a long, a size and the greatest alignment.
 *
 * The notation is Lua's alone, and Lua's reader of it works only on a Lua state. */
#ifndef BT_INTERPRETER_LIBRARY_PACK_FORMAT_H
#define BT_INTERPRETER_LIBRARY_PACK_FORMAT_H

#include "base/buffer.h"
#include <stdint.h>

#define BT_PACK_MAX_INTEGER_SIZE 16

typedef enum {
  BT_PACK_SIGNED,
  BT_PACK_UNSIGNED,
  BT_PACK_FLOAT,      /* of 4 or 8 bytes */
  BT_PACK_FIXED,      /* a string of `size` bytes */
  BT_PACK_COUNTED,    /* a string after its length, which takes `size` bytes */
  BT_PACK_TERMINATED, /* a string before a zero */
  BT_PACK_FILLER,     /* `size` zeros, and no value */
} bt_pack_kind;

typedef struct {
  bt_pack_kind kind;
  size_t padding, size; /* the padding comes first */
} bt_pack_field;

/* Set `rest` to the format, and `function` to the name that errors give. */
typedef struct {
  bt_span rest;
  const char *function;
  bool big_endian;
  size_t alignment;
} bt_pack_format;

/* Reads the next field, which would begin at `offset` but for its padding. `rest` must not be empty. */
BT_MUST_CHECK bt_status bt_pack_next(bt_pack_format *format, size_t offset, bt_pack_field *out);

/* Past eight bytes these extend, or check, the sign. */
void bt_pack_bits(const bt_pack_format *format, uint64_t bits, bool negative, size_t size, char *out);
BT_MUST_CHECK bt_status bt_unpack_bits(const bt_pack_format *format, const char *bytes, size_t size,
                                       bool is_signed, uint64_t *out);
#endif
