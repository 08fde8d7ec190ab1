/* Scopes: which variable a name means, and which loop a `goto` continues. */
#include "interpreter/syntax/parser.h"

void bt_parser_open_scope(bt_parser *parser, bt_parser_scope *scope, bt_ast_statement *loop) {
  *scope = (bt_parser_scope){.outer = parser->scope, .loop = loop, .opened = parser->nodes};
  parser->scope = scope;
}

void bt_parser_close_scope(bt_parser *parser) {
  bt_parser_scope *scope = parser->scope;
  for (const bt_shadow *shadow = scope->shadows; shadow; shadow = shadow->next) {
    shadow->symbol->local = shadow->local;
    shadow->symbol->label_in = shadow->label_in;
  }
  parser->function->locals -= scope->locals;
  parser->scope = scope->outer;
}

/* Keeps what `symbol` means, for when the scope closes. */
static bt_status shadow(bt_parser *parser, bt_symbol *symbol) {
  bt_shadow *kept = bt_arena_allocate(parser->ast->arena, sizeof *kept);
  if (!kept) return bt_out_of_memory();
  *kept = (bt_shadow){parser->scope->shadows, symbol, symbol->local, symbol->label_in};
  parser->scope->shadows = kept;
  return BT_OK;
}

static bt_status new_variable(bt_parser *parser, const char *name, bt_position at, bt_ast_variable **out) {
  bt_ast *ast = parser->ast;
  *out = bt_arena_allocate(ast->arena, sizeof **out);
  if (!*out) return bt_out_of_memory();
  **out = (bt_ast_variable){.name = name, .id = ast->variables.count, .at = at};
  return BT_ARENA_APPEND(ast->arena, ast->variables.items, ast->variables.count, *out);
}

bt_status bt_parser_new_local(bt_parser *parser, const char *name, bt_position at, bt_ast_variables *list) {
  if (parser->function->locals + list->count >= BT_AST_MAX_LOCALS)
    return bt_lexer_fail(&parser->lexer, at, "a function may have at most %d local variables: use a table",
                         BT_AST_MAX_LOCALS);
  bt_ast_variable *variable;
  BT_TRY(new_variable(parser, name, at, &variable));
  variable->owner = parser->function->node;
  return BT_ARENA_APPEND(parser->ast->arena, list->items, list->count, variable);
}

bt_status bt_parser_read_local(bt_parser *parser, bt_ast_variables *list) {
  bt_symbol *symbol;
  BT_TRY(bt_parser_name(parser, &symbol));
  return bt_parser_new_local(parser, symbol->name, parser->previous.at, list);
}

bt_status bt_parser_declare(bt_parser *parser, bt_ast_variables list) {
  for (uint32_t i = 0; i < list.count; i++) {
    bt_symbol *symbol;
    BT_TRY(bt_lexer_symbol(&parser->lexer, bt_span_of(list.items[i]->name), &symbol));
    BT_TRY(shadow(parser, symbol));
    symbol->local = list.items[i];
  }
  parser->scope->locals += list.count;
  parser->function->locals += list.count;
  parser->scope->last_declared = parser->nodes;
  return BT_OK;
}

static bool holds(bt_ast_variables list, const bt_ast_variable *variable) {
  for (uint32_t i = 0; i < list.count; i++)
    if (list.items[i] == variable) return true;
  return false;
}

/* Makes `variable` an upvalue of each function between here and its owner. */
static bt_status capture(bt_parser *parser, bt_ast_variable *variable, bt_position at) {
  for (bt_parser_function *user = parser->function; user->node != variable->owner; user = user->outer) {
    bt_ast_variables *upvalues = &user->node->upvalues;
    if (holds(*upvalues, variable)) break;
    if (upvalues->count == BT_AST_MAX_UPVALUES)
      return bt_lexer_fail(&parser->lexer, at, "a function may use at most %d outer variables: use a table",
                           BT_AST_MAX_UPVALUES);
    variable->captured = true;
    BT_TRY(BT_ARENA_APPEND(parser->ast->arena, upvalues->items, upvalues->count, variable));
  }
  return BT_OK;
}

bt_status bt_parser_read_variable(bt_parser *parser, bt_ast_expression **out) {
  bt_position at = parser->token.at;
  bt_symbol *symbol;
  BT_TRY(bt_parser_name(parser, &symbol));
  BT_TRY(bt_parser_new_expression(parser, symbol->local ? BT_AST_VARIABLE : BT_AST_GLOBAL, at, 0, out));
  if (symbol->local) {
    (*out)->variable = symbol->local;
    return capture(parser, symbol->local, at);
  }
  bt_ast_expressions *globals = &parser->ast->globals;
  (*out)->name = symbol->name;
  (*out)->global_id = symbol->first_global_use ? symbol->first_global_use->global_id : globals->count;
  if (!symbol->first_global_use) {
    if (globals->count == BT_AST_MAX_GLOBALS)
      return bt_lexer_fail(&parser->lexer, at, "a plan may use at most %d global names: use a table",
                           BT_AST_MAX_GLOBALS);
    symbol->first_global_use = *out;
    BT_TRY(BT_ARENA_APPEND(parser->ast->arena, globals->items, globals->count, *out));
  }
  bt_global_use use = {*out, symbol};
  return BT_ARENA_APPEND(parser->ast->arena, parser->global_uses, parser->global_use_count, use);
}

bt_status bt_parser_mark_assigned(bt_parser *parser, bt_ast_expression *target) {
  if (target->kind == BT_AST_INDEX) return BT_OK;
  if (target->kind == BT_AST_GLOBAL) {
    bt_symbol *symbol;
    BT_TRY(bt_lexer_symbol(&parser->lexer, bt_span_of(target->name), &symbol));
    if (!symbol->plan_wide) BT_TRY(new_variable(parser, symbol->name, target->at, &symbol->plan_wide));
    symbol->plan_wide->assigned = true;
    return BT_OK;
  }
  if (target->kind != BT_AST_VARIABLE)
    return bt_lexer_fail(&parser->lexer, target->at, "only a variable or a field can be assigned");
  if (target->variable->constant)
    return bt_lexer_fail(&parser->lexer, target->at, "`%.60s` is <const>, so it cannot be assigned",
                         target->variable->name);
  target->variable->assigned = true;
  return BT_OK;
}

/* A global may be read above the line that assigns it, so this waits for the end of the plan. */
void bt_parser_resolve_globals(bt_parser *parser) {
  for (uint32_t i = 0; i < parser->global_use_count; i++) {
    bt_global_use use = parser->global_uses[i];
    if (!use.symbol->plan_wide) continue;
    use.expression->kind = BT_AST_VARIABLE;
    use.expression->variable = use.symbol->plan_wide;
  }
}

bt_status bt_parser_refuse_goto(bt_parser *parser, const bt_jump *jump) {
  return bt_lexer_fail(
      &parser->lexer, jump->statement->at,
      "`goto` can only jump to a label that is the last thing in the body of a loop round it, "
      "as `goto continue` to `::continue:: end`; otherwise use `break`, `return` or `if`");
}

/* goto Name */
bt_status bt_parser_read_goto(bt_parser *parser, bt_ast_statement *statement) {
  bt_symbol *symbol;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parser_name(parser, &symbol));
  bt_jump *jump = bt_arena_allocate(parser->ast->arena, sizeof *jump);
  if (!jump) return bt_out_of_memory();
  *jump = (bt_jump){symbol->jumps, parser->function->jumps, statement, parser->nodes};
  symbol->jumps = parser->function->jumps = jump;
  return symbol->label_in == parser->function->node ? bt_parser_refuse_goto(parser, jump) : BT_OK;
}

static bt_status land(bt_parser *parser, const bt_jump *jump) {
  bt_parser_scope *scope = parser->scope;
  if (!scope->loop) return bt_parser_refuse_goto(parser, jump);
  if (scope->loop->kind == BT_AST_REPEAT && scope->last_declared >= jump->order)
    return bt_lexer_fail(&parser->lexer, jump->statement->at,
                         "this `goto` skips a `local` that `until` can see: declare it above the `goto`");
  jump->statement->target = scope->loop;
  scope->loop->loop.continued = true;
  scope->landed = jump;
  return BT_OK;
}

/* '::' Name '::' */
bt_status bt_parser_read_label(bt_parser *parser) {
  bt_position at = parser->token.at;
  bt_symbol *symbol;
  BT_TRY(bt_parser_advance(parser));
  BT_TRY(bt_parser_name(parser, &symbol));
  BT_TRY(bt_parser_expect(parser, BT_TOKEN_LABEL));
  if (symbol->label_in == parser->function->node)
    return bt_lexer_fail(&parser->lexer, at, "there is already a label `%.60s` here", symbol->name);
  BT_TRY(shadow(parser, symbol));
  symbol->label_in = parser->function->node;
  for (; symbol->jumps && symbol->jumps->order > parser->scope->opened;
       symbol->jumps = symbol->jumps->same_name)
    BT_TRY(land(parser, symbol->jumps));
  return BT_OK;
}
