/* The parser's way in, and its handling of tokens and nodes. */
#include "interpreter/syntax/parser.h"
#include "interpreter/syntax/steady.h"
#include <stdio.h>

bt_status bt_parser_advance(bt_parser *parser) {
  parser->previous = parser->token;
  return bt_lexer_next(&parser->lexer, &parser->token);
}

/* Not inlined, so that its buffer is no part of the parser's recursion. */
__attribute__((noinline)) static bt_status missing(bt_parser *parser, int kind, const char *opening,
                                                   int line) {
  char character[] = {(char)kind, '\0'}, expected[80];
  const char *spelling = bt_token_spelling(kind);
  if (!spelling) spelling = character;
  if (opening && line != parser->token.at.line)
    (void)snprintf(expected, sizeof expected, "`%s` to close the `%s` on line %d", spelling, opening, line);
  else
    (void)snprintf(expected, sizeof expected, "`%s`", spelling);
  return bt_parser_complain(parser, expected);
}

bt_status bt_parser_close(bt_parser *parser, int kind, const char *opening, int line) {
  return parser->token.kind == kind ? bt_parser_advance(parser) : missing(parser, kind, opening, line);
}

bt_status bt_parser_expect(bt_parser *parser, int kind) { return bt_parser_close(parser, kind, NULL, 0); }

bt_status bt_parser_name(bt_parser *parser, bt_symbol **out) {
  if (parser->token.kind != BT_TOKEN_NAME) return bt_parser_complain(parser, "a name");
  *out = parser->token.symbol;
  return bt_parser_advance(parser);
}

static bt_status reach(bt_parser *parser, int depth, bt_position at) {
  if (depth > parser->deepest) parser->deepest = depth;
  if (depth <= BT_AST_MAX_DEPTH) return BT_OK;
  return bt_lexer_fail(&parser->lexer, at,
                       "this is nested or chained more than %d deep: split it up with local variables",
                       BT_AST_MAX_DEPTH);
}

bt_status bt_parser_descend(bt_parser *parser) { return reach(parser, ++parser->depth, parser->token.at); }

static bt_status count_node(bt_parser *parser) {
  if (++parser->nodes <= BT_AST_MAX_NODES) return BT_OK;
  return bt_lexer_fail(&parser->lexer, parser->token.at,
                       "a plan may have at most %d statements and expressions: pass data as an input",
                       BT_AST_MAX_NODES);
}

bt_status bt_parser_new_statement(bt_parser *parser, bt_ast_statement_kind kind, bt_ast_statement **out) {
  BT_TRY(count_node(parser));
  *out = bt_arena_allocate(parser->ast->arena, sizeof **out);
  if (!*out) return bt_out_of_memory();
  (*out)->kind = kind;
  (*out)->at = parser->token.at;
  return BT_OK;
}

bt_status bt_parser_new_expression(bt_parser *parser, bt_ast_expression_kind kind, bt_position at, int below,
                                   bt_ast_expression **out) {
  BT_TRY(count_node(parser));
  BT_TRY(reach(parser, parser->depth + below + 1, at));
  *out = bt_arena_allocate(parser->ast->arena, sizeof **out);
  if (!*out) return bt_out_of_memory();
  (*out)->kind = kind;
  (*out)->id = parser->ast->expression_count++;
  (*out)->at = at;
  (*out)->height = (uint16_t)(below + 1);
  return BT_OK;
}

bt_status bt_parser_add_value(bt_parser *parser, bt_ast_expressions *list, bt_ast_expression *value) {
  if (list->count == BT_AST_MAX_VALUES)
    return bt_lexer_fail(&parser->lexer, value->at,
                         "at most %d values may be listed here: put them in a table", BT_AST_MAX_VALUES);
  return BT_ARENA_APPEND(parser->ast->arena, list->items, list->count, value);
}

void bt_ast_free(bt_ast *ast) {
  if (!ast) return;
  bt_arena_free(ast->arena);
  free(ast);
}

static bt_status parse_tokens(bt_parser *parser, const char *language) {
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parse_plan(parser));
  bt_parser_resolve_globals(parser);
  bt_cursor rest = parser->lexer.cursor;
  bt_cursor_skip_to_line_end(&rest);
  if (language && bt_cursor_find_fence(&rest, language))
    return bt_lexer_fail(&parser->lexer, (bt_position){rest.line, 1},
                         "there is more than one code block: put the whole plan in one");
  return BT_OK;
}

/* `language` is that of the fence round the code, or NULL if there is none. */
static bt_status parse_code(bt_cursor code, const char *language, bt_ast **out, bt_position *fault) {
  BT_AUTO(bt_ast_free_at) bt_ast *ast = calloc(1, sizeof *ast);
  if (!ast) return bt_out_of_memory();
  ast->arena = bt_arena_new();
  if (!ast->arena) return bt_out_of_memory();
  if (language) (void)bt_cursor_take_line_break(&code);
  bt_cursor shebang = code;
  if (bt_cursor_take(&shebang, "#")) bt_cursor_skip_to_line_end(&code);

  bt_parser parser = {.ast = ast};
  BT_TRY(bt_lexer_start(&parser.lexer, ast->arena, code, language != NULL));
  bt_status status = parse_tokens(&parser, language);
  if (fault) *fault = parser.lexer.fault;
  if (!bt_failed(status)) *out = bt_steal((void *)&ast);
  return status;
}

static bt_status parse_plan(bt_span source, bt_ast **out, bt_position *fault) {
  *out = NULL;
  if (source.length > BT_PLAN_MAX_BYTES) {
    if (fault) *fault = (bt_position){1, 1};
    return bt_at_line(
        bt_fail(BT_SYNTAX, "a plan may have at most %d bytes: pass data as an input", BT_PLAN_MAX_BYTES), 1);
  }
  /* Text that is a plan as it stands is never searched for a fence. */
  bt_cursor code = bt_cursor_start(source);
  bt_status status = parse_code(code, NULL, out, fault);
  if (!bt_failed(status) || status.error->kind != BT_SYNTAX) return status;
  static const char *const languages[] = {"lua", ""};
  for (size_t i = 0; i < BT_COUNT(languages); i++) {
    if (!bt_cursor_find_fence(&code, languages[i])) continue;
    bt_status_free(status);
    return parse_code(code, languages[i], out, fault);
  }
  return status;
}

bt_status bt_ast_parse(bt_span source, bt_ast **out, bt_position *fault) {
  BT_TRY(parse_plan(source, out, fault));
  bt_status status = bt_ast_find_steady(*out);
  if (bt_failed(status)) bt_ast_free(bt_steal(out));
  return status;
}
