/* Asks the person at the terminal about the calls that a run waits on. */
#ifndef BT_CLI_PROMPT_H
#define BT_CLI_PROMPT_H

#include "base/json.h"

/* Adds "approve" to `decision`, with any of "refuse", "done", "result", "reason", "set" and "grant". It adds
 * nothing if they leave it for later. */
BT_MUST_CHECK bt_status cli_prompt(const json_t *report, json_t *decision);
/* Adds NUMBER.PARAMETER=JSON to the decision's corrections. People count calls from 1. */
BT_MUST_CHECK bt_status cli_add_correction(const char *given, json_t *decision);
#endif
