/* The settings of `bactrian sandbox`: a file, and what the flags add to it. */
#include "cli/sandbox.h"

#include <stdio.h>
#include <sys/stat.h>

#define MAX_SETTINGS_BYTES ((size_t)4 << 20)

bool cli_settings_find_default(char out[PATH_MAX]) {
  const char *home = getenv("HOME");
  struct stat facts;
  if (!home) return false;
  snprintf(out, PATH_MAX, "%s/.srt-settings.json", home);
  return lstat(out, &facts) == 0;
}

bt_status cli_settings_read_file(const char *file, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_SETTINGS_BYTES};
  BT_TRY(bt_file_read(file, &text));
  BT_TRY(bt_within(bt_json_parse(bt_buffer_span(&text), out), "%s", file));
  return json_is_object(*out) ? BT_OK : bt_fail(BT_CONFIG, "%s must hold a JSON object", file);
}

bt_status cli_settings_extend(json_t *settings, const char *section_name, const char *key, json_t *more) {
  if (json_array_size(more) == 0) return BT_OK;
  if (bt_json_is_blank(json_object_get(settings, section_name)))
    BT_TRY(bt_json_set(settings, section_name, json_object()));
  json_t *section = json_object_get(settings, section_name), *list = json_object_get(section, key);
  if (json_is_object(section) && bt_json_is_blank(list)) return bt_json_set(section, key, json_incref(more));
  return json_is_array(list) && json_array_extend(list, more) != 0 ? bt_out_of_memory() : BT_OK;
}

static bt_status add_variables(json_t *settings, json_t *more) {
  json_t *given = json_object_get(settings, "env");
  if (!more) return BT_OK;
  if (bt_json_is_blank(given)) return bt_json_set(settings, "env", json_incref(more));
  if (json_is_array(given)) return json_array_extend(given, more) == 0 ? BT_OK : bt_out_of_memory();
  if (!json_is_object(given)) return BT_OK;
  for (bt_walk variable = {.list = more}; bt_walk_next(&variable);) {
    const char *entry = json_string_value(variable.value), *equals = strchrnul(entry, '=');
    if (json_object_setn_new_nocheck(given, entry, (size_t)(equals - entry),
                                     *equals ? json_string_nocheck(equals + 1) : json_true()) != 0)
      return bt_out_of_memory();
  }
  return BT_OK;
}

static bt_status add_flags(const cli_options *options, json_t *settings) {
  const json_t *flags = options->flags;
  const char *wanted = cli_value(options, "isolation");
  const char *kind = bt_json_get_text(json_object_get(settings, "isolation"), "kind");
  if (wanted && !(kind && strcmp(kind, wanted) == 0))
    BT_TRY(bt_json_set(settings, "isolation", json_string_nocheck(wanted)));
  BT_TRY(cli_settings_extend(settings, "filesystem", "allowWrite", json_object_get(flags, "allow-write")));
  const json_t *writable = json_object_get(json_object_get(settings, "filesystem"), "allowWrite");
  if (cli_has(options, "overlay") && bt_json_is_blank(writable)) {
    json_auto_t *here = NULL;
    BT_TRY(bt_json_made(json_pack("[s]", "."), &here));
    BT_TRY(cli_settings_extend(settings, "filesystem", "allowWrite", here));
  }
  BT_TRY(cli_settings_extend(settings, "network", "allowedDomains", json_object_get(flags, "allow-domain")));
  BT_TRY(cli_settings_extend(settings, "network", "publishPorts", json_object_get(flags, "publish")));
  BT_TRY(cli_settings_extend(settings, "filesystem", "allowDevices", json_object_get(flags, "allow-device")));
  if (cli_has(options, "allow-ptrace")) BT_TRY(bt_json_set(settings, "allowPtrace", json_true()));
  return add_variables(settings, json_object_get(flags, "env"));
}

bt_status cli_settings_read(const char *file, const cli_options *options, json_t **out) {
  BT_TRY(file ? cli_settings_read_file(file, out) : bt_json_made(json_object(), out));
  return add_flags(options, *out);
}
