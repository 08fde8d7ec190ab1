/* Likely mistakes in rules. */
#include "base/text.h"
#include "runtime/lint/lint.h"

static const char *const call_keys[] = {"tool",  "args",     "user", "labels",  "control",
                                        "label", "released", "seen", "earlier", "requester"};

/* What the gate judges besides the configuration's tools, and what labels name besides them. */
static const char *const other_calls[] = {"result", "grant"};
static const char *const other_sources[] = {"user", "input", "llm", "hidden"};

static json_t *spelling_mend(const bt_nearest *nearest, const char *otherwise) {
  return nearest->best ? bt_json_format("write %s", nearest->best) : json_string(otherwise);
}

/* The first name or pattern that the rule gives, under which a finding about it is acknowledged. */
static const char *subject_of(const bt_lint_rule *rule) {
  const json_t *tool = json_object_get(rule->keys, "tool");
  const char *name = json_string_value(json_is_array(tool) ? json_array_get(tool, 0) : tool);
  return name ? name : "*";
}

/* ---- Names of tools ---- */

static bt_status check_tool_name(bt_lint *lint, const char *pattern, const char *place, const char *user) {
  const bt_registry *registry = &lint->config->registry;
  bt_nearest nearest = {.wanted = pattern};
  for (size_t i = 0; i < registry->count; i++) {
    if (bt_wildcard_match(pattern, registry->tools[i]->contract.name)) return BT_OK;
    bt_nearest_offer(&nearest, registry->tools[i]->contract.name);
  }
  return bt_lint_report(lint,
                        (bt_finding){BT_UNKNOWN_TOOL, pattern, place,
                                     bt_json_format("%s names %s, and there is no such tool", user, pattern),
                                     spelling_mend(&nearest, "correct the name, or declare the tool")});
}

static bt_status check_subject(bt_lint *lint, const bt_lint_rule *rule, const json_t *name) {
  if (rule->word == BT_LINT_ALLOW && bt_span_is(bt_json_span(name), "grant") &&
      !bt_registry_find(&lint->config->registry, "grant"))
    return bt_lint_report(
        lint, (bt_finding){BT_UNKNOWN_TOOL, "grant", rule->place,
                           json_string("no `allow` rule matches the call that proposes an agent's grants"),
                           json_string("remove the rule: a person approves every wide grant")});
  if (!json_is_string(name) || bt_span_is(bt_json_span(name), "*") ||
      bt_is_among(bt_json_span(name), other_calls, BT_COUNT(other_calls)))
    return BT_OK;
  return check_tool_name(lint, json_string_value(name), rule->place, "the rule");
}

static bt_status check_source(bt_lint *lint, const bt_lint_rule *rule, const char *path) {
  const char *step = strstr(path, ".sources.");
  if (!step || strncmp(path, "args.", 5) == 0) return BT_OK;
  BT_AUTO_FREE char *source = NULL;
  step += strlen(".sources.");
  BT_TRY(bt_format(&source, "%s", step));
  for (char *slash = source; (slash = strchr(slash, '/'));) *slash = '.';
  if (bt_is_among(bt_span_of(source), other_sources, BT_COUNT(other_sources))) return BT_OK;
  if (!strchr(step, '.'))
    return check_tool_name(lint, source, rule->place, "the rule, among a label's sources,");
  return bt_lint_report(lint,
                        (bt_finding){BT_UNKNOWN_TOOL, source, rule->place,
                                     bt_json_format("the rule reads sources.%s, which is two steps", source),
                                     bt_json_format("write sources[\"%s\"]", source)});
}

static bt_status check_released_sources(bt_lint *lint, const bt_tool *tool) {
  const json_t *from = json_object_get(json_object_get(tool->spec, "releases"), "from");
  json_auto_t *names = json_is_string(from) ? json_pack("[O]", from) : bt_json_share(from);
  BT_AUTO_FREE char *user = NULL;
  BT_TRY(bt_format(&user, "the `releases` of %s", tool->contract.name));
  for (bt_walk name = {.of = names}; bt_walk_next(&name);)
    if (!bt_is_among(bt_json_span(name.value), other_sources, BT_COUNT(other_sources)))
      BT_TRY(check_tool_name(lint, json_string_value(name.value), NULL, user));
  return BT_OK;
}

/* ---- Names of arguments ---- */

/* It is a mistake if the rule is about some tool, and none that it is about could have that parameter. */
static bt_status check_argument(bt_lint *lint, const bt_lint_rule *rule, const char *name, json_t *reported) {
  const bt_registry *registry = &lint->config->registry;
  bt_nearest nearest = {.wanted = name};
  const char *subject = NULL;
  for (size_t i = 0; i < registry->count; i++) {
    const bt_tool *tool = registry->tools[i];
    const bt_type *params = tool->contract.params;
    if (!bt_lint_is_about(rule, tool)) continue;
    if (!bt_lint_knows_parameters(tool) || bt_type_invites_others(params) || bt_type_field(params, name))
      return BT_OK;
    for (size_t field = 0; field < params->field_count; field++)
      bt_nearest_offer(&nearest, params->fields[field].name);
    subject = subject_of(rule);
  }
  if (!subject || json_object_get(reported, name)) return BT_OK;
  BT_TRY(bt_json_set(reported, name, json_true()));
  return bt_lint_report(
      lint,
      (bt_finding){BT_UNKNOWN_ARGUMENT, subject, rule->place,
                   bt_json_format("the rule names the argument %s, which %s does not have", name, subject),
                   spelling_mend(&nearest, "use a name that `bactrian tools` lists")});
}

static bt_status check_path(bt_lint *lint, const bt_lint_rule *rule, const char *path, json_t *reported) {
  BT_AUTO_FREE char *steps = NULL;
  BT_TRY(bt_format(&steps, "%s", path));
  char *rest = steps;
  const char *key = strsep(&rest, "."), *argument = strsep(&rest, ".");
  BT_TRY(check_source(lint, rule, path));
  if (argument && !strchr(argument, '/') && (strcmp(key, "args") == 0 || strcmp(key, "labels") == 0))
    return check_argument(lint, rule, argument, reported);
  if (bt_is_among(bt_span_of(key), call_keys, BT_COUNT(call_keys))) return BT_OK;
  bt_nearest nearest = {.wanted = key};
  for (size_t i = 0; i < BT_COUNT(call_keys); i++) bt_nearest_offer(&nearest, call_keys[i]);
  return bt_lint_report(lint, (bt_finding){BT_UNKNOWN_ARGUMENT, subject_of(rule), rule->place,
                                           bt_json_format("the rule reads call.%s, which is always nil", key),
                                           spelling_mend(&nearest, "an argument is read as call.args.NAME")});
}

static bt_status check_names(bt_lint *lint, const bt_lint_rule *rule) {
  const json_t *subjects = json_object_get(rule->keys, "tool");
  json_auto_t *reported = json_object();
  BT_TRY(check_subject(lint, rule, subjects));
  for (bt_walk name = {.of = subjects}; bt_walk_next(&name);) BT_TRY(check_subject(lint, rule, name.value));
  for (bt_walk name = {.of = json_object_get(rule->keys, "free")}; bt_walk_next(&name);)
    BT_TRY(check_argument(lint, rule, json_string_value(name.value), reported));
  for (bt_walk path = {.of = rule->reads}; bt_walk_next(&path);)
    BT_TRY(check_path(lint, rule, json_string_value(path.value), reported));
  return BT_OK;
}

/* ---- What an `allow` lets through ---- */

static bool repeats_are_bounded(const bt_lint *lint, const bt_lint_rule *allow, const bt_tool *tool) {
  for (const bt_lint_rule *rule = lint->rules; rule < lint->rules + lint->rule_count; rule++)
    if ((rule->word == BT_LINT_ASK || rule->word == BT_LINT_DENY) && rule->counts &&
        bt_lint_is_about(rule, tool))
      return true;
  return allow->counts || json_object_get(tool->spec, "once");
}

static bt_status check_allow(bt_lint *lint, const bt_lint_rule *rule, const bt_tool *tool) {
  const bt_contract *contract = &tool->contract;
  if (!bt_lint_is_about(rule, tool) || !bt_lint_may_run_unasked(lint, tool)) return BT_OK;
  if (bt_effect_needs_approval(contract->effect) && !repeats_are_bounded(lint, rule, tool))
    BT_TRY(bt_lint_report(
        lint,
        (bt_finding){
            BT_UNBOUNDED_ALLOW, contract->name, rule->place,
            bt_json_format("the rule lets %s run unasked any number of times, and an outsider's data can "
                           "decide how often a loop turns",
                           contract->name),
            json_string("count or total call.earlier in its `when`, as the budget recipe does, or give "
                        "the tool a `once` key")}));
  if (!bt_json_get_flag(rule->keys, "release") || rule->conditional || contract->audience == BT_AUDIENCE_USER)
    return BT_OK;
  return bt_lint_report(
      lint, (bt_finding){
                BT_OPEN_RELEASE, contract->name, rule->place,
                bt_json_format("the rule lets any private data leave through %s unasked", contract->name),
                json_string("add a `when` that limits call.label.sources with only(), or the recipients")});
}

bt_status bt_lint_check_rules(bt_lint *lint) {
  for (bt_walk grant = {.of = lint->config->grants}; bt_walk_next(&grant);)
    BT_TRY(check_tool_name(lint, bt_json_get_text(grant.value, "tool"), "grants", "a grant"));
  for (const bt_lint_rule *rule = lint->rules; rule < lint->rules + lint->rule_count; rule++) {
    if (rule->in_project) BT_TRY(check_names(lint, rule));
    for (size_t i = 0; rule->word == BT_LINT_ALLOW && i < lint->tool_count; i++)
      BT_TRY(check_allow(lint, rule, lint->tools[i]));
  }
  for (size_t i = 0; i < lint->tool_count; i++) BT_TRY(check_released_sources(lint, lint->tools[i]));
  return BT_OK;
}
