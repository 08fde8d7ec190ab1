/* Looks up the evidence for a batch in what the run has read, and in what its user did before. */
#ifndef BT_RUNTIME_PASS_EVIDENCE_H
#define BT_RUNTIME_PASS_EVIDENCE_H

#include "runtime/pass/call.h"

/* Keeps a call's result at hand while there is room. The rest is read from the journal, if a person is asked.
 */
void bt_pass_keep_source(bt_pass *pass, bt_made_call *made, json_t *result);
/* Adds to the briefing of a call what is to be looked up. */
BT_MUST_CHECK bt_status bt_call_begin_evidence(const bt_tool_call *call, json_t *briefing);
/* Completes the evidence of each call in a new batch, and says when a call in doubt was started. */
BT_MUST_CHECK bt_status bt_pass_gather_evidence(bt_pass *pass);

/* Records the call's outcome. If it had its effect, the same write notes that the user has used its
 * recipients. */
BT_MUST_CHECK bt_status bt_call_record_outcome(const bt_tool_call *call);
#endif
