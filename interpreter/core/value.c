/* Comparing and converting values. */
#include "interpreter/core/value.h"
#include "interpreter/core/budget.h"
#include "interpreter/core/number.h"
#include <math.h>

const char *bt_value_type_name(bt_value value) {
  if (bt_is_null(value)) return "userdata";
  switch (value.type) {
  case BT_NIL: return "nil";
  case BT_FALSE:
  case BT_TRUE: return "boolean";
  case BT_INTEGER:
  case BT_FLOAT: return "number";
  case BT_STRING: return "string";
  case BT_TABLE: return "table";
  default: return "function";
  }
}

/* Below, at or above zero as `integer` is to `number`, exactly. `number` is not NaN. */
static int compare_mixed(int64_t integer, double number) {
  if (number >= 0x1p63) return -1;
  if (number < -0x1p63) return 1;
  int64_t whole = (int64_t)number;
  if (integer != whole) return integer < whole ? -1 : 1;
  if ((double)whole == number) return 0;
  return (double)whole < number ? -1 : 1;
}

static bool numbers_less(bt_value a, bt_value b, bool or_equal) {
  if (a.type == BT_INTEGER && b.type == BT_INTEGER)
    return or_equal ? a.as.integer <= b.as.integer : a.as.integer < b.as.integer;
  if (a.type == BT_FLOAT && b.type == BT_FLOAT)
    return or_equal ? a.as.number <= b.as.number : a.as.number < b.as.number;
  if (isnan(a.type == BT_FLOAT ? a.as.number : b.as.number)) return false;
  int order = a.type == BT_INTEGER ? compare_mixed(a.as.integer, b.as.number)
                                   : -compare_mixed(b.as.integer, a.as.number);
  return order < 0 || (or_equal && order == 0);
}

bool bt_values_equal(bt_value a, bt_value b) {
  if (a.type != b.type)
    return bt_is_number(a) && bt_is_number(b) && numbers_less(a, b, true) && numbers_less(b, a, true);
  if (bt_has_no_payload(a.type)) return true;
  if (a.type == BT_FLOAT) return a.as.number == b.as.number;
  if (a.as.integer == b.as.integer) return true;
  return a.type == BT_STRING && a.as.string->length > BT_STRING_SHORT &&
         a.as.string->length == b.as.string->length &&
         memcmp(a.as.string->bytes, b.as.string->bytes, a.as.string->length) == 0;
}

bt_status bt_values_less(bt_vm *vm, bt_value a, bt_value b, bool or_equal, bool *out) {
  if (a.type == BT_STRING && b.type == BT_STRING) {
    uint32_t left = a.as.string->length, right = b.as.string->length, shared = left < right ? left : right;
    int order = memcmp(a.as.string->bytes, b.as.string->bytes, shared);
    *out = order ? order < 0 : left < right || (or_equal && left == right);
    return shared > BT_STRING_SHORT ? bt_vm_charge(vm, shared / (4 * BT_BYTES_PER_STEP)) : BT_OK;
  }
  if (bt_is_number(a) && bt_is_number(b)) {
    *out = numbers_less(a, b, or_equal);
    return BT_OK;
  }
  const char *left = bt_value_type_name(a), *right = bt_value_type_name(b);
  return strcmp(left, right) == 0 ? bt_fail(BT_RUNTIME, "attempt to compare two %s values", left)
                                  : bt_fail(BT_RUNTIME, "attempt to compare %s with %s", left, right);
}

bool bt_number_parse(bt_span text, bt_value *out) {
  bt_numeral numeral = bt_numeral_read(text);
  if (numeral.kind == BT_NOT_A_NUMBER) return false;
  *out = numeral.kind == BT_WHOLE_NUMBER ? bt_integer(numeral.integer, BT_LITERAL)
                                         : bt_float(numeral.real, BT_LITERAL);
  return true;
}

bool bt_value_to_number(bt_value value, bt_value *out) {
  if (bt_is_number(value)) {
    *out = value;
    return true;
  }
  if (value.type != BT_STRING || !bt_number_parse(bt_string_span(value.as.string), out)) return false;
  out->label = value.label;
  return true;
}

size_t bt_number_text(bt_value number, char out[BT_NUMBER_TEXT_SIZE]) {
  size_t length = number.type == BT_INTEGER ? bt_integer_text(number.as.integer, out)
                                            : bt_float_text(number.as.number, out);
  out[length] = '\0';
  return length;
}

double bt_float_modulo(double a, double b) {
  double remainder = fmod(a, b);
  bool signs_differ = (remainder < 0 && b > 0) || (remainder > 0 && b < 0);
  return signs_differ ? remainder + b : remainder;
}
