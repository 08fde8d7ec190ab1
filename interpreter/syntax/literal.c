/* Numbers and strings, as a plan writes them. */
#include "base/text.h"
#include "interpreter/lua_utf8.h"
#include "interpreter/syntax/lexer.h"

#define NUMBER_MAX_BYTES 200 /* as in Lua */

/* 0 to 15, or 16 for anything else. */
static unsigned digit_value(int byte) {
  if (bt_is_digit(byte)) return (unsigned)(byte - '0');
  if (byte >= 'a' && byte <= 'f') return (unsigned)(byte - 'a' + 10);
  if (byte >= 'A' && byte <= 'F') return (unsigned)(byte - 'A' + 10);
  return 16;
}

/* A hexadecimal integer wraps round. A decimal one that is too large is left to be read as a float. */
static bool read_integer(const char *digits, unsigned base, int64_t *out) {
  uint64_t value = 0;
  if (!*digits) return false;
  for (; *digits; digits++) {
    unsigned digit = digit_value(*digits);
    if (digit >= base || (base == 10 && value > ((uint64_t)INT64_MAX - digit) / 10)) return false;
    value = value * base + digit;
  }
  *out = (int64_t)value;
  return true;
}

static size_t numeral_length(const bt_cursor *cursor, bool hexadecimal) {
  for (size_t length = 1;; length++) {
    int byte = bt_cursor_peek(cursor, length);
    bool after_exponent = (cursor->next[length - 1] | 0x20) == (hexadecimal ? 'p' : 'e');
    if (!bt_is_word_character(byte) && byte != '.' && !(after_exponent && (byte == '+' || byte == '-')))
      return length;
  }
}

bt_status bt_lexer_number(bt_lexer *lexer, bt_token *out) {
  bt_cursor *cursor = &lexer->cursor;
  bool hexadecimal = bt_cursor_peek(cursor, 0) == '0' && (bt_cursor_peek(cursor, 1) | 0x20) == 'x';
  size_t length = numeral_length(cursor, hexadecimal);
  if (length > NUMBER_MAX_BYTES)
    return bt_lexer_fail(lexer, out->at, "a number may have at most %d characters", NUMBER_MAX_BYTES);
  char text[NUMBER_MAX_BYTES + 1], *stop;
  memcpy(text, cursor->next, length);
  text[length] = '\0';
  cursor->next += length;

  out->kind = BT_TOKEN_INTEGER;
  if (read_integer(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, &out->integer)) return BT_OK;
  out->kind = BT_TOKEN_FLOAT;
  out->number = strtod_l(text, &stop, bt_c_locale());
  if (!*stop) return BT_OK;
  return bt_lexer_fail(lexer, out->at, "`%s` is not a number%s", text,
                       strstr(text, "..") ? ": put a space between a number and `..`" : "");
}

/* Reads up to `most` digits, stopping once the value is past any that an escape may have. */
static size_t take_digits(bt_cursor *cursor, unsigned base, size_t most, uint64_t *value) {
  size_t count = 0;
  *value = 0;
  for (; count < most && *value <= INT32_MAX && digit_value(bt_cursor_peek(cursor, 0)) < base; count++)
    *value = *value * base + digit_value(*cursor->next++);
  return count;
}

static void skip_white_space(bt_cursor *cursor) {
  while (bt_cursor_take_line_break(cursor) || bt_cursor_take(cursor, " ") || bt_cursor_take(cursor, "\t") ||
         bt_cursor_take(cursor, "\v") || bt_cursor_take(cursor, "\f"))
    continue;
}

/* Reads what follows a backslash. Gives NULL, or what is wrong with it. */
static const char *read_escape(bt_cursor *cursor, bt_buffer *text) {
  static const char letters[] = "abfnrtv\\\"'", meanings[] = "\a\b\f\n\r\t\v\\\"'";
  int byte = bt_cursor_peek(cursor, 0);
  const char *letter = byte > 0 ? strchr(letters, byte) : NULL;
  uint64_t value;
  if (letter) {
    cursor->next++;
    bt_buffer_char(text, meanings[letter - letters]);
  } else if (bt_cursor_take_line_break(cursor)) {
    bt_buffer_char(text, '\n');
  } else if (bt_cursor_take(cursor, "z")) {
    skip_white_space(cursor);
  } else if (bt_cursor_take(cursor, "x")) {
    if (take_digits(cursor, 16, 2, &value) != 2) return "`\\x` takes two hexadecimal digits";
    bt_buffer_char(text, (char)value);
  } else if (bt_cursor_take(cursor, "u")) {
    if (!bt_cursor_take(cursor, "{") || !take_digits(cursor, 16, SIZE_MAX, &value) || value > INT32_MAX ||
        !bt_cursor_take(cursor, "}"))
      return "write a code point in braces, as in `\\u{20AC}`";
    bt_lua_utf8_encode(text, (uint32_t)value);
  } else if (take_digits(cursor, 10, 3, &value)) {
    if (value > UINT8_MAX) return "a decimal escape goes up to `\\255`";
    bt_buffer_char(text, (char)value);
  } else {
    return "unknown escape: a pattern uses `%`, as in `%d` or `%.`, and a backslash is written `\\\\`";
  }
  return NULL;
}

static bt_status keep_string(bt_lexer *lexer, const bt_buffer *text, bt_token *out) {
  BT_TRY(bt_buffer_check(text));
  char *bytes = bt_arena_allocate(lexer->arena, text->length + 1);
  if (!bytes) return bt_out_of_memory();
  memcpy(bytes, bt_buffer_string(text), text->length);
  out->kind = BT_TOKEN_STRING;
  out->string = (bt_span){bytes, text->length};
  return BT_OK;
}

bt_status bt_lexer_quoted_string(bt_lexer *lexer, bt_token *out) {
  bt_cursor *cursor = &lexer->cursor;
  BT_AUTO_BUFFER bt_buffer text = {0};
  int quote = (unsigned char)*cursor->next++;
  for (;;) {
    const char *run = cursor->next;
    int byte;
    while ((byte = bt_cursor_peek(cursor, 0)) >= 0 && byte != quote && byte != '\\' && byte != '\n' &&
           byte != '\r')
      cursor->next++;
    bt_buffer_add(&text, run, (size_t)(cursor->next - run));
    if (byte != quote && byte != '\\')
      return bt_lexer_fail(
          lexer, out->at,
          "this string is not closed on its line: for a line break write `\\n`, or use [[ ]]");
    bt_position at = bt_cursor_position(cursor);
    cursor->next++;
    if (byte == quote) return keep_string(lexer, &text, out);
    const char *fault = read_escape(cursor, &text);
    if (fault) return bt_lexer_fail(lexer, at, "%s", fault);
  }
}

bt_status bt_lexer_long_string(bt_lexer *lexer, bt_token *out) {
  bt_cursor inside = lexer->cursor;
  size_t bracket = bt_cursor_long_bracket(&inside, '[');
  if (!bt_cursor_skip_long_text(&lexer->cursor))
    return bt_lexer_fail(lexer, out->at, "this long string is never closed");
  inside.next += bracket;
  inside.end = lexer->cursor.next - bracket;

  BT_AUTO_BUFFER bt_buffer text = {0};
  (void)bt_cursor_take_line_break(&inside);
  for (;;) {
    const char *run = inside.next;
    bt_cursor_skip_to_line_end(&inside);
    bt_buffer_add(&text, run, (size_t)(inside.next - run));
    if (!bt_cursor_take_line_break(&inside)) return keep_string(lexer, &text, out);
    bt_buffer_char(&text, '\n');
  }
}
