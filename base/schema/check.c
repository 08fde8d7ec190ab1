/* The keywords of JSON Schema that apply subschemas, to a value or to its parts. */
#include "base/schema/checking.h"

/* A value under check. */
typedef struct {
  const json_t *value;
  const bt_path_step *at;
  const bt_resource_trail *trail;
  bool *evaluated; /* a flag for each of its parts, or NULL if no unevaluated* keyword will ask */
} subject;

static bool holds(bt_checking *check, const json_t *node, subject it);

static void write_path(bt_buffer *out, const bt_path_step *at) {
  if (!at) return;
  write_path(out, at->outer);
  if (at->key)
    bt_buffer_format(out, "%s%.80s", at->outer ? "." : "", at->key);
  else
    bt_buffer_format(out, "[%zu]", at->index + 1);
}

bt_status bt_at_path(bt_status status, const bt_path_step *at) {
  BT_AUTO_BUFFER bt_buffer path = {0};
  write_path(&path, at);
  return at ? bt_within(status, "%s", bt_buffer_string(&path)) : status;
}

bool bt_checking_refuse(bt_checking *check, const bt_path_step *at, const char *format, ...) {
  if (check->trials > 0 || bt_failed(check->fault)) return false;
  va_list arguments;
  va_start(arguments, format);
  check->fault = bt_at_path(bt_failv(BT_USAGE, format, arguments), at);
  va_end(arguments);
  return false;
}

bool bt_checking_stop(bt_checking *check, bt_status why) {
  bt_status_free(check->fault);
  check->fault = why;
  check->stopped = true;
  return false;
}

static bool passes_trial(bt_checking *check, const json_t *node, subject it) {
  check->trials++;
  bool passed = holds(check, node, it);
  check->trials--;
  return passed;
}

/* ---- The parts of a value ---- */

static bool part_holds(bt_checking *check, const json_t *node, subject it, const bt_walk *part) {
  bt_path_step step = {it.at, part->key.bytes, part->index};
  if (!holds(check, node, (subject){part->value, &step, it.trail, NULL})) return false;
  if (it.evaluated) it.evaluated[part->index] = true;
  return true;
}

static bool name_holds(bt_checking *check, const json_t *node, subject it, bt_span name) {
  json_auto_t *text = bt_json_string(name);
  if (!text) return bt_checking_stop(check, bt_out_of_memory());
  return passes_trial(check, node, (subject){text, it.at, it.trail, NULL}) ||
         bt_checking_refuse(check, it.at, "its propertyNames forbid '%.80s'", name.bytes);
}

static bool fields_hold(bt_checking *check, const json_t *node, subject it) {
  const json_t *named = json_object_get(node, "properties"), *names = json_object_get(node, "propertyNames");
  const json_t *patterned = json_object_get(node, "patternProperties");
  const json_t *others = json_object_get(node, "additionalProperties");
  for (bt_walk field = {.of = it.value}; bt_walk_next(&field);) {
    const json_t *declared = json_object_getn(named, field.key.bytes, field.key.length);
    bool covered = declared != NULL;
    if (names && !name_holds(check, names, it, field.key)) return false;
    if (declared && !part_holds(check, declared, it, &field)) return false;
    for (bt_walk rule = {.of = patterned}; bt_walk_next(&rule) && rule.key.bytes; check->steps++) {
      if (!bt_pattern_matches(check, rule.key, field.key, false)) continue;
      covered = true;
      if (!part_holds(check, rule.value, it, &field)) return false;
    }
    if (!covered && others && !part_holds(check, others, it, &field)) return false;
  }
  return true;
}

static bool dependents_hold(bt_checking *check, const json_t *dependents, subject it) {
  for (bt_walk rule = {.of = dependents}; bt_walk_next(&rule) && rule.key.bytes;)
    if (json_object_getn(it.value, rule.key.bytes, rule.key.length) && !holds(check, rule.value, it))
      return false;
  return true;
}

static bool contains_enough(bt_checking *check, const json_t *node, subject it) {
  const json_t *wanted = json_object_get(node, "contains");
  const json_t *least = json_object_get(node, "minContains"), *most = json_object_get(node, "maxContains");
  double count = 0;
  if (!wanted) return true;
  check->trials++;
  for (bt_walk item = {.of = it.value}; bt_walk_next(&item);) count += part_holds(check, wanted, it, &item);
  check->trials--;
  if (count >= (least ? json_number_value(least) : 1) && (!most || count <= json_number_value(most)))
    return true;
  return bt_checking_refuse(check, it.at, "the wrong number of its elements (%.0f) meet its `contains`",
                            count);
}

static bool items_hold(bt_checking *check, const json_t *node, subject it) {
  const json_t *first = json_object_get(node, "prefixItems"), *rest = json_object_get(node, "items");
  if (json_is_array(rest)) { /* before 2020-12 */
    first = rest;
    rest = json_object_get(node, "additionalItems");
  }
  for (bt_walk item = {.of = it.value}; bt_walk_next(&item);) {
    const json_t *rule = item.index < json_array_size(first) ? json_array_get(first, item.index) : rest;
    if (rule && !part_holds(check, rule, it, &item)) return false;
  }
  return contains_enough(check, node, it);
}

/* ---- The value itself ---- */

static size_t count_passing(bt_checking *check, const json_t *choices, subject it, size_t enough) {
  size_t passing = 0;
  for (bt_walk choice = {.of = choices}; passing < enough && bt_walk_next(&choice);)
    passing += passes_trial(check, choice.value, it);
  return passing;
}

static bool combinations_hold(bt_checking *check, const json_t *node, subject it) {
  const json_t *any = json_object_get(node, "anyOf"), *one = json_object_get(node, "oneOf");
  const json_t *forbidden = json_object_get(node, "not"), *condition = json_object_get(node, "if");
  for (bt_walk each = {.of = json_object_get(node, "allOf")}; bt_walk_next(&each);)
    if (!holds(check, each.value, it)) return false;
  if (any && count_passing(check, any, it, it.evaluated ? SIZE_MAX : 1) == 0)
    return bt_checking_refuse(check, it.at, "fits none of the alternatives of its anyOf");
  size_t fitting = one ? count_passing(check, one, it, 2) : 1;
  if (fitting != 1)
    return bt_checking_refuse(check, it.at, "fits %s of the alternatives of its oneOf",
                              fitting ? "more than one" : "none");
  if (forbidden && passes_trial(check, forbidden, (subject){it.value, it.at, it.trail, NULL}))
    return bt_checking_refuse(check, it.at, "is what its `not` forbids");
  return !condition ||
         holds(check, json_object_get(node, passes_trial(check, condition, it) ? "then" : "else"), it);
}

static bool reference_holds(bt_checking *check, const json_t *node, const char *keyword, subject it) {
  if (!json_object_get(node, keyword)) return true;
  bt_schema_reference found = bt_schema_follow(check->schema, node, keyword, it.trail);
  bt_resource_trail entered = {found.uri, it.trail};
  it.trail = &entered;
  return holds(check, found.target, it);
}

static bool keywords_hold(bt_checking *check, const json_t *node, subject it) {
  if (!reference_holds(check, node, "$ref", it)) return false;
  if (check->schema->reference_is_alone && json_object_get(node, "$ref")) return true;
  if (!bt_assertions_hold(check, node, it.value, it.at) || !reference_holds(check, node, "$dynamicRef", it) ||
      !reference_holds(check, node, "$recursiveRef", it) || !combinations_hold(check, node, it))
    return false;
  if (json_is_array(it.value)) return items_hold(check, node, it);
  return !json_is_object(it.value) ||
         (fields_hold(check, node, it) &&
          dependents_hold(check, json_object_get(node, "dependentSchemas"), it) &&
          dependents_hold(check, json_object_get(node, "dependencies"), it));
}

/* What a subschema evaluated counts for the schema round it only if the subschema holds. */
static bool holds_with_own_flags(bt_checking *check, const json_t *node, subject it,
                                 const json_t *unevaluated) {
  size_t count = json_array_size(it.value) + json_object_size(it.value);
  bool *outer = it.evaluated;
  BT_AUTO_FREE bool *own = it.evaluated = calloc(count, sizeof *own);
  if (!own) return bt_checking_stop(check, bt_out_of_memory());
  if (!keywords_hold(check, node, it)) return false;
  for (bt_walk part = {.of = it.value}; unevaluated && bt_walk_next(&part);)
    if (!own[part.index] && !part_holds(check, unevaluated, it, &part)) return false;
  for (size_t i = 0; outer && i < count; i++) outer[i] |= own[i];
  return true;
}

static bool holds(bt_checking *check, const json_t *node, subject it) {
  if (check->stopped) return false;
  if (json_is_false(node)) return bt_checking_refuse(check, it.at, "its schema allows nothing here");
  if (!json_is_object(node)) return true;
  size_t parts = json_array_size(it.value) + json_object_size(it.value);
  check->steps += 1 + parts / 8 + json_string_length(it.value) / 256;
  if (check->steps > BT_SCHEMA_MAX_STEPS || check->depth >= BT_SCHEMA_MAX_DEPTH)
    return bt_checking_stop(check, bt_fail(BT_USAGE, "its schema takes too much work to check, or refers to "
                                                     "itself without end"));
  bt_resource_trail entered = {bt_schema_resource(check->schema, node), it.trail};
  if (entered.uri) it.trail = &entered;
  const json_t *unevaluated =
      json_object_get(node, json_is_array(it.value) ? "unevaluatedItems" : "unevaluatedProperties");
  check->depth++;
  bool held = parts > 0 && (unevaluated || it.evaluated) ? holds_with_own_flags(check, node, it, unevaluated)
                                                         : keywords_hold(check, node, it);
  check->depth--;
  return held;
}

bt_status bt_schema_check(const bt_schema *schema, const json_t *value, bool long_integers,
                          const bt_path_step *at, bt_patterns *patterns) {
  bt_checking check = {.schema = schema, .long_integers = long_integers, .patterns = patterns};
  holds(&check, schema->document, (subject){value ? value : json_null(), at, NULL, NULL});
  return check.fault;
}
