/* An engine: one configuration, its models and its journal, shared by any number of runs.
 *
 * Runs on several threads read the configuration's JSON at once. bt_json_share is safe on it
 * (base/json_counts.h), but jansson's own functions, such as json_pack, read a count of references without an
 * atomic load. So what a run keeps of that JSON, it takes with json_deep_copy. */
#ifndef BT_RUNTIME_ENGINE_H
#define BT_RUNTIME_ENGINE_H

#include "bactrian.h"
#include "quarantine/quarantine.h"
#include "runtime/config/config.h"
#include "runtime/journal/journal.h"
#include "runtime/trace/exporter.h"
#include <pthread.h>

typedef struct {
  bt_callback callback;
  void *context;
} bt_host_function;

struct bt_engine {
  bt_config config;
  bool config_named; /* the file was named, and so needs no `trust` */
  char *state;       /* the journal's location */
  char *state_path;  /* a local folder, whatever that is */
  bt_host_function host_planner, host_reader;
  bt_model *planner, *reader; /* or NULL */
  bt_quarantine *quarantine;  /* or NULL */
  struct bt_recent_runs *recent;
  bt_exporter *exporter; /* of traces, or NULL */

  pthread_mutex_t lock; /* for the two below */
  bool sealed;
  bt_journal *journal;
};

/* Ends the set-up: no tool or model can be added afterwards. */
BT_MUST_CHECK bt_status bt_engine_seal(bt_engine *engine);
/* Opens it on first use. */
BT_MUST_CHECK bt_status bt_engine_journal(bt_engine *engine, bt_journal **out);
/* Where the journal is, for the `state` that was given or NULL. */
BT_MUST_CHECK bt_status bt_state_location(const char *state, char **out);

/* Parses text from a host. NULL gives an empty object. */
BT_MUST_CHECK bt_status bt_parse_from_host(const char *text, const char *what, json_t **out);
bool bt_tool_is_hosted(const bt_tool *tool);
/* Calls a function of the host's that a hosted tool's spec names. */
BT_MUST_CHECK bt_status bt_host_evaluate(const bt_engine *engine, const char *run, const json_t *function,
                                         const json_t *arguments, json_t **out);

/* bt_engine_operate, but only with the operations that the public interface has. */
BT_MUST_CHECK bt_status bt_engine_operate_for_host(bt_engine *engine, const char *name,
                                                   const json_t *arguments, json_t **out);
#endif
