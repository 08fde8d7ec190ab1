/* Judges a call that a guarded agent has written.
 *
 * The session first reserves the call's number and a use of its grant. Then a run judges it, and the session
 * settles by what that run says. So calls that are judged side by side cannot overspend, and a crash loses a
 * use at worst. */
#ifndef BT_RUNTIME_GUARD_JUDGING_H
#define BT_RUNTIME_GUARD_JUDGING_H

#include "runtime/guard/session.h"

/* `call` is {"id", "tool", "args"}. Gives its verdict, as docs/library.md describes it. */
BT_MUST_CHECK bt_status bt_session_judge(bt_session *session, const json_t *call, json_t **out);
#endif
