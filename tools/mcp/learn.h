/* Proposes a `returns` type from samples of a tool's results.
 *
 * The samples are untrusted, and a proposal holds their field names. It is for a person, who decides whether
 * it goes into the configuration, and so reaches the planner. */
#ifndef BT_TOOLS_MCP_LEARN_H
#define BT_TOOLS_MCP_LEARN_H

#include "base/json.h"

/* Appends, as Lua, a type that fits every sample. Text that holds a JSON object or list counts as that value
 * where `parse_text` is set. */
BT_MUST_CHECK bt_status bt_mcp_learn(const json_t *samples, bool parse_text, bt_buffer *out);
#endif
