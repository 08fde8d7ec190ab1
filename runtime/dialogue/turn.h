/* A pass over a run that is one turn of a client's conversation.
 *
 * The client may change its terms between two calls, as in a hand-off. The plan then stops, and another is
 * written in the same run, so the ledger, the rules' budgets and the labels all carry on. */
#ifndef BT_RUNTIME_DIALOGUE_TURN_H
#define BT_RUNTIME_DIALOGUE_TURN_H

#include "runtime/pass/call.h"

void bt_turn_clear(bt_turn *turn);

/* Keeps what a call gave the plan, and halts the pass if the terms change here. `seen` is from before it. */
BT_MUST_CHECK bt_status bt_turn_hear(const bt_tool_call *call, const bt_response *response, bt_label seen);
/* The latest result of that tool, borrowed, or NULL. */
const json_t *bt_turn_sample(const bt_pass *pass, const bt_contract *contract);
/* After such a halt: gives the pass its new terms and view. It then needs a new plan. */
BT_MUST_CHECK bt_status bt_turn_take_terms(bt_pass *pass);

/* Fails, in a way that can be repaired, unless the terms let `tool` be called now. NULL is the plan's end. */
BT_MUST_CHECK bt_status bt_turn_check_first_call(bt_pass *pass, const bt_tool *tool);
/* Puts pass->result in the type that the terms ask for, with the reader's help if it is not. */
BT_MUST_CHECK bt_status bt_turn_shape_result(bt_pass *pass, bt_label control);

/* Fills in what a report keeps for later turns. It borrows from the pass. */
BT_MUST_CHECK bt_status bt_turn_conclude(bt_pass *pass, bt_heard_record *out);
#endif
