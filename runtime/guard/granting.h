/* A session's grants: the configuration's, and those that the planner writes from the user's messages. */
#ifndef BT_RUNTIME_GUARD_GRANTING_H
#define BT_RUNTIME_GUARD_GRANTING_H

#include "runtime/guard/toolbox.h"

/* Each of these two appends bt_session_grant records. The first gives the grants for one tool that are narrow
 * or approved and have a use left. The second gives the wide ones that nobody has been asked about. */
BT_MUST_CHECK bt_status bt_session_grants_in_force(bt_session *session, const bt_contract *contract,
                                                   json_t *out);
BT_MUST_CHECK bt_status bt_session_grants_to_propose(bt_session *session, const bt_toolbox *box, json_t *out);

/* Counts a use of the grant with this key as spent, or with -1 as free again. */
BT_MUST_CHECK bt_status bt_session_count_use(bt_session *session, const char *key, int change);
/* Sets how the grants with these keys stand. Those that were proposed and have no `sources` cover nothing. */
BT_MUST_CHECK bt_status bt_session_mark_grants(bt_session *session, const json_t *keys, bool proposed,
                                               const json_t *sources);
BT_MUST_CHECK bt_status bt_session_add_grant(bt_session *session, const json_t *grant);

/* Has the planner write the grants for the messages that have none yet, and stores them. If the planner
 * fails, there are none for now, so calls ask, and *warning says why. */
BT_MUST_CHECK bt_status bt_session_plan_grants(bt_session *session, const bt_toolbox *box, json_t **warning);
#endif
