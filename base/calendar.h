/* The Gregorian calendar and ISO 8601 text. Nothing here reads a clock, a time zone or a locale.
 *
 * strptime is not used, since it takes days that do not exist. Nor is GLib's GDateTime, which needs a time
 * after the date, keeps only microseconds, and forgets the form that it read. */
#ifndef BT_BASE_CALENDAR_H
#define BT_BASE_CALENDAR_H

#include "base/buffer.h"
#include <stdint.h>

#define BT_SECONDS_PER_DAY 86400
#define BT_CALENDAR_MAX_SECONDS ((int64_t)1 << 55) /* keeps a year within an int */
#define BT_MOMENT_SIZE 48
#define BT_CALENDAR_FIELD_SIZE 64

/* Months and days count from 1, and so do `weekday` (from Sunday) and `yearday`. */
typedef struct {
  int64_t year, month, day, hour, minute, second, weekday, yearday;
} bt_civil;

/* Seconds since 1970. Fields may be out of their ranges, though within 32 bits, and carry over. */
int64_t bt_civil_seconds(bt_civil civil);
bt_civil bt_civil_at(int64_t seconds);

/* A date or a time as ISO 8601 text gives it, with enough of its form to write it back the same way. */
typedef struct {
  int64_t local; /* seconds since 1970 on the clock of its own offset */
  int offset;    /* seconds east of UTC */
  int nanoseconds, fraction_digits;
  bool has_time;
  enum { BT_ZONE_NONE, BT_ZONE_UTC, BT_ZONE_OFFSET } zone;
} bt_moment;

static inline bt_moment bt_moment_utc(int64_t seconds) {
  return (bt_moment){.local = seconds, .has_time = true, .zone = BT_ZONE_UTC};
}

/* Reads YYYY-MM-DD, then optionally T or a space, HH:MM[:SS[.fraction]], and Z or an offset. The form without
 * separators is read too. False for anything else, and for a day or time that does not exist. */
bool bt_moment_read(bt_span text, bt_moment *out);
/* The same, but only with the separators, a point before a fraction, and an hour below 24. */
bool bt_moment_read_strictly(bt_span text, bt_moment *out);
/* Returns the length, or 0 outside the years 0000 to 9999. */
size_t bt_moment_write(bt_moment moment, char out[BT_MOMENT_SIZE]);
/* Moves by whole months, stopping at the end of a shorter one. `months` must be within 32 bits. */
bt_moment bt_moment_add_months(bt_moment moment, int64_t months);
/* The whole months from `from` to `to`, rounded towards zero. */
int64_t bt_moment_months_between(bt_moment from, bt_moment to);

/* Writes the conversion of C's strftime that starts `format`, which is the text after a %. Gives the bytes of
 * `format` that it used, or 0 if that is no conversion. */
size_t bt_moment_write_field(bt_moment moment, bt_span format, char out[BT_CALENDAR_FIELD_SIZE]);
#endif
