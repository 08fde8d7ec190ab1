/* The parts of `bactrian sandbox`. */
#ifndef CLI_SANDBOX_H
#define CLI_SANDBOX_H

#include "base/json.h"
#include "cli/options.h"
#include "sandbox/sandbox.h"
#include "sandbox/tree.h"
#include <limits.h>

/* The whole command. argv[0] is "sandbox". Gives the exit status. */
int cli_sandbox(int argc, char **argv);

/* Writes "bactrian: " and `text`, escaped, to standard error. */
void cli_sandbox_say(const char *text);

/* Runs it to its end, passing signals on, and gives the exit status. The caller frees *process either way. */
BT_MUST_CHECK bt_status cli_sandbox_run(const bt_sandbox *sandbox, const bt_command *command,
                                        bt_process **process, int *code);

/* sandbox_settings.c */
/* Whether the user has a file of settings in the usual place. */
bool cli_settings_find_default(char out[PATH_MAX]);
/* Free *out either way. */
BT_MUST_CHECK bt_status cli_settings_read_file(const char *file, json_t **out);
/* Those of `file`, which may be NULL, with what the flags add. Free *out either way. */
BT_MUST_CHECK bt_status cli_settings_read(const char *file, const cli_options *options, json_t **out);
/* Adds `more` to a list in the settings. A value of the wrong type is left for bt_sandbox_new to report. */
BT_MUST_CHECK bt_status cli_settings_extend(json_t *settings, const char *section, const char *key,
                                            json_t *more);

/* sandbox_learn.c */
typedef struct {
  const char *const *argv;
  const json_t *settings;
  const bt_sandbox_context *context;
  const char *state;
} cli_sandbox_job;

/* Prints the settings. Unless it `may_repeat`, the command is run only once. */
BT_MUST_CHECK bt_status cli_sandbox_learn(const cli_sandbox_job *job, bool may_repeat, int *code);

/* sandbox_overlay.c. Overlays are kept beneath `state`, each under a random id. */
typedef struct {
  char id[NAME_MAX + 1];
  char *folder;
  bt_overlay *layer;
} cli_overlay;

/* Opens the overlay `id`, or for NULL a new one. Free *out either way. */
BT_MUST_CHECK bt_status cli_overlay_open(const char *state, const char *id, cli_overlay *out);
void cli_overlay_free(cli_overlay *overlay);
/* After a command: shows the diff, and then asks what to do with it or says how to decide later. */
BT_MUST_CHECK bt_status cli_overlay_review(cli_overlay *overlay);
BT_MUST_CHECK bt_status cli_overlay_show(cli_overlay *overlay, bool as_json);
/* Applies the diff that was last shown, or nothing. */
BT_MUST_CHECK bt_status cli_overlay_apply(cli_overlay *overlay);
#endif
