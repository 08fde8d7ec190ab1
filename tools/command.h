/* Tools that run a program in the sandbox. */
#ifndef BT_TOOLS_COMMAND_H
#define BT_TOOLS_COMMAND_H

#include "tools/registry.h"

BT_MUST_CHECK bt_status bt_command_declare(bt_registry *registry, const char *name, const json_t *spec);

/* A result from a client's text: as it is where a string is declared, and otherwise as JSON. Where nothing is
 * declared, text stays text unless it is JSON and nothing of it would be lost. Fails with BT_TOOL. */
BT_MUST_CHECK bt_status bt_tool_result_from_text(const bt_contract *contract, bt_span text, json_t **out);
#endif
