/* Answers a request that drives a run with the run's events, as they happen.
 *
 * The run goes on a thread of its own. It never waits for the client, and goes on if the client leaves. */
#include "base/thread.h"
#include "server/log.h"
#include "server/routes.h"

#define KEEP_ALIVE_SECONDS 15
#define MAX_BACKLOG ((size_t)16 << 20) /* of events that a slow client has not taken */

typedef struct {
  activity *place;
  pthread_mutex_t lock; /* for what follows */
  pthread_cond_t changed;
  bt_buffer unsent;
  bool closed;      /* it takes no more events */
  unsigned holders; /* the run's thread, and the request */
} feed;

static void let_go(void *context) {
  feed *events = context;
  pthread_mutex_lock(&events->lock);
  events->closed = true;
  bool is_last = --events->holders == 0;
  pthread_cond_signal(&events->changed);
  pthread_mutex_unlock(&events->lock);
  if (!is_last) return;
  pthread_mutex_destroy(&events->lock);
  pthread_cond_destroy(&events->changed);
  bt_buffer_free(&events->unsent);
  free(events);
}

static void add_event(feed *events, const char *kind, const json_t *data) {
  pthread_mutex_lock(&events->lock);
  if (events->unsent.length > MAX_BACKLOG) events->closed = true;
  if (!events->closed) events_write(&events->unsent, kind, data);
  pthread_cond_signal(&events->changed);
  pthread_mutex_unlock(&events->lock);
}

static void hear(void *context, const char *text) {
  json_auto_t *event = NULL;
  if (bt_succeeded(bt_json_parse_stored(bt_span_of(text), &event)))
    add_event(context, bt_json_text_at(event, "kind"), event);
}

static void *drive(void *context) {
  feed *events = context;
  json_auto_t *report = NULL;
  bt_status status = activity_finish(events->place, &report);
  activity_free(events->place);
  if (!bt_failed(status)) add_event(events, "report", report);
  log_failure(status);
  let_go(events);
  return NULL;
}

static bool next_events(void *context, bt_buffer *out) {
  feed *events = context;
  struct timespec until = {.tv_sec = bt_monotonic_ms() / 1000 + KEEP_ALIVE_SECONDS};
  bool is_late = false;
  pthread_mutex_lock(&events->lock);
  while (!is_late && !events->unsent.length && !events->closed)
    is_late = pthread_cond_clockwait(&events->changed, &events->lock, CLOCK_MONOTONIC, &until) != 0;
  bt_buffer_add(out, bt_buffer_string(&events->unsent), events->unsent.length);
  bt_buffer_free(&events->unsent);
  bool goes_on = !events->closed;
  pthread_mutex_unlock(&events->lock);
  if (goes_on && !out->length) bt_buffer_text(out, ": still here\n\n");
  return goes_on;
}

bt_status exchange_stream(exchange *call, activity **place) {
  feed *events = malloc(sizeof *events);
  if (!events) return bt_out_of_memory();
  *events = (feed){*place, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .holders = 2};
  http_reply_stream(call->request, (http_stream){next_events, let_go, events});
  http_reply_header(call->request, "Bactrian-Run", activity_run(*place));
  activity_watch(bt_steal(place), hear, events);
  if (!bt_succeeded(bt_thread_start_in_background(drive, events))) drive(events);
  return BT_OK;
}
