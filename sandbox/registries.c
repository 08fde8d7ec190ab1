/* Keeps the address of a private registry, so that a package manager does not turn to the public one, where
 * anybody may have taken the name of a private package. */
#include "sandbox/toolchains.h"
#include <stdio.h>

#define MAX_NPMRC_BYTES ((size_t)1 << 20)

static const char *const passed_variables[] = {
    /* Registries */
    "GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "npm_config_registry", "NPM_CONFIG_REGISTRY",
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX", "UV_INDEX",
    "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
    /* Where the tools themselves are */
    "GOROOT", "JAVA_HOME", "RUSTUP_HOME", "VIRTUAL_ENV"};

/* Besides "@scope:registry". */
static const char *const npm_keys[] = {
    "registry",        "replace-registry-host", "strict-ssl", "cafile",
    "ignore-scripts",  "legacy-peer-deps",      "save-exact", "save-prefix",
    "package-lock",    "engine-strict",         "audit",      "fund",
    "update-notifier", "min-release-age",       "before"};

/* Copies the text without the "user:password@" of any URL in it. */
static void add_without_logins(bt_buffer *out, const char *text) {
  for (const char *scheme; (scheme = strstr(text, "://"));) {
    const char *host = scheme + strlen("://"), *at = memrchr(host, '@', strcspn(host, "/"));
    bt_buffer_add(out, text, (size_t)(host - text));
    text = at ? at + 1 : host;
  }
  bt_buffer_text(out, text);
}

bt_status bt_registries_pass(json_t *environment) {
  for (size_t i = 0; i < BT_COUNT(passed_variables); i++) {
    const char *value = getenv(passed_variables[i]);
    BT_AUTO_BUFFER bt_buffer safe = {0};
    if (!value) continue;
    add_without_logins(&safe, value);
    BT_TRY(bt_buffer_check(&safe));
    BT_TRY(bt_json_set(environment, passed_variables[i], bt_json_string(bt_buffer_span(&safe))));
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

bt_status bt_registries_show(const bt_sandbox *sandbox, json_t *files, json_t *notes) {
  char path[PATH_MAX], *rest = NULL;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_NPMRC_BYTES}, kept = {0};
  if (!sandbox->home || !bt_path_join(path, sandbox->home, ".npmrc")) return BT_OK;
  BT_AUTO_FREE char *real = realpath(path, NULL);
  if (!real || json_object_get(files, path) || json_object_get(files, real) ||
      bt_json_has_text(sandbox->allow_read, path) || bt_json_has_text(sandbox->allow_read, real) ||
      bt_json_has_text(sandbox->allow_write, path))
    return BT_OK;
  BT_AUTO_FD int file = open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0 || !bt_succeeded(bt_read_all(file, &text)) || !text.length) return BT_OK;
  for (char *line = strtok_r(text.bytes, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
    line += strspn(line, " \t");
    if (!is_harmless_key((bt_span){line, strcspn(line, " \t=")})) continue;
    line[strcspn(line, "#;")] = '\0';
    add_without_logins(&kept, line);
    bt_buffer_char(&kept, '\n');
  }
  BT_TRY(bt_buffer_check(&kept));
  if (!kept.length) return BT_OK;
  if (bt_sandbox_may_show(sandbox, real) && !bt_sandbox_entry_over(sandbox, sandbox->deny_read, path) &&
      strcmp(bt_sandbox_isolation(sandbox), BT_KIND_LANDLOCK) != 0)
    return bt_json_set(files, path, bt_json_string(bt_buffer_span(&kept)));
  if (!strstr(kept.bytes, "registry")) return BT_OK;
  return bt_json_append(
      notes, bt_json_format("%s is hidden whole, so npm will not use the registry that it names", path));
}
