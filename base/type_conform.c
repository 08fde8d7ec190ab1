/* Checks a value against a type. */
#include "base/text.h"
#include "base/type.h"
#include <math.h>

/* Where a value lies, innermost step first. `key` is NULL for a list's element. */
typedef struct step {
  const struct step *outer;
  const char *key;
  size_t index;
} step;

static bt_status conform(const bt_type *type, const json_t *value, bt_extras extras, const step *at,
                         json_t **out);

static void write_path(bt_buffer *out, const step *at) {
  if (!at) return;
  write_path(out, at->outer);
  if (at->key)
    bt_buffer_format(out, "%s%.80s", at->outer ? "." : "", at->key);
  else
    bt_buffer_format(out, "[%zu]", at->index + 1);
}

static bt_status fail_at(const step *at, bt_status why) {
  BT_AUTO_BUFFER bt_buffer path = {0};
  write_path(&path, at);
  return at ? bt_within(why, "%s", bt_buffer_string(&path)) : why;
}

static bt_status mismatch(const bt_type *type, const json_t *value, const step *at) {
  static const char *const found[] = {
      [JSON_OBJECT] = "a record",    [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
      [JSON_INTEGER] = "an integer", [JSON_REAL] = "a number", [JSON_TRUE] = "a boolean",
      [JSON_FALSE] = "a boolean",    [JSON_NULL] = "nothing"};
  BT_AUTO_BUFFER bt_buffer wanted = {0};
  bt_type_write(&wanted, type, false);
  bool wrong_form = json_is_string(value) && type->kind >= BT_TYPE_EMAIL && type->kind <= BT_TYPE_DATETIME;
  return fail_at(at, bt_fail(BT_USAGE, "expected %.300s, got %s%s", bt_buffer_string(&wanted),
                             found[value ? json_typeof(value) : JSON_NULL],
                             wrong_form ? " in another form" : ""));
}

/* One word: no space, nothing unseen, and none of `forbidden`. */
static bool is_one_word(bt_span text, const char *forbidden) {
  for (size_t at = 0, length; at < text.length; at += length) {
    uint32_t code_point;
    length = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (!length || code_point == ' ' || bt_is_unseen(code_point)) return false;
  }
  return text.length && !strpbrk(text.bytes, forbidden);
}

/* One bare address, so that it cannot carry a second recipient or a header. */
static bool is_email(bt_span text) {
  const char *sign = strchr(text.bytes, '@');
  return text.length <= 254 && is_one_word(text, ",;:<>()[]\\\"") && sign && sign > text.bytes && sign[1] &&
         sign[1] != '.' && !strchr(sign + 1, '@');
}

static bool is_url(bt_span text) {
  size_t scheme = strspn(text.bytes, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
  return is_one_word(text, "<>\"") && scheme && strncmp(text.bytes + scheme, "://", 3) == 0 &&
         text.bytes[scheme + 3];
}

/* Reads `before`, unless that is 0, and then a number of exactly `digits` digits. -1 if they are not there.
 */
static int take_number(const char **at, char before, int digits) {
  const char *next = *at;
  if (before && *next++ != before) return -1;
  int number = 0;
  for (; digits > 0; digits--, next++) {
    if (*next < '0' || *next > '9') return -1;
    number = number * 10 + (*next - '0');
  }
  *at = next;
  return number;
}

static bool take_date(const char **at) {
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  int year = take_number(at, 0, 4), month = take_number(at, '-', 2), day = take_number(at, '-', 2);
  if (year < 0 || month < 1 || month > 12) return false;
  bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return day >= 1 && day <= days[month - 1] + (month == 2 && leap);
}

/* time ::= ('T' | ' ') hh ':' mm [':' ss ['.' digits]] ['Z' | ('+' | '-') hh [[':'] mm]] */
static bool take_time(const char **at) {
  int hour = take_number(at, **at == ' ' ? ' ' : 'T', 2), minute = take_number(at, ':', 2);
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || take_number(at, ':', 2) > 60) return false;
  if (take_number(at, '.', 1) >= 0) *at += strspn(*at, "0123456789");
  if (**at == 'Z') {
    ++*at;
  } else if (**at == '+' || **at == '-') {
    int offset = take_number(at, **at, 2);
    return offset >= 0 && offset <= 23 && take_number(at, **at == ':' ? ':' : 0, 2) <= 59;
  }
  return true;
}

static bool has_form(bt_type_kind kind, bt_span text) {
  const char *at = text.bytes;
  switch (kind) {
  case BT_TYPE_EMAIL: return is_email(text);
  case BT_TYPE_URL: return is_url(text);
  case BT_TYPE_DATE: return take_date(&at) && at == text.bytes + text.length;
  case BT_TYPE_DATETIME: return take_date(&at) && take_time(&at) && at == text.bytes + text.length;
  default: return true;
  }
}

static bt_status check_bounds(const json_t *bounds, const json_t *value, const step *at) {
  double size = json_is_array(value) ? (double)json_array_size(value) : json_number_value(value);
  bt_span text = bt_json_span(value);
  for (size_t i = 0; i < text.length; i++) size += (text.bytes[i] & 0xC0) != 0x80;
  const char *name;
  json_t *bound;
  json_object_foreach ((json_t *)bounds, name, bound) {
    bool applies = strstr(name, "Length")  ? json_is_string(value)
                   : strstr(name, "Items") ? json_is_array(value)
                                           : json_is_number(value);
    double limit = json_number_value(bound);
    bool beyond = size == limit ? name[0] == 'e' : strcasestr(name, "min") ? size < limit : size > limit;
    if (applies && beyond) return fail_at(at, bt_fail(BT_USAGE, "beyond its %s of %.15g", name, limit));
  }
  return BT_OK;
}

static bt_status conform_list(const bt_type *type, const json_t *value, bt_extras extras, const step *at,
                              json_t **out) {
  json_auto_t *list = json_array();
  for (size_t i = 0; i < json_array_size(value); i++) {
    json_t *element;
    BT_TRY(conform(type->element, json_array_get(value, i), extras, &(step){at, NULL, i}, &element));
    BT_TRY(bt_json_append(list, element));
  }
  return bt_json_made(bt_steal(&list), out);
}

static bt_status unknown_field(const bt_type *record, const char *name, const step *at) {
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < record->field_count; i++) bt_nearest_offer(&nearest, record->fields[i].name);
  return fail_at(at, nearest.best
                         ? bt_fail(BT_USAGE, "unknown field '%.80s'; did you mean '%s'?", name, nearest.best)
                         : bt_fail(BT_USAGE, "unknown field '%.80s'", name));
}

static bt_status conform_fields(const bt_type *type, const json_t *value, bt_extras extras, const step *at,
                                json_t **out) {
  json_auto_t *record = json_object();
  bt_span key;
  json_t *given, *field;
  json_object_keylen_foreach ((json_t *)value, key.bytes, key.length, given) {
    const bt_type *declared = strlen(key.bytes) == key.length ? bt_type_field(type, key.bytes) : NULL;
    if (!declared && !type->element && extras == BT_EXTRAS_REFUSED) return unknown_field(type, key.bytes, at);
    if (declared ? declared->optional && json_is_null(given) : !type->element) continue;
    BT_TRY(conform(declared ? declared : type->element, given, extras, &(step){at, key.bytes, 0}, &field));
    if (json_object_setn_new_nocheck(record, key.bytes, key.length, field)) return bt_out_of_memory();
  }
  for (size_t i = 0; i < type->field_count; i++) {
    const bt_field *wanted = &type->fields[i];
    if (!wanted->type->optional && !json_object_get(value, wanted->name))
      return mismatch(wanted->type, NULL, &(step){at, wanted->name, 0});
  }
  return bt_json_made(bt_steal(&record), out);
}

static bool is_whole(const json_t *value) {
  double number = json_real_value(value);
  return json_is_real(value) && number == floor(number) && fabs(number) <= 0x1p53;
}

/* What base/json.h makes of an integer past 64 bits. */
static bool is_long_integer(const json_t *value) {
  bt_span text = bt_json_span(value);
  size_t sign = text.bytes[0] == '-';
  if (text.length < 19 || text.bytes[sign] == '0' ||
      sign + strspn(text.bytes + sign, "0123456789") != text.length)
    return false;
  errno = 0;
  return strtoll(text.bytes, NULL, 10) != 0 && errno == ERANGE;
}

static const json_t *matching_option(const json_t *options, const json_t *value) {
  for (size_t i = 0; i < json_array_size(options); i++) {
    const json_t *option = json_array_get(options, i);
    bool mixed_numbers =
        json_is_number(option) && json_is_number(value) && json_typeof(option) != json_typeof(value);
    if (mixed_numbers ? json_number_value(option) == json_number_value(value) : json_equal(option, value))
      return option;
  }
  return NULL;
}

static bt_status conform(const bt_type *type, const json_t *value, bt_extras extras, const step *at,
                         json_t **out) {
  if (!value || json_is_null(value))
    return type->optional || type->kind == BT_TYPE_ANY ? bt_json_made(json_null(), out)
                                                       : mismatch(type, value, at);
  if (type->bounds) BT_TRY(check_bounds(type->bounds, value, at));
  bool empty = (json_is_array(value) || json_is_object(value)) &&
               json_array_size(value) + json_object_size(value) == 0;
  const json_t *kept = NULL;
  switch (type->kind) {
  case BT_TYPE_ANY: kept = value; break;
  case BT_TYPE_BOOLEAN: kept = json_is_boolean(value) ? value : NULL; break;
  case BT_TYPE_ONEOF: kept = matching_option(type->options, value); break;
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER:
    if (type->kind == BT_TYPE_INTEGER && is_whole(value))
      return bt_json_made(json_integer((json_int_t)json_real_value(value)), out);
    if (type->kind == BT_TYPE_NUMBER ? json_is_number(value) : json_is_integer(value)) kept = value;
    /* One such value in a result must not lose the rest, so it passes as its digits. */
    if (extras == BT_EXTRAS_DROPPED && is_long_integer(value)) kept = value;
    break;
  case BT_TYPE_LIST:
    if (json_is_array(value) || empty) return conform_list(type, value, extras, at, out);
    break;
  case BT_TYPE_MAP:
  case BT_TYPE_RECORD:
    if (json_is_object(value) || empty) return conform_fields(type, value, extras, at, out);
    break;
  case BT_TYPE_UNION:
    for (size_t i = 0; i < type->field_count; i++)
      if (bt_succeeded(conform(type->fields[i].type, value, extras, at, out))) return BT_OK;
    break;
  default: kept = json_is_string(value) && has_form(type->kind, bt_json_span(value)) ? value : NULL;
  }
  return kept ? bt_json_made(bt_json_share(kept), out) : mismatch(type, value, at);
}

bt_status bt_type_conform(const bt_type *type, const json_t *value, bt_extras extras, json_t **out) {
  *out = NULL;
  return conform(type, value, extras, NULL, out);
}
