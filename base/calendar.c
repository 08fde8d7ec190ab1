#include "base/calendar.h"
#include "base/text.h"
#include <stdio.h>
#include <time.h>

#define DAYS_PER_400_YEARS 146097
#define DAYS_BEFORE_1970 719528 /* from the start of the year 0 */

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static int64_t floor_modulo(int64_t a, int64_t b) { return a - floor_divide(a, b) * b; }
static bool is_leap(int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

/* From 1970 to the first day of `month`, which may be 13. */
static int64_t days_to(int64_t year, int64_t month) {
  static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  int64_t leap_days =
      floor_divide(year + 3, 4) - floor_divide(year + 99, 100) + floor_divide(year + 399, 400);
  return year * 365 + leap_days + before[month - 1] + (month > 2 && is_leap(year)) - DAYS_BEFORE_1970;
}

static int64_t days_in(int64_t year, int64_t month) {
  return days_to(year, month + 1) - days_to(year, month);
}

int64_t bt_civil_seconds(bt_civil civil) {
  int64_t year = civil.year + floor_divide(civil.month - 1, 12),
          month = floor_modulo(civil.month - 1, 12) + 1;
  int64_t days = days_to(year, month) + civil.day - 1;
  return days * BT_SECONDS_PER_DAY + civil.hour * 3600 + civil.minute * 60 + civil.second;
}

bt_civil bt_civil_at(int64_t seconds) {
  int64_t days = floor_divide(seconds, BT_SECONDS_PER_DAY), time = floor_modulo(seconds, BT_SECONDS_PER_DAY);
  /* The estimate from the mean year is within one of the truth. */
  int64_t year = floor_divide((days + DAYS_BEFORE_1970) * 400, DAYS_PER_400_YEARS) + 1, month = 12;
  while (days_to(year, 1) > days) year--;
  while (days_to(year, month) > days) month--;
  return (bt_civil){.year = year,
                    .month = month,
                    .day = days - days_to(year, month) + 1,
                    .hour = time / 3600,
                    .minute = time / 60 % 60,
                    .second = time % 60,
                    .weekday = floor_modulo(days + 4, 7) + 1,
                    .yearday = days - days_to(year, 1) + 1};
}

static void skip_byte(bt_span *text) { *text = (bt_span){text->bytes + 1, text->length - 1}; }

static bool take(bt_span *text, const char *any_of) {
  if (!text->length || !*text->bytes || !strchr(any_of, *text->bytes)) return false;
  skip_byte(text);
  return true;
}

static bool at_digit(const bt_span *text) {
  return text->length && *text->bytes >= '0' && *text->bytes <= '9';
}

static bool take_number(bt_span *text, int digits, int64_t least, int64_t most, int64_t *out) {
  for (*out = 0; digits; digits--, skip_byte(text)) {
    if (!at_digit(text)) return false;
    *out = *out * 10 + (*text->bytes - '0');
  }
  return *out >= least && *out <= most;
}

/* date ::= YYYY '-' MM '-' DD | YYYY MM DD */
static bool read_date(bt_span *text, bt_civil *civil) {
  if (!take_number(text, 4, 0, 9999, &civil->year)) return false;
  bool dashed = take(text, "-");
  return take_number(text, 2, 1, 12, &civil->month) && take(text, "-") == dashed &&
         take_number(text, 2, 1, days_in(civil->year, civil->month), &civil->day);
}

/* Digits past the ninth are dropped. */
static bool read_fraction(bt_span *text, bt_moment *moment) {
  for (int scale = 100000000; at_digit(text); scale /= 10, skip_byte(text)) {
    moment->nanoseconds += (*text->bytes - '0') * scale;
    moment->fraction_digits += scale > 0;
  }
  return moment->fraction_digits > 0;
}

/* time ::= HH [':'] MM [[':'] SS [('.' | ',') digits]]. A leap second, or 24:00, carries over. */
static bool read_time(bt_span *text, bt_civil *civil, bt_moment *moment) {
  if (!take_number(text, 2, 0, 24, &civil->hour)) return false;
  bool colons = take(text, ":");
  if (!take_number(text, 2, 0, 59, &civil->minute)) return false;
  if (colons ? take(text, ":") : at_digit(text)) {
    if (!take_number(text, 2, 0, 60, &civil->second)) return false;
    if (take(text, ".,") && !read_fraction(text, moment)) return false;
  }
  return civil->hour < 24 || civil->minute + civil->second + moment->nanoseconds == 0;
}

/* zone ::= ['Z' | ('+' | '-') HH [[':'] MM]] */
static bool read_zone(bt_span *text, bt_moment *moment) {
  if (!text->length) return true;
  moment->zone = take(text, "Zz") ? BT_ZONE_UTC : BT_ZONE_OFFSET;
  if (moment->zone == BT_ZONE_UTC) return true;
  int sign = *text->bytes == '-' ? -1 : 1;
  int64_t hours, minutes = 0;
  if (!take(text, "+-") || !take_number(text, 2, 0, 23, &hours)) return false;
  if ((take(text, ":") || text->length) && !take_number(text, 2, 0, 59, &minutes)) return false;
  moment->offset = sign * (int)(hours * 3600 + minutes * 60);
  return true;
}

bool bt_moment_read(bt_span text, bt_moment *out) {
  bt_civil civil = {0};
  *out = (bt_moment){0};
  if (!read_date(&text, &civil)) return false;
  out->has_time = take(&text, "Tt ");
  if (out->has_time && !(read_time(&text, &civil, out) && read_zone(&text, out))) return false;
  out->local = bt_civil_seconds(civil);
  return text.length == 0;
}

bool bt_moment_read_strictly(bt_span text, bt_moment *out) {
  if (!bt_moment_read(text, out) || text.bytes[strlen("YYYY")] != '-') return false;
  if (!out->has_time) return true;
  const char *time = text.bytes + strlen("YYYY-MM-DDT");
  return time[strlen("HH")] == ':' && memcmp(time, "24", 2) != 0 && !memchr(text.bytes, ',', text.length);
}

size_t bt_moment_write(bt_moment moment, char out[BT_MOMENT_SIZE]) {
  bt_civil civil = bt_civil_at(moment.local);
  if (civil.year < 0 || civil.year > 9999) return 0;
  char *at = out + sprintf(out, "%04d-%02d-%02d", (int)civil.year, (int)civil.month, (int)civil.day);
  if (!moment.has_time) return (size_t)(at - out);
  at += sprintf(at, "T%02d:%02d:%02d", (int)civil.hour, (int)civil.minute, (int)civil.second);
  if (moment.fraction_digits) {
    sprintf(at, ".%09d", moment.nanoseconds);
    at += 1 + moment.fraction_digits;
  }
  int minutes = abs(moment.offset) / 60;
  if (moment.zone == BT_ZONE_UTC) *at++ = 'Z';
  if (moment.zone == BT_ZONE_OFFSET)
    at += sprintf(at, "%c%02d:%02d", moment.offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
  return (size_t)(at - out);
}

bt_moment bt_moment_add_months(bt_moment moment, int64_t months) {
  bt_civil civil = bt_civil_at(moment.local);
  civil.year += floor_divide(civil.month - 1 + months, 12);
  civil.month = floor_modulo(civil.month - 1 + months, 12) + 1;
  if (civil.day > days_in(civil.year, civil.month)) civil.day = days_in(civil.year, civil.month);
  moment.local = bt_civil_seconds(civil);
  return moment;
}

int64_t bt_moment_months_between(bt_moment from, bt_moment to) {
  int64_t target = to.local - to.offset + from.offset;
  bt_civil start = bt_civil_at(from.local), end = bt_civil_at(target);
  int64_t months = (end.year - start.year) * 12 + end.month - start.month;
  int64_t reached = bt_moment_add_months(from, months).local;
  return months - (months > 0 && reached > target) + (months < 0 && reached < target);
}

/* The length of the C99 conversion that starts `format`, or 0. */
static size_t conversion_length(bt_span format) {
  if (take(&format, "E")) return take(&format, "cCxXyY") ? 2 : 0;
  if (take(&format, "O")) return take(&format, "deHImMSuUVwWy") ? 2 : 0;
  return take(&format, "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%");
}

size_t bt_moment_write_field(bt_moment moment, bt_span format, char out[BT_CALENDAR_FIELD_SIZE]) {
  size_t length = conversion_length(format);
  if (!length) return 0;
  char conversion[4] = "%";
  memcpy(conversion + 1, format.bytes, length);
  if (*format.bytes == 'Z' && moment.offset) conversion[1] = 'z';
  bt_civil civil = bt_civil_at(moment.local);
  struct tm fields = {.tm_year = (int)(civil.year - 1900),
                      .tm_mon = (int)civil.month - 1,
                      .tm_mday = (int)civil.day,
                      .tm_hour = (int)civil.hour,
                      .tm_min = (int)civil.minute,
                      .tm_sec = (int)civil.second,
                      .tm_wday = (int)civil.weekday - 1,
                      .tm_yday = (int)civil.yearday - 1,
                      .tm_gmtoff = moment.offset,
                      .tm_zone = "UTC"};
  out[strftime_l(out, BT_CALENDAR_FIELD_SIZE, conversion, &fields, bt_c_locale())] = '\0';
  return length;
}
