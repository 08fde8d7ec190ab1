/* Runs that the runtime itself begins or decides, on the caller's thread. */
#ifndef BT_RUNTIME_RUN_H
#define BT_RUNTIME_RUN_H

#include "runtime/engine.h"
#include "runtime/record/job.h"

/* Stores the job as a run with this id, and gives its report. */
BT_MUST_CHECK bt_status bt_run_job(bt_engine *engine, const char *id, const bt_job *job, json_t **report);
/* As bt_run_decide and then bt_run_wait. */
BT_MUST_CHECK bt_status bt_run_decision(bt_engine *engine, const json_t *decision);
#endif
