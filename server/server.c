/* The life of the server process: start, watch over tokens and abandoned runs, drain. */
#include "server/server.h"
#include "base/thread.h"
#include "server/log.h"
#include "server/routes.h"
#include "server/takeover.h"
#include <signal.h>
#include <sys/resource.h>

#define DEFAULT_LISTEN "127.0.0.1:8420"
#define RELOAD_EVERY_SECONDS 1
#define EXIT_REFUSED 2
#define SPARE_CONNECTIONS 2048 /* beyond one for each run */
#define DESCRIPTORS_PER_RUN 4  /* while it waits on a model */
#define DESCRIPTORS_ASKED_PER_CONNECTION 16

static void *watch_for_abandoned_runs(void *server) {
  takeover_watch(server);
  return NULL;
}

/* One failure may be an editor halfway through saving. After two, a revocation could be going unseen. */
static void reload_tokens(service *server, unsigned *failures) {
  bt_status status = service_reload(server);
  if (!bt_failed(status) && *failures >= 2) log_line("the configuration's tokens are in force again");
  *failures = bt_failed(status) ? *failures + 1 : 0;
  if (*failures == 2) {
    log_failure(tokens_load(&server->tokens, NULL));
    log_line("the configuration's tokens are suspended until this is mended: %s", status.error->message);
  }
  bt_status_free(status);
}

static void serve_until_stopped(service *server, const sigset_t *signals) {
  for (unsigned failures = 0;;) {
    int number = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = RELOAD_EVERY_SECONDS});
    if (number == SIGTERM || number == SIGINT) return;
    reload_tokens(server, &failures);
  }
}

/* False if work was still under way at the deadline, or at a second signal. */
static bool drain(service *server, http_server *http, const sigset_t *signals) {
  server->draining = true;
  activity_suspend_all(server);
  int64_t until_ms = bt_monotonic_ms() + server->limits.drain_seconds * 1000;
  const bt_deadline already_past = {.at_ms = 1}; /* the waiting is done here, where signals are seen */
  while (!http_drain(http, already_past) || server->activity_count) {
    int number = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = 10000000});
    if (number == SIGTERM || number == SIGINT || bt_monotonic_ms() >= until_ms) return false;
  }
  pthread_mutex_lock(&server->lock); /* the last activity has let go of it */
  pthread_mutex_unlock(&server->lock);
  return true;
}

/* The usual soft limit is 1,024. Gives how many the process may have. */
static long long allow_descriptors(rlim_t wanted) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit)) return (long long)wanted;
  rlim_t allowed = limit.rlim_max < wanted ? limit.rlim_max : wanted;
  if (limit.rlim_cur < allowed && setrlimit(RLIMIT_NOFILE, &(struct rlimit){allowed, limit.rlim_max}))
    return (long long)limit.rlim_cur;
  return (long long)allowed;
}

/* Every run may have a client that waits for it. Connections get at most half of the descriptors, so that
 * idle ones cannot take those that runs need. */
static void plan_connections(service_limits *limits) {
  long long connections = limits->max_runs + SPARE_CONNECTIONS;
  if (connections < HTTP_DEFAULT_MAX_CONNECTIONS) connections = HTTP_DEFAULT_MAX_CONNECTIONS;
  long long needed = connections + limits->max_runs * DESCRIPTORS_PER_RUN;
  long long allowed = allow_descriptors((rlim_t)connections * DESCRIPTORS_ASKED_PER_CONNECTION);
  limits->max_connections = allowed / 2 < connections ? allowed / 2 : connections;
  if (allowed < needed)
    log_line("this process may open %lld files, and max_runs = %lld can need %lld; raise the hard limit "
             "(ulimit -Hn)",
             allowed, limits->max_runs, needed);
}

static bt_status start(service *server, const char *listen, http_server **http) {
  BT_TRY(service_configure(server));
  /* A journal that cannot be opened is reported now, and not at the first request. */
  json_auto_t *newest = NULL;
  BT_TRY(service_ask(server, "runs", json_pack("{si}", "limit", 1), &newest));
  plan_connections(&server->limits);
  http_options options = {.listen = listen ? listen : DEFAULT_LISTEN,
                          .max_body = (size_t)server->limits.max_body,
                          .client_seconds = (int)server->limits.client_seconds,
                          .max_connections = (size_t)server->limits.max_connections,
                          .admit = routes_admit,
                          .handle = routes_handle,
                          .context = server};
  /* No run is admitted until the URL that it may announce is known. */
  pthread_mutex_lock(&server->lock);
  bt_status status = http_start(&options, http);
  if (!bt_failed(status) && !server->url) status = bt_format(&server->url, "http://%s/", http_address(*http));
  pthread_mutex_unlock(&server->lock);
  return status;
}

int server_main(bt_engine *engine, const char *listen) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);

  service server = {
      .engine = engine, .lock = PTHREAD_MUTEX_INITIALIZER, .tokens.lock = PTHREAD_MUTEX_INITIALIZER};
  http_server *http = NULL;
  pthread_t watcher;
  bt_status status = start(&server, listen, &http);
  if (!bt_failed(status)) status = bt_thread_start(&watcher, watch_for_abandoned_runs, &server);
  int code = bt_failed(status) ? EXIT_REFUSED : 0;
  if (!bt_failed(status)) {
    log_line("serving on http://%s/", http_address(http));
    serve_until_stopped(&server, &signals);
    if (!drain(&server, http, &signals)) {
      /* Cancelling would fail them. Left as they are, the next replica takes them over. */
      log_line("leaving %zu runs for another replica, or the next start", (size_t)server.activity_count);
      _exit(0);
    }
    pthread_join(watcher, NULL);
  }
  log_failure(status);
  http_free(http);
  bt_threads_wait_for_background();
  service_free(&server);
  return code;
}
