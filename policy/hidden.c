#include "policy/hidden.h"
#include "base/media.h"
#include "base/text.h"
#include "policy/coverage.h"

bt_status bt_hidden_check(const json_t *hidden) {
  if (json_array_size(hidden) ||
      (hidden && !json_is_null(hidden) && !json_is_object(hidden) && !json_is_array(hidden)))
    return bt_fail(BT_USAGE, "`hidden` gives each value a name, as in { password = input.password }");
  if (json_object_size(hidden) > BT_MAX_HIDDEN)
    return bt_fail(BT_USAGE, "there are more than %d hidden values", BT_MAX_HIDDEN);
  for (bt_walk each = {.of = hidden}; bt_walk_next(&each);) {
    if (!bt_is_identifier(each.key)) return bt_fail(BT_USAGE, "a hidden value's name must be an identifier");
    if (!json_is_string(each.value) && !json_is_number(each.value))
      return bt_fail(BT_USAGE, "the hidden value %.80s must be a string or a number", each.key.bytes);
  }
  return BT_OK;
}

static bt_status note(json_t *met, const char *name) {
  return bt_json_has_text(met, name) ? BT_OK : bt_json_append(met, json_string(name));
}

typedef bt_status (*change)(const json_t *hidden, const json_t *value, json_t *met, json_t **out);

/* `of_keys` is NULL to leave them. */
static bt_status change_parts(const json_t *hidden, const json_t *table, change of_values, change of_keys,
                              json_t *met, json_t **out) {
  json_auto_t *copy = json_is_array(table) ? json_array() : json_object();
  for (bt_walk part = {.of = table}; bt_walk_next(&part);) {
    json_auto_t *value = NULL, *key = part.key.bytes ? bt_json_string(part.key) : NULL;
    BT_TRY(of_values(hidden, part.value, met, &value));
    if (key && of_keys) {
      json_auto_t *before = bt_steal(&key);
      BT_TRY(of_keys(hidden, before, met, &key));
    }
    int fault = part.key.bytes
                    ? json_object_setn_nocheck(copy, json_string_value(key), json_string_length(key), value)
                    : json_array_append(copy, value);
    if (fault) return bt_out_of_memory();
  }
  return bt_json_made(bt_steal(&copy), out);
}

static bool is_table(const json_t *value) { return json_is_array(value) || json_is_object(value); }

bt_status bt_hidden_fill(const json_t *hidden, const json_t *written, json_t *met, json_t **out) {
  if (json_object_size(hidden) && is_table(written))
    return change_parts(hidden, written, bt_hidden_fill, NULL, met, out);
  bt_span text = bt_json_span(written);
  const json_t *value =
      text.bytes[0] == '$' ? json_object_getn(hidden, text.bytes + 1, text.length - 1) : NULL;
  if (value) BT_TRY(note(met, text.bytes + 1));
  *out = bt_json_share(value ? value : written);
  return BT_OK;
}

/* ---- Striking out ---- */

/* The ways in which a tool may give a value back. Writers of HTML differ over quotes. */
typedef enum {
  AS_IT_IS,
  IN_A_URL,
  IN_A_LOWER_CASE_URL,
  IN_A_FORM,
  IN_JSON,
  IN_HTML_TEXT,
  IN_HTML_DECIMAL,
  IN_HTML_HEXADECIMAL,
  SPELLING_COUNT
} spelling;

static bool is_plain_in_url(char byte) {
  return bt_is_identifier((bt_span){(char[]){'_', byte}, 2}) || (byte && strchr("-.~", byte));
}

/* NULL if the byte stands for itself. */
static const char *entity_of(char byte, spelling how) {
  if (byte == '&') return "&amp;";
  if (byte == '<') return "&lt;";
  if (byte == '>') return "&gt;";
  if (how == IN_HTML_TEXT) return NULL;
  if (byte == '"') return "&quot;";
  if (byte == '\'') return how == IN_HTML_DECIMAL ? "&#39;" : "&#x27;";
  return NULL;
}

static void spell_byte(char byte, spelling how, bt_buffer *out) {
  bool in_url = how == IN_A_URL || how == IN_A_LOWER_CASE_URL || how == IN_A_FORM;
  bool in_html = how == IN_HTML_TEXT || how == IN_HTML_DECIMAL || how == IN_HTML_HEXADECIMAL;
  if (how == IN_A_FORM && byte == ' ')
    bt_buffer_char(out, '+');
  else if (in_url && !is_plain_in_url(byte))
    bt_buffer_format(out, how == IN_A_LOWER_CASE_URL ? "%%%02x" : "%%%02X", (unsigned char)byte);
  else if (how == IN_JSON && (byte == '"' || byte == '\\'))
    bt_buffer_format(out, "\\%c", byte);
  else if (in_html && entity_of(byte, how))
    bt_buffer_text(out, entity_of(byte, how));
  else
    bt_buffer_char(out, byte);
}

static void spell(const json_t *value, spelling how, bt_buffer *out) {
  bt_span text = bt_json_span(value);
  if (!json_is_string(value)) bt_json_write(out, value, 0);
  for (size_t i = 0; i < text.length; i++) spell_byte(text.bytes[i], how, out);
}

typedef struct {
  bt_buffer text;
  const char *name;
  const char *next; /* where it next stands, or NULL */
} needle;

static void find_from(needle *sought, const char *from, const char *end) {
  size_t length = sought->text.length;
  sought->next = length ? memmem(from, (size_t)(end - from), sought->text.bytes, length) : NULL;
}

/* The first to come, and of those the longest, so that no part of one value is left by another inside it. */
static const needle *first_found(needle *needles, size_t count, const char *from, const char *end) {
  const needle *first = NULL;
  for (needle *each = needles; each < needles + count; each++) {
    if (each->next && each->next < from) find_from(each, from, end);
    if (!each->next) continue;
    if (!first || each->next < first->next ||
        (each->next == first->next && each->text.length > first->text.length))
      first = each;
  }
  return first;
}

static bt_status strike_needles(needle *needles, size_t count, bt_span text, json_t *met, json_t **out) {
  BT_AUTO_BUFFER bt_buffer struck = {0};
  const char *from = text.bytes, *end = text.bytes + text.length;
  for (size_t i = 0; i < count; i++) {
    BT_TRY(bt_buffer_check(&needles[i].text));
    find_from(&needles[i], from, end);
  }
  for (const needle *found; (found = first_found(needles, count, from, end));
       from = found->next + found->text.length) {
    bt_buffer_add(&struck, from, (size_t)(found->next - from));
    bt_buffer_format(&struck, "$%s", found->name);
    BT_TRY(note(met, found->name));
  }
  bt_buffer_add(&struck, from, (size_t)(end - from));
  BT_TRY(bt_buffer_check(&struck));
  return bt_json_made(bt_json_string(bt_buffer_span(&struck)), out);
}

static bt_status strike_text(const json_t *hidden, const json_t *string, json_t *met, json_t **out) {
  BT_AUTO_FREE needle *needles = calloc(json_object_size(hidden) * SPELLING_COUNT, sizeof *needles);
  size_t count = 0;
  if (!needles) return bt_out_of_memory();
  for (bt_walk each = {.of = hidden}; bt_walk_next(&each);) {
    for (int how = 0; how < SPELLING_COUNT; how++) {
      needles[count].name = each.key.bytes;
      spell(each.value, (spelling)how, &needles[count++].text);
    }
  }
  bt_status status = strike_needles(needles, count, bt_json_span(string), met, out);
  for (size_t i = 0; i < count; i++) bt_buffer_free(&needles[i].text);
  return status;
}

/* A tool may give back as a number what was hidden as its digits, or the other way round. */
static bt_status strike_number(const json_t *hidden, const json_t *number, json_t *met, json_t **out) {
  BT_AUTO_FREE char *digits = NULL;
  BT_TRY(bt_json_text(number, 0, &digits));
  for (bt_walk each = {.of = hidden}; bt_walk_next(&each);) {
    if (!bt_values_are_equal(each.value, number) && !bt_span_is(bt_json_span(each.value), digits)) continue;
    BT_TRY(note(met, each.key.bytes));
    return bt_json_made(json_sprintf("$%s", each.key.bytes), out);
  }
  *out = bt_json_share(number);
  return BT_OK;
}

bt_status bt_hidden_strike(const json_t *hidden, const json_t *value, json_t *met, json_t **out) {
  if (json_object_size(hidden) && !bt_media_is(value)) {
    if (is_table(value)) return change_parts(hidden, value, bt_hidden_strike, strike_text, met, out);
    if (json_is_string(value)) return strike_text(hidden, value, met, out);
    if (json_is_number(value)) return strike_number(hidden, value, met, out);
  }
  *out = bt_json_share(value);
  return BT_OK;
}
