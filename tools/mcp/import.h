/* Turns an assistant's .mcp.json into the `mcp` declarations of a configuration. */
#ifndef BT_TOOLS_MCP_IMPORT_H
#define BT_TOOLS_MCP_IMPORT_H

#include "base/json.h"

/* Appends commented Lua. `tools` has each server's definitions by name, as far as they are known, and may be
 * NULL; their hints become suggestions in comments. Fails with BT_USAGE. */
BT_MUST_CHECK bt_status bt_mcp_import(bt_span text, const json_t *tools, bt_buffer *out);

/* The tool keys that a definition's hints suggest, as Lua. */
const char *bt_mcp_suggestion(const json_t *definition);
#endif
