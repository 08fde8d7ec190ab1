/* What the journal knows of a conversation's earlier turns, and of the user's other recent ones. */
#ifndef SERVER_PLANNING_EARLIER_H
#define SERVER_PLANNING_EARLIER_H

#include "server/planning/conversation.h"
#include "server/routes.h"

#define PLANNING_TAG "planning" /* the key of a run's tag that says it came from these endpoints */

/* Set the first two; the rest starts as zero. */
typedef struct {
  exchange *call;
  const char *user;  /* "" for the default one */
  json_t *reports;   /* by run, each with its tools' "results"; null for one that is not the caller's */
  json_t *dialogues; /* by run: what its planner was told */
  json_t *replies;   /* by run: its answer as text */
} earlier_runs;
void earlier_runs_clear(earlier_runs *earlier);

/* Reads the runs that the conversation names and the user's latest. Then gives each reference its text,
 * and each earlier answer its run. */
BT_MUST_CHECK bt_status earlier_load(earlier_runs *earlier, conversation *talk);
/* The report of a run that was loaded, borrowed, or NULL. */
const json_t *earlier_report(const earlier_runs *earlier, const char *run);
/* {"request", "terms", "turns"} of a run that the caller may see, borrowed; NULL if it has none. */
BT_MUST_CHECK bt_status earlier_dialogue(earlier_runs *earlier, const char *run, const json_t **out);
/* A run's report, which is missing unless it is this caller's and this user's. */
BT_MUST_CHECK bt_status earlier_fetch_report(const earlier_runs *earlier, const char *run, json_t **out);
/* Whether a run's result is the planner's own text, with no data in it. */
bool result_is_public(const json_t *report);
#endif
