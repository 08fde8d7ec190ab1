/* Reads the input as sandbox settings, as a glob and a path on two lines, and as a value in git's
 * configuration. Nothing is run or searched. */
#include "sandbox/git_config.h"
#include "sandbox/glob.h"
#include "sandbox/settings.h"

static void check_paths(const json_t *paths) {
  for (bt_walk each = {.list = paths}; bt_walk_next(&each);) {
    bt_span path = bt_json_span(each.value);
    if (path.bytes[0] != '/' || strlen(path.bytes) != path.length || strstr(path.bytes, "//")) abort();
  }
}

static void read_settings(bt_span text) {
  json_auto_t *settings = NULL, *environment = NULL;
  bt_sandbox *sandbox = NULL;
  if (!bt_succeeded(bt_json_parse(text, &settings))) return;
  if (bt_succeeded(bt_sandbox_new(settings, &(bt_sandbox_context){.folder = "/"}, &sandbox)) !=
      (sandbox != NULL))
    abort();
  if (!sandbox) return;
  check_paths(sandbox->deny_read);
  check_paths(sandbox->allow_read);
  check_paths(sandbox->allow_write);
  check_paths(sandbox->deny_write);
  /* No denial is dropped. */
  const json_t *files = json_object_get(settings, "filesystem");
  if (json_array_size(json_object_get(files, "denyRead")) != json_array_size(sandbox->deny_read) ||
      json_array_size(json_object_get(files, "denyWrite")) != json_array_size(sandbox->deny_write) ||
      !bt_sandbox_isolation(sandbox) || !bt_succeeded(bt_sandbox_environment(sandbox, "/", &environment)))
    abort();
  bt_sandbox_free(sandbox);
}

static void match_glob(bt_span text) {
  BT_AUTO_FREE char *pattern = strndup(text.bytes, text.length < NAME_MAX ? text.length : NAME_MAX);
  char *path = pattern ? strchr(pattern, '\n') : NULL;
  if (!path) return;
  *path++ = '\0';
  BT_AUTO(bt_glob_free) bt_glob glob = {0};
  if (!bt_succeeded(bt_glob_new(pattern, &glob))) return;
  bool matches = bt_glob_matches(&glob, path);
  if (!matches && strcmp(pattern, path) == 0 && !strchr(path, '.'))
    abort(); /* a path always matches itself */
}

static void read_git_value(bt_span text) {
  BT_AUTO_FREE char *line = strndup(text.bytes, text.length);
  char value[PATH_MAX];
  if (line && bt_git_value_read(line, value) && (strlen(value) > strlen(line) || strpbrk(value, "\r\n")))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_span input = {size ? (const char *)data : "", size};
  read_settings(input);
  match_glob(input);
  read_git_value(input);
  return 0;
}
