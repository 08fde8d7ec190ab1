/* How a conversation that names no session is traced to one: by something in it that the guard has seen. */
#ifndef BT_RUNTIME_GUARD_LINKS_H
#define BT_RUNTIME_GUARD_LINKS_H

#include "runtime/guard/session.h"

/* The name of the fact that the agent said this. White space does not count, since clients trim and join. */
BT_MUST_CHECK bt_status bt_fact_said(bt_span text, bt_fact_name *out);

/* Each of these leads to the session from now on. `note` is for the front end, and may be NULL. */
BT_MUST_CHECK bt_status bt_session_link_id(bt_session *session, bt_span id, const json_t *note);
BT_MUST_CHECK bt_status bt_session_link_said(bt_session *session, bt_span text);
/* Until the call has its result, a conversation that opens with one of its arguments is a sub-agent's. */
BT_MUST_CHECK bt_status bt_session_link_arguments(bt_session *session, int64_t number, const json_t *args);

/* Gives {"session", "note"} for the first of the "clues" in `arguments` that leads anywhere, or NULL. A clue
 * is
 * {"id"}, {"said"} or {"user"}. */
BT_MUST_CHECK bt_status bt_session_trace(bt_engine *engine, const json_t *arguments, json_t **out);
#endif
