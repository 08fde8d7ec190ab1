/* The text is rewritten as JSON, token by token, and the JSON reader then judges the grammar. */
#include "base/python_literal.h"
#include "base/text.h"

#define LAST_CODE_POINT 0x10FFFF

typedef struct {
  bt_span rest;
  bt_buffer json;
} transcriber;

static char peek(const transcriber *in, size_t offset) {
  return offset < in->rest.length ? in->rest.bytes[offset] : '\0';
}

static void skip(transcriber *in, size_t count) {
  in->rest = (bt_span){in->rest.bytes + count, in->rest.length - count};
}

static bool is_one_of(char byte, const char *set) { return byte && strchr(set, byte); }

static size_t length_of_run(const transcriber *in, size_t from, const char *set) {
  size_t end = from;
  while (is_one_of(peek(in, end), set)) end++;
  return end - from;
}

static char next_token_after(const transcriber *in, size_t offset) {
  return peek(in, offset + length_of_run(in, offset, " \t\r\n"));
}

static void write_character(bt_buffer *out, uint32_t code_point) {
  if (code_point <= 0xFFFF)
    bt_buffer_format(out, "\\u%04x", code_point);
  else
    bt_utf8_encode(out, code_point);
}

/* \xNN, \uNNNN or \UNNNNNNNN */
static bool copy_numbered_escape(transcriber *in, size_t count) {
  char digits[9] = {0};
  for (size_t i = 0; i < count; i++) {
    digits[i] = peek(in, 2 + i);
    if (!is_one_of(digits[i], "0123456789abcdefABCDEF")) return false;
  }
  unsigned long code_point = strtoul(digits, NULL, 16);
  if (code_point > LAST_CODE_POINT) return false;
  write_character(&in->json, (uint32_t)code_point);
  skip(in, 2 + count);
  return true;
}

static bool copy_escape(transcriber *in) {
  char letter = peek(in, 1);
  if (letter == 'x') return copy_numbered_escape(in, 2);
  if (letter == 'u') return copy_numbered_escape(in, 4);
  if (letter == 'U') return copy_numbered_escape(in, 8);
  if (!is_one_of(letter, "'\"\\nrt")) return false;
  if (letter != '\'') bt_buffer_char(&in->json, '\\');
  bt_buffer_char(&in->json, letter);
  skip(in, 2);
  return true;
}

static bool copy_string(transcriber *in) {
  char quote = peek(in, 0);
  bt_buffer_char(&in->json, '"');
  for (skip(in, 1); peek(in, 0) != quote;) {
    char byte = peek(in, 0);
    if (!byte) return false;
    if (byte == '\\') {
      if (!copy_escape(in)) return false;
      continue;
    }
    if (byte == '"') bt_buffer_char(&in->json, '\\');
    bt_buffer_char(&in->json, byte);
    skip(in, 1);
  }
  bt_buffer_char(&in->json, '"');
  skip(in, 1);
  return true;
}

/* A number or a constant. As a key it becomes text, as with Python's json.dumps. */
static bool copy_word(transcriber *in) {
  bt_span word = {in->rest.bytes, length_of_run(in, 0, "0123456789+-.TrueFalsNon")};
  const char *quote = next_token_after(in, word.length) == ':' ? "\"" : "";
  skip(in, word.length);
  if (bt_span_is(word, "True"))
    word = bt_span_of("true");
  else if (bt_span_is(word, "False"))
    word = bt_span_of("false");
  else if (bt_span_is(word, "None"))
    word = bt_span_of("null");
  else if (!word.length || !is_one_of(word.bytes[0], "-0123456789"))
    return false;
  bt_buffer_format(&in->json, "%s%.*s%s", quote, (int)word.length, word.bytes, quote);
  return true;
}

static bool copy_token(transcriber *in) {
  char byte = peek(in, 0);
  if (is_one_of(byte, "'\"")) return copy_string(in);
  if (!is_one_of(byte, "{}[]():, \t\r\n")) return copy_word(in);
  bool ends_tuple_of_one = byte == ',' && peek(in, 1) == ')';
  if (byte == '(') byte = '[';
  if (byte == ')') byte = ']';
  if (!ends_tuple_of_one) bt_buffer_char(&in->json, byte);
  skip(in, 1);
  return true;
}

static void transcriber_clear(transcriber *in) { bt_buffer_free(&in->json); }

bt_status bt_python_literal_parse(bt_span text, json_t **out) {
  BT_AUTO(transcriber_clear) transcriber in = {.rest = text};
  while (in.rest.length)
    if (!copy_token(&in)) return bt_fail(BT_USAGE, "it is not plain Python data");
  BT_TRY(bt_buffer_check(&in.json));
  return bt_json_parse(bt_buffer_span(&in.json), out);
}
