/* Helpers for making and checking JSON values. */
#include "base/json.h"
#include "base/text.h"

json_t *bt_json_string(bt_span text) {
  if (bt_utf8_valid(text)) return json_stringn_nocheck(text.length ? text.bytes : "", text.length);
  BT_AUTO_BUFFER bt_buffer mended = {0};
  bt_utf8_mend(&mended, text);
  return mended.state == BT_BUFFER_SOUND ? json_stringn_nocheck(mended.bytes, mended.length) : NULL;
}

json_t *bt_json_format(const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&text, format, arguments);
  va_end(arguments);
  return text.state == BT_BUFFER_SOUND ? bt_json_string(bt_buffer_span(&text)) : NULL;
}

static bool is_text(const json_t *value) {
  return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

const char *bt_json_get_text(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return is_text(value) ? json_string_value(value) : NULL;
}

size_t bt_json_weight_up_to(const json_t *value, size_t most) {
  size_t size = 32 + json_string_length(value);
  for (bt_walk part = {.of = value}; size <= most && bt_walk_next(&part);)
    size += part.key.length + bt_json_weight_up_to(part.value, most - size);
  return size;
}

bool bt_json_has_text(const json_t *list, const char *text) {
  for (bt_walk element = {.list = list}; bt_walk_next(&element);) {
    if (json_is_string(element.value) && bt_span_is(bt_json_span(element.value), text)) return true;
  }
  return false;
}

static bool next_element(bt_walk *walk, const json_t *list) {
  walk->value = json_array_get(list, walk->index);
  return walk->value != NULL;
}

static bool next_field(bt_walk *walk, json_t *object) {
  walk->place = walk->value ? json_object_iter_next(object, walk->place) : json_object_iter(object);
  if (!walk->place) return false;
  walk->key = (bt_span){json_object_iter_key(walk->place), json_object_iter_key_len(walk->place)};
  walk->value = json_object_iter_value(walk->place);
  return true;
}

bool bt_walk_next(bt_walk *walk) {
  if (walk->value) walk->index++;
  if (walk->list) return next_element(walk, walk->list);
  if (walk->object) return next_field(walk, (json_t *)walk->object);
  return json_is_array(walk->of) ? next_element(walk, walk->of) : next_field(walk, (json_t *)walk->of);
}

bt_status bt_json_set(json_t *object, const char *key, json_t *value) {
  return json_object_set_new_nocheck(object, key, value) ? bt_out_of_memory() : BT_OK;
}

bt_status bt_json_append(json_t *list, json_t *value) {
  return json_array_append_new(list, value) ? bt_out_of_memory() : BT_OK;
}

bt_status bt_json_made(json_t *value, json_t **out) {
  *out = value;
  return value ? BT_OK : bt_out_of_memory();
}

static unsigned sorts_of(const json_t *value) {
  if (is_text(value)) return BT_IS_TEXT;
  if (json_is_number(value)) return BT_IS_NUMBER;
  if (json_is_boolean(value)) return BT_IS_FLAG;
  if (json_is_object(value)) return bt_json_is_function(value) ? BT_IS_FUNCTION : BT_IS_OBJECT;
  if (!json_is_array(value)) return 0;
  for (bt_walk each = {.list = value}; bt_walk_next(&each);)
    if (!is_text(each.value)) return BT_IS_LIST;
  return BT_IS_LIST | BT_IS_TEXTS | (json_array_size(value) ? 0 : BT_IS_OBJECT);
}

static bt_status wrong_sort(const bt_key *key, bt_kind kind) {
  static const char *const names[] = {"a string",          "a number",        "true or false", "a list",
                                      "a list of strings", "a table of keys", "a function"};
  BT_AUTO_BUFFER bt_buffer wanted = {0};
  for (size_t bit = 0; bit < BT_COUNT(names); bit++)
    if (key->accepts & 1u << bit) bt_buffer_format(&wanted, "%s%s", wanted.length ? " or " : "", names[bit]);
  return bt_at_key(bt_fail(kind, "'%s' must be %s", key->name, bt_buffer_string(&wanted)), key->name);
}

static bt_status unknown_key(const char *name, const bt_key *keys, bt_kind kind) {
  bt_nearest nearest = {.wanted = name};
  BT_AUTO_BUFFER bt_buffer known = {0};
  for (const bt_key *key = keys; key->name; key++) {
    bt_nearest_offer(&nearest, key->name);
    bt_buffer_format(&known, "%s%s", known.length ? ", " : "", key->name);
  }
  return bt_at_key(nearest.best
                       ? bt_fail(kind, "unknown key '%s'; did you mean '%s'?", name, nearest.best)
                       : bt_fail(kind, "unknown key '%s'; the keys are: %s", name, bt_buffer_string(&known)),
                   name);
}

bt_status bt_json_check_keys(const json_t *object, const bt_key *keys, bt_kind kind) {
  if (object && !(sorts_of(object) & BT_IS_OBJECT)) return bt_fail(kind, "expected a table of named keys");
  for (bt_walk field = {.of = object}; bt_walk_next(&field);) {
    const bt_key *key = keys;
    while (key->name && !bt_span_is(field.key, key->name)) key++;
    if (!key->name) return unknown_key(field.key.bytes, keys, kind);
    bool anything = (key->accepts & BT_IS_ANYTHING) == BT_IS_ANYTHING;
    if (!anything && !json_is_null(field.value) && !(sorts_of(field.value) & key->accepts))
      return wrong_sort(key, kind);
  }
  for (const bt_key *key = keys; key->name; key++) {
    const json_t *value = json_object_get(object, key->name);
    if ((key->accepts & BT_IS_REQUIRED) && (!value || json_is_null(value)))
      return bt_fail(kind, "'%s' is missing", key->name);
  }
  return BT_OK;
}
