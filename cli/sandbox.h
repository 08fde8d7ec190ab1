/* The parts of `bactrian sandbox`. */
#ifndef CLI_SANDBOX_H
#define CLI_SANDBOX_H

#include "bactrian_sandbox.h"
#include <limits.h>

/* Writes "bactrian: " and `text`, escaped, to standard error. */
void cli_sandbox_say(const char *text);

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
