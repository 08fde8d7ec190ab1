/* Raises a session's context by what its agent is shown. docs/library.md lists the kinds of event. */
#ifndef BT_RUNTIME_GUARD_SHOWING_H
#define BT_RUNTIME_GUARD_SHOWING_H

#include "runtime/guard/session.h"

#define BT_FACT_RECOGNISED "known:"
#define BT_FACT_CALL_ID "id:" /* the number of the call that has this id, or 0 if calls of two tools have */

/* Showing an event again changes nothing. */
BT_MUST_CHECK bt_status bt_session_show(bt_session *session, const json_t *event);
/* The worst that a tool's result can be, for one that the agent may get without the guard seeing it. */
bt_label bt_label_of_unseen_result(bt_labels *labels, const bt_contract *contract);
#endif
