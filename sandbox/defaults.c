/* What every sandbox hides and protects, and the variables that it passes, before any setting. */
#include "base/carried.h"
#include "sandbox/backend.h"
#include "sandbox/toolchains.h"
#include <pwd.h>
#include <stdio.h>

static const char *const credential_files[] = {"~/.ssh",
                                               "~/.gnupg",
                                               "~/.netrc",
                                               "~/.git-credentials",
                                               "~/.password-store",
                                               "~/.local/share/keyrings",
                                               "~/.aws",
                                               "~/.azure",
                                               "~/.kube",
                                               "~/.docker/config.json",
                                               "~/.vault-token",
                                               "~/.terraform.d/credentials.tfrc.json",
                                               "~/.npmrc",
                                               "~/.pypirc",
                                               "~/.cargo/credentials.toml",
                                               "~/.cargo/credentials",
                                               "~/.local/share/uv/credentials",
                                               "~/.m2/settings-security.xml",
                                               "~/.gem/credentials",
                                               "~/.pgpass",
                                               "~/.my.cnf",
                                               "~/.claude/.credentials.json",
                                               "~/.codex/auth.json",
                                               "~/.cache/huggingface/token",
                                               "~/.mozilla",
                                               "/etc/shadow",
                                               "/etc/shadow-",
                                               "/etc/gshadow",
                                               "/etc/ssh/ssh_host_ecdsa_key",
                                               "/etc/ssh/ssh_host_ed25519_key",
                                               "/etc/ssh/ssh_host_rsa_key",
                                               "/etc/ssl/private",
                                               "/run/secrets"};

/* Beneath $XDG_CONFIG_HOME. */
static const char *const credential_settings[] = {"gcloud", "gh", "git/credentials", "google-chrome",
                                                  "chromium"};

/* Protected, beneath the same. */
static const char *const guarded_settings[] = {"git/config", "fish", "nvim", "autostart"};

static const char *const passed_variables[] = {"PATH",      "HOME", "USER",     "LOGNAME",  "SHELL", "TERM",
                                               "COLORTERM", "LANG", "LANGUAGE", "NO_COLOR", "TZ"};

static bt_status find_home(bt_sandbox *sandbox) {
  const char *home = getenv("HOME");
  struct passwd user, *found = NULL;
  char space[4096];
  if ((!home || home[0] != '/') && getpwuid_r(geteuid(), &user, space, sizeof space, &found) == 0 && found)
    home = found->pw_dir;
  return home && home[0] == '/' ? bt_format(&sandbox->home, "%s", home) : BT_OK;
}

/* `name` in the folder that an XDG variable gives. False if there is no such folder. */
static bool find_in(const bt_sandbox *sandbox, const char *variable, const char *usual, const char *name,
                    char out[PATH_MAX]) {
  const char *folder = getenv(variable);
  if (folder && folder[0] == '/') return bt_path_join(out, folder, name);
  return sandbox->home && snprintf(out, PATH_MAX, "%s/%s/%s", sandbox->home, usual, name) < PATH_MAX;
}

bt_status bt_sandbox_add_defaults(bt_sandbox *sandbox) {
  BT_TRY(find_home(sandbox));
  char path[PATH_MAX];
  for (size_t i = 0; i < BT_COUNT(credential_files); i++)
    if (sandbox->home || credential_files[i][0] == '/')
      BT_TRY(bt_sandbox_add_path(sandbox, sandbox->credential_paths, credential_files[i]));
  for (size_t i = 0; i < BT_COUNT(credential_settings); i++)
    if (find_in(sandbox, "XDG_CONFIG_HOME", ".config", credential_settings[i], path))
      BT_TRY(bt_sandbox_add_path(sandbox, sandbox->credential_paths, path));
  for (size_t i = 0; i < BT_COUNT(guarded_settings); i++)
    if (find_in(sandbox, "XDG_CONFIG_HOME", ".config", guarded_settings[i], path))
      BT_TRY(bt_sandbox_add_path(sandbox, sandbox->guarded, path));
  if (find_in(sandbox, "XDG_CONFIG_HOME", ".config", "bactrian", path))
    BT_TRY(bt_sandbox_add_path(sandbox, sandbox->protected, path));
  /* They may be in a project's virtual environment, and they run outside the sandbox. */
  if (bt_carried_folder()) BT_TRY(bt_sandbox_add_path(sandbox, sandbox->protected, bt_carried_folder()));
  if (!find_in(sandbox, "XDG_STATE_HOME", ".local/state", "bactrian", path)) return BT_OK;
  BT_TRY(bt_format(&sandbox->state, "%s", path));
  return bt_sandbox_add_path(sandbox, sandbox->hidden, path); /* the journal holds every run's private data */
}

static bt_status set(json_t *environment, const char *name, const char *value) {
  if (!value) return BT_OK;
  return json_object_set_new_nocheck(environment, name, json_string_nocheck(value)) ? bt_out_of_memory()
                                                                                    : BT_OK;
}

static bt_status assign(json_t *environment, const char *assignment) {
  const char *equals = strchr(assignment, '=');
  if (!equals || equals == assignment) return bt_fail(BT_USAGE, "a variable must be given as NAME=value");
  if (json_object_setn_new_nocheck(environment, assignment, (size_t)(equals - assignment),
                                   json_string_nocheck(equals + 1)) != 0)
    return bt_out_of_memory();
  return BT_OK;
}

bt_status bt_environment_assign(json_t *environment, const char *const *assignments) {
  for (; assignments && *assignments; assignments++) BT_TRY(assign(environment, *assignments));
  return BT_OK;
}

bt_status bt_environment_extend(json_t *environment, const char *name, const char *options) {
  const char *before = bt_json_get_text(environment, name);
  return bt_json_set(environment, name,
                     bt_json_format("%s%s%s", before ? before : "", before ? " " : "", options));
}

static bt_status tell_git(json_t *environment, const json_t *safe_directories) {
  char text[48];
  for (bt_walk each = {.list = safe_directories}; bt_walk_next(&each);) {
    snprintf(text, sizeof text, "GIT_CONFIG_KEY_%zu", each.index);
    BT_TRY(set(environment, text, "safe.directory"));
    snprintf(text, sizeof text, "GIT_CONFIG_VALUE_%zu", each.index);
    BT_TRY(set(environment, text, json_string_value(each.value)));
    snprintf(text, sizeof text, "%zu", each.index + 1);
    BT_TRY(set(environment, "GIT_CONFIG_COUNT", text));
  }
  return BT_OK;
}

bt_status bt_sandbox_environment(const bt_sandbox *sandbox, const char *folder, json_t **out) {
  json_auto_t *environment = json_object();
  BT_TRY(set(environment, "PATH", "/usr/local/bin:/usr/bin:/bin"));
  for (size_t i = 0; i < BT_COUNT(passed_variables); i++)
    BT_TRY(set(environment, passed_variables[i], getenv(passed_variables[i])));
  for (char **next = environ; next && *next; next++)
    if (strncmp(*next, "LC_", 3) == 0 && strchr(*next, '=')) BT_TRY(assign(environment, *next));
  if (sandbox->caches) BT_TRY(bt_registries_pass(environment));
  BT_TRY(set(environment, "PWD", folder));
  BT_TRY(set(environment, "TMPDIR", BT_SANDBOX_TMPDIR));
  BT_TRY(set(environment, "SANDBOX_RUNTIME", "1"));
  BT_TRY(tell_git(environment, sandbox->safe_directories));

  for (bt_walk field = {.object = sandbox->variables}; bt_walk_next(&field);)
    BT_TRY(set(environment, field.key.bytes,
               json_is_true(field.value) ? getenv(field.key.bytes) : json_string_value(field.value)));
  for (bt_walk each = {.list = sandbox->withheld}; bt_walk_next(&each);)
    json_object_del(environment, json_string_value(each.value));
  *out = bt_steal(&environment);
  return BT_OK;
}
