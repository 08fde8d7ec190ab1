/* The tools of MCP servers.
 *
 * Invariant: the registry, and so the planner, knows a tool only by the definition that a person accepted.
 * What a server says today is compared with that, and can only cause the tool to be withheld. */
#ifndef BT_TOOLS_MCP_MCP_H
#define BT_TOOLS_MCP_MCP_H

#include "tools/registry.h"

/* `mcp "name" {...}`. It starts nothing: a server starts when it is first needed. */
BT_MUST_CHECK bt_status bt_mcp_declare(bt_registry *registry, const char *name, const json_t *spec);
/* Stops the servers and frees them. Accepts NULL. */
void bt_mcp_servers_free(struct bt_mcp_server *servers);

/* Compares each server's tools with their pins, and appends the names of those that differ to `withheld`.
 * Appends sentences for a person to `warnings`. A server that cannot be reached is a warning too. Any thread
 * may call it. */
BT_MUST_CHECK bt_status bt_mcp_refresh(const bt_registry *registry, const char *user, const json_t *secrets,
                                       bt_deadline deadline, json_t *warnings, json_t *withheld);

/* Asks each server for its tools, for a person to accept. Gives
 *   {"text": what to show, safe for a terminal, "changed": whether the pins would change,
 *    "failures": [a sentence for each server that could not be asked],
 *    "pins": for bt_mcp_lock_write, "tools": {server: {tool: definition}}}
 * A `glance` contacts no remote server, and soon gives up on a slow one. */
BT_MUST_CHECK bt_status bt_mcp_review(const bt_registry *registry, bool glance, json_t **out);

bool bt_mcp_is_tool(const bt_tool *tool);
#endif
