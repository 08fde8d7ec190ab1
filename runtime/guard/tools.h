/* The tools of a guarded agent. The agent's own program runs them, and the configuration gives their policy.
 *
 * A definition is {"name", "description", "parameters"}, as a client gives it, with two flags: "declared" if
 * the configuration has the tool, and "relays" if it only passes the conversation on, as a hand-off does. */
#ifndef BT_RUNTIME_GUARD_TOOLS_H
#define BT_RUNTIME_GUARD_TOOLS_H

#include "runtime/config/config.h"
#include "runtime/record/session.h"

/* The configuration's name for a client's tool. */
BT_MUST_CHECK bt_status bt_guarded_tool_name(const bt_config *config, const char *given, char **out);
/* Makes a definition from what the client gave. Where that has no parameters, they are taken to be those in
 * `args`, which may be NULL. */
BT_MUST_CHECK bt_status bt_guarded_tool_define(const bt_config *config, const json_t *given,
                                               const json_t *args, json_t **out);

typedef enum { BT_TOOL_FOR_CALLS, BT_TOOL_FOR_RESULTS } bt_tool_purpose;
/* One that is for calls has no result, since its run ends when the call is allowed. */
BT_MUST_CHECK bt_status bt_guarded_tool_new(const bt_config *config, const json_t *definition,
                                            bt_tool_purpose purpose, bt_tool **out);
/* The tool of an earlier call, for its result. */
BT_MUST_CHECK bt_status bt_guarded_tool_recall(const bt_config *config, const bt_session_call *call,
                                               bt_tool **out);
static inline void bt_tool_free_at(bt_tool **tool) { bt_tool_free(*tool); }
#endif
