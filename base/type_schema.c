/* Writes a type as JSON Schema. */
#include "base/type_build.h"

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
    if (!field->type->optional || field->type->null_if_absent)
      BT_TRY(bt_json_append(json_object_get(schema, "required"), json_string(field->name)));
  }
  return BT_OK;
}

static bt_status write_parts(const bt_type *type, json_t *schema) {
  switch (type->kind) {
  case BT_TYPE_ANY: return BT_OK;
  case BT_TYPE_ONEOF: return bt_json_set(schema, "enum", json_deep_copy(type->options));
  case BT_TYPE_LIST:
    BT_TRY(bt_json_set(schema, "type", json_string("array")));
    return set_schema(schema, "items", type->element);
  case BT_TYPE_RECORD:
  case BT_TYPE_MAP:
    BT_TRY(bt_json_set(schema, "type", json_string("object")));
    if (type->kind == BT_TYPE_RECORD) BT_TRY(write_record(type, schema));
    return type->open_by_default ? BT_OK : set_schema(schema, "additionalProperties", type->element);
  case BT_TYPE_UNION:
    BT_TRY(bt_json_set(schema, "anyOf", json_array()));
    for (size_t i = 0; i < type->field_count; i++) {
      json_t *choice;
      BT_TRY(bt_type_schema(type->fields[i].type, &choice));
      BT_TRY(bt_json_append(json_object_get(schema, "anyOf"), choice));
    }
    return BT_OK;
  default: break;
  }
  const char *format = bt_type_named(type)->format;
  BT_TRY(bt_json_set(schema, "type", json_string(format ? "string" : bt_type_named(type)->name)));
  return format ? bt_json_set(schema, "format", json_string(format)) : BT_OK;
}

bt_status bt_type_schema(const bt_type *type, json_t **out) {
  json_auto_t *schema = json_object();
  BT_TRY(write_parts(type, schema));
  if (type->bounds && json_object_update_new(schema, json_deep_copy(type->bounds))) return bt_out_of_memory();
  if (type->optional && !type->refuses_null && type->kind != BT_TYPE_ANY)
    schema = json_pack("{s:[o,{s:s}]}", "anyOf", schema, "type", "null");
  if (type->fallback) BT_TRY(bt_json_set(schema, "default", json_deep_copy(type->fallback)));
  if (type->description) BT_TRY(bt_json_set(schema, "description", json_string(type->description)));
  return bt_json_made(bt_steal(&schema), out);
}
