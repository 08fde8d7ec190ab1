/* Finds and reads the configuration's files. */
#include "runtime/config/config.h"
#include "runtime/config/settings.h"
#include <pwd.h>

#define MACHINE_RULES "/etc/bactrian/rules.lua"

bt_status bt_user_folder(const char *variable, const char *fallback, char **out) {
  const char *chosen = getenv(variable), *home = getenv("HOME");
  if (chosen && chosen[0] == '/') return bt_format(out, "%s/bactrian", chosen);
  struct passwd entry, *found = NULL;
  char space[4096];
  if ((!home || home[0] != '/') && getpwuid_r(geteuid(), &entry, space, sizeof space, &found) == 0)
    home = found ? found->pw_dir : NULL;
  if (!home)
    return bt_fail(BT_CONFIG, "set HOME or %s, so that there is a folder for Bactrian's own files", variable);
  return bt_format(out, "%s/%s/bactrian", home, fallback);
}

/* The first line from `line` on where `key` is assigned, or else `line`. */
static int line_of_key(const bt_script_source *source, int line, const char *key) {
  const char *text = bt_buffer_string(&source->text);
  size_t length = key ? strlen(key) : 0;
  int number = 1;
  for (const char *at = text; length && *at; at++) {
    if (at > text && at[-1] == '\n') number++;
    if (at[0] == '-' && at[1] == '-') at += strcspn(at, "\n") - 1;
    if (number < line || strncmp(at, key, length) != 0 || (at > text && !strchr(" \t\r\n{,;\"'", at[-1])))
      continue;
    const char *after = at + length + strspn(at + length, "\"'] \t");
    if (after[0] == '=' && after[1] != '=') return number;
  }
  return line;
}

static bt_status locate(const bt_script_source *source, const json_t *declaration, bt_status status) {
  if (!bt_failed(status)) return status;
  if (declaration) {
    const char *word = bt_json_get_text(declaration, "word"),
               *name = json_string_value(json_object_get(declaration, "name"));
    status =
        strcmp(word, name) == 0 ? bt_within(status, "%s", word) : bt_within(status, "%s \"%s\"", word, name);
    status =
        bt_at_line(status, line_of_key(source, (int)json_integer_value(json_object_get(declaration, "line")),
                                       status.error->key));
  }
  status = status.error->line ? bt_within(status, "%s:%d", source->name, status.error->line)
                              : bt_within(status, "%s", source->name);
  return bt_as_kind(status, BT_CONFIG);
}

bt_status bt_config_locate(const bt_config *config, const char *word, bt_status status) {
  const bt_layer *project = &config->layers[BT_LAYER_PROJECT];
  for (bt_walk declaration = {.of = project->declarations}; bt_walk_next(&declaration);)
    if (strcmp(bt_json_get_text(declaration.value, "word"), word) == 0)
      return locate(&project->source, declaration.value, status);
  return status;
}

static bt_status evaluate(bt_config *config, bt_layer *layer) {
  bt_script *script;
  BT_TRY(locate(&layer->source, NULL, bt_script_new(&layer->source, &script)));
  layer->declarations = bt_json_share(bt_script_declarations(script));
  layer->rules = bt_json_share(bt_script_rules(script));
  bt_script_free(script);
  for (bt_walk declaration = {.of = layer->declarations}; bt_walk_next(&declaration);)
    BT_TRY(locate(&layer->source, declaration.value, bt_config_apply(config, declaration.value)));
  return BT_OK;
}

static bt_status read_source(const char *path, bt_script_source *source) {
  BT_TRY(bt_format(&source->name, "%s", path));
  source->text.ceiling = BT_CONFIG_MAX_BYTES;
  BT_TRY(bt_as_kind(bt_file_read(path, &source->text), BT_CONFIG));
  const char *start = bt_buffer_string(&source->text);
  bool wide = strncmp(start, "\xFF\xFE", 2) == 0 || strncmp(start, "\xFE\xFF", 2) == 0;
  return wide ? bt_fail(BT_CONFIG, "%s is UTF-16; save it as UTF-8", path) : BT_OK;
}

/* A file that is there and cannot be read is an error, since it may hold a denial. */
static bt_status load_rules(bt_config *config, int index, const char *path, bool required) {
  if (!path || (!required && access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))) return BT_OK;
  config->layers[index].source.rules_only = true;
  BT_TRY(read_source(path, &config->layers[index].source));
  return evaluate(config, &config->layers[index]);
}

static bt_status find_places(const bt_config_options *options, bt_config *config) {
  BT_TRY(bt_user_folder("XDG_CONFIG_HOME", ".config", &config->user_folder));
  BT_TRY(bt_user_folder("XDG_STATE_HOME", ".local/state", &config->trust_folder));
  BT_AUTO_FREE char *data_folder = NULL;
  BT_TRY(bt_user_folder("XDG_DATA_HOME", ".local/share", &data_folder));
  BT_TRY(bt_format(&config->packages_folder, "%s/servers", data_folder));
  BT_TRY(bt_format(&config->logins_folder, "%s/logins", config->trust_folder));
  /* The folder is the one in which the file was named, even if the file is a link. */
  const char *slash = options->path ? strrchr(options->path, '/') : NULL;
  const char *otherwise = options->folder ? options->folder : ".";
  BT_AUTO_FREE char *folder =
      slash ? strndup(options->path, (size_t)(slash - options->path) + 1) : strdup(otherwise);
  if (!folder || !(config->folder = realpath(folder, NULL)))
    return bt_fail_errno(BT_CONFIG, "cannot open %s", options->path ? options->path : folder);
  if (!options->path) return BT_OK;
  BT_TRY(bt_format(&config->path, "%s/%s", config->folder, slash ? slash + 1 : options->path));
  return bt_format(&config->lock_path, "%s/bactrian.lock", config->folder);
}

static void describe_site(const bt_config_options *options, bt_config *config) {
  const char *ours[] = {config->path,           config->lock_path,
                        config->user_folder,    config->trust_folder,
                        options->state_path,    config->layers[BT_LAYER_SITE].source.name,
                        config->packages_folder};
  for (size_t i = 0, count = 0; i < BT_COUNT(ours); i++)
    if (ours[i] && ours[i][0] == '/') config->protect_paths[count++] = ours[i];
  config->hide_paths[0] = config->trust_folder;
  config->hide_paths[1] = options->state_path;
  config->registry.site = (bt_tool_site){
      .folder = config->folder,
      .config_path = config->path,
      .lock_path = config->lock_path,
      .state_path = options->state_path,
      .logins_path = config->logins_folder,
      .packages_path = config->packages_folder,
      .sandbox = {.folder = config->folder,
                  .protect_paths = config->protect_paths,
                  .hide_paths = config->hide_paths},
  };
}

bt_status bt_config_load(const bt_config_options *options, bt_config *config) {
  BT_AUTO_FREE char *user_rules = NULL;
  const char *site_rules = getenv("BACTRIAN_RULES");
  BT_TRY(bt_config_defaults(config));
  BT_TRY(find_places(options, config));
  BT_TRY(bt_format(&user_rules, "%s/rules.lua", config->user_folder));
  BT_TRY(load_rules(config, BT_LAYER_MACHINE, MACHINE_RULES, false));
  BT_TRY(load_rules(config, BT_LAYER_SITE, site_rules && *site_rules ? site_rules : NULL, true));
  BT_TRY(load_rules(config, BT_LAYER_USER, user_rules, false));
  describe_site(options, config);
  bt_layer *project = &config->layers[BT_LAYER_PROJECT];
  if (options->path) {
    BT_TRY(read_source(options->path, &project->source));
    if (options->needs_trust) BT_TRY(bt_trust_check(config));
  } else if (options->text) {
    BT_TRY(bt_format(&project->source.name, "configuration"));
    bt_buffer_text(&project->source.text, options->text);
    BT_TRY(bt_buffer_check(&project->source.text));
  }
  return project->source.name ? evaluate(config, project) : BT_OK;
}

bt_status bt_config_script(bt_config *config, int layer, bt_script **out) {
  *out = NULL;
  if (!config->layers[layer].source.name) return bt_fail(BT_CONFIG, "there is no configuration");
  return bt_script_new(&config->layers[layer].source, out);
}

void bt_config_clear(bt_config *config) {
  bt_registry_clear(&config->registry);
  for (bt_layer *layer = config->layers; layer < config->layers + BT_LAYER_COUNT; layer++) {
    json_decref(layer->declarations);
    json_decref(layer->rules);
    bt_script_source_clear(&layer->source);
  }
  char *held[] = {config->path,         config->folder,        config->lock_path,      config->user_folder,
                  config->trust_folder, config->logins_folder, config->packages_folder};
  for (size_t i = 0; i < BT_COUNT(held); i++) free(held[i]);
  json_decref(config->settings);
  json_decref(config->groups);
  json_decref(config->strict);
  json_decref(config->grants);
}
