#include "tools/grants.h"

#include "sandbox/isolation/strength.h"

bt_status bt_text_list(const json_t *list, const char ***out) {
  const char **texts = calloc(json_array_size(list) + 1, sizeof *texts);
  if (!texts) return bt_out_of_memory();
  for (bt_walk each = {.list = list}; bt_walk_next(&each);)
    texts[each.index] = bt_json_span(each.value).bytes;
  *out = texts;
  return BT_OK;
}

static int strength_of(const json_t *isolation) {
  return bt_isolation_strength(json_is_string(isolation) ? json_string_value(isolation)
                                                         : bt_json_get_text(isolation, "kind"));
}

static bt_status add_missing(json_t *list, const json_t *more) {
  for (bt_walk element = {.list = more}; bt_walk_next(&element);)
    if (!json_is_string(element.value) || !bt_json_has_text(list, json_string_value(element.value)))
      BT_TRY(bt_json_append(list, json_deep_copy(element.value)));
  return BT_OK;
}

static bt_status unite_into(json_t *object, const json_t *more) {
  for (bt_walk field = {.object = more}; bt_walk_next(&field);) {
    json_t *present = json_object_get(object, field.key.bytes);
    bool isolation = strcmp(field.key.bytes, "isolation") == 0;
    if (bt_json_is_blank(present) || (isolation && strength_of(field.value) > strength_of(present)))
      BT_TRY(bt_json_set(object, field.key.bytes, json_deep_copy(field.value)));
    else if (!isolation && json_is_object(present))
      BT_TRY(unite_into(present, field.value));
    else if (json_is_array(present))
      BT_TRY(add_missing(present, field.value));
  }
  return BT_OK;
}

bt_status bt_grants_of(const json_t *spec, json_t **out) {
  json_auto_t *isolation = json_pack("{sO*}", "isolation", json_object_get(spec, "isolation"));
  return isolation ? bt_grants_unite(isolation, json_object_get(spec, "sandbox"), out) : bt_out_of_memory();
}

bt_status bt_grants_unite(const json_t *first, const json_t *second, json_t **out) {
  json_auto_t *united = json_object();
  if (!united) return bt_out_of_memory();
  BT_TRY(unite_into(united, first));
  BT_TRY(unite_into(united, second));
  return bt_json_made(bt_steal(&united), out);
}
