/* A run's journal as server-sent events. They are read from the journal, so any replica can serve them. */
#include "server/routes.h"

#define KEEP_ALIVE_MS 15000
#define PAGE_EVENTS 16 /* read and held at a time */

typedef struct {
  service *server;
  const http_request *request;
  char run[ROUTE_MAX_ID + 1];
  char *user;        /* the run's, among whose watchers this counts */
  long long after;   /* the number of the last event sent */
  bool follow;       /* through waits, until the run ends */
  bool told_waiting; /* since the last event */
} follower;

void events_write(bt_buffer *out, const char *kind, const json_t *data) {
  bt_buffer_format(out, "event: %s\ndata: ", kind);
  bt_json_write(out, data, BT_JSON_ESCAPED);
  bt_buffer_text(out, "\n\n");
}

static bt_status write_page(follower *stream, bt_buffer *out) {
  json_auto_t *events = NULL;
  BT_TRY(service_ask(stream->server, "events",
                     json_pack("{sssIsi}", "run", stream->run, "after", stream->after, "limit", PAGE_EVENTS),
                     &events));
  if (!json_array_size(events))
    return bt_fail(BT_STATE, "the last events of run %s are missing", stream->run);
  for (bt_walk event = {.list = events}; bt_walk_next(&event);) {
    stream->after = json_integer_value(json_object_get(event.value, "number"));
    stream->told_waiting = false;
    bt_buffer_format(out, "id: %lld\n", stream->after);
    events_write(out, bt_json_text_at(event.value, "kind"), event.value);
  }
  return BT_OK;
}

static bool is_behind(const follower *stream, const json_t *progress) {
  return json_integer_value(json_object_get(progress, "events")) > stream->after;
}

/* The report is read only when there is one to send. If the run has moved on by then, its events go first. */
static bt_status look(follower *stream, bt_buffer *out, bool *ended) {
  json_auto_t *progress = NULL, *report = NULL, *since = NULL;
  BT_TRY(service_progress(stream->server, stream->run, &progress));
  if (is_behind(stream, progress)) return write_page(stream, out);
  if (report_is_running(progress) || (report_is(progress, "waiting") && stream->told_waiting)) return BT_OK;
  BT_TRY(service_report(stream->server, stream->run, &report));
  BT_TRY(service_progress(stream->server, stream->run, &since));
  if (report_is_running(report) || is_behind(stream, since)) return BT_OK;
  events_write(out, "report", report);
  stream->told_waiting = report_is(report, "waiting");
  *ended = !stream->told_waiting || !stream->follow;
  return BT_OK;
}

static bool is_still_wanted(const follower *stream) {
  BT_AUTO(caller_free) caller who = {0};
  return !http_client_left(stream->request) &&
         tokens_find(&stream->server->tokens, http_bearer(stream->request), &who);
}

static bool next_events(void *context, bt_buffer *out) {
  follower *stream = context;
  int64_t quiet_until_ms = bt_monotonic_ms() + KEEP_ALIVE_MS;
  for (unsigned looks = 0; is_still_wanted(stream); looks++) {
    bool ended = false;
    if (!bt_succeeded(look(stream, out, &ended)) || ended) return false;
    if (!out->length && bt_monotonic_ms() > quiet_until_ms) bt_buffer_text(out, ": still here\n\n");
    if (out->length) return true;
    if (!service_pause(stream->server, looks)) return false;
  }
  return false;
}

static void end_following(void *context) {
  follower *stream = context;
  watcher_leave(stream->server, stream->user);
  free(stream->user);
  free(stream);
}

static void refuse_watcher(exchange *call, admission verdict) {
  if (verdict == USER_FULL)
    http_reply_error(call->request, 429, "limit", "too many requests are watching this user's runs");
  else
    http_reply_error(call->request, 503, "limit", "too many requests are watching runs");
  http_reply_header(call->request, "Retry-After", "1");
}

bt_status route_run_events(exchange *call) {
  json_auto_t *report = NULL;
  BT_TRY(exchange_report(call, call->id, &report));
  long long after = 0;
  BT_TRY(exchange_number("after", http_query(call->request, "after"), 0, INT32_MAX, &after));
  BT_TRY(exchange_number("Last-Event-ID", http_header(call->request, "Last-Event-ID"), 0, INT32_MAX, &after));
  bool follow;
  BT_TRY(exchange_flag(call, "follow", &follow));
  BT_AUTO_FREE follower *stream = malloc(sizeof *stream);
  BT_AUTO_FREE char *user = strdup(bt_json_text_at(report, "user"));
  if (!stream || !user) return bt_out_of_memory();
  admission verdict = watcher_admit(call->server, user);
  if (verdict != ADMITTED) {
    refuse_watcher(call, verdict);
    return BT_OK;
  }
  *stream = (follower){.server = call->server,
                       .request = call->request,
                       .user = bt_steal(&user),
                       .after = after,
                       .follow = follow};
  memcpy(stream->run, call->id, sizeof stream->run);
  http_reply_stream(call->request, (http_stream){next_events, end_following, bt_steal(&stream)});
  return BT_OK;
}
