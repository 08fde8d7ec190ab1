#include "quarantine/schema.h"

/* Past any of these, one of the providers rejects a strict schema. */
#define MAX_STRICT_UNIONS 16
#define MAX_STRICT_DEPTH 9
#define MAX_STRICT_OPTIONS 250
#define MAX_STRICT_FIELDS 1000

typedef struct {
  size_t unions, options, fields;
} tally;

/* The one JSON type of all the options, or NULL. */
static const char *type_of_options(const json_t *options) {
  size_t strings = 0, integers = 0, numbers = 0, flags = 0, count = json_array_size(options);
  for (bt_walk option = {.list = options}; bt_walk_next(&option);) {
    strings += json_is_string(option.value);
    integers += json_is_integer(option.value);
    numbers += json_is_number(option.value);
    flags += json_is_boolean(option.value);
  }
  if (strings == count) return "string";
  if (numbers == count) return integers == count ? "integer" : "number";
  return flags == count ? "boolean" : NULL;
}

/* OpenAI's strict mode rejects a name or an option that JSON has to escape. */
static bool needs_escapes(bt_span text) {
  for (size_t i = 0; i < text.length; i++)
    if ((unsigned char)text.bytes[i] < ' ' || text.bytes[i] == '"' || text.bytes[i] == '\\') return true;
  return false;
}

static bool options_fit_strict(const json_t *options) {
  for (bt_walk option = {.of = options}; bt_walk_next(&option);)
    if (needs_escapes(bt_json_span(option.value))) return false;
  return type_of_options(options) != NULL;
}

static bool fits_strict(const bt_type *type, size_t depth, tally *seen) {
  seen->unions += type->optional || type->kind == BT_TYPE_UNION;
  seen->options += json_array_size(type->options);
  seen->fields += type->field_count;
  if (depth > MAX_STRICT_DEPTH || seen->unions > MAX_STRICT_UNIONS || seen->options > MAX_STRICT_OPTIONS ||
      seen->fields > MAX_STRICT_FIELDS)
    return false;
  if (type->kind == BT_TYPE_LIST) return fits_strict(type->element, depth + 1, seen);
  if (type->kind == BT_TYPE_ONEOF) return options_fit_strict(type->options);
  if (type->kind == BT_TYPE_ANY || bt_type_invites_others(type))
    return false; /* keys of the model's choosing */
  for (size_t i = 0; i < type->field_count; i++)
    if (needs_escapes(bt_span_of(type->fields[i].name)) ||
        !fits_strict(type->fields[i].type, depth + 1, seen))
      return false;
  return true;
}

/* The functions below give NULL when out of memory, and json_pack passes that on. */

static json_t *or_null(json_t *schema) { return json_pack("{s[o {ss}]}", "anyOf", schema, "type", "null"); }

static json_t *closed_object(json_t *properties) {
  json_t *required = json_array();
  for (bt_walk field = {.object = properties}; bt_walk_next(&field);)
    if (json_array_append_new(required, json_string(field.key.bytes)) != 0) json_decref(bt_steal(&required));
  return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required", required,
                   "additionalProperties", false);
}

static json_t *strict_schema(const bt_type *type);

/* A record's properties, or a union's alternatives. */
static json_t *strict_fields(const bt_type *type) {
  json_t *all = type->kind == BT_TYPE_RECORD ? json_object() : json_array();
  for (size_t i = 0; all && i < type->field_count; i++) {
    const bt_field *field = &type->fields[i];
    json_t *schema = strict_schema(field->type);
    if (field->type->optional) schema = or_null(schema); /* every property must be required */
    int fault = json_is_array(all) ? json_array_append_new(all, schema)
                                   : json_object_set_new(all, field->name, schema);
    if (fault) json_decref(bt_steal(&all));
  }
  return all;
}

/* Leaves out whether `type` itself is optional. */
static json_t *strict_schema(const bt_type *type) {
  switch (type->kind) {
  case BT_TYPE_INTEGER: return json_pack("{ss}", "type", "integer");
  case BT_TYPE_NUMBER: return json_pack("{ss}", "type", "number");
  case BT_TYPE_BOOLEAN: return json_pack("{ss}", "type", "boolean");
  case BT_TYPE_EMAIL: return json_pack("{ss ss}", "type", "string", "format", "email");
  case BT_TYPE_DATE: return json_pack("{ss ss}", "type", "string", "format", "date");
  case BT_TYPE_ONEOF:
    return json_pack("{ss sO}", "type", type_of_options(type->options), "enum", type->options);
  case BT_TYPE_RECORD: return closed_object(strict_fields(type));
  case BT_TYPE_UNION: return json_pack("{so}", "anyOf", strict_fields(type));
  case BT_TYPE_LIST: {
    json_t *element = strict_schema(type->element);
    return json_pack("{ss so}", "type", "array", "items",
                     type->element->optional ? or_null(element) : element);
  }
  /* The format "date-time" would force a zone that the data may not give, and not all providers have "uri".
   */
  default: return json_pack("{ss}", "type", "string");
  }
}

bt_status bt_answer_schema(const bt_type *type, json_t **out, bool *strict) {
  tally seen = {.unions = !type->optional};
  json_t *answer = NULL;
  *strict = fits_strict(type, 1, &seen);
  if (*strict)
    answer = strict_schema(type);
  else
    BT_TRY(bt_type_schema(type, &answer));
  return bt_json_made(closed_object(json_pack("{so}", "answer", or_null(answer))), out);
}
