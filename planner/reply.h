/* Finds the plan in a planner's reply. */
#ifndef BT_PLANNER_REPLY_H
#define BT_PLANNER_REPLY_H

#include "base/buffer.h"

/* The last whole block fenced as Lua, or failing that the last with no language. False if there is none. */
bool bt_reply_find_plan(const char *reply, bt_span *out);
#endif
