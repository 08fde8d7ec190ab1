/* What the parts of the parser share. Its users need only ast.h.
 *
 * Lua's own parser gives bytecode and no tree, and the analysis of what a branch could write needs the tree.
 * A general one, such as tree-sitter's, would still leave the scopes, the limits and the advice in errors to
 * us. */
#ifndef BT_INTERPRETER_SYNTAX_PARSER_H
#define BT_INTERPRETER_SYNTAX_PARSER_H

#include "interpreter/syntax/lexer.h"

/* A `goto`, from where it is read until its label is. */
typedef struct bt_jump {
  struct bt_jump *same_name, *same_function;
  bt_ast_statement *statement;
  uint32_t order; /* the count of nodes when it was read */
} bt_jump;

/* What a name meant before a declaration or a label hid it. */
typedef struct bt_shadow {
  struct bt_shadow *next;
  bt_symbol *symbol;
  bt_ast_variable *local;
  const bt_ast_function *label_in;
} bt_shadow;

typedef struct bt_parser_scope {
  struct bt_parser_scope *outer;
  bt_ast_statement *loop; /* the loop whose body this is, or NULL */
  bt_shadow *shadows;
  uint32_t locals;
  uint32_t opened, last_declared; /* counts of nodes, to order against jumps */
  const bt_jump *landed;          /* a jump to a label here, after which no statement may come */
} bt_parser_scope;

typedef struct bt_parser_function {
  struct bt_parser_function *outer;
  bt_ast_function *node;
  bt_ast_statement *loop; /* the innermost one */
  bt_jump *jumps;
  uint32_t locals;
} bt_parser_function;

typedef struct {
  bt_ast_expression *expression;
  const bt_symbol *symbol;
} bt_global_use;

typedef struct {
  bt_lexer lexer;
  bt_token previous, token;
  bt_ast *ast;
  bt_parser_function *function;
  bt_parser_scope *scope;
  bt_global_use *global_uses;
  uint32_t global_use_count, nodes;
  int depth, deepest;
} bt_parser;

/* parser.c: tokens and nodes. */
BT_MUST_CHECK bt_status bt_parser_advance(bt_parser *parser);
BT_MUST_CHECK bt_status bt_parser_expect(bt_parser *parser, int kind);
/* Expects the token that closes what began on `line` with `opening`. */
BT_MUST_CHECK bt_status bt_parser_close(bt_parser *parser, int kind, const char *opening, int line);
BT_MUST_CHECK bt_status bt_parser_name(bt_parser *parser, bt_symbol **out);
/* Goes one level down; the caller comes back up with `parser->depth--`. */
BT_MUST_CHECK bt_status bt_parser_descend(bt_parser *parser);
BT_MUST_CHECK bt_status bt_parser_new_statement(bt_parser *parser, bt_ast_statement_kind kind,
                                                bt_ast_statement **out);
/* `below` is the height of its tallest child. */
BT_MUST_CHECK bt_status bt_parser_new_expression(bt_parser *parser, bt_ast_expression_kind kind,
                                                 bt_position at, int below, bt_ast_expression **out);
BT_MUST_CHECK bt_status bt_parser_add_value(bt_parser *parser, bt_ast_expressions *list,
                                            bt_ast_expression *value);

/* complaint.c: fails at the current token, which is not what was `expected`. */
BT_MUST_CHECK bt_status bt_parser_complain(bt_parser *parser, const char *expected);

/* names.c: scopes, variables and labels. */
void bt_parser_open_scope(bt_parser *parser, bt_parser_scope *scope, bt_ast_statement *loop);
void bt_parser_close_scope(bt_parser *parser);
/* Makes a local and adds it to `list`. It is not in scope until bt_parser_declare. */
BT_MUST_CHECK bt_status bt_parser_new_local(bt_parser *parser, const char *name, bt_position at,
                                            bt_ast_variables *list);
BT_MUST_CHECK bt_status bt_parser_read_local(bt_parser *parser, bt_ast_variables *list);
BT_MUST_CHECK bt_status bt_parser_declare(bt_parser *parser, bt_ast_variables list);
BT_MUST_CHECK bt_status bt_parser_read_variable(bt_parser *parser, bt_ast_expression **out);
BT_MUST_CHECK bt_status bt_parser_mark_assigned(bt_parser *parser, bt_ast_expression *target);
void bt_parser_resolve_globals(bt_parser *parser);
BT_MUST_CHECK bt_status bt_parser_read_goto(bt_parser *parser, bt_ast_statement *statement);
BT_MUST_CHECK bt_status bt_parser_read_label(bt_parser *parser);
BT_MUST_CHECK bt_status bt_parser_refuse_goto(bt_parser *parser, const bt_jump *jump);

/* expression.c */
BT_MUST_CHECK bt_status bt_parse_expression(bt_parser *parser, bt_ast_expression **out);
BT_MUST_CHECK bt_status bt_parse_expressions(bt_parser *parser, bt_ast_expressions *out);
BT_MUST_CHECK bt_status bt_parse_suffixed(bt_parser *parser, bt_ast_expression **out);
/* Reads `.name` or `:name`, and makes *object that field of itself. */
BT_MUST_CHECK bt_status bt_parse_field(bt_parser *parser, bt_ast_expression **object);

/* statement.c */
BT_MUST_CHECK bt_status bt_parse_plan(bt_parser *parser);
BT_MUST_CHECK bt_status bt_parse_function(bt_parser *parser, const char *name, bool method, bt_position at,
                                          bt_ast_expression **out);
#endif
