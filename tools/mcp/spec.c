/* The keys of `mcp "name" {...}`. */
#include "tools/mcp/presets/presets.h"
#include "tools/mcp/server.h"
#include <strings.h>

#define MAX_TIMEOUT_SECONDS 86400

static const bt_key server_keys[] = {{"command", BT_IS_TEXTS},
                                     {"env", BT_IS_OBJECT},
                                     {"sandbox", BT_IS_OBJECT},
                                     {"isolation", BT_IS_TEXT | BT_IS_OBJECT},
                                     {"cwd", BT_IS_TEXT},
                                     {"fetch", BT_IS_FLAG | BT_IS_OBJECT},
                                     {"url", BT_IS_TEXT},
                                     {"oauth", BT_IS_OBJECT},
                                     {"proxy", BT_IS_TEXT},
                                     {"resources", BT_IS_FLAG},
                                     {"failures", BT_IS_TEXTS},
                                     {"preset", BT_IS_TEXT},
                                     {BT_PRESET_KEY, BT_IS_OBJECT},
                                     {"headers", BT_IS_OBJECT},
                                     {"secrets", BT_IS_TEXTS},
                                     {"tools", BT_IS_OBJECT},
                                     {"only", BT_IS_FLAG},
                                     {"timeout", BT_IS_NUMBER},
                                     {0}};

static bt_status refuse(const char *key, const char *why) {
  return bt_at_key(bt_fail(BT_CONFIG, "`%s` %s", key, why), key);
}

static bt_status check_texts(const json_t *spec, const char *key) {
  for (bt_walk field = {.object = json_object_get(spec, key)}; bt_walk_next(&field);)
    if (!bt_json_get_text(json_object_get(spec, key), field.key.bytes))
      return bt_at_key(bt_fail(BT_CONFIG, "%s in `%s` must be a string", field.key.bytes, key),
                       field.key.bytes);
  return BT_OK;
}

static bt_status check_remote(const json_t *keys) {
  static const char *const local_keys[] = {"sandbox", "isolation", "env", "cwd", "fetch"};
  for (size_t index = 0; index < BT_COUNT(local_keys); index++)
    if (json_object_get(keys, local_keys[index]))
      return refuse(local_keys[index], "is for a server with a `command`");
  return BT_OK;
}

static bt_status check_tools(const json_t *spec) {
  for (bt_walk keys = {.object = json_object_get(spec, "tools")}; bt_walk_next(&keys);) {
    bool is_empty_table = json_is_array(keys.value) && json_array_size(keys.value) == 0;
    if (!json_is_object(keys.value) && !is_empty_table && !json_is_false(keys.value))
      return refuse(keys.key.bytes, "must be a table of a tool's keys, or false to leave the tool out");
    if (json_object_get(keys.value, "command") || json_object_get(keys.value, "run"))
      return refuse(keys.key.bytes, "is the server's tool, so it takes no `command` or `run`");
    if (json_object_get(keys.value, "secrets"))
      return refuse("secrets", "belongs to the server, not to one tool");
    if (json_object_get(spec, "url")) BT_TRY(check_remote(keys.value));
  }
  return BT_OK;
}

static bt_status check_local(const json_t *spec) {
  static const char *const remote_keys[] = {"headers", "oauth", "proxy"};
  for (size_t index = 0; index < BT_COUNT(remote_keys); index++)
    if (json_object_get(spec, remote_keys[index]))
      return refuse(remote_keys[index], "is for a server with a `url`");
  return BT_OK;
}

bt_status bt_mcp_check_spec(const json_t *spec) {
  BT_TRY(bt_json_check_keys(spec, server_keys, BT_CONFIG));
  const char *url = bt_json_get_text(spec, "url");
  const json_t *timeout = json_object_get(spec, "timeout");
  bool has_command = json_array_size(json_object_get(spec, "command")) > 0;
  if ((has_command && url) || (!has_command && !url))
    return bt_fail(BT_CONFIG, "give the server's `command` or its `url`, and not both");
  if (url && strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
    return refuse("url", "must start with http:// or https://");
  BT_TRY(url ? check_remote(spec) : check_local(spec));
  if (json_object_size(json_object_get(spec, "oauth")) > 0)
    BT_TRY(bt_within(bt_oauth_check_settings(json_object_get(spec, "oauth")), "oauth"));
  if (timeout && (json_number_value(timeout) < 0.001 || json_number_value(timeout) > MAX_TIMEOUT_SECONDS))
    return refuse("timeout", "must be a number of seconds, up to a day");
  const char *preset = bt_json_get_text(spec, "preset");
  if (preset && !bt_preset_find(preset)) return bt_at_key(bt_preset_unknown(preset), "preset");
  BT_TRY(check_texts(spec, "env"));
  BT_TRY(check_texts(spec, "headers"));
  return check_tools(spec);
}
