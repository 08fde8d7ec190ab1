/* Sends spans to a collector, on a thread that lasts only while there are some. Any thread may use it.
 *
 * Invariant: no run waits for the collector, or fails because of it. */
#ifndef BT_RUNTIME_TRACE_EXPORTER_H
#define BT_RUNTIME_TRACE_EXPORTER_H

#include "runtime/trace/span.h"

typedef struct bt_exporter bt_exporter;

/* As bt_collector_read. *out stays NULL where nothing is traced. */
BT_MUST_CHECK bt_status bt_exporter_new(const json_t *settings, json_t *warnings, bt_exporter **out);
void bt_exporter_free(bt_exporter *exporter); /* Flushes it first. Accepts NULL. */

bool bt_exporter_takes_content(const bt_exporter *exporter);
void bt_exporter_add(bt_exporter *exporter, const bt_trace_span *span);
/* Waits until the spans have been sent, but not for long. Accepts NULL. */
void bt_exporter_flush(bt_exporter *exporter);
/* A sentence on spans that were lost since the last call, or NULL. Accepts NULL. */
json_t *bt_exporter_take_loss(bt_exporter *exporter);
#endif
