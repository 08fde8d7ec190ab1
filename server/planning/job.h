/* From a conversation to the job for its latest request.
 *
 * Invariant: only user's and system messages that are no data become text for the planner. All else is the
 * input `history`. */
#ifndef SERVER_PLANNING_JOB_H
#define SERVER_PLANNING_JOB_H

#include "server/planning/earlier.h"

BT_MUST_CHECK bt_status job_make(earlier_runs *earlier, conversation *talk, json_t **out);
#endif
