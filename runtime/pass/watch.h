/* Tells a run's holder of its events, and of its answer as that is written. Nothing that a watcher does, or
 * that goes wrong in telling it, changes the run.
 *
 * Invariant: when a pass ends, the "text" events since the last "retract" spell its result if it is done and
 * that is a string. Otherwise there are none. */
#ifndef BT_RUNTIME_PASS_WATCH_H
#define BT_RUNTIME_PASS_WATCH_H

#include "bactrian.h"
#include "model/model.h"

typedef struct {
  bt_event_callback callback; /* NULL where nobody watches */
  void *context;
  const char *run;
  bt_buffer told; /* of the answer */
} bt_watch;

void bt_watch_tell(const bt_watch *watch, const char *kind, const json_t *body); /* Accepts a NULL watch. */
/* Hears a text that is expected to be the result. */
bt_listener bt_watch_listener(bt_watch *watch);
/* `result` is NULL unless the run is done. */
void bt_watch_end(bt_watch *watch, const json_t *result);
#endif
