/* The global functions. */
#include "interpreter/library/library.h"

/* Bytes of a plan's own error message that are kept: it goes into reports and the journal. */
#define MAX_MESSAGE_LENGTH 4000

static bt_status basic_print(bt_call *call) {
  bt_buffer *line = bt_vm_scratch(call->vm);
  for (size_t i = 0; i < call->count; i++) {
    char room[BT_NUMERAL_SIZE];
    bt_span text = bt_value_text(call->arguments[i], room);
    BT_TRY(bt_vm_charge(call->vm, 1 + text.length / BT_BYTES_PER_STEP));
    bt_append(line, "\t", i > 0);
    bt_append(line, text.bytes, text.length);
  }
  bt_append(line, "\n", 1);
  BT_TRY(bt_check_room(line));
  return bt_call_print(call, bt_buffer_span(line), bt_computed_from_arguments(call));
}

static bt_status raise_text(bt_span text) {
  size_t kept = text.length > MAX_MESSAGE_LENGTH ? MAX_MESSAGE_LENGTH : text.length;
  return bt_fail(BT_RUNTIME, "%.*s%s", (int)kept, text.bytes, kept < text.length ? " (cut short)" : "");
}

/* Nothing can catch the error, so a table is of most use as JSON. */
static bt_status raise_value(bt_call *call, bt_value value) {
  char room[BT_NUMERAL_SIZE];
  BT_AUTO(bt_labelled_free) bt_labelled converted = {0};
  if (value.type != BT_TABLE || !bt_succeeded(bt_value_to_json(call->vm, value, &converted)))
    return raise_text(bt_value_text(value, room));
  bt_buffer *text = bt_vm_scratch(call->vm);
  bt_json_write(text, converted.json, 0);
  return raise_text(bt_buffer_span(text));
}

static bt_status basic_error(bt_call *call) { return raise_value(call, bt_argument(call, 0)); }

/* Gives the arguments from `first` on. The first argument decides how many that is, and so selects them. */
static bt_status pass_on(bt_call *call, size_t first) {
  bt_deciding_count(call, call->arguments[0].label);
  size_t count = call->count - first;
  if (count > BT_CALL_ROOM) {
    BT_TRY(bt_vm_charge(call->vm, count / 4));
    BT_TRY(bt_call_reserve(call, count));
  }
  for (size_t i = first; i < call->count; i++) bt_push(call, call->arguments[i]);
  return BT_OK;
}

static bt_status basic_assert(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  if (bt_is_true(call->arguments[0])) return pass_on(call, 0);
  return call->count > 1 ? raise_value(call, call->arguments[1]) : bt_fail(BT_RUNTIME, "assertion failed!");
}

static bt_status basic_select(bt_call *call) {
  int64_t count = (int64_t)call->count, first;
  if (bt_argument_is(call, 0, BT_STRING) && call->arguments[0].as.string->bytes[0] == '#') {
    bt_push(call,
            bt_integer(count - 1, bt_computed(call, bt_deciding_count(call, call->arguments[0].label))));
    return BT_OK;
  }
  BT_TRY(bt_want_integer(call, 0, &first));
  if (first < 0) first += count;
  if (first > count) first = count;
  if (first < 1) return bt_bad_argument(call, 0, "index out of range");
  return pass_on(call, (size_t)first);
}

static bt_status basic_type(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  return bt_push_string(call, bt_span_of(bt_value_type_name(call->arguments[0])),
                        bt_computed_from_arguments(call));
}

static bt_status basic_tostring(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  bt_value value = call->arguments[0];
  char room[BT_NUMERAL_SIZE];
  if (value.type != BT_STRING)
    return bt_push_string(call, bt_value_text(value, room), bt_computed_from_arguments(call));
  bt_push(call, value);
  return BT_OK;
}

static bt_status basic_tonumber(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  bt_value value = call->arguments[0];
  bt_label label = value.label = bt_computed_from_arguments(call);
  bool in_base = !bt_argument_is(call, 1, BT_NIL);
  int64_t base = 10;
  BT_TRY(bt_allow_integer(call, 1, &base));
  if (value.type != BT_STRING) {
    if (in_base) return bt_wrong_type(call, 0, "string");
    bt_push(call, bt_is_number(value) ? value : bt_nil(label));
    return BT_OK;
  }
  if (base < 2 || base > 36) return bt_bad_argument(call, 1, "base out of range");
  bt_span text = bt_string_span(value.as.string);
  BT_TRY(bt_pay_for_bytes(call, text.length));
  bt_numeral numeral = in_base ? bt_numeral_read_in_base(text, (int)base) : bt_numeral_read(text);
  switch (numeral.kind) {
  case BT_WHOLE_NUMBER: bt_push(call, bt_integer(numeral.integer, label)); break;
  case BT_FLOAT_NUMBER: bt_push(call, bt_float(numeral.real, label)); break;
  case BT_NOT_A_NUMBER: bt_push(call, bt_nil(label)); break;
  }
  return BT_OK;
}

/* Comparing or hashing a long string reads it. */
static bt_status pay_for_string(bt_call *call, bt_value value) {
  return value.type == BT_STRING ? bt_pay_for_bytes(call, value.as.string->length) : BT_OK;
}

static bt_status basic_rawequal(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  BT_TRY(bt_want_any(call, 1));
  BT_TRY(pay_for_string(call, call->arguments[1]));
  bool equal = bt_values_equal(call->arguments[0], call->arguments[1]);
  bt_push(call, bt_boolean(equal, bt_computed_from_arguments(call)));
  return BT_OK;
}

static bt_status basic_rawget(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(bt_want_any(call, 1));
  BT_TRY(pay_for_string(call, call->arguments[1]));
  bt_push(call, bt_table_look_up(call->vm, call->arguments[0], call->arguments[1]));
  return BT_OK;
}

static bt_status basic_rawset(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(bt_want_any(call, 1));
  BT_TRY(bt_want_any(call, 2));
  BT_TRY(pay_for_string(call, call->arguments[1]));
  BT_TRY(bt_table_set(call, call->arguments[0], call->arguments[1], call->arguments[2]));
  bt_push(call, call->arguments[0]);
  return BT_OK;
}

static bt_status basic_rawlen(bt_call *call) {
  bt_value value = bt_argument(call, 0);
  if (value.type != BT_TABLE && value.type != BT_STRING) return bt_wrong_type(call, 0, "table or string");
  bt_label shape = BT_LITERAL;
  int64_t length =
      value.type == BT_TABLE ? bt_table_length(call->vm, value, &shape) : value.as.string->length;
  bt_push(call,
          bt_integer(length, bt_computed(call, bt_join(call, value.label, BT_RULE(RAWLEN_SHAPE, shape)))));
  return BT_OK;
}

static const bt_native natives[] = {
    {"assert", basic_assert, BT_USE_PASSES, BT_GIVES_ANY},
    {"error", basic_error, BT_USE_READS, BT_GIVES_ANY},
    {"print", basic_print, BT_USE_READS, BT_GIVES_ANY},
    {"rawequal", basic_rawequal, BT_USE_READS, BT_GIVES_VALUE},
    {"rawget", basic_rawget, BT_USE_UNPACKS, BT_GIVES_ONE},
    {"rawlen", basic_rawlen, BT_USE_READS, BT_GIVES_VALUE},
    {"rawset", basic_rawset, BT_USE_SETS, BT_GIVES_VALUE},
    {"select", basic_select, BT_USE_PASSES, BT_GIVES_ANY},
    {"tonumber", basic_tonumber, BT_USE_READS, BT_GIVES_ONE},
    {"tostring", basic_tostring, BT_USE_READS, BT_GIVES_VALUE},
    {"type", basic_type, BT_USE_READS, BT_GIVES_VALUE},
};

static const bt_constant constants[] = {{"_VERSION", .text = {"Lua 5.4", 7}}};

const bt_library bt_basic_library = {natives, BT_COUNT(natives), constants, BT_COUNT(constants)};
