/* Brings a session up to date with the run that judged one of its calls, and gives the verdict.
 *
 * Invariant: a call that a person approved is given to the agent once. */
#ifndef BT_RUNTIME_GUARD_SETTLING_H
#define BT_RUNTIME_GUARD_SETTLING_H

#include "runtime/guard/session.h"

/* For a call that has just been reserved and judged. */
BT_MUST_CHECK bt_status bt_session_settle_new(bt_session *session, const bt_held_call *call,
                                              const json_t *report, json_t **out);
/* For a held call that the agent has written again, under this id. Leaves *out NULL if it is no longer held.
 */
BT_MUST_CHECK bt_status bt_session_settle_held(bt_session *session, int64_t number, const char *id,
                                               json_t **out);
/* Records what a person answered in the host's own prompt, for the held call with the id in `decision`. */
BT_MUST_CHECK bt_status bt_session_decide(bt_session *session, const json_t *decision, json_t **out);
/* The held calls that have been approved since, each as the agent wrote it. */
BT_MUST_CHECK bt_status bt_session_approved_calls(bt_session *session, json_t **out);

/* Takes `failure`. A fault of the call or its tool becomes a denial, and any other is given back. */
BT_MUST_CHECK bt_status bt_verdict_of_failure(bt_status failure, json_t **out);
#endif
