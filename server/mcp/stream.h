/* A reply over HTTP as server-sent events: notifications of progress, and then the result. */
#ifndef SERVER_MCP_STREAM_H
#define SERVER_MCP_STREAM_H

#include "server/http.h"
#include "server/mcp/service.h"

/* Accepts and answers a copy of `wanted`. False if there is no means to, and then nothing was done. */
bool mcp_reply_as_stream(const mcp_request *wanted, http_request *request);
#endif
