/* What a plan is given of a call's outcome, and with which labels.
 *
 * Invariant: where the job has a requester, the plan is given nothing that the requester may not read. That
 * holds even if the requester is also the run's user. */
#ifndef BT_POLICY_RESULT_H
#define BT_POLICY_RESULT_H

#include "policy/functions.h"
#include "taint/contract.h"

typedef struct {
  const bt_contract *contract;
  const bt_tool_functions *functions;
  bt_labels *labels;
  int line;
  bt_label carried;      /* what the call bears besides its declared label, such as a store's */
  const char *requester; /* or NULL */
} bt_result_source;

/* Labels `value`, before the call's arguments and control are counted. A requester's plan gets a list without
 * the elements that they may not read, and nil for any other such result if its type allows that. Fails with
 * BT_TOOL if it does not, or if a function fails: pass that to bt_result_of_failure. Free *out either way. */
BT_MUST_CHECK bt_status bt_result_of_value(const bt_result_source *source, json_t *value, bt_labelled *out);

/* Takes a tool's failure. Gives it back, or one that says nothing if the requester may not read it. */
BT_MUST_CHECK bt_status bt_result_of_failure(const bt_result_source *source, bt_status failure,
                                             bt_label *label);
#endif
