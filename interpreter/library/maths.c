/* The math functions but random. Each computes from its arguments. */
#include "interpreter/library/library.h"
#include <math.h>

static inline bt_status give(bt_call *call, bt_value value) {
  value.label = bt_computed_from_arguments(call);
  bt_push(call, value);
  return BT_OK;
}

static inline bt_status give_float(bt_call *call, double real) {
  return give(call, bt_float(real, BT_LITERAL));
}
static inline bt_status give_integer(bt_call *call, int64_t integer) {
  return give(call, bt_integer(integer, BT_LITERAL));
}

/* An integer where one fits. */
static inline bt_status give_rounded(bt_call *call, double (*round_with)(double)) {
  if (bt_argument_is(call, 0, BT_INTEGER)) return give(call, call->arguments[0]);
  double real;
  int64_t integer;
  BT_TRY(bt_want_float(call, 0, &real));
  real = round_with(real);
  return bt_float_is_integer(real, &integer) ? give_integer(call, integer) : give_float(call, real);
}

static bt_status math_floor(bt_call *call) { return give_rounded(call, floor); }
static bt_status math_ceil(bt_call *call) { return give_rounded(call, ceil); }

static bt_status math_modf(bt_call *call) {
  double real;
  BT_TRY(bt_want_float(call, 0, &real));
  BT_TRY(give_rounded(call, trunc));
  return give_float(call, real == trunc(real) ? 0.0 : real - trunc(real));
}

static inline bt_status give_applied(bt_call *call, double (*function)(double)) {
  double real;
  BT_TRY(bt_want_float(call, 0, &real));
  return give_float(call, function(real));
}

static double to_degrees(double radians) { return radians * (180.0 / M_PI); }
static double to_radians(double degrees) { return degrees * (M_PI / 180.0); }

static bt_status math_acos(bt_call *call) { return give_applied(call, acos); }
static bt_status math_asin(bt_call *call) { return give_applied(call, asin); }
static bt_status math_cos(bt_call *call) { return give_applied(call, cos); }
static bt_status math_deg(bt_call *call) { return give_applied(call, to_degrees); }
static bt_status math_exp(bt_call *call) { return give_applied(call, exp); }
static bt_status math_log10(bt_call *call) { return give_applied(call, log10); }
static bt_status math_rad(bt_call *call) { return give_applied(call, to_radians); }
static bt_status math_sin(bt_call *call) { return give_applied(call, sin); }
static bt_status math_sqrt(bt_call *call) { return give_applied(call, sqrt); }
static bt_status math_tan(bt_call *call) { return give_applied(call, tan); }

static bt_status math_abs(bt_call *call) {
  if (!bt_argument_is(call, 0, BT_INTEGER)) return give_applied(call, fabs);
  int64_t integer = call->arguments[0].as.integer;
  return give_integer(call, integer < 0 ? (int64_t)(0 - (uint64_t)integer) : integer);
}

static inline bt_status give_combined(bt_call *call, double (*function)(double, double)) {
  double first, second;
  BT_TRY(bt_want_float(call, 0, &first));
  BT_TRY(bt_want_float(call, 1, &second));
  return give_float(call, function(first, second));
}

static double slope_angle(double slope) { return atan2(slope, 1); }

static double log_in_base(double real, double base) {
  if (base == 2) return log2(real);
  if (base == 10) return log10(real);
  return log(real) / log(base);
}

static bt_status math_pow(bt_call *call) { return give_combined(call, pow); }

static bt_status math_atan(bt_call *call) {
  return bt_argument_is(call, 1, BT_NIL) ? give_applied(call, slope_angle) : give_combined(call, atan2);
}

static bt_status math_log(bt_call *call) {
  return bt_argument_is(call, 1, BT_NIL) ? give_applied(call, log) : give_combined(call, log_in_base);
}

static bt_status math_fmod(bt_call *call) {
  if (!bt_argument_is(call, 0, BT_INTEGER) || !bt_argument_is(call, 1, BT_INTEGER))
    return give_combined(call, fmod);
  int64_t divisor = call->arguments[1].as.integer;
  if (divisor == 0) return bt_bad_argument(call, 1, "zero");
  return give_integer(call, divisor == -1 ? 0 : call->arguments[0].as.integer % divisor);
}

static bt_status give_extreme(bt_call *call, bool greatest) {
  BT_TRY(bt_want_any(call, 0));
  BT_TRY(bt_pay_for_bytes(call, call->count * 4));
  bt_value best = call->arguments[0];
  for (size_t i = 1; i < call->count; i++) {
    bt_value next = call->arguments[i];
    bool better;
    BT_TRY(bt_values_less(call->vm, greatest ? best : next, greatest ? next : best, false, &better));
    if (better) best = next;
  }
  return best.type == BT_TABLE || bt_is_function(best) ? bt_wrong_type(call, 0, "number") : give(call, best);
}

static bt_status math_max(bt_call *call) { return give_extreme(call, true); }
static bt_status math_min(bt_call *call) { return give_extreme(call, false); }

static bt_status math_tointeger(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  bt_value number = call->arguments[0];
  int64_t integer;
  if (number.type == BT_STRING) BT_TRY(bt_pay_for_bytes(call, number.as.string->length));
  if (!bt_value_to_number(call->arguments[0], &number)) return give(call, bt_nil(BT_LITERAL));
  if (number.type == BT_INTEGER) return give(call, number);
  return bt_float_is_integer(number.as.number, &integer) ? give_integer(call, integer)
                                                         : give(call, bt_nil(BT_LITERAL));
}

static bt_status math_type(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  if (!bt_is_number(call->arguments[0])) return give(call, bt_nil(BT_LITERAL));
  return bt_push_string(call, bt_span_of(bt_argument_is(call, 0, BT_INTEGER) ? "integer" : "float"),
                        bt_computed_from_arguments(call));
}

static bt_status math_ult(bt_call *call) {
  int64_t first, second;
  BT_TRY(bt_want_integer(call, 0, &first));
  BT_TRY(bt_want_integer(call, 1, &second));
  return give(call, bt_boolean((uint64_t)first < (uint64_t)second, BT_LITERAL));
}

static const bt_native natives[] = {
    {"math.abs", math_abs, BT_USE_READS, BT_GIVES_VALUE},
    {"math.acos", math_acos, BT_USE_READS, BT_GIVES_VALUE},
    {"math.asin", math_asin, BT_USE_READS, BT_GIVES_VALUE},
    {"math.atan", math_atan, BT_USE_READS, BT_GIVES_VALUE},
    {"math.ceil", math_ceil, BT_USE_READS, BT_GIVES_VALUE},
    {"math.cos", math_cos, BT_USE_READS, BT_GIVES_VALUE},
    {"math.deg", math_deg, BT_USE_READS, BT_GIVES_VALUE},
    {"math.exp", math_exp, BT_USE_READS, BT_GIVES_VALUE},
    {"math.floor", math_floor, BT_USE_READS, BT_GIVES_VALUE},
    {"math.fmod", math_fmod, BT_USE_READS, BT_GIVES_VALUE},
    {"math.log", math_log, BT_USE_READS, BT_GIVES_VALUE},
    {"math.log10", math_log10, BT_USE_READS, BT_GIVES_VALUE},
    {"math.max", math_max, BT_USE_READS, BT_GIVES_ONE},
    {"math.min", math_min, BT_USE_READS, BT_GIVES_ONE},
    {"math.modf", math_modf, BT_USE_READS, BT_GIVES_ANY},
    {"math.pow", math_pow, BT_USE_READS, BT_GIVES_VALUE},
    {"math.rad", math_rad, BT_USE_READS, BT_GIVES_VALUE},
    {"math.sin", math_sin, BT_USE_READS, BT_GIVES_VALUE},
    {"math.sqrt", math_sqrt, BT_USE_READS, BT_GIVES_VALUE},
    {"math.tan", math_tan, BT_USE_READS, BT_GIVES_VALUE},
    {"math.tointeger", math_tointeger, BT_USE_READS, BT_GIVES_ONE},
    {"math.type", math_type, BT_USE_READS, BT_GIVES_ONE},
    {"math.ult", math_ult, BT_USE_READS, BT_GIVES_VALUE},
};

static const bt_constant constants[] = {
    {"math.huge", .value = {.as.number = HUGE_VAL, .type = BT_FLOAT}},
    {"math.maxinteger", .value = {.as.integer = INT64_MAX, .type = BT_INTEGER}},
    {"math.mininteger", .value = {.as.integer = INT64_MIN, .type = BT_INTEGER}},
    {"math.pi", .value = {.as.number = M_PI, .type = BT_FLOAT}},
};

const bt_library bt_math_library = {natives, BT_COUNT(natives), constants, BT_COUNT(constants)};
