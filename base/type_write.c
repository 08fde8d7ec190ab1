/* Shows a type: as a plan would write it, in the JSON notation, and as a blank value. */
#include "base/text.h"
#include "base/type_build.h"

static void write_quoted(bt_buffer *out, const char *text) {
  json_auto_t *string = bt_json_string(bt_span_of(text));
  bt_json_write(out, string, BT_JSON_ESCAPED);
}

static void write_field_name(bt_buffer *out, const char *name) {
  if (bt_is_identifier(bt_span_of(name))) {
    bt_buffer_text(out, name);
    return;
  }
  bt_buffer_char(out, '[');
  write_quoted(out, name);
  bt_buffer_char(out, ']');
}

static void write_compound(bt_buffer *out, const bt_type *type, bool with_descriptions) {
  if (type->kind == BT_TYPE_LIST || type->kind == BT_TYPE_MAP) {
    bt_buffer_text(out, type->kind == BT_TYPE_LIST ? "{ " : "map(");
    bt_type_write(out, type->element, with_descriptions);
    bt_buffer_text(out, type->kind == BT_TYPE_LIST ? " }" : ")");
  } else if (type->kind == BT_TYPE_ONEOF) {
    bt_buffer_text(out, "oneof(");
    for (size_t i = 0; i < json_array_size(type->options); i++) {
      if (i) bt_buffer_text(out, ", ");
      bt_json_write(out, json_array_get(type->options, i), BT_JSON_ESCAPED);
    }
    bt_buffer_char(out, ')');
  } else {
    bool record = type->kind == BT_TYPE_RECORD;
    if (record) bt_buffer_char(out, '{');
    for (size_t i = 0; i < type->field_count; i++) {
      bt_buffer_text(out, record ? (i ? ", " : " ") : (i ? " or " : ""));
      if (record) write_field_name(out, type->fields[i].name);
      if (record) bt_buffer_text(out, " = ");
      bt_type_write(out, type->fields[i].type, with_descriptions);
    }
    if (record) bt_buffer_text(out, type->field_count ? " }" : "}");
  }
}

void bt_type_write(bt_buffer *out, const bt_type *type, bool with_descriptions) {
  bool described = with_descriptions && type->description;
  if (described) bt_buffer_text(out, "describe(");
  if (type->kind <= BT_TYPE_DATETIME) {
    bt_buffer_format(out, "\"%s%s\"", bt_type_names[type->kind], type->optional ? "?" : "");
  } else {
    if (type->optional) bt_buffer_text(out, "optional(");
    write_compound(out, type, with_descriptions);
    if (type->optional) bt_buffer_char(out, ')');
  }
  if (!described) return;
  bt_buffer_text(out, ", ");
  write_quoted(out, type->description);
  bt_buffer_char(out, ')');
}

static json_t *notation_of(const bt_type *type);

static json_t *required_notation(const bt_type *type) {
  json_t *made = NULL;
  if (type->bounds || type->kind == BT_TYPE_UNION || (type->kind == BT_TYPE_RECORD && type->element))
    return bt_succeeded(bt_type_schema(type, &made)) ? json_pack("{s:o}", "$schema", made) : NULL;
  switch (type->kind) {
  case BT_TYPE_LIST: return json_pack("[o]", notation_of(type->element));
  case BT_TYPE_MAP: return json_pack("{s:o}", "$map", notation_of(type->element));
  case BT_TYPE_ONEOF: return json_pack("{s:O}", "$oneof", type->options);
  case BT_TYPE_RECORD:
    made = json_object();
    for (size_t i = 0; made && i < type->field_count; i++)
      if (json_object_set_new(made, type->fields[i].name, notation_of(type->fields[i].type)))
        json_decref(bt_steal(&made));
    return made;
  default: return json_sprintf("%s%s", bt_type_names[type->kind], type->optional ? "?" : "");
  }
}

/* NULL when out of memory. */
static json_t *notation_of(const bt_type *type) {
  json_t *notation = required_notation(type);
  if (type->optional && !json_is_string(notation)) notation = json_pack("{s:o}", "$optional", notation);
  return type->description ? json_pack("{s:[o,s]}", "$describe", notation, type->description) : notation;
}

bt_status bt_type_notation(const bt_type *type, json_t **out) { return bt_json_made(notation_of(type), out); }

bt_status bt_type_blank(const bt_type *type, json_t **out) {
  switch (type->optional ? BT_TYPE_ANY : type->kind) {
  case BT_TYPE_ANY: return bt_json_made(json_null(), out);
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER: return bt_json_made(json_integer(0), out);
  case BT_TYPE_BOOLEAN: return bt_json_made(json_false(), out);
  case BT_TYPE_LIST: return bt_json_made(json_array(), out);
  case BT_TYPE_ONEOF: return bt_json_made(bt_json_share(json_array_get(type->options, 0)), out);
  case BT_TYPE_UNION: return bt_type_blank(type->fields[0].type, out);
  case BT_TYPE_MAP:
  case BT_TYPE_RECORD: break;
  default: return bt_json_made(json_string(""), out);
  }
  json_auto_t *record = json_object();
  for (size_t i = 0; i < type->field_count; i++) {
    json_t *field;
    BT_TRY(bt_type_blank(type->fields[i].type, &field));
    BT_TRY(bt_json_set(record, type->fields[i].name, field));
  }
  return bt_json_made(bt_steal(&record), out);
}
