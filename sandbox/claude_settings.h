/* Reads a Claude Code settings file: its `sandbox` and `permissions` sections, with their own meaning.
 *
 * Invariant: each of its restrictions on a command is enforced, or is named in a warning. */
#ifndef BT_SANDBOX_CLAUDE_SETTINGS_H
#define BT_SANDBOX_CLAUDE_SETTINGS_H

#include "sandbox/settings.h"

bool bt_is_claude_settings(const json_t *settings);
/* Gives the same settings in our own format, and adds to the sandbox's warnings. Our own sections may stand
 * beside Claude Code's, and are merged in. `file` is where they came from, or NULL. */
BT_MUST_CHECK bt_status bt_claude_settings_read(bt_sandbox *sandbox, const json_t *settings, const char *file,
                                                json_t **out);
#endif
