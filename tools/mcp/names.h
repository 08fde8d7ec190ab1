/* Names that a plan can write, for servers and tools that are called anything at all. */
#ifndef BT_TOOLS_MCP_NAMES_H
#define BT_TOOLS_MCP_NAMES_H

#include "base/buffer.h"

#define BT_MCP_MAX_NAME 63 /* bytes of an identifier, so that two make a tool's name; a longer one is cut */
#define BT_MCP_MAX_STEM 55 /* leaves room for the number that tells two names apart */

/* Whether `name` is a Lua identifier of at most that length. */
bool bt_mcp_is_identifier(const char *name);
/* get-sum becomes get_sum, 2fa becomes _2fa, and end becomes end_. */
BT_MUST_CHECK bt_status bt_mcp_identifier(const char *name, char **out);
/* What a plan calls the server of this name, before the dot. */
BT_MUST_CHECK bt_status bt_mcp_prefix(const char *server, char **out);
/* Appends `text` as a Lua string literal that is safe to show on a terminal. */
void bt_mcp_write_quoted(bt_buffer *out, bt_span text);
/* Appends `name` as the key of a Lua table: bare if it can be. */
void bt_mcp_write_key(bt_buffer *out, const char *name);
#endif
