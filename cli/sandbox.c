/* `bactrian sandbox`: any command, confined. */
#include "cli/sandbox.h"
#include "base/text.h"
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

enum { EXIT_REFUSED = 2, EXIT_OUT_OF_TIME = 124 };
#define MAX_SETTINGS_BYTES ((size_t)4 << 20)

static const char help[] =
    "usage: bactrian sandbox [OPTION]... [--] COMMAND...\n"
    "       bactrian sandbox --diff ID [--json] | --apply ID | --drop ID\n"
    "       bactrian sandbox --set-aside | --restore ID\n"
    "\n"
    "Runs a command with no writes, no network and no credential files, but for what the settings allow.\n"
    "The exit status is the command's; 124 if it ran out of time; 2 if the sandbox could not start.\n"
    "\n"
    "  -s, --settings FILE     srt's or Claude Code's settings (default: ~/.srt-settings.json, if it "
    "exists)\n"
    "  -c STRING               run STRING with the shell\n"
    "      --allow-write PATH  add to filesystem.allowWrite\n"
    "      --allow-domain HOST add to network.allowedDomains\n"
    "  -p, --publish PORT      let the host reach a server inside at 127.0.0.1:PORT; or HOST_PORT:PORT\n"
    "      --allow-device PATH add to filesystem.allowDevices\n"
    "      --allow-ptrace      let debuggers and sanitizers trace processes inside\n"
    "      --env NAME[=VALUE]  pass a variable on, or set it\n"
    "      --isolation KIND    native, container, gvisor, microvm or wasm; or, weaker, landlock or "
    "namespaces\n"
    "      --overlay           write to a copy-on-write layer, over allowWrite or else the current folder,\n"
    "                          and then show the diff\n"
    "      --learn             try the command on overlays, and print the smallest settings that it needs\n"
    "      --diff ID           show an overlay's diff again\n"
    "      --apply ID          make the changes that were last shown\n"
    "      --drop ID           discard them\n"
    "      --set-aside         list the protected paths that commands made, and that were moved away\n"
    "      --restore ID        put them back\n"
    "      --state DIR         where overlays are kept; hidden from the command\n"
    "      --config FILE       a further file to protect from the command\n";

typedef struct {
  const char *settings_file, *isolation, *state, *config, *script;
  int action;     /* the option that stands in place of a command, or 0 */
  const char *id; /* its value */
  bool overlay, learn, ptrace, json, help;
  json_t *variables, *writable, *domains, *ports, *devices;
  const char *const *command;
  char default_settings[PATH_MAX];
} options;

static void options_free(options *self) {
  json_decref(self->variables);
  json_decref(self->writable);
  json_decref(self->domains);
  json_decref(self->ports);
  json_decref(self->devices);
}

void cli_sandbox_say(const char *text) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  bt_escape(&line, bt_span_of(text), false);
  fprintf(stderr, "bactrian: %s\n", bt_buffer_string(&line));
}

static void say_each(const json_t *sentences) {
  for (bt_walk each = {.list = sentences}; bt_walk_next(&each);)
    cli_sandbox_say(bt_json_span(each.value).bytes);
}

static bt_status take_option(options *self, int option, const char *as_typed) {
  switch (option) {
  case 's': self->settings_file = optarg; break;
  case 'c': self->script = optarg; break;
  case 'i': self->isolation = optarg; break;
  case 'S': self->state = optarg; break;
  case 'C': self->config = optarg; break;
  case 'o': self->overlay = true; break;
  case 'l': self->learn = true; break;
  case 't': self->ptrace = true; break;
  case 'd': return bt_json_append(self->devices, json_string_nocheck(optarg));
  case 'j': self->json = true; break;
  case 'h': self->help = true; break;
  case 'e': return bt_json_append(self->variables, json_string_nocheck(optarg));
  case 'w': return bt_json_append(self->writable, json_string_nocheck(optarg));
  case 'n': return bt_json_append(self->domains, json_string_nocheck(optarg));
  case 'p': return bt_json_append(self->ports, json_string_nocheck(optarg));
  case 'D':
  case 'A':
  case 'X':
  case 'L':
  case 'R':
    if (self->action)
      return bt_fail(BT_USAGE, "give only one of --diff, --apply, --drop, --set-aside and --restore");
    self->action = option;
    self->id = optarg;
    break;
  case ':': return bt_fail(BT_USAGE, "%s needs a value", as_typed);
  default: return bt_fail(BT_USAGE, "%s is not an option of `bactrian sandbox`; see its --help", as_typed);
  }
  return BT_OK;
}

/* Options end at the first word that is not one, so the command keeps all of its own. */
static bt_status read_options(int argc, char **argv, options *out) {
  static const struct option known[] = {{"settings", required_argument, NULL, 's'},
                                        {"isolation", required_argument, NULL, 'i'},
                                        {"state", required_argument, NULL, 'S'},
                                        {"config", required_argument, NULL, 'C'},
                                        {"env", required_argument, NULL, 'e'},
                                        {"allow-write", required_argument, NULL, 'w'},
                                        {"allow-domain", required_argument, NULL, 'n'},
                                        {"publish", required_argument, NULL, 'p'},
                                        {"overlay", no_argument, NULL, 'o'},
                                        {"diff", required_argument, NULL, 'D'},
                                        {"apply", required_argument, NULL, 'A'},
                                        {"drop", required_argument, NULL, 'X'},
                                        {"set-aside", no_argument, NULL, 'L'},
                                        {"restore", required_argument, NULL, 'R'},
                                        {"learn", no_argument, NULL, 'l'},
                                        {"allow-ptrace", no_argument, NULL, 't'},
                                        {"allow-device", required_argument, NULL, 'd'},
                                        {"json", no_argument, NULL, 'j'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  for (int option, at = 1; (option = getopt_long(argc, argv, "+:s:c:p:h", known, NULL)) != -1; at = optind)
    BT_TRY(take_option(out, option, argv[at]));
  out->command = (const char *const *)argv + optind;
  if (out->help) return BT_OK;
  if (out->json && out->action != 'D') return bt_fail(BT_USAGE, "--json goes only with --diff");
  if (out->state && strstr(out->state, "://")) return bt_fail(BT_USAGE, "--state must be a folder here");
  if (out->learn && (out->overlay || out->action))
    return bt_fail(BT_USAGE, "--learn goes only with a command, and makes its own overlays");
  int jobs = (out->action != 0) + (out->script != NULL) + (optind < argc);
  return jobs == 1 ? BT_OK
                   : bt_fail(BT_USAGE, "give one command, as in `bactrian sandbox -- ls -l`; see --help");
}

static bt_status read_settings(options *self, json_t **out) {
  const char *home = getenv("HOME");
  struct stat facts;
  snprintf(self->default_settings, PATH_MAX, "%s/.srt-settings.json", home ? home : "");
  if (!self->settings_file && home && lstat(self->default_settings, &facts) == 0)
    self->settings_file = self->default_settings;
  if (!self->settings_file) return bt_json_made(json_object(), out);
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_SETTINGS_BYTES};
  BT_TRY(bt_file_read(self->settings_file, &text));
  BT_TRY(bt_within(bt_json_parse(bt_buffer_span(&text), out), "%s", self->settings_file));
  return json_is_object(*out) ? BT_OK : bt_fail(BT_CONFIG, "%s must hold a JSON object", self->settings_file);
}

static bool is_blank(const json_t *value) {
  return !value || json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
}

bt_status cli_settings_extend(json_t *settings, const char *section_name, const char *key, json_t *more) {
  if (json_array_size(more) == 0) return BT_OK;
  if (is_blank(json_object_get(settings, section_name)))
    BT_TRY(bt_json_set(settings, section_name, json_object()));
  json_t *section = json_object_get(settings, section_name), *list = json_object_get(section, key);
  if (json_is_object(section) && is_blank(list)) return bt_json_set(section, key, json_incref(more));
  return json_is_array(list) && json_array_extend(list, more) != 0 ? bt_out_of_memory() : BT_OK;
}

static bt_status add_variables(json_t *settings, json_t *more) {
  json_t *given = json_object_get(settings, "env");
  if (is_blank(given)) return bt_json_set(settings, "env", json_incref(more));
  if (json_is_array(given)) return json_array_extend(given, more) == 0 ? BT_OK : bt_out_of_memory();
  for (size_t i = 0; json_is_object(given) && i < json_array_size(more); i++) {
    const char *entry = json_string_value(json_array_get(more, i)), *equals = strchrnul(entry, '=');
    if (json_object_setn_new_nocheck(given, entry, (size_t)(equals - entry),
                                     *equals ? json_string_nocheck(equals + 1) : json_true()) != 0)
      return bt_out_of_memory();
  }
  return BT_OK;
}

static bt_status add_options(const options *self, json_t *settings) {
  const char *kind = bt_json_get_text(json_object_get(settings, "isolation"), "kind");
  if (self->isolation && !(kind && strcmp(kind, self->isolation) == 0))
    BT_TRY(bt_json_set(settings, "isolation", json_string_nocheck(self->isolation)));
  const json_t *writable = json_object_get(json_object_get(settings, "filesystem"), "allowWrite");
  if (self->overlay && is_blank(writable) && is_blank(self->writable))
    BT_TRY(bt_json_append(self->writable, json_string(".")));
  BT_TRY(cli_settings_extend(settings, "filesystem", "allowWrite", self->writable));
  BT_TRY(cli_settings_extend(settings, "network", "allowedDomains", self->domains));
  BT_TRY(cli_settings_extend(settings, "network", "publishPorts", self->ports));
  BT_TRY(cli_settings_extend(settings, "filesystem", "allowDevices", self->devices));
  if (self->ptrace) BT_TRY(bt_json_set(settings, "allowPtrace", json_true()));
  return add_variables(settings, self->variables);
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
  BT_TRY(bt_sandbox_spawn(sandbox, command, process));
  BT_AUTO_FD int signals = signalfd(-1, relayed, SFD_CLOEXEC);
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

static bt_status act_on_overlay(const options *self, const char *state) {
  BT_AUTO(cli_overlay_free) cli_overlay overlay = {0};
  BT_TRY(cli_overlay_open(state, self->id, &overlay));
  switch (self->action) {
  case 'D': return cli_overlay_show(&overlay, self->json);
  case 'A': return cli_overlay_apply(&overlay);
  default: return bt_overlay_drop(overlay.layer);
  }
}

static bt_status list_set_aside(const char *state) {
  json_auto_t *entries = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_set_aside_list(state, &entries));
  for (bt_walk entry = {.of = entries}; bt_walk_next(&entry);) {
    static const char *const columns[] = {"id", "path", "kept"};
    for (size_t i = 0; i < BT_COUNT(columns); i++) {
      bt_escape(&text, bt_json_span(json_object_get(entry.value, columns[i])), false);
      bt_buffer_char(&text, i + 1 < BT_COUNT(columns) ? '\t' : '\n');
    }
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_write_all(STDOUT_FILENO, bt_buffer_span(&text));
}

static bt_status act_on_set_aside(const options *self, const char *state) {
  if (!state) return bt_fail(BT_USAGE, "there is no state folder; set HOME");
  if (self->action == 'L') return list_set_aside(state);
  json_auto_t *notes = json_array();
  bt_status status = bt_set_aside_restore(state, self->id, notes);
  say_each(notes);
  return status;
}

static bt_status act(const options *self, const cli_sandbox_job *job, const bt_sandbox *sandbox, int *code) {
  if (self->action) {
    bool on_set_aside = self->action == 'L' || self->action == 'R';
    BT_TRY(on_set_aside ? act_on_set_aside(self, bt_sandbox_state_folder(sandbox))
                        : act_on_overlay(self, job->state));
    *code = 0;
    return BT_OK;
  }
  say_each(bt_sandbox_warnings(sandbox));
  /* An overlay cannot take back what was sent, so a command with a network is not run twice. */
  if (self->learn) return cli_sandbox_learn(job, !bt_sandbox_has_network(sandbox), code);
  return self->overlay ? run_on_overlay(job, sandbox, code) : run(job, sandbox, NULL, code);
}

static bt_status set_up_and_act(options *self, int *code) {
  json_auto_t *settings = NULL;
  if (!self->action) {
    BT_TRY(read_settings(self, &settings));
    BT_TRY(add_options(self, settings));
  }
  const char *protected[3] = {0}, **next = protected;
  if (self->settings_file) *next++ = self->settings_file;
  if (self->config) *next = self->config;
  bt_sandbox_context context = {.protect_paths = protected,
                                .hide_paths = (const char *[]){self->state, NULL},
                                .file = self->settings_file};
  bt_sandbox *sandbox;
  bt_status status = bt_sandbox_new(settings, &context, &sandbox);
  BT_TRY(self->settings_file ? bt_within(status, "%s", self->settings_file) : status);
  const char *shell[] = {access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh", "-c", self->script, NULL};
  cli_sandbox_job job = {self->script ? shell : self->command, settings, &context,
                         self->state ? self->state : bt_sandbox_state_folder(sandbox)};
  status = act(self, &job, sandbox, code);
  bt_sandbox_free(sandbox);
  return status;
}

int cli_sandbox(int argc, char **argv) {
  BT_AUTO(options_free)
  options self = {.variables = json_array(),
                  .writable = json_array(),
                  .domains = json_array(),
                  .ports = json_array(),
                  .devices = json_array()};
  bt_status status = read_options(argc, argv, &self);
  if (!bt_failed(status) && self.help) return fputs(help, stdout) < 0;
  int code = EXIT_REFUSED;
  if (!bt_failed(status)) status = set_up_and_act(&self, &code);
  if (bt_failed(status)) cli_sandbox_say(status.error->message);
  if (bt_failed(status) && code == 0) code = EXIT_FAILURE;
  bt_status_free(status);
  return code;
}
