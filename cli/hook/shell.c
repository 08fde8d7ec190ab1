/* Claude Code's shell commands, in the sandbox. No command is judged by its text. */
#include "cli/hook/hook.h"
#include "cli/sandbox.h"
#include <fcntl.h>

/* On this descriptor a command says where it ended, so that `cd` lasts as Claude Code expects. */
#define FOLDER_DESCRIPTOR 3

bt_status hook_confine(const hook_places *places, const char *script, bool online, json_t **out) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  hook_places shown = *places;
  if (shown.state && shown.state[0] != '/')
    shown.state = NULL; /* a URL may hold a password, and has no folder to hide */
  bt_buffer_text(&line, "{ bactrian_folder=$(");
  hook_write_command(&shown, &line);
  bt_buffer_text(&line, online ? " --online --project " : " --project ");
  hook_quote(&line, places->project);
  bt_buffer_text(&line, " --run ");
  hook_quote(&line, script);
  bt_buffer_text(&line, " 3>&1 >&4 4>&-); } 4>&1; bactrian_status=$?; cd -- \"${bactrian_folder:-.}\"; (exit "
                        "$bactrian_status)");
  BT_TRY(bt_buffer_check(&line));
  return bt_json_made(bt_json_string(bt_buffer_span(&line)), out);
}

bt_status hook_run(const cli_options *options, int *code) {
  bool tells_folder = fcntl(FOLDER_DESCRIPTOR, F_GETFD) >= 0, online = cli_has(options, "online");
  BT_AUTO(hook_places_clear) hook_places places = {0};
  BT_AUTO(hook_close_sandbox) bt_sandbox *sandbox = NULL;
  BT_AUTO_FREE char *here = getcwd(NULL, 0);
  BT_TRY(hook_places_find(options, cli_value(options, "project"), &places));
  BT_TRY(hook_open_sandbox(&places, online, &sandbox));
  const char *script = tells_folder ? "trap 'pwd >&3' EXIT; eval \"shift; $1\" 3>&-" : "eval \"shift; $1\"";
  bt_command command = {.argv =
                            (const char *[]){"bash", "-c", script, "bash", cli_value(options, "run"), NULL},
                        .folder = here,
                        .descriptors = (const int[]){FOLDER_DESCRIPTOR},
                        .descriptor_count = tells_folder};
  for (int stream = 0; stream < 3; stream++) command.streams[stream].kind = BT_STREAM_INHERIT;
  bt_process *process = NULL;
  bt_status status = cli_sandbox_run(sandbox, &command, &process, code);
  bool was_blocked = false;
  for (bt_walk note = {.of = bt_failed(status) ? NULL : bt_process_notes(process)}; bt_walk_next(&note);)
    was_blocked |= strstr(bt_json_span(note.value).bytes, "network.") != NULL;
  if (was_blocked && !online)
    cli_sandbox_say("if this command needs the network, run it again with dangerouslyDisableSandbox: true");
  bt_process_free(process);
  return status;
}
