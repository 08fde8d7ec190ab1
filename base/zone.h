/* Named time zones, such as Europe/Berlin, from the system's tz database. GLib reads it, and is opened on
 * first use. Times are seconds since 1970, and offsets are seconds east of UTC. */
#ifndef BT_BASE_ZONE_H
#define BT_BASE_ZONE_H

#include "base/buffer.h"

#define BT_ZONE_NAME_SIZE 64 /* with its NUL; the longest real name has 32 bytes */

typedef struct bt_zone bt_zone;

/* Fails with BT_USAGE for a name that the database lacks. */
BT_MUST_CHECK bt_status bt_zone_open(bt_span name, bt_zone **out);
void bt_zone_close(bt_zone **zone); /* Accepts a NULL zone. */

int bt_zone_offset(bt_zone *zone, int64_t instant);
/* The instant at which the zone's clocks show `wall`. A time that is shown twice is taken the first time, and
 * one that is skipped is moved on by the length of the skip. */
int64_t bt_zone_instant(bt_zone *zone, int64_t wall);

/* The name of this machine's zone, from TZ or /etc/localtime; empty if it has none that can be named. */
void bt_zone_of_host(char out[BT_ZONE_NAME_SIZE]);
#endif
