/* Hides the login of a private registry, and keeps its address. Without that a package manager turns to the
 * public one, where anybody may have taken the name of a private package.
 *
 * Why not a parser for each of INI, TOML, YAML and XML: nothing here needs a file's meaning. Secrets are cut
 * out, and the rest must reach its own tool as it was written, which a parser that writes it anew cannot
 * promise. */
#include "sandbox/toolchains.h"
#include <fnmatch.h>
#include <stdio.h>

#define MAX_SETTINGS_BYTES ((size_t)1 << 20)

static const char *const passed_variables[] = {
    /* Registries */
    "GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "npm_config_registry", "NPM_CONFIG_REGISTRY",
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX", "UV_INDEX",
    "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "YARN_REGISTRY",
    "YARN_NPM_REGISTRY_SERVER", "CARGO_REGISTRY_DEFAULT",
    /* Files that name registries */
    "NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE",
    /* Where the tools themselves are */
    "GOROOT", "JAVA_HOME", "RUSTUP_HOME", "VIRTUAL_ENV"};

/* Besides "@scope:registry". */
static const char *const npm_keys[] = {
    "registry",        "replace-registry-host", "strict-ssl", "cafile",
    "ignore-scripts",  "legacy-peer-deps",      "save-exact", "save-prefix",
    "package-lock",    "engine-strict",         "audit",      "fund",
    "update-notifier", "min-release-age",       "before"};

static const char *const secret_keys[] = {"token", "password", "npmAuthToken", "npmAuthIdent"};

/* Copies the text without the "user:password@" of any URL in it. The user in an SSH one is no secret. */
static void add_without_logins(bt_buffer *out, const char *text) {
  for (const char *scheme; (scheme = strstr(text, "://"));) {
    const char *host = scheme + strlen("://"), *at = memrchr(host, '@', strcspn(host, "/"));
    bool is_ssh = scheme - text >= 3 && strncmp(scheme - 3, "ssh", 3) == 0;
    bt_buffer_add(out, text, (size_t)(host - text));
    text = at && !is_ssh ? at + 1 : host;
  }
  bt_buffer_text(out, text);
}

static bt_status pass(json_t *environment, const char *name) {
  const char *value = getenv(name);
  BT_AUTO_BUFFER bt_buffer safe = {0};
  if (!value) return BT_OK;
  add_without_logins(&safe, value);
  BT_TRY(bt_buffer_check(&safe));
  return bt_json_set(environment, name, bt_json_string(bt_buffer_span(&safe)));
}

bt_status bt_registries_pass(json_t *environment) {
  for (size_t i = 0; i < BT_COUNT(passed_variables); i++) BT_TRY(pass(environment, passed_variables[i]));
  for (char **next = environ; next && *next; next++) {
    char name[NAME_MAX];
    if (**next != 'C') continue;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(*next, "="), *next);
    if (fnmatch("CARGO_REGISTRIES_*_INDEX", name, 0) == 0) BT_TRY(pass(environment, name));
  }
  return BT_OK;
}

static bool is_harmless_key(bt_span key) {
  const char *colon = memchr(key.bytes, ':', key.length);
  if (key.length && key.bytes[0] == '@' && colon)
    return bt_span_is((bt_span){colon, key.length - (size_t)(colon - key.bytes)}, ":registry");
  for (size_t i = 0; i < BT_COUNT(npm_keys); i++)
    if (bt_span_is(key, npm_keys[i])) return true;
  return false;
}

/* Each of these writes the file without its secrets, may change `text`, and says whether it left any out. */
typedef bool redactor(char *text, bt_buffer *out);

static bool add_line(bt_buffer *out, const char *line) {
  size_t before = out->length;
  add_without_logins(out, line);
  bool shortened = out->length - before != strlen(line);
  bt_buffer_char(out, '\n');
  return shortened;
}

/* The file is hidden by default, so only what is known to be harmless is shown. */
static bool redact_npmrc(char *text, bt_buffer *out) {
  bool withheld = false;
  char *rest = NULL;
  for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
    line += strspn(line, " \t");
    line[strcspn(line, "#;")] = '\0';
    if (is_harmless_key((bt_span){line, strcspn(line, " \t=")}))
      withheld |= add_line(out, line);
    else
      withheld |= *line != '\0';
  }
  return withheld;
}

/* Where the value starts, if the line is "key = value" or "key: value" with a secret key; or NULL. */
static const char *secret_value(const char *line) {
  const char *key = line + strspn(line, " \t");
  bt_span name = {key, strcspn(key, " \t=:")};
  const char *separator = key + name.length + strspn(key + name.length, " \t");
  for (size_t i = 0; i < BT_COUNT(secret_keys) && (*separator == '=' || *separator == ':'); i++)
    if (bt_span_is(name, secret_keys[i])) return separator + 1;
  return NULL;
}

/* For INI, TOML and YAML. */
static bool redact_lines(char *text, bt_buffer *out) {
  bool withheld = false;
  for (char *line; (line = strsep(&text, "\n"));) {
    const char *value = secret_value(line);
    if (value) bt_buffer_format(out, "%.*s \"\"\n", (int)(value - line), line);
    withheld |= value || add_line(out, line);
  }
  return withheld;
}

static bool empty_elements(char *text, const char *opening, const char *closing) {
  bool emptied = false;
  for (char *end; (text = strstr(text, opening)) && (end = strstr(text, closing));) {
    text += strlen(opening);
    emptied |= end > text;
    memmove(text, end, strlen(end) + 1);
  }
  return emptied;
}

static bool redact_maven(char *text, bt_buffer *out) {
  bool servers = empty_elements(text, "<servers>", "</servers>");
  bool passwords = empty_elements(text, "<password>", "</password>");
  return redact_lines(text, out) || servers || passwords;
}

/* Unlike .npmrc these are readable by default, so one with no secret in it is left alone. */
static const struct {
  const char *path;
  redactor *redact;
} other_files[] = {
    {"/etc/pip.conf", redact_lines},          {"~/.pip/pip.conf", redact_lines},
    {"~/.config/pip/pip.conf", redact_lines}, {"~/.config/uv/uv.toml", redact_lines},
    {"~/.config/go/env", redact_lines},       {"~/.cargo/config.toml", redact_lines},
    {"~/.yarnrc.yml", redact_lines},          {"~/.m2/settings.xml", redact_maven},
    {"$NPM_CONFIG_USERCONFIG", redact_npmrc}, {"$npm_config_userconfig", redact_npmrc},
    {"$PIP_CONFIG_FILE", redact_lines},       {"$UV_CONFIG_FILE", redact_lines},
};

typedef struct {
  char path[PATH_MAX], real[PATH_MAX];
  bt_buffer shown;
  bool has_secret;
} settings_file;

static void settings_file_free(settings_file *file) { bt_buffer_free(&file->shown); }

static bool is_named(const json_t *list, const settings_file *file) {
  return bt_json_has_text(list, file->path) || bt_json_has_text(list, file->real);
}

/* False if there is no such file, or if the settings say themselves what becomes of it. */
static bool read_redacted(const bt_sandbox *sandbox, const json_t *files, const char *name, redactor *redact,
                          settings_file *out) {
  if (*name == '$') name = getenv(name + 1);
  if (!name || (*name != '/' && strncmp(name, "~/", 2) != 0)) return false;
  bool in_home = *name == '~';
  if ((in_home && !sandbox->home) ||
      !bt_path_join(out->path, in_home ? sandbox->home : "", name + 1 + in_home))
    return false;
  BT_AUTO_FD int file = open(out->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0 || !realpath(out->path, out->real) || json_object_get(files, out->path) ||
      json_object_get(files, out->real) || is_named(sandbox->allow_read, out) ||
      is_named(sandbox->allow_write, out))
    return false;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_SETTINGS_BYTES};
  if (!bt_succeeded(bt_read_all(file, &text)) || !text.length) return false;
  out->has_secret = redact(text.bytes, &out->shown);
  return true;
}

static bt_status show(const settings_file *file, json_t *files, json_t *redacted) {
  BT_TRY(bt_buffer_check(&file->shown));
  if (file->has_secret) BT_TRY(bt_json_append(redacted, json_string_nocheck(file->path)));
  return bt_json_set(files, file->path, json_string_nocheck(file->shown.bytes));
}

static bool can_mount(const bt_sandbox *sandbox) {
  return strcmp(bt_sandbox_isolation(sandbox), BT_KIND_LANDLOCK) != 0;
}

static bt_status show_npmrc(bt_file_rules *rules, json_t *files, json_t *redacted) {
  const bt_sandbox *sandbox = rules->sandbox;
  BT_AUTO(settings_file_free) settings_file file = {0};
  if (!read_redacted(sandbox, files, "~/.npmrc", redact_npmrc, &file) || !file.shown.length) return BT_OK;
  if (bt_sandbox_may_show(sandbox, file.real) && can_mount(sandbox) &&
      !bt_sandbox_entry_over(sandbox, sandbox->deny_read, file.path))
    return show(&file, files, redacted);
  if (!strstr(file.shown.bytes, "registry")) return BT_OK;
  return bt_json_append(
      rules->notes,
      bt_json_format("%s is hidden whole, so npm will not use the registry that it names", file.path));
}

bt_status bt_registries_show(bt_file_rules *rules, json_t *files, json_t *redacted) {
  for (size_t i = 0; i < BT_COUNT(other_files); i++) {
    BT_AUTO(settings_file_free) settings_file file = {0};
    if (!read_redacted(rules->sandbox, files, other_files[i].path, other_files[i].redact, &file) ||
        !file.has_secret || bt_view_denies_reading(&rules->view, file.real))
      continue;
    BT_TRY(
        can_mount(rules->sandbox)
            ? show(&file, files, redacted)
            : bt_json_append(rules->notes, bt_json_format("the login in %s can be read, as isolation \"%s\" "
                                                          "cannot show part of a file",
                                                          file.path, BT_KIND_LANDLOCK)));
  }
  return show_npmrc(rules, files, redacted);
}
