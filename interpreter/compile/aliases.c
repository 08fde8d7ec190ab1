/* Walks the plan again and again, noting what flows where, until nothing more is learned. */
#include "interpreter/compile/aliases.h"

static void walk_expression(bt_aliases *aliases, const bt_ast_expression *expression);
static void walk_block(bt_aliases *aliases, bt_ast_block block, bool in_loop);

static void walk_expressions(bt_aliases *aliases, bt_ast_expressions list) {
  for (uint32_t i = 0; i < list.count; i++) walk_expression(aliases, list.items[i]);
}

static bool is_number(const bt_aliases *aliases, const bt_ast_expression *key) {
  if (key->kind == BT_AST_VARIABLE)
    return aliases->variables[key->variable->id].counter && !key->variable->assigned;
  if (key->kind == BT_AST_BINARY)
    return key->binary.operation != BT_AST_CONCAT && !bt_ast_compares(key->binary.operation);
  if (key->kind == BT_AST_UNARY) return key->unary.operation != BT_AST_NOT;
  return bt_ast_is_numeral(key);
}

static const bt_string *name_of(const bt_aliases *aliases, const bt_ast_expression *key) {
  bt_value constant = bt_constant_key(aliases, key);
  return constant.type == BT_STRING ? constant.as.string : NULL;
}

static void read_field_of(bt_aliases *aliases, bt_set *to, const bt_alias_thing *table,
                          const bt_string *name) {
  const bt_thing_field *field = bt_thing_field_named(table, name);
  if (field) bt_set_add(aliases, to, &field->values);
  if (!field || !field->always) bt_set_add(aliases, to, &bt_just_nil);
  bt_set_add(aliases, to, &table->other);
}

static void read_field(bt_aliases *aliases, bt_set *to, const bt_set *objects, const bt_string *name) {
  for (uint32_t i = 0; i < objects->count && !bt_analysis_failed(aliases); i++)
    read_field_of(aliases, to, objects->things[i], name);
  if (objects->scalar && !bt_analysis_failed(aliases)) read_field_of(aliases, to, aliases->strings, name);
}

static void read_element(bt_aliases *aliases, bt_set *to, const bt_set *objects, bool anywhere) {
  bt_set_add(aliases, to, &bt_just_nil);
  bt_set_add_contents(aliases, to, objects, anywhere);
  if (objects->scalar)
    bt_set_add_contents(aliases, to, &(bt_set){.things = &aliases->strings, .count = 1}, anywhere);
}

/* `key` is NULL for a constructor's positional item. */
static void store(bt_aliases *aliases, bt_alias_thing *table, const bt_ast_expression *key,
                  const bt_set *values, bool initially) {
  if (!key || is_number(aliases, key)) return bt_set_add_present(aliases, &table->items, values);
  bt_thing_store(aliases, table, name_of(aliases, key), values, initially);
  bt_set_add_present(aliases, &table->keys, bt_values_of(aliases, key));
}

static void walk_table(bt_aliases *aliases, const bt_ast_expression *constructor,
                       bt_expression_facts *facts) {
  if (!facts->table &&
      !(facts->table = bt_thing_new(aliases, BT_THING_TABLE, bt_vm_new_sites(aliases->vm, 1))))
    return;
  bt_set_add_thing(aliases, &facts->values, facts->table);
  for (uint32_t i = 0; i < constructor->table.count; i++) {
    bt_ast_field *field = &constructor->table.fields[i];
    if (field->key) walk_expression(aliases, field->key);
    walk_expression(aliases, field->value);
    bt_arguments values = {.list = {&field->value, 1}};
    uint32_t count = !field->key && i + 1 == constructor->table.count ? BT_POSITIONS : 1;
    for (uint32_t position = 0; position < count; position++)
      store(aliases, facts->table, field->key, bt_argument_values(aliases, &values, position), true);
  }
}

static void intern(bt_aliases *aliases, bt_expression_facts *facts, bt_span text) {
  if (facts->constant.type == BT_NIL)
    bt_analysis_try(aliases, bt_vm_constant(aliases->vm, text, &facts->constant));
}

static void walk_call(bt_aliases *aliases, const bt_ast_expression *call, bt_expression_facts *facts) {
  if (!facts->call && !(facts->call = bt_analysis_allocate(aliases, sizeof *facts->call))) return;
  walk_expression(aliases, call->call.callee);
  walk_expressions(aliases, call->call.arguments);
  if (call->kind == BT_AST_METHOD) {
    const bt_set *objects = bt_values_of(aliases, call->call.callee);
    intern(aliases, facts, bt_span_of(call->call.method));
    if (bt_is_name(facts->constant))
      read_field(aliases, &facts->call->callee, objects, facts->constant.as.string);
    else
      read_element(aliases, &facts->call->callee, objects, true);
  }
  bt_arguments arguments = bt_call_arguments(call);
  bt_aliases_call(aliases, facts->call, bt_call_callee(aliases, call), &arguments);
}

static void walk_index(bt_aliases *aliases, const bt_ast_expression *index, bt_set *to) {
  walk_expression(aliases, index->index.object);
  walk_expression(aliases, index->index.key);
  const bt_set *objects = bt_values_of(aliases, index->index.object);
  const bt_string *name = name_of(aliases, index->index.key);
  if (name)
    read_field(aliases, to, objects, name);
  else
    read_element(aliases, to, objects, !is_number(aliases, index->index.key));
}

static void walk_global(bt_aliases *aliases, const bt_ast_expression *global, bt_expression_facts *facts) {
  if (facts->constant.type != BT_NIL ||
      !bt_analysis_try(aliases, aliases->globals->find(aliases->vm, global->name, false, &facts->constant)))
    return;
  if (facts->constant.type == BT_NIL)
    bt_analysis_try(aliases,
                    bt_at_line(bt_fail(BT_CHECK, "unknown name '%s'", global->name), global->at.line));
  bt_aliases_built_in(aliases, &facts->values, global->name, facts->constant);
}

static void walk_logical(bt_aliases *aliases, const bt_ast_expression *expression, bt_set *to) {
  const bt_set *left = bt_values_of(aliases, expression->binary.left);
  if (expression->kind == BT_AST_OR)
    bt_set_add_present(aliases, to, left);
  else
    bt_set_add(aliases, to, &(bt_set){.nil = left->nil, .scalar = left->scalar});
  bt_set_add(aliases, to, bt_values_of(aliases, expression->binary.right));
}

static void walk_expression(bt_aliases *aliases, const bt_ast_expression *expression) {
  if (!bt_analysis_work(aliases, 8)) return;
  bt_expression_facts *facts = &aliases->expressions[expression->id];
  switch (expression->kind) {
  case BT_AST_STRING: return intern(aliases, facts, expression->string);
  case BT_AST_VARARGS:
    bt_set_add(aliases, &facts->values, &(bt_set){.nil = true, .scalar = true});
    return bt_set_add(aliases, &facts->values, &aliases->functions[aliases->function->id].varargs);
  case BT_AST_GLOBAL: return walk_global(aliases, expression, facts);
  case BT_AST_INDEX: return walk_index(aliases, expression, &facts->values);
  case BT_AST_CALL:
  case BT_AST_METHOD: return walk_call(aliases, expression, facts);
  case BT_AST_FUNCTION:
    return bt_set_add_thing(aliases, &facts->values, aliases->functions[expression->function->id].thing);
  case BT_AST_TABLE: return walk_table(aliases, expression, facts);
  case BT_AST_UNARY: return walk_expression(aliases, expression->unary.operand);
  case BT_AST_FIRST: return walk_expression(aliases, expression->inner);
  case BT_AST_BINARY:
  case BT_AST_AND:
  case BT_AST_OR:
    walk_expression(aliases, expression->binary.left);
    walk_expression(aliases, expression->binary.right);
    if (expression->kind != BT_AST_BINARY) walk_logical(aliases, expression, &facts->values);
    return;
  default: return;
  }
}

/* A local of the plan itself, outside any loop, exists once. */
static void walk_local(bt_aliases *aliases, const bt_ast_statement *statement, bool in_loop) {
  bt_arguments values = {.list = statement->local.values};
  walk_expressions(aliases, values.list);
  for (uint32_t i = 0; i < statement->local.variables.count; i++) {
    const bt_ast_variable *variable = statement->local.variables.items[i];
    bt_variable_facts *facts = &aliases->variables[variable->id];
    bt_set_add(aliases, &facts->values, bt_argument_values(aliases, &values, i));
    facts->initial = i < values.list.count ? values.list.items[i] : NULL;
    if (variable->captured && !in_loop && !aliases->function->parent) facts->lives = BT_LIVES_IN_STATIC;
  }
}

static void walk_assignment(bt_aliases *aliases, const bt_ast_statement *statement) {
  bt_arguments values = {.list = statement->assign.values};
  walk_expressions(aliases, values.list);
  for (uint32_t i = 0; i < statement->assign.targets.count; i++) {
    const bt_ast_expression *target = statement->assign.targets.items[i];
    const bt_set *value = bt_argument_values(aliases, &values, i);
    if (target->kind == BT_AST_VARIABLE) {
      bt_set_add(aliases, &aliases->variables[target->variable->id].values, value);
      continue;
    }
    walk_expression(aliases, target->index.object);
    walk_expression(aliases, target->index.key);
    const bt_set *tables = bt_values_of(aliases, target->index.object);
    for (uint32_t t = 0; t < tables->count && !bt_analysis_failed(aliases); t++)
      if (tables->things[t]->kind == BT_THING_TABLE)
        store(aliases, tables->things[t], target->index.key, value, false);
  }
}

static void walk_iterator(bt_aliases *aliases, const bt_ast_statement *loop) {
  bt_call_facts *call = &aliases->loops[loop->loop.id];
  bt_arguments values = {.list = loop->loop.values};
  bt_set_add(aliases, &call->key, bt_argument_values(aliases, &values, 2));
  bt_set_add(aliases, &call->key, &call->gives.results[0]);
  bt_aliases_call(aliases, call, bt_argument_values(aliases, &values, 0),
                  &(bt_arguments){.list = values.list, .skip = 1, .second = &call->key});
  for (uint32_t i = 0; i < loop->loop.variables.count; i++) {
    bt_set *variable = &aliases->variables[loop->loop.variables.items[i]->id].values;
    const bt_set *result = &call->gives.results[i < BT_POSITIONS ? i : BT_POSITIONS - 1];
    if (i == 0)
      bt_set_add_present(aliases, variable, result); /* a nil there ends the loop */
    else
      bt_set_add(aliases, variable, result);
  }
}

static void walk_loop(bt_aliases *aliases, const bt_ast_statement *loop) {
  walk_expressions(aliases, loop->loop.values);
  if (loop->kind == BT_AST_FOR_IN) walk_iterator(aliases, loop);
  if (loop->kind == BT_AST_FOR_RANGE) {
    bt_variable_facts *counter = &aliases->variables[loop->loop.variables.items[0]->id];
    counter->counter = counter->values.scalar = true;
  }
  walk_block(aliases, loop->loop.body, true);
  if (loop->loop.condition) walk_expression(aliases, loop->loop.condition);
}

static void note_return(bt_aliases *aliases, bt_ast_expressions results) {
  bt_results *gives = &aliases->functions[aliases->function->id].gives;
  for (uint32_t i = 0; i < results.count + BT_POSITIONS; i++)
    bt_set_add(aliases, &gives->results[i < BT_POSITIONS ? i : BT_POSITIONS - 1],
               bt_argument_values(aliases, &(bt_arguments){.list = results}, i));
  bool varied = results.count != 1 || bt_is_open(aliases, results.items[0]);
  aliases->changed |= varied && !gives->varied;
  gives->varied |= varied;
}

static void walk_statement(bt_aliases *aliases, const bt_ast_statement *statement, bool in_loop) {
  switch (statement->kind) {
  case BT_AST_LOCAL:
  case BT_AST_LOCAL_FUNCTION: return walk_local(aliases, statement, in_loop);
  case BT_AST_ASSIGN: return walk_assignment(aliases, statement);
  case BT_AST_EVALUATE: return walk_expression(aliases, statement->call);
  case BT_AST_DO: return walk_block(aliases, statement->block, in_loop);
  case BT_AST_IF:
    for (uint32_t i = 0; i < statement->choice.count; i++) {
      const bt_ast_branch *branch = &statement->choice.branches[i];
      if (branch->condition) walk_expression(aliases, branch->condition);
      walk_block(aliases, branch->body, in_loop);
    }
    return;
  case BT_AST_RETURN:
    walk_expressions(aliases, statement->results);
    return note_return(aliases, statement->results);
  case BT_AST_BREAK:
  case BT_AST_CONTINUE: return;
  default: return walk_loop(aliases, statement);
  }
}

static void walk_block(bt_aliases *aliases, bt_ast_block block, bool in_loop) {
  for (uint32_t i = 0; i < block.count && bt_analysis_work(aliases, 8); i++)
    walk_statement(aliases, block.items[i], in_loop);
}

static void start_functions(bt_aliases *aliases) {
  for (uint32_t i = 0; i < aliases->ast->function_count && !bt_analysis_failed(aliases); i++) {
    const bt_ast_function *function = aliases->function = aliases->ast->functions[i];
    bt_alias_thing *thing = aliases->functions[i].thing = bt_thing_new(aliases, BT_THING_CLOSURE, 0);
    if (thing) thing->function = function;
    if (!bt_ast_always_returns(function->body)) note_return(aliases, (bt_ast_expressions){0});
    for (uint32_t p = 0; p < function->parameters.count; p++)
      aliases->variables[function->parameters.items[p]->id].parameter = true;
  }
}

static void start_globals(bt_aliases *aliases) {
  bt_set strings = {0};
  bt_aliases_built_in(aliases, &strings, "string", bt_table_value(aliases->vm->string_library, BT_LITERAL));
  aliases->strings = strings.count ? strings.things[0] : NULL;
  for (uint32_t i = 0; i < aliases->ast->variables.count; i++) {
    const bt_ast_variable *variable = aliases->ast->variables.items[i];
    bt_variable_facts *facts = &aliases->variables[i];
    bt_value value;
    if (variable->owner ||
        !bt_analysis_try(aliases, aliases->globals->find(aliases->vm, variable->name, true, &value)))
      continue;
    facts->lives = BT_LIVES_IN_STATIC;
    bt_aliases_built_in(aliases, &facts->values, variable->name, value);
    bt_analysis_try(aliases, bt_vm_new_static(aliases->vm, value, &facts->cell));
  }
}

static void house_captured_locals(bt_aliases *aliases) {
  for (uint32_t i = 0; i < aliases->ast->variables.count; i++) {
    const bt_ast_variable *variable = aliases->ast->variables.items[i];
    bt_variable_facts *facts = &aliases->variables[i];
    if (facts->lives == BT_LIVES_IN_STATIC && !facts->cell) {
      bt_analysis_try(aliases, bt_vm_new_static(aliases->vm, bt_nil(BT_LITERAL), &facts->cell));
    } else if (facts->lives != BT_LIVES_IN_STATIC && variable->captured && variable->assigned) {
      facts->lives = BT_LIVES_IN_CELL;
      facts->site = bt_vm_new_sites(aliases->vm, 1);
    }
  }
}

void bt_aliases_find(bt_aliases *aliases) {
  const bt_ast *ast = aliases->ast;
  aliases->expressions = bt_analysis_allocate(aliases, ast->expression_count * sizeof *aliases->expressions);
  aliases->variables = bt_analysis_allocate(aliases, ast->variables.count * sizeof *aliases->variables);
  aliases->functions = bt_analysis_allocate(aliases, ast->function_count * sizeof *aliases->functions);
  aliases->loops = bt_analysis_allocate(aliases, ast->loop_count * sizeof *aliases->loops);
  if (bt_analysis_failed(aliases)) return;
  start_globals(aliases);
  start_functions(aliases);
  /* Passes go through the functions one way and then the other, since callers may come before or after. */
  for (uint32_t pass = 0; aliases->changed && !bt_analysis_failed(aliases); pass++) {
    aliases->changed = false;
    for (uint32_t i = 0; i < ast->function_count; i++) {
      aliases->function = ast->functions[pass % 2 ? ast->function_count - 1 - i : i];
      walk_block(aliases, aliases->function->body, false);
    }
  }
  if (!bt_analysis_failed(aliases)) house_captured_locals(aliases);
}
