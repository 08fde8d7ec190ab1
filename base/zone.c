#include "base/zone.h"

#include "base/calendar.h"
#include "base/dynlib.h"
#include <glib.h>
#include <limits.h>
#include <stdio.h>

/* clang-format off */
#define GLIB_SYMBOLS(X)                                                                                      \
  X(g_time_zone_new_identifier) X(g_time_zone_unref) X(g_time_zone_find_interval) X(g_time_zone_get_offset)
/* clang-format on */
BT_DYNLIB(glib, "libglib-2.0.so.0", GLIB_SYMBOLS)

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-/"

/* GLib would also take a path, or a POSIX rule such as UTC+2, whose sign is the opposite of what people mean.
 * So the name must be that of a file in the database. */
static bool find_file(const char *name, char path[PATH_MAX]) {
  const char *folder = getenv("TZDIR");
  return *name >= 'A' && *name <= 'Z' && !name[strspn(name, NAME_LETTERS)] &&
         snprintf(path, PATH_MAX, "%s/%s", folder && *folder == '/' ? folder : "/usr/share/zoneinfo", name) <
             PATH_MAX &&
         access(path, R_OK) == 0;
}

bt_status bt_zone_open(bt_span name, bt_zone **out) {
  char text[BT_ZONE_NAME_SIZE] = {0}, path[PATH_MAX];
  *out = NULL;
  memcpy(text, name.bytes, name.length < sizeof text ? name.length : sizeof text - 1);
  bool is_utc = bt_span_is(name, "UTC");
  if (is_utc || (bt_span_is(name, text) && find_file(text, path))) {
    BT_TRY(glib_load());
    *out = (bt_zone *)glib.g_time_zone_new_identifier(is_utc ? text : path);
  }
  if (*out) return BT_OK;
  if (!find_file("Europe/Berlin", path))
    return bt_fail(BT_USAGE, "this machine has no time zones. On Debian or Ubuntu: apt install tzdata");
  return bt_fail(BT_USAGE, "'%s' is not a time zone, such as Europe/Berlin", text);
}

void bt_zone_close(bt_zone **zone) {
  if (*zone) glib.g_time_zone_unref(bt_steal(zone));
}

int bt_zone_offset(bt_zone *zone, int64_t instant) {
  GTimeZone *rules = (GTimeZone *)zone;
  int interval = glib.g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, instant);
  return glib.g_time_zone_get_offset(rules, interval) / 60 * 60; /* ISO 8601 has no seconds in an offset. */
}

int64_t bt_zone_instant(bt_zone *zone, int64_t wall) {
  int before = bt_zone_offset(zone, wall - BT_SECONDS_PER_DAY),
      after = bt_zone_offset(zone, wall + BT_SECONDS_PER_DAY);
  bool only_after =
      bt_zone_offset(zone, wall - before) != before && bt_zone_offset(zone, wall - after) == after;
  return wall - (only_after ? after : before);
}

void bt_zone_of_host(char out[BT_ZONE_NAME_SIZE]) {
  char link[PATH_MAX] = {0}, path[PATH_MAX];
  const char *name = getenv("TZ");
  if (name) name += *name == ':';
  if (!name || *name == '/') {
    ssize_t length = readlink(name ? name : "/etc/localtime", link, sizeof link - 1);
    if (length > 0 || !name) name = link;
  }
  const char *inside = strstr(name, "zoneinfo/");
  if (inside) name = inside + strlen("zoneinfo/");
  bool named = strlen(name) < BT_ZONE_NAME_SIZE && find_file(name, path);
  snprintf(out, BT_ZONE_NAME_SIZE, "%.*s", BT_ZONE_NAME_SIZE - 1, named ? name : "");
}
