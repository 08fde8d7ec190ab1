/* The runs that an assistant has started. Each has a thread of its own, so that it can outlast its request:
 * clients give up on a request after a minute or so, and a run must not stop halfway because of that. */
#ifndef SERVER_MCP_RUNS_H
#define SERVER_MCP_RUNS_H

#include "base/system.h"
#include "server/mcp/service.h"

#define MCP_MAX_RUNS 64      /* under way at once */
#define MCP_PROGRESS_MS 2000 /* between two notifications of progress */

/* Starts the job, and waits as mcp_run_await does. Fails with BT_USAGE if too many are under way. */
BT_MUST_CHECK bt_status mcp_run_start(mcp_request *request, const json_t *job, json_t **out);
/* Gives the run's report, or {"run", "status": "running"} once the service's wait is over. Leaves *out NULL
 * if no such run is under way here. */
BT_MUST_CHECK bt_status mcp_run_await(mcp_request *request, const char *id, json_t **out);
/* Returns when no run is under way. Those that pass the deadline are cancelled. */
void mcp_runs_finish(mcp_service *service, bt_deadline deadline);
#endif
