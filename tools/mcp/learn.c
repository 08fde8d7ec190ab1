#include "tools/mcp/learn.h"

#include "tools/mcp/names.h"

#define MAX_DEPTH 8       /* deeper parts are "any" */
#define MAX_FIELDS 100    /* an object with more is a map */
#define MAX_FIELD_NAME 40 /* a longer key is data, such as a sentence, and not the name of a field */

static bt_status write_type(bt_buffer *out, const json_t *values, bool optional, int depth);

static bool is_field_name(const char *key) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_@";
  static const char others[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_@0123456789-+";
  size_t length = strlen(key);
  if (length == 0 || length > MAX_FIELD_NAME || strspn(key, others) != length) return false;
  return strchr(letters, *key) || length == 2; /* such as GitHub's "+1" */
}

/* Gathers each key's values, and all values together. */
static bt_status gather_fields(const json_t *objects, json_t *fields, json_t *all, bool *is_record) {
  for (bt_walk object = {.list = objects}; bt_walk_next(&object);)
    for (bt_walk field = {.object = object.value}; bt_walk_next(&field);) {
      BT_TRY(bt_json_append(all, json_incref(field.value)));
      *is_record = *is_record && is_field_name(field.key.bytes) && json_object_size(fields) <= MAX_FIELDS;
      if (!*is_record) continue;
      if (!json_object_get(fields, field.key.bytes))
        BT_TRY(bt_json_set(fields, field.key.bytes, json_array()));
      BT_TRY(bt_json_append(json_object_get(fields, field.key.bytes), json_incref(field.value)));
    }
  return BT_OK;
}

static bt_status write_object(bt_buffer *out, const json_t *objects, int depth) {
  json_auto_t *fields = json_object(), *all = json_array();
  bool is_record = true;
  const char *separator = "{ ";
  if (!fields || !all) return bt_out_of_memory();
  BT_TRY(gather_fields(objects, fields, all, &is_record));
  if (!is_record || json_object_size(fields) == 0) {
    bt_buffer_text(out, "map(");
    BT_TRY(write_type(out, all, false, depth + 1));
    bt_buffer_char(out, ')');
    return BT_OK;
  }
  for (bt_walk field = {.object = fields}; bt_walk_next(&field);) {
    bt_buffer_text(out, separator);
    bt_mcp_write_key(out, field.key.bytes);
    bt_buffer_text(out, " = ");
    BT_TRY(write_type(out, field.value, json_array_size(field.value) < json_array_size(objects), depth + 1));
    separator = ", ";
  }
  bt_buffer_text(out, " }");
  return BT_OK;
}

static bt_status write_list(bt_buffer *out, const json_t *lists, int depth) {
  json_auto_t *elements = json_array();
  for (bt_walk list = {.list = lists}; bt_walk_next(&list);)
    if (json_array_extend(elements, list.value) != 0) return bt_out_of_memory();
  bt_buffer_text(out, "{ ");
  BT_TRY(write_type(out, elements, false, depth + 1));
  bt_buffer_text(out, " }");
  return BT_OK;
}

/* The name of the one type that all the values have. */
static const char *common_kind(const json_t *values) {
  static const char *const names[] = {
      [JSON_OBJECT] = "object", [JSON_ARRAY] = "list",   [JSON_STRING] = "string", [JSON_INTEGER] = "integer",
      [JSON_REAL] = "number",   [JSON_TRUE] = "boolean", [JSON_FALSE] = "boolean"};
  const char *common = NULL;
  bool numbers = true, same = true;
  for (bt_walk each = {.list = values}; bt_walk_next(&each);) {
    same = same && (!common || strcmp(common, names[json_typeof(each.value)]) == 0);
    numbers = numbers && json_is_number(each.value);
    common = names[json_typeof(each.value)];
  }
  if (!common) return "any";
  if (same) return common;
  return numbers ? "number" : "any";
}

static bt_status write_type(bt_buffer *out, const json_t *values, bool optional, int depth) {
  json_auto_t *present = json_array();
  for (bt_walk each = {.list = values}; bt_walk_next(&each);) {
    if (json_is_null(each.value))
      optional = true;
    else
      BT_TRY(bt_json_append(present, json_incref(each.value)));
  }
  const char *kind = depth > MAX_DEPTH ? "any" : common_kind(present);
  bool is_object = strcmp(kind, "object") == 0;
  if (!is_object && strcmp(kind, "list") != 0) {
    bt_buffer_format(out, "\"%s%s\"", kind, optional || depth > MAX_DEPTH ? "?" : "");
    return BT_OK;
  }
  if (optional) bt_buffer_text(out, "optional(");
  BT_TRY(is_object ? write_object(out, present, depth) : write_list(out, present, depth));
  if (optional) bt_buffer_char(out, ')');
  return BT_OK;
}

/* The object or list that a result's text holds, or NULL. Many servers wrap their text in an object of one
 * field. */
static json_t *structure_in(json_t *result) {
  const json_t *text =
      json_object_size(result) == 1 ? json_object_iter_value(json_object_iter(result)) : result;
  json_auto_t *parsed = NULL;
  if (!json_is_string(text) || !bt_succeeded(bt_json_parse(bt_json_span(text), &parsed))) return NULL;
  return json_is_object(parsed) || json_is_array(parsed) ? bt_steal(&parsed) : NULL;
}

bt_status bt_mcp_learn(const json_t *samples, bool parse_text, bt_buffer *out) {
  json_auto_t *parsed = json_array();
  for (bt_walk sample = {.list = samples}; bt_walk_next(&sample);) {
    json_t *structure = parse_text ? structure_in(sample.value) : NULL;
    if (structure) BT_TRY(bt_json_append(parsed, structure));
  }
  BT_TRY(write_type(out, json_array_size(parsed) == json_array_size(samples) ? parsed : samples, false, 0));
  return bt_buffer_check(out);
}
