/* A way to exchange JSON-RPC messages with one MCP server. Any number of threads may use one. */
#ifndef BT_TOOLS_MCP_LINK_H
#define BT_TOOLS_MCP_LINK_H

#include "tools/mcp/oauth/oauth.h"
#include "tools/registry.h"
#include <pthread.h>

/* Bytes of one message. A result often holds its value twice, as text and as structure. */
#define BT_MCP_MAX_MESSAGE (2 * BT_TOOL_MAX_OUTPUT)

typedef struct bt_mcp_link bt_mcp_link;

/* What a tool call has beyond any other request, since it may have an effect. */
typedef struct {
  const json_t *schema;        /* the tool's inputSchema */
  const char *key;             /* the idempotency key, or NULL */
  const bt_services *services; /* whose `confirm` is asked last thing before sending */
  /* The link sets this as the request leaves, and clears it only if the server says that it did not take it.
   * A request for which it is set is never sent again. */
  bool taken;
  json_t **warnings; /* a list, made when first needed, for what the server's sandbox blocked; or NULL */
  bool unconfirmed;  /* the failure is that of `confirm` */
} bt_mcp_delivery;

typedef struct {
  const json_t *message;     /* a request, or without an id a notification */
  const char *version;       /* the revision in use; NULL before one is agreed */
  bool stateless;            /* that revision has no handshake */
  bt_mcp_delivery *delivery; /* for tools/call; otherwise NULL */
  bt_deadline deadline;
} bt_mcp_request;

typedef struct {
  /* Sends a message and, unless `reply` is NULL, gives the whole reply. Fails with BT_TOOL, or as the
   * deadline does, or with BT_MISSING where the server is known not to have taken the request. */
  bt_status (*exchange)(bt_mcp_link *link, const bt_mcp_request *request, json_t **reply);
  /* Reads what the server sent while nothing was asked, which shows whether it has ended. Optional. */
  void (*catch_up)(bt_mcp_link *link);
  void (*close)(bt_mcp_link *link);
  bool hanging_up_cancels; /* in the revisions without a handshake */
} bt_mcp_link_kind;

struct bt_mcp_link {
  const bt_mcp_link_kind *kind;
  const char *isolation;     /* the kind of sandbox around the server, or NULL; a static string */
  atomic_bool ended;         /* the process has gone, or the session has */
  atomic_bool signed_in;     /* it carries one user's token */
  atomic_bool tools_changed; /* the server said so */
};

/* How to reach a server: `command` or `url`. */
typedef struct {
  const bt_tool_site *site;
  const json_t *command, *environment, *sandbox;
  const char *isolation; /* the weakest kind that is acceptable, or NULL */
  const char *folder;    /* where the command starts, or NULL */
  const char *url;
  const json_t *headers;
  bt_oauth_account account; /* with a `url`. Only its `user` need not outlive the link */
} bt_mcp_address;

BT_MUST_CHECK bt_status bt_mcp_stdio_open(const bt_mcp_address *address, bt_mcp_link **out);
BT_MUST_CHECK bt_status bt_mcp_http_open(const bt_mcp_address *address, bt_mcp_link **out);

/* For a link to call last thing before it sends. Accepts NULL. */
BT_MUST_CHECK bt_status bt_mcp_delivery_confirm(bt_mcp_delivery *delivery);
/* Waits on `condition` for no longer than a deadline may go unchecked. */
void bt_mcp_await(pthread_cond_t *condition, pthread_mutex_t *lock);
#endif
