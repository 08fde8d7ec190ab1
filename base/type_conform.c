/* Checks a value against a type. */
#include "base/text.h"
#include "base/type_build.h"
#include <math.h>

typedef bt_path_step step;

/* What all the parts of one value share. */
typedef struct {
  bt_extras extras;
  bt_patterns patterns;
} conforming;

static bt_status conform(const bt_type *type, const json_t *value, conforming *how, const step *at,
                         json_t **out);

static bt_status mismatch(const bt_type *type, const json_t *value, const step *at) {
  static const char *const found[] = {
      [JSON_OBJECT] = "a record",    [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
      [JSON_INTEGER] = "an integer", [JSON_REAL] = "a number", [JSON_TRUE] = "a boolean",
      [JSON_FALSE] = "a boolean",    [JSON_NULL] = "nothing"};
  BT_AUTO_BUFFER bt_buffer wanted = {0};
  bt_type_write(&wanted, type, false);
  const bt_named_type *named = bt_type_named(type);
  bool wrong_form = json_is_string(value) && named && named->format;
  return bt_at_path(bt_fail(BT_USAGE, "expected %.300s, got %s%s", bt_buffer_string(&wanted),
                            found[value ? json_typeof(value) : JSON_NULL],
                            wrong_form ? " in another form" : ""),
                    at);
}

static bt_status conform_list(const bt_type *type, const json_t *value, conforming *how, const step *at,
                              json_t **out) {
  json_auto_t *list = json_array();
  for (bt_walk each = {.list = value}; bt_walk_next(&each);) {
    json_t *element;
    BT_TRY(conform(type->element, each.value, how, &(step){at, NULL, each.index}, &element));
    BT_TRY(bt_json_append(list, element));
  }
  return bt_json_made(bt_steal(&list), out);
}

static bt_status unknown_field(const bt_type *record, const char *name, const step *at) {
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < record->field_count; i++) bt_nearest_offer(&nearest, record->fields[i].name);
  if (!nearest.best) return bt_at_path(bt_fail(BT_USAGE, "unknown field '%.80s'", name), at);
  return bt_at_path(bt_fail(BT_USAGE, "unknown field '%.80s'; did you mean '%s'?", name, nearest.best), at);
}

static bt_status add_absent_fields(const bt_type *type, json_t *record, const step *at) {
  for (size_t i = 0; i < type->field_count; i++) {
    const bt_field *wanted = &type->fields[i];
    if (json_object_get(record, wanted->name)) continue;
    if (!wanted->type->optional) return mismatch(wanted->type, NULL, &(step){at, wanted->name, 0});
    if (wanted->type->null_if_absent) BT_TRY(bt_json_set(record, wanted->name, json_null()));
  }
  return BT_OK;
}

static bt_status conform_fields(const bt_type *type, const json_t *value, conforming *how, const step *at,
                                json_t **out) {
  json_auto_t *record = json_object();
  for (bt_walk given = {.of = value}; bt_walk_next(&given);) {
    bt_span key = given.key;
    step here = {at, key.bytes, 0};
    json_t *field;
    const bt_type *declared = strlen(key.bytes) == key.length ? bt_type_field(type, key.bytes) : NULL;
    if (!declared && !type->element && how->extras == BT_EXTRAS_REFUSED)
      return unknown_field(type, key.bytes, at);
    if (!declared && !type->element) continue;
    if (declared && declared->optional && json_is_null(given.value)) {
      if (how->extras == BT_EXTRAS_DROPPED && !declared->null_if_absent && !declared->is_hint) continue;
      if (declared->refuses_null && !declared->is_hint)
        return bt_at_path(bt_fail(BT_USAGE, "it may be left out, but may not be null"), &here);
    }
    BT_TRY(conform(declared ? declared : type->element, given.value, how, &here, &field));
    if (json_object_setn_new_nocheck(record, key.bytes, key.length, field)) return bt_out_of_memory();
  }
  BT_TRY(add_absent_fields(type, record, at));
  return bt_json_made(bt_steal(&record), out);
}

static bool is_whole(const json_t *value) {
  double number = json_real_value(value);
  return json_is_real(value) && number == floor(number) && fabs(number) <= 0x1p53;
}

static const json_t *matching_option(const json_t *options, const json_t *value) {
  for (bt_walk option = {.of = options}; bt_walk_next(&option);)
    if (bt_json_same(option.value, value)) return option.value;
  return NULL;
}

/* How well `type` describes `value`, which it made into `made`: first by the parts that were kept as they
 * were, then by the fields that it names. */
typedef struct {
  size_t kept, named;
} fit;

static void measure_fit(const bt_type *type, const json_t *value, const json_t *made, fit *total) {
  if (!made) return;
  total->kept += 1 + (json_typeof(value) == json_typeof(made));
  if (value == made) type = NULL;
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    const bt_type *field = part.key.bytes ? bt_type_field(type, part.key.bytes) : NULL;
    const json_t *twin = part.key.bytes ? json_object_getn(made, part.key.bytes, part.key.length)
                                        : json_array_get(made, part.index);
    total->named += field != NULL;
    if (!field && type) field = type->element;
    measure_fit(field, part.value, twin, total);
  }
}

/* Gives NULL and leaves *out alone if no alternative takes the value. */
static const bt_type *conform_union(const bt_type *type, const json_t *value, conforming *how, json_t **out) {
  const bt_type *chosen = NULL;
  fit best = {0};
  for (size_t i = 0; i < type->field_count; i++) {
    json_auto_t *made = NULL;
    fit own = {0};
    if (!bt_succeeded(conform(type->fields[i].type, value, how, NULL, &made))) continue;
    measure_fit(type->fields[i].type, value, made, &own);
    if (own.kept < best.kept || (own.kept == best.kept && own.named <= best.named)) continue;
    if (chosen) json_decref(*out);
    *out = bt_steal(&made);
    chosen = type->fields[i].type;
    best = own;
  }
  return chosen;
}

const bt_type *bt_type_alternative(const bt_type *type, const json_t *value) {
  json_auto_t *made = NULL;
  return conform_union(type, value, &(conforming){.extras = BT_EXTRAS_REFUSED}, &made);
}

static bt_status convert(const bt_type *type, const json_t *value, conforming *how, const step *at,
                         json_t **out) {
  if (!value || json_is_null(value))
    return type->optional || type->kind == BT_TYPE_ANY ? bt_json_made(json_null(), out)
                                                       : mismatch(type, value, at);
  bool empty = (json_is_array(value) || json_is_object(value)) &&
               json_array_size(value) + json_object_size(value) == 0;
  const json_t *kept = NULL;
  switch (type->kind) {
  case BT_TYPE_ANY: kept = value; break;
  case BT_TYPE_BOOLEAN: kept = json_is_boolean(value) ? value : NULL; break;
  case BT_TYPE_ONEOF:
    kept = matching_option(type->options, value);
    if (kept) return bt_json_made(json_deep_copy(kept), out); /* threads share the type */
    break;
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER:
    if (type->kind == BT_TYPE_INTEGER && is_whole(value))
      return bt_json_made(json_integer((json_int_t)json_real_value(value)), out);
    if (type->kind == BT_TYPE_NUMBER ? json_is_number(value) : json_is_integer(value)) kept = value;
    /* One such value in a result must not lose the rest, so it passes as its digits. */
    if (how->extras == BT_EXTRAS_DROPPED && bt_json_is_long_integer(value)) kept = value;
    break;
  case BT_TYPE_LIST:
    if (json_is_array(value) || empty) return conform_list(type, value, how, at, out);
    break;
  case BT_TYPE_MAP:
  case BT_TYPE_RECORD:
    if (json_is_object(value) || empty) return conform_fields(type, value, how, at, out);
    break;
  case BT_TYPE_UNION:
    if (conform_union(type, value, how, out)) return BT_OK;
    break;
  default: kept = json_is_string(value) && bt_type_has_form(type, bt_json_span(value)) ? value : NULL;
  }
  return kept ? bt_json_made(bt_json_share(kept), out) : mismatch(type, value, at);
}

static bt_status conform(const bt_type *type, const json_t *value, conforming *how, const step *at,
                         json_t **out) {
  json_auto_t *made = NULL;
  bool is_result = how->extras == BT_EXTRAS_DROPPED;
  bt_status status = convert(type, value, how, at, &made);
  if (!bt_failed(status) && type->bounds)
    status = bt_schema_check(&(bt_schema){.document = type->bounds}, made, is_result, at, &how->patterns);
  if (bt_failed(status) && status.error->kind == BT_USAGE && type->is_hint && !is_result) {
    bt_status_free(status);
    json_decref(bt_steal(&made));
    status = bt_json_made(value ? bt_json_share(value) : json_null(), &made);
  }
  BT_TRY(status);
  /* optional() round a schema allows nil, whatever the schema says. */
  if (type->schema.document && !(type->optional && json_is_null(made)))
    BT_TRY(bt_schema_check(&type->schema, made, is_result, at, &how->patterns));
  return bt_json_made(bt_steal(&made), out);
}

bt_status bt_type_conform(const bt_type *type, const json_t *value, bt_extras extras, json_t **out) {
  *out = NULL;
  conforming how = {.extras = extras};
  bt_status status = conform(type, value, &how, NULL, out);
  /* A union or a hint passes over a failure, but the limit must not decide which alternative is taken. */
  bt_status overdrawn = bt_patterns_check_work(&how.patterns);
  bt_patterns_free(&how.patterns);
  if (!bt_failed(overdrawn)) return status;
  bt_status_free(status);
  json_decref(bt_steal(out));
  return overdrawn;
}

static bool is_in_form(const bt_type *type, const json_t *value);

static bool is_record_in_form(const bt_type *type, const json_t *value) {
  if (!json_is_object(value) || json_object_size(value) != type->field_count) return false;
  for (bt_walk given = {.of = value}; bt_walk_next(&given);) {
    const bt_field *field = &type->fields[given.index];
    if (!bt_span_is(given.key, field->name) || !is_in_form(field->type, given.value)) return false;
  }
  return true;
}

/* True only if `conform` would give an equal value. It knows just the common cases: no null, no schema, and
 * every field in the declared order. */
static bool is_in_form(const bt_type *type, const json_t *value) {
  if (type->bounds || type->schema.document) return false;
  switch (type->kind) {
  case BT_TYPE_STRING: return json_is_string(value);
  case BT_TYPE_INTEGER: return json_is_integer(value);
  case BT_TYPE_NUMBER: return json_is_number(value);
  case BT_TYPE_BOOLEAN: return json_is_boolean(value);
  case BT_TYPE_RECORD: return is_record_in_form(type, value);
  case BT_TYPE_LIST:
    for (bt_walk each = {.list = value}; bt_walk_next(&each);)
      if (!is_in_form(type->element, each.value)) return false;
    return json_is_array(value);
  default: return false;
  }
}

bt_status bt_type_conform_result(const bt_type *type, const json_t *value, json_t **out) {
  if (is_in_form(type, value)) return bt_json_made(bt_json_share(value), out);
  return bt_type_conform(type, value, BT_EXTRAS_DROPPED, out);
}
