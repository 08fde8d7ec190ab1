#include "sandbox/toolchains.h"
#include "sandbox/backend.h"
#include "sandbox/proxy/proxy.h"
#include <stdio.h>
#include <sys/stat.h>

#define THROWAWAY "/dev/shm/cache"
#define KEY_DIGITS 16

typedef struct {
  const char *variable, *name;
  const char *usual;  /* for a store of downloads: where the host keeps its own, beneath the home folder */
  const char *option; /* if the variable holds options: the one that takes the folder */
} cache;

static const cache caches[] = {
    {"GOCACHE", .name = "go-build"},
    {"GOPATH", .name = "go", .usual = "go"},
    {"npm_config_cache", .name = "npm", .usual = ".npm"},
    {"npm_config_devdir", .name = "node-gyp", .usual = ".cache/node-gyp"},
    {"YARN_CACHE_FOLDER", .name = "yarn", .usual = ".cache/yarn"},
    {"PIP_CACHE_DIR", .name = "pip"},
    {"UV_CACHE_DIR", .name = "uv"},
    {"CARGO_HOME", .name = "cargo", .usual = ".cargo/registry"},
    {"MAVEN_OPTS", .name = "maven", .usual = ".m2/repository", .option = "-Dmaven.repo.local="},
    {"CCACHE_DIR", .name = "ccache"},
};

static const char *const fixed_variables[][2] = {
    {"CHROME_CONFIG_HOME", BT_SANDBOX_TMPDIR}, /* it does not start without a place for crash reports */
    {"CCACHE_TEMPDIR", BT_SANDBOX_TMPDIR},
    {"UV_LINK_MODE", "copy"}, /* the cache is another mount, so it cannot be linked from */
};

typedef struct {
  bt_file_rules *rules;
  json_t *environment;
  char kept[PATH_MAX]; /* this project's lasting cache; empty if it has none */
  bool writes_kept;
} plan;

static bool is_writable(const bt_file_rules *rules, const char *path) {
  BT_AUTO_FREE char *real = realpath(path, NULL);
  for (bt_walk root = {.of = rules->roots}; bt_walk_next(&root);)
    if (bt_path_beneath(json_string_value(root.value), real ? real : path)) return true;
  return false;
}

static bool holds(const char *folder, const char *name, char path[PATH_MAX]) {
  return folder && *folder && bt_path_join(path, folder, name) && access(path, F_OK) == 0;
}

static bt_status set_unless_set(json_t *environment, const char *name, const char *value) {
  return json_object_get(environment, name) ? BT_OK
                                            : bt_json_set(environment, name, json_string_nocheck(value));
}

static bt_status find_kept(plan *self, bool on_overlay) {
  bt_file_rules *rules = self->rules;
  const char *state = rules->sandbox->state;
  if (!state || !rules->view.has_writes || is_writable(rules, state)) return BT_OK;
  BT_AUTO_BUFFER bt_buffer roots = {0};
  for (bt_walk root = {.of = rules->roots}; bt_walk_next(&root);)
    bt_buffer_add(&roots, json_string_value(root.value), json_string_length(root.value) + 1);
  BT_TRY(bt_buffer_check(&roots));
  char key[BT_DIGEST_SIZE];
  bt_digest(bt_buffer_span(&roots), key);
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_format(&path, "%s/caches/%.*s", state, KEY_DIGITS, key));
  /* With no state folder to write in, the cache is a throwaway one. */
  if ((!on_overlay && !bt_succeeded(bt_folder_make(path))) || !realpath(path, self->kept) ||
      is_writable(rules, self->kept)) {
    *self->kept = '\0';
    return BT_OK;
  }
  self->writes_kept = !on_overlay;
  return bt_view_mark(&rules->view, self->kept, self->writes_kept ? BT_RUNTIME_WRITE : BT_RUNTIME_READ,
                      self->writes_kept ? BT_MOUNT_CACHE : BT_ENTRY_NONE, NULL);
}

/* Cargo keeps its settings, which name the user's registries, beside its downloads. */
static bt_status link_cargo_settings(const plan *self, const char *folder) {
  const char *own = getenv("CARGO_HOME"), *home = self->rules->sandbox->home;
  char settings[PATH_MAX], link[PATH_MAX];
  bool found = own ? holds(own, "config.toml", settings)
                   : holds(home, ".cargo/config.toml", settings) || holds(home, ".cargo/config", settings);
  if (!found || !bt_path_join(link, folder, "config.toml")) return BT_OK;
  if (bt_path_beneath(THROWAWAY, folder))
    return bt_view_mark(&self->rules->view, link, 0, BT_MOUNT_LINK, settings);
  if (!self->writes_kept) return BT_OK;
  mkdir(folder, S_IRWXU);
  BT_AUTO_FD int cargo = bt_open_exact(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
  if (cargo < 0 || symlinkat(settings, cargo, "config.toml") == 0 || errno == EEXIST) return BT_OK;
  return bt_json_append(self->rules->notes, bt_json_format("cannot link %s to %s", link, settings));
}

/* With no network nothing can be downloaded, so a store that is already filled is worth more than one that
 * can be written. */
static bt_status place_cache(const plan *self, const cache *each) {
  const bt_sandbox *sandbox = self->rules->sandbox;
  char path[PATH_MAX], filled[PATH_MAX];
  const char *folder = self->writes_kept ? self->kept : THROWAWAY;
  const char *given = bt_json_get_text(self->environment, each->variable);
  if (given && (!each->option || strstr(given, each->option))) return BT_OK;
  if (each->usual) {
    bool host_has = holds(sandbox->home, each->usual, path);
    if (host_has && is_writable(self->rules, path)) return BT_OK;
    bool is_cargo = strcmp(each->name, "cargo") == 0;
    bool kept_has = holds(self->kept, is_cargo ? "cargo/registry" : each->name, filled);
    if (!bt_proxy_wanted(sandbox) && host_has && !kept_has) return BT_OK;
    if (!bt_proxy_wanted(sandbox) && kept_has) folder = self->kept;
  }
  if (each->option && strpbrk(folder, " \t*?[")) folder = THROWAWAY; /* a shell splits these options */
  if (!bt_path_join(path, folder, each->name)) return BT_OK;
  if (strcmp(each->name, "cargo") == 0) BT_TRY(link_cargo_settings(self, path));
  if (!each->option) return set_unless_set(self->environment, each->variable, path);
  BT_AUTO_FREE char *option = NULL;
  BT_TRY(bt_format(&option, "%s%s", each->option, path));
  return bt_environment_extend(self->environment, each->variable, option);
}

bt_status bt_toolchains_add_caches(bt_file_rules *rules, bool on_overlay, json_t *environment) {
  const bt_sandbox *sandbox = rules->sandbox;
  plan self = {.rules = rules, .environment = environment};
  for (size_t i = 0; i < BT_COUNT(fixed_variables); i++)
    BT_TRY(set_unless_set(environment, fixed_variables[i][0], fixed_variables[i][1]));
  /* Java takes no notice of TMPDIR. */
  const char *java = bt_json_get_text(environment, "JAVA_TOOL_OPTIONS");
  if (!sandbox->private_tmp && !is_writable(rules, "/tmp") && !(java && strstr(java, "java.io.tmpdir")))
    BT_TRY(bt_environment_extend(environment, "JAVA_TOOL_OPTIONS",
                                 "-Djava.io.tmpdir=" BT_SANDBOX_TMPDIR " -XX:+PerfDisableSharedMem"));
  if (sandbox->home && is_writable(rules, sandbox->home)) return BT_OK;
  BT_TRY(find_kept(&self, on_overlay));
  for (size_t i = 0; i < BT_COUNT(caches); i++) BT_TRY(place_cache(&self, &caches[i]));
  return BT_OK;
}
