/* A span of a trace, and its form in OTLP, which is Protocol Buffers.
 *
 * It only writes, and with three of the wire types. protobuf-c or nanopb would add a code generator and a
 * copy of OpenTelemetry's schema to the build, to save those three short functions. */
#ifndef BT_RUNTIME_TRACE_SPAN_H
#define BT_RUNTIME_TRACE_SPAN_H

#include "base/json.h"
#include <stdint.h>

/* Which span of which trace. All zero for none. */
typedef struct {
  bool present, sampled;
  uint8_t trace[16], span[8];
} bt_trace_place;

/* Reads W3C Trace Context's `traceparent`. One that is NULL or malformed gives none, as that standard asks.
 */
bt_trace_place bt_trace_place_read(const char *traceparent);

int64_t bt_trace_now_ns(void);
typedef struct {
  int64_t start_ns, end_ns;
} bt_trace_period;

typedef struct {
  bt_trace_place place, parent, link;
  const char *name;
  bool is_client; /* it is a request to another service */
  int64_t start_ns, end_ns;
  const json_t *attributes; /* strings, integers and flags */
  bool failed;
  const char *message; /* of the failure, or NULL */
} bt_trace_span;

/* These append, so check the buffer afterwards. `spans` is what the first wrote, any number of times. */
void bt_otlp_write_span(bt_buffer *out, const bt_trace_span *span);
void bt_otlp_write_request(bt_buffer *out, const json_t *resource, bt_span spans);
#endif
