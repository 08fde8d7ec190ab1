#include "taint/grant.h"
#include <math.h>
#include <strings.h>

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]"
#define FORMS                                                                                                \
  "a value, { one_of = {...} }, { recognised = true }, { host = \"h\" }, { under = \"folder\" }, { min = "   \
  "a, "                                                                                                      \
  "max = b } or { any = true }"

void bt_grant_clear(bt_grant *grant) {
  bt_labelled_free(&grant->written);
  free(grant->bounds);
  *grant = (bt_grant){0};
}

const bt_bound *bt_grant_bound(const bt_grant *grant, const char *parameter) {
  for (size_t i = 0; i < grant->bound_count; i++)
    if (strcmp(grant->bounds[i].parameter, parameter) == 0) return &grant->bounds[i];
  return NULL;
}

bool bt_parameter_needs_bound(const bt_contract *contract, const char *parameter) {
  const bt_type *type = bt_type_field(contract->params, parameter);
  if (type && !type->optional) return false;
  bool guarded = bt_contract_guards(contract, contract->audience, parameter);
  return guarded || bt_json_has_text(contract->discloses, parameter);
}

bool bt_parameter_is_for_url(const bt_contract *contract, const char *parameter) {
  static const char *const endings[] = {"url", "urls", "uri", "uris", "link", "links", "host", "endpoint"};
  const bt_type *type = bt_type_field(contract->params, parameter);
  if (type && type->kind == BT_TYPE_LIST) type = type->element;
  size_t length = strlen(parameter);
  for (size_t i = 0; i < BT_COUNT(endings); i++)
    if (length >= strlen(endings[i]) && strcasecmp(parameter + length - strlen(endings[i]), endings[i]) == 0)
      return true;
  return type && type->kind == BT_TYPE_URL;
}

bool bt_bound_is_destination(const bt_contract *contract, const bt_bound *bound) {
  return bound->kind == BT_BOUND_HOST && (!bt_json_has_text(contract->free, bound->parameter) ||
                                          bt_parameter_is_for_url(contract, bound->parameter));
}

static bool is_wide(const bt_bound *bound) {
  return !bt_bound_is_by_value(bound) && bound->kind != BT_BOUND_RECOGNISED;
}

bool bt_grant_is_wide(const bt_grant *grant) {
  bt_effect effect = grant->contract->effect;
  if ((grant->untrusted && BT_GRANT_RULE(UNTRUSTED_IS_WIDE)) || grant->reveals ||
      bt_effect_needs_approval(effect))
    return true;
  for (size_t i = 0; i < grant->bound_count; i++)
    if (is_wide(&grant->bounds[i]) && !bt_is_private_read(effect, grant->contract->audience)) return true;
  return false;
}

/* ---- Reading ---- */

static bool is_scalar(const json_t *value) {
  return json_is_string(value) || json_is_number(value) || json_is_boolean(value);
}

static bool is_list_of_scalars(const json_t *value) {
  for (bt_walk element = {.of = value}; bt_walk_next(&element);)
    if (!is_scalar(element.value)) return false;
  return json_is_array(value);
}

static bt_status read_range(const json_t *form, bt_bound *out) {
  const json_t *min = json_object_get(form, "min"), *max = json_object_get(form, "max");
  if (json_object_size(form) != 2 || !json_is_number(min) || !json_is_number(max))
    return bt_fail(BT_USAGE, "a range has two numbers, as in { min = 0, max = 80 }");
  out->kind = BT_BOUND_RANGE;
  out->min = json_number_value(min);
  out->max = json_number_value(max);
  return out->min <= out->max ? BT_OK : bt_fail(BT_USAGE, "its min is above its max");
}

static bt_status read_form(const json_t *form, bt_bound *out) {
  if (json_object_get(form, "min") || json_object_get(form, "max")) return read_range(form, out);
  bt_walk only = {.of = form};
  if (json_object_size(form) != 1 || !bt_walk_next(&only)) return bt_fail(BT_USAGE, "a bound is " FORMS);
  const char *text = bt_json_get_text(form, only.key.bytes);
  out->value = only.value;
  out->marks = bt_marks_part(&out->marks, 0);
  if (bt_span_is(only.key, "one_of") && is_list_of_scalars(only.value)) {
    out->kind = BT_BOUND_ONE_OF;
  } else if (bt_span_is(only.key, "recognised") && json_is_true(only.value)) {
    out->kind = BT_BOUND_RECOGNISED;
  } else if (bt_span_is(only.key, "any") && json_is_true(only.value)) {
    out->kind = BT_BOUND_ANY;
  } else if (bt_span_is(only.key, "under") && text && *text) {
    out->kind = BT_BOUND_UNDER;
  } else if (bt_span_is(only.key, "host") && text) {
    out->kind = BT_BOUND_HOST;
    if (!*text || text[strspn(text, HOST_LETTERS)])
      return bt_fail(BT_USAGE,
                     "a host is one name in ASCII, such as \"water.example\", with no scheme or path");
  } else {
    return bt_fail(BT_USAGE, "a bound is " FORMS);
  }
  return BT_OK;
}

static bt_status read_bound(const bt_contract *contract, const bt_walk *given, bt_marks marks,
                            bt_bound *out) {
  *out = (bt_bound){
      .parameter = given->key.bytes, .kind = BT_BOUND_EXACT, .value = given->value, .marks = marks};
  if (strlen(given->key.bytes) != given->key.length ||
      (!bt_type_field(contract->params, out->parameter) && !bt_type_invites_others(contract->params)))
    return bt_fail(BT_USAGE, "the tool has no such parameter");
  return is_scalar(given->value) || is_list_of_scalars(given->value) ? BT_OK : read_form(given->value, out);
}

static bt_status read_bounds(const json_t *args, bt_marks marks, bt_grant *out) {
  out->bounds = calloc(json_object_size(args) + 1, sizeof *out->bounds);
  if (!out->bounds) return bt_out_of_memory();
  for (bt_walk given = {.of = args}; bt_walk_next(&given);)
    BT_TRY(bt_within(read_bound(out->contract, &given, bt_marks_part(&marks, given.index),
                                &out->bounds[out->bound_count++]),
                     "its bound on %.80s", given.key.bytes));
  return BT_OK;
}

static bt_status read_keys(bt_grant *out) {
  static const bt_key keys[] = {
      {"times", BT_IS_NUMBER}, {"args", BT_IS_OBJECT}, {"reveals", BT_IS_TEXTS}, {0}};
  const json_t *json = out->written.json, *times = json_object_get(json, "times");
  BT_TRY(bt_json_check_keys(json, keys, BT_USAGE));
  double count = json_is_number(times) ? json_number_value(times) : 1;
  if (count < 0 || count > BT_MAX_GRANT_TIMES || count != floor(count))
    return bt_fail(BT_USAGE, "`times` is a whole number from 0 to %d", BT_MAX_GRANT_TIMES);
  out->times = (int64_t)count;
  if (json_array_size(json_object_get(json, "reveals"))) out->reveals = json_object_get(json, "reveals");
  for (bt_walk key = {.of = json}; bt_walk_next(&key);)
    if (bt_span_is(key.key, "args"))
      BT_TRY(read_bounds(key.value, bt_marks_part(&out->written.marks, key.index), out));
  return BT_OK;
}

bt_status bt_grant_read(const bt_contract *contract, const bt_labelled *written, bt_labels *labels,
                        bt_grant *out) {
  *out = (bt_grant){.contract = contract, .written.json = json_incref(written->json)};
  BT_TRY(bt_marks_copy(&written->marks, &out->written.marks));
  out->untrusted = labels && bt_label_trust(bt_marks_whole(labels, &written->marks)) == BT_UNTRUSTED;
  return bt_within(read_keys(out), "the grant for %s", contract->name);
}
