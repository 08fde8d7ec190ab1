/* What the parts of a running server share. It holds nothing that another replica would need. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include "base/pace.h"
#include "runtime/actions.h"
#include "runtime/frontend.h"
#include "server/guard/upstream.h"
#include "server/tokens.h"
#include "server/webhook.h"
#include <sys/queue.h>

/* Users are spread over this many parties by a hash of their name. Two that meet share their processor time.
 */
#define SERVICE_PARTIES 4096

typedef struct activity activity;

typedef struct {
  long long max_runs, max_runs_per_user, max_body, client_seconds, drain_seconds, chat_wait_seconds;
  long long max_connections; /* follows from max_runs, and from the descriptors that the process may have */
} service_limits;

typedef struct {
  bt_engine *engine;
  service_limits limits;
  char *url;                    /* where people reach the approval page, ending in a slash */
  json_t *links, *answer_tools; /* the lists of those names in the `serve` table, or NULL */
  token_table tokens;
  webhook *webhook;      /* or NULL */
  json_t *config_digest; /* of the file that the tokens came from; NULL while they are in question */
  bt_actions *actions;
  upstreams upstreams;
  metrics metrics;
  atomic_bool draining, is_syncing_ahead;
  bt_party parties[SERVICE_PARTIES];

  pthread_mutex_t lock; /* over the rest */
  LIST_HEAD(, activity) activities;
  atomic_size_t activity_count;
  json_t *watchers; /* how many requests only watch a run, by its user */
  size_t watcher_count;
  /* By run, for some of those that wait. It is a convenience, since a client can give them again. */
  json_t *secrets;
} service;

/* Reads the environment and the configuration's `serve` table. Free the service even after a failure. */
BT_MUST_CHECK bt_status service_configure(service *server);
/* Reads the tokens again. */
BT_MUST_CHECK bt_status service_reload(service *server);
void service_free(service *server);

/* bt_engine_operate, taking `arguments`. */
BT_MUST_CHECK bt_status service_ask(service *server, const char *name, json_t *arguments, json_t **out);
BT_MUST_CHECK bt_status service_report(service *server, const char *run, json_t **out);
/* {"status", "events", "approval"}: cheap enough to poll. */
BT_MUST_CHECK bt_status service_progress(service *server, const char *run, json_t **out);
/* Sleeps between two looks at the journal, for longer as `looks` grows. False if the server is draining. */
bool service_pause(const service *server, unsigned looks);

static inline bool report_is(const json_t *report, const char *status) {
  return bt_span_is(bt_json_span_at(report, "status"), status);
}
static inline bool report_is_running(const json_t *report) { return report_is(report, "running"); }
/* It waits for its model, and goes on by itself. */
static inline bool report_is_paused(const json_t *report) {
  return report_is(report, "waiting") && !strcmp(bt_json_text_at(report, "needs"), "model");
}
#endif
