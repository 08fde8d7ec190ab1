/* Reads a JSON Schema as a type.
 *
 * The type is a view of the schema: what the planner is shown, and what the checker and the conversions use.
 * It may be wider than the schema, as for a recursive $ref. The outermost type keeps the schema itself, which
 * has the last word on every value. */
#include "base/type_build.h"

/* The keywords that are kept as a type's `bounds`. */
static const char *const bound_names[] = {
    "minimum",   "maximum",     "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength",   "pattern",          "format",           "minItems",
    "maxItems",  "uniqueItems", "minProperties",    "maxProperties"};

enum {
  STRING = 1,
  INTEGER = 2,
  FRACTION = 4,
  BOOLEAN = 8,
  LIST = 16,
  RECORD = 32,
  NOTHING = 64,
  ANYTHING = 127
};
static const struct {
  const char *name;
  unsigned values;
  bt_type_kind kind;
} type_names[] = {{"string", STRING, BT_TYPE_STRING},    {"number", INTEGER | FRACTION, BT_TYPE_NUMBER},
                  {"integer", INTEGER, BT_TYPE_INTEGER}, {"boolean", BOOLEAN, BT_TYPE_BOOLEAN},
                  {"array", LIST, BT_TYPE_LIST},         {"object", RECORD, BT_TYPE_RECORD},
                  {"null", NOTHING, BT_TYPE_ANY}};

/* The subschemas that all apply to one value, with each $ref and allOf opened. */
typedef struct conjunction {
  const bt_schema *schema;
  bt_type_budget *budget;
  json_t *nodes;
  size_t first_open;               /* the anyOf and oneOf of the nodes before this one are already chosen */
  const struct conjunction *outer; /* for the value that holds this one */
} conjunction;

static bt_status read_all(const conjunction *all, bt_type **out);

static void conjunction_free(conjunction *all) { json_decref(all->nodes); }

static conjunction inside(const conjunction *outer) {
  return (conjunction){outer->schema, outer->budget, json_array(), 0, outer};
}

/* About the bytes of `json`, down to `levels` below it. */
static size_t weigh(const json_t *json, int levels) {
  size_t bytes = sizeof(void *) + json_string_length(json);
  for (bt_walk part = {.of = json}; levels > 0 && bt_walk_next(&part);)
    bytes += part.key.length + weigh(part.value, levels - 1);
  return bytes;
}

static bt_status spend(const conjunction *all, size_t bytes) {
  all->budget->bytes += bytes;
  if (all->budget->bytes <= BT_TYPE_MAX_BYTES) return BT_OK;
  return bt_fail(BT_USAGE, "a schema has more than %d bytes, with every $ref expanded", BT_TYPE_MAX_BYTES);
}

static bool is_being_read(const conjunction *all, const json_t *node) {
  for (; all; all = all->outer)
    for (bt_walk known = {.of = all->nodes}; bt_walk_next(&known);)
      if (known.value == node) return true;
  return false;
}

static bt_status add_node(conjunction *all, const json_t *node, int depth) {
  if (!json_is_object(node) || depth > BT_TYPE_MAX_DEPTH) return BT_OK;
  BT_TRY(spend(all, weigh(node, 2) + json_array_size(all->nodes)));
  const json_t *target = bt_schema_target(all->schema, node);
  bool only_refers = all->schema->reference_is_alone && json_object_get(node, "$ref");
  /* Its words for the planner still count. */
  BT_TRY(bt_json_append(all->nodes, only_refers ? json_pack("{sO* sO*}", "description",
                                                            json_object_get(node, "description"), "default",
                                                            json_object_get(node, "default"))
                                                : bt_json_share(node)));
  if (!is_being_read(all, target)) BT_TRY(add_node(all, target, depth + 1));
  for (bt_walk part = {.of = json_object_get(node, "allOf")}; !only_refers && bt_walk_next(&part);)
    BT_TRY(add_node(all, part.value, depth + 1));
  return BT_OK;
}

/* The first value that any of them gives `keyword`. */
static const json_t *find(const conjunction *all, const char *keyword) {
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);)
    if (json_object_get(node.value, keyword)) return json_object_get(node.value, keyword);
  return NULL;
}

static bt_status read_part(const conjunction *outer, const json_t *node, bt_type **out) {
  BT_AUTO(conjunction_free) conjunction part = inside(outer);
  BT_TRY(add_node(&part, node, 0));
  return read_all(&part, out);
}

/* Adds a place for one more alternative to *type, which becomes a union if it is not one. */
static bt_status widen(bt_type_budget *budget, bt_type **type, bt_type ***slot) {
  *slot = type;
  if (!*type) return BT_OK;
  if ((*type)->kind != BT_TYPE_UNION) {
    BT_AUTO(bt_type_free_at) bt_type *first = bt_steal(type);
    BT_TRY(bt_type_new(budget, type));
    (*type)->kind = BT_TYPE_UNION;
    BT_TRY(bt_type_add_field(*type, "", slot));
    **slot = bt_steal(&first);
  }
  return bt_type_add_field(*type, "", slot);
}

static void settle_union(bt_type *type) {
  for (size_t i = 0; type->kind == BT_TYPE_UNION && i < type->field_count; i++)
    type->optional |= type->fields[i].type->optional;
}

/* ---- Objects and arrays ---- */

static bool is_required(const conjunction *all, const char *name) {
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);)
    if (bt_json_has_text(json_object_get(node.value, "required"), name)) return true;
  return false;
}

static bt_status read_field(const conjunction *all, const char *name, bt_type *record) {
  BT_AUTO(conjunction_free) conjunction field = inside(all);
  bt_type **slot;
  if (!name || bt_type_field(record, name)) return BT_OK;
  BT_TRY(spend(all, json_array_size(all->nodes) + record->field_count / 4));
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);)
    BT_TRY(add_node(&field, json_object_get(json_object_get(node.value, "properties"), name), 0));
  BT_TRY(bt_type_add_field(record, name, &slot));
  BT_TRY(read_all(&field, slot));
  bt_type *type = *slot;
  bool required = is_required(all, name);
  type->null_if_absent = required && type->optional;
  type->refuses_null = !type->optional && type->kind != BT_TYPE_ANY;
  type->optional |= !required;
  return BT_OK;
}

/* The fields that only some alternatives declare. `known` is the number that all of them share. */
static bt_status add_fields_of(const conjunction *all, const json_t *alternative, size_t known,
                               bt_type *record) {
  BT_AUTO(bt_type_free_at) bt_type *other = NULL;
  BT_TRY(read_part(all, alternative, &other));
  for (size_t i = 0; other->kind == BT_TYPE_RECORD && i < other->field_count; i++) {
    bt_field *field = &other->fields[i];
    size_t place = 0;
    bt_type **slot;
    while (place < record->field_count && strcmp(record->fields[place].name, field->name) != 0) place++;
    BT_TRY(spend(all, place / 4));
    if (place < known) continue;
    if (place == record->field_count) BT_TRY(bt_type_add_field(record, field->name, &slot));
    BT_TRY(widen(all->budget, &record->fields[place].type, &slot));
    *slot = bt_steal(&field->type);
    bt_type *merged = record->fields[place].type;
    merged->optional = merged->is_hint = true;
    merged->null_if_absent = false;
    (*slot)->is_hint = true;
    json_decref(bt_steal(&(*slot)->fallback)); /* It holds for one alternative alone. */
  }
  return BT_OK;
}

static bt_status add_alternatives_fields(const conjunction *all, bt_type *record) {
  static const char *const lists[] = {"anyOf", "oneOf", "dependentSchemas"}, *const singles[] = {"then",
                                                                                                 "else"};
  size_t known = record->field_count;
  for (size_t index = all->first_open; index < json_array_size(all->nodes); index++) {
    const json_t *node = json_array_get(all->nodes, index);
    for (size_t i = 0; i < BT_COUNT(lists); i++)
      for (bt_walk each = {.of = json_object_get(node, lists[i])}; bt_walk_next(&each);)
        BT_TRY(add_fields_of(all, each.value, known, record));
    for (size_t i = 0; i < BT_COUNT(singles); i++)
      if (json_object_get(node, singles[i]))
        BT_TRY(add_fields_of(all, json_object_get(node, singles[i]), known, record));
  }
  return BT_OK;
}

static bt_status read_other_fields(const conjunction *all, bt_type *record) {
  BT_AUTO(conjunction_free) conjunction others = inside(all);
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);) {
    const json_t *rule = json_object_get(node.value, "additionalProperties");
    if (json_object_size(json_object_get(node.value, "patternProperties")) > 0) continue;
    if (json_is_false(rule)) return BT_OK;
    BT_TRY(add_node(&others, rule, 0));
  }
  record->open_by_default =
      find(all, "properties") && !find(all, "additionalProperties") && !find(all, "patternProperties");
  if (record->field_count == 0) record->kind = BT_TYPE_MAP;
  return read_all(&others, &record->element);
}

static bt_status read_object(const conjunction *all, bt_type *record) {
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);)
    for (bt_walk field = {.of = json_object_get(node.value, "properties")}; bt_walk_next(&field);)
      BT_TRY(read_field(all, field.key.bytes, record));
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);)
    for (bt_walk name = {.of = json_object_get(node.value, "required")}; bt_walk_next(&name);)
      BT_TRY(read_field(all, json_string_value(name.value), record));
  BT_TRY(add_alternatives_fields(all, record));
  return read_other_fields(all, record);
}

/* A tuple is shown as a list of whatever any of its places holds. */
static bt_status read_tuple(const conjunction *all, const json_t *first, const json_t *rest, bt_type *list) {
  bt_type **slot;
  const json_t *most = find(all, "maxItems");
  bool ends = json_is_false(rest) || (most && json_number_value(most) <= (double)json_array_size(first));
  for (size_t i = 0; i < json_array_size(first) + !ends; i++) {
    BT_TRY(widen(all->budget, &list->element, &slot));
    BT_TRY(read_part(all, i < json_array_size(first) ? json_array_get(first, i) : rest, slot));
  }
  settle_union(list->element);
  return BT_OK;
}

static bt_status read_array(const conjunction *all, bt_type *list) {
  BT_AUTO(conjunction_free) conjunction items = inside(all);
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);) {
    const json_t *first = json_object_get(node.value, "prefixItems"),
                 *rest = json_object_get(node.value, "items");
    if (json_array_size(first) > 0) return read_tuple(all, first, rest, list);
    if (json_array_size(rest) > 0)
      return read_tuple(all, rest, json_object_get(node.value, "additionalItems"), list);
    BT_TRY(add_node(&items, rest, 0));
  }
  return read_all(&items, &list->element);
}

/* ---- Any value ---- */

static unsigned values_named(const json_t *name) {
  for (size_t i = 0; i < BT_COUNT(type_names); i++)
    if (bt_span_is(bt_json_span(name), type_names[i].name)) return type_names[i].values;
  return ANYTHING;
}

static unsigned values_allowed(const conjunction *all) {
  unsigned allowed = ANYTHING;
  for (bt_walk node = {.of = all->nodes}; bt_walk_next(&node);) {
    const json_t *named = json_object_get(node.value, "type");
    unsigned own = json_is_array(named) ? 0 : values_named(named);
    for (bt_walk name = {.of = named}; bt_walk_next(&name);) own |= values_named(name.value);
    allowed &= bt_json_get_flag(node.value, "nullable") ? own | NOTHING : own;
  }
  return allowed;
}

static void read_format(const char *format, bt_type *type) {
  if (!format) return;
  for (const bt_named_type *named = bt_named_types; named->name; named++)
    if (named->format && strcmp(format, named->format) == 0) type->kind = named->kind;
  if (strcmp(format, "iri") == 0) type->kind = BT_TYPE_URL;
}

static bt_status read_bounds(const conjunction *all, bt_type *type) {
  for (size_t i = 0; i < BT_COUNT(bound_names); i++) {
    const json_t *bound = find(all, bound_names[i]);
    if (!bound) continue;
    if (!type->bounds) BT_TRY(bt_json_made(json_object(), &type->bounds));
    BT_TRY(bt_json_set(type->bounds, bound_names[i], bt_json_share(bound)));
  }
  return BT_OK;
}

static bt_status read_kind(const conjunction *all, bt_type_kind kind, bt_type **out) {
  BT_TRY(bt_type_new(all->budget, out));
  bt_type *type = *out;
  type->kind = kind;
  BT_TRY(read_bounds(all, type));
  if (kind == BT_TYPE_STRING) read_format(json_string_value(find(all, "format")), type);
  if (kind == BT_TYPE_LIST) return read_array(all, type);
  return kind == BT_TYPE_RECORD ? read_object(all, type) : BT_OK;
}

static bt_status read_kinds(const conjunction *all, unsigned allowed, bt_type **out) {
  if (allowed == ANYTHING) {
    bool has_fields = find(all, "properties") != NULL;
    BT_TRY(read_kind(all, has_fields ? BT_TYPE_RECORD : BT_TYPE_ANY, out));
    (*out)->is_hint = has_fields;
    return BT_OK;
  }
  for (size_t i = 0; i < BT_COUNT(type_names); i++) {
    bt_type **slot;
    unsigned values = type_names[i].values;
    if (values == NOTHING || (allowed & values) != values) continue;
    allowed &= ~values;
    BT_TRY(widen(all->budget, out, &slot));
    BT_TRY(read_kind(all, type_names[i].kind, slot));
  }
  if (!*out) BT_TRY(bt_type_new(all->budget, out));
  (*out)->optional = allowed & NOTHING;
  return BT_OK;
}

/* Each alternative is read together with all that stands beside it. */
static bt_status read_alternatives(const conjunction *all, size_t chooser, const json_t *choices,
                                   bt_type **out) {
  bool nullable = false;
  for (bt_walk choice = {.of = choices}; bt_walk_next(&choice);) {
    BT_AUTO(conjunction_free)
    conjunction one = {all->schema, all->budget, json_copy(all->nodes), chooser + 1, all->outer};
    bt_type **slot;
    BT_TRY(add_node(&one, choice.value, 0));
    unsigned allowed = json_is_false(choice.value) ? 0 : values_allowed(&one);
    nullable |= allowed == NOTHING;
    if (allowed == NOTHING || allowed == 0) continue;
    BT_TRY(widen(all->budget, out, &slot));
    BT_TRY(read_all(&one, slot));
    if ((*slot)->description && bt_span_is(bt_json_span(find(all, "description")), (*slot)->description))
      free(bt_steal(&(*slot)->description));
    if (find(all, "default")) json_decref(bt_steal(&(*slot)->fallback));
  }
  if (!*out) BT_TRY(bt_type_new(all->budget, out));
  (*out)->optional |= nullable;
  settle_union(*out);
  return BT_OK;
}

static bt_status read_values(const conjunction *all, bt_type **out) {
  const json_t *constant = find(all, "const");
  if (constant || json_array_size(find(all, "enum")) > 0) {
    json_auto_t *options = constant ? json_pack("[O]", constant) : bt_json_share(find(all, "enum"));
    BT_TRY(bt_type_new(all->budget, out));
    return bt_type_set_options(*out, options);
  }
  unsigned allowed = values_allowed(all);
  /* The alternatives of an object that has fields of its own, as a tool's parameters do, make one record. */
  bool is_one_record = find(all, "properties") || (allowed == RECORD && !all->outer);
  for (size_t i = all->first_open; i < json_array_size(all->nodes) && !is_one_record; i++) {
    const json_t *node = json_array_get(all->nodes, i), *choices = json_object_get(node, "anyOf");
    if (!choices) choices = json_object_get(node, "oneOf");
    if (json_array_size(choices) > 0) return read_alternatives(all, i, choices, out);
  }
  return read_kinds(all, allowed, out);
}

static bt_status read_all(const conjunction *all, bt_type **out) {
  if (!all->nodes) return bt_out_of_memory();
  if (all->budget->depth >= BT_TYPE_MAX_DEPTH) return bt_type_new(all->budget, out);
  all->budget->depth++;
  BT_TRY(read_values(all, out));
  all->budget->depth--;
  if (find(all, "default")) {
    json_decref((*out)->fallback);
    (*out)->fallback = bt_json_share(find(all, "default"));
  }
  return bt_type_set_description(*out, find(all, "description"));
}

bt_status bt_type_read_schema(const json_t *document, bt_type_budget *budget, bt_type **out) {
  BT_AUTO(bt_schema_free) bt_schema schema = {0};
  if (!json_is_object(document) && !json_is_array(document) && !json_is_boolean(document))
    return bt_fail(BT_USAGE, "a JSON Schema is an object");
  BT_TRY(bt_schema_open(document, &schema));
  BT_AUTO(conjunction_free) conjunction all = {&schema, budget, json_array(), 0, NULL};
  BT_TRY(add_node(&all, document, 0));
  BT_TRY(read_all(&all, out));
  (*out)->schema = schema;
  schema = (bt_schema){0};
  return BT_OK;
}
