/* One declared server, and the connections to it. For the code inside tools/mcp/. */
#ifndef BT_TOOLS_MCP_SERVER_H
#define BT_TOOLS_MCP_SERVER_H

#include "tools/mcp/client.h"
#include <pthread.h>

/* Connections to one server. Users never share one, because a server may remember what it was told. */
#define BT_MCP_MAX_CONNECTIONS 64

typedef struct bt_mcp_server bt_mcp_server;
typedef struct bt_mcp_connection bt_mcp_connection;

/* The state of one tool in the registry. */
typedef struct {
  bt_mcp_server *server;
  const json_t *definition; /* as pinned */
  bt_tool *tool;
  bool typed; /* the configuration gives its `returns` */
} bt_mcp_offer;

struct bt_mcp_server {
  char *name;   /* as configured */
  char *prefix; /* as a plan writes it */
  bt_site site;
  json_t *spec;
  json_t *pins;    /* by the names that plans write; NULL until it is first accepted */
  json_t *sandbox; /* what follows from the tools that are offered */
  int64_t timeout_ms;
  bt_mcp_offer *offers;
  size_t offer_count;
  bt_mcp_server *next;

  pthread_mutex_t lock; /* guards `connections`, and their counts and times */
  bt_mcp_connection *connections;
};

/* The configured keys of a tool: an object, false for one that is left out, or NULL. */
const json_t *bt_mcp_tool_keys(const bt_mcp_server *server, const json_t *pins, const char *name);
/* Whether the configuration lets plans use the tool that `pins` calls `name`. */
bool bt_mcp_is_wanted(const bt_mcp_server *server, const json_t *pins, const char *name);
/* The type of the tool's parameters, in the notation of base/type.h. Fails where its schema is unusable. */
BT_MUST_CHECK bt_status bt_mcp_params(const json_t *definition, json_t **out);

/* On whose behalf a server is used. */
typedef struct {
  const char *user, *isolation; /* either may be NULL */
  const json_t *secrets;
  bt_deadline deadline;
  /* There is no run: secrets come from the environment, and the server is stopped at once, since its sandbox
   * would take a new lock file for the server's work. */
  bool is_operator;
} bt_mcp_caller;

/* Whether `tools`, a server's live ones, hold the definition that was accepted. */
bool bt_mcp_is_as_pinned(const bt_mcp_offer *offer, const json_t *tools);
/* The server's tools, by name, as the caller's connection last saw them. Sets each offer's `withheld`, unless
 * the server takes secrets. */
BT_MUST_CHECK bt_status bt_mcp_server_tools(bt_mcp_server *server, const bt_mcp_caller *caller, json_t **out);
/* The result of tools/call, if the tool is still as it was pinned. */
BT_MUST_CHECK bt_status bt_mcp_server_call(const bt_mcp_offer *offer, const bt_mcp_caller *caller,
                                           const json_t *arguments, const char **isolation, json_t **out);
void bt_mcp_server_disconnect(bt_mcp_server *server);
#endif
