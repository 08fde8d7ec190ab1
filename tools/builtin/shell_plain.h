/* The plain part of a shell's state (shell_state.h): the folder and variables that trusted commands spelt
 * out.
 *
 * `X=$(cat mail)` is a trusted command, and yet an outsider chose X. Whoever approves a command with wider
 * grants sees only its text, so that starts from the plain part alone. */
#ifndef BT_TOOLS_BUILTIN_SHELL_PLAIN_H
#define BT_TOOLS_BUILTIN_SHELL_PLAIN_H

#include "base/json.h"

/* The plain part of `after`, which the trusted `command` left: what was already in `plain`, and what stands
 * in the command word for word. `home` is the shell's first folder. `plain` may be NULL. */
BT_MUST_CHECK bt_status bt_shell_plain_part(const char *command, const char *home, const json_t *plain,
                                            const json_t *after, json_t **out);
/* `state` with the changes that turn `before` into `after`. Each may be NULL. */
BT_MUST_CHECK bt_status bt_shell_carry_changes(const json_t *state, const json_t *before, const json_t *after,
                                               json_t **out);
/* Appends a line that names what `state` has and `plain` lacks, if there is any. */
void bt_shell_note_left_out(const json_t *state, const json_t *plain, bt_buffer *notes);
#endif
