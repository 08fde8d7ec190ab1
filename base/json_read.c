/* Reads JSON text. jansson's own reader refuses a whole document for one odd value, so it is not used. */
#include "base/json.h"
#include "base/json_memo.h"
#include "base/json_plain.h"
#include "base/json_split.h"
#include "base/text.h"
#include <math.h>
#include <stdatomic.h>

/* What jansson allocates for each part of a document, apart from the bytes of its strings. */
enum {
  OBJECT_BYTES = 224,
  FIELD_BYTES = 96,
  LIST_BYTES = 128,
  ELEMENT_BYTES = 16,
  STRING_BYTES = 80,
  NUMBER_BYTES = 32
};

#define SHORT_INTEGER_BYTES 18 /* which cannot overflow */

static atomic_size_t allowed_bytes; /* 0 for any */

typedef struct {
  const char *start, *at, *end;
  bt_buffer scratch;
  int depth;
  size_t bytes, most_bytes; /* that its parts take, and may take; 0 for any */
  bt_json_filter filter;
  bt_json_memo *memo;
} reader;

static bt_status read_value(reader *in, json_t **out);

static bt_status malformed(const reader *in, const char *why) {
  size_t line = 1, column = 1;
  for (const char *at = in->start; at < in->at; at++) {
    line += *at == '\n';
    column = *at == '\n' ? 1 : column + 1;
  }
  return bt_fail(BT_USAGE, "invalid JSON at line %zu, column %zu: %s", line, column, why);
}

static bt_status charge(reader *in, size_t bytes) {
  in->bytes += bytes;
  if (!in->most_bytes || in->bytes <= in->most_bytes) return BT_OK;
  return bt_fail(BT_LIMIT,
                 "the JSON has so many values that they would take over %zu MB; use less at a time, or raise "
                 "limits.memory",
                 in->most_bytes / 1000000);
}

static int peek(const reader *in) { return in->at < in->end ? (unsigned char)*in->at : -1; }

static bool accept(reader *in, int wanted) {
  if (peek(in) != wanted) return false;
  in->at++;
  return true;
}

static bool accept_word(reader *in, const char *word) {
  size_t length = strlen(word);
  if ((size_t)(in->end - in->at) < length || memcmp(in->at, word, length) != 0) return false;
  in->at += length;
  return true;
}

static inline void skip_space(reader *in) {
  while (in->at < in->end && bt_json_is_space(*in->at)) in->at++;
}

static bool accept_digits(reader *in) {
  const char *first = in->at;
  while (peek(in) >= '0' && peek(in) <= '9') in->at++;
  return in->at > first;
}

static bool accept_hex4(reader *in, uint32_t *out) {
  *out = 0;
  for (int i = 0; i < 4; i++, in->at++) {
    int digit = peek(in), letter = digit | 0x20;
    if (digit >= '0' && digit <= '9')
      *out = *out << 4 | (uint32_t)(digit - '0');
    else if (letter >= 'a' && letter <= 'f')
      *out = *out << 4 | (uint32_t)(letter - 'a' + 10);
    else
      return false;
  }
  return true;
}

static bool is_high_surrogate(uint32_t unit) { return unit >= 0xD800 && unit <= 0xDBFF; }
static bool is_low_surrogate(uint32_t unit) { return unit >= 0xDC00 && unit <= 0xDFFF; }

/* escape ::= '\' ( one of "\/bfnrt | 'u' hex4 ), with the backslash already read */
static bt_status read_escape(reader *in, bt_buffer *out) {
  static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
  const char *found = peek(in) > 0 ? strchr(written, peek(in)) : NULL;
  if (found) {
    in->at++;
    bt_buffer_char(out, meant[found - written]);
    return BT_OK;
  }
  uint32_t unit, low;
  if (!accept(in, 'u') || !accept_hex4(in, &unit)) return malformed(in, "a bad escape in a string");
  const char *after = in->at;
  if (is_high_surrogate(unit) && accept_word(in, "\\u") && accept_hex4(in, &low) && is_low_surrogate(low)) {
    bt_utf8_encode(out, 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)));
    return BT_OK;
  }
  in->at = after;
  bt_utf8_encode(out, is_high_surrogate(unit) || is_low_surrogate(unit) ? 0xFFFD : unit);
  return BT_OK;
}

/* Moves to the next quote, backslash or control character, and says whether all before it was printable
 * ASCII. */
static bool skip_plain_text(reader *in) {
  bool is_ascii = true;
  for (;;) {
    in->at = bt_json_skip_plain(in->at, in->end);
    if (peek(in) <= '~') return is_ascii;
    is_ascii = false;
    while (peek(in) > '~') in->at++;
  }
}

/* Gives the string's bytes, from the document itself where it can and otherwise from `scratch`. They start at
 * `start`, and are plain up to where the reader is. */
static bt_status read_rest_of_string(reader *in, const char *start, bt_buffer *scratch, bt_span *out) {
  bt_buffer_truncate(scratch, 0);
  for (const char *from = start;; from = in->at) {
    bool is_ascii = skip_plain_text(in);
    *out = (bt_span){from, (size_t)(in->at - from)};
    bool closed = accept(in, '"');
    if (from == start && closed && (is_ascii || bt_utf8_valid(*out))) return BT_OK;
    bt_utf8_mend(scratch, *out);
    if (closed) break;
    if (peek(in) < 0) return malformed(in, "a string is not closed");
    if (!accept(in, '\\')) return malformed(in, "a control character in a string must be escaped");
    BT_TRY(read_escape(in, scratch));
  }
  *out = bt_buffer_span(scratch);
  return bt_buffer_check(scratch);
}

/* Most strings are plain throughout. */
static inline bt_status read_string(reader *in, bt_buffer *scratch, bt_span *out) {
  const char *start = in->at;
  in->at = bt_json_skip_plain(start, in->end);
  *out = (bt_span){start, (size_t)(in->at - start)};
  return accept(in, '"') ? BT_OK : read_rest_of_string(in, start, scratch, out);
}

/* strtoll takes several times as long, and needs a copy. */
static json_int_t short_integer(const char *from, const char *end) {
  json_int_t size = 0;
  for (const char *digit = from + (*from == '-'); digit < end; digit++) size = 10 * size + (*digit - '0');
  return *from == '-' ? -size : size;
}

/* number ::= ['-'] ('0' | digits) ['.' digits] [('e' | 'E') ['+' | '-'] digits] */
static bt_status read_number(reader *in, json_t **out) {
  BT_TRY(charge(in, NUMBER_BYTES));
  const char *from = in->at;
  accept(in, '-');
  if (!accept(in, '0') && !accept_digits(in)) return malformed(in, "expected a value");
  const char *whole_end = in->at;
  if (accept(in, '.') && !accept_digits(in)) return malformed(in, "expected digits after the point");
  if (accept(in, 'e') || accept(in, 'E')) {
    if (!accept(in, '+')) accept(in, '-');
    if (!accept_digits(in)) return malformed(in, "expected digits in the exponent");
  }
  if (in->at == whole_end && in->at - from <= SHORT_INTEGER_BYTES)
    return bt_json_made(json_integer(short_integer(from, in->at)), out);
  bt_buffer_truncate(&in->scratch, 0);
  bt_buffer_add(&in->scratch, from, (size_t)(in->at - from));
  BT_TRY(bt_buffer_check(&in->scratch));
  errno = 0;
  if (in->at == whole_end) {
    long long integer = strtoll(in->scratch.bytes, NULL, 10);
    if (errno == 0) return bt_json_made(json_integer(integer), out);
  } else {
    double real = strtod_l(in->scratch.bytes, NULL, bt_c_locale());
    if (isfinite(real) && (errno == 0 || real != 0)) return bt_json_made(json_real(real), out);
  }
  return bt_json_made(json_string_nocheck(in->scratch.bytes), out);
}

/* list ::= '[' [value {',' value}] ']' */
static bt_status read_elements(reader *in, json_t *list) {
  if (accept(in, ']')) return BT_OK;
  do {
    json_t *element;
    BT_TRY(charge(in, ELEMENT_BYTES));
    BT_TRY(read_value(in, &element));
    BT_TRY(bt_json_append(list, element));
    skip_space(in);
  } while (accept(in, ','));
  return accept(in, ']') ? BT_OK : malformed(in, "expected ',' or ']'");
}

static bt_status duplicate(const reader *in, bt_span key) {
  BT_AUTO_BUFFER bt_buffer why = {0};
  bt_buffer_text(&why, "duplicate key \"");
  bt_escape(&why, (bt_span){key.bytes, key.length < 80 ? key.length : 80}, false);
  bt_buffer_text(&why, "\", so its value is ambiguous");
  return malformed(in, bt_buffer_string(&why));
}

static bt_span rest_of(const reader *in) { return (bt_span){in->at, (size_t)(in->end - in->at)}; }

static bt_status skip_value(reader *in) {
  bt_span value = bt_json_first_value(rest_of(in));
  if (!value.length) return malformed(in, "expected a value");
  in->at = value.bytes + value.length;
  return BT_OK;
}

/* A value that holds filtered objects is not what its text says, so the memo must not have it. */
static bt_status read_value_under(reader *in, bt_span key, json_t **out) {
  if (!in->memo || in->depth < in->filter.depth) return read_value(in, out);
  bt_json_memo_slot *slot = bt_json_memo_slot_for(in->memo, key);
  const char *from = in->at;
  if (bt_json_memo_recalls(slot, in->depth, rest_of(in))) {
    in->at += slot->length;
    *out = json_incref(slot->value);
    return BT_OK;
  }
  BT_TRY(read_value(in, out));
  bt_json_memo_keep(slot, in->depth, (bt_span){from, (size_t)(in->at - from)}, *out);
  return BT_OK;
}

/* field ::= string ':' value */
static bt_status read_field(reader *in, bt_buffer *scratch, json_t *object) {
  bt_span key;
  json_t *value;
  BT_TRY(charge(in, FIELD_BYTES));
  skip_space(in);
  if (!accept(in, '"')) return malformed(in, "expected a key in double quotes");
  BT_TRY(read_string(in, scratch, &key));
  if (!bt_json_key_fits(key)) return malformed(in, BT_JSON_KEY_REFUSAL);
  const char *after_key = in->at;
  size_t fields_before = json_object_size(object);
  skip_space(in);
  if (!accept(in, ':')) return malformed(in, "expected ':'");
  if (in->depth == in->filter.depth && !in->filter.is_wanted(key)) return skip_value(in);
  BT_TRY(read_value_under(in, key, &value));
  if (json_object_setn_new_nocheck(object, key.bytes, key.length, value)) return bt_out_of_memory();
  if (json_object_size(object) > fields_before) return BT_OK;
  in->at = after_key;
  return duplicate(in, key);
}

/* object ::= '{' [field {',' field}] '}' */
static bt_status read_fields(reader *in, json_t *object) {
  if (accept(in, '}')) return BT_OK;
  BT_AUTO_BUFFER bt_buffer scratch = {0};
  do {
    BT_TRY(read_field(in, &scratch, object));
    skip_space(in);
  } while (accept(in, ','));
  return accept(in, '}') ? BT_OK : malformed(in, "expected ',' or '}'");
}

static bt_status read_container(reader *in, bool is_list, json_t **out) {
  if (++in->depth > BT_JSON_MAX_DEPTH + BT_JSON_ENVELOPE_DEPTH) return malformed(in, "nested too deeply");
  BT_TRY(charge(in, is_list ? LIST_BYTES : OBJECT_BYTES));
  json_auto_t *container = is_list ? json_array() : json_object();
  if (!container) return bt_out_of_memory();
  skip_space(in);
  BT_TRY(is_list ? read_elements(in, container) : read_fields(in, container));
  in->depth--;
  *out = bt_steal(&container);
  return BT_OK;
}

static bt_status read_value(reader *in, json_t **out) {
  *out = NULL;
  skip_space(in);
  if (accept(in, '[')) return read_container(in, true, out);
  if (accept(in, '{')) return read_container(in, false, out);
  if (accept(in, '"')) {
    bt_span text;
    BT_TRY(charge(in, STRING_BYTES));
    BT_TRY(read_string(in, &in->scratch, &text));
    return bt_json_made(json_stringn_nocheck(text.bytes, text.length), out);
  }
  if (accept_word(in, "true")) return bt_json_made(json_true(), out);
  if (accept_word(in, "false")) return bt_json_made(json_false(), out);
  if (accept_word(in, "null")) return bt_json_made(json_null(), out);
  return read_number(in, out);
}

/* `in` has only its settings so far. */
static bt_status parse(bt_span text, reader in, json_t **out) {
  text = text.length ? bt_without_bom(text) : bt_span_of("");
  in.start = in.at = text.bytes;
  in.end = text.bytes + text.length;
  json_auto_t *value = NULL;
  bt_status status = read_value(&in, &value);
  bt_buffer_free(&in.scratch);
  skip_space(&in);
  if (!bt_failed(status) && in.at < in.end) status = malformed(&in, "more text after the value");
  *out = bt_failed(status) ? NULL : bt_steal(&value);
  return status;
}

bt_status bt_json_parse(bt_span text, json_t **out) {
  return parse(text, (reader){.depth = BT_JSON_ENVELOPE_DEPTH, .most_bytes = allowed_bytes}, out);
}

bt_status bt_json_parse_stored(bt_span text, json_t **out) { return parse(text, (reader){0}, out); }

bt_status bt_json_parse_in_series(bt_span text, bt_json_filter filter, bt_json_memo *memo, json_t **out) {
  return parse(text, (reader){.filter = filter, .memo = memo}, out);
}

void bt_json_allow(size_t bytes) {
  for (size_t before = allowed_bytes; before < bytes;)
    if (atomic_compare_exchange_weak(&allowed_bytes, &before, bytes)) return;
}
