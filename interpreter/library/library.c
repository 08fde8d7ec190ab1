#include "interpreter/library/library.h"
#include <stdio.h>

const bt_library *const bt_standard_libraries[] = {
    &bt_basic_library,
    &bt_string_library,
    &bt_search_library,
    &bt_replace_library,
    &bt_format_library,
    &bt_pack_library,
    &bt_table_library,
    &bt_sort_library,
    &bt_math_library,
    &bt_random_library,
    &bt_utf8_library,
    &bt_time_library,
    &bt_date_library,
    &bt_json_library,
    &bt_case_library,
    &bt_csv_library,
    NULL,
};

const char *bt_called_name(const bt_call *call) {
  const char *name = call->native ? call->native->name : "?", *dot = strrchr(name, '.');
  return dot ? dot + 1 : name;
}

bt_status bt_bad_argument(const bt_call *call, size_t index, const char *format, ...) {
  char why[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(why, sizeof why, format, arguments);
  va_end(arguments);
  return bt_fail(BT_RUNTIME, "bad argument #%zu to '%s' (%s)", index + 1, bt_called_name(call), why);
}

bt_status bt_wrong_type(const bt_call *call, size_t index, const char *expected) {
  return bt_bad_argument(call, index, "%s expected, got %s", expected,
                         index < call->count ? bt_value_type_name(call->arguments[index]) : "no value");
}

bt_status bt_coerce_to_string(bt_call *call, size_t index) {
  bt_value value = bt_argument(call, index);
  if (!bt_is_number(value)) return bt_wrong_type(call, index, "string");
  char room[BT_NUMERAL_SIZE];
  bt_string *string;
  BT_TRY(bt_string_new(call->vm, bt_value_text(value, room), &string));
  call->arguments[index] = bt_string_value(string, value.label);
  return BT_OK;
}

static bt_status coerce_to_number(bt_call *call, size_t index, bt_value *out) {
  bt_value value = bt_argument(call, index);
  if (value.type == BT_STRING) BT_TRY(bt_pay_for_bytes(call, value.as.string->length));
  return bt_value_to_number(value, out) ? BT_OK : bt_wrong_type(call, index, "number");
}

bt_status bt_coerce_to_integer(bt_call *call, size_t index, int64_t *out) {
  bt_value number;
  BT_TRY(coerce_to_number(call, index, &number));
  if (number.type == BT_INTEGER)
    *out = number.as.integer;
  else if (!bt_float_is_integer(number.as.number, out))
    return bt_bad_argument(call, index, "number has no integer representation");
  return BT_OK;
}

bt_status bt_coerce_to_float(bt_call *call, size_t index, double *out) {
  bt_value number;
  BT_TRY(coerce_to_number(call, index, &number));
  *out = number.type == BT_INTEGER ? (double)number.as.integer : number.as.number;
  return BT_OK;
}

bt_status bt_draft_start(bt_call *call, size_t length, bt_string_draft *draft) {
  draft->length = length;
  draft->string = NULL;
  if (length > BT_STRING_SHORT) BT_TRY(bt_string_new_long(call->vm, length, &draft->string));
  draft->bytes = draft->string ? draft->string->bytes : draft->room;
  return BT_OK;
}

bt_status bt_draft_push(bt_call *call, const bt_string_draft *draft, bt_label label) {
  if (!draft->string) return bt_push_string(call, (bt_span){draft->bytes, draft->length}, label);
  bt_push(call, bt_string_value(draft->string, label));
  return BT_OK;
}

bt_span bt_value_text(bt_value value, char room[BT_NUMERAL_SIZE]) {
  switch (value.type) {
  case BT_STRING: return bt_string_span(value.as.string);
  case BT_INTEGER: return (bt_span){room, bt_integer_text(value.as.integer, room)};
  case BT_FLOAT: return (bt_span){room, bt_float_text(value.as.number, room)};
  case BT_NIL: return bt_span_of("nil");
  case BT_FALSE: return bt_span_of("false");
  case BT_TRUE: return bt_span_of("true");
  case BT_TABLE: return bt_span_of("table: " BT_NO_ADDRESS);
  default: return bt_span_of(bt_is_null(value) ? "null" : "function: " BT_NO_ADDRESS);
  }
}
