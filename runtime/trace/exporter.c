#include "runtime/trace/exporter.h"
#include "base/http.h"
#include "base/thread.h"
#include "runtime/trace/collector.h"
#include <poll.h>

#define MAX_QUEUED ((size_t)8 << 20) /* some 25,000 spans without content */
#define GATHER_MS 200                /* for more spans to join a request */
#define REQUEST_MS 10000
#define TRIES 3
#define RETRY_MS 1000
#define FLUSH_MS 2000
#define LOOK_MS 5 /* between looks at whether a wait is over */

struct bt_exporter {
  bt_collector collector;
  bt_http *http;
  atomic_bool stopping, sending;
  atomic_int flushes; /* under way */

  pthread_mutex_t lock; /* for what follows, and to change `sending` */
  bt_buffer queued;
  bool has_thread; /* to join */
  pthread_t thread;
  json_t *loss;
};

bt_status bt_exporter_new(const json_t *settings, json_t *warnings, bt_exporter **out) {
  BT_AUTO(bt_collector_clear) bt_collector collector = {0};
  BT_TRY(bt_collector_read(settings, warnings, &collector));
  if (!collector.url) return BT_OK;
  bt_exporter *exporter = *out = calloc(1, sizeof *exporter);
  if (!exporter) return bt_out_of_memory();
  exporter->collector = collector;
  collector = (bt_collector){0};
  pthread_mutex_init(&exporter->lock, NULL);
  return bt_http_new(&exporter->http);
}

bool bt_exporter_takes_content(const bt_exporter *exporter) { return exporter->collector.takes_content; }

/* Takes `status`. Call it with the lock. */
static void note_loss(bt_exporter *exporter, bt_status status) {
  if (bt_failed(status) && !exporter->loss)
    exporter->loss = bt_json_format("some traces were not sent: %s", status.error->message);
  bt_status_free(status);
}

json_t *bt_exporter_take_loss(bt_exporter *exporter) {
  if (!exporter) return NULL;
  pthread_mutex_lock(&exporter->lock);
  json_t *loss = bt_steal(&exporter->loss);
  pthread_mutex_unlock(&exporter->lock);
  return loss;
}

/* ---- The thread ---- */

static void pause_unless_flushed(bt_exporter *exporter, int64_t milliseconds) {
  int64_t until_ms = bt_monotonic_ms() + milliseconds;
  while (!exporter->flushes && !exporter->stopping && bt_monotonic_ms() < until_ms) poll(NULL, 0, LOOK_MS);
}

static bt_status post(bt_exporter *exporter, bt_span body, bool *may_pass) {
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bt_http_request request = {
      .url = exporter->collector.url,
      .headers = exporter->collector.headers,
      .body = body,
      .repeatable = true,
      .deadline = bt_deadline_within((bt_deadline){.cancelled = &exporter->stopping}, REQUEST_MS),
      .failure = BT_STATE};
  bt_status status = bt_http_send(exporter->http, &request, &response);
  int code = response.code;
  *may_pass = response.interrupted || code == 429 || code == 502 || code == 503 || code == 504;
  BT_TRY(status);
  return code / 100 == 2 ? BT_OK : bt_fail(BT_STATE, "the collector answered HTTP %d", code);
}

static bt_status send_spans(bt_exporter *exporter, const bt_buffer *spans) {
  BT_AUTO_BUFFER bt_buffer body = {0};
  bt_otlp_write_request(&body, exporter->collector.resource, bt_buffer_span(spans));
  BT_TRY(bt_buffer_check(spans));
  BT_TRY(bt_buffer_check(&body));
  for (int64_t tries = 1;; tries++) {
    bool may_pass;
    bt_status status = post(exporter, bt_buffer_span(&body), &may_pass);
    if (!bt_failed(status) || !may_pass || tries == TRIES) return status;
    bt_status_free(status);
    pause_unless_flushed(exporter, RETRY_MS * tries);
  }
}

static void *send_all(void *context) {
  bt_exporter *exporter = context;
  for (bool more = true; more;) {
    pause_unless_flushed(exporter, GATHER_MS);
    pthread_mutex_lock(&exporter->lock);
    BT_AUTO_BUFFER bt_buffer spans = exporter->queued;
    exporter->queued = (bt_buffer){0};
    pthread_mutex_unlock(&exporter->lock);
    bt_status status = send_spans(exporter, &spans);
    pthread_mutex_lock(&exporter->lock);
    note_loss(exporter, status);
    exporter->sending = more = exporter->queued.length > 0 && !exporter->stopping;
    pthread_mutex_unlock(&exporter->lock);
  }
  return NULL;
}

/* ---- Its users ---- */

static bt_status enqueue(bt_exporter *exporter, const bt_buffer *span) {
  BT_TRY(bt_buffer_check(span));
  if (exporter->queued.length + span->length > MAX_QUEUED)
    return bt_fail(BT_LIMIT, "the collector is too slow");
  bt_buffer_add(&exporter->queued, span->bytes, span->length);
  if (exporter->sending) return BT_OK;
  if (exporter->has_thread) pthread_join(exporter->thread, NULL);
  bt_status status = bt_thread_start(&exporter->thread, send_all, exporter);
  exporter->sending = exporter->has_thread = !bt_failed(status);
  return status;
}

void bt_exporter_add(bt_exporter *exporter, const bt_trace_span *span) {
  BT_AUTO_BUFFER bt_buffer written = {0};
  bt_otlp_write_span(&written, span);
  pthread_mutex_lock(&exporter->lock);
  note_loss(exporter, enqueue(exporter, &written));
  pthread_mutex_unlock(&exporter->lock);
}

void bt_exporter_flush(bt_exporter *exporter) {
  if (!exporter) return;
  exporter->flushes++;
  int64_t until_ms = bt_monotonic_ms() + FLUSH_MS;
  while (exporter->sending && bt_monotonic_ms() < until_ms) poll(NULL, 0, LOOK_MS);
  exporter->flushes--;
  pthread_mutex_lock(&exporter->lock);
  if (exporter->sending) note_loss(exporter, bt_fail(BT_LIMIT, "the collector did not answer in time"));
  pthread_mutex_unlock(&exporter->lock);
}

void bt_exporter_free(bt_exporter *exporter) {
  if (!exporter) return;
  bt_exporter_flush(exporter);
  exporter->stopping = true;
  if (exporter->has_thread) pthread_join(exporter->thread, NULL);
  bt_collector_clear(&exporter->collector);
  bt_http_free(exporter->http);
  bt_buffer_free(&exporter->queued);
  json_decref(exporter->loss);
  pthread_mutex_destroy(&exporter->lock);
  free(exporter);
}
