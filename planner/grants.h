/* Has the planner write the grants of an agent that runs its own loop, from the user's messages and the
 * signatures alone. */
#ifndef BT_PLANNER_GRANTS_H
#define BT_PLANNER_GRANTS_H

#include "planner/planner.h"

typedef struct {
  const bt_signature *tools;
  size_t tool_count;
  const json_t *earlier, *messages; /* lists of strings. The grants are for the second */
  const char *user;                 /* or NULL */
  bt_deadline deadline;
  /* Fails with BT_USAGE for a grant that cannot be used, and says why. */
  bt_status (*check)(void *context, const json_t *grant);
  void *context;
} bt_grants_brief;

/* Gives a list of {"tool", "times", "args"} that passed the check. A faulty reply goes back once. Fails as
 * bt_model_complete does. */
BT_MUST_CHECK bt_status bt_planner_grants(bt_model *model, const bt_grants_brief *brief, json_t **out);
#endif
