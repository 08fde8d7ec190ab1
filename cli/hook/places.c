/* Where the hook's policy and sandbox settings are. They are the user's, and outside every project. */
#include "base/embed.h"
#include "cli/hook/hook.h"
#include "cli/sandbox.h"

BT_EMBED(shipped_policy, "cli/hook/policy.lua")
BT_EMBED(shipped_offline, "cli/hook/offline.json")
BT_EMBED(shipped_online, "cli/hook/online.json")

void hook_places_clear(hook_places *places) {
  char *held[] = {places->program, places->folder, places->policy, places->state, places->project};
  for (size_t i = 0; i < BT_COUNT(held); i++) free(held[i]);
}

static bt_status provide(const hook_places *places, const char *name, bt_span shipped, char **out) {
  BT_TRY(bt_format(out, "%s/%s", places->folder, name));
  if (access(*out, F_OK) == 0) return BT_OK;
  BT_TRY(bt_folder_make(places->folder));
  return bt_file_replace(*out, shipped, 0644);
}

static bt_status find_real(const char *path, char **out) {
  *out = realpath(path, NULL);
  return *out ? BT_OK : bt_fail_errno(BT_USAGE, "cannot find %s", path);
}

bt_status hook_places_find(const cli_options *options, const char *project, hook_places *out) {
  const char *settings = getenv("XDG_CONFIG_HOME"), *policy = cli_value(options, "config"),
             *state = cli_value(options, "state");
  BT_AUTO_FREE char *here = getcwd(NULL, 0), *base = NULL;
  BT_TRY(find_real("/proc/self/exe", &out->program));
  BT_TRY(find_real(project ? project : ".", &out->project));
  BT_TRY(bt_path_resolve("/", settings && settings[0] == '/' ? settings : "~/.config", &base));
  BT_TRY(bt_format(&out->folder, "%s/bactrian", base));
  if (state && strstr(state, "://"))
    BT_TRY(bt_format(&out->state, "%s", state));
  else if (state)
    BT_TRY(bt_path_resolve(here ? here : "/", state, &out->state));
  return policy ? find_real(policy, &out->policy)
                : provide(out, "claude-code.lua", shipped_policy(), &out->policy);
}

bt_status hook_read_settings(const hook_places *places, bool online, char **file, json_t **out) {
  BT_TRY(online ? provide(places, "claude-code-online.json", shipped_online(), file)
                : provide(places, "claude-code-offline.json", shipped_offline(), file));
  return cli_settings_read_file(*file, out);
}

bt_status hook_open_sandbox(const hook_places *places, bool online, bt_sandbox **out) {
  BT_AUTO_FREE char *file = NULL;
  const char *agent = online ? getenv("SSH_AUTH_SOCK") : NULL;
  json_auto_t *settings = NULL, *project = json_pack("[s]", "."),
              *sockets = json_pack("[s*]", agent && *agent ? agent : NULL);
  BT_TRY(hook_read_settings(places, online, &file, &settings));
  BT_TRY(cli_settings_extend(settings, "filesystem", "allowWrite", project));
  BT_TRY(cli_settings_extend(settings, "network", "allowUnixSockets", sockets));
  bool state_is_here = places->state && places->state[0] == '/';
  bt_sandbox_context context = {.folder = places->project,
                                .protect_paths = (const char *[]){places->policy, places->program, NULL},
                                .hide_paths = (const char *[]){state_is_here ? places->state : NULL, NULL},
                                .file = file};
  return bt_within(bt_sandbox_new(settings, &context, out), "%s", file);
}

void hook_quote(bt_buffer *out, const char *word) {
  bt_buffer_char(out, '\'');
  for (; *word; word++)
    if (*word == '\'')
      bt_buffer_text(out, "'\\''");
    else
      bt_buffer_char(out, *word);
  bt_buffer_char(out, '\'');
}

void hook_write_command(const hook_places *places, bt_buffer *out) {
  hook_quote(out, places->program);
  bt_buffer_text(out, " hook --config ");
  hook_quote(out, places->policy);
  if (!places->state) return;
  bt_buffer_text(out, " --state ");
  hook_quote(out, places->state);
}
