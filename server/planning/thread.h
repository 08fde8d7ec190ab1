/* Decides whether a conversation goes on with a run, or makes a new request. */
#ifndef SERVER_PLANNING_THREAD_H
#define SERVER_PLANNING_THREAD_H

#include "server/planning/earlier.h"

/* Gives the report of the run that it goes on with, or leaves *out NULL. */
BT_MUST_CHECK bt_status thread_find_run(earlier_runs *earlier, conversation *talk, json_t **out);
#endif
