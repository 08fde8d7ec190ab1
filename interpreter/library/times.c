/* os.date and os.time. Local time is UTC, so that a run gives the same results on any machine. */
#include "interpreter/library/times.h"

#define STEPS_PER_FIELD 16
#define REQUIRED INT64_MIN

static bt_status moment_at(int64_t seconds, bt_moment *out) {
  *out = bt_moment_utc(seconds);
  if (seconds >= -BT_CALENDAR_MAX_SECONDS && seconds <= BT_CALENDAR_MAX_SECONDS) return BT_OK;
  return bt_fail(BT_RUNTIME, "date result cannot be represented in this installation");
}

bt_status bt_want_seconds(bt_call *call, size_t index, bt_moment *out) {
  int64_t seconds;
  BT_TRY(bt_want_integer(call, index, &seconds));
  return moment_at(seconds, out);
}

static bt_status key_named(bt_call *call, const char *name, bt_value *out) {
  *out = bt_string_value(NULL, BT_LITERAL);
  return bt_string_new(call->vm, bt_span_of(name), &out->as.string);
}

/* *out holds the default. */
static bt_status read_field(bt_call *call, bt_value table, const char *name, int64_t *out, bt_label *label) {
  bt_value key, number;
  BT_TRY(key_named(call, name, &key));
  bt_value value = bt_table_get(call->vm, table, key);
  *label = bt_join(call, *label, BT_RULE(TIME_FIELDS, value.label));
  if (value.type == BT_NIL)
    return *out == REQUIRED ? bt_fail(BT_RUNTIME, "field '%s' missing in date table", name) : BT_OK;
  if (value.type == BT_STRING) BT_TRY(bt_pay_for_bytes(call, value.as.string->length));
  if (!bt_value_to_number(value, &number) ||
      (number.type == BT_FLOAT && !bt_float_is_integer(number.as.number, out)))
    return bt_fail(BT_RUNTIME, "field '%s' is not an integer", name);
  if (number.type == BT_INTEGER) *out = number.as.integer;
  return *out < INT32_MIN || *out > INT32_MAX ? bt_fail(BT_RUNTIME, "field '%s' is out-of-bound", name)
                                              : BT_OK;
}

bt_status bt_read_time_fields(bt_call *call, bt_value table, int64_t default_hour, bt_moment *out,
                              bt_label *label) {
  static const char *const names[] = {"year", "month", "day", "hour", "min", "sec", "offset"};
  bt_civil civil = {.year = REQUIRED, .month = REQUIRED, .day = REQUIRED, .hour = default_hour};
  int64_t offset = 0;
  int64_t *places[] = {&civil.year,   &civil.month,  &civil.day, &civil.hour,
                       &civil.minute, &civil.second, &offset};
  BT_TRY(bt_vm_charge(call->vm, STEPS_PER_FIELD));
  for (size_t i = 0; i < BT_COUNT(names); i++) BT_TRY(read_field(call, table, names[i], places[i], label));
  if (llabs(offset) >= BT_SECONDS_PER_DAY || offset % 60)
    return bt_fail(BT_RUNTIME, "field 'offset' is out-of-bound");
  BT_TRY(moment_at(bt_civil_seconds(civil), out));
  out->offset = (int)offset;
  out->zone = offset ? BT_ZONE_OFFSET : BT_ZONE_UTC;
  return BT_OK;
}

bt_status bt_push_formatted_time(bt_call *call, bt_moment moment, size_t index, bt_span format,
                                 bt_label label) {
  BT_TRY(bt_pay_for_bytes(call, format.length));
  bt_buffer *out = bt_vm_scratch(call->vm);
  for (const char *percent; (percent = memchr(format.bytes, '%', format.length));) {
    BT_TRY(bt_vm_charge(call->vm, STEPS_PER_FIELD));
    bt_append(out, format.bytes, (size_t)(percent - format.bytes));
    format = (bt_span){percent + 1, format.length - (size_t)(percent + 1 - format.bytes)};
    char field[BT_CALENDAR_FIELD_SIZE];
    size_t used = bt_moment_write_field(moment, format, field);
    if (!used) return bt_bad_argument(call, index, "invalid conversion specifier '%%%.40s'", format.bytes);
    bt_buffer_text(out, field);
    format = (bt_span){format.bytes + used, format.length - used};
  }
  bt_append(out, format.bytes, format.length);
  return bt_push_buffer(call, out, label);
}

typedef bt_status (*field_setter)(bt_call *call, bt_value table, bt_value key, bt_value value);

static bt_status set_fields(bt_call *call, field_setter set, bt_value table, bt_moment moment, bool zoned,
                            bt_label label) {
  static const char *const names[] = {"year", "month", "day",  "hour",   "min",
                                      "sec",  "yday",  "wday", "offset", "timestamp"};
  bt_civil civil = bt_civil_at(moment.local);
  const int64_t values[] = {
      civil.year,   civil.month,   civil.day,     civil.hour,    civil.minute,
      civil.second, civil.yearday, civil.weekday, moment.offset, moment.local - moment.offset};
  bt_value key;
  BT_TRY(bt_vm_charge(call->vm, 2 * STEPS_PER_FIELD));
  for (size_t i = 0; i < BT_COUNT(names) - (zoned ? 0 : 2); i++) {
    BT_TRY(key_named(call, names[i], &key));
    BT_TRY(set(call, table, key, bt_integer(values[i], label)));
  }
  if (zoned) return BT_OK;
  BT_TRY(key_named(call, "isdst", &key));
  return set(call, table, key, bt_boolean(false, label));
}

static bt_status fill_new(bt_call *call, bt_value table, bt_value key, bt_value value) {
  return bt_table_fill(call->vm, table.as.table, key, value);
}

bt_status bt_push_time_fields(bt_call *call, bt_moment moment, bool zoned, bt_label label) {
  bt_value table = bt_table_value(NULL, label);
  BT_TRY(bt_table_new(call, label, &table.as.table));
  BT_TRY(set_fields(call, fill_new, table, moment, zoned, label));
  bt_push(call, table);
  return BT_OK;
}

static bt_label label_with_answer(const bt_call *call) {
  return bt_computed(call, bt_join(call, call->answer.label, bt_computed_from_arguments(call)));
}

static bt_status give_date(bt_call *call, bt_moment moment, bt_label label) {
  bt_span format = bt_span_of("%c");
  BT_TRY(bt_allow_text(call, 0, &format));
  if (*format.bytes == '!') bt_span_skip(&format, 1);
  if (bt_span_is(format, "*t")) return bt_push_time_fields(call, moment, false, label);
  return bt_push_formatted_time(call, moment, 0, format, label);
}

static bt_status give_date_now(bt_call *call) {
  bt_moment moment;
  BT_TRY(moment_at(call->answer.as.integer, &moment));
  return give_date(call, moment, label_with_answer(call));
}

static bt_status os_date(bt_call *call) {
  if (bt_argument_is(call, 1, BT_NIL)) return bt_call_now(call, give_date_now);
  bt_moment moment;
  BT_TRY(bt_want_seconds(call, 1, &moment));
  return give_date(call, moment, bt_computed_from_arguments(call));
}

static bt_status give_time_now(bt_call *call) {
  bt_push(call, bt_integer(call->answer.as.integer, label_with_answer(call)));
  return BT_OK;
}

/* As in Lua, it writes the fields back within their ranges. */
static bt_status os_time(bt_call *call) {
  if (bt_argument_is(call, 0, BT_NIL)) {
    bt_call_drive(call, BT_RULE(TIME_MIGHT_WRITE, bt_argument_label(call, 0)));
    return bt_call_now(call, give_time_now);
  }
  BT_TRY(bt_want_table(call, 0));
  bt_moment moment;
  bt_label label = bt_computed_from_arguments(call);
  BT_TRY(bt_read_time_fields(call, call->arguments[0], 12, &moment, &label));
  label = bt_computed(call, label);
  BT_TRY(set_fields(call, bt_table_set, call->arguments[0], moment, false, label));
  bt_push(call, bt_integer(moment.local - moment.offset, label));
  return BT_OK;
}

static const bt_native natives[] = {
    {"os.date", os_date, BT_USE_MAKES, BT_GIVES_VALUE},
    {"os.time", os_time, BT_USE_SETS, BT_GIVES_VALUE},
};

const bt_library bt_time_library = BT_LIBRARY_OF(natives);
