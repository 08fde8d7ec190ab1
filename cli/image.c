/* `bactrian image`: the microVM's guest image. */
#include "cli/commands.h"
#include "cli/terminal.h"
#include "runtime/actions.h"

bt_status cli_image(const cli_options *options, int *code) {
  json_auto_t *request = NULL, *made = NULL;
  BT_TRY(bt_json_made(json_pack("{s:O*,s:O*}", "folder", json_array_get(options->operands, 0), "kernel",
                                json_object_get(options->flags, "kernel")),
                      &request));
  bool json = cli_has(options, "json");
  if (!json)
    cli_line(stdout, "%s a kernel, and booting it once...",
             cli_has(options, "kernel") ? "Unpacking" : "Downloading");
  fflush(stdout);
  BT_TRY(bt_actions_build_image(request, &made));
  *code = CLI_DONE;
  if (json)
    cli_json(stdout, made);
  else
    cli_line(stdout, "The image is in %s: Linux %s, %s.", bt_json_text_at(made, "folder"),
             bt_json_text_at(made, "kernel"),
             strcmp(bt_json_text_at(made, "accelerator"), "kvm") == 0
                 ? "on KVM"
                 : "under emulation, as no KVM booted it in time");
  return BT_OK;
}
