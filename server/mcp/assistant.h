/* The tools that an assistant is offered: guide, check, exec and result.
 *
 * Invariant: no untrusted byte reaches it. All that it learns of a run is built by `summarise`, field by
 * field, from numbers, fixed words, the configuration's names and values whose label is trusted. */
#ifndef SERVER_MCP_ASSISTANT_H
#define SERVER_MCP_ASSISTANT_H

#include "server/mcp/service.h"

extern const char mcp_instructions[];

/* The results of tools/list and tools/call. An unknown tool fails with BT_USAGE. */
BT_MUST_CHECK bt_status mcp_list_tools(mcp_request *request, const json_t *params, json_t **out);
BT_MUST_CHECK bt_status mcp_call_tool(mcp_request *request, const json_t *params, json_t **out);
#endif
