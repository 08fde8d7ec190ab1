/* Where traces go: the configuration's `traces`, and OpenTelemetry's own variables. */
#ifndef BT_RUNTIME_TRACE_COLLECTOR_H
#define BT_RUNTIME_TRACE_COLLECTOR_H

#include "base/json.h"

/* Start from {0}. */
typedef struct {
  char *url; /* NULL where nothing is traced */
  json_t *headers, *resource;
  bool takes_content;
} bt_collector;

/* `settings` may be NULL. Fails with BT_CONFIG if they are wrong. The variables may be meant for another part
 * of the process, so a fault in those only adds to `warnings`. Clear `out` either way. */
BT_MUST_CHECK bt_status bt_collector_read(const json_t *settings, json_t *warnings, bt_collector *out);
void bt_collector_clear(bt_collector *collector);
#endif
