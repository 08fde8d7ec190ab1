/* The keywords of JSON Schema that hold no subschema. */
#include "base/schema/checking.h"
#include "base/text.h"
#include <float.h>
#include <math.h>

#define QUOTED_BYTES 300 /* of a keyword's value, in a message */

/* A long double holds every 64-bit integer on the machines that we run on. */
static long double number_of(const json_t *number) {
  return json_is_integer(number) ? (long double)json_integer_value(number) : json_real_value(number);
}

static bool are_same(const json_t *one, const json_t *other) {
  if (json_is_number(one) && json_is_number(other)) return number_of(one) == number_of(other);
  return json_equal(one, other);
}

bool bt_json_same(const json_t *one, const json_t *other) { return bt_json_equal_by(one, other, are_same); }

bool bt_json_is_long_integer(const json_t *value) {
  bt_span text = bt_json_span(value);
  size_t sign = text.bytes[0] == '-';
  if (text.length < 19 || text.bytes[sign] == '0' ||
      sign + strspn(text.bytes + sign, "0123456789") != text.length)
    return false;
  errno = 0;
  return strtoll(text.bytes, NULL, 10) != 0 && errno == ERANGE;
}

/* One keyword, about to be applied to one value. */
typedef struct {
  bt_checking *check;
  const json_t *node, *wanted, *value;
} question;

static bool is_of_type(const question *asked, bt_span name) {
  const json_t *value = asked->value;
  bool is_long = asked->check->long_integers && bt_json_is_long_integer(value);
  if (bt_span_is(name, "integer"))
    return is_long || (json_is_number(value) && number_of(value) == floorl(number_of(value)));
  if (bt_span_is(name, "number")) return is_long || json_is_number(value);
  if (bt_span_is(name, "string")) return json_is_string(value);
  if (bt_span_is(name, "object")) return json_is_object(value);
  if (bt_span_is(name, "array")) return json_is_array(value);
  if (bt_span_is(name, "boolean")) return json_is_boolean(value);
  return !bt_span_is(name, "null") || json_is_null(value); /* A name that is not known rules nothing out. */
}

static bool has_type(const question *asked) {
  if (!json_is_array(asked->wanted)) return is_of_type(asked, bt_json_span(asked->wanted));
  for (bt_walk name = {.of = asked->wanted}; bt_walk_next(&name);)
    if (is_of_type(asked, bt_json_span(name.value))) return true;
  return false;
}

static bool has_type_or_is_nullable(const question *asked) { /* OpenAPI 3.0's spelling */
  return has_type(asked) || (json_is_null(asked->value) && bt_json_get_flag(asked->node, "nullable"));
}

static bool is_constant(const question *asked) { return bt_json_same(asked->wanted, asked->value); }

static bool is_option(const question *asked) {
  asked->check->steps += json_array_size(asked->wanted) / 16;
  for (bt_walk option = {.of = asked->wanted}; bt_walk_next(&option);)
    if (bt_json_same(option.value, asked->value)) return true;
  return !json_is_array(asked->wanted);
}

/* What a bound is compared with: a number itself, or the size of anything else. */
static long double measure(const json_t *value) {
  if (json_is_number(value)) return number_of(value);
  size_t size = json_array_size(value) + json_object_size(value);
  bt_span text = bt_json_span(value);
  for (size_t i = 0; i < text.length; i++) size += !bt_utf8_continues(text.bytes[i]);
  return size;
}

static bool is_above(const question *asked) { return measure(asked->value) > number_of(asked->wanted); }
static bool is_below(const question *asked) { return measure(asked->value) < number_of(asked->wanted); }
static bool is_at_least(const question *asked) { return !is_below(asked); }
static bool is_at_most(const question *asked) { return !is_above(asked); }

/* In draft 4, a flag beside a bound makes it exclusive. */
static bool meets_minimum(const question *asked) {
  return bt_json_get_flag(asked->node, "exclusiveMinimum") ? is_above(asked) : is_at_least(asked);
}

static bool meets_maximum(const question *asked) {
  return bt_json_get_flag(asked->node, "exclusiveMaximum") ? is_below(asked) : is_at_most(asked);
}

/* 19.99 is a multiple of 0.01, although neither is exact in binary. */
static bool is_multiple(const question *asked) {
  long double value = number_of(asked->value), unit = number_of(asked->wanted);
  if (unit <= 0 || fmodl(value, unit) == 0) return true;
  if (unit == floorl(unit)) return false;
  long double times = value / unit;
  return fabsl(times) <= DBL_MAX && fabsl(times - roundl(times)) <= fabsl(times) * 2 * DBL_EPSILON;
}

bool bt_pattern_matches(bt_checking *check, bt_span pattern, bt_span text, bool otherwise) {
  if (check->stopped) return false;
  bool matches = otherwise;
  bt_status status = bt_patterns_match(check->patterns, pattern, text, &matches);
  return bt_failed(status) ? bt_checking_stop(check, status) : matches;
}

static bool matches(const question *asked) {
  return bt_pattern_matches(asked->check, bt_json_span(asked->wanted), bt_json_span(asked->value), true);
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
  for (size_t i = 0; i < length; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3u;
  return hash ^ hash >> 29;
}

/* Values that are the same have the same hash, whatever the order of their fields. */
static uint64_t hash_of(const json_t *value) {
  double number = json_number_value(value) + 0.0; /* which turns -0 into 0 */
  uint64_t hash = json_is_number(value)
                      ? hash_bytes(1, &number, sizeof number)
                      : hash_bytes(json_typeof(value), bt_json_span(value).bytes, json_string_length(value));
  for (bt_walk part = {.of = value}; bt_walk_next(&part);)
    hash += part.key.bytes ? hash_bytes(hash_of(part.value), part.key.bytes, part.key.length)
                           : hash_bytes(hash_of(part.value), &part.index, sizeof part.index);
  return hash;
}

typedef struct {
  uint64_t hash;
  const json_t *value;
} hashed;

static int by_hash(const void *one, const void *other) {
  uint64_t first = ((const hashed *)one)->hash, second = ((const hashed *)other)->hash;
  return (first > second) - (first < second);
}

static bool has_unique_items(const question *asked) {
  size_t count = json_array_size(asked->value);
  if (!json_is_true(asked->wanted)) return true;
  BT_AUTO_FREE hashed *items = calloc(count + 1, sizeof *items);
  if (!items) return bt_checking_stop(asked->check, bt_out_of_memory());
  for (bt_walk item = {.of = asked->value}; bt_walk_next(&item);)
    items[item.index] = (hashed){hash_of(item.value), item.value};
  qsort(items, count, sizeof *items, by_hash);
  asked->check->steps += count;
  for (size_t i = 1; i < count && asked->check->steps <= BT_SCHEMA_MAX_STEPS; i++)
    for (size_t before = i; before-- > 0 && items[before].hash == items[i].hash; asked->check->steps++)
      if (bt_json_same(items[before].value, items[i].value)) return false;
  return true;
}

static bool has_fields(const json_t *record, const json_t *names) {
  for (bt_walk name = {.of = json_is_array(names) ? names : NULL}; bt_walk_next(&name);)
    if (!json_object_getn(record, bt_json_span(name.value).bytes, json_string_length(name.value)))
      return false;
  return true;
}

static bool has_required(const question *asked) { return has_fields(asked->value, asked->wanted); }

static bool has_dependents(const question *asked) {
  for (bt_walk entry = {.of = asked->wanted}; bt_walk_next(&entry) && entry.key.bytes;)
    if (json_object_getn(asked->value, entry.key.bytes, entry.key.length) &&
        !has_fields(asked->value, entry.value))
      return false;
  return true;
}

typedef enum { ALL, NUMBERS, STRINGS, LISTS, RECORDS } subject;

static const struct assertion {
  const char *keyword;
  bool (*holds)(const question *asked);
  subject about;
  bool is_bound; /* it takes a number, and means nothing with anything else */
} assertions[] = {
    {"type", has_type_or_is_nullable, ALL, false},
    {"const", is_constant, ALL, false},
    {"enum", is_option, ALL, false},
    {"minimum", meets_minimum, NUMBERS, true},
    {"maximum", meets_maximum, NUMBERS, true},
    {"exclusiveMinimum", is_above, NUMBERS, true},
    {"exclusiveMaximum", is_below, NUMBERS, true},
    {"multipleOf", is_multiple, NUMBERS, true},
    {"minLength", is_at_least, STRINGS, true},
    {"maxLength", is_at_most, STRINGS, true},
    {"pattern", matches, STRINGS, false},
    {"minItems", is_at_least, LISTS, true},
    {"maxItems", is_at_most, LISTS, true},
    {"uniqueItems", has_unique_items, LISTS, false},
    {"minProperties", is_at_least, RECORDS, true},
    {"maxProperties", is_at_most, RECORDS, true},
    {"required", has_required, RECORDS, false},
    {"dependentRequired", has_dependents, RECORDS, false},
    {"dependencies", has_dependents, RECORDS, false},
};

static subject subject_of(const json_t *value) {
  if (json_is_number(value)) return NUMBERS;
  if (json_is_string(value)) return STRINGS;
  if (json_is_array(value)) return LISTS;
  return json_is_object(value) ? RECORDS : ALL;
}

static bool refuse(const question *asked, const struct assertion *rule, const bt_path_step *at) {
  BT_AUTO_BUFFER bt_buffer wanted = {0};
  if (asked->check->trials > 0) return false;
  bt_json_write(&wanted, asked->wanted, BT_JSON_ESCAPED);
  bool is_limit = rule->is_bound && rule->holds != is_multiple;
  return bt_checking_refuse(asked->check, at, "%s its %s of %.*s", is_limit ? "beyond" : "does not meet",
                            rule->keyword, QUOTED_BYTES, bt_buffer_string(&wanted));
}

bool bt_assertions_hold(bt_checking *check, const json_t *node, const json_t *value, const bt_path_step *at) {
  subject kind = subject_of(value);
  for (const struct assertion *rule = assertions; rule < assertions + BT_COUNT(assertions); rule++) {
    if (rule->about != ALL && rule->about != kind) continue;
    question asked = {check, node, json_object_get(node, rule->keyword), value};
    if (!asked.wanted || (rule->is_bound && !json_is_number(asked.wanted))) continue;
    if (!rule->holds(&asked)) return refuse(&asked, rule, at);
  }
  return true;
}
