#include "server/activity.h"
#include "base/pace.h"
#include "base/thread.h"
#include "server/http.h"
#include "server/log.h"

#define MAX_REMEMBERED_SECRETS 1024 /* runs; past it the oldest are forgotten */
#define MAX_REMEMBERED_BYTES 16384  /* of one run's */

struct activity {
  service *server;
  char *user;
  bt_run *run;
  json_t *secrets;
  LIST_ENTRY(activity) link;
};

static admission judge(const service *server, const char *user) {
  long long count = (long long)server->activity_count;
  if (server->draining || count >= server->limits.max_runs) return SERVER_FULL;
  if (count < server->limits.max_runs_per_user) return ADMITTED;
  count = 0;
  for (const activity *each = LIST_FIRST(&server->activities); each; each = LIST_NEXT(each, link))
    count += !strcmp(each->user, user);
  return count < server->limits.max_runs_per_user ? ADMITTED : USER_FULL;
}

admission activity_admit(service *server, const char *user, activity **out) {
  BT_AUTO_FREE activity *place = calloc(1, sizeof *place);
  BT_AUTO_FREE char *name = strdup(user);
  if (!place || !name) return SERVER_FULL;
  pthread_mutex_lock(&server->lock);
  admission verdict = judge(server, user);
  if (verdict == ADMITTED) {
    *place = (activity){.server = server, .user = bt_steal(&name)};
    LIST_INSERT_HEAD(&server->activities, place, link);
    *out = bt_steal(&place);
    server->activity_count++;
  }
  pthread_mutex_unlock(&server->lock);
  return verdict;
}

void activity_free(activity *place) {
  if (!place) return;
  service *server = place->server;
  pthread_mutex_lock(&server->lock);
  bt_run *run = bt_steal(&place->run);
  pthread_mutex_unlock(&server->lock);
  bt_run_free(run);
  json_decref(place->secrets);

  pthread_mutex_lock(&server->lock);
  LIST_REMOVE(place, link);
  free(place->user);
  free(place);
  server->activity_count--;
  pthread_mutex_unlock(&server->lock);
}

/* Watchers may have three eighths of the connections, and one user's two thirds of that. */
admission watcher_admit(service *server, const char *user) {
  size_t most = (size_t)server->limits.max_connections * 3 / 8;
  pthread_mutex_lock(&server->lock);
  size_t own = (size_t)json_integer_value(json_object_get(server->watchers, user));
  admission verdict = ADMITTED;
  if (own >= most * 2 / 3)
    verdict = USER_FULL;
  else if (server->watcher_count >= most ||
           json_object_set_new(server->watchers, user, json_integer((json_int_t)own + 1)))
    verdict = SERVER_FULL;
  else
    server->watcher_count++;
  pthread_mutex_unlock(&server->lock);
  return verdict;
}

void watcher_leave(service *server, const char *user) {
  pthread_mutex_lock(&server->lock);
  json_t *own = json_object_get(server->watchers, user);
  json_integer_set(own, json_integer_value(own) - 1);
  if (!json_integer_value(own)) json_object_del(server->watchers, user);
  server->watcher_count--;
  pthread_mutex_unlock(&server->lock);
}

const char *activity_run(const activity *place) { return bt_run_id(place->run); }

void activity_watch(activity *place, bt_event_callback callback, void *context) {
  bt_run_on_event(place->run, callback, context);
}

/* NULL forgets. */
static void remember_secrets(service *server, const char *run, const json_t *secrets) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, secrets, BT_JSON_ESCAPED);
  bool remembers = secrets && bt_succeeded(bt_buffer_check(&text)) && text.length <= MAX_REMEMBERED_BYTES;
  pthread_mutex_lock(&server->lock);
  json_object_del(server->secrets, run);
  if (remembers) json_object_set_new(server->secrets, run, json_deep_copy(secrets));
  if (json_object_size(server->secrets) > MAX_REMEMBERED_SECRETS)
    json_object_del(server->secrets, json_object_iter_key(json_object_iter(server->secrets)));
  pthread_mutex_unlock(&server->lock);
}

bt_status activity_open(activity *place, run_opener opener, const char *run, json_t *arguments) {
  service *server = place->server;
  if (run && !json_is_object(json_object_get(arguments, "secrets"))) {
    pthread_mutex_lock(&server->lock);
    json_t *remembered = json_deep_copy(json_object_get(server->secrets, run));
    pthread_mutex_unlock(&server->lock);
    if (remembered) BT_TRY(bt_json_set(arguments, "secrets", remembered));
  }
  place->secrets = json_deep_copy(json_object_get(arguments, "secrets"));
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_text(arguments, 0, &text));
  json_object_del(arguments, "inputs"); /* the run parses its own, and two copies would double the memory */
  bt_run *opened;
  BT_TRY(bt_status_of(opener(server->engine, text, &opened)));
  pthread_mutex_lock(&server->lock);
  place->run = opened;
  if (server->draining) bt_run_suspend(opened);
  pthread_mutex_unlock(&server->lock);
  return BT_OK;
}

void activity_announce(const activity *place, const json_t *report) {
  const service *server = place->server;
  const char *run = bt_json_text_at(report, "run"), *approval = bt_json_get_text(report, "approval");
  const char *needs = approval ? "approval" : bt_json_get_text(report, "needs");
  if (!server->webhook || !needs || report_is_paused(report)) return;
  BT_AUTO_FREE char *url = NULL;
  if (bt_succeeded(bt_format(&url, "%s#%s", server->url, run)))
    webhook_send(server->webhook, &(waiting_run){run, url, place->user, needs, approval});
}

static bt_party *party_of(service *server, const char *user) {
  char digest[BT_DIGEST_SIZE];
  bt_digest(bt_span_of(user), digest);
  digest[8] = '\0';
  return &server->parties[strtoul(digest, NULL, 16) % SERVICE_PARTIES];
}

bt_status activity_finish(activity *place, json_t **report) {
  int64_t started_ms = bt_monotonic_ms();
  bt_pace_for(party_of(place->server, place->user));
  bt_status status = bt_run_await_report(place->run, report);
  bt_pace_for(NULL);
  BT_TRY(status);
  /* A run that lost its lease or its journal has not ended: it is in another's hands, or soon will be. */
  const json_t *error = json_object_get(*report, "error");
  if (!strcmp(bt_json_text_at(error, "kind"), "state"))
    return bt_fail(BT_STATE, "run %s will go on when it can: %s", activity_run(place),
                   bt_json_text_at(error, "message"));
  if (!strcmp(bt_json_text_at(error, "kind"), "conflict")) {
    json_decref(bt_steal(report));
    return service_report(place->server, activity_run(place), report);
  }
  if (report_is_running(*report)) return BT_OK;
  metrics_count_run(&place->server->metrics, bt_json_text_at(*report, "status"),
                    bt_monotonic_ms() - started_ms);
  bool waiting = report_is(*report, "waiting");
  if (place->secrets) remember_secrets(place->server, activity_run(place), waiting ? place->secrets : NULL);
  if (waiting) activity_announce(place, *report);
  return BT_OK;
}

static void *finish_alone(void *context) {
  activity *place = context;
  json_auto_t *report = NULL;
  log_failure(activity_finish(place, &report));
  activity_free(place);
  return NULL;
}

void activity_detach(activity **place) {
  activity *taken = bt_steal(place);
  if (!bt_succeeded(bt_thread_start_in_background(finish_alone, taken))) finish_alone(taken);
}

void activity_cancel(service *server, const char *run) {
  pthread_mutex_lock(&server->lock);
  for (activity *each = LIST_FIRST(&server->activities); each; each = LIST_NEXT(each, link))
    if (each->run && !strcmp(bt_run_id(each->run), run)) bt_run_cancel(each->run);
  pthread_mutex_unlock(&server->lock);
  remember_secrets(server, run, NULL);
}

void activity_suspend_all(service *server) {
  pthread_mutex_lock(&server->lock);
  for (activity *each = LIST_FIRST(&server->activities); each; each = LIST_NEXT(each, link))
    if (each->run) bt_run_suspend(each->run);
  pthread_mutex_unlock(&server->lock);
}
