#include "runtime/config/rules.h"
#include "base/text.h"

bool bt_names_match(const json_t *patterns, const char *name) {
  if (json_is_string(patterns)) return bt_wildcard_match(json_string_value(patterns), name);
  for (bt_walk pattern = {.of = patterns}; bt_walk_next(&pattern);)
    if (bt_names_match(pattern.value, name)) return true;
  return false;
}

const json_t *bt_rule_about(const json_t *declaration, const char *tool) {
  if (!bt_json_get_flag(declaration, "rule")) return NULL;
  const json_t *rule = json_object_get(declaration, "spec"), *patterns = json_object_get(rule, "tool");
  return !patterns || bt_names_match(patterns, tool) ? rule : NULL;
}

bool bt_rule_is(const json_t *declaration, const char *word) {
  return bt_span_is(bt_json_span(json_object_get(declaration, "word")), word);
}

bt_status bt_rule_add_freed(const json_t *rule, json_t **freed) {
  if (json_array_size(json_object_get(rule, "free")) == 0) return BT_OK;
  if (!*freed) BT_TRY(bt_json_made(json_array(), freed));
  for (bt_walk name = {.list = json_object_get(rule, "free")}; bt_walk_next(&name);)
    BT_TRY(bt_json_append(*freed, json_deep_copy(name.value)));
  return BT_OK;
}

static void widen(bt_rule_reach *reach, const json_t *rule) {
  if (*reach == BT_RULE_ALWAYS) return;
  *reach = json_object_get(rule, "when") ? BT_RULE_SOMETIMES : BT_RULE_ALWAYS;
}

/* An `isolate` rule denies a tool that cannot be isolated. */
static bt_rule_reach *reach_for(const json_t *declaration, bt_rule_summary *summary) {
  if (bt_rule_is(declaration, "allow")) return &summary->allow;
  return bt_rule_is(declaration, "ask") ? &summary->ask : &summary->deny;
}

bt_status bt_rules_summarise(const bt_config *config, const bt_tool *tool, bt_rule_summary *out) {
  json_auto_t *freed = NULL;
  /* Neither a screen nor a stricter contract for some arguments can be foreseen. */
  bool may_ask = config->screen == BT_SCREEN_ASKS || tool->kind->contract_for;
  *out = (bt_rule_summary){.ask = may_ask ? BT_RULE_SOMETIMES : BT_RULE_NONE};
  for (int layer = 0; layer < BT_LAYER_COUNT; layer++) {
    for (bt_walk each = {.of = config->layers[layer].rules}; bt_walk_next(&each);) {
      const json_t *rule = bt_rule_about(each.value, tool->contract.name);
      if (!rule || (bt_rule_is(each.value, "isolate") && tool->kind->isolates)) continue;
      widen(reach_for(each.value, out), rule);
      if (bt_json_get_flag(rule, "release")) widen(&out->release, rule);
      BT_TRY(bt_rule_add_freed(rule, &freed));
    }
  }
  out->freed = bt_steal(&freed);
  return BT_OK;
}

static bt_status warn_if_unknown(bt_config *config, const json_t *declaration, const char *name) {
  if (!name || strchr(name, '*') || strcmp(name, BT_RESULT_TOOL) == 0 || strcmp(name, BT_GRANT_TOOL) == 0 ||
      bt_registry_find(&config->registry, name))
    return BT_OK;
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < config->registry.count; i++)
    bt_nearest_offer(&nearest, config->registry.tools[i]->contract.name);
  return bt_json_append(config->registry.warnings,
                        bt_json_format("the rule on line %lld is about '%s', which is no tool%s%s",
                                       json_integer_value(json_object_get(declaration, "line")), name,
                                       nearest.best ? "; the nearest is " : "",
                                       nearest.best ? nearest.best : ""));
}

bt_status bt_rules_warn_of_unknown_tools(bt_config *config) {
  for (bt_walk each = {.of = config->layers[BT_LAYER_PROJECT].declarations}; bt_walk_next(&each);) {
    if (!bt_json_get_flag(each.value, "rule")) continue;
    const json_t *names = json_object_get(json_object_get(each.value, "spec"), "tool");
    BT_TRY(warn_if_unknown(config, each.value, json_string_value(names)));
    for (bt_walk name = {.of = names}; bt_walk_next(&name);)
      BT_TRY(warn_if_unknown(config, each.value, json_string_value(name.value)));
  }
  return BT_OK;
}
