/* `bactrian sandbox`: any command, confined. */
#include "cli/sandbox.h"
#include "base/text.h"
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>

enum { EXIT_REFUSED = 2, EXIT_OUT_OF_TIME = 124 };

static const char help[] =
    "usage: bactrian sandbox [OPTION]... [--] COMMAND...\n"
    "       bactrian sandbox --diff ID [--json] | --apply ID | --drop ID\n"
    "       bactrian sandbox --set-aside | --restore ID\n"
    "\n"
    "Runs a command with no writes, no network and no credential files, but for what the settings allow.\n"
    "The exit status is the command's; 124 if it ran out of time; 2 if the sandbox could not start.\n"
    "\n";

/* The flags that take an ID are said to repeat so that a second one is refused, and not obeyed alone. */
static const cli_flag flags[] = {
    {"settings", "FILE", "srt's or Claude Code's settings (default: ~/.srt-settings.json, if it exists)",
     .letter = 's'},
    {"c", "STRING", "run STRING with the shell", .letter = 'c'},
    {"allow-write", "PATH", "add to filesystem.allowWrite", .repeats = true},
    {"allow-domain", "HOST", "add to network.allowedDomains", .repeats = true},
    {"publish", "PORT", "let the host reach a server inside at 127.0.0.1:PORT; or HOST_PORT:PORT",
     .repeats = true, .letter = 'p'},
    {"allow-device", "PATH", "add to filesystem.allowDevices", .repeats = true},
    {"allow-ptrace", NULL, "let debuggers and sanitizers trace processes inside", .repeats = false},
    {"env", "NAME[=VALUE]", "pass a variable on, or set it", .repeats = true},
    {"isolation", "KIND", "native, container, gvisor, microvm or wasm; or, weaker, landlock or namespaces",
     .repeats = false},
    {"overlay", NULL,
     "write to a copy-on-write layer over allowWrite, or else this folder; then show the diff",
     .repeats = false},
    {"learn", NULL, "try the command on overlays, and print the smallest settings that it needs",
     .repeats = false},
    {"diff", "ID", "show an overlay's diff again", .repeats = true},
    {"json", NULL, "with --diff, print JSON", .repeats = false},
    {"apply", "ID", "make the changes that were last shown", .repeats = true},
    {"drop", "ID", "discard them", .repeats = true},
    {"set-aside", NULL, "list the protected paths that commands made, and that were moved away",
     .repeats = false},
    {"restore", "ID", "put them back", .repeats = true},
    {"state", "DIR", "where overlays are kept; hidden from the command", .repeats = false},
    {"config", "FILE", "a further file to protect from the command", .repeats = false},
    {"help", NULL, "show this help", .letter = 'h'},
    {0},
};
static const cli_syntax syntax = {.flags = flags, .abbreviates = true, .wraps_command = true};

void cli_sandbox_say(const char *text) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  bt_escape(&line, bt_span_of(text), false);
  fprintf(stderr, "bactrian: %s\n", bt_buffer_string(&line));
}

static void say_each(const json_t *sentences) {
  for (bt_walk each = {.list = sentences}; bt_walk_next(&each);)
    cli_sandbox_say(bt_json_span(each.value).bytes);
}

/* *action is the flag that stands in place of a command, or NULL. */
static bt_status find_action(const cli_options *options, const char **action) {
  static const char *const actions[] = {"diff", "apply", "drop", "set-aside", "restore"};
  *action = NULL;
  for (size_t i = 0; i < BT_COUNT(actions); i++) {
    if (!cli_has(options, actions[i])) continue;
    if (*action || json_array_size(json_object_get(options->flags, actions[i])) > 1)
      return bt_fail(BT_USAGE, "give only one of --diff, --apply, --drop, --set-aside and --restore");
    *action = actions[i];
  }
  return BT_OK;
}

static const char *id_for(const cli_options *options, const char *action) {
  return json_string_value(json_array_get(json_object_get(options->flags, action), 0));
}

static bt_status check_combination(const cli_options *options, const char *action) {
  const char *state = cli_value(options, "state");
  if (cli_has(options, "json") && !cli_has(options, "diff"))
    return bt_fail(BT_USAGE, "--json goes only with --diff");
  if (state && strstr(state, "://")) return bt_fail(BT_USAGE, "--state must be a folder here");
  if (cli_has(options, "learn") && (cli_has(options, "overlay") || action))
    return bt_fail(BT_USAGE, "--learn goes only with a command, and makes its own overlays");
  int jobs = (action != NULL) + cli_has(options, "c") + (cli_operand(options, 0) != NULL);
  if (jobs != 1) return bt_fail(BT_USAGE, "give one command, as in `bactrian sandbox -- ls -l`; see --help");
  return BT_OK;
}

/* Passes signals on until the command ends. True if one of them was SIGTERM. */
static bool relay_signals(bt_process *process, int signals) {
  bool on_terminal = isatty(0) || isatty(1) || isatty(2), terminated = false;
  struct pollfd watched[] = {{bt_process_end_descriptor(process), POLLIN, 0}, {signals, POLLIN, 0}};
  while (!watched[0].revents) {
    struct signalfd_siginfo signal;
    if (poll(watched, BT_COUNT(watched), -1) <= 0 || !watched[1].revents ||
        read(signals, &signal, sizeof signal) <= 0)
      continue;
    terminated |= signal.ssi_signo == SIGTERM;
    /* A command that shares the terminal has already had what was typed there. */
    if (!on_terminal || signal.ssi_code != SI_KERNEL || signal.ssi_signo == SIGHUP)
      bt_process_signal(process, (int)signal.ssi_signo);
  }
  return terminated;
}

static int status_of(const char *name, bt_exit exit, bool terminated) {
  if (exit.ending != BT_END_EXITED && exit.ending != BT_END_SIGNALLED) {
    char text[256];
    snprintf(text, sizeof text, "%.150s %s", name, bt_ending_phrase(exit.ending));
    cli_sandbox_say(text);
  }
  if (exit.ending == BT_END_TIME) return EXIT_OUT_OF_TIME;
  return exit.code == 0 && terminated ? 128 + SIGTERM : exit.code;
}

static bt_status run_to_end(const bt_sandbox *sandbox, const bt_command *command, const sigset_t *relayed,
                            bt_process **process, int *code) {
  BT_AUTO_FD int signals = signalfd(-1, relayed, SFD_CLOEXEC);
  if (signals < 0) return bt_fail_errno(BT_LIMIT, "cannot pass signals on to the command");
  BT_TRY(bt_sandbox_spawn(sandbox, command, process));
  bool terminated = relay_signals(*process, signals);
  bt_exit exit;
  BT_TRY(bt_process_wait(*process, (bt_deadline){0}, &exit));
  if (command->streams[2].kind == BT_STREAM_INHERIT) say_each(bt_process_notes(*process));
  *code = status_of(command->argv[0], exit, terminated);
  return BT_OK;
}

bt_status cli_sandbox_run(const bt_sandbox *sandbox, const bt_command *command, bt_process **process,
                          int *code) {
  static const int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  sigset_t relayed, before;
  sigemptyset(&relayed);
  for (size_t i = 0; i < BT_COUNT(relayed_signals); i++) sigaddset(&relayed, relayed_signals[i]);
  sigprocmask(SIG_BLOCK, &relayed, &before);
  bt_status status = run_to_end(sandbox, command, &relayed, process, code);
  sigprocmask(SIG_SETMASK, &before, NULL);
  return status;
}

static bt_status run(const cli_sandbox_job *job, const bt_sandbox *sandbox, const bt_overlay *overlay,
                     int *code) {
  bt_command command = {.argv = job->argv, .overlay = overlay};
  for (int stream = 0; stream < 3; stream++) command.streams[stream].kind = BT_STREAM_INHERIT;
  bt_process *process = NULL;
  bt_status status = cli_sandbox_run(sandbox, &command, &process, code);
  bt_process_free(process);
  return status;
}

static bt_status run_on_overlay(const cli_sandbox_job *job, const bt_sandbox *sandbox, int *code) {
  BT_AUTO(cli_overlay_free) cli_overlay overlay = {0};
  BT_TRY(cli_overlay_open(job->state, NULL, &overlay));
  bt_status status = run(job, sandbox, overlay.layer, code);
  if (!bt_failed(status)) return cli_overlay_review(&overlay);
  bt_status_free(bt_overlay_drop(overlay.layer));
  return status;
}

static bt_status act_on_overlay(const cli_options *options, const char *action, const char *state) {
  BT_AUTO(cli_overlay_free) cli_overlay overlay = {0};
  BT_TRY(cli_overlay_open(state, id_for(options, action), &overlay));
  if (cli_has(options, "diff")) return cli_overlay_show(&overlay, cli_has(options, "json"));
  if (cli_has(options, "apply")) return cli_overlay_apply(&overlay);
  return bt_overlay_drop(overlay.layer);
}

static bt_status list_set_aside(const char *state) {
  json_auto_t *entries = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_set_aside_list(state, &entries));
  for (bt_walk entry = {.of = entries}; bt_walk_next(&entry);) {
    static const char *const columns[] = {"id", "path", "kept"};
    for (size_t i = 0; i < BT_COUNT(columns); i++) {
      bt_escape(&text, bt_json_span_at(entry.value, columns[i]), false);
      bt_buffer_char(&text, i + 1 < BT_COUNT(columns) ? '\t' : '\n');
    }
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_write_all(STDOUT_FILENO, bt_buffer_span(&text));
}

static bt_status act_on_set_aside(const cli_options *options, const char *state) {
  if (!state) return bt_fail(BT_USAGE, "there is no state folder; set HOME");
  if (cli_has(options, "set-aside")) return list_set_aside(state);
  json_auto_t *notes = json_array();
  bt_status status = bt_set_aside_restore(state, id_for(options, "restore"), notes);
  say_each(notes);
  return status;
}

static bt_status act(const cli_options *options, const char *action, const cli_sandbox_job *job,
                     const bt_sandbox *sandbox, int *code) {
  if (action) {
    if (cli_has(options, "set-aside") || cli_has(options, "restore"))
      BT_TRY(act_on_set_aside(options, bt_sandbox_state_folder(sandbox)));
    else
      BT_TRY(act_on_overlay(options, action, job->state));
    *code = 0;
    return BT_OK;
  }
  say_each(bt_sandbox_warnings(sandbox));
  /* An overlay cannot take back what was sent, so a command with a network is not run twice. */
  if (cli_has(options, "learn")) return cli_sandbox_learn(job, !bt_sandbox_has_network(sandbox), code);
  if (cli_has(options, "overlay")) return run_on_overlay(job, sandbox, code);
  return run(job, sandbox, NULL, code);
}

/* `command` is the operands, and ends with NULL. */
static bt_status set_up_and_act(const cli_options *options, const char *const *command, int *code) {
  const char *action, *state = cli_value(options, "state"), *script = cli_value(options, "c");
  BT_TRY(find_action(options, &action));
  BT_TRY(check_combination(options, action));
  json_auto_t *settings = NULL;
  char default_file[PATH_MAX];
  const char *file = cli_value(options, "settings");
  if (!action && !file && cli_settings_find_default(default_file)) file = default_file;
  if (!action) BT_TRY(cli_settings_read(file, options, &settings));

  const char *protected[3] = {0};
  size_t protected_count = 0;
  if (file) protected[protected_count++] = file;
  protected[protected_count] = cli_value(options, "config");
  bt_sandbox_context context = {
      .protect_paths = protected, .hide_paths = (const char *[]){state, NULL}, .file = file};
  bt_sandbox *sandbox;
  bt_status status = bt_sandbox_new(settings, &context, &sandbox);
  BT_TRY(file ? bt_within(status, "%s", file) : status);
  const char *shell[] = {access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh", "-c", script, NULL};
  cli_sandbox_job job = {script ? shell : command, settings, &context,
                         state ? state : bt_sandbox_state_folder(sandbox)};
  status = act(options, action, &job, sandbox, code);
  bt_sandbox_free(sandbox);
  return status;
}

static bt_status parse_and_act(int argc, char **argv, int *code) {
  BT_AUTO(cli_options_clear) cli_options options = {0};
  BT_TRY(cli_options_parse(argc - 1, argv + 1, &syntax, &options));
  if (cli_has(&options, "help")) {
    fputs(help, stdout);
    cli_options_describe(&syntax);
    *code = 0;
    return BT_OK;
  }
  char **operands = argv + argc - json_array_size(options.operands);
  return set_up_and_act(&options, (const char *const *)operands, code);
}

int cli_sandbox(int argc, char **argv) {
  int code = EXIT_REFUSED;
  bt_status status = parse_and_act(argc, argv, &code);
  if (!bt_failed(status)) return code;
  cli_sandbox_say(status.error->message);
  bt_status_free(status);
  return code ? code : EXIT_FAILURE;
}
