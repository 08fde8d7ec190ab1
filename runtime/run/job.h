/* A job: all that a run was asked to do, in the form in which the journal keeps it. It holds no secret. */
#ifndef BT_RUNTIME_RUN_JOB_H
#define BT_RUNTIME_RUN_JOB_H

#include "runtime/engine.h"

#define BT_JOB_FORMAT 1 /* of a job, and of the events and report of its run */
#define BT_ID_SIZE 21   /* of a run's or an approval's id: 80 random bits in hexadecimal, and a NUL */

/* Checks what a caller gave, and gives the stored form. It need not have a request or a plan. */
BT_MUST_CHECK bt_status bt_job_make(bt_engine *engine, const json_t *given, json_t **out);
BT_MUST_CHECK bt_status bt_job_check_secrets(const json_t *secrets);

/* Whose runs, handles and stores these are; "" for the default user. */
const char *bt_job_owner(const json_t *job);
/* The name that may read everything, or NULL. */
const char *bt_job_user(const bt_engine *engine, const json_t *job);

/* The time in seconds as the plan and the planner see it: the job's fixed `now`, or else `real_ms`. */
int64_t bt_job_clock(const json_t *job, int64_t real_ms);

/* The journal's record of a run. With an `owner`, another's run is as missing as one that never was. */
BT_MUST_CHECK bt_status bt_job_find_run(bt_engine *engine, const char *id, const char *owner, json_t **out);
#endif
