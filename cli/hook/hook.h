/* The parts of `bactrian hook`, which guards Claude Code. */
#ifndef CLI_HOOK_HOOK_H
#define CLI_HOOK_HOOK_H

#include "base/json.h"
#include "cli/commands.h"
#include "sandbox/sandbox.h"
#include "sandbox/tree.h"

/* After this long the hook blocks the call. Claude Code would let it through at its own, later limit. */
#define HOOK_SECONDS 45

/* places.c. All are absolute. */
typedef struct {
  char *program; /* this one */
  char *folder;  /* of the user's settings */
  char *policy;
  char *state;   /* a folder or a URL; NULL for the default */
  char *project; /* without links */
} hook_places;
void hook_places_clear(hook_places *places);

/* Writes the shipped policy if the user has none. `project` may be NULL for the current folder. Clear `out`
 * either way. */
BT_MUST_CHECK bt_status hook_places_find(const cli_options *options, const char *project, hook_places *out);
/* The settings of one of the two sandboxes, and their file, which is written if it is missing. */
BT_MUST_CHECK bt_status hook_read_settings(const hook_places *places, bool online, char **file, json_t **out);
BT_MUST_CHECK bt_status hook_open_sandbox(const hook_places *places, bool online, bt_sandbox **out);
static inline void hook_close_sandbox(bt_sandbox **sandbox) { bt_sandbox_free(*sandbox); }
/* Appends one word for the shell. */
void hook_quote(bt_buffer *out, const char *word);
/* Appends `bactrian hook` with the flags that give these places. */
void hook_write_command(const hook_places *places, bt_buffer *out);

/* calls.c. A call of Claude Code's, as the policy knows it. */
typedef struct {
  char *tool;
  json_t *input;     /* for Claude Code to run in place of its own; or NULL */
  bool left_to_user; /* if the gate allows it, Claude Code's own permissions still apply */
} hook_call;
void hook_call_clear(hook_call *call);
BT_MUST_CHECK bt_status hook_call_read(const hook_places *places, const json_t *event, hook_call *out);

/* shell.c */
/* The command line that runs `script` in a sandbox. */
BT_MUST_CHECK bt_status hook_confine(const hook_places *places, const char *script, bool online,
                                     json_t **out);
cli_command hook_run;

cli_command hook_install; /* install.c, which also uninstalls */
/* events.c. The events that the hook takes, and then NULL. */
const char *hook_event_name(size_t index);
#endif
