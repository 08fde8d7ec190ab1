/* Servers that npx, uvx or `uv run` would download each time they start.
 *
 * `bactrian trust` fetches one, in a sandbox that reaches only its registry, and pins every package's version
 * and hash. Runs then start the fetched copy, which no tool may write, and download nothing. A pin is
 *   {"request": what the command asks for, "summary", "program": or "", "lock": npm's or uv's own text} */
#ifndef BT_TOOLS_MCP_PACKAGES_PACKAGES_H
#define BT_TOOLS_MCP_PACKAGES_PACKAGES_H

#include "tools/registry.h"

/* Whether the server that `spec` declares has something to fetch. */
bool bt_package_is_wanted(const bt_tool_site *site, const json_t *spec);

/* Installs the `earlier` pin if it still answers the command, and otherwise the newest versions that do.
 * `earlier` may be NULL. Gives the pin, and appends sentences for a person to `notes`. */
BT_MUST_CHECK bt_status bt_package_fetch(const bt_tool_site *site, const json_t *spec, const json_t *earlier,
                                         json_t *notes, json_t **out);

/* How to start a server. Start from {0}. */
typedef struct {
  json_t *command;
  char *folder;    /* where it starts */
  char *installed; /* the fetched copy, which it must be able to read; or NULL */
  char *path;      /* the folders that go first in its PATH; or NULL */
  bool unpinned;   /* the command would download its program, and has no pin */
} bt_package_start;

/* `pin` may be NULL. Fails with BT_TOOL if what is pinned has not been fetched on this machine. */
BT_MUST_CHECK bt_status bt_package_locate(const bt_tool_site *site, const json_t *spec, const json_t *pin,
                                          bt_package_start *out);
void bt_package_start_free(bt_package_start *start);
#endif
