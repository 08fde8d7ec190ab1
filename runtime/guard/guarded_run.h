/* The run that judges one call of a guarded agent. It has no plan. It is done once the agent may be given the
 * call, and until then it waits, is decided and is audited like any other. */
#ifndef BT_RUNTIME_GUARD_GUARDED_RUN_H
#define BT_RUNTIME_GUARD_GUARDED_RUN_H

#include "runtime/agent/granted.h"
#include "runtime/record/session.h"

/* In place of bt_pass_run. Its result is {"offer": a bt_session_grant that a person gave with their
 * approval}. */
BT_MUST_CHECK bt_status bt_pass_run_guarded(bt_pass *pass);

/* Gives the mandate one of a session's grants, in force if it is narrow or has been approved. */
BT_MUST_CHECK bt_status bt_mandate_adopt(bt_mandate *mandate, const bt_contract *contract,
                                         const bt_session_grant *grant);
#endif
