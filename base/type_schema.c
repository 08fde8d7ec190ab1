/* Types from and to JSON Schema. What a type cannot express (a pattern, a recursive $ref) is read as the
 * wider type that holds it. */
#include "base/type_build.h"

static const char *const bound_names[] = {"minimum",   "maximum",   "exclusiveMinimum", "exclusiveMaximum",
                                          "minLength", "maxLength", "minItems",         "maxItems"};
static const char *const formats[] = {[BT_TYPE_EMAIL] = "email",
                                      [BT_TYPE_URL] = "uri",
                                      [BT_TYPE_DATE] = "date",
                                      [BT_TYPE_DATETIME] = "date-time"};

/* The schemas being read, innermost first. The outermost is what a $ref points into. */
typedef struct trail {
  const json_t *schema;
  const struct trail *outer;
} trail;

static bt_status read_schema(const json_t *schema, const trail *outer, bt_type_budget *budget, bt_type **out);

/* NULL for a reference that is not local, leads nowhere, or leads back into itself. */
static const json_t *follow(const char *reference, const trail *here) {
  const trail *root = here;
  while (root->outer) root = root->outer;
  const json_t *target = reference[0] == '#' ? root->schema : NULL;
  for (const char *at = reference + 1; target && *at == '/';) {
    size_t length = strcspn(++at, "/");
    target = json_is_array(target) ? json_array_get(target, strtoul(at, NULL, 10))
                                   : json_object_getn(target, at, length);
    at += length;
  }
  for (; here; here = here->outer)
    if (here->schema == target) return NULL;
  return target;
}

static bt_status read_object(const trail *here, bt_type_budget *budget, bt_type *type) {
  const json_t *properties = json_object_get(here->schema, "properties");
  const json_t *others = json_object_get(here->schema, "additionalProperties");
  type->kind = properties || json_is_false(others) ? BT_TYPE_RECORD : BT_TYPE_MAP;
  if (type->kind == BT_TYPE_MAP || (others && !json_is_false(others)))
    BT_TRY(read_schema(others, here, budget, &type->element));
  const char *name;
  json_t *property;
  json_object_foreach ((json_t *)properties, name, property) {
    bt_type **slot;
    BT_TRY(bt_type_add_field(type, name, &slot));
    BT_TRY(read_schema(property, here, budget, slot));
    if (!bt_json_has_text(json_object_get(here->schema, "required"), name)) (*slot)->optional = true;
  }
  return BT_OK;
}

static bt_status read_named(const char *name, const trail *here, bt_type_budget *budget, bt_type **out) {
  BT_TRY(bt_type_new(budget, out));
  bt_type *type = *out;
  for (size_t i = 0; i < BT_COUNT(bound_names); i++) {
    const json_t *bound = json_object_get(here->schema, bound_names[i]);
    if (!json_is_number(bound)) continue;
    if (!type->bounds) BT_TRY(bt_json_made(json_object(), &type->bounds));
    BT_TRY(bt_json_set(type->bounds, bound_names[i], bt_json_share(bound)));
  }
  if (strcmp(name, "object") == 0) return read_object(here, budget, type);
  if (strcmp(name, "array") == 0) {
    type->kind = BT_TYPE_LIST;
    return read_schema(json_object_get(here->schema, "items"), here, budget, &type->element);
  }
  type->optional = strcmp(name, "null") == 0;
  for (bt_type_kind kind = BT_TYPE_ANY; kind <= BT_TYPE_BOOLEAN; kind++)
    if (strcmp(name, bt_type_names[kind]) == 0) type->kind = kind;
  const char *format = type->kind == BT_TYPE_STRING ? bt_json_get_text(here->schema, "format") : NULL;
  for (bt_type_kind kind = BT_TYPE_EMAIL; format && kind <= BT_TYPE_DATETIME; kind++)
    if (strcmp(format, formats[kind]) == 0) type->kind = kind;
  return BT_OK;
}

/* `choices` holds schemas, or the names of types. */
static bt_status read_union(const json_t *choices, const trail *here, bt_type_budget *budget, bt_type **out) {
  BT_TRY(bt_type_new(budget, out));
  bt_type *type = *out;
  for (size_t i = 0; i < json_array_size(choices); i++) {
    const json_t *choice = json_array_get(choices, i);
    if (bt_span_is(bt_json_span(json_is_string(choice) ? choice : json_object_get(choice, "type")), "null")) {
      type->optional = true;
      continue;
    }
    bt_type **slot;
    type->kind = BT_TYPE_UNION;
    BT_TRY(bt_type_add_field(type, "", &slot));
    BT_TRY(json_is_string(choice) ? read_named(json_string_value(choice), here, budget, slot)
                                  : read_schema(choice, here, budget, slot));
    type->optional |= (*slot)->optional;
  }
  if (type->field_count != 1) return BT_OK;
  *out = bt_steal(&type->fields[0].type);
  (*out)->optional = type->optional;
  bt_type_free(type);
  return BT_OK;
}

static bt_status read_parts(const trail *here, bt_type_budget *budget, bt_type **out) {
  const json_t *schema = here->schema, *part;
  const char *text;
  if ((text = bt_json_get_text(schema, "$ref"))) return read_schema(follow(text, here), here, budget, out);
  if ((part = json_object_get(schema, "const")) || json_array_size(json_object_get(schema, "enum"))) {
    json_auto_t *options = part ? json_pack("[O]", part) : bt_json_share(json_object_get(schema, "enum"));
    BT_TRY(bt_type_new(budget, out));
    return bt_type_set_options(*out, options);
  }
  if ((text = bt_json_get_text(schema, "type"))) return read_named(text, here, budget, out);
  if ((part = json_object_get(schema, "type")) || (part = json_object_get(schema, "anyOf")) ||
      (part = json_object_get(schema, "oneOf")))
    return read_union(part, here, budget, out);
  if (json_array_size(part = json_object_get(schema, "allOf")) == 1)
    return read_schema(json_array_get(part, 0), here, budget, out);
  return read_named(json_object_get(schema, "properties") ? "object" : "any", here, budget, out);
}

/* About the bytes of `json`, down to `levels` below it. */
static size_t weigh(const json_t *json, int levels) {
  size_t bytes = sizeof(void *) + json_string_length(json);
  for (bt_walk part = {.of = json}; levels > 0 && bt_walk_next(&part);)
    bytes += part.key.length + weigh(part.value, levels - 1);
  return bytes;
}

static bt_status read_schema(const json_t *schema, const trail *outer, bt_type_budget *budget,
                             bt_type **out) {
  if (!json_is_object(schema) || budget->depth >= BT_TYPE_MAX_DEPTH) return bt_type_new(budget, out);
  /* Each $ref to a schema reads it again, and each property is looked for among those required. */
  budget->bytes += weigh(schema, 2) + json_object_size(json_object_get(schema, "properties")) *
                                          json_array_size(json_object_get(schema, "required")) / 4;
  if (budget->bytes > BT_TYPE_MAX_BYTES)
    return bt_fail(BT_USAGE, "a schema has more than %d bytes, with every $ref expanded", BT_TYPE_MAX_BYTES);
  budget->depth++;
  BT_TRY(read_parts(&(trail){schema, outer}, budget, out));
  budget->depth--;
  if (json_object_get(schema, "default")) {
    json_decref((*out)->fallback);
    (*out)->fallback = json_incref(json_object_get(schema, "default"));
  }
  return bt_type_set_description(*out, json_object_get(schema, "description"));
}

bt_status bt_type_read_schema(const json_t *schema, bt_type_budget *budget, bt_type **out) {
  if (!json_is_object(schema) && !json_is_array(schema) && !json_is_true(schema))
    return bt_fail(BT_USAGE, "a JSON Schema is an object");
  return read_schema(schema, NULL, budget, out);
}

static bt_status set_schema(json_t *object, const char *key, const bt_type *type) {
  json_t *schema = json_false();
  if (type) BT_TRY(bt_type_schema(type, &schema));
  return bt_json_set(object, key, schema);
}

static bt_status write_record(const bt_type *type, json_t *schema) {
  BT_TRY(bt_json_set(schema, "properties", json_object()));
  BT_TRY(bt_json_set(schema, "required", json_array()));
  for (size_t i = 0; i < type->field_count; i++) {
    const bt_field *field = &type->fields[i];
    BT_TRY(set_schema(json_object_get(schema, "properties"), field->name, field->type));
    if (!field->type->optional)
      BT_TRY(bt_json_append(json_object_get(schema, "required"), json_string(field->name)));
  }
  return BT_OK;
}

static bt_status write_parts(const bt_type *type, json_t *schema) {
  switch (type->kind) {
  case BT_TYPE_ANY: return BT_OK;
  case BT_TYPE_ONEOF: return bt_json_set(schema, "enum", json_copy(type->options));
  case BT_TYPE_LIST:
    BT_TRY(bt_json_set(schema, "type", json_string("array")));
    return set_schema(schema, "items", type->element);
  case BT_TYPE_RECORD:
  case BT_TYPE_MAP:
    BT_TRY(bt_json_set(schema, "type", json_string("object")));
    if (type->kind == BT_TYPE_RECORD) BT_TRY(write_record(type, schema));
    return set_schema(schema, "additionalProperties", type->element);
  case BT_TYPE_UNION:
    BT_TRY(bt_json_set(schema, "anyOf", json_array()));
    for (size_t i = 0; i < type->field_count; i++) {
      json_t *choice;
      BT_TRY(bt_type_schema(type->fields[i].type, &choice));
      BT_TRY(bt_json_append(json_object_get(schema, "anyOf"), choice));
    }
    return BT_OK;
  default:
    BT_TRY(
        bt_json_set(schema, "type", json_string(formats[type->kind] ? "string" : bt_type_names[type->kind])));
    return formats[type->kind] ? bt_json_set(schema, "format", json_string(formats[type->kind])) : BT_OK;
  }
}

bt_status bt_type_schema(const bt_type *type, json_t **out) {
  json_auto_t *schema = json_object();
  BT_TRY(write_parts(type, schema));
  if (type->bounds && json_object_update(schema, type->bounds)) return bt_out_of_memory();
  if (type->optional && type->kind != BT_TYPE_ANY)
    schema = json_pack("{s:[o,{s:s}]}", "anyOf", schema, "type", "null");
  if (type->description) BT_TRY(bt_json_set(schema, "description", json_string(type->description)));
  return bt_json_made(bt_steal(&schema), out);
}
