/* What the `llm` functions share. */
#ifndef BT_INTERPRETER_MACHINE_REQUESTS_H
#define BT_INTERPRETER_MACHINE_REQUESTS_H

#include "interpreter/library/library.h"
#include "interpreter/machine/flow.h"

/* Each adds to the machine's question: the tools that a table lists, and the type of the answer. */
BT_MUST_CHECK bt_status bt_request_read_tools(bt_call *call, bt_value tools);
BT_MUST_CHECK bt_status bt_request_read_type(bt_call *call, bt_value written);
/* Submits the machine's request, whose reply is the call's result. */
BT_MUST_CHECK bt_status bt_request_ask(bt_call *call, bt_request_kind kind);

BT_MUST_CHECK bt_status bt_llm_agent(bt_call *call);
#endif
