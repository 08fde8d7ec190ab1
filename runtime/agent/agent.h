/* llm.agent: the quarantined model chooses each step, inside grants that the plan wrote.
 *
 * It keeps nothing of its own in the journal. Each step is a question and each call is a call, so a replay
 * rebuilds its context and the uses of its grants. */
#ifndef BT_RUNTIME_AGENT_AGENT_H
#define BT_RUNTIME_AGENT_AGENT_H

#include "runtime/pass/pass.h"

BT_MUST_CHECK bt_status bt_pass_agent(bt_pass *pass, const bt_request *request, bt_response *out);
#endif
