/* The grammar of statements and functions. Each function quotes its rule. */
#include "interpreter/syntax/parser.h"

static bt_status parse_statements(bt_parser *parser, bt_ast_block *out);

static bool ends_block(int kind) {
  return kind == BT_TOKEN_END || kind == BT_TOKEN_ELSE || kind == BT_TOKEN_ELSEIF || kind == BT_TOKEN_UNTIL ||
         kind == BT_TOKEN_FINISH;
}

static bt_status parse_block(bt_parser *parser, bt_ast_block *out) {
  bt_parser_scope scope;
  bt_parser_open_scope(parser, &scope, NULL);
  bt_status status = parse_statements(parser, out);
  bt_parser_close_scope(parser);
  return status;
}

/* parameters ::= '(' [Name {',' Name} [',' '...'] | '...'] ')' */
static bt_status parse_parameters(bt_parser *parser, bt_ast_function *function) {
  int line = parser->token.at.line;
  BT_TRY(bt_parser_expect(parser, '('));
  for (bool more = parser->token.kind != ')'; more;) {
    function->variadic = parser->token.kind == BT_TOKEN_VARARGS;
    BT_TRY(function->variadic ? bt_parser_advance(parser)
                              : bt_parser_read_local(parser, &function->parameters));
    more = !function->variadic && parser->token.kind == ',';
    if (more) BT_TRY(bt_parser_advance(parser));
  }
  BT_TRY(bt_parser_close(parser, ')', "(", line));
  return bt_parser_declare(parser, function->parameters);
}

static bt_status parse_function_inside(bt_parser *parser, bt_ast_function *function, bool method) {
  if (method) BT_TRY(bt_parser_new_local(parser, "self", function->at, &function->parameters));
  if (function->parent) BT_TRY(parse_parameters(parser, function));
  BT_TRY(parse_statements(parser, &function->body));
  function->end_line = parser->token.at.line;
  if (function->parent)
    BT_TRY(bt_parser_close(parser, BT_TOKEN_END, "function", function->at.line));
  else if (parser->token.kind != BT_TOKEN_FINISH)
    return bt_parser_complain(parser, "a statement, as no block is open");
  for (const bt_jump *jump = parser->function->jumps; jump; jump = jump->same_function)
    if (!jump->statement->target) return bt_parser_refuse_goto(parser, jump);
  return BT_OK;
}

static bt_status parse_new_function(bt_parser *parser, bool method, bt_position at, bt_ast_function **out) {
  bt_ast *ast = parser->ast;
  bt_ast_function *node = *out = bt_arena_allocate(ast->arena, sizeof *node);
  if (!node) return bt_out_of_memory();
  node->id = ast->function_count;
  node->at = at;
  node->parent = parser->function ? parser->function->node : NULL;
  node->variadic = !node->parent;
  BT_TRY(BT_ARENA_APPEND(ast->arena, ast->functions, ast->function_count, node));

  bt_parser_function function = {.outer = parser->function, .node = node};
  bt_parser_scope scope;
  parser->function = &function;
  bt_parser_open_scope(parser, &scope, NULL);
  bt_status status = parse_function_inside(parser, node, method);
  bt_parser_close_scope(parser);
  parser->function = function.outer;
  return status;
}

/* plan ::= block */
bt_status bt_parse_plan(bt_parser *parser) {
  bt_ast_function *plan;
  return parse_new_function(parser, false, (bt_position){1, 1}, &plan);
}

/* body ::= parameters block end */
bt_status bt_parse_function(bt_parser *parser, const char *name, bool method, bt_position at,
                            bt_ast_expression **out) {
  int deepest_outside = parser->deepest;
  parser->deepest = parser->depth;
  bt_ast_function *function;
  BT_TRY(parse_new_function(parser, method, at, &function));
  function->name = name;
  BT_TRY(bt_parser_new_expression(parser, BT_AST_FUNCTION, at, parser->deepest - parser->depth, out));
  (*out)->function = function;
  if (deepest_outside > parser->deepest) parser->deepest = deepest_outside;
  return BT_OK;
}

/* if exp then block {elseif exp then block} [else block] end */
static bt_status parse_if(bt_parser *parser, bt_ast_statement *statement) {
  bt_ast_branch branch;
  do {
    branch = (bt_ast_branch){0};
    BT_TRY(bt_parser_advance(parser));
    if (parser->previous.kind != BT_TOKEN_ELSE) {
      BT_TRY(bt_parse_expression(parser, &branch.condition));
      BT_TRY(bt_parser_expect(parser, BT_TOKEN_THEN));
    }
    BT_TRY(parse_block(parser, &branch.body));
    BT_TRY(BT_ARENA_APPEND(parser->ast->arena, statement->choice.branches, statement->choice.count, branch));
  } while (branch.condition &&
           (parser->token.kind == BT_TOKEN_ELSEIF || parser->token.kind == BT_TOKEN_ELSE));
  return bt_parser_close(parser, BT_TOKEN_END, "if", statement->at.line);
}

static bt_status parse_loop_inside(bt_parser *parser, bt_ast_statement *loop) {
  BT_TRY(bt_parser_declare(parser, loop->loop.variables));
  BT_TRY(parse_statements(parser, &loop->loop.body));
  if (loop->kind != BT_AST_REPEAT)
    return bt_parser_close(parser, BT_TOKEN_END, loop->kind == BT_AST_WHILE ? "while" : "for", loop->at.line);
  BT_TRY(bt_parser_close(parser, BT_TOKEN_UNTIL, "repeat", loop->at.line));
  return bt_parse_expression(parser, &loop->loop.condition);
}

/* do block end | repeat block until exp */
static bt_status parse_loop_body(bt_parser *parser, bt_ast_statement *loop) {
  BT_TRY(bt_parser_expect(parser, loop->kind == BT_AST_REPEAT ? BT_TOKEN_REPEAT : BT_TOKEN_DO));
  loop->loop.id = parser->ast->loop_count++;
  bt_ast_statement *outer = parser->function->loop;
  bt_parser_scope scope;
  parser->function->loop = loop;
  bt_parser_open_scope(parser, &scope, loop);
  bt_status status = parse_loop_inside(parser, loop);
  bt_parser_close_scope(parser);
  parser->function->loop = outer;
  return status;
}

/* while exp do block end */
static bt_status parse_while(bt_parser *parser, bt_ast_statement *statement) {
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parse_expression(parser, &statement->loop.condition));
  return parse_loop_body(parser, statement);
}

/* for Name '=' exp ',' exp [',' exp] do block end | for Name {',' Name} in explist do block end */
static bt_status parse_for(bt_parser *parser, bt_ast_statement *statement) {
  do {
    BT_TRY(bt_parser_advance(parser));
    BT_TRY(bt_parser_read_local(parser, &statement->loop.variables));
  } while (parser->token.kind == ',');
  bool range = statement->loop.variables.count == 1 && parser->token.kind == '=';
  if (range) statement->kind = BT_AST_FOR_RANGE;
  BT_TRY(bt_parser_expect(parser, range ? '=' : BT_TOKEN_IN));
  BT_TRY(bt_parse_expressions(parser, &statement->loop.values));
  if (range && (statement->loop.values.count < 2 || statement->loop.values.count > 3))
    return bt_lexer_fail(&parser->lexer, statement->at,
                         "write `for i = first, last do`, with a step if need be");
  return parse_loop_body(parser, statement);
}

/* do block end */
static bt_status parse_do(bt_parser *parser, bt_ast_statement *statement) {
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(parse_block(parser, &statement->block));
  return bt_parser_close(parser, BT_TOKEN_END, "do", statement->at.line);
}

/* function Name {'.' Name} [':' Name] body */
static bt_status parse_named_function(bt_parser *parser, bt_ast_statement *statement) {
  bt_ast_expression *target, *value;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parser_read_variable(parser, &target));
  bool method = false;
  while (!method && (parser->token.kind == '.' || parser->token.kind == ':')) {
    method = parser->token.kind == ':';
    BT_TRY(bt_parse_field(parser, &target));
  }
  BT_TRY(bt_parser_mark_assigned(parser, target));
  BT_TRY(bt_parse_function(parser, parser->previous.symbol->name, method, statement->at, &value));
  BT_TRY(bt_parser_add_value(parser, &statement->assign.targets, target));
  return bt_parser_add_value(parser, &statement->assign.values, value);
}

/* local function Name body */
static bt_status parse_local_function(bt_parser *parser, bt_ast_statement *statement) {
  statement->kind = BT_AST_LOCAL_FUNCTION;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parser_read_local(parser, &statement->local.variables));
  BT_TRY(bt_parser_declare(parser, statement->local.variables));
  bt_ast_expression *value;
  BT_TRY(bt_parse_function(parser, statement->local.variables.items[0]->name, false, statement->at, &value));
  return bt_parser_add_value(parser, &statement->local.values, value);
}

/* '<' const '>' */
static bt_status parse_attribute(bt_parser *parser, bt_ast_variable *variable) {
  bt_symbol *attribute;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parser_name(parser, &attribute));
  if (strcmp(attribute->name, "const") != 0)
    return bt_lexer_fail(
        &parser->lexer, parser->previous.at,
        "the only attribute is <const>: a plan has nothing to close, so write a plain `local`");
  variable->constant = true;
  return bt_parser_expect(parser, '>');
}

/* local Name [attribute] {',' Name [attribute]} ['=' explist] */
static bt_status parse_local(bt_parser *parser, bt_ast_statement *statement) {
  bt_ast_variables *variables = &statement->local.variables;
  do {
    BT_TRY(bt_parser_advance(parser));
    if (variables->count == 0 && parser->token.kind == BT_TOKEN_FUNCTION)
      return parse_local_function(parser, statement);
    BT_TRY(bt_parser_read_local(parser, variables));
    if (parser->token.kind == '<') BT_TRY(parse_attribute(parser, variables->items[variables->count - 1]));
  } while (parser->token.kind == ',');
  if (parser->token.kind == '=') {
    BT_TRY(bt_parser_advance(parser));
    BT_TRY(bt_parse_expressions(parser, &statement->local.values));
  }
  return bt_parser_declare(parser, *variables);
}

/* return [explist] [';'] */
static bt_status parse_return(bt_parser *parser, bt_ast_statement *statement) {
  BT_TRY(bt_parser_advance(parser));
  int kind = parser->token.kind;
  if (!ends_block(kind) && kind != ';' && kind != BT_TOKEN_LABEL)
    BT_TRY(bt_parse_expressions(parser, &statement->results));
  if (parser->token.kind == ';') BT_TRY(bt_parser_advance(parser));
  if (ends_block(parser->token.kind)) return BT_OK;
  return bt_parser_complain(parser, parser->token.kind == BT_TOKEN_LABEL
                                        ? "the block to end after `return` (write `do return end`)"
                                        : "the block to end after `return`");
}

static bt_status parse_break(bt_parser *parser, bt_ast_statement *statement) {
  bt_ast_statement *loop = parser->function->loop;
  if (!loop)
    return bt_lexer_fail(&parser->lexer, statement->at, "`break` is not inside a loop: use `return`");
  statement->target = loop;
  loop->loop.broken = true;
  return bt_parser_advance(parser);
}

/* call | suffixed {',' suffixed} '=' explist */
static bt_status parse_call_or_assignment(bt_parser *parser, bt_ast_statement *statement) {
  if (parser->token.kind != BT_TOKEN_NAME && parser->token.kind != '(')
    return bt_parser_complain(parser, "a statement");
  bt_ast_expression *target;
  BT_TRY(bt_parse_suffixed(parser, &target));
  if (parser->token.kind != '=' && parser->token.kind != ',') {
    statement->kind = BT_AST_EVALUATE;
    statement->call = target;
    return bt_ast_is_multiple(target) ? BT_OK : bt_parser_complain(parser, "`=` or a call's arguments");
  }
  for (;;) {
    if (parser->previous.kind == ')')
      return bt_lexer_fail(&parser->lexer, target->at, "only a variable or a field can be assigned");
    BT_TRY(bt_parser_mark_assigned(parser, target));
    BT_TRY(bt_parser_add_value(parser, &statement->assign.targets, target));
    if (parser->token.kind != ',') break;
    BT_TRY(bt_parser_advance(parser));
    BT_TRY(bt_parse_suffixed(parser, &target));
  }
  BT_TRY(bt_parser_expect(parser, '='));
  return bt_parse_expressions(parser, &statement->assign.values);
}

static const struct statement_form {
  int token;
  bt_ast_statement_kind kind;
  bt_status (*parse)(bt_parser *parser, bt_ast_statement *statement);
} forms[] = {
    {BT_TOKEN_LOCAL, BT_AST_LOCAL, parse_local},
    {BT_TOKEN_IF, BT_AST_IF, parse_if},
    {BT_TOKEN_FOR, BT_AST_FOR_IN, parse_for},
    {BT_TOKEN_WHILE, BT_AST_WHILE, parse_while},
    {BT_TOKEN_REPEAT, BT_AST_REPEAT, parse_loop_body},
    {BT_TOKEN_DO, BT_AST_DO, parse_do},
    {BT_TOKEN_FUNCTION, BT_AST_ASSIGN, parse_named_function},
    {BT_TOKEN_RETURN, BT_AST_RETURN, parse_return},
    {BT_TOKEN_BREAK, BT_AST_BREAK, parse_break},
    {BT_TOKEN_GOTO, BT_AST_CONTINUE, bt_parser_read_goto},
    {0, BT_AST_ASSIGN, parse_call_or_assignment}, /* anything else */
};

static bt_status parse_statement(bt_parser *parser, bt_ast_block *block) {
  if (parser->token.kind == ';') return bt_parser_advance(parser);
  if (parser->token.kind == BT_TOKEN_LABEL) return bt_parser_read_label(parser);
  if (parser->scope->landed) return bt_parser_refuse_goto(parser, parser->scope->landed);
  const struct statement_form *form = forms;
  while (form->token && form->token != parser->token.kind) form++;

  bt_ast_statement *statement;
  BT_TRY(bt_parser_descend(parser));
  BT_TRY(bt_parser_new_statement(parser, form->kind, &statement));
  BT_TRY(form->parse(parser, statement));
  parser->depth--;
  return BT_ARENA_APPEND(parser->ast->arena, block->items, block->count, statement);
}

/* block ::= {statement} */
static bt_status parse_statements(bt_parser *parser, bt_ast_block *out) {
  while (!ends_block(parser->token.kind)) BT_TRY(parse_statement(parser, out));
  return BT_OK;
}
