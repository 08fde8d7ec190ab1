#include "server/metrics.h"
#include "base/text.h"

static const char *const statuses[] = {"done", "failed", "refused", "denied", "waiting"};
static const int bucket_ms[METRICS_BUCKETS] = {1, 5, 25, 100, 500, 2500, 10000, 60000, 600000};

void metrics_count_reply(metrics *counts, int code) {
  if (code > 0 && code < METRICS_CODES) counts->replies[code]++;
}

void metrics_count_run(metrics *counts, const char *status, int64_t duration_ms) {
  for (size_t i = 0; i < BT_COUNT(statuses); i++)
    if (!strcmp(status, statuses[i])) counts->runs[i]++;
  size_t bucket = 0;
  while (bucket < METRICS_BUCKETS && duration_ms > bucket_ms[bucket]) bucket++;
  counts->durations[bucket]++;
  counts->duration_total_ms += (unsigned long long)duration_ms;
}

static void describe(bt_buffer *out, const char *name, const char *type, const char *help) {
  bt_buffer_format(out, "# HELP bactrian_%s %s\n# TYPE bactrian_%s %s\n", name, help, name, type);
}

static void write_durations(const metrics *counts, bt_buffer *out) {
  describe(out, "run_seconds", "histogram", "Time from starting or resuming a run until it stopped.");
  unsigned long long total = 0, sum_ms = counts->duration_total_ms;
  for (size_t i = 0; i < METRICS_BUCKETS; i++) {
    total += counts->durations[i];
    bt_buffer_text(out, "bactrian_run_seconds_bucket{le=\"");
    bt_number_write(out, bucket_ms[i] / 1000.0);
    bt_buffer_format(out, "\"} %llu\n", total);
  }
  total += counts->durations[METRICS_BUCKETS];
  bt_buffer_format(out, "bactrian_run_seconds_bucket{le=\"+Inf\"} %llu\n", total);
  bt_buffer_format(out, "bactrian_run_seconds_sum %llu.%03llu\n", sum_ms / 1000, sum_ms % 1000);
  bt_buffer_format(out, "bactrian_run_seconds_count %llu\n", total);
}

void metrics_write(const metrics *counts, size_t active_runs, bt_buffer *out) {
  describe(out, "http_replies_total", "counter", "Replies, by status code.");
  for (size_t code = 0; code < BT_COUNT(counts->replies); code++)
    if (counts->replies[code])
      bt_buffer_format(out, "bactrian_http_replies_total{code=\"%zu\"} %llu\n", code, counts->replies[code]);
  describe(out, "runs_total", "counter", "Times that a run stopped, by status.");
  for (size_t i = 0; i < BT_COUNT(statuses); i++)
    bt_buffer_format(out, "bactrian_runs_total{status=\"%s\"} %llu\n", statuses[i], counts->runs[i]);
  describe(out, "runs_active", "gauge", "Runs that this replica is driving.");
  bt_buffer_format(out, "bactrian_runs_active %zu\n", active_runs);
  write_durations(counts, out);
  describe(out, "decisions_total", "counter", "Approvals that were decided here.");
  bt_buffer_format(out, "bactrian_decisions_total{decision=\"approve\"} %llu\n", counts->approved);
  bt_buffer_format(out, "bactrian_decisions_total{decision=\"reject\"} %llu\n", counts->rejected);
  describe(out, "takeovers_total", "counter", "Runs that were taken over from a replica that died.");
  bt_buffer_format(out, "bactrian_takeovers_total %llu\n", counts->takeovers);
  describe(out, "webhooks_total", "counter", "Webhooks that were delivered, or given up on.");
  bt_buffer_format(out, "bactrian_webhooks_total{outcome=\"sent\"} %llu\n", counts->webhooks_sent);
  bt_buffer_format(out, "bactrian_webhooks_total{outcome=\"lost\"} %llu\n", counts->webhooks_lost);
}
