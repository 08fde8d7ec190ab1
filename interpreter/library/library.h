/* What the library's files share: reading arguments with Lua's conversions and messages, and paying for work.
 *
 * Arguments are numbered from 0 here, and from 1 in messages. Reading one never touches its label. */
#ifndef BT_INTERPRETER_LIBRARY_LIBRARY_H
#define BT_INTERPRETER_LIBRARY_LIBRARY_H

#include "interpreter/core/number.h"
#include "interpreter/library/call.h"

/* What stands for every address. A real one would differ on replay, and a count of objects would tell which
 * branches had run. */
#define BT_NO_ADDRESS "0x00000000"

#define BT_LIBRARY_OF(functions)                                                                             \
  { .natives = (functions), .native_count = BT_COUNT(functions) }

extern const bt_library bt_basic_library, bt_string_library, bt_search_library, bt_replace_library,
    bt_format_library, bt_pack_library, bt_table_library, bt_sort_library, bt_math_library, bt_random_library,
    bt_utf8_library, bt_time_library, bt_date_library, bt_json_library, bt_case_library, bt_csv_library;

/* The running function's name, without its table's. */
const char *bt_called_name(const bt_call *call);
BT_MUST_CHECK bt_status bt_bad_argument(const bt_call *call, size_t index, const char *format, ...)
    BT_PRINTF(3, 4);
BT_MUST_CHECK bt_status bt_wrong_type(const bt_call *call, size_t index, const char *expected);

/* The slow paths of what follows. */
BT_MUST_CHECK bt_status bt_coerce_to_string(bt_call *call, size_t index);
BT_MUST_CHECK bt_status bt_coerce_to_integer(bt_call *call, size_t index, int64_t *out);
BT_MUST_CHECK bt_status bt_coerce_to_float(bt_call *call, size_t index, double *out);

static inline bool bt_argument_is(const bt_call *call, size_t index, bt_value_type type) {
  return index < call->count ? call->arguments[index].type == type : type == BT_NIL;
}

static inline bt_label bt_argument_label(const bt_call *call, size_t index) {
  return index < call->count ? call->arguments[index].label : BT_LITERAL;
}

static inline BT_MUST_CHECK bt_status bt_want_any(const bt_call *call, size_t index) {
  return index < call->count ? BT_OK : bt_bad_argument(call, index, "value expected");
}

static inline BT_MUST_CHECK bt_status bt_want_table(const bt_call *call, size_t index) {
  return bt_argument_is(call, index, BT_TABLE) ? BT_OK : bt_wrong_type(call, index, "table");
}

/* A number is replaced, among the arguments, by its text. */
static inline BT_MUST_CHECK bt_status bt_want_text(bt_call *call, size_t index, bt_span *out) {
  if (!bt_argument_is(call, index, BT_STRING)) BT_TRY(bt_coerce_to_string(call, index));
  *out = bt_string_span(call->arguments[index].as.string);
  return BT_OK;
}

static inline BT_MUST_CHECK bt_status bt_want_integer(bt_call *call, size_t index, int64_t *out) {
  if (!bt_argument_is(call, index, BT_INTEGER)) return bt_coerce_to_integer(call, index, out);
  *out = call->arguments[index].as.integer;
  return BT_OK;
}

static inline BT_MUST_CHECK bt_status bt_want_float(bt_call *call, size_t index, double *out) {
  if (!bt_argument_is(call, index, BT_FLOAT)) return bt_coerce_to_float(call, index, out);
  *out = call->arguments[index].as.number;
  return BT_OK;
}

/* These leave *out as it is when the argument is nil or absent. */
static inline BT_MUST_CHECK bt_status bt_allow_text(bt_call *call, size_t index, bt_span *out) {
  return bt_argument_is(call, index, BT_NIL) ? BT_OK : bt_want_text(call, index, out);
}

static inline BT_MUST_CHECK bt_status bt_allow_integer(bt_call *call, size_t index, int64_t *out) {
  return bt_argument_is(call, index, BT_NIL) ? BT_OK : bt_want_integer(call, index, out);
}

/* A position in a string, with a negative one counted from the end. It may still be out of range. */
static inline int64_t bt_text_position(int64_t position, size_t length) {
  if (position >= 0) return position;
  return position < -(int64_t)length ? 0 : (int64_t)length + position + 1;
}

/* The call itself has paid for the first few. */
static inline BT_MUST_CHECK bt_status bt_pay_for_bytes(const bt_call *call, size_t count) {
  return count < BT_BYTES_PER_STEP ? BT_OK : bt_vm_charge(call->vm, count / BT_BYTES_PER_STEP);
}

/* bt_buffer_add, with the usual case inline. */
static inline void bt_append(bt_buffer *out, const char *bytes, size_t length) {
  if (length >= out->capacity - out->length || out->state != BT_BUFFER_SOUND ||
      (out->ceiling && out->length + length > out->ceiling))
    return bt_buffer_add(out, bytes, length);
  memcpy(out->bytes + out->length, bytes, length);
  out->bytes[out->length += length] = '\0';
}

/* Fails at the memory limit if an append was dropped. */
static inline BT_MUST_CHECK bt_status bt_check_room(const bt_buffer *buffer) {
  return buffer->state == BT_BUFFER_SOUND ? BT_OK : bt_out_of_memory();
}

static inline BT_MUST_CHECK bt_status bt_push_buffer(bt_call *call, const bt_buffer *buffer, bt_label label) {
  BT_TRY(bt_check_room(buffer));
  return bt_push_string(call, bt_buffer_span(buffer), label);
}

/* A string whose length is known before its bytes: start it, fill `bytes`, and push it. */
typedef struct {
  char *bytes;
  size_t length;
  bt_string *string;
  char room[BT_STRING_SHORT];
} bt_string_draft;

BT_MUST_CHECK bt_status bt_draft_start(bt_call *call, size_t length, bt_string_draft *draft);
BT_MUST_CHECK bt_status bt_draft_push(bt_call *call, const bt_string_draft *draft, bt_label label);

/* Pushes `part` of the string `whole`, sharing the string where it is all of it. */
static inline BT_MUST_CHECK bt_status bt_push_part(bt_call *call, bt_string *whole, bt_span part,
                                                   bt_label label) {
  if (part.length != whole->length) return bt_push_string(call, part, label);
  bt_push(call, bt_string_value(whole, label));
  return BT_OK;
}

/* As `tostring`. The text may be in `room`. */
bt_span bt_value_text(bt_value value, char room[BT_NUMERAL_SIZE]);

/* Says that the results' number depends on all that `label` covers, so that it selects each of them. Gives
 * `label` back. */
static inline bt_label bt_deciding_count(bt_call *call, bt_label label) {
  call->result_count = BT_RULE(LIBRARY_RESULT_COUNT, label);
  return label;
}

/* Pushes `text` with its ASCII letters in one case, computed from the call's arguments. */
BT_MUST_CHECK bt_status bt_push_ascii_case(bt_call *call, bt_span text, bool upper);
#endif
