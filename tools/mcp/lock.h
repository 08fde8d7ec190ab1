/* bactrian.lock: the tool definitions and fetched packages that a person has accepted.
 *
 *   {"version": 1, "servers": {SERVER: {NAME: DEFINITION}}, "packages": {SERVER: PIN}}
 *
 * PIN is as in packages/packages.h, and `packages` is left out if there are none.
 * NAME is what a plan writes. It is stored so that a tool accepted later cannot take over an earlier one's
 * name, and with it the effect and trust that the configuration gives that name. */
#ifndef BT_TOOLS_MCP_LOCK_H
#define BT_TOOLS_MCP_LOCK_H

#include "base/json.h"

#define BT_MCP_MAX_LOCK ((size_t)32 << 20)

/* {"servers", "packages"}, which are empty if the file does not exist or `path` is NULL. Fails with
 * BT_CONFIG. */
BT_MUST_CHECK bt_status bt_mcp_lock_read(const char *path, json_t **out);
BT_MUST_CHECK bt_status bt_mcp_lock_write(const char *path, const json_t *locked);

/* The pins for a server's `live` definitions. A tool among the `earlier` pins keeps its name. */
BT_MUST_CHECK bt_status bt_mcp_pin(const json_t *live, const json_t *earlier, json_t **out);

/* Appends a line for each part of a definition that differs, marked - or +, safe for a terminal. */
void bt_mcp_write_difference(bt_buffer *out, const json_t *before, const json_t *after);
#endif
