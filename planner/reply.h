/* Finds the plan in a planner's reply.
 *
 * A Markdown library is not used: models close a fence on a line of code, which CommonMark does not allow. */
#ifndef BT_PLANNER_REPLY_H
#define BT_PLANNER_REPLY_H

#include "base/buffer.h"

/* What follows the model's thoughts: the whole reply if it has none, and nothing if they never end. */
const char *bt_reply_after_thinking(const char *reply);

/* After the thoughts, the last whole block fenced as Lua, or failing that the last with no language. False if
 * there is none. */
bool bt_reply_find_plan(const char *reply, bt_span *out);
#endif
