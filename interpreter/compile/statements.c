/* Statements that do not branch. */
#include "interpreter/compile/compiler.h"

static void compile_local(bt_compiler *compiler, const bt_ast_statement *statement) {
  uint32_t first = compiler->top;
  bt_ast_variables variables = statement->local.variables;
  bt_compile_values(compiler, statement->local.values, variables.count);
  for (uint32_t i = 0; i < variables.count; i++) bt_declare(compiler, variables.items[i], first + i);
}

/* The function may capture its own variable, so that must have its place first. */
static void compile_local_function(bt_compiler *compiler, const bt_ast_statement *statement) {
  const bt_ast_variable *variable = statement->local.variables.items[0];
  const bt_ast_function *function = statement->local.values.items[0]->function;
  uint32_t place = bt_reserve(compiler, 1);
  if (compiler->aliases->variables[variable->id].lives == BT_LIVES_IN_CELL) {
    bt_emit(compiler, NULL, (bt_instruction){BT_OP_CONSTANT, .a = bt_offset(place)});
    bt_declare(compiler, variable, place);
    bt_compile_closure(compiler, function, compiler->top);
    bt_compile_store(compiler, variable, compiler->top);
  } else {
    compiler->locals[variable->id].place = (uint16_t)place;
    bt_compile_closure(compiler, function, place);
    bt_declare(compiler, variable, place);
  }
}

static bool is_assigned_by(const bt_ast_statement *assignment, const bt_ast_expression *expression) {
  for (uint32_t i = 0; expression->kind == BT_AST_VARIABLE && i < assignment->assign.targets.count; i++) {
    const bt_ast_expression *target = assignment->assign.targets.items[i];
    if (target->kind == BT_AST_VARIABLE && target->variable == expression->variable) return true;
  }
  return false;
}

/* The table or key of a target, or 0 if it is to be read after the values. */
static uint16_t compile_part(bt_compiler *compiler, const bt_ast_statement *assignment,
                             const bt_ast_expression *part, bool may_wait) {
  if (is_assigned_by(assignment, part)) return bt_offset(bt_compile_pushed(compiler, part));
  return may_wait && bt_is_read_late(compiler, part) ? 0 : bt_offset(bt_compile_operand(compiler, part));
}

/* Starts the instruction that will store into target number `index`, a field. */
static bt_instruction begin_store(bt_compiler *compiler, const bt_ast_statement *assignment, uint32_t index) {
  const bt_ast_expression *target = assignment->assign.targets.items[index];
  bt_change change;
  bt_instruction store = {BT_OP_SET_INDEX,
                          .region = bt_region_of_store(compiler, assignment, index, &change)};
  if (change.kind == BT_CHANGE_APPEND) store.flags |= BT_FLAG_APPENDS;
  if (!bt_argument_values(compiler->aliases, &(bt_arguments){.list = assignment->assign.values}, index)->nil)
    store.flags |= BT_FLAG_PRESENT;
  store.a = compile_part(compiler, assignment, target->index.object, change.kind != BT_CHANGE_APPEND);
  if (change.key.type == BT_STRING) {
    store.operation = BT_OP_SET_FIELD;
    store.constant = change.key;
  } else {
    store.c = compile_part(compiler, assignment, target->index.key, true);
  }
  return store;
}

static void finish_store(bt_compiler *compiler, const bt_ast_expression *target, bt_instruction store,
                         uint32_t value) {
  if (target->kind == BT_AST_VARIABLE) return bt_compile_store(compiler, target->variable, value);
  if (!store.a) store.a = bt_offset(bt_compile_operand(compiler, target->index.object));
  if (!store.c && store.operation == BT_OP_SET_INDEX)
    store.c = bt_offset(bt_compile_operand(compiler, target->index.key));
  store.b = bt_offset(value);
  bt_emit(compiler, target, store);
}

static void compile_assignment(bt_compiler *compiler, const bt_ast_statement *assignment) {
  bt_ast_expressions targets = assignment->assign.targets, values = assignment->assign.values;
  const bt_ast_expression *first = targets.items[0];
  bool single = targets.count == 1 && values.count == 1;
  if (single && first->kind == BT_AST_VARIABLE && bt_is_in_register(compiler, first->variable))
    return bt_compile_into(compiler, values.items[0], compiler->locals[first->variable->id].place);
  bt_instruction *stores = bt_analysis_allocate(compiler->aliases, targets.count * sizeof *stores);
  if (!stores) return;
  for (uint32_t i = 0; i < targets.count; i++)
    if (targets.items[i]->kind == BT_AST_INDEX) stores[i] = begin_store(compiler, assignment, i);
  uint32_t value = compiler->top;
  if (single && stores->operation == BT_OP_SET_INDEX &&
      bt_constant_of(compiler, values.items[0], &stores->constant))
    stores->flags |= BT_FLAG_CONSTANT;
  else if (single)
    value = bt_compile_operand(compiler, values.items[0]);
  else
    bt_compile_values(compiler, values, targets.count);
  for (uint32_t i = targets.count; i-- > 0;) finish_store(compiler, targets.items[i], stores[i], value + i);
}

static bool may_call_closure(const bt_compiler *compiler, const bt_ast_expression *expression) {
  if (expression->kind != BT_AST_CALL && expression->kind != BT_AST_METHOD) return false;
  const bt_set *callees = bt_call_callee(compiler->aliases, expression);
  for (uint32_t i = 0; i < callees->count; i++)
    if (callees->things[i]->function) return true;
  return false;
}

/* A tail call of anything but a closure is an ordinary call, and goes on to the return. */
static void compile_return(bt_compiler *compiler, bt_ast_expressions results) {
  bt_instruction give = {BT_OP_RETURN, .flags = compiler->in_region ? BT_FLAG_SELECTS : 0,
                         .a = bt_offset(compiler->top)};
  if (results.count == 1 && may_call_closure(compiler, results.items[0])) {
    bt_compile_call(compiler, results.items[0], BT_OP_TAIL_CALL, BT_OPEN);
    give.b = BT_OPEN;
  } else if (results.count == 1 && !bt_is_open(compiler->aliases, results.items[0])) {
    give.operation = BT_OP_RETURN_ONE;
    give.a = bt_offset(bt_compile_operand(compiler, results.items[0]));
    give.b = 1;
  } else {
    give.b = (uint16_t)bt_compile_values(compiler, results, BT_OPEN);
  }
  bt_emit(compiler, NULL, give);
}

static void compile_jump(bt_compiler *compiler, const bt_ast_statement *jump) {
  bt_loop *loop = &compiler->loops[jump->target->loop.id];
  bt_emit(compiler, NULL, (bt_instruction){.operation = BT_OP_JUMP});
  bt_jumps_add(compiler, jump->kind == BT_AST_BREAK ? &loop->breaks : &loop->continues);
}

void bt_compile_statement(bt_compiler *compiler, const bt_ast_statement *statement) {
  uint32_t top = compiler->top;
  compiler->line = statement->at.line;
  switch (statement->kind) {
  case BT_AST_LOCAL: return compile_local(compiler, statement);
  case BT_AST_LOCAL_FUNCTION: return compile_local_function(compiler, statement);
  case BT_AST_ASSIGN: compile_assignment(compiler, statement); break;
  case BT_AST_EVALUATE: bt_compile_call(compiler, statement->call, BT_OP_CALL, 0); break;
  case BT_AST_DO:
    bt_compile_block(compiler, statement->block, NULL);
    bt_close_block(compiler, statement->block, top);
    break;
  case BT_AST_IF: bt_compile_choice(compiler, statement); break;
  case BT_AST_RETURN: compile_return(compiler, statement->results); break;
  case BT_AST_BREAK:
  case BT_AST_CONTINUE: compile_jump(compiler, statement); break;
  default: bt_compile_loop(compiler, statement);
  }
  compiler->top = top;
}

void bt_close_block(bt_compiler *compiler, bt_ast_block block, uint32_t top) {
  for (uint32_t i = 0; i < block.count; i++)
    if (block.items[i]->kind == BT_AST_LOCAL || block.items[i]->kind == BT_AST_LOCAL_FUNCTION)
      bt_undeclare(compiler, block.items[i]->local.variables);
  compiler->top = top;
}
