/* Carries a shell's folder and variables from one command to the next, each in a shell of its own.
 *
 * The state is {"folder", "exported": {name: value, or null for one that is unset}, "local": {name: value}},
 * each part left out while it is as it began. A command decides what its state is, so it deserves no more
 * trust than that command. */
#ifndef BT_TOOLS_BUILTIN_SHELL_STATE_H
#define BT_TOOLS_BUILTIN_SHELL_STATE_H

#include "base/json.h"

/* Bytes of a command, and of one variable: the kernel allows 128 KiB for an argument. */
#define BT_SHELL_MAX_ARGUMENT 120000
#define BT_SHELL_MAX_STATE 500000 /* bytes of all the variables */

/* The argv that runs `command` in `state`, which may be NULL. `home` is the folder in which it began. The
 * new state follows the command's standard error, between copies of `mark`. */
BT_MUST_CHECK bt_status bt_shell_argv(const char *command, const char *home, const json_t *state,
                                      const char *mark, json_t **out);
/* Appends what the command itself wrote to `own`. *state is NULL if it left none, as when it was killed. */
BT_MUST_CHECK bt_status bt_shell_read_state(bt_span errors, const char *home, const char *mark,
                                            bt_buffer *own, json_t **state);
#endif
