/* The one place where a tool is run.
 *
 * Invariant: a call with an effect starts only if the ledger has it as intended, and this process still holds
 * the run. */
#ifndef BT_RUNTIME_PASS_DISPATCH_H
#define BT_RUNTIME_PASS_DISPATCH_H

#include "runtime/pass/call.h"
#include "runtime/store/store.h"

/* What came back from a tool. */
typedef struct {
  bt_status failure;
  bt_tool_outcome given;
  bt_label kept; /* of the places that it read */
  bt_trace_period ran;
} bt_tool_reply;
void bt_tool_reply_clear(bt_tool_reply *reply);

/* One run of a tool. */
typedef struct {
  bt_tool_call *call;
  bt_store store;
  bt_place place;        /* the one that the tool's `store` names for these arguments; its name may be NULL */
  pthread_mutex_t *lock; /* round the pass, while several run at once; or NULL */
  bt_tool_reply reply;
} bt_invocation;
void bt_invocation_clear(bt_invocation *invocation);

/* `lease` is NULL for a call that may store nothing. If the tool's `store` fails, that is the reply. */
BT_MUST_CHECK bt_status bt_invocation_open(bt_tool_call *call, bt_lease *lease, bt_invocation *out);
/* Each of these sets the reply. The first runs the call that the ledger has as intended. The second runs a
 * read that the gate allows and the journal does not have, under this key; it may be called on any thread. */
BT_MUST_CHECK bt_status bt_dispatch_intended(bt_invocation *invocation);
void bt_dispatch_read(bt_invocation *invocation, const char *key);
/* Makes the reply the call's outcome. */
BT_MUST_CHECK bt_status bt_invocation_finish(bt_invocation *invocation);

/* The idempotency key of a call that has none yet. It tells nothing of the run's other calls. */
void bt_call_new_key(const bt_tool_call *call, int64_t twins, char out[BT_LEDGER_TEXT_SIZE]);

/* services.c: what the run lends to the tool. */
bt_services bt_invocation_services(bt_invocation *invocation);
/* Keeps, for `place`, the label of what the call may write there. */
BT_MUST_CHECK bt_status bt_invocation_mark_place(bt_invocation *invocation, bt_place place, bt_write how);
/* Makes the reply bear the labels kept for `place`. */
BT_MUST_CHECK bt_status bt_invocation_read_place(bt_invocation *invocation, bt_place place);
#endif
