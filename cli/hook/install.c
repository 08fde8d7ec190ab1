/* Adds the hook to Claude Code's settings, or takes it out. All else in that file stays. */
#include "base/text.h"
#include "cli/hook/hook.h"
#include "cli/sandbox.h"
#include "cli/terminal.h"
#include <sys/stat.h>

#define MAX_SETTINGS_BYTES ((size_t)16 << 20)
#define SPARE_SECONDS 10 /* between the hook's own limit and Claude Code's */
/* A hook that crashes, or is no longer there, must block too. */
#define ENDING " || exit 2 # bactrian"

static bt_status write_json(const char *path, const json_t *value) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_AUTO_FREE char *real = realpath(path, NULL); /* so that a link into someone's dotfiles stays one */
  struct stat facts;
  bt_json_write(&text, value, BT_JSON_PRETTY);
  bt_buffer_char(&text, '\n');
  BT_TRY(bt_buffer_check(&text));
  return bt_file_replace(real ? real : path, bt_buffer_span(&text),
                         stat(path, &facts) == 0 ? facts.st_mode & 0777 : 0644);
}

static bt_status read_settings(const char *path, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_SETTINGS_BYTES};
  if (access(path, F_OK) == 0) BT_TRY(bt_file_read(path, &text));
  BT_TRY(bt_within(bt_json_parse(text.length ? bt_buffer_span(&text) : bt_span_of("{}"), out), "%s", path));
  if (!json_is_object(*out)) return bt_fail(BT_USAGE, "%s must hold a JSON object", path);
  if (!json_object_get(*out, "hooks")) BT_TRY(bt_json_set(*out, "hooks", json_object()));
  return json_is_object(json_object_get(*out, "hooks"))
             ? BT_OK
             : bt_fail(BT_USAGE, "%s: 'hooks' must be an object", path);
}

static void remove_ours(json_t *groups) {
  for (size_t i = json_array_size(groups); i-- > 0;) {
    json_t *hooks = json_object_get(json_array_get(groups, i), "hooks");
    size_t before = json_array_size(hooks);
    for (size_t k = before; k-- > 0;)
      if (bt_wildcard_match("*" ENDING, bt_json_text_at(json_array_get(hooks, k), "command")))
        json_array_remove(hooks, k);
    if (before && json_array_size(hooks) == 0) json_array_remove(groups, i);
  }
}

/* `command` is NULL to uninstall. */
static bt_status set_hooks(json_t *settings, const char *command) {
  json_t *hooks = json_object_get(settings, "hooks");
  const char *event;
  for (size_t i = 0; (event = hook_event_name(i)); i++) {
    if (!json_object_get(hooks, event)) BT_TRY(bt_json_set(hooks, event, json_array()));
    json_t *groups = json_object_get(hooks, event);
    if (!json_is_array(groups)) return bt_fail(BT_USAGE, "hooks.%s must be a list", event);
    remove_ours(groups);
    if (command)
      BT_TRY(bt_json_append(groups, json_pack("{s[{ss ss si}]}", "hooks", "type", "command", "command",
                                              command, "timeout", HOOK_SECONDS + SPARE_SECONDS)));
    if (json_array_size(groups) == 0) json_object_del(hooks, event);
  }
  if (json_object_size(hooks) == 0) json_object_del(settings, "hooks");
  return BT_OK;
}

/* Also shows that the sandbox can start here, since every shell command would fail if it could not. */
static bt_status prepare_sandbox(const hook_places *places, const cli_options *options, bool online) {
  BT_AUTO_FREE char *file = NULL;
  BT_AUTO(hook_close_sandbox) bt_sandbox *sandbox = NULL;
  json_auto_t *settings = NULL, *hosts = json_array();
  bt_process *process = NULL;
  int code;
  BT_TRY(hook_read_settings(places, online, &file, &settings));
  const json_t *allowed = json_object_get(json_object_get(settings, "network"), "allowedDomains");
  for (bt_walk host = {.of = json_object_get(options->flags, "allow-domain")}; bt_walk_next(&host);)
    if (!bt_json_has_text(allowed, json_string_value(host.value)))
      BT_TRY(bt_json_append(hosts, json_incref(host.value)));
  BT_TRY(cli_settings_extend(settings, "network", "allowedDomains", hosts));
  BT_TRY(bt_sandbox_new(settings, NULL, &sandbox));
  bt_status status =
      cli_sandbox_run(sandbox, &(bt_command){.argv = (const char *[]){"true", NULL}}, &process, &code);
  bt_process_free(process);
  BT_TRY(status);
  return json_array_size(hosts) ? write_json(file, settings) : BT_OK;
}

static bt_status find_settings(const hook_places *places, bool global, char **folder, char **file) {
  const char *own = getenv("CLAUDE_CONFIG_DIR");
  if (!own || !*own) own = "~/.claude";
  BT_TRY(bt_path_resolve(places->project, global ? own : ".claude", folder));
  return bt_format(file, "%s/%s", *folder, global ? "settings.json" : "settings.local.json");
}

/* Claude Code matches its rules with the rewritten command, and the sandbox does not read them. */
static void warn_of_rules_in(const char *folder, const char *name) {
  static const char *const lists[] = {"deny", "ask"};
  BT_AUTO_FREE char *file = NULL;
  json_auto_t *settings = NULL;
  if (!bt_succeeded(bt_format(&file, "%s/%s", folder, name)) || !bt_succeeded(read_settings(file, &settings)))
    return;
  for (size_t i = 0; i < BT_COUNT(lists); i++) {
    for (bt_walk each = {.of = json_object_get(json_object_get(settings, "permissions"), lists[i])};
         bt_walk_next(&each);) {
      const char *rule = bt_json_span(each.value).bytes;
      if (bt_wildcard_match("Bash(*", rule))
        cli_complain(
            "%s: the %s rule %s will not match a sandboxed command; write it as a rule in the policy", file,
            lists[i], rule);
      else if (bt_wildcard_match("Read(*", rule) || bt_wildcard_match("Edit(*", rule))
        cli_complain(
            "%s: the %s rule %s does not bind shell commands; put its path in the sandboxes' settings too",
            file, lists[i], rule);
    }
  }
}

static bt_status warn_of_rules(const hook_places *places, bool global) {
  BT_AUTO_FREE char *folder = NULL, *file = NULL;
  BT_TRY(find_settings(places, global, &folder, &file));
  warn_of_rules_in(folder, "settings.json");
  if (!global) warn_of_rules_in(folder, "settings.local.json");
  return BT_OK;
}

bt_status hook_install(const cli_options *options, int *code) {
  BT_AUTO(hook_places_clear) hook_places places = {0};
  BT_AUTO_FREE char *folder = NULL, *file = NULL;
  BT_AUTO_BUFFER bt_buffer command = {0};
  json_auto_t *settings = NULL;
  bool installs = cli_has(options, "install");
  BT_TRY(hook_places_find(options, cli_value(options, "project"), &places));
  BT_TRY(find_settings(&places, cli_has(options, "global"), &folder, &file));
  BT_TRY(read_settings(file, &settings));
  if (installs) {
    BT_TRY(prepare_sandbox(&places, options, false));
    BT_TRY(prepare_sandbox(&places, options, true));
    BT_TRY(warn_of_rules(&places, true));
    BT_TRY(warn_of_rules(&places, false));
    hook_write_command(&places, &command);
    bt_buffer_text(&command, ENDING);
    BT_TRY(bt_buffer_check(&command));
  }
  BT_TRY(bt_within(set_hooks(settings, command.bytes), "%s", file));
  BT_TRY(bt_folder_make(folder));
  BT_TRY(write_json(file, settings));
  cli_line(stdout, installs ? "Claude Code's next session is guarded, by %s" : "The hook is no longer in %s",
           file);
  if (installs) cli_line(stdout, "Its policy is %s", places.policy);
  *code = CLI_DONE;
  return BT_OK;
}
