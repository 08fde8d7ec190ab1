#include "runtime/record/readers.h"

void bt_reader_sets_clear(bt_reader_sets *sets) { json_decref(bt_steal(&sets->lists)); }

bt_status bt_reader_sets_add(bt_reader_sets *sets, const json_t *readers) {
  if (!sets->lists) BT_TRY(bt_json_made(json_array(), &sets->lists));
  return bt_json_append(sets->lists, bt_json_share(readers));
}

static bt_status find_or_add(bt_reader_sets *sets, const json_t *readers, size_t *out) {
  for (*out = 0; *out < json_array_size(sets->lists); ++*out) {
    const json_t *known = json_array_get(sets->lists, *out);
    if (known == readers || json_equal(known, readers)) return BT_OK;
  }
  return bt_reader_sets_add(sets, readers);
}

/* Sets a key of *object, which is copied first while it is still `original`. Takes `value`. */
static bt_status set_in_copy(const json_t *original, const char *key, json_t *value, json_t **object) {
  json_auto_t *held = value;
  if (value == json_object_get(original, key)) return BT_OK;
  if (*object == original) {
    json_decref(*object);
    BT_TRY(bt_json_made(json_copy((json_t *)original), object));
  }
  return bt_json_set(*object, key, bt_steal(&held));
}

static bool has_many_readers(const json_t *label) {
  return json_array_size(json_object_get(label, "readers")) > BT_MAX_UNFOLDED_READERS;
}

bt_status bt_readers_fold_label(bt_reader_sets *sets, const json_t *label, json_t **out) {
  json_auto_t *folded = bt_json_share(label);
  if (has_many_readers(label)) {
    size_t place;
    BT_TRY(find_or_add(sets, json_object_get(label, "readers"), &place));
    BT_TRY(set_in_copy(label, "readers", json_pack("{s:I}", "set", (json_int_t)place), &folded));
  }
  *out = bt_steal(&folded);
  return BT_OK;
}

bt_status bt_readers_fold_labels(bt_reader_sets *sets, const json_t *labels, json_t **out) {
  json_auto_t *folded = bt_json_share(labels);
  for (bt_walk label = {.of = labels}; bt_walk_next(&label);) {
    json_t *one;
    BT_TRY(bt_readers_fold_label(sets, label.value, &one));
    BT_TRY(set_in_copy(labels, label.key.bytes, one, &folded));
  }
  *out = bt_steal(&folded);
  return BT_OK;
}

static bool need_folding(const json_t *calls) {
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    if (has_many_readers(json_object_get(call.value, "control"))) return true;
    for (bt_walk label = {.of = json_object_get(call.value, "labels")}; bt_walk_next(&label);)
      if (has_many_readers(label.value)) return true;
  }
  return false;
}

bt_status bt_readers_fold_calls(bt_reader_sets *sets, const json_t *calls, json_t **out) {
  if (!need_folding(calls)) return bt_json_made(bt_json_share(calls), out);
  json_auto_t *list = json_array();
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    json_auto_t *folded = json_incref(call.value);
    json_t *part;
    BT_TRY(bt_readers_fold_labels(sets, json_object_get(call.value, "labels"), &part));
    BT_TRY(set_in_copy(call.value, "labels", part, &folded));
    BT_TRY(bt_readers_fold_label(sets, json_object_get(call.value, "control"), &part));
    BT_TRY(set_in_copy(call.value, "control", part, &folded));
    BT_TRY(bt_json_append(list, bt_steal(&folded)));
  }
  return bt_json_made(bt_steal(&list), out);
}

bt_status bt_readers_unfold_label(const bt_reader_sets *sets, json_t *label) {
  const json_t *readers = json_object_get(label, "readers"), *place = json_object_get(readers, "set");
  if (!json_is_string(json_object_get(label, "trust")) || !json_is_array(json_object_get(label, "sources")))
    return bt_fail(BT_STATE, "one of its labels is malformed");
  if (json_is_array(readers) || bt_span_is(bt_json_span(readers), "public")) return BT_OK;
  json_t *list =
      json_is_integer(place) ? json_array_get(sets->lists, (size_t)json_integer_value(place)) : NULL;
  if (!list) return bt_fail(BT_STATE, "one of its labels has readers that were not stored");
  return bt_json_set(label, "readers", json_incref(list));
}

bt_status bt_readers_unfold_labels(const bt_reader_sets *sets, json_t *labels) {
  for (bt_walk label = {.of = labels}; bt_walk_next(&label);)
    BT_TRY(bt_readers_unfold_label(sets, label.value));
  return BT_OK;
}

bt_status bt_readers_unfold_calls(const bt_reader_sets *sets, json_t *calls) {
  for (bt_walk call = {.of = calls}; sets->lists && bt_walk_next(&call);) {
    BT_TRY(bt_readers_unfold_labels(sets, json_object_get(call.value, "labels")));
    BT_TRY(bt_readers_unfold_label(sets, json_object_get(call.value, "control")));
  }
  return BT_OK;
}
