/* Completes a call's arguments before the gate, so that what is judged and shown is what runs. */
#ifndef BT_POLICY_ARGUMENTS_H
#define BT_POLICY_ARGUMENTS_H

#include "policy/functions.h"
#include "taint/contract.h"

/* tool->args, which conform to the contract, as the tool will have them: what its `complete` function gives,
 * or else with each default of its schema filled in. Fails with BT_TOOL if that function does. */
BT_MUST_CHECK bt_status bt_arguments_complete(const bt_contract *contract, const bt_tool_functions *tool,
                                              json_t **out);

/* The arguments for the gate: those that the plan gave, with what differs in `completed` laid over them. A
 * changed argument keeps its label. A recipient that only a default gives is chosen, since the plan did not
 * name it. Free *out either way. */
BT_MUST_CHECK bt_status bt_arguments_label(const bt_contract *contract, bt_labels *labels,
                                           const bt_labelled *given, const json_t *completed,
                                           bt_labelled *out);
/* Makes each argument that is a key of `corrected` trusted, since a person wrote it. It keeps its readers and
 * sources. `args` came from bt_arguments_label. */
void bt_arguments_trust(bt_labels *labels, const json_t *corrected, bt_labelled *args);
#endif
