/* The page on this machine to which a browser comes back when a person has signed in. */
#ifndef SERVER_MCP_LANDING_H
#define SERVER_MCP_LANDING_H

#include "base/json.h"

typedef struct mcp_landing mcp_landing;

/* `listen` is HOST:PORT. */
BT_MUST_CHECK bt_status mcp_landing_start(const char *listen, mcp_landing **out);
void mcp_landing_free(mcp_landing **page); /* Accepts a pointer to NULL. */
const char *mcp_landing_address(const mcp_landing *page);
/* Any page or program can reach the port, so only a request that has this state counts. */
void mcp_landing_expect(mcp_landing *page, const json_t *state);
/* The parameters with which the browser came, for the caller to free; or NULL so far. */
json_t *mcp_landing_answer(mcp_landing *page);

/* The same parameters, from an address that a person pasted. */
BT_MUST_CHECK bt_status mcp_landing_read_url(const char *url, json_t **out);
#endif
