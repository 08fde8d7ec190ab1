/* What run.c and run_open.c share. */
#ifndef BT_RUNTIME_RUN_STATE_H
#define BT_RUNTIME_RUN_STATE_H

#include "runtime/pass/pass.h"
#include "runtime/pass/recent.h"
#include "runtime/run.h"

struct bt_run {
  bt_engine *engine;
  bt_holder holder; /* its lease is NULL when there is nothing to drive */
  char *id;
  bt_job job;
  json_t *given; /* what the caller passed, from which the holder and `secrets` borrow */
  const json_t *secrets;
  json_t *traceparent; /* the caller's, or NULL */
  bt_history history;  /* for the pass to take */
  bool has_history;    /* that is all that the journal has, as it is for a new run */
  bt_recent_run *loan; /* what that history is a copy of, or NULL */

  bool started, finished;
  pthread_t thread;
  int ready;
  json_t *report;
  bt_status failure;
};

/* Makes the run's pass on this thread, and leaves its report. */
BT_MUST_CHECK bt_status bt_run_drive(bt_run *run);
#endif
