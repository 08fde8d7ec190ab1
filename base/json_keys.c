/* A name in parentheses is jansson's own function, which is right for a value that holds no object. */
#include "base/json.h"

bool bt_json_equal_by(const json_t *one, const json_t *other, bt_json_comparison are_equal) {
  if (!json_is_array(one) && !json_is_object(one)) return are_equal(one, other);
  if (one == other) return true;
  if (!other || json_typeof(one) != json_typeof(other) || json_array_size(one) != json_array_size(other) ||
      json_object_size(one) != json_object_size(other))
    return false;
  for (bt_walk part = {.of = one}; bt_walk_next(&part);) {
    const json_t *twin = part.key.bytes ? json_object_getn(other, part.key.bytes, part.key.length)
                                        : json_array_get(other, part.index);
    if (!bt_json_equal_by(part.value, twin, are_equal)) return false;
  }
  return true;
}

static bool are_identical(const json_t *one, const json_t *other) { return (json_equal)(one, other); }

bool bt_json_equal(const json_t *one, const json_t *other) {
  return bt_json_equal_by(one, other, are_identical);
}

/* Puts what `copy` makes of each part of `from` into `to`, which is of the same kind. */
static bool add_parts(json_t *to, const json_t *from, json_t *(*copy)(const json_t *)) {
  for (bt_walk part = {.of = from}; bt_walk_next(&part);) {
    json_t *made = copy(part.value);
    if (part.key.bytes ? json_object_setn_new_nocheck(to, part.key.bytes, part.key.length, made)
                       : json_array_append_new(to, made))
      return false;
  }
  return true;
}

static json_t *copy_with(const json_t *value, json_t *(*copy_part)(const json_t *)) {
  if (!json_is_array(value) && !json_is_object(value)) return (json_deep_copy)(value);
  json_auto_t *made = json_is_array(value) ? json_array() : json_object();
  return made && add_parts(made, value, copy_part) ? bt_steal(&made) : NULL;
}

json_t *bt_json_copy(const json_t *value) { return copy_with(value, bt_json_share); }
json_t *bt_json_deep_copy(const json_t *value) { return copy_with(value, bt_json_deep_copy); }

int bt_json_update(json_t *object, const json_t *other) {
  return json_is_object(object) && json_is_object(other) && add_parts(object, other, bt_json_share) ? 0 : -1;
}

int bt_json_update_new(json_t *object, json_t *other) {
  json_auto_t *held = other;
  return bt_json_update(object, held);
}
