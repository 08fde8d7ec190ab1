/* Counts since this process started, in Prometheus's text format. No label holds data or a user's name. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "base/json.h"
#include "base/system.h"

#define METRICS_BUCKETS 9
#define METRICS_CODES 1000 /* any of three digits, since the guard passes on whichever a provider sends */

/* Start from {0}. */
typedef struct {
  atomic_ullong replies[METRICS_CODES]; /* by status code */
  atomic_ullong runs[5];                /* by the status that they stopped with */
  atomic_ullong durations[METRICS_BUCKETS + 1], duration_total_ms;
  atomic_ullong approved, rejected, takeovers, webhooks_sent, webhooks_lost;
} metrics;

void metrics_count_reply(metrics *counts, int code);
void metrics_count_run(metrics *counts, const char *status, int64_t duration_ms);
void metrics_write(const metrics *counts, size_t active_runs, bt_buffer *out);
#endif
