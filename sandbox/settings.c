#include "sandbox/settings.h"
#include "base/text.h"
#include "sandbox/claude_settings.h"
#include "sandbox/glob.h"
#include "sandbox/isolation/isolation.h"
#include "sandbox/proxy/proxy.h"

/* Entries in one list of paths. Each costs a few system calls at every start. */
#define MAX_LIST_ENTRIES 10000

static const bt_key top_keys[] = {{"filesystem", BT_IS_OBJECT},
                                  {"network", BT_IS_OBJECT},
                                  {"credentials", BT_IS_OBJECT},
                                  {"git", BT_IS_OBJECT},
                                  {"enableWeakerNestedSandbox", BT_IS_FLAG},
                                  {"allowPtrace", BT_IS_FLAG},
                                  {"isolation", BT_IS_TEXT | BT_IS_OBJECT},
                                  {"limits", BT_IS_OBJECT},
                                  {"env", BT_IS_TEXTS | BT_IS_OBJECT},
                                  {"$schema", BT_IS_TEXT},
                                  {0}};

static const bt_key filesystem_keys[] = {{"denyRead", BT_IS_TEXTS},
                                         {"allowRead", BT_IS_TEXTS},
                                         {"allowWrite", BT_IS_TEXTS},
                                         {"denyWrite", BT_IS_TEXTS},
                                         {"ignoreFiles", BT_IS_TEXTS},
                                         {"allowGitConfig", BT_IS_FLAG},
                                         {"privateTmp", BT_IS_FLAG},
                                         {"disabled", BT_IS_FLAG},
                                         {"allowDevices", BT_IS_TEXTS},
                                         {"caches", BT_IS_FLAG},
                                         {0}};

static const bt_key git_keys[] = {{"safeDirectories", BT_IS_TEXTS}, {0}};

static const bt_key limit_keys[] = {{"processes", BT_IS_NUMBER},  {"memory", BT_IS_NUMBER},
                                    {"cpuSeconds", BT_IS_NUMBER}, {"seconds", BT_IS_NUMBER},
                                    {"output", BT_IS_NUMBER},     {0}};

/* srt's keys that we can do without, and the reason. */
static const struct {
  const char *name, *reason;
} ignored_keys[] = {
    {"ignoreViolations", "a refused access is always reported"},
    {"mandatoryDenySearchDepth", "protected paths are found at any depth"},
    {"ripgrep", "no other program is needed"},
    {"seccomp", "the filter is built in"},
    {"bwrapPath", "no other program is needed"},
    {"socatPath", "no other program is needed"},
    {"javaAgentJarPath", "no other program is needed"},
    {"allowPty", "terminals always work"},
    {"enableWeakerNetworkIsolation", "it is for macOS"},
    {"allowAppleEvents", "it is for macOS"},
    {"windows", "it is for Windows"},
};

static bool has_key(const bt_key *keys, const char *name) {
  while (keys->name && strcmp(keys->name, name) != 0) keys++;
  return keys->name != NULL;
}

bool bt_settings_has_key(const char *name) {
  return has_key(top_keys, name) || has_key(filesystem_keys, name);
}

static bt_status bad_key(const char *key, const char *problem) {
  return bt_at_key(bt_fail(BT_CONFIG, "'%s' %s", key, problem), key);
}

/* Whether an unknown key is a misspelt or misplaced one of ours, or reads like a restriction. */
static bool may_restrict(const char *name) {
  static const char *const words[] = {"deny",    "denied", "block", "restrict", "disable", "forbid",
                                      "require", "only",   "limit", "max",      "domains", "timeout"};
  bt_nearest nearest = {.wanted = name};
  for (const bt_key *key = top_keys; key->name; key++) bt_nearest_offer(&nearest, key->name);
  for (size_t i = 0; i < BT_COUNT(words); i++)
    if (strcasestr(name, words[i])) return true;
  return nearest.best || has_key(filesystem_keys, name) || has_key(limit_keys, name);
}

bool bt_settings_key_is_comment(const char *name) {
  return strncmp(name, "//", 2) == 0 || name[0] == '#' || strcmp(name + strspn(name, "_$"), "comment") == 0;
}

static const char *reason_to_ignore(const char *name, const bt_key *keys) {
  if (bt_settings_key_is_comment(name)) return "it is a comment";
  if (keys != top_keys) return NULL;
  for (size_t i = 0; i < BT_COUNT(ignored_keys); i++)
    if (strcmp(name, ignored_keys[i].name) == 0) return ignored_keys[i].reason;
  return has_key(top_keys, name) || may_restrict(name) ? NULL : "it is not known";
}

static bt_status check_section(bt_sandbox *self, const json_t *settings, const bt_key *keys) {
  if (!json_is_object(settings)) return bt_json_check_keys(settings, keys, BT_CONFIG);
  json_auto_t *kept = json_copy((json_t *)settings);
  if (!kept) return bt_out_of_memory();
  for (bt_walk field = {.object = settings}; bt_walk_next(&field);) {
    const char *reason = reason_to_ignore(field.key.bytes, keys);
    if (!reason) continue;
    BT_TRY(bt_json_append(self->warnings, bt_json_format("'%s' is ignored: %s", field.key.bytes, reason)));
    json_object_del(kept, field.key.bytes);
  }
  return bt_json_check_keys(kept, keys, BT_CONFIG);
}

/* Drops "." and doubled slashes, and a last "/" or "**", which stand for the folder itself. */
static void tidy(char *path) {
  char *out = path;
  for (const char *in = path; *in;) {
    in += strspn(in, "/");
    size_t length = strcspn(in, "/");
    if (length > 1 || (length == 1 && *in != '.')) {
      *out++ = '/';
      out = (char *)memmove(out, in, length) + length;
    }
    in += length;
  }
  while (out - path >= 3 && memcmp(out - 3, "/**", 3) == 0) out -= 3;
  if (out == path) out++;
  *out = '\0';
}

bt_status bt_sandbox_add_path(const bt_sandbox *sandbox, json_t *list, const char *path) {
  if (!*path) return bt_fail(BT_CONFIG, "a path is empty");
  bool in_home = path[0] == '~' && (path[1] == '/' || !path[1]);
  if (in_home && !sandbox->home) return bt_fail(BT_CONFIG, "%s starts with ~, but HOME is not set", path);
  const char *start = sandbox->folder;
  if (in_home) start = sandbox->home;
  if (path[0] == '/') start = "";
  char whole[PATH_MAX];
  if (!bt_path_join(whole, start, path + in_home))
    return bt_fail(BT_CONFIG, "the path %.60s... is longer than %d bytes", path, PATH_MAX - 1);
  tidy(whole);
  return bt_json_append(list, json_string_nocheck(whole));
}

/* What a shell or .gitignore would have made of the path, and we do not; or NULL. */
static const char *misreading(const char *path) {
  const char *brace = strchr(path, '{'), *comma = brace ? strchr(brace, ',') : NULL;
  if (strchr(path, '$')) return "a variable is not expanded";
  if (path[0] == '~' && path[1] && path[1] != '/') return "only ~/ stands for a home folder";
  if (path[0] == '!') return "a path cannot be negated";
  if (comma && strchr(comma, '}')) return "braces are not expanded";
  if (path[0] == ' ' || path[strlen(path) - 1] == ' ') return "the space at its edge is part of it";
  return NULL;
}

static bt_status read_path(const bt_sandbox *self, const json_t *item, json_t *list) {
  const char *path = json_string_value(item);
  if (!path || strlen(path) != json_string_length(item))
    return bt_fail(BT_CONFIG, "a path must be text, with no NUL in it");
  const char *wildcard = strpbrk(path, "*?[");
  if (wildcard) {
    BT_AUTO(bt_glob_free) bt_glob glob = {0};
    BT_TRY(bt_glob_new(wildcard, &glob));
  }
  BT_TRY(bt_sandbox_add_path(self, list, path));
  const char *reason = misreading(path);
  if (!reason || access(json_string_value(json_array_get(list, json_array_size(list) - 1)), F_OK) == 0)
    return BT_OK;
  return bt_json_append(self->warnings,
                        bt_json_format("the path \"%s\" is taken as it is written: %s", path, reason));
}

static bt_status read_paths(const bt_sandbox *self, const json_t *section, const char *key, json_t *list) {
  const json_t *given = json_object_get(section, key);
  if (given && !json_is_array(given) && !json_is_null(given) &&
      !(json_is_object(given) && !json_object_size(given)))
    return bad_key(key, "must be a list of paths");
  if (json_array_size(given) > MAX_LIST_ENTRIES)
    return bt_at_key(bt_fail(BT_CONFIG, "'%s' has more than %d entries", key, MAX_LIST_ENTRIES), key);
  for (bt_walk each = {.list = given}; bt_walk_next(&each);)
    BT_TRY(bt_at_key(bt_within(read_path(self, each.value, list), "%s", key), key));
  return BT_OK;
}

static bt_status read_filesystem(bt_sandbox *self, const json_t *section) {
  BT_TRY(check_section(self, section, filesystem_keys));
  self->allow_git_config = bt_json_get_flag(section, "allowGitConfig");
  self->private_tmp = bt_json_get_flag(section, "privateTmp");
  if (bt_json_get_flag(section, "disabled"))
    BT_TRY(bt_json_append(self->warnings,
                          json_string("'filesystem.disabled' is ignored: the file rules always apply")));
  BT_TRY(read_paths(self, section, "denyRead", self->deny_read));
  BT_TRY(read_paths(self, section, "allowRead", self->allow_read));
  BT_TRY(read_paths(self, section, "allowWrite", self->allow_write));
  BT_TRY(read_paths(self, section, "denyWrite", self->deny_write));
  BT_TRY(read_paths(self, section, "allowDevices", self->devices));
  return read_paths(self, section, "ignoreFiles", self->ignore_files);
}

static bt_status read_limit(const json_t *section, const char *key, double unit, uint64_t *out) {
  const json_t *given = json_object_get(section, key);
  if (!json_is_number(given)) return BT_OK;
  double value = json_number_value(given) * unit;
  if (value <= 0 || value > 1e15) return bad_key(key, "must be above 0, and at most 1e12 seconds or 1e15");
  *out = (uint64_t)value + ((double)(uint64_t)value < value);
  return BT_OK;
}

static bt_status read_limits(bt_sandbox *self, const json_t *section) {
  bt_sandbox_limits *limits = &self->limits;
  BT_TRY(check_section(self, section, limit_keys));
  BT_TRY(read_limit(section, "processes", 1, &limits->processes));
  BT_TRY(read_limit(section, "memory", 1, &limits->memory));
  BT_TRY(read_limit(section, "cpuSeconds", 1, &limits->cpu_seconds));
  BT_TRY(read_limit(section, "seconds", 1000, &limits->milliseconds));
  if (limits->processes > (1 << 22)) limits->processes = 1 << 22; /* the most that the kernel has */
  return read_limit(section, "output", 1, &limits->output);
}

static bt_status set_variable(bt_sandbox *self, bt_span name, json_t *value) {
  json_auto_t *owned = value;
  bt_span text = bt_json_span(value);
  if (!name.length || memchr(name.bytes, '=', name.length) || memchr(name.bytes, 0, name.length) ||
      memchr(text.bytes, 0, text.length))
    return bad_key("env", "has a name that is empty or holds \"=\", or a NUL");
  if (!json_is_string(value) && !json_is_true(value))
    return bad_key("env", "gives each name a string, or true to pass the variable on");
  if (json_object_setn_nocheck(self->variables, name.bytes, name.length, owned) != 0)
    return bt_out_of_memory();
  return BT_OK;
}

static bt_status read_variables(bt_sandbox *self, json_t *given) {
  for (bt_walk each = {.list = given}; bt_walk_next(&each);) {
    bt_span entry = bt_json_span(each.value);
    const char *equals = memchr(entry.bytes, '=', entry.length);
    size_t length = equals ? (size_t)(equals - entry.bytes) : entry.length;
    BT_TRY(set_variable(self, (bt_span){entry.bytes, length},
                        equals ? json_stringn_nocheck(equals + 1, entry.length - length - 1) : json_true()));
  }
  if (!json_is_object(given)) return BT_OK;
  for (bt_walk field = {.of = given}; bt_walk_next(&field);)
    BT_TRY(set_variable(self, field.key, json_deep_copy(field.value)));
  return BT_OK;
}

/* A copy of our own, so that no reference count is shared with the caller's threads. */
static bt_status copy_section(const json_t *settings, const char *key, json_t **out) {
  const json_t *section = json_object_get(settings, key);
  return bt_json_made(json_is_object(section) ? json_deep_copy(section) : json_object(), out);
}

static bt_status read_network(bt_sandbox *self) {
  BT_TRY(read_paths(self, self->network, "allowUnixSockets", self->unix_sockets));
  const json_t *all = json_object_get(self->network, "allowAllUnixSockets");
  if (all && !json_is_boolean(all) && !json_is_null(all))
    return bad_key("allowAllUnixSockets", "must be true or false");
  self->all_unix_sockets = json_is_true(all);

  for (bt_walk entry = {.list = json_object_get(self->credentials, "files")}; bt_walk_next(&entry);)
    BT_TRY(bt_at_key(bt_within(read_path(self, json_object_get(entry.value, "path"), self->credential_files),
                               "credentials.files"),
                     "files"));
  for (bt_walk entry = {.list = json_object_get(self->credentials, "envVars")}; bt_walk_next(&entry);) {
    const char *name = bt_json_get_text(entry.value, "name");
    if (!name) return bad_key("envVars", "needs a name in each entry");
    BT_TRY(bt_json_append(self->withheld, json_string_nocheck(name)));
  }
  if (json_object_size(self->network) + json_object_size(self->credentials) == 0) return BT_OK;
  return bt_proxy_check_settings(self);
}

static bt_status read_isolation(bt_sandbox *self, const json_t *settings) {
  static const bt_key native_keys[] = {{"kind", BT_IS_TEXT}, {0}};
  const json_t *given = json_object_get(settings, "isolation");
  BT_TRY(copy_section(settings, "isolation", &self->isolation));
  if (json_object_size(self->isolation) == 0)
    BT_TRY(bt_json_set(self->isolation, "kind",
                       json_is_string(given) ? json_deep_copy(given) : json_string("native")));
  if (!bt_sandbox_isolation(self)) return bad_key("isolation", "needs the name of a kind");
  if (bt_sandbox_is_native(self)) return bt_json_check_keys(self->isolation, native_keys, BT_CONFIG);
  return bt_isolation_check_settings(self);
}

static bt_status add_paths(const bt_sandbox *self, json_t *list, const char *const *paths) {
  for (; paths && *paths; paths++) BT_TRY(bt_sandbox_add_path(self, list, *paths));
  return BT_OK;
}

static bt_status read_settings(bt_sandbox *self, const json_t *settings, const bt_sandbox_context *context) {
  const char *folder = context->folder ? context->folder : ".";
  if (!(self->folder = realpath(folder, NULL)))
    return bt_fail_errno(BT_CONFIG, "cannot find the folder %s", folder);
  BT_TRY(bt_sandbox_add_defaults(self));
  BT_TRY(add_paths(self, self->protected, context->protect_paths));
  BT_TRY(add_paths(self, self->hidden, context->hide_paths));
  self->watch_network = context->watch_network;
  json_auto_t *translated = NULL;
  if (bt_is_claude_settings(settings)) {
    BT_TRY(bt_claude_settings_read(self, settings, context->file, &translated));
    settings = translated;
  }

  BT_TRY(check_section(self, settings, top_keys));
  self->allow_ptrace = bt_json_get_flag(settings, "allowPtrace");
  self->outer_proc = bt_json_get_flag(settings, "enableWeakerNestedSandbox");
  const json_t *filesystem = json_object_get(settings, "filesystem"), *git = json_object_get(settings, "git");
  const json_t *limits = json_object_get(settings, "limits");
  if (json_is_object(filesystem)) BT_TRY(bt_within(read_filesystem(self, filesystem), "filesystem"));
  if (json_is_object(limits)) BT_TRY(bt_within(read_limits(self, limits), "limits"));
  if (json_is_object(git)) BT_TRY(bt_within(check_section(self, git, git_keys), "git"));
  for (bt_walk each = {.list = json_object_get(git, "safeDirectories")}; bt_walk_next(&each);)
    BT_TRY(bt_json_append(self->safe_directories, json_deep_copy(each.value)));
  BT_TRY(read_variables(self, json_object_get(settings, "env")));
  BT_TRY(copy_section(settings, "network", &self->network));
  BT_TRY(copy_section(settings, "credentials", &self->credentials));
  BT_TRY(read_network(self));
  const json_t *caches = json_object_get(filesystem, "caches");
  self->caches =
      json_is_boolean(caches) ? json_is_true(caches) : bt_sandbox_can_write(self) || bt_proxy_wanted(self);
  return read_isolation(self, settings);
}

#define LISTS_OF(self)                                                                                       \
  {                                                                                                          \
    &(self)->withheld, &(self)->deny_read, &(self)->allow_read, &(self)->allow_write, &(self)->deny_write,   \
        &(self)->credential_paths, &(self)->hidden, &(self)->protected, &(self)->ignore_files,               \
        &(self)->unix_sockets, &(self)->safe_directories, &(self)->credential_files, &(self)->warnings,      \
        &(self)->guarded, &(self)->devices                                                                   \
  }

bt_status bt_sandbox_new(const json_t *settings, const bt_sandbox_context *context, bt_sandbox **out) {
  bt_sandbox *self = calloc(1, sizeof *self);
  *out = NULL;
  if (!self) return bt_out_of_memory();
  json_t **lists[] = LISTS_OF(self);
  bool made = (self->variables = json_object());
  for (size_t i = 0; i < BT_COUNT(lists); i++) made = (*lists[i] = json_array()) && made;
  const bt_sandbox_context no_context = {0};
  if (!context) context = &no_context;
  if (json_is_null(settings)) settings = NULL;
  bt_status status = made ? read_settings(self, settings, context) : bt_out_of_memory();
  if (bt_failed(status))
    bt_sandbox_free(self);
  else
    *out = self;
  return status;
}

bt_status bt_sandbox_copy(const bt_sandbox *sandbox, bt_sandbox **out) {
  bt_sandbox *self = *out = malloc(sizeof *self);
  if (!self) return bt_out_of_memory();
  *self = *sandbox;
  json_t **lists[] = LISTS_OF(self);
  json_t **objects[] = {&self->isolation, &self->variables, &self->network, &self->credentials};
  char **texts[] = {&self->folder, &self->home, &self->state};
  bool copied = true;
  for (size_t i = 0; i < BT_COUNT(lists); i++)
    if (!(*lists[i] = json_deep_copy(*lists[i]))) copied = false;
  for (size_t i = 0; i < BT_COUNT(objects); i++)
    if (!(*objects[i] = json_deep_copy(*objects[i]))) copied = false;
  for (size_t i = 0; i < BT_COUNT(texts); i++)
    if (*texts[i] && !(*texts[i] = strdup(*texts[i]))) copied = false;
  if (!copied) bt_sandbox_free(bt_steal(out));
  return copied ? BT_OK : bt_out_of_memory();
}

void bt_sandbox_free(bt_sandbox *sandbox) {
  if (!sandbox) return;
  json_t **lists[] = LISTS_OF(sandbox);
  for (size_t i = 0; i < BT_COUNT(lists); i++) json_decref(*lists[i]);
  json_decref(sandbox->isolation);
  json_decref(sandbox->variables);
  json_decref(sandbox->network);
  json_decref(sandbox->credentials);
  free(sandbox->folder);
  free(sandbox->home);
  free(sandbox->state);
  free(sandbox);
}

const json_t *bt_sandbox_warnings(const bt_sandbox *sandbox) { return sandbox->warnings; }

const json_t *bt_sandbox_writable(const bt_sandbox *sandbox) { return sandbox->allow_write; }

bool bt_sandbox_can_write(const bt_sandbox *sandbox) { return json_array_size(sandbox->allow_write) > 0; }

bool bt_sandbox_has_network(const bt_sandbox *sandbox) {
  if (bt_proxy_wanted(sandbox) || bt_proxy_publishes(sandbox)) return true;
  return sandbox->all_unix_sockets || json_array_size(sandbox->unix_sockets) > 0;
}

const char *bt_sandbox_isolation(const bt_sandbox *sandbox) {
  return bt_json_get_text(sandbox->isolation, "kind");
}

const char *bt_sandbox_state_folder(const bt_sandbox *sandbox) { return sandbox->state; }

bool bt_sandbox_is_native(const bt_sandbox *sandbox) {
  const char *kind = bt_sandbox_isolation(sandbox);
  return strcmp(kind, "native") == 0 || strcmp(kind, BT_KIND_LANDLOCK) == 0 ||
         strcmp(kind, BT_KIND_NAMESPACES) == 0;
}
