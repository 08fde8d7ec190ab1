/* A run as the journal has it. */
#ifndef BT_RUNTIME_STORED_RUN_H
#define BT_RUNTIME_STORED_RUN_H

#include "runtime/engine.h"
#include "runtime/record/job.h"
#include "runtime/record/report.h"

typedef struct {
  json_t *row; /* what the rest borrows from */
  bt_run_status status;
  const char *approval; /* the one that is open, or NULL */
  bt_job job;
  bt_report report; /* of its last pass; all zero until the run first stops */
} bt_stored_run;
void bt_stored_run_clear(bt_stored_run *run);

/* With an `owner`, another's run is as missing as one that never was. Clear `out` either way. */
BT_MUST_CHECK bt_status bt_stored_run_find(bt_engine *engine, const char *id, const char *owner,
                                           bt_stored_run *out);
/* The same, leaving its report empty. */
BT_MUST_CHECK bt_status bt_stored_run_find_job(bt_engine *engine, const char *id, const char *owner,
                                               bt_stored_run *out);
/* The same, leaving its job empty instead. */
BT_MUST_CHECK bt_status bt_stored_run_find_report(bt_engine *engine, const char *id, const char *owner,
                                                  bt_stored_run *out);
/* Its report as callers get it, without reading the job's inputs. */
BT_MUST_CHECK bt_status bt_stored_run_report(bt_engine *engine, const char *id, const char *owner,
                                             json_t **out);
#endif
