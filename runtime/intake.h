/* Checks what a caller asks for, and makes a job of it. */
#ifndef BT_RUNTIME_INTAKE_H
#define BT_RUNTIME_INTAKE_H

#include "runtime/engine.h"
#include "runtime/record/job.h"

/* The job need not have a request or a plan. Clear `out` whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_job_make(bt_engine *engine, const json_t *given, bt_job *out);
BT_MUST_CHECK bt_status bt_job_check_secrets(const json_t *secrets);
#endif
