/* Policies that come ready, for well-known servers. Each preset is two files in this folder.
 *
 * NAME.lua is given the server's declaration, and its name in a plan. It may make `ask` rules, and gives
 * {failures, groups}. A group has `names`, the server's own names for some tools with spaces between them,
 * and keys for each of those tools. A later group overrides an earlier one. `note` is added to a tool's
 * description.
 *
 * NAME.tools has a line for each tool as it was when the policy was written: its name, "(read-only)" if it
 * claimed that, and its parameters. scripts/preset_tools.py writes it.
 *
 * Invariant: a tool that takes anything which its line does not list gets no key from the preset. */
#ifndef BT_TOOLS_MCP_PRESETS_PRESETS_H
#define BT_TOOLS_MCP_PRESETS_PRESETS_H

#include "base/json.h"

/* The key under which a declaration holds what its preset's Lua gave. */
#define BT_PRESET_KEY "$preset"

typedef struct {
  const char *name;
  bt_span (*policy)(void), (*tools)(void);
  const char *marks[3]; /* text in a command or URL that suggests this server */
  const char *hosts;    /* that it must reach when it runs here, as the inside of a Lua list; or NULL */
} bt_preset;

const bt_preset *bt_preset_find(const char *name); /* NULL if there is none, or for NULL */
/* The failure for a name that is no preset's. */
BT_MUST_CHECK bt_status bt_preset_unknown(const char *name);
/* The preset that a word of a command, or a URL, suggests; or NULL. */
const bt_preset *bt_preset_suggested_by(const char *word);

/* Sets *out, for the caller to free, to a phrase such as `has a new parameter, x` if the preset does not
 * cover this definition, and otherwise leaves it NULL. */
BT_MUST_CHECK bt_status bt_preset_departure(const bt_preset *preset, const json_t *definition, char **out);
/* Adds the keys that the preset of the declaration `spec`, if it has one, gives this definition. */
BT_MUST_CHECK bt_status bt_preset_add_keys(const json_t *spec, const json_t *definition, json_t *keys);
#endif
