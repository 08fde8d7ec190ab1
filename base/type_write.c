/* Shows a type: as a plan would write it, in the JSON notation, and as a blank value. */
#include "base/text.h"
#include "base/type_build.h"
#include <math.h>

#define MAX_NOTE 200 /* bytes of one default or pattern that the planner is shown */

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

static void write_record(bt_buffer *out, const bt_type *type, size_t longest) {
  bt_buffer_char(out, '{');
  for (size_t i = 0; i < type->field_count; i++) {
    bt_buffer_text(out, i ? ", " : " ");
    write_field_name(out, type->fields[i].name);
    bt_buffer_text(out, " = ");
    bt_type_write_briefly(out, type->fields[i].type, longest);
  }
  if (type->field_count && bt_type_invites_others(type)) bt_buffer_text(out, ", ...");
  bt_buffer_text(out, type->field_count ? " }" : "}");
}

static void write_compound(bt_buffer *out, const bt_type *type, size_t longest) {
  if (type->kind == BT_TYPE_LIST || type->kind == BT_TYPE_MAP) {
    bt_buffer_text(out, type->kind == BT_TYPE_LIST ? "{ " : "map(");
    bt_type_write_briefly(out, type->element, longest);
    bt_buffer_text(out, type->kind == BT_TYPE_LIST ? " }" : ")");
  } else if (type->kind == BT_TYPE_ONEOF) {
    bt_buffer_text(out, "oneof(");
    for (bt_walk each = {.list = type->options}; bt_walk_next(&each);) {
      if (each.index) bt_buffer_text(out, ", ");
      bt_json_write(out, each.value, BT_JSON_ESCAPED);
    }
    bt_buffer_char(out, ')');
  } else if (type->kind == BT_TYPE_UNION) {
    for (size_t i = 0; i < type->field_count; i++) {
      if (i) bt_buffer_text(out, " or ");
      bt_type_write_briefly(out, type->fields[i].type, longest);
    }
  } else {
    write_record(out, type, longest);
  }
}

static void add_note(bt_buffer *notes, const char *name, const json_t *value) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_NOTE};
  if (json_is_string(value))
    bt_buffer_format(&text, "'%s'", json_string_value(value));
  else
    bt_json_write(&text, value, 0);
  if (text.state == BT_BUFFER_SOUND)
    bt_buffer_format(notes, "%s%s %s", notes->length ? ", " : "", name, bt_buffer_string(&text));
}

/* Validators write the largest safe integer where there is no real bound. */
static bool says_nothing(const bt_type *type, const bt_walk *bound) {
  if (bt_span_is(bound->key, "format")) return type->kind != BT_TYPE_STRING;
  return fabs(json_number_value(bound->value)) >= 0x1p53 - 1;
}

/* Its description, and then its default and bounds. */
static void describe(bt_buffer *out, const bt_type *type, size_t longest) {
  BT_AUTO_BUFFER bt_buffer notes = {0};
  if (type->fallback && !json_is_null(type->fallback)) add_note(&notes, "default", type->fallback);
  for (bt_walk bound = {.of = type->bounds}; bt_walk_next(&bound);)
    if (!says_nothing(type, &bound)) add_note(&notes, bound.key.bytes, bound.value);
  if (type->description) bt_shorten(out, bt_span_of(type->description), longest);
  if (notes.length) bt_buffer_format(out, type->description ? " (%s)" : "%s", bt_buffer_string(&notes));
}

void bt_type_write_briefly(bt_buffer *out, const bt_type *type, size_t longest) {
  BT_AUTO_BUFFER bt_buffer description = {0};
  if (longest > 0) describe(&description, type, longest);
  if (description.length) bt_buffer_text(out, "describe(");
  const bt_named_type *named = bt_type_named(type);
  if (named || bt_type_is_media(type)) {
    bt_buffer_format(out, "\"%s%s\"", named ? named->name : "media", type->optional ? "?" : "");
  } else {
    if (type->optional) bt_buffer_text(out, "optional(");
    write_compound(out, type, longest);
    if (type->optional) bt_buffer_char(out, ')');
  }
  if (!description.length) return;
  bt_buffer_text(out, ", ");
  write_quoted(out, bt_buffer_string(&description));
  bt_buffer_char(out, ')');
}

void bt_type_write(bt_buffer *out, const bt_type *type, bool with_descriptions) {
  bt_type_write_briefly(out, type, with_descriptions ? SIZE_MAX : 0);
}

static json_t *notation_of(const bt_type *type);

static json_t *required_notation(const bt_type *type) {
  json_t *made = NULL;
  if (type->schema.document) return json_pack("{s:o}", "$schema", json_deep_copy(type->schema.document));
  if (type->bounds || type->kind == BT_TYPE_UNION || (type->kind == BT_TYPE_RECORD && type->element))
    return bt_succeeded(bt_type_schema(type, &made)) ? json_pack("{s:o}", "$schema", made) : NULL;
  switch (type->kind) {
  case BT_TYPE_LIST: return json_pack("[o]", notation_of(type->element));
  case BT_TYPE_MAP: return json_pack("{s:o}", "$map", notation_of(type->element));
  case BT_TYPE_ONEOF: return json_pack("{s:o}", "$oneof", json_deep_copy(type->options));
  case BT_TYPE_RECORD:
    made = json_object();
    for (size_t i = 0; made && i < type->field_count; i++)
      if (json_object_set_new(made, type->fields[i].name, notation_of(type->fields[i].type)))
        json_decref(bt_steal(&made));
    return made;
  default: return json_sprintf("%s%s", bt_type_named(type)->name, type->optional ? "?" : "");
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
  case BT_TYPE_ONEOF: return bt_json_made(json_deep_copy(json_array_get(type->options, 0)), out);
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
