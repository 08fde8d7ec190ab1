/* The headers in which the 2026-07-28 revision repeats parts of a request, for routers to read. */
#ifndef BT_TOOLS_MCP_MIRROR_H
#define BT_TOOLS_MCP_MIRROR_H

#include "tools/mcp/link.h"

BT_MUST_CHECK bt_status bt_mcp_mirror(json_t *headers, const bt_mcp_request *request);
#endif
