/* Types and JSON: what is accepted, in what form, and what is refused. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/json_memo.h"
#include "base/json_plain.h"
#include "base/text.h"
#include "base/type.h"
#include <cmocka.h>

/* Reads JSON written with ' for ". */
static json_t *json_of(const char *text) {
  BT_AUTO_FREE char *quoted = strdup(text);
  for (char *at = quoted; (at = strchr(at, '\''));) *at = '"';
  json_t *value;
  assert_true(bt_succeeded(bt_json_parse(bt_span_of(quoted), &value)));
  return value;
}

static void values_conform_or_are_refused(void **state) {
  (void)state;
  static const struct {
    const char *type, *value, *conformed; /* NULL: refused */
  } cases[] = {
      {"'integer'", "2.0", "2"},
      {"'integer'", "2.5", NULL},
      {"'integer'", "'2'", NULL},
      {"'number'", "2", "2"},
      {"'string'", "null", NULL},
      {"'string?'", "null", "null"},
      {"['string']", "{}", "[]"},
      {"{'a': 'any?'}", "[]", "{}"},
      {"{'a': 'string?'}", "{'a': null, 'b': 1}", "{}"},
      {"{'a': 'string'}", "{}", NULL},
      {"[{'a': 'string', 'b': 'integer'}]", "[{'a': 'x', 'b': 1}]", "[{'a': 'x', 'b': 1}]"},
      {"[{'a': 'string', 'b': 'integer'}]", "[{'a': 'x', 'b': 1}, {'a': 'x', 'c': 1}]", NULL},
      {"{'a': 'string'}", "{'a': 'x', 'b': 1}", "{'a': 'x'}"},
      {"['string']", "'x'", NULL},
      {"{'$map': 'integer'}", "{'k': 1.0}", "{'k': 1}"},
      {"{'$oneof': [1, 'a']}", "1.0", "1"},
      {"{'$oneof': [1, 'a']}", "'A'", NULL},
      {"'email'", "'a@example.com'", "'a@example.com'"},
      {"'email'", "'a@example.com, b@example.com'", NULL},
      {"'email'", "'a@example.com\\nBcc'", NULL},
      {"'email'", "'a@example.com\\u0000x'", NULL},
      {"'email'", "'a\\u202e@example.com'", NULL},
      {"'url'", "'https://example.com/a?b'", "'https://example.com/a?b'"},
      {"'url'", "'example.com'", NULL},
      {"'date'", "'2024-02-29'", "'2024-02-29'"},
      {"'date'", "'2023-02-29'", NULL},
      {"'date'", "'2024-02-29x'", NULL},
      {"'datetime'", "'2024-01-01T10:00:00.5+01:00'", "'2024-01-01T10:00:00.5+01:00'"},
      {"'datetime'", "'2024-01-01T24:00'", NULL},
      {"'datetime'", "'2024-01-01T1000'", NULL},
      {"'datetime'", "'2024-01-01T10:00:00,5'", NULL},
      {"'date'", "'20240101'", NULL},
      {"{'$schema': {'type': 'number', 'exclusiveMinimum': 0}}", "0", NULL},
      {"{'$schema': {'type': 'number', 'maximum': 1}}", "1", "1"},
      {"{'$schema': {'type': 'string', 'maxLength': 1}}", "'é'", "'é'"},
      {"{'$schema': {'type': 'array', 'minItems': 1}}", "[]", NULL},
      {"{'$schema': {'type': ['string', 'integer']}}", "3", "3"},
      {"{'$schema': {'anyOf': [{'type': 'string'}, {'type': 'null'}]}}", "3", NULL},
      {"{'$schema': {'properties': {'next': {'$ref': '#'}}}}", "{'next': {'next': 1}}",
       "{'next': {'next': 1}}"},
  };
  for (size_t i = 0; i < BT_COUNT(cases); i++) {
    json_auto_t *notation = json_of(cases[i].type), *value = json_of(cases[i].value), *got = NULL;
    json_auto_t *wanted = cases[i].conformed ? json_of(cases[i].conformed) : NULL;
    BT_AUTO(bt_type_free_at) bt_type *type = NULL;
    assert_true(bt_succeeded(bt_type_parse(notation, &type)));
    bool accepted = bt_succeeded(bt_type_conform(type, value, BT_EXTRAS_DROPPED, &got));
    if (wanted ? !json_equal(got, wanted) : accepted) fail_msg("%s as %s", cases[i].value, cases[i].type);
    json_auto_t *result = NULL;
    assert_int_equal(bt_succeeded(bt_type_conform_result(type, value, &result)), accepted);
    assert_true(!accepted || json_equal(result, got));
  }
}

static void numbers_keep_their_digits(void **state) {
  (void)state;
  json_auto_t *numbers =
      json_of("[0.1, 1.0, -0.0, 1e21, 9223372036854775807, 9223372036854775808, 1e999, 1e-999]");
  BT_AUTO_FREE char *text = NULL;
  assert_true(bt_succeeded(bt_json_text(numbers, 0, &text)));
  assert_string_equal(
      text, "[0.1,1.0,-0.0,1e+21,9223372036854775807,\"9223372036854775808\",\"1e999\",\"1e-999\"]");
}

static void json_nests_to_its_limit_and_no_further(void **state) {
  (void)state;
  for (int depth = BT_JSON_MAX_DEPTH; depth <= BT_JSON_MAX_DEPTH + 1; depth++) {
    BT_AUTO_BUFFER bt_buffer text = {0};
    json_auto_t *value = NULL;
    for (int i = 0; i < 2 * depth; i++) bt_buffer_char(&text, i < depth ? '[' : ']');
    assert_int_equal(bt_succeeded(bt_json_parse(bt_buffer_span(&text), &value)), depth == BT_JSON_MAX_DEPTH);
  }
}

static void each_byte_at_each_place_in_a_string_is_written_and_read_back(void **state) {
  (void)state;
  for (size_t place = 0; place < 20; place++)
    for (int byte = 0; byte < 256; byte++) {
      char bytes[] = "!!!!~~~~####]]]]    ";
      bytes[place] = (char)byte;
      const char *end = bytes + sizeof bytes - 1;
      bool is_plain = byte >= 0x20 && byte < 0x7F && byte != '"' && byte != '\\';
      assert_ptr_equal(bt_json_skip_plain(bytes, end), is_plain ? end : bytes + place);
      json_auto_t *string = bt_json_string((bt_span){bytes, sizeof bytes - 1}), *again = NULL;
      BT_AUTO_FREE char *text = NULL;
      assert_true(bt_succeeded(bt_json_text(string, 0, &text)));
      assert_true(bt_succeeded(bt_json_parse(bt_span_of(text), &again)));
      assert_true(json_equal(string, again));
    }
}

static void an_object_that_stands_in_several_places_is_written_as_copies_are(void **state) {
  (void)state;
  json_auto_t *label = json_of("{\"trust\": \"é\\n\", \"inner\": {\"b\": 2.0, \"a\": {}}}"),
              *list = json_array();
  for (int i = 0; i < 500; i++)
    json_array_append_new(list, json_pack("{s:i,s:O,s:[O]}", "i", i, "label", label, "deeper", label));
  json_auto_t *copies = json_deep_copy(list);
  for (unsigned flags = 0; flags < 2 * BT_JSON_WHOLE; flags++) {
    BT_AUTO_FREE char *text = NULL, *expected = NULL;
    assert_true(bt_succeeded(bt_json_text(list, flags, &text)));
    assert_true(bt_succeeded(bt_json_text(copies, flags, &expected)));
    assert_string_equal(text, expected);
    BT_AUTO_BUFFER bt_buffer small = {.ceiling = strlen(text) - 20};
    bt_json_write(&small, list, flags);
    assert_int_equal(small.state, BT_BUFFER_FULL);
  }
}

static void integers_are_written_in_full(void **state) {
  (void)state;
  const char *given = "[0,-1,10,9223372036854775807,-9223372036854775808]";
  json_auto_t *numbers = json_of(given);
  BT_AUTO_FREE char *text = NULL;
  assert_true(bt_succeeded(bt_json_text(numbers, 0, &text)));
  assert_string_equal(text, given);
}

static void integers_of_every_length_are_read_exactly(void **state) {
  (void)state;
  for (json_int_t number = 9; number < INT64_MAX / 10; number = 10 * number + 9)
    for (int sign = -1; sign <= 1; sign += 2) {
      BT_AUTO_FREE char *text = NULL;
      assert_true(bt_succeeded(bt_format(&text, "%lld", (long long)(sign * number))));
      json_auto_t *value = json_of(text);
      assert_int_equal(json_integer_value(value), sign * number);
    }
  json_auto_t *too_large = json_of("9999999999999999999");
  assert_true(json_is_string(too_large));
}

static void a_key_with_a_zero_byte_is_compared_and_copied_whole(void **state) {
  (void)state;
  if (!bt_json_key_fits((bt_span){"", 1})) return; /* this jansson's reader refuses it */
  json_auto_t *odd = json_of("[{'a': 1, 'a\\u0000': 1}]"), *other = json_of("[{'a': 1, 'b': 2}]");
  assert_false(json_equal(odd, other));
  json_auto_t *object = json_of("{'a': 1, 'a\\u0000x': 2}"), *shallow = json_copy(object),
              *deep = json_deep_copy(object), *updated = json_object();
  assert_int_equal(json_object_update_new(updated, json_incref(object)), 0);
  const json_t *copies[] = {shallow, deep, updated};
  for (size_t i = 0; i < BT_COUNT(copies); i++) {
    assert_int_equal(json_integer_value(json_object_get(copies[i], "a")), 1);
    assert_true(json_equal(object, copies[i]));
  }
}

static json_t *next_in_series(const char *text, bt_json_filter filter, bt_json_memo *memo) {
  json_t *value;
  assert_true(bt_succeeded(bt_json_parse_in_series(bt_span_of(text), filter, memo, &value)));
  return value;
}

static void a_series_shares_just_the_values_that_it_repeats(void **state) {
  (void)state;
  BT_AUTO(bt_json_memo_clear) bt_json_memo memo = {0};
  json_auto_t *first = next_in_series("{\"a\":[1],\"b\":1,\"c\":\"x\"}", (bt_json_filter){0}, &memo),
              *second = next_in_series("{\"a\":[1],\"b\":12,\"c\":\"xy\"}", (bt_json_filter){0}, &memo),
              *expected = json_of("{'a':[1],'b':12,'c':'xy'}");
  assert_true(json_equal(second, expected));
  assert_ptr_equal(json_object_get(first, "a"), json_object_get(second, "a"));
}

static bool is_a(bt_span key) { return bt_span_is(key, "a"); }

static void a_filter_leaves_out_fields_at_its_depth_and_in_its_document_alone(void **state) {
  (void)state;
  static const char text[] = "{\"b\":{\"b\":[\"\\\"]}\",{}] ,\"a\":{\"b\":1},\"c\":2}}";
  BT_AUTO(bt_json_memo_clear) bt_json_memo memo = {0};
  json_auto_t *filtered = next_in_series(text, (bt_json_filter){2, is_a}, &memo),
              *whole = next_in_series(text, (bt_json_filter){0}, &memo),
              *expected = json_of("{'b':{'a':{'b':1}}}"), *expected_whole = json_of(text);
  assert_true(json_equal(filtered, expected));
  assert_true(json_equal(whole, expected_whole));
}

static void text_is_shortened_between_words_or_characters(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"one two", "one two"}, {"one two three", "one two..."}, {"one twelve", "one..."}, {"ééééé", "ééé..."}};
  for (size_t i = 0; i < BT_COUNT(cases); i++) {
    BT_AUTO_BUFFER bt_buffer text = {0};
    bt_shorten(&text, bt_span_of(cases[i][0]), 7);
    assert_string_equal(text.bytes, cases[i][1]);
  }
}

static void unseen_characters_are_made_visible(void **state) {
  (void)state;
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_escape(&text, bt_span_of("é\x1b\r\n\xc2\x9b\xe2\x80\x8b\xf3\xa0\x81\x81\xff"), false);
  assert_string_equal(text.bytes, "é\\u{1B}\\r\\n\\u{9B}\\u{200B}\\u{E0041}\\xFF");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_conform_or_are_refused),
      cmocka_unit_test(numbers_keep_their_digits),
      cmocka_unit_test(json_nests_to_its_limit_and_no_further),
      cmocka_unit_test(each_byte_at_each_place_in_a_string_is_written_and_read_back),
      cmocka_unit_test(an_object_that_stands_in_several_places_is_written_as_copies_are),
      cmocka_unit_test(integers_are_written_in_full),
      cmocka_unit_test(integers_of_every_length_are_read_exactly),
      cmocka_unit_test(a_key_with_a_zero_byte_is_compared_and_copied_whole),
      cmocka_unit_test(a_series_shares_just_the_values_that_it_repeats),
      cmocka_unit_test(a_filter_leaves_out_fields_at_its_depth_and_in_its_document_alone),
      cmocka_unit_test(text_is_shortened_between_words_or_characters),
      cmocka_unit_test(unseen_characters_are_made_visible),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
