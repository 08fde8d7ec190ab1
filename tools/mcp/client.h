/* The client's side of MCP, in the revisions with a handshake and in 2026-07-28, which has none. */
#ifndef BT_TOOLS_MCP_CLIENT_H
#define BT_TOOLS_MCP_CLIENT_H

#include "tools/mcp/link.h"

#define BT_MCP_MAX_TOOLS 1024 /* of one server, and so also the pages of its list */

/* Once it is open, any number of threads may use it. */
typedef struct {
  bt_mcp_link *link;
  const char *version;
  bool stateless;
  atomic_long last_id;
} bt_mcp_client;

/* Starts or reaches the server and agrees on a revision. These all fail as a link's exchange does. */
BT_MUST_CHECK bt_status bt_mcp_client_open(bt_mcp_client *client, const bt_mcp_address *address,
                                           bt_deadline deadline);
void bt_mcp_client_close(bt_mcp_client *client); /* Accepts one that is not open. */

/* The server's tool definitions, as an object by name. */
BT_MUST_CHECK bt_status bt_mcp_client_tools(bt_mcp_client *client, bt_deadline deadline, json_t **out);
/* The result of a request that has no effect. Takes `params`. */
BT_MUST_CHECK bt_status bt_mcp_client_ask(bt_mcp_client *client, const char *method, json_t *params,
                                          bt_deadline deadline, json_t **out);
/* The result of tools/call. After a failure, `delivery` says whether the tool may have run. */
BT_MUST_CHECK bt_status bt_mcp_client_call(bt_mcp_client *client, const json_t *name, const json_t *arguments,
                                           bt_mcp_delivery *delivery, bt_deadline deadline, json_t **out);
#endif
