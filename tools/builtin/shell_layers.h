/* The overlays that hold what untrusted commands wrote, until a person approves each diff. They are kept in
 * the state folder, so that another process can apply one later. */
#ifndef BT_TOOLS_BUILTIN_SHELL_LAYERS_H
#define BT_TOOLS_BUILTIN_SHELL_LAYERS_H

#include "sandbox/sandbox.h"
#include "tools/registry.h"

#define BT_LAYER_NAME_SIZE 17

/* Opens a new, empty layer of the run, and gives its name. */
BT_MUST_CHECK bt_status bt_layer_new(const bt_tool_site *site, const char *run, char name[BT_LAYER_NAME_SIZE],
                                     bt_overlay **out);
/* Applies a layer if its changes still have `digest`, and drops it either way. Fails with BT_TOOL. */
BT_MUST_CHECK bt_status bt_layer_apply(const bt_tool_site *site, const char *run, const char *name,
                                       const char *digest);
void bt_layers_drop(const bt_tool_site *site, const char *run);
#endif
