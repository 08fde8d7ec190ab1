/* The grammar of expressions. Each function quotes its rule. */
#include "interpreter/syntax/parser.h"

/* Lua's precedences. The higher number binds tighter. */
typedef enum {
  BINDS_LOOSEST = 0,
  BINDS_OR = 1,
  BINDS_AND = 2,
  BINDS_COMPARISON = 3,
  BINDS_BIT_OR = 4,
  BINDS_BIT_XOR = 5,
  BINDS_BIT_AND = 6,
  BINDS_SHIFT = 7,
  BINDS_CONCAT = 8,
  BINDS_SUM = 9,
  BINDS_PRODUCT = 10,
  BINDS_UNARY = 11,
  BINDS_POWER = 12,
} binding;

/* By token. One that is no binary operator binds loosest, and so ends every expression. */
static const struct {
  unsigned char binds, operation;
} binary_operators[BT_TOKEN_KIND_COUNT] = {
    [BT_TOKEN_OR] = {BINDS_OR, 0},
    [BT_TOKEN_AND] = {BINDS_AND, 0},
    [BT_TOKEN_EQUAL] = {BINDS_COMPARISON, BT_AST_EQUAL},
    [BT_TOKEN_NOT_EQUAL] = {BINDS_COMPARISON, BT_AST_NOT_EQUAL},
    ['<'] = {BINDS_COMPARISON, BT_AST_LESS},
    [BT_TOKEN_LESS_EQUAL] = {BINDS_COMPARISON, BT_AST_LESS_EQUAL},
    ['>'] = {BINDS_COMPARISON, BT_AST_GREATER},
    [BT_TOKEN_GREATER_EQUAL] = {BINDS_COMPARISON, BT_AST_GREATER_EQUAL},
    ['|'] = {BINDS_BIT_OR, BT_AST_BIT_OR},
    ['~'] = {BINDS_BIT_XOR, BT_AST_BIT_XOR},
    ['&'] = {BINDS_BIT_AND, BT_AST_BIT_AND},
    [BT_TOKEN_SHIFT_LEFT] = {BINDS_SHIFT, BT_AST_SHIFT_LEFT},
    [BT_TOKEN_SHIFT_RIGHT] = {BINDS_SHIFT, BT_AST_SHIFT_RIGHT},
    [BT_TOKEN_CONCAT] = {BINDS_CONCAT, BT_AST_CONCAT},
    ['+'] = {BINDS_SUM, BT_AST_ADD},
    ['-'] = {BINDS_SUM, BT_AST_SUBTRACT},
    ['*'] = {BINDS_PRODUCT, BT_AST_MULTIPLY},
    ['/'] = {BINDS_PRODUCT, BT_AST_DIVIDE},
    [BT_TOKEN_FLOOR_DIVIDE] = {BINDS_PRODUCT, BT_AST_FLOOR_DIVIDE},
    ['%'] = {BINDS_PRODUCT, BT_AST_MODULO},
    ['^'] = {BINDS_POWER, BT_AST_POWER},
};

static int taller(int height, const bt_ast_expression *expression) {
  return expression && expression->height > height ? expression->height : height;
}

static bt_status parse_name_as_string(bt_parser *parser, bt_ast_expression **out) {
  bt_symbol *symbol;
  BT_TRY(bt_parser_name(parser, &symbol));
  BT_TRY(bt_parser_new_expression(parser, BT_AST_STRING, parser->previous.at, 0, out));
  (*out)->string = (bt_span){symbol->name, symbol->length};
  return BT_OK;
}

/* '[' exp ']' */
static bt_status parse_bracketed(bt_parser *parser, bt_ast_expression **out) {
  int line = parser->token.at.line;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parse_expression(parser, out));
  return bt_parser_close(parser, ']', "[", line);
}

__attribute__((noinline)) static bt_status next_is_equals(bt_parser *parser, bool *out) {
  bt_cursor here = parser->lexer.cursor;
  bt_token next;
  BT_TRY(bt_lexer_next(&parser->lexer, &next));
  parser->lexer.cursor = here;
  *out = next.kind == '=';
  return BT_OK;
}

/* field ::= '[' exp ']' '=' exp | Name '=' exp | exp */
static bt_status parse_table_field(bt_parser *parser, bt_ast_field *out) {
  bool named = false;
  if (parser->token.kind == BT_TOKEN_NAME) BT_TRY(next_is_equals(parser, &named));
  if (named)
    BT_TRY(parse_name_as_string(parser, &out->key));
  else if (parser->token.kind == '[')
    BT_TRY(parse_bracketed(parser, &out->key));
  if (out->key) BT_TRY(bt_parser_expect(parser, '='));
  return bt_parse_expression(parser, &out->value);
}

/* table ::= '{' [field {(',' | ';') field} [',' | ';']] '}' */
static bt_status parse_table(bt_parser *parser, bt_ast_expression **out) {
  bt_position at = parser->token.at;
  bt_ast_field *fields = NULL;
  uint32_t count = 0;
  int height = 0;
  do {
    BT_TRY(bt_parser_advance(parser));
    if (parser->token.kind == '}') break;
    bt_ast_field field = {0};
    BT_TRY(parse_table_field(parser, &field));
    BT_TRY(BT_ARENA_APPEND(parser->ast->arena, fields, count, field));
    height = taller(taller(height, field.key), field.value);
  } while (parser->token.kind == ',' || parser->token.kind == ';');
  BT_TRY(bt_parser_close(parser, '}', "{", at.line));
  BT_TRY(bt_parser_new_expression(parser, BT_AST_TABLE, at, height, out));
  (*out)->table.fields = fields;
  (*out)->table.count = count;
  (*out)->table.id = parser->ast->table_count++;
  return BT_OK;
}

static bt_status parse_literal(bt_parser *parser, bt_ast_expression_kind kind, bt_ast_expression **out) {
  const bt_token *token = &parser->token;
  BT_TRY(bt_parser_new_expression(parser, kind, token->at, 0, out));
  if (kind == BT_AST_INTEGER) (*out)->integer = token->integer;
  if (kind == BT_AST_FLOAT) (*out)->number = token->number;
  if (kind == BT_AST_STRING) (*out)->string = token->string;
  if (kind == BT_AST_VARARGS && !parser->function->node->variadic)
    return bt_lexer_fail(&parser->lexer, token->at, "`...` needs a function whose parameters end in `...`");
  return bt_parser_advance(parser);
}

/* args ::= '(' [explist] ')' | table | String */
static bt_status parse_arguments(bt_parser *parser, bt_ast_expressions *out) {
  int kind = parser->token.kind, line = parser->token.at.line;
  if (kind == '(') {
    BT_TRY(bt_parser_advance(parser));
    if (parser->token.kind != ')') BT_TRY(bt_parse_expressions(parser, out));
    return bt_parser_close(parser, ')', "(", line);
  }
  bt_ast_expression *only;
  BT_TRY(kind == '{' ? parse_table(parser, &only) : parse_literal(parser, BT_AST_STRING, &only));
  return bt_parser_add_value(parser, out, only);
}

/* [':' Name] args */
static bt_status parse_call(bt_parser *parser, bt_ast_expression **subject) {
  bt_ast_expression *callee = *subject;
  bt_position at = callee->at;
  bt_symbol *method = NULL;
  if (parser->token.kind == ':') {
    BT_TRY(bt_parser_advance(parser));
    at = parser->token.at;
    BT_TRY(bt_parser_name(parser, &method));
    int kind = parser->token.kind;
    if (kind != '(' && kind != '{' && kind != BT_TOKEN_STRING)
      return bt_lexer_fail(&parser->lexer, at,
                           "a method needs arguments, as in `text:upper()`; a field is `name = value` in a "
                           "table, and a block is `if x then ... end`");
  }
  bt_ast_expressions arguments = {0};
  BT_TRY(parse_arguments(parser, &arguments));
  int height = callee->height;
  for (uint32_t i = 0; i < arguments.count; i++) height = taller(height, arguments.items[i]);
  BT_TRY(bt_parser_new_expression(parser, method ? BT_AST_METHOD : BT_AST_CALL, at, height, subject));
  (*subject)->call.callee = callee;
  (*subject)->call.method = method ? method->name : NULL;
  (*subject)->call.arguments = arguments;
  return BT_OK;
}

/* '.' Name | '[' exp ']' */
bt_status bt_parse_field(bt_parser *parser, bt_ast_expression **object) {
  bt_ast_expression *table = *object, *key;
  if (parser->token.kind == '[') {
    BT_TRY(parse_bracketed(parser, &key));
  } else {
    BT_TRY(bt_parser_advance(parser));
    BT_TRY(parse_name_as_string(parser, &key));
  }
  BT_TRY(bt_parser_new_expression(parser, BT_AST_INDEX, key->at, taller(table->height, key), object));
  (*object)->index.object = table;
  (*object)->index.key = key;
  return BT_OK;
}

/* primary ::= Name | '(' exp ')' */
static bt_status parse_primary(bt_parser *parser, bt_ast_expression **out) {
  if (parser->token.kind == BT_TOKEN_NAME) return bt_parser_read_variable(parser, out);
  if (parser->token.kind != '(') return bt_parser_complain(parser, "a value");
  int line = parser->token.at.line;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parse_expression(parser, out));
  BT_TRY(bt_parser_close(parser, ')', "(", line));
  bt_ast_expression *inner = *out;
  if (!bt_ast_is_multiple(inner)) return BT_OK;
  BT_TRY(bt_parser_new_expression(parser, BT_AST_FIRST, inner->at, inner->height, out));
  (*out)->inner = inner;
  return BT_OK;
}

/* suffixed ::= primary {'.' Name | '[' exp ']' | [':' Name] args} */
bt_status bt_parse_suffixed(bt_parser *parser, bt_ast_expression **out) {
  BT_TRY(parse_primary(parser, out));
  for (;;) {
    int kind = parser->token.kind;
    if (kind == '.' || kind == '[')
      BT_TRY(bt_parse_field(parser, out));
    else if (kind == ':' || kind == '(' || kind == '{' || kind == BT_TOKEN_STRING)
      BT_TRY(parse_call(parser, out));
    else
      return BT_OK;
  }
}

static bt_status parse_tighter_than(bt_parser *parser, binding floor, bt_ast_expression **out);

static bt_status parse_unary(bt_parser *parser, bt_ast_operator operation, bt_ast_expression **out) {
  bt_position at = parser->token.at;
  bt_ast_expression *operand;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(parse_tighter_than(parser, BINDS_UNARY, &operand));
  BT_TRY(bt_parser_new_expression(parser, BT_AST_UNARY, at, operand->height, out));
  (*out)->unary.operation = operation;
  (*out)->unary.operand = operand;
  return BT_OK;
}

/* operand ::= nil | true | false | '...' | Numeral | String | table | function body | unop exp | suffixed */
static bt_status parse_operand(bt_parser *parser, bt_ast_expression **out) {
  switch (parser->token.kind) {
  case BT_TOKEN_NIL: return parse_literal(parser, BT_AST_NIL, out);
  case BT_TOKEN_TRUE: return parse_literal(parser, BT_AST_TRUE, out);
  case BT_TOKEN_FALSE: return parse_literal(parser, BT_AST_FALSE, out);
  case BT_TOKEN_VARARGS: return parse_literal(parser, BT_AST_VARARGS, out);
  case BT_TOKEN_INTEGER: return parse_literal(parser, BT_AST_INTEGER, out);
  case BT_TOKEN_FLOAT: return parse_literal(parser, BT_AST_FLOAT, out);
  case BT_TOKEN_STRING: return parse_literal(parser, BT_AST_STRING, out);
  case '{': return parse_table(parser, out);
  case '-': return parse_unary(parser, BT_AST_NEGATE, out);
  case '~': return parse_unary(parser, BT_AST_BIT_NOT, out);
  case '#': return parse_unary(parser, BT_AST_LENGTH, out);
  case BT_TOKEN_NOT: return parse_unary(parser, BT_AST_NOT, out);
  case BT_TOKEN_FUNCTION:
    BT_TRY(bt_parser_advance(parser));
    return bt_parse_function(parser, NULL, false, parser->previous.at, out);
  default: return bt_parse_suffixed(parser, out);
  }
}

/* `table.unpack or unpack`, either way round, is how a program suits every Lua. There the old name is a
 * plan-wide variable, and so nil, as it is in Lua 5.4. */
static bt_status allow_old_unpack(bt_parser *parser, bt_ast_expression *old,
                                  const bt_ast_expression *current) {
  bool idiom = old->kind == BT_AST_GLOBAL && strcmp(old->name, "unpack") == 0 &&
               current->kind == BT_AST_INDEX && current->index.key->kind == BT_AST_STRING &&
               bt_span_is(current->index.key->string, "unpack");
  return idiom ? bt_parser_mark_assigned(parser, old) : BT_OK;
}

/* exp ::= operand {binop exp} */
static bt_status parse_tighter_than(bt_parser *parser, binding floor, bt_ast_expression **out) {
  BT_TRY(bt_parser_descend(parser));
  BT_TRY(parse_operand(parser, out));
  while (binary_operators[parser->token.kind].binds > floor) {
    int token = parser->token.kind;
    binding binds = binary_operators[token].binds;
    bt_position at = parser->token.at;
    bt_ast_expression *left = *out, *right;
    BT_TRY(bt_parser_advance(parser));
    bool leans_right = binds == BINDS_CONCAT || binds == BINDS_POWER;
    BT_TRY(parse_tighter_than(parser, leans_right ? binds - 1 : binds, &right));
    bt_ast_expression_kind kind = BT_AST_BINARY;
    if (token == BT_TOKEN_OR) kind = BT_AST_OR;
    if (token == BT_TOKEN_AND) kind = BT_AST_AND;
    BT_TRY(bt_parser_new_expression(parser, kind, at, taller(left->height, right), out));
    (*out)->binary.operation = binary_operators[token].operation;
    (*out)->binary.left = left;
    (*out)->binary.right = right;
    if (kind != BT_AST_OR) continue;
    BT_TRY(allow_old_unpack(parser, left, right));
    BT_TRY(allow_old_unpack(parser, right, left));
  }
  parser->depth--;
  return BT_OK;
}

bt_status bt_parse_expression(bt_parser *parser, bt_ast_expression **out) {
  return parse_tighter_than(parser, BINDS_LOOSEST, out);
}

/* explist ::= exp {',' exp} */
bt_status bt_parse_expressions(bt_parser *parser, bt_ast_expressions *out) {
  for (;;) {
    bt_ast_expression *value;
    BT_TRY(bt_parse_expression(parser, &value));
    BT_TRY(bt_parser_add_value(parser, out, value));
    if (parser->token.kind != ',') return BT_OK;
    BT_TRY(bt_parser_advance(parser));
  }
}
