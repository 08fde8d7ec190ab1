/* A pass as spans, in OpenTelemetry's conventions for generative AI. Each function does nothing unless the
 * pass is traced, and none can fail the run.
 *
 * Invariant: a span holds only names from the configuration or the host, our own words, and numbers. All else
 * goes through content_of, which the configuration must turn on. */
#ifndef BT_RUNTIME_PASS_TRACING_H
#define BT_RUNTIME_PASS_TRACING_H

#include "runtime/pass/call.h"

/* `traceparent` is that of whoever drives this pass, or NULL. */
void bt_trace_begin(bt_pass *pass, const char *traceparent);
void bt_trace_end(const bt_pass *pass, const json_t *report);

/* One thing that a model was asked for, which may have taken several requests. */
typedef struct {
  const bt_model *model;
  const char *purpose; /* "plan", "repair", or what the plan called */
  int64_t start_ns;
  bt_usage usage;
  const json_t *input, *output; /* either may be NULL */
  bt_status status;             /* borrowed */
} bt_traced_question;
void bt_trace_question(const bt_pass *pass, const bt_traced_question *question);

/* A call that has just been judged, and perhaps run. */
void bt_trace_call(const bt_tool_call *call);
#endif
