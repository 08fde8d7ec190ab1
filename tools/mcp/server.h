/* One declared server, and the connections to it. For the code inside tools/mcp/. */
#ifndef BT_TOOLS_MCP_SERVER_H
#define BT_TOOLS_MCP_SERVER_H

#include "tools/mcp/result.h"
#include "tools/mcp/seats.h"

typedef struct bt_mcp_server bt_mcp_server;

/* The state of one tool in the registry. */
typedef struct {
  bt_mcp_server *server;
  const json_t *definition; /* as pinned; NULL for the two that give resources */
  bt_tool *tool;
  bt_mcp_form form;
} bt_mcp_offer;

struct bt_mcp_server {
  char *name;   /* as configured */
  char *prefix; /* as a plan writes it */
  bt_tool_site site;
  json_t *spec;
  json_t *pins;    /* by the names that plans write; NULL until it is first accepted */
  json_t *package; /* the pin of what its command would download, or NULL */
  json_t *sandbox; /* what follows from the tools that are offered */
  bool networked;  /* it is remote, or its sandbox has a network */
  int64_t timeout_ms;
  bt_mcp_offer *offers;
  size_t offer_count;
  bt_mcp_seats seats;
  bt_mcp_server *next;
};

/* spec.c: checks the keys of `mcp "name" {...}`. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_mcp_check_spec(const json_t *spec);

/* The configured keys of a tool: an object, false for one that is left out, or NULL. */
const json_t *bt_mcp_tool_keys(const bt_mcp_server *server, const json_t *pins, const char *name);
/* All the keys that a tool has by its preset and the configuration, as a new object. */
BT_MUST_CHECK bt_status bt_mcp_policy(const bt_mcp_server *server, const json_t *pins, const char *name,
                                      json_t **out);
/* The starts of the texts that mean a failure, from a server that does not say isError; or NULL. */
const json_t *bt_mcp_failures(const bt_mcp_server *server);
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
  const json_t *package; /* a pin that is not accepted yet, in place of the server's own; or NULL */
} bt_mcp_caller;

/* address.c: starts or reaches the server for one caller. */
BT_MUST_CHECK bt_status bt_mcp_server_open(const bt_mcp_server *server, const bt_mcp_caller *caller,
                                           bt_mcp_client *client);
bt_oauth_account bt_mcp_server_account(const bt_mcp_server *server, const char *user);

/* Whether `tools`, a server's live ones, hold the definition that was accepted. */
bool bt_mcp_is_as_pinned(const bt_mcp_offer *offer, const json_t *tools);
/* The server's tools, by name, as the caller's connection last saw them. Sets each offer's `withheld`, unless
 * the server takes secrets or a login. */
BT_MUST_CHECK bt_status bt_mcp_server_tools(bt_mcp_server *server, const bt_mcp_caller *caller, json_t **out);

/* One use of a user's connection. It is tried a second time, on a new connection, if it fails with
 * BT_MISSING and `delivery` was not taken. */
typedef struct bt_mcp_errand bt_mcp_errand;
struct bt_mcp_errand {
  /* `tools` are the server's live ones. */
  bt_status (*run)(bt_mcp_errand *errand, bt_mcp_client *client, const json_t *tools, bt_deadline deadline);
  const void *subject;
  const json_t *arguments;
  bt_mcp_delivery delivery;
  const char *isolation; /* the kind that the server runs in, or NULL */
  json_t *result;        /* for the caller to free */
};
/* Fails with BT_TOOL, or as the caller's deadline or `confirm` does. */
BT_MUST_CHECK bt_status bt_mcp_server_use(bt_mcp_server *server, const bt_mcp_caller *caller,
                                          bt_mcp_errand *errand);

/* call.c: the kind of tool whose state is a bt_mcp_offer. */
extern const bt_tool_kind bt_mcp_tool_kind;
bt_mcp_caller bt_mcp_caller_of(const bt_tool_input *call);

/* resources.c: the tools that `resources` adds. Their state is a bt_mcp_offer too. */
#define BT_MCP_RESOURCE_TOOLS 2
typedef struct {
  const char *name;
  const bt_tool_kind *kind;
  const char *keys; /* as JSON */
} bt_mcp_resource_tool;
extern const bt_mcp_resource_tool bt_mcp_resource_tools[BT_MCP_RESOURCE_TOOLS];
#endif
