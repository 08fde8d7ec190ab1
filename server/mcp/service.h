/* `bactrian mcp`: an MCP server through which an existing assistant becomes the planner.
 *
 * It speaks the revisions with a handshake and 2026-07-28, and keeps nothing between requests but the runs
 * that are under way. */
#ifndef SERVER_MCP_SERVICE_H
#define SERVER_MCP_SERVICE_H

#include "base/json.h"
#include "base/system.h"
#include "runtime/frontend.h"
#include <pthread.h>

#define MCP_MAX_MESSAGE ((size_t)8 << 20)
#define MCP_MAX_REQUESTS 64 /* under way at once */
#define MCP_STATELESS_VERSION "2026-07-28"
#define MCP_VERSION_KEY "io.modelcontextprotocol/protocolVersion"

enum {
  MCP_PARSE_ERROR = -32700,
  MCP_INVALID_REQUEST = -32600,
  MCP_METHOD_NOT_FOUND = -32601,
  MCP_INVALID_PARAMS = -32602,
  MCP_INTERNAL_ERROR = -32603,
  MCP_HEADER_MISMATCH = -32020,
  MCP_UNSUPPORTED_VERSION = -32022,
};

typedef struct mcp_request mcp_request;
typedef struct mcp_run mcp_run;

typedef struct {
  bt_engine *engine;
  const json_t *job;    /* what every job has: its "user" and "secrets" */
  int64_t wait_ms;      /* how long one request waits for a run */
  pthread_mutex_t lock; /* guards what follows, and each request's `cancelled` and `timed_out` */
  pthread_cond_t changed;
  mcp_request *requests;
  mcp_run *runs;
  size_t places_taken; /* by those, and by runs that are being opened */
} mcp_service;

/* One message or batch, from the moment that it can be cancelled. */
struct mcp_request {
  mcp_service *service;
  const char *session; /* a request is cancelled only from its own; "" where there are none */
  json_t *message;
  /* Optional: sends a notification ahead of the reply. */
  void (*notify)(void *context, const json_t *message);
  void *notify_context;
  const json_t *progress_token; /* of the message that is being answered, or NULL */
  const char *traceparent;      /* the assistant's, or NULL */
  bool cancelled, over_limit;
  bool timed_out; /* it was cancelled by the client's clock, and not by anyone's choice */
  mcp_request *next;
};

/* Call mcp_answer exactly once afterwards, on any thread. */
void mcp_accept(mcp_request *request);
/* Gives the reply, or NULL where none is due. */
json_t *mcp_answer(mcp_request *request);
/* The token under which a message asks to be told of progress, or NULL. */
const json_t *mcp_progress_token(const json_t *message);

json_t *mcp_error(const json_t *id, int code, const char *format, ...) BT_PRINTF(3, 4);
bool mcp_knows_version(const char *version);

/* These serve until the input ends, or until SIGINT or SIGTERM. `token` is NULL for none. */
BT_MUST_CHECK bt_status mcp_serve_stdio(mcp_service *service);
BT_MUST_CHECK bt_status mcp_serve_http(mcp_service *service, const char *listen, const char *token);
#endif
