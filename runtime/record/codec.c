#include "runtime/record/codec.h"

static bt_status fault(const bt_record_field *field, const char *what) {
  return bt_fail(BT_STATE, "its field '%s' %s", field->name, what);
}

static bool has_type(const bt_record_field *field, const json_t *value) {
  switch (field->type) {
  case BT_FIELD_TEXT:
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
  case BT_FIELD_INTEGER: return json_is_integer(value);
  case BT_FIELD_FLAG: return json_is_boolean(value);
  case BT_FIELD_CHOICE:
  case BT_FIELD_STRING: return json_is_string(value);
  case BT_FIELD_LIST:
  case BT_FIELD_CALLS: return json_is_array(value);
  case BT_FIELD_OBJECT:
  case BT_FIELD_LABEL:
  case BT_FIELD_LABELS:
  case BT_FIELD_RECORD:
  case BT_FIELD_INLINE: return json_is_object(value);
  case BT_FIELD_VALUE: return true;
  }
  return false;
}

/* ---- Writing ---- */

/* `sets` is NULL when the record is being shown, and not stored. */
static bt_status write_fields(const bt_record_field *shape, const char *record, bt_reader_sets *sets,
                              json_t *object);

static bool is_absent(const bt_record_field *field, const void *member) {
  switch (field->type) {
  case BT_FIELD_INTEGER: return (field->flags & BT_OPTIONAL) && *(const int64_t *)member == 0;
  case BT_FIELD_RECORD: return (field->flags & BT_OPTIONAL) && !*(const bool *)member;
  case BT_FIELD_FLAG:
  case BT_FIELD_CHOICE:
  case BT_FIELD_INLINE: return false;
  default: return *(const void *const *)member == NULL;
  }
}

static bt_status write_json(const bt_record_field *field, const json_t *value, bt_reader_sets *sets,
                            json_t **out) {
  if (!has_type(field, value)) return fault(field, "is of the wrong type");
  if (sets && field->type == BT_FIELD_LABEL) return bt_readers_fold_label(sets, value, out);
  if (sets && field->type == BT_FIELD_LABELS) return bt_readers_fold_labels(sets, value, out);
  if (sets && field->type == BT_FIELD_CALLS) return bt_readers_fold_calls(sets, value, out);
  *out = bt_json_share(value);
  return BT_OK;
}

static bt_status write_value(const bt_record_field *field, const void *member, bt_reader_sets *sets,
                             json_t **out) {
  switch (field->type) {
  case BT_FIELD_TEXT: return bt_json_made(bt_json_string(bt_span_of(*(const char *const *)member)), out);
  case BT_FIELD_INTEGER: return bt_json_made(json_integer(*(const int64_t *)member), out);
  case BT_FIELD_FLAG: return bt_json_made(json_boolean(*(const bool *)member), out);
  case BT_FIELD_CHOICE: return bt_json_made(json_string(field->names[*(const unsigned *)member]), out);
  case BT_FIELD_RECORD:
    BT_TRY(bt_json_made(json_object(), out));
    return write_fields(field->shape, member, sets, *out);
  default: return write_json(field, *(const json_t *const *)member, sets, out);
  }
}

static bt_status write_field(const bt_record_field *field, const void *member, bt_reader_sets *sets,
                             json_t *object) {
  bool absent = is_absent(field, member);
  bool is_false = field->type == BT_FIELD_FLAG && !*(const bool *)member;
  if (!sets && (field->flags & BT_PRIVATE)) return BT_OK;
  if (!sets && (field->flags & BT_QUIET) && (absent || is_false)) return BT_OK;
  if (field->type == BT_FIELD_INLINE) return write_fields(field->shape, member, sets, object);
  if (absent && !(field->flags & BT_OPTIONAL)) return fault(field, "has no value");
  json_auto_t *value = absent ? json_null() : NULL;
  if (!absent) BT_TRY(write_value(field, member, sets, &value));
  return json_object_set_nocheck(object, field->name, value) ? bt_out_of_memory() : BT_OK;
}

static bt_status write_fields(const bt_record_field *shape, const char *record, bt_reader_sets *sets,
                              json_t *object) {
  for (const bt_record_field *field = shape; field->name; field++)
    BT_TRY(write_field(field, record + field->offset, sets, object));
  return BT_OK;
}

bt_status bt_record_encode(const bt_record_field *shape, const void *record, bt_reader_sets *sets,
                           json_t **out) {
  json_auto_t *object = NULL;
  BT_TRY(bt_json_made(json_object(), &object));
  BT_TRY(write_fields(shape, record, sets, object));
  *out = bt_steal(&object);
  return BT_OK;
}

bt_status bt_record_read(const bt_record_field *shape, const json_t *json, void *record) {
  return bt_record_decode(shape, (json_t *)json, &(bt_reader_sets){0}, record);
}

bt_status bt_record_show(const bt_record_field *shape, const void *record, json_t **out) {
  return bt_record_encode(shape, record, NULL, out);
}

/* ---- Reading ---- */

static bt_status read_choice(const bt_record_field *field, const json_t *value, unsigned *out) {
  for (*out = 0; field->names[*out]; ++*out)
    if (bt_span_is(bt_json_span(value), field->names[*out])) return BT_OK;
  return fault(field, "has a value that is not known");
}

static bt_status read_value(const bt_record_field *field, json_t *value, const bt_reader_sets *sets,
                            void *member) {
  switch (field->type) {
  case BT_FIELD_TEXT: *(const char **)member = json_string_value(value); return BT_OK;
  case BT_FIELD_INTEGER: *(int64_t *)member = json_integer_value(value); return BT_OK;
  case BT_FIELD_FLAG: *(bool *)member = json_is_true(value); return BT_OK;
  case BT_FIELD_CHOICE: return read_choice(field, value, member);
  case BT_FIELD_RECORD:
    if (field->flags & BT_OPTIONAL) *(bool *)member = true;
    return bt_record_decode(field->shape, value, sets, member);
  case BT_FIELD_LABEL: BT_TRY(bt_readers_unfold_label(sets, value)); break;
  case BT_FIELD_LABELS: BT_TRY(bt_readers_unfold_labels(sets, value)); break;
  case BT_FIELD_CALLS: BT_TRY(bt_readers_unfold_calls(sets, value)); break;
  default: break;
  }
  *(const json_t **)member = value;
  return BT_OK;
}

bt_status bt_record_decode(const bt_record_field *shape, json_t *json, const bt_reader_sets *sets,
                           void *record) {
  for (const bt_record_field *field = shape; field->name; field++) {
    void *member = (char *)record + field->offset;
    if (field->type == BT_FIELD_INLINE) {
      BT_TRY(bt_record_decode(field->shape, json, sets, member));
      continue;
    }
    json_t *value = json_object_get(json, field->name);
    if (!value) return fault(field, "is missing");
    if (json_is_null(value) && (field->flags & BT_OPTIONAL)) continue;
    if (!has_type(field, value)) return fault(field, "is of the wrong type");
    BT_TRY(read_value(field, value, sets, member));
  }
  return BT_OK;
}

bt_status bt_record_spell_out(const bt_record_field *shape, json_t *json) {
  for (const bt_record_field *field = shape; json_is_object(json) && field->name; field++) {
    json_t *value = json_object_get(json, field->name);
    if (field->type == BT_FIELD_INLINE)
      BT_TRY(bt_record_spell_out(field->shape, json));
    else if (value && field->type == BT_FIELD_RECORD)
      BT_TRY(bt_record_spell_out(field->shape, value));
    else if (!value && (field->flags & BT_OPTIONAL))
      BT_TRY(bt_json_set(json, field->name, json_null()));
    else if (!value && field->type == BT_FIELD_FLAG && (field->flags & (BT_QUIET | BT_PRIVATE)))
      BT_TRY(bt_json_set(json, field->name, json_false()));
  }
  return BT_OK;
}

bt_status bt_record_format(const json_t *json, const char *key, int64_t *out) {
  const json_t *format = json_object_get(json, key);
  *out = format ? json_integer_value(format) : 1;
  if (!json_is_object(json) || *out < 1) return bt_fail(BT_STATE, "it is in no known format");
  return *out > BT_RECORD_FORMAT ? bt_fail(BT_STATE, "it was stored by a newer version of Bactrian") : BT_OK;
}
