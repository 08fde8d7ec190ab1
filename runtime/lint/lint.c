/* Runs the checks, and sets aside the findings that the configuration acknowledges. */
#include "runtime/lint/lint.h"
#include "runtime/config/rules.h"
#include "runtime/operations.h"

#define MAX_FINDINGS 100000 /* some twenty for each of the most tools that there can be */

bool bt_lint_is_about(const bt_lint_rule *rule, const bt_tool *tool) {
  const json_t *patterns = json_object_get(rule->keys, "tool");
  return !patterns || bt_names_match(patterns, tool->contract.name);
}

bool bt_lint_may_run_unasked(const bt_lint *lint, const bt_tool *tool) {
  bool passes = !bt_effect_needs_approval(tool->contract.effect);
  for (const bt_lint_rule *rule = lint->rules; rule < lint->rules + lint->rule_count; rule++) {
    if (!bt_lint_is_about(rule, tool)) continue;
    if ((rule->word == BT_LINT_ASK || rule->word == BT_LINT_DENY) && !rule->conditional) return false;
    passes |= rule->word == BT_LINT_ALLOW;
  }
  return passes;
}

bool bt_lint_is_free(const bt_lint *lint, const bt_tool *tool, const char *parameter) {
  for (const bt_lint_rule *rule = lint->rules; rule < lint->rules + lint->rule_count; rule++)
    if (bt_json_has_text(json_object_get(rule->keys, "free"), parameter) && bt_lint_is_about(rule, tool))
      return true;
  return bt_json_has_text(tool->contract.free, parameter);
}

bool bt_lint_knows_parameters(const bt_tool *tool) {
  return tool->kind || json_object_get(tool->spec, "params");
}

/* Where the tool, or the family or server that it belongs to, is declared. Null for a host's own. */
static json_t *place_of(const bt_lint *lint, const char *tool) {
  const bt_layer *project = &lint->config->layers[BT_LAYER_PROJECT];
  for (bt_walk each = {.of = project->declarations}; bt_walk_next(&each);) {
    bt_span name = bt_json_span(json_object_get(each.value, "name"));
    if (!bt_span_is(bt_json_span(json_object_get(each.value, "word")), "group") &&
        strncmp(tool, name.bytes, name.length) == 0 && (!tool[name.length] || tool[name.length] == '.'))
      return bt_json_format("%s:%lld", project->source.name,
                            json_integer_value(json_object_get(each.value, "line")));
  }
  return json_null();
}

bt_status bt_lint_report(bt_lint *lint, bt_finding finding) {
  json_t *place = finding.place ? bt_json_string(bt_span_of(finding.place)) : place_of(lint, finding.tool);
  BT_TRY(bt_json_append(lint->findings,
                        json_pack("{s:s,s:o,s:o,s:o,s:o}", "finding", bt_finding_name(finding.kind), "tool",
                                  bt_json_string(bt_span_of(finding.tool)), "place", place, "message",
                                  finding.message, "mend", finding.mend)));
  return json_array_size(lint->findings) > MAX_FINDINGS
             ? bt_fail(BT_LIMIT, "there are more than %d findings", MAX_FINDINGS)
             : BT_OK;
}

/* Gives each finding that it covers its `why`. One that covers none is worth a warning. */
static bt_status apply_acknowledgement(const bt_lint *lint, const json_t *declaration, json_t *warnings) {
  const json_t *keys = json_object_get(declaration, "spec");
  bool used = false;
  for (bt_walk each = {.of = lint->findings}; bt_walk_next(&each);) {
    if (!json_equal(json_object_get(each.value, "finding"), json_object_get(keys, "finding")) ||
        !bt_names_match(json_object_get(keys, "tool"),
                        bt_json_span(json_object_get(each.value, "tool")).bytes))
      continue;
    used = true;
    BT_TRY(bt_json_set(each.value, "why", json_deep_copy(json_object_get(keys, "why"))));
  }
  return used ? BT_OK
              : bt_json_append(warnings,
                               bt_json_format("the acknowledgement on line %lld matches no finding",
                                              json_integer_value(json_object_get(declaration, "line"))));
}

static bt_status conclude(const bt_lint *lint, json_t **out) {
  json_auto_t *open = json_array(), *acknowledged = json_array(), *flows = NULL, *filled = NULL;
  json_auto_t *warnings = json_deep_copy(lint->config->registry.warnings);
  for (bt_walk each = {.of = lint->config->layers[BT_LAYER_PROJECT].declarations}; bt_walk_next(&each);)
    if (bt_span_is(bt_json_span(json_object_get(each.value, "word")), "acknowledge"))
      BT_TRY(apply_acknowledgement(lint, each.value, warnings));
  for (bt_walk each = {.of = lint->findings}; bt_walk_next(&each);)
    BT_TRY(bt_json_append(json_object_get(each.value, "why") ? acknowledged : open, json_incref(each.value)));
  BT_TRY(bt_lint_list_flows(lint, &flows));
  BT_TRY(bt_lint_list_free(lint, &filled));
  return bt_json_made(json_pack("{s:O,s:O,s:O,s:O,s:O}", "flows", flows, "free", filled, "findings", open,
                                "acknowledged", acknowledged, "warnings", warnings),
                      out);
}

static void lint_clear(bt_lint *lint) {
  for (size_t i = 0; i < lint->rule_count; i++) {
    free(lint->rules[i].place);
    json_decref(lint->rules[i].reads);
    json_decref(lint->rules[i].words);
    json_decref(lint->rules[i].strings);
  }
  free(lint->rules);
  free(lint->tools);
  json_decref(lint->findings);
}

bt_status bt_lint_configuration(bt_engine *engine, const json_t *arguments, json_t **out) {
  (void)arguments;
  const bt_registry *registry = &engine->config.registry;
  BT_AUTO(lint_clear) bt_lint lint = {.config = &engine->config, .findings = json_array()};
  lint.tools = calloc(registry->count + 1, sizeof *lint.tools);
  if (!lint.tools || !lint.findings) return bt_out_of_memory();
  for (size_t i = 0; i < registry->count; i++)
    if (!registry->tools[i]->internal) lint.tools[lint.tool_count++] = registry->tools[i];
  BT_TRY(bt_lint_read_rules(&lint));
  BT_TRY(bt_lint_check_tools(&lint));
  BT_TRY(bt_lint_check_rules(&lint));
  BT_TRY(bt_lint_try_rules(&lint));
  return conclude(&lint, out);
}
