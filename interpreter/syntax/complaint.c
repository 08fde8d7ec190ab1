/* The wording of a syntax error, with what to write instead where it comes from another language's habit. */
#include "base/text.h"
#include "interpreter/syntax/parser.h"

#define QUOTED_MAX_BYTES 40

typedef enum { AT_TOKEN, AT_PREVIOUS } habit_place;

static const char use_assignment[] = "there is no compound assignment: write it out, as in `x = x + 1`";
static const char use_comment[] = "a comment starts with `--`";
static const char use_local[] = "declare a variable with `local`";
static const char use_function[] = "write a function as `function(x) return x end`";
static const char use_no_import[] = "there is nothing to import: tools and libraries are already there";
static const char use_pcall[] = "catch a tool's failure with `local ok, value = pcall(tool, { ... })`";
static const char use_quotes[] = "use straight quotes, \" or '";
static const char use_error[] = "stop with `error(\"why\")`";

/* The first whose text starts at the token, or at the one before it, gives the advice. */
static const struct {
  habit_place place;
  const char *text, *advice;
} habits[] = {
    {AT_PREVIOUS, "continue", "write `goto continue`, and put `::continue::` at the end of the loop's body"},
    {AT_PREVIOUS, "let", use_local},
    {AT_PREVIOUS, "var", use_local},
    {AT_PREVIOUS, "const", use_local},
    {AT_PREVIOUS, "def", use_function},
    {AT_PREVIOUS, "lambda", use_function},
    {AT_PREVIOUS, "elif", "write `elseif`"},
    {AT_PREVIOUS, "elsif", "write `elseif`"},
    {AT_PREVIOUS, "import", use_no_import},
    {AT_PREVIOUS, "try", use_pcall},
    {AT_PREVIOUS, "throw", use_error},
    {AT_PREVIOUS, "raise", use_error},
    {AT_PREVIOUS, "&&", "write `and`"},
    {AT_PREVIOUS, "||", "write `or`"},
    {AT_PREVIOUS, "===", "write `==`"},
    {AT_PREVIOUS, "<>", "write `~=`"},
    {AT_PREVIOUS, "**", "write a power as `x ^ y`"},
    {AT_PREVIOUS, "/*", use_comment},
    {AT_PREVIOUS, "=>", use_function},
    {AT_PREVIOUS, "->", use_function},
    {AT_TOKEN, "!=", "write `~=`"},
    {AT_TOKEN, "!", "write `not`"},
    {AT_TOKEN, "+=", use_assignment},
    {AT_TOKEN, "-=", use_assignment},
    {AT_TOKEN, "*=", use_assignment},
    {AT_TOKEN, "/=", use_assignment},
    {AT_TOKEN, "%=", use_assignment},
    {AT_TOKEN, "..=", "there is no compound assignment: write it out, as in `x = x .. y`"},
    {AT_TOKEN, "++", use_assignment},
    {AT_TOKEN, "=>", use_function},
    {AT_TOKEN, "//", use_comment},
    {AT_TOKEN, "/*", use_comment},
    {AT_TOKEN, "# ", use_comment},
    {AT_TOKEN, "?.", "write `x and x.field`"},
    {AT_TOKEN, "??", "write `x or default`"},
    {AT_TOKEN, "?", "write a choice as `condition and a or b`, and an optional type as \"string?\""},
    {AT_TOKEN, "`", "write strings in quotes, and join them with `..`"},
    {AT_TOKEN, "\u201C", use_quotes},
    {AT_TOKEN, "\u201D", use_quotes},
    {AT_TOKEN, "\u2018", use_quotes},
    {AT_TOKEN, "\u2019", use_quotes},
    {AT_TOKEN, "\u00A0", "this is a no-break space: use a plain one"},
    {AT_TOKEN, "in",
     "`in` belongs to `for`: search text with `text:find(part, 1, true)`, and a list with a loop"},
};

static bool written_at(const bt_parser *parser, const bt_token *token, const char *text) {
  if (!token->text.bytes) return false;
  if (bt_is_word_character(*text)) return bt_span_is(token->text, text);
  bt_cursor cursor = {.next = token->text.bytes, .end = parser->lexer.cursor.end};
  return bt_cursor_take(&cursor, text);
}

static bool is_followed_by_equals(const bt_parser *parser) {
  bt_cursor cursor = parser->lexer.cursor;
  while (bt_cursor_take(&cursor, " ")) continue;
  return bt_cursor_peek(&cursor, 0) == '=';
}

static const char *advice_from_grammar(const bt_parser *parser, const char *expected) {
  int kind = parser->token.kind, previous = parser->previous.kind;
  if (bt_token_is_keyword(kind) && (previous == '.' || is_followed_by_equals(parser)))
    return "this word is reserved: as a field, write it like `t[\"end\"]` or `{ [\"end\"] = 1 }`";
  if (kind == '[' && strcmp(expected, "a value") == 0) return "write a list in braces, as in `{ 1, 2 }`";
  if (kind == ':' && previous == BT_TOKEN_STRING && !strstr(expected, "`}`"))
    return "put a literal in parentheses to call its method, as in `(\"%d\"):format(1)`";
  if (kind == ':' || previous == ':')
    return "write a field as `name = value`, a block as `if x then ... end`, and a method as `text:upper()`";
  if (kind == '=' && strstr(expected, "`)`")) return "name arguments in braces, as in `tool{ name = value }`";
  if (kind == '=' && strstr(expected, "`}`"))
    return "write a key as `name = value` or `[\"a name\"] = value`";
  if (kind == '=' && (strstr(expected, "`then`") || strstr(expected, "`do`"))) return "compare with `==`";
  if (kind == '{' && (strstr(expected, "`then`") || strstr(expected, "`do`") || previous == ')'))
    return "a block has no braces: write `if x then ... end` or `for ... do ... end`";
  if (kind == BT_TOKEN_FINISH && strstr(expected, "`if`"))
    return "`else if` needs its own `end`; `elseif` does not";
  return NULL;
}

static const char *advice_for(const bt_parser *parser, const char *expected) {
  for (size_t i = 0; i < BT_COUNT(habits); i++)
    if (written_at(parser, habits[i].place == AT_TOKEN ? &parser->token : &parser->previous, habits[i].text))
      return habits[i].advice;
  return advice_from_grammar(parser, expected);
}

static void describe_token(bt_buffer *out, const bt_token *token) {
  if (token->kind == BT_TOKEN_FINISH) {
    bt_buffer_text(out, "the end of the plan");
  } else if (token->kind == BT_TOKEN_STRING) {
    bt_buffer_text(out, "a string");
  } else {
    bt_span text = token->text;
    if (text.length > QUOTED_MAX_BYTES) text.length = QUOTED_MAX_BYTES;
    bt_buffer_char(out, '`');
    bt_escape(out, text, false);
    bt_buffer_char(out, '`');
  }
}

bt_status bt_parser_complain(bt_parser *parser, const char *expected) {
  /* What is missing from the end of a line is shown there, and not at whatever comes next. */
  bool dangling = parser->previous.text.bytes && parser->previous.at.line < parser->token.at.line &&
                  (parser->token.kind == BT_TOKEN_FINISH || strstr(expected, "`=`"));
  const char *advice = advice_for(parser, expected);
  BT_AUTO_BUFFER bt_buffer found = {0};
  describe_token(&found, &parser->token);
  BT_TRY(bt_buffer_check(&found));
  return bt_lexer_fail(&parser->lexer, dangling ? parser->previous.at : parser->token.at,
                       "expected %s, but found %s%s%s", expected, bt_buffer_string(&found),
                       advice ? "; " : "", advice ? advice : "");
}
