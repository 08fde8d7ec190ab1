/* Blocks, branches and loops: where each labelled region starts, and where it is left. */
#include "interpreter/compile/compiler.h"

static bt_instruction leaving(bt_locals locals, uint32_t save) {
  return (bt_instruction){BT_OP_LEAVE, .c = bt_offset(save), .jump = sizeof(bt_instruction),
                          .locals = locals.items, .local_count = (uint16_t)locals.count};
}

/* The first statement of a loop's body from which it may go on to the next turn but no further; or the count.
 * The control label is put back at the end of the turn to what it was there. */
static uint32_t first_skipping(bt_compiler *compiler, const bt_ast_statement *loop) {
  bt_ast_block body = loop->loop.body;
  uint32_t first = body.count, depth = compiler->loops[loop->loop.id].depth;
  for (uint32_t i = body.count; loop->loop.continued && i-- > 0;) {
    bt_exit exit = bt_exit_of_statement(compiler, body.items[i]);
    if (exit < BT_EXIT_CONTINUES(depth)) break;
    if (exit != BT_EXIT_NONE) first = i;
  }
  return first;
}

void bt_compile_block(bt_compiler *compiler, bt_ast_block block, const bt_ast_statement *loop) {
  bt_nesting nesting = {compiler->nesting, block, 0, loop};
  bt_jumps *continues = loop ? &compiler->loops[loop->loop.id].continues : NULL, earlier = {0};
  uint32_t skipping = loop ? first_skipping(compiler, loop) : block.count, save = 0;
  bt_locals locals = {0};
  compiler->nesting = &nesting;
  for (; nesting.index < block.count; nesting.index++) {
    if (loop && nesting.index == skipping) {
      earlier = *continues;
      *continues = (bt_jumps){0};
      save = bt_reserve(compiler, 1);
      bt_locals_assigned(compiler, &locals, block, skipping);
      bt_emit(compiler, NULL, (bt_instruction){BT_OP_SAVE, .c = bt_offset(save)});
    }
    bt_compile_statement(compiler, block.items[nesting.index]);
  }
  compiler->nesting = nesting.outer;
  if (continues) bt_jumps_land(compiler, continues);
  if (save) bt_emit(compiler, NULL, leaving(locals, save));
  bt_jumps_land(compiler, &earlier);
}

static void compile_scope(bt_compiler *compiler, bt_ast_block block) {
  uint32_t top = compiler->top;
  bt_compile_block(compiler, block, NULL);
  bt_close_block(compiler, block, top);
}

/* Compiles a branch's condition and body, and gives the jumps that pass them by. */
static bt_jumps compile_branch(bt_compiler *compiler, const bt_ast_statement *choice, uint32_t index,
                               uint32_t save) {
  const bt_ast_branch *branch = &choice->choice.branches[index];
  bt_jumps past = {0};
  if (branch->condition) {
    bt_test test = bt_region_of_branch(compiler, choice, index, save == BT_OPEN);
    test.save = save == BT_OPEN ? 0 : save;
    bt_compile_condition(compiler, branch->condition, false, &test, &past);
  }
  compile_scope(compiler, branch->body);
  return past;
}

/* The branches from `first` on, none of which exits. A condition has a say in its own branch and the later
 * ones, so the locals are listed from the last branch back, and each branch raises a start of that list. */
static void compile_closed_branches(bt_compiler *compiler, const bt_ast_statement *choice, uint32_t first,
                                    bt_jumps *done) {
  const bt_ast_branch *branches = choice->choice.branches;
  uint32_t count = choice->choice.count,
           *lengths = bt_analysis_allocate(compiler->aliases, (count + 1) * sizeof *lengths);
  bt_locals all = {0};
  if (!lengths) return;
  for (uint32_t i = count; i-- > first; lengths[i] = all.count)
    bt_locals_assigned(compiler, &all, branches[i].body, 0);
  uint32_t save = bt_reserve(compiler, 1);
  for (uint32_t i = first; i < count; i++) {
    bt_jumps past = compile_branch(compiler, choice, i, i == first ? save : 0);
    if (i + 1 == count) bt_jumps_land(compiler, &past);
    bt_emit(compiler, NULL,
            leaving((bt_locals){all.items, lengths[branches[i].condition ? i : i - 1]}, save));
    bt_jumps_add(compiler, done);
    bt_jumps_land(compiler, &past);
    if (i + 1 < count && branches[i + 1].condition && lengths[i] > lengths[i + 1])
      bt_emit(compiler, NULL,
              (bt_instruction){BT_OP_RAISE, .locals = all.items + lengths[i + 1],
                               .local_count = lengths[i] - lengths[i + 1]});
  }
}

void bt_compile_choice(bt_compiler *compiler, const bt_ast_statement *choice) {
  uint32_t count = choice->choice.count, exiting = count;
  while (exiting && bt_exit_of_block(compiler, choice->choice.branches[exiting - 1].body) == BT_EXIT_NONE)
    exiting--;
  if (exiting + 1 == count && !choice->choice.branches[exiting].condition) exiting = count;
  bool was_in_region = compiler->in_region;
  bt_jumps done = {0};
  compiler->in_region = true;
  for (uint32_t i = 0; i < exiting; i++) {
    bt_jumps past = compile_branch(compiler, choice, i, BT_OPEN);
    if (i + 1 < count) {
      bt_emit(compiler, NULL, (bt_instruction){.operation = BT_OP_JUMP});
      bt_jumps_add(compiler, &done);
    }
    bt_jumps_land(compiler, &past);
  }
  if (exiting < count) compile_closed_branches(compiler, choice, exiting, &done);
  bt_jumps_land(compiler, &done);
  compiler->in_region = was_in_region || exiting;
}

/* What the instructions of one loop share. */
typedef struct {
  const bt_ast_statement *statement;
  bt_loop *jumps;
  uint32_t save, region;
  bt_locals locals;
  uint32_t list; /* the register that holds the list of `for i = 1, #list`, or 0 */
  uint8_t flags; /* of what starts a turn */
} loop_plan;

static void jump_back(bt_compiler *compiler, bt_instruction instruction, uint32_t start) {
  bt_jumps back = {0};
  instruction.b = bt_cost_since(compiler, start);
  bt_emit(compiler, NULL, instruction);
  bt_jumps_add(compiler, &back);
  bt_jumps_aim(compiler, &back, start);
}

/* Compiles the body, with the loop's variables from register `first`, and leaves its locals in scope. */
static void compile_body(bt_compiler *compiler, const bt_ast_statement *loop, uint32_t first) {
  for (uint32_t i = 0; i < loop->loop.variables.count; i++)
    bt_declare(compiler, loop->loop.variables.items[i], first + i);
  bt_compile_block(compiler, loop->loop.body, loop);
  compiler->line = loop->at.line;
}

static void compile_conditional(bt_compiler *compiler, const loop_plan *plan) {
  const bt_ast_statement *loop = plan->statement;
  const bt_ast_expression *condition = loop->loop.condition;
  bt_test test = {.region = plan->region};
  bt_emit(compiler, NULL, (bt_instruction){BT_OP_SAVE, .c = bt_offset(plan->save)});
  uint32_t start = bt_here(compiler);
  if (loop->kind == BT_AST_WHILE && condition->kind != BT_AST_TRUE)
    bt_compile_condition(compiler, condition, false, &test, &plan->jumps->breaks);
  compile_body(compiler, loop, 0);
  if (loop->kind == BT_AST_REPEAT)
    bt_compile_condition(compiler, condition, true, &test, &plan->jumps->breaks);
  jump_back(compiler, (bt_instruction){.operation = BT_OP_LOOP}, start);
}

static void compile_turn(bt_compiler *compiler, const loop_plan *plan, uint32_t range, uint8_t flags) {
  if (!plan->list) return;
  bt_emit(compiler, NULL,
          (bt_instruction){BT_OP_RANGE_TURN, .flags = plan->flags | flags, .a = bt_offset(range),
                           .b = bt_offset(plan->list), .c = bt_offset(plan->save), .region = plan->region,
                           .locals = plan->locals.items, .local_count = (uint16_t)plan->locals.count});
}

static void compile_range(bt_compiler *compiler, const loop_plan *plan, uint32_t range) {
  bt_emit(compiler, NULL,
          (bt_instruction){BT_OP_RANGE_START, .a = bt_offset(range), .c = bt_offset(plan->save),
                           .region = plan->region});
  bt_jumps_add(compiler, &plan->jumps->breaks);
  uint32_t start = bt_here(compiler);
  compile_turn(compiler, plan, range, 0);
  compile_body(compiler, plan->statement, bt_reserve(compiler, 1));
  jump_back(compiler, (bt_instruction){BT_OP_RANGE_NEXT, .a = bt_offset(range)}, start);
  compile_turn(compiler, plan, range, BT_FLAG_LAST);
}

static void compile_each(bt_compiler *compiler, const loop_plan *plan, uint32_t first) {
  const bt_ast_statement *loop = plan->statement;
  uint16_t count = (uint16_t)loop->loop.variables.count, a = bt_offset(first), save = bt_offset(plan->save);
  bt_jumps to_test = {0};
  bt_emit(compiler, NULL, (bt_instruction){BT_OP_EACH_START, .a = a, .c = save});
  bt_jumps_add(compiler, &to_test);
  uint32_t start = bt_here(compiler);
  const uint32_t call_size = 3; /* the iterator and its two arguments, which lie where the variables will */
  bt_reserve(compiler, count > call_size ? count : call_size);
  compile_body(compiler, loop, first + BT_EACH_VARIABLES);
  bt_jumps_land(compiler, &to_test);
  jump_back(compiler,
            (bt_instruction){BT_OP_EACH_NEXT, .flags = plan->flags, .a = a, .c = save, .region = plan->region,
                             .locals = plan->locals.items, .local_count = (uint16_t)plan->locals.count,
                             .variable_count = count},
            start);
  bt_emit(compiler, NULL,
          (bt_instruction){BT_OP_EACH_CALL, .a = a, .c = count,
                           .site = compiler->aliases->loops[loop->loop.id].site,
                           .region = bt_region_of_iterator(compiler, loop)});
  jump_back(compiler, (bt_instruction){BT_OP_EACH_TEST, .a = a, .region = plan->region}, start);
}

/* The `list` of `for i = 1, #list`, or NULL. */
static const bt_ast_expression *counted_list(const bt_ast_statement *loop) {
  bt_ast_expressions values = loop->loop.values;
  if (loop->kind != BT_AST_FOR_RANGE || values.count != 2) return NULL;
  const bt_ast_expression *start = values.items[0], *limit = values.items[1];
  bool counts = start->kind == BT_AST_INTEGER && start->integer == 1 && limit->kind == BT_AST_UNARY &&
                limit->unary.operation == BT_AST_LENGTH;
  return counts ? limit->unary.operand : NULL;
}

static void compile_header(bt_compiler *compiler, const loop_plan *plan) {
  const bt_ast_statement *loop = plan->statement;
  bt_ast_expressions values = loop->loop.values;
  if (loop->kind == BT_AST_FOR_IN) bt_compile_values(compiler, values, BT_EACH_VARIABLES);
  if (loop->kind != BT_AST_FOR_RANGE) return;
  for (uint32_t i = 0; i < values.count; i++) {
    if (i == 1 && plan->list)
      bt_emit(compiler, values.items[i],
              (bt_instruction){BT_OP_LENGTH, .a = bt_offset(bt_reserve(compiler, 1)),
                               .b = bt_offset(plan->list)});
    else
      bt_compile_pushed(compiler, values.items[i]);
  }
  if (values.count == 2)
    bt_emit(compiler, NULL,
            (bt_instruction){BT_OP_CONSTANT, .a = bt_offset(bt_reserve(compiler, 1)),
                             .constant = bt_integer(1, BT_LITERAL)});
}

void bt_compile_loop(bt_compiler *compiler, const bt_ast_statement *loop) {
  loop_plan plan = {.statement = loop, .jumps = &compiler->loops[loop->loop.id]};
  if (counted_list(loop)) plan.list = bt_compile_pushed(compiler, counted_list(loop));
  plan.save = bt_reserve(compiler, 1);
  bool exits = bt_exit_of_statement(compiler, loop) != BT_EXIT_NONE, was_in_region = compiler->in_region;
  compile_header(compiler, &plan);
  plan.region = bt_region_of_loop(compiler, loop, exits);
  bt_locals_assigned(compiler, &plan.locals, loop->loop.body, 0);
  plan.jumps->depth = ++compiler->loop_depth;
  if (bt_exit_of_block(compiler, loop->loop.body) <= BT_EXIT_BREAKS(plan.jumps->depth))
    plan.flags = BT_FLAG_BREAKS;
  else if (loop->kind == BT_AST_FOR_IN && bt_loop_annotates(compiler, loop))
    plan.flags = BT_FLAG_ANNOTATES;
  compiler->in_region = true;
  if (loop->kind == BT_AST_FOR_RANGE)
    compile_range(compiler, &plan, plan.save + 1);
  else if (loop->kind == BT_AST_FOR_IN)
    compile_each(compiler, &plan, plan.save + 1);
  else
    compile_conditional(compiler, &plan);
  bt_close_block(compiler, loop->loop.body, plan.save);
  bt_undeclare(compiler, loop->loop.variables);
  plan.jumps->depth = 0;
  compiler->loop_depth--;
  compiler->in_region = was_in_region || exits;
  bt_jumps_land(compiler, &plan.jumps->breaks);
  if (!exits) bt_emit(compiler, NULL, leaving(plan.locals, plan.save));
}
