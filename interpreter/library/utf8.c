/* The utf8 functions, which compute from their arguments. Like Lua's, they write codes of up to 31 bits, and
 * read them too when asked to be lax. */
#include "interpreter/library/library.h"

#include "base/text.h"
#include "interpreter/lua_utf8.h"

#define BYTES_PER_STEP 4

static bool continues(bt_span text, size_t at) {
  return at < text.length && bt_utf8_continues(text.bytes[at]);
}

/* The length of the sequence at `at`, or 0 if it is invalid. */
static size_t decode(bt_span text, size_t start, bool lax, uint32_t *code) {
  const char *at = text.bytes + start;
  *code = (unsigned char)*at;
  if (*code < 0x80) return 1;
  size_t length = 0; /* is the number of ones that the first byte starts with */
  for (uint32_t bit = 0x80; *code & bit; bit >>= 1) length++;
  if (length < 2 || length > BT_LUA_UTF8_MAX_LENGTH) return 0;
  *code &= 0x7FU >> length;
  for (size_t i = 1; i < length; i++) {
    if (!continues(text, start + i)) return 0;
    *code = *code << 6 | (at[i] & 0x3F);
  }
  bool is_unicode = *code <= 0x10FFFF && (*code < 0xD800 || *code > 0xDFFF);
  return bt_lua_utf8_length(*code) == length && (lax || is_unicode) ? length : 0;
}

static bt_status refuse_sequence(void) { return bt_fail(BT_RUNTIME, "invalid UTF-8 code"); }

static bt_status utf8_char(bt_call *call) {
  BT_TRY(bt_vm_charge(call->vm, call->count));
  bt_buffer *out = bt_vm_scratch(call->vm);
  for (size_t i = 0; i < call->count; i++) {
    int64_t code;
    BT_TRY(bt_want_integer(call, i, &code));
    if (code < 0 || code > BT_LUA_UTF8_MAX_CODE) return bt_bad_argument(call, i, "value out of range");
    bt_lua_utf8_encode(out, (uint32_t)code);
  }
  return bt_push_buffer(call, out, bt_computed_from_arguments(call));
}

static bt_status allow_position(bt_call *call, size_t index, bt_span text, int64_t *position) {
  BT_TRY(bt_allow_integer(call, index, position));
  *position = bt_text_position(*position, text.length);
  return BT_OK;
}

static bt_status utf8_codepoint(bt_call *call) {
  bt_span text;
  int64_t first = 1;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(allow_position(call, 1, text, &first));
  int64_t last = first;
  BT_TRY(allow_position(call, 2, text, &last));
  if (first < 1) return bt_bad_argument(call, 1, "out of bounds");
  if (last > (int64_t)text.length) return bt_bad_argument(call, 2, "out of bounds");
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  if (first > last) return BT_OK;
  bool lax = bt_is_true(bt_argument(call, 3));
  BT_TRY(bt_vm_charge(call->vm, (uint64_t)(last - first)));
  BT_TRY(bt_call_reserve(call, (size_t)(last - first + 1)));
  for (size_t at = (size_t)first - 1, length; at < (size_t)last; at += length) {
    uint32_t code;
    if (!(length = decode(text, at, lax, &code))) return refuse_sequence();
    bt_push(call, bt_integer(code, label));
  }
  return BT_OK;
}

static bt_status utf8_len(bt_call *call) {
  bt_span text;
  int64_t first = 1, last = -1, count = 0;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(allow_position(call, 1, text, &first));
  BT_TRY(allow_position(call, 2, text, &last));
  if (first < 1 || first - 1 > (int64_t)text.length)
    return bt_bad_argument(call, 1, "initial position out of bounds");
  if (last > (int64_t)text.length) return bt_bad_argument(call, 2, "final position out of bounds");
  if (last > first) BT_TRY(bt_vm_charge(call->vm, (uint64_t)(last - first) / BYTES_PER_STEP));
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  bool lax = bt_is_true(bt_argument(call, 3));
  for (size_t at = (size_t)first - 1, length; at < (size_t)last; at += length, count++) {
    uint32_t code;
    if ((length = decode(text, at, lax, &code))) continue;
    bt_push(call, bt_nil(label));
    bt_push(call, bt_integer((int64_t)at + 1, label));
    return BT_OK;
  }
  bt_push(call, bt_integer(count, label));
  return BT_OK;
}

static size_t character_start(bt_span text, size_t at) {
  while (at > 0 && continues(text, at)) at--;
  return at;
}

static size_t next_character(bt_span text, size_t at) {
  do at++;
  while (continues(text, at));
  return at;
}

static bt_status utf8_offset(bt_call *call) {
  bt_span text;
  int64_t moves;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_want_integer(call, 1, &moves));
  int64_t position = moves >= 0 ? 1 : (int64_t)text.length + 1;
  BT_TRY(allow_position(call, 2, text, &position));
  if (position < 1 || position - 1 > (int64_t)text.length)
    return bt_bad_argument(call, 2, "position out of bounds");
  size_t start = (size_t)position - 1, at = character_start(text, start);
  if (moves && continues(text, start)) return bt_fail(BT_RUNTIME, "initial position is a continuation byte");
  if (moves > 0) moves--;
  for (; moves > 0 && at < text.length; moves--) at = next_character(text, at);
  for (; moves < 0 && at > 0; moves++) at = character_start(text, at - 1);
  bt_label label = bt_computed_from_arguments(call);
  bt_push(call, moves ? bt_nil(label) : bt_integer((int64_t)at + 1, label));
  return bt_vm_charge(call->vm, (at > start ? at - start : start - at) / BYTES_PER_STEP);
}

/* (text, position of the last character given) */
static bt_status next_code(bt_call *call, bool lax) {
  bt_span text;
  int64_t last = 0;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_allow_integer(call, 1, &last));
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  if (last < 0 || last > (int64_t)text.length) return BT_OK;
  uint32_t code;
  size_t at = last ? (size_t)last - 1 + decode(text, last - 1, true, &code) : 0;
  if (at >= text.length) return BT_OK;
  if (!decode(text, at, lax, &code)) return refuse_sequence();
  bt_push(call, bt_integer((int64_t)at + 1, label));
  bt_push(call, bt_integer(code, label));
  return BT_OK;
}

static bt_status next_strict_code(bt_call *call) { return next_code(call, false); }
static bt_status next_lax_code(bt_call *call) { return next_code(call, true); }

static bt_status utf8_codes(bt_call *call) {
  static const bt_native strict_iterator = {"utf8.codes", next_strict_code, BT_USE_READS, BT_GIVES_ANY};
  static const bt_native lax_iterator = {"utf8.codes", next_lax_code, BT_USE_READS, BT_GIVES_ANY};
  bt_span text;
  BT_TRY(bt_want_text(call, 0, &text));
  bt_label label = bt_computed_from_arguments(call);
  bool lax = bt_is_true(bt_argument(call, 1));
  bt_push(call, bt_native_value(lax ? &lax_iterator : &strict_iterator, label));
  bt_push(call, bt_string_value(call->arguments[0].as.string, label));
  bt_push(call, bt_integer(0, label));
  return BT_OK;
}

static const bt_native natives[] = {
    {"utf8.char", utf8_char, BT_USE_READS, BT_GIVES_VALUE},
    {"utf8.codepoint", utf8_codepoint, BT_USE_READS, BT_GIVES_ANY},
    {"utf8.codes", utf8_codes, BT_USE_ITERATES, BT_GIVES_ANY},
    {"utf8.len", utf8_len, BT_USE_READS, BT_GIVES_ANY},
    {"utf8.offset", utf8_offset, BT_USE_READS, BT_GIVES_ONE},
};

#define CHARACTER_PATTERN "[\0-\x7F\xC2-\xFD][\x80-\xBF]*"
static const bt_constant constants[] = {
    {"utf8.charpattern", .text = {CHARACTER_PATTERN, sizeof CHARACTER_PATTERN - 1}}};

const bt_library bt_utf8_library = {natives, BT_COUNT(natives), constants, BT_COUNT(constants)};
