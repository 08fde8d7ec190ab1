/* A tool's `once`: a key that only one call may ever spend, across runs. */
#ifndef BT_RUNTIME_PASS_ONCE_H
#define BT_RUNTIME_PASS_ONCE_H

#include "runtime/pass/call.h"

/* Spends the call's key, if it has one, in the name of the call `spender`, and gives it as *out. Where that
 * cannot be done, it adds a denial to the call's findings. */
BT_MUST_CHECK bt_status bt_call_spend_once(bt_tool_call *call, bt_call_id spender, bt_once *out);
#endif
