/* The tools of MCP servers.
 *
 * Invariant: the registry, and so the planner, knows a tool only by the definition that a person accepted.
 * What a server says today is compared with that, and can only cause the tool to be withheld. */
#ifndef BT_TOOLS_MCP_MCP_H
#define BT_TOOLS_MCP_MCP_H

#include "tools/mcp/oauth/oauth.h"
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

typedef struct {
  const char *user; /* whose logins are used; may be NULL */
  bool glance;      /* contact no remote server, fetch nothing, and soon give up on a slow one */
  bool update;      /* fetch the newest packages that each command allows, and not the pinned ones */
} bt_mcp_review_options;

/* Asks each server for its tools, for a person to accept. Gives
 *   {"text": what to show, safe for a terminal, "changed": whether the pins would change,
 *    "failures": [a sentence for each server that could not be asked], "warnings": [sentences],
 *    "pins": for bt_mcp_lock_write, "tools": {server: {tool: definition}}} */
BT_MUST_CHECK bt_status bt_mcp_review(const bt_registry *registry, const bt_mcp_review_options *options,
                                      json_t **out);

/* One user's account at the remote server called `name`. It borrows from all three. Fails with BT_USAGE. */
BT_MUST_CHECK bt_status bt_mcp_account(const bt_registry *registry, const char *name, const char *user,
                                       bt_oauth_account *out);

bool bt_mcp_is_tool(const bt_tool *tool);
#endif
