/* Runs one step of fetching, confined. For the code inside tools/mcp/packages/. */
#ifndef BT_TOOLS_MCP_PACKAGES_FETCH_H
#define BT_TOOLS_MCP_PACKAGES_FETCH_H

#include "tools/mcp/packages/launch.h"
#include "tools/registry.h"

/* A server's command, and where it starts. */
typedef struct {
  const bt_tool_site *site;
  const json_t *spec;
  bt_package_launch launch;
  char *folder;
} bt_package_job;

typedef enum {
  /* Reads the earlier lock, if any. Prints the program's name or an empty line, a summary, and the lock. */
  BT_FETCH_RESOLVE,
  BT_FETCH_INSTALL, /* Reads the lock, and installs exactly that. */
  BT_FETCH_BUILD,   /* Runs the packages' own install scripts, with no network. */
} bt_fetch_step;

/* The step can write only `target`. It sees none of the server's variables or secrets. */
BT_MUST_CHECK bt_status bt_fetch_run(const bt_package_job *job, bt_fetch_step step, const char *target,
                                     bt_span input, bt_buffer *output);
#endif
