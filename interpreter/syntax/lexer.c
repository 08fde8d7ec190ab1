#include "interpreter/syntax/lexer.h"
#include "base/text.h"

const bt_spelling bt_keywords[] = {
    {"and", BT_TOKEN_AND},
    {"break", BT_TOKEN_BREAK},
    {"do", BT_TOKEN_DO},
    {"else", BT_TOKEN_ELSE},
    {"elseif", BT_TOKEN_ELSEIF},
    {"end", BT_TOKEN_END},
    {"false", BT_TOKEN_FALSE},
    {"for", BT_TOKEN_FOR},
    {"function", BT_TOKEN_FUNCTION},
    {"goto", BT_TOKEN_GOTO},
    {"if", BT_TOKEN_IF},
    {"in", BT_TOKEN_IN},
    {"local", BT_TOKEN_LOCAL},
    {"nil", BT_TOKEN_NIL},
    {"not", BT_TOKEN_NOT},
    {"or", BT_TOKEN_OR},
    {"repeat", BT_TOKEN_REPEAT},
    {"return", BT_TOKEN_RETURN},
    {"then", BT_TOKEN_THEN},
    {"true", BT_TOKEN_TRUE},
    {"until", BT_TOKEN_UNTIL},
    {"while", BT_TOKEN_WHILE},
    {0},
};

/* Of two that start alike, the longer comes first. */
static const bt_spelling long_operators[] = {
    {"...", BT_TOKEN_VARARGS},
    {"..", BT_TOKEN_CONCAT},
    {"==", BT_TOKEN_EQUAL},
    {"~=", BT_TOKEN_NOT_EQUAL},
    {"<=", BT_TOKEN_LESS_EQUAL},
    {">=", BT_TOKEN_GREATER_EQUAL},
    {"<<", BT_TOKEN_SHIFT_LEFT},
    {">>", BT_TOKEN_SHIFT_RIGHT},
    {"//", BT_TOKEN_FLOOR_DIVIDE},
    {"::", BT_TOKEN_LABEL},
    {0},
};

static const char *spelling_among(const bt_spelling *spellings, int kind) {
  while (spellings->text && spellings->kind != kind) spellings++;
  return spellings->text;
}

bool bt_token_is_keyword(int kind) { return spelling_among(bt_keywords, kind) != NULL; }

const char *bt_token_spelling(int kind) {
  return spelling_among(bt_token_is_keyword(kind) ? bt_keywords : long_operators, kind);
}

static int kind_of_word(bt_span word) {
  for (const bt_spelling *keyword = bt_keywords; keyword->text; keyword++)
    if (*keyword->text == *word.bytes && bt_span_is(word, keyword->text)) return keyword->kind;
  return BT_TOKEN_NAME;
}

bool bt_is_plain_name(bt_span text) {
  for (size_t i = 0; i < text.length; i++)
    if (!bt_is_word_character(text.bytes[i])) return false;
  return text.length > 0 && !bt_is_digit(*text.bytes) && kind_of_word(text) == BT_TOKEN_NAME;
}

bt_status bt_lexer_fail(bt_lexer *lexer, bt_position at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bt_status status = bt_failv(BT_SYNTAX, format, arguments);
  va_end(arguments);
  lexer->fault = at;
  return bt_at_line(status, at.line);
}

bt_status bt_lexer_start(bt_lexer *lexer, bt_arena *arena, bt_cursor code, bool fenced) {
  *lexer = (bt_lexer){.cursor = code, .arena = arena, .fenced = fenced, .bucket_bits = 6};
  while ((32 << lexer->bucket_bits) < code.end - code.next) lexer->bucket_bits++;
  lexer->buckets = (bt_symbol **)bt_arena_allocate(arena, sizeof(bt_symbol *) << lexer->bucket_bits);
  return lexer->buckets ? BT_OK : bt_out_of_memory();
}

/* Seeded by an address, so that whoever writes a plan cannot choose names that collide. */
static size_t bucket_of(const bt_lexer *lexer, bt_span name) {
  uint64_t hash = (uintptr_t)lexer->buckets;
  for (size_t i = 0; i < name.length; i++)
    hash = (hash ^ hash >> 29 ^ (unsigned char)name.bytes[i]) * UINT64_C(0x9E3779B97F4A7C15);
  return (size_t)(hash >> (64 - lexer->bucket_bits));
}

bt_status bt_lexer_symbol(bt_lexer *lexer, bt_span name, bt_symbol **out) {
  bt_symbol **bucket = &lexer->buckets[bucket_of(lexer, name)];
  bt_symbol *symbol = *bucket;
  while (symbol && (symbol->length != name.length || memcmp(symbol->name, name.bytes, name.length) != 0))
    symbol = symbol->next;
  if (!symbol) {
    symbol = bt_arena_allocate(lexer->arena, sizeof *symbol + name.length + 1);
    if (!symbol) return bt_out_of_memory();
    memcpy(symbol->name, name.bytes, name.length);
    symbol->length = (uint32_t)name.length;
    symbol->token = kind_of_word(name);
    symbol->next = *bucket;
    *bucket = symbol;
  }
  *out = symbol;
  return BT_OK;
}

static bt_status skip_space_and_comments(bt_lexer *lexer) {
  bt_cursor *cursor = &lexer->cursor;
  for (;;) {
    int byte = bt_cursor_peek(cursor, 0);
    if (byte == ' ' || byte == '\t' || byte == '\v' || byte == '\f') {
      cursor->next++;
    } else if (byte == '-' && bt_cursor_take(cursor, "--")) {
      if (!bt_cursor_long_bracket(cursor, '['))
        bt_cursor_skip_to_line_end(cursor);
      else if (!bt_cursor_skip_long_text(cursor))
        return bt_lexer_fail(lexer, bt_cursor_position(cursor), "this long comment is never closed");
    } else if (!bt_cursor_take_line_break(cursor)) {
      return BT_OK;
    }
  }
}

static bt_status read_word(bt_lexer *lexer, bt_token *out) {
  bt_span word = {lexer->cursor.next, 0};
  while (bt_is_word_character(bt_cursor_peek(&lexer->cursor, word.length))) word.length++;
  lexer->cursor.next += word.length;
  BT_TRY(bt_lexer_symbol(lexer, word, &out->symbol));
  out->kind = out->symbol->token;
  return BT_OK;
}

/* A character that Lua has no use for is a token too, so that the parser can say what was meant by it. */
static int read_operator(bt_cursor *cursor) {
  int byte = bt_cursor_peek(cursor, 0);
  for (const bt_spelling *each = long_operators; each->text; each++)
    if (*each->text == byte && bt_cursor_take(cursor, each->text)) return each->kind;
  uint32_t code_point;
  size_t length = bt_utf8_decode((bt_span){cursor->next, (size_t)(cursor->end - cursor->next)}, &code_point);
  cursor->next += length ? length : 1;
  return byte;
}

static bt_status read_token(bt_lexer *lexer, bt_token *out) {
  bt_cursor *cursor = &lexer->cursor;
  int byte = bt_cursor_peek(cursor, 0);
  if (bt_is_digit(byte) || (byte == '.' && bt_is_digit(bt_cursor_peek(cursor, 1))))
    return bt_lexer_number(lexer, out);
  if (bt_is_word_character(byte)) return read_word(lexer, out);
  if (byte == '"' || byte == '\'') return bt_lexer_quoted_string(lexer, out);
  if (byte == '[' && bt_cursor_long_bracket(cursor, '[')) return bt_lexer_long_string(lexer, out);
  if (byte < 0 && lexer->fenced)
    return bt_lexer_fail(lexer, out->at,
                         "the code block is never closed, so the plan may have been cut short");
  bool finished = byte < 0 || (lexer->fenced && bt_cursor_take(cursor, "```"));
  out->kind = finished ? BT_TOKEN_FINISH : read_operator(cursor);
  return BT_OK;
}

bt_status bt_lexer_next(bt_lexer *lexer, bt_token *out) {
  BT_TRY(skip_space_and_comments(lexer));
  *out = (bt_token){.at = bt_cursor_position(&lexer->cursor), .text = {lexer->cursor.next, 0}};
  BT_TRY(read_token(lexer, out));
  out->text.length = (size_t)(lexer->cursor.next - out->text.bytes);
  return BT_OK;
}
