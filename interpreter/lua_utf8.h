/* Lua's UTF-8, which goes past Unicode: to codes of 31 bits, in as many as six bytes. */
#ifndef BT_INTERPRETER_LUA_UTF8_H
#define BT_INTERPRETER_LUA_UTF8_H

#include "base/buffer.h"
#include <stdint.h>

#define BT_LUA_UTF8_MAX_CODE 0x7FFFFFFF
#define BT_LUA_UTF8_MAX_LENGTH 6

static inline size_t bt_lua_utf8_length(uint32_t code) {
  if (code < 0x80) return 1;
  if (code < 0x800) return 2;
  if (code < 0x10000) return 3;
  if (code < 0x200000) return 4;
  return code < 0x4000000 ? 5 : 6;
}

/* The first byte says how many there are, and each of the others holds six bits. */
static inline void bt_lua_utf8_encode(bt_buffer *out, uint32_t code) {
  static const unsigned char first_of_length[] = {0, 0, 0xC0, 0xE0, 0xF0, 0xF8, 0xFC};
  char bytes[BT_LUA_UTF8_MAX_LENGTH];
  size_t length = bt_lua_utf8_length(code);
  for (size_t at = length - 1; at > 0; at--) {
    bytes[at] = (char)(0x80 | (code & 0x3F));
    code >>= 6;
  }
  bytes[0] = (char)(first_of_length[length] | code);
  bt_buffer_add(out, bytes, length);
}
#endif
