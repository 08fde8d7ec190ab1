/* What a tool's contract takes from the rest of the configuration: groups, and the names of other tools. */
#include "base/text.h"
#include "policy/groups.h"
#include "runtime/config/config.h"

static bt_status expand_groups(const bt_config *config, json_t **names) {
  if (!json_is_array(*names)) return BT_OK;
  json_auto_t *given = bt_steal(names);
  return bt_groups_expand(config->groups, given, names);
}

static bool matches_any(const json_t *patterns, const char *name) {
  for (bt_walk pattern = {.of = patterns}; bt_walk_next(&pattern);)
    if (bt_wildcard_match(json_string_value(pattern.value), name)) return true;
  return false;
}

static bt_status list_sources(const bt_config *config, bt_contract *redactor) {
  json_auto_t *patterns = bt_steal(&redactor->releases_from);
  json_decref(bt_steal(&redactor->public_sources));
  BT_TRY(bt_json_made(json_copy(patterns), &redactor->releases_from));
  BT_TRY(bt_json_made(json_array(), &redactor->public_sources));
  for (size_t i = 0; i < config->registry.count; i++) {
    const bt_contract *source = &config->registry.tools[i]->contract;
    if (matches_any(patterns, source->name))
      BT_TRY(bt_json_append(redactor->releases_from, json_string(source->name)));
    else if (source->readers == BT_READERS_PUBLIC && !source->stores)
      BT_TRY(bt_json_append(redactor->public_sources, json_string(source->name)));
  }
  return BT_OK;
}

bt_status bt_config_resolve_tool(const bt_config *config, bt_tool *tool) {
  bt_contract *contract = &tool->contract;
  BT_TRY(expand_groups(config, &contract->reader_names));
  BT_TRY(expand_groups(config, &contract->releases_to));
  return contract->releases_from ? list_sources(config, contract) : BT_OK;
}

bt_status bt_config_resolve(bt_config *config) {
  json_array_clear(config->strict);
  for (size_t i = 0; i < config->registry.count; i++) {
    bt_tool *tool = config->registry.tools[i];
    BT_TRY(bt_config_resolve_tool(config, tool));
    if (tool->contract.strict) BT_TRY(bt_json_append(config->strict, json_string(tool->contract.name)));
  }
  return BT_OK;
}
