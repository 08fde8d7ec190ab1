#include "tools/mcp/lock.h"

#include "base/system.h"
#include "tools/mcp/names.h"

#define LOCK_VERSION 1

static bt_status check_servers(json_t *servers) {
  if (!json_is_object(servers)) return bt_fail(BT_CONFIG, "`servers` must be an object");
  for (bt_walk pins = {.object = servers}; bt_walk_next(&pins);) {
    if (!json_is_object(pins.value))
      return bt_fail(BT_CONFIG, "the entry for %s must be an object", pins.key.bytes);
    for (bt_walk definition = {.object = pins.value}; bt_walk_next(&definition);)
      if (!bt_mcp_is_identifier(definition.key.bytes) || !bt_json_get_text(definition.value, "name"))
        return bt_fail(BT_CONFIG, "%s.%s is not a tool's definition", pins.key.bytes, definition.key.bytes);
  }
  return BT_OK;
}

static bt_status read_servers(const char *path, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = BT_MCP_MAX_LOCK};
  json_auto_t *lock = NULL;
  BT_TRY(bt_file_read(path, &text));
  BT_TRY(bt_json_parse(bt_buffer_span(&text), &lock));
  if (json_integer_value(json_object_get(lock, "version")) != LOCK_VERSION)
    return bt_fail(BT_CONFIG, "its version is not %d, so it may need a newer Bactrian", LOCK_VERSION);
  BT_TRY(check_servers(json_object_get(lock, "servers")));
  const json_t *packages = json_object_get(lock, "packages");
  if (packages && !json_is_object(packages)) return bt_fail(BT_CONFIG, "`packages` must be an object");
  return bt_json_made(json_pack("{sO so}", "servers", json_object_get(lock, "servers"), "packages",
                                packages ? bt_json_share(packages) : json_object()),
                      out);
}

bt_status bt_mcp_lock_read(const char *path, json_t **out) {
  if (!path || (access(path, F_OK) != 0 && errno == ENOENT))
    return bt_json_made(json_pack("{s{} s{}}", "servers", "packages"), out);
  return bt_as_kind(bt_within(read_servers(path, out),
                              "%s cannot be used (mend it, or delete it and run `bactrian trust`)", path),
                    BT_CONFIG);
}

bt_status bt_mcp_lock_write(const char *path, const json_t *locked) {
  const json_t *packages = json_object_get(locked, "packages");
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = BT_MCP_MAX_LOCK};
  json_auto_t *lock =
      json_pack("{si sO? sO*}", "version", LOCK_VERSION, "servers", json_object_get(locked, "servers"),
                "packages", json_object_size(packages) > 0 ? packages : NULL);
  if (!lock) return bt_out_of_memory();
  BT_TRY(check_servers(json_object_get(lock, "servers")));
  bt_json_write(&text, lock, BT_JSON_PRETTY | BT_JSON_ESCAPED);
  bt_buffer_char(&text, '\n');
  BT_TRY(bt_within(bt_buffer_check(&text), "the tool definitions"));
  return bt_file_replace(path, bt_buffer_span(&text), 0644);
}

/* Pins a new tool under a name that no tool has, or had when it was last accepted. */
static bt_status pin_new(json_t *pins, const json_t *earlier, const char *original, json_t *definition) {
  BT_AUTO_FREE char *stem = NULL;
  BT_TRY(bt_mcp_identifier(original, &stem));
  for (int number = 1;; number++) {
    BT_AUTO_FREE char *name = NULL;
    BT_TRY(number == 1 ? bt_format(&name, "%s", stem)
                       : bt_format(&name, "%.*s_%d", BT_MCP_MAX_STEM, stem, number));
    if (!json_object_get(pins, name) && !json_object_get(earlier, name))
      return bt_json_set(pins, name, json_incref(definition));
  }
}

bt_status bt_mcp_pin(const json_t *live, const json_t *earlier, json_t **out) {
  json_auto_t *pins = json_object(), *unpinned = json_copy((json_t *)live);
  if (!pins || !unpinned) return bt_out_of_memory();
  for (bt_walk definition = {.object = earlier}; bt_walk_next(&definition);) {
    const char *original = bt_json_get_text(definition.value, "name");
    if (!json_object_get(unpinned, original)) continue;
    BT_TRY(bt_json_set(pins, definition.key.bytes, json_incref(json_object_get(unpinned, original))));
    json_object_del(unpinned, original);
  }
  /* A name that needs no change has the first claim to itself. */
  for (bt_walk definition = {.object = unpinned}; bt_walk_next(&definition);)
    if (bt_mcp_is_identifier(definition.key.bytes))
      BT_TRY(pin_new(pins, earlier, definition.key.bytes, definition.value));
  for (bt_walk definition = {.object = unpinned}; bt_walk_next(&definition);)
    if (!bt_mcp_is_identifier(definition.key.bytes))
      BT_TRY(pin_new(pins, earlier, definition.key.bytes, definition.value));
  return bt_json_made(bt_steal(&pins), out);
}
