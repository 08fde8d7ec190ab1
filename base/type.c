/* Makes types from their notation. */
#include "base/text.h"
#include "base/type_build.h"

#define LETTERS_PER_SLIP 4 /* in a name that still counts as misspelt */

const bt_named_type bt_named_types[] = {
    {BT_TYPE_ANY, "any", NULL},
    {BT_TYPE_STRING, "string", NULL},
    {BT_TYPE_INTEGER, "integer", NULL},
    {BT_TYPE_NUMBER, "number", NULL},
    {BT_TYPE_BOOLEAN, "boolean", NULL},
    {BT_TYPE_EMAIL, "email", "email"},
    {BT_TYPE_URL, "url", "uri"},
    {BT_TYPE_DATE, "date", "date"},
    {BT_TYPE_DATETIME, "datetime", "date-time"},
    {0},
};

const bt_named_type *bt_type_named(const bt_type *type) {
  for (const bt_named_type *named = bt_named_types; named->name; named++)
    if (named->kind == type->kind) return named;
  return NULL;
}

static bt_status parse(const json_t *notation, bt_type_budget *budget, bt_type **out);

bt_status bt_type_new(bt_type_budget *budget, bt_type **out) {
  if (++budget->nodes > BT_TYPE_MAX_NODES)
    return bt_fail(BT_USAGE, "a type has more than %d parts", BT_TYPE_MAX_NODES);
  *out = calloc(1, sizeof **out);
  return *out ? BT_OK : bt_out_of_memory();
}

bt_status bt_type_add_field(bt_type *type, const char *name, bt_type ***slot) {
  bt_field *fields = reallocarray(type->fields, type->field_count + 1, sizeof *fields);
  if (!fields) return bt_out_of_memory();
  type->fields = fields;
  bt_field *field = &fields[type->field_count++];
  *field = (bt_field){.name = strdup(name)};
  *slot = &field->type;
  return field->name ? BT_OK : bt_out_of_memory();
}

bt_status bt_type_set_options(bt_type *type, const json_t *options) {
  type->kind = BT_TYPE_ONEOF;
  BT_TRY(bt_json_made(json_array(), &type->options));
  for (bt_walk option = {.list = options}; bt_walk_next(&option);) {
    if (json_is_null(option.value))
      type->optional = true;
    else
      BT_TRY(bt_json_append(type->options, bt_json_share(option.value)));
  }
  return json_array_size(options) ? BT_OK : bt_fail(BT_USAGE, "oneof needs at least one option");
}

bt_status bt_type_set_description(bt_type *type, const json_t *text) {
  if (!json_is_string(text)) return BT_OK;
  free(type->description);
  return bt_format(&type->description, "%s", json_string_value(text));
}

static bt_status parse_fields(const json_t *notation, bt_type_budget *budget, bt_type *type);

static bt_status parse_media(bt_type_budget *budget, bt_type *type) {
  json_auto_t *fields = json_pack("{ss ss}", "media_type", "string", "base64", "string");
  return fields ? parse_fields(fields, budget, type) : bt_out_of_memory();
}

static bt_status parse_content(bt_type_budget *budget, bt_type *type) {
  json_auto_t *choices = json_pack("[ss]", "string", "media");
  type->kind = BT_TYPE_UNION;
  for (bt_walk choice = {.of = choices}; bt_walk_next(&choice);) {
    bt_type **slot;
    BT_TRY(bt_type_add_field(type, "", &slot));
    BT_TRY(parse(choice.value, budget, slot));
  }
  return choices ? BT_OK : bt_out_of_memory();
}

static bt_status parse_name(bt_span name, bt_type_budget *budget, bt_type *type) {
  const char *written = name.bytes;
  type->optional = name.length && name.bytes[name.length - 1] == '?';
  name.length -= type->optional;
  if (bt_span_is(name, "media")) return parse_media(budget, type);
  if (bt_span_is(name, "content")) return parse_content(budget, type);
  bt_nearest nearest = {.wanted = written};
  for (const bt_named_type *named = bt_named_types; named->name; named++) {
    type->kind = named->kind;
    if (bt_span_is(name, named->name)) return BT_OK;
    bt_nearest_offer(&nearest, named->name);
  }
  if (nearest.best)
    return bt_fail(BT_USAGE, "unknown type \"%.80s\"; did you mean \"%s\"?", written, nearest.best);
  return bt_fail(
      BT_USAGE,
      "unknown type \"%.80s\"; write \"string\", \"integer\", \"number\", \"boolean\", \"email\", \"url\", "
      "\"date\", \"datetime\", \"any\", { T } for a list or { name = T } for a record",
      written);
}

static bt_status parse_fields(const json_t *notation, bt_type_budget *budget, bt_type *type) {
  type->kind = BT_TYPE_RECORD;
  for (bt_walk field = {.object = notation}; bt_walk_next(&field);) {
    bt_type **slot;
    BT_TRY(bt_type_add_field(type, field.key.bytes, &slot));
    BT_TRY(bt_at_key(bt_within(parse(field.value, budget, slot), "%.80s", field.key.bytes), field.key.bytes));
  }
  return BT_OK;
}

static bt_status parse_schema(const json_t *schema, bt_type_budget *budget, bt_type **out) {
  json_auto_t *parsed = NULL;
  if (json_is_string(schema)) BT_TRY(bt_json_parse(bt_json_span(schema), &parsed));
  return bt_type_read_schema(parsed ? parsed : schema, budget, out);
}

static bt_status parse_one(const json_t *notation, bt_type_budget *budget, bt_type **out) {
  const json_t *inner;
  if ((inner = json_object_get(notation, "$schema"))) return parse_schema(inner, budget, out);
  if ((inner = json_object_get(notation, "$optional"))) {
    BT_TRY(parse(inner, budget, out));
    (*out)->optional = true;
    return BT_OK;
  }
  if ((inner = json_object_get(notation, "$describe"))) {
    if (!json_is_string(json_array_get(inner, 1)))
      return bt_fail(BT_USAGE, "describe takes a type and a string");
    BT_TRY(parse(json_array_get(inner, 0), budget, out));
    return bt_type_set_description(*out, json_array_get(inner, 1));
  }
  BT_TRY(bt_type_new(budget, out));
  bt_type *type = *out;
  if (json_is_string(notation)) return parse_name(bt_json_span(notation), budget, type);
  if ((inner = json_object_get(notation, "$oneof"))) return bt_type_set_options(type, inner);
  if ((inner = json_object_get(notation, "$map")) || json_array_size(notation) == 1) {
    type->kind = inner ? BT_TYPE_MAP : BT_TYPE_LIST;
    return parse(inner ? inner : json_array_get(notation, 0), budget, &type->element);
  }
  if (json_array_size(notation) > 1)
    return bt_fail(BT_USAGE,
                   "a list type has one element type, as in { \"string\" }; for a choice, write oneof(...)");
  if (bt_json_is_function(notation) || !(json_is_object(notation) || json_is_array(notation)))
    return bt_fail(BT_USAGE, "a type is a name such as \"string\", a list { T } or a record { name = T }");
  return parse_fields(notation, budget, type);
}

/* On failure *out may hold part of a type, for the caller to free. */
static bt_status parse(const json_t *notation, bt_type_budget *budget, bt_type **out) {
  if (++budget->depth > BT_TYPE_MAX_DEPTH)
    return bt_fail(BT_USAGE, "a type is nested more than %d deep", BT_TYPE_MAX_DEPTH);
  bt_status status = parse_one(notation, budget, out);
  budget->depth--;
  return status;
}

static bt_status whole_or_nothing(bt_status (*read)(const json_t *, bt_type_budget *, bt_type **),
                                  const json_t *json, bt_type **out) {
  *out = NULL;
  bt_status status = read(json, &(bt_type_budget){0}, out);
  if (bt_failed(status)) bt_type_free(bt_steal(out));
  return status;
}

bt_status bt_type_parse(const json_t *notation, bt_type **out) {
  return whole_or_nothing(parse, notation, out);
}

bt_status bt_type_from_schema(const json_t *schema, bt_type **out) {
  return whole_or_nothing(parse_schema, schema, out);
}

void bt_type_free(bt_type *type) {
  if (!type) return;
  for (size_t i = 0; i < type->field_count; i++) {
    free(type->fields[i].name);
    bt_type_free(type->fields[i].type);
  }
  free(type->fields);
  free(type->description);
  bt_type_free(type->element);
  bt_schema_free(&type->schema);
  json_decref(type->options);
  json_decref(type->bounds);
  json_decref(type->fallback);
  free(type);
}

const bt_type *bt_type_field(const bt_type *record, const char *name) {
  for (size_t i = 0; record && record->kind == BT_TYPE_RECORD && i < record->field_count; i++)
    if (strcmp(record->fields[i].name, name) == 0) return record->fields[i].type;
  return NULL;
}

bool bt_type_is_scalar(const bt_type *type) { return type->kind != BT_TYPE_ANY && bt_type_named(type); }

bool bt_type_is_media(const bt_type *type) {
  const bt_type *label = bt_type_field(type, "media_type"), *bytes = bt_type_field(type, "base64");
  return type->field_count == 2 && label && label->kind == BT_TYPE_STRING && bytes &&
         bytes->kind == BT_TYPE_STRING;
}

bool bt_type_is_text(const bt_type *type) {
  return type->kind == BT_TYPE_STRING ||
         (type->kind == BT_TYPE_UNION && type->field_count == 2 &&
          type->fields[0].type->kind == BT_TYPE_STRING && bt_type_is_media(type->fields[1].type));
}

const char *bt_type_meant_field(const bt_type *record, const char *name) {
  bt_nearest nearest = {.wanted = name};
  if (!record->open_by_default) return NULL;
  for (size_t i = 0; i < record->field_count; i++) bt_nearest_offer(&nearest, record->fields[i].name);
  return nearest.best && LETTERS_PER_SLIP * nearest.distance <= strlen(nearest.best) ? nearest.best : NULL;
}
