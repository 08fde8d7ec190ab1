/* Turns a plan's text into tokens. */
#ifndef BT_INTERPRETER_SYNTAX_LEXER_H
#define BT_INTERPRETER_SYNTAX_LEXER_H

#include "interpreter/syntax/arena.h"
#include "interpreter/syntax/source.h"

/* A token of one character has that character for its kind. */
enum {
  BT_TOKEN_AND = 256,
  BT_TOKEN_BREAK,
  BT_TOKEN_DO,
  BT_TOKEN_ELSE,
  BT_TOKEN_ELSEIF,
  BT_TOKEN_END,
  BT_TOKEN_FALSE,
  BT_TOKEN_FOR,
  BT_TOKEN_FUNCTION,
  BT_TOKEN_GOTO,
  BT_TOKEN_IF,
  BT_TOKEN_IN,
  BT_TOKEN_LOCAL,
  BT_TOKEN_NIL,
  BT_TOKEN_NOT,
  BT_TOKEN_OR,
  BT_TOKEN_REPEAT,
  BT_TOKEN_RETURN,
  BT_TOKEN_THEN,
  BT_TOKEN_TRUE,
  BT_TOKEN_UNTIL,
  BT_TOKEN_WHILE,
  /* Operators of several characters. */
  BT_TOKEN_VARARGS,
  BT_TOKEN_CONCAT,
  BT_TOKEN_EQUAL,
  BT_TOKEN_NOT_EQUAL,
  BT_TOKEN_LESS_EQUAL,
  BT_TOKEN_GREATER_EQUAL,
  BT_TOKEN_SHIFT_LEFT,
  BT_TOKEN_SHIFT_RIGHT,
  BT_TOKEN_FLOOR_DIVIDE,
  BT_TOKEN_LABEL,
  /* The rest have no one spelling. */
  BT_TOKEN_NAME,
  BT_TOKEN_INTEGER,
  BT_TOKEN_FLOAT,
  BT_TOKEN_STRING,
  BT_TOKEN_FINISH, /* the end of the text, or the fence that closes the code */
  BT_TOKEN_KIND_COUNT
};

/* A word, stored once however often it appears. The parser keeps in it what the word now means. */
typedef struct bt_symbol {
  struct bt_symbol *next;
  int token; /* BT_TOKEN_NAME, or the keyword */
  uint32_t length;
  bt_ast_variable *local, *plan_wide;
  const bt_ast_expression *first_global_use;
  const bt_ast_function *label_in; /* the function in which a label of this name is visible */
  struct bt_jump *jumps;           /* gotos that wait for such a label, newest first */
  char name[];
} bt_symbol;

typedef struct {
  int kind;
  bt_position at;
  bt_span text; /* as written */
  union {
    bt_symbol *symbol;
    int64_t integer;
    double number;
    bt_span string;
  };
} bt_token;

typedef struct {
  bt_cursor cursor;
  bt_arena *arena;
  bool fenced;
  bt_position fault; /* where the failure was, once there is one */
  bt_symbol **buckets;
  unsigned bucket_bits;
} bt_lexer;

BT_MUST_CHECK bt_status bt_lexer_start(bt_lexer *lexer, bt_arena *arena, bt_cursor code, bool fenced);
BT_MUST_CHECK bt_status bt_lexer_next(bt_lexer *lexer, bt_token *out);
BT_MUST_CHECK bt_status bt_lexer_symbol(bt_lexer *lexer, bt_span name, bt_symbol **out);
/* A BT_SYNTAX failure at `at`. */
BT_MUST_CHECK bt_status bt_lexer_fail(bt_lexer *lexer, bt_position at, const char *format, ...)
    BT_PRINTF(3, 4);

typedef struct {
  const char *text;
  int kind;
} bt_spelling;
extern const bt_spelling bt_keywords[]; /* ending with a NULL text */
bool bt_token_is_keyword(int kind);
/* Of a keyword or an operator of more than one character; otherwise NULL. */
const char *bt_token_spelling(int kind);

static inline bool bt_is_digit(int byte) { return byte >= '0' && byte <= '9'; }
static inline bool bt_is_word_character(int byte) {
  return bt_is_digit(byte) || byte == '_' || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}
/* Whether a plan can write `text` bare, as in a.text or { text = 1 }. */
bool bt_is_plain_name(bt_span text);

/* literal.c: each reads the literal that starts at the cursor. */
BT_MUST_CHECK bt_status bt_lexer_number(bt_lexer *lexer, bt_token *out);
BT_MUST_CHECK bt_status bt_lexer_quoted_string(bt_lexer *lexer, bt_token *out);
BT_MUST_CHECK bt_status bt_lexer_long_string(bt_lexer *lexer, bt_token *out);
#endif
