/* The built-in tools. Each function adds the tools of one line of the configuration. */
#ifndef BT_TOOLS_BUILTIN_BUILTIN_H
#define BT_TOOLS_BUILTIN_BUILTIN_H

#include "tools/registry.h"

BT_MUST_CHECK bt_status bt_files_declare(bt_registry *registry, const char *name, const json_t *spec);
BT_MUST_CHECK bt_status bt_shell_declare(bt_registry *registry, const char *name, const json_t *spec);
BT_MUST_CHECK bt_status bt_web_declare(bt_registry *registry, const char *name, const json_t *spec);
BT_MUST_CHECK bt_status bt_memory_declare(bt_registry *registry, const char *name, const json_t *spec);
#endif
