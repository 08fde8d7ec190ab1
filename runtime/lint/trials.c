/* Tries each rule's `when` on made-up calls, to find one that fails when an argument is left out.
 *
 * A made-up value can make a sound rule fail. So a failure counts only if the rule does not fail on the same
 * call with the argument in it. */
#include "runtime/lint/lint.h"

#define SAMPLES 48 /* calls of one tool, to take a rule down its different branches */
/* These keep lint quick. What lies past them is not tried. */
#define MAX_TRIALS 5000   /* of one rule */
#define MAX_PARAMETERS 64 /* in one rule */
#define TRIAL_STEPS 100000
#define MAX_SAMPLE_DEPTH 6 /* of tables in an argument */
#define MAX_SAMPLE_PARTS 500

typedef struct {
  bt_lint *lint;
  const bt_lint_rule *rule;
  bt_script *script;
  int trials_left;
  json_t *reported;                           /* the set of the rule's arguments that have a finding */
  const bt_field *parameters[MAX_PARAMETERS]; /* that it mentions, of any of its tools */
  size_t parameter_count;
  /* The call in hand. */
  const bt_tool *tool;
  json_t *args;
  uint32_t chance;
  size_t parts;
} trial;

/* ---- Making up arguments ---- */

/* A fixed sequence, so that lint gives the same answer every time. */
static size_t pick(trial *at, size_t count) {
  at->chance = at->chance * 1664525 + 1013904223;
  return at->chance / 65536 % count;
}

/* Half the time it is one of the rule's own strings, which a comparison is likely to want. */
static json_t *sample_text(trial *at, const char *usual) {
  const json_t *strings = at->rule->strings;
  if (json_array_size(strings) == 0 || pick(at, 2) == 0) return json_string(usual);
  return bt_json_share(json_array_get(strings, pick(at, json_array_size(strings))));
}

static json_t *sample(trial *at, const bt_type *type, int depth);

static json_t *sample_record(trial *at, const bt_type *type, int depth) {
  json_auto_t *record = json_object();
  for (size_t i = 0; i < type->field_count; i++)
    if (json_object_set_new(record, type->fields[i].name, sample(at, type->fields[i].type, depth + 1)))
      return NULL;
  return bt_steal(&record);
}

/* A value of the type, with every optional part in it. NULL when out of memory. */
static json_t *sample(trial *at, const bt_type *type, int depth) {
  static const json_int_t numbers[] = {0, 1, 1000000000};
  if (!type) return sample_text(at, "text");
  if (depth > MAX_SAMPLE_DEPTH || ++at->parts > MAX_SAMPLE_PARTS) return json_null();
  switch (type->kind) {
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER: return json_integer(numbers[pick(at, BT_COUNT(numbers))]);
  case BT_TYPE_BOOLEAN: return json_boolean(pick(at, 2));
  case BT_TYPE_EMAIL: return sample_text(at, "someone@example.com");
  case BT_TYPE_URL: return sample_text(at, "https://example.com/page");
  case BT_TYPE_DATE: return sample_text(at, "2025-01-31");
  case BT_TYPE_DATETIME: return sample_text(at, "2025-01-31T12:00:00Z");
  case BT_TYPE_LIST: return json_pack("[o]", sample(at, type->element, depth + 1));
  case BT_TYPE_MAP: return json_pack("{s:o}", "key", sample(at, type->element, depth + 1));
  case BT_TYPE_RECORD: return sample_record(at, type, depth);
  case BT_TYPE_ONEOF:
    if (json_array_size(type->options) == 0) return json_null();
    return json_deep_copy(json_array_get(type->options, pick(at, json_array_size(type->options))));
  case BT_TYPE_UNION:
    if (type->field_count == 0) return json_null();
    return sample(at, type->fields[pick(at, type->field_count)].type, depth + 1);
  default: return sample_text(at, "text");
  }
}

/* ---- Trying the rule ---- */

static bt_status describe_call(const trial *at, json_t **out) {
  json_auto_t *label =
      json_pack("{s:s,s:{s:b},s:s}", "trust", "trusted", "sources", "user", true, "readers", "public");
  json_auto_t *labels = json_object();
  for (bt_walk argument = {.object = at->args}; bt_walk_next(&argument);)
    BT_TRY(bt_json_set(labels, argument.key.bytes, json_incref(label)));
  return bt_json_made(json_pack("{s:s,s:O,s:s,s:s,s:O,s:O,s:O,s:O,s:b}", "tool", at->tool->contract.name,
                                "args", at->args, "user", "user@example.com", "requester",
                                "requester@example.com", "labels", labels, "control", label, "label", label,
                                "seen", label, "released", false),
                      out);
}

/* *error is what the rule raised on the call in hand, or NULL. */
static bt_status try_rule(trial *at, char **error) {
  json_auto_t *call = NULL, *earlier = NULL;
  BT_TRY(describe_call(at, &call));
  BT_TRY(bt_json_made(json_array(), &earlier));
  const json_t *declaration = json_array_get(bt_script_declarations(at->script), at->rule->index);
  const json_t *when = json_object_get(json_object_get(declaration, "spec"), "when");
  bool matches;
  at->trials_left--;
  bt_status failure =
      bt_script_test(at->script, when, call, earlier, (bt_script_budget){.steps = TRIAL_STEPS}, &matches);
  if (!bt_failed(failure) || failure.error->kind != BT_TOOL) return failure;
  bt_status status = bt_format(error, "%s", failure.error->message);
  bt_status_free(failure);
  return status;
}

/* Tries the rule with and without `value` as the field `name` of `record`, which lacks it before and after.
 */
static bt_status try_without(trial *at, json_t *record, const char *name, json_t *value) {
  BT_AUTO_FREE char *without = NULL, *with = NULL;
  if (at->trials_left <= 0 || json_object_get(at->reported, name)) return BT_OK;
  BT_TRY(try_rule(at, &without));
  if (!without || !strstr(without, "nil")) return BT_OK; /* it may raise an error on purpose */
  BT_TRY(bt_json_set(record, name, json_incref(value)));
  BT_TRY(try_rule(at, &with));
  json_object_del(record, name);
  if (with) return BT_OK;
  BT_TRY(bt_json_set(at->reported, name, json_true()));
  const char *tool = at->tool->contract.name;
  return bt_lint_report(
      at->lint,
      (bt_finding){BT_FAILS_ON_NIL, tool, at->rule->place,
                   bt_json_format("the rule fails on a call of %s without %s, and so denies it (%s)", tool,
                                  name, without),
                   bt_json_format("test %s for nil before using it", name)});
}

static bool is_mentioned(const trial *at, const char *name) { return json_object_get(at->rule->words, name); }

/* The runtime fills in a default before any rule sees the call. */
static bool may_be_nil(const bt_type *type) {
  return type->optional && (!type->fallback || json_is_null(type->fallback));
}

static bt_status try_optional_parts(trial *at, const bt_type *type, json_t *value) {
  if (type && type->kind == BT_TYPE_LIST)
    return try_optional_parts(at, type->element, json_array_get(value, 0));
  if (!type || type->kind != BT_TYPE_RECORD) return BT_OK;
  for (size_t i = 0; i < type->field_count; i++) {
    const bt_field *field = &type->fields[i];
    json_auto_t *part = json_incref(json_object_get(value, field->name));
    if (!part || !is_mentioned(at, field->name)) continue;
    BT_TRY(try_optional_parts(at, field->type, part));
    if (!may_be_nil(field->type)) continue;
    json_object_del(value, field->name);
    BT_TRY(try_without(at, value, field->name, part));
    BT_TRY(bt_json_set(value, field->name, json_incref(part)));
  }
  return BT_OK;
}

/* A rule about several tools may read an argument that only some of them have. */
static bt_status try_parameters_of_others(trial *at) {
  for (size_t i = 0; i < at->parameter_count; i++) {
    const bt_field *other = at->parameters[i];
    if (bt_type_field(at->tool->contract.params, other->name)) continue;
    json_auto_t *value = NULL;
    BT_TRY(bt_json_made(sample(at, other->type, 1), &value));
    BT_TRY(try_without(at, at->args, other->name, value));
  }
  return BT_OK;
}

static bt_status try_sample(trial *at) {
  json_auto_t *args = NULL;
  at->parts = 0;
  BT_TRY(bt_json_made(sample_record(at, at->tool->contract.params, 0), &args));
  at->args = args;
  BT_TRY(try_optional_parts(at, at->tool->contract.params, args));
  return try_parameters_of_others(at);
}

static bool is_subject(const trial *at, const bt_tool *tool) {
  return bt_lint_is_about(at->rule, tool) && bt_lint_knows_parameters(tool);
}

static bool lists(const trial *at, const char *name) {
  for (size_t i = 0; i < at->parameter_count; i++)
    if (strcmp(at->parameters[i]->name, name) == 0) return true;
  return false;
}

static void find_parameters(trial *at) {
  for (size_t i = 0; i < at->lint->tool_count; i++) {
    if (!is_subject(at, at->lint->tools[i])) continue;
    const bt_type *params = at->lint->tools[i]->contract.params;
    for (size_t place = 0; place < params->field_count && at->parameter_count < MAX_PARAMETERS; place++) {
      const bt_field *field = &params->fields[place];
      if (is_mentioned(at, field->name) && !lists(at, field->name))
        at->parameters[at->parameter_count++] = field;
    }
  }
}

static bt_status try_on_its_tools(bt_lint *lint, const bt_lint_rule *rule, bt_script *script) {
  json_auto_t *reported = NULL;
  BT_TRY(bt_json_made(json_object(), &reported));
  trial at = {lint, rule, script, MAX_TRIALS, .reported = reported};
  find_parameters(&at);
  for (int round = 0; at.parameter_count > 0 && round < SAMPLES; round++) {
    for (size_t i = 0; at.trials_left > 0 && i < lint->tool_count; i++) {
      at.tool = lint->tools[i];
      if (is_subject(&at, at.tool)) BT_TRY(try_sample(&at));
    }
  }
  return BT_OK;
}

static void script_free_at(bt_script **script) { bt_script_free(*script); }

bt_status bt_lint_try_rules(bt_lint *lint) {
  BT_AUTO(script_free_at) bt_script *script = NULL;
  for (const bt_lint_rule *rule = lint->rules; rule < lint->rules + lint->rule_count; rule++) {
    if (!rule->in_project || !rule->conditional) continue;
    if (!script) BT_TRY(bt_config_script(lint->config, BT_LAYER_PROJECT, &script));
    BT_TRY(try_on_its_tools(lint, rule, script));
  }
  return BT_OK;
}
