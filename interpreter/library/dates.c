/* The date functions, on ISO 8601 text. Each computes from its arguments and from any fields that it reads.
 */
#include "base/zone.h"
#include "interpreter/library/times.h"
#include <math.h>

#define STEPS_PER_DATE 32
#define STEPS_PER_ZONE 2000 /* for reading its file */
#define EXPECTED_TEXT "ISO 8601 text such as 2030-01-31 or 2030-01-31T09:00:00Z expected"
#define EXPECTED_UNIT "years, months, weeks, days, hours, minutes or seconds expected"

/* A length of time. Months are kept apart, since they differ in length. */
typedef struct {
  double months, seconds;
  bool finer_than_days;
  double day_seconds; /* the part of `seconds` that was given in days or weeks */
} period;

static const struct {
  const char *plural;
  period length;
} units[] = {
    {"years", {.months = 12}},
    {"months", {.months = 1}},
    {"weeks", {.seconds = 7 * BT_SECONDS_PER_DAY}},
    {"days", {.seconds = BT_SECONDS_PER_DAY}},
    {"hours", {.seconds = 3600, .finer_than_days = true}},
    {"minutes", {.seconds = 60, .finer_than_days = true}},
    {"seconds", {.seconds = 1, .finer_than_days = true}},
};

/* The singular will do too. */
static bt_status find_unit(bt_call *call, size_t index, bt_span name, period *out) {
  for (size_t i = 0; i < BT_COUNT(units); i++) {
    size_t length = strlen(units[i].plural);
    *out = units[i].length;
    if ((name.length == length || name.length == length - 1) &&
        memcmp(name.bytes, units[i].plural, name.length) == 0)
      return BT_OK;
  }
  return bt_bad_argument(call, index, EXPECTED_UNIT ", got '%.40s'", name.bytes);
}

/* Text, seconds since 1970, or a table such as date.parse gives. */
static bt_status want_moment(bt_call *call, size_t index, bt_moment *out, bt_label *label) {
  bt_value value = bt_argument(call, index);
  BT_TRY(bt_vm_charge(call->vm, STEPS_PER_DATE));
  if (bt_is_number(value)) return bt_want_seconds(call, index, out);
  if (value.type == BT_TABLE) return bt_read_time_fields(call, value, 0, out, label);
  bt_span text;
  BT_TRY(bt_want_text(call, index, &text));
  BT_TRY(bt_pay_for_bytes(call, text.length));
  return bt_moment_read(text, out) ? BT_OK
                                   : bt_bad_argument(call, index, EXPECTED_TEXT ", got '%.60s'", text.bytes);
}

static bt_status refuse_year(void) {
  return bt_fail(BT_RUNTIME, "the date is outside the years 0000 to 9999");
}

static bt_status push_moment(bt_call *call, bt_moment moment, bt_label label) {
  char text[BT_MOMENT_SIZE];
  size_t length = bt_moment_write(moment, text);
  return length ? bt_push_string(call, (bt_span){text, length}, bt_computed(call, label)) : refuse_year();
}

static bt_status give_now(bt_call *call) {
  return push_moment(call, bt_moment_utc(call->answer.as.integer), call->answer.label);
}

static bt_status date_now(bt_call *call) { return bt_call_now(call, give_now); }

static bt_status date_parse(bt_call *call) {
  bt_span text;
  bt_moment moment;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_pay_for_bytes(call, text.length));
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  if (bt_moment_read(text, &moment)) return bt_push_time_fields(call, moment, true, label);
  bt_push(call, bt_nil(label));
  return bt_push_string(call, bt_span_of(EXPECTED_TEXT), label);
}

static bt_status date_format(bt_call *call) {
  bt_moment moment;
  bt_span format;
  bt_label label = bt_computed_from_arguments(call);
  BT_TRY(want_moment(call, 0, &moment, &label));
  if (bt_argument_is(call, 1, BT_NIL)) return push_moment(call, moment, label);
  BT_TRY(bt_want_text(call, 1, &format));
  return bt_push_formatted_time(call, moment, 1, format, bt_computed(call, label));
}

static bt_status add_amount(bt_call *call, size_t index, bt_span name, double amount, period *total) {
  period unit;
  BT_TRY(find_unit(call, index, name, &unit));
  total->months += amount * unit.months;
  total->seconds += amount * unit.seconds;
  if (!unit.finer_than_days) total->day_seconds += amount * unit.seconds;
  total->finer_than_days |= unit.finer_than_days;
  return BT_OK;
}

static bt_status open_zone(bt_call *call, bt_span name, bt_zone **out) {
  BT_TRY(bt_vm_charge(call->vm, STEPS_PER_ZONE));
  bt_status status = bt_within(bt_zone_open(name, out), "%s", call->native->name);
  return bt_failed(status) && status.error->kind == BT_USAGE ? bt_as_kind(status, BT_RUNTIME) : status;
}

static bt_moment at_instant(bt_moment moment, bt_zone *zone, int64_t instant) {
  moment.offset = bt_zone_offset(zone, instant);
  moment.local = instant + moment.offset;
  moment.zone = BT_ZONE_OFFSET;
  return moment;
}

/* A moment with no offset is what the zone's own clocks show. */
static bt_moment in_zone(bt_moment moment, bt_zone *zone) {
  return at_instant(moment, zone,
                    moment.zone == BT_ZONE_NONE ? bt_zone_instant(zone, moment.local)
                                                : moment.local - moment.offset);
}

static bt_status date_in_zone(bt_call *call) {
  BT_AUTO(bt_zone_close) bt_zone *zone = NULL;
  bt_moment moment;
  bt_span name;
  bt_label label = bt_computed_from_arguments(call);
  BT_TRY(want_moment(call, 0, &moment, &label));
  BT_TRY(bt_want_text(call, 1, &name));
  BT_TRY(open_zone(call, name, &zone));
  moment.has_time = true;
  return push_moment(call, in_zone(moment, zone), label);
}

/* Months and whole days move the zone's clock. What is left is time that really passes. */
static bt_moment add_in_zone(bt_moment moment, bt_zone *zone, int64_t months, int64_t days, int64_t seconds) {
  bool on_the_clock = moment.zone == BT_ZONE_NONE || months != 0 || days != 0;
  if (moment.zone != BT_ZONE_NONE) moment = in_zone(moment, zone);
  moment = bt_moment_add_months(moment, months);
  moment.local += days * BT_SECONDS_PER_DAY;
  int64_t instant = on_the_clock ? bt_zone_instant(zone, moment.local) : moment.local - moment.offset;
  return at_instant(moment, zone, instant + seconds);
}

/* { days = 1, hours = 2, zone = "Europe/Berlin" } */
static bt_status read_amounts(bt_call *call, period *total, bt_zone **zone, bt_label *label) {
  BT_AUTO(bt_labelled_free) bt_labelled amounts = {0};
  BT_TRY(bt_value_to_json(call->vm, call->arguments[1], &amounts));
  *label = bt_join(call, *label, BT_RULE(DATE_AMOUNTS, bt_marks_whole(call->labels, &amounts.marks)));
  if (json_array_size(amounts.json)) return bt_bad_argument(call, 1, "a table such as { days = 1 } expected");
  for (bt_walk amount = {.object = amounts.json}; bt_walk_next(&amount);) {
    if (strcmp(amount.key.bytes, "zone") == 0) {
      BT_TRY(*zone ? BT_OK : open_zone(call, bt_json_span(amount.value), zone));
      continue;
    }
    if (!json_is_number(amount.value))
      return bt_bad_argument(call, 1, "field '%.40s' is not a number", amount.key.bytes);
    BT_TRY(add_amount(call, 1, bt_span_of(amount.key.bytes), json_number_value(amount.value), total));
  }
  return BT_OK;
}

static bt_status read_period(bt_call *call, period *total, bt_zone **zone, bt_label *label) {
  if (bt_argument_is(call, 1, BT_TABLE)) return read_amounts(call, total, zone, label);
  double amount;
  bt_span unit;
  if (!bt_is_number(bt_argument(call, 1)) || bt_argument_is(call, 2, BT_NIL))
    return bt_bad_argument(call, 1, "a table such as { days = 1 }, or a number and then a unit, expected");
  BT_TRY(bt_want_float(call, 1, &amount));
  BT_TRY(bt_want_text(call, 2, &unit));
  return add_amount(call, 2, unit, amount, total);
}

static bt_status date_add(bt_call *call) {
  bt_moment moment;
  period total = {0};
  BT_AUTO(bt_zone_close) bt_zone *zone = NULL;
  bt_label label = bt_computed_from_arguments(call);
  BT_TRY(want_moment(call, 0, &moment, &label));
  BT_TRY(read_period(call, &total, &zone, &label));
  if (!(fabs(total.months) < 1e6 && fabs(total.seconds) < 1e12 && fabs(total.day_seconds) < 1e12))
    return refuse_year();
  if (total.months != floor(total.months))
    return bt_bad_argument(call, 1, "a whole number of months expected");
  int64_t seconds = llround(total.seconds);
  moment.has_time |= total.finer_than_days || seconds % BT_SECONDS_PER_DAY;
  if (zone) {
    int64_t days = (int64_t)(total.day_seconds / BT_SECONDS_PER_DAY);
    moment = add_in_zone(moment, zone, (int64_t)total.months, days, seconds - days * BT_SECONDS_PER_DAY);
  } else {
    moment = bt_moment_add_months(moment, (int64_t)total.months);
    moment.local += seconds;
  }
  return push_moment(call, moment, label);
}

static bt_status date_diff(bt_call *call) {
  bt_moment to, from;
  bt_span name = bt_span_of("seconds");
  period unit;
  bt_label label = bt_computed_from_arguments(call);
  BT_TRY(want_moment(call, 0, &to, &label));
  BT_TRY(want_moment(call, 1, &from, &label));
  BT_TRY(bt_allow_text(call, 2, &name));
  BT_TRY(find_unit(call, 2, name, &unit));
  label = bt_computed(call, label);
  int64_t seconds = (to.local - to.offset) - (from.local - from.offset), whole;
  double amount = unit.months ? trunc((double)bt_moment_months_between(from, to) / unit.months)
                              : ((double)seconds + (to.nanoseconds - from.nanoseconds) / 1e9) / unit.seconds;
  bt_push(call, bt_float_is_integer(amount, &whole) ? bt_integer(whole, label) : bt_float(amount, label));
  return BT_OK;
}

static const bt_native natives[] = {
    {"date.add", date_add, BT_USE_READS, BT_GIVES_VALUE},
    {"date.diff", date_diff, BT_USE_READS, BT_GIVES_VALUE},
    {"date.format", date_format, BT_USE_READS, BT_GIVES_VALUE},
    {"date.in_zone", date_in_zone, BT_USE_READS, BT_GIVES_VALUE},
    {"date.now", date_now, BT_USE_READS, BT_GIVES_VALUE},
    {"date.parse", date_parse, BT_USE_MAKES, BT_GIVES_ANY},
};

const bt_library bt_date_library = BT_LIBRARY_OF(natives);
