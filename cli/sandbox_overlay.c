/* `bactrian sandbox --overlay`: showing a layer's diff, and applying or dropping it. */
#include "base/text.h"
#include "cli/sandbox.h"
#include <stdio.h>
#include <termios.h>

#define ID_SIZE 13

bt_status cli_overlay_open(const char *state, const char *id, cli_overlay *out) {
  *out = (cli_overlay){0};
  if (!state) return bt_fail(BT_USAGE, "there is no folder to keep an overlay in; set HOME or give --state");
  if (id)
    snprintf(out->id, sizeof out->id, "%s", id);
  else
    BT_TRY(bt_random_hex(out->id, ID_SIZE));
  BT_TRY(bt_format(&out->folder, "%s/overlays/%s", state, out->id));
  if (id && (!*id || id[strspn(id, "0123456789abcdef")] || access(out->folder, F_OK) != 0))
    return bt_fail(BT_USAGE, "there is no overlay %s in %s/overlays", id, state);
  return bt_overlay_open(out->folder, &out->layer);
}

void cli_overlay_free(cli_overlay *overlay) {
  bt_overlay_free(overlay->layer);
  free(overlay->folder);
}

static bt_status shown_path(const cli_overlay *overlay, char **out) {
  return bt_format(out, "%s/shown", overlay->folder);
}

static bt_status show(cli_overlay *overlay, const json_t *diff, int descriptor, bool as_json) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (as_json) {
    bt_json_write(&text, diff, BT_JSON_ESCAPED);
    bt_buffer_char(&text, '\n');
  } else {
    bt_escape(&text, bt_json_span_at(diff, "diff"), true);
  }
  BT_TRY(bt_buffer_check(&text));
  BT_TRY(bt_write_all(descriptor, bt_buffer_span(&text)));
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(shown_path(overlay, &path));
  return bt_file_replace(path, bt_json_span_at(diff, "digest"), 0600);
}

bt_status cli_overlay_show(cli_overlay *overlay, bool as_json) {
  json_auto_t *diff = NULL;
  BT_TRY(bt_overlay_diff(overlay->layer, &diff));
  return show(overlay, diff, STDOUT_FILENO, as_json);
}

bt_status cli_overlay_apply(cli_overlay *overlay) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_BUFFER bt_buffer digest = {.ceiling = BT_DIGEST_SIZE};
  BT_TRY(shown_path(overlay, &path));
  if (access(path, F_OK) == 0) BT_TRY(bt_file_read(path, &digest));
  bt_status status = bt_overlay_apply(overlay->layer, bt_buffer_string(&digest));
  if (bt_failed(status)) return bt_within(status, "see `bactrian sandbox --diff %s`", overlay->id);
  return bt_overlay_drop(overlay->layer);
}

/* What is already waiting was not typed in answer: a command can make the terminal send text. */
static char ask(void) {
  char answer[64] = "";
  tcflush(STDIN_FILENO, TCIFLUSH);
  fputs("Apply these changes? [y]es, [n]o and drop them, or [k]eep them for later: ", stderr);
  if (!fgets(answer, sizeof answer, stdin)) return 'k';
  answer[strcspn(answer, "\r\n")] = '\0';
  if (strcmp(answer, "y") == 0 || strcmp(answer, "yes") == 0) return 'y';
  return strcmp(answer, "n") == 0 || strcmp(answer, "no") == 0 ? 'n' : 'k';
}

bt_status cli_overlay_review(cli_overlay *overlay) {
  json_auto_t *diff = NULL;
  BT_TRY(bt_within(bt_overlay_diff(overlay->layer, &diff), "the overlay %s is kept, but cannot be shown",
                   overlay->id));
  if (json_array_size(json_object_get(diff, "changes")) == 0) {
    cli_sandbox_say("the command changed nothing");
    return bt_overlay_drop(overlay->layer);
  }
  BT_TRY(show(overlay, diff, STDERR_FILENO, false));
  char answer = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? ask() : 'k';
  if (answer == 'y') return cli_overlay_apply(overlay);
  if (answer == 'n') return bt_overlay_drop(overlay->layer);
  fprintf(
      stderr,
      "bactrian: nothing is changed yet; run `bactrian sandbox --apply %s` or `bactrian sandbox --drop %s`\n",
      overlay->id, overlay->id);
  return BT_OK;
}
