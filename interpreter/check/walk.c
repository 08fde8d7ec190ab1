/* Statements: what each assigns, and the control label that it runs under. */
#include "interpreter/check/checker.h"

static void walk_block(bt_checker *checker, bt_ast_block block);

static void declare(bt_checker *checker, bt_ast_variables variables, bt_maybe_list values) {
  for (uint32_t i = 0; i < variables.count; i++)
    bt_maybe_grow(checker, &checker->variables[variables.items[i]->id], bt_list_at(values, i));
}

static bool is_path(const bt_ast_expression *expression) {
  while (expression->kind == BT_AST_INDEX && expression->index.key->height == 1)
    expression = expression->index.object;
  return expression->height == 1;
}

/* list[#list + 1] = a.b, whose key is only a place. */
static bool appends(const bt_ast_statement *statement) {
  if (statement->assign.targets.count != 1 || !is_path(statement->assign.values.items[0])) return false;
  const bt_ast_expression *target = statement->assign.targets.items[0];
  const bt_ast_expression *list = target->index.object, *key = target->index.key;
  if (list->kind != BT_AST_VARIABLE || key->kind != BT_AST_BINARY || key->binary.operation != BT_AST_ADD)
    return false;
  const bt_ast_expression *length = key->binary.left, *one = key->binary.right;
  return one->kind == BT_AST_INTEGER && one->integer == 1 && length->kind == BT_AST_UNARY &&
         length->unary.operation == BT_AST_LENGTH && length->unary.operand->kind == BT_AST_VARIABLE &&
         length->unary.operand->variable == list->variable;
}

static void assign(bt_checker *checker, const bt_ast_statement *statement, uint32_t index, bt_maybe value) {
  const bt_ast_expression *target = statement->assign.targets.items[index];
  if (target->kind == BT_AST_VARIABLE) {
    bt_maybe_grow(checker, &checker->variables[target->variable->id],
                  bt_maybe_selected(value, bt_check_control(checker)));
    return;
  }
  bt_maybe object = bt_check_expression(checker, target->index.object);
  if (bt_check_never(checker, object, BT_MAY_TABLE))
    bt_check_error(checker, target->at, "cannot set a field of %s", bt_kinds_name(object.kinds));
  bt_maybe key = bt_check_expression(checker, target->index.key);
  if (appends(statement)) key.label = bt_bounds_select(BT_BOUNDS_LITERAL, key.label);
  bt_check_write(checker, object, key, value, target->index.key->kind == BT_AST_STRING);
}

static void walk_assignment(bt_checker *checker, const bt_ast_statement *statement) {
  bt_maybe_list values = bt_check_expressions(checker, statement->assign.values, NULL);
  for (uint32_t i = 0; i < statement->assign.targets.count; i++)
    assign(checker, statement, i, bt_list_at(values, i));
}

static void walk_choice(bt_checker *checker, const bt_ast_statement *statement) {
  for (uint32_t i = 0; i < statement->choice.count; i++) {
    const bt_ast_branch *branch = &statement->choice.branches[i];
    bt_maybe condition = bt_maybe_of(BT_MAY_TRUE, BT_BOUNDS_LITERAL);
    if (branch->condition) condition = bt_check_expression(checker, branch->condition);
    bool dead = checker->dead;
    checker->control = bt_bounds_join(checker->control, condition.label);
    checker->guarded = true;
    checker->dead = dead || (condition.kinds && !(condition.kinds & ~BT_MAY_FALSY));
    walk_block(checker, branch->body);
    checker->dead = dead || (condition.kinds && !(condition.kinds & BT_MAY_FALSY));
  }
}

/* `label` has a say in whether each later turn runs. */
static void drive_loop(bt_checker *checker, uint32_t id, bt_bounds label) {
  bt_bounds_grow(checker, &checker->loops[id], label);
  checker->control = bt_bounds_join(checker->control, bt_bounds_perhaps(checker->loops[id]));
}

static void start_range(bt_checker *checker, const bt_ast_statement *loop) {
  bt_bounds label = BT_BOUNDS_LITERAL;
  unsigned kinds = BT_MAY_INTEGER;
  for (uint32_t i = 0; i < loop->loop.values.count; i++) {
    const bt_ast_expression *expression = loop->loop.values.items[i];
    bt_maybe bound = bt_check_expression(checker, expression);
    if (bt_check_never(checker, bound, BT_MAY_TEXT))
      bt_check_error(checker, expression->at, "a `for` counts with numbers, and this is %s%s",
                     bt_kinds_name(bound.kinds), bound.kinds & BT_MAY_TABLE ? "; its length is #list" : "");
    if (i != 1) kinds |= bound.kinds & BT_MAY_FLOAT;
    label = bt_bounds_either(label, bound.label);
  }
  drive_loop(checker, loop->loop.id, label);
  declare(checker, loop->loop.variables, (bt_maybe_list){.rest = bt_check_computed(checker, kinds, label)});
}

static void start_iteration(bt_checker *checker, const bt_ast_statement *loop) {
  const bt_ast_expression *at = loop->loop.values.items[0];
  bt_maybe_list values = bt_check_expressions(checker, loop->loop.values, NULL);
  bt_maybe step = bt_list_at(values, 0), *first = &checker->variables[loop->loop.variables.items[0]->id];
  if (bt_check_never(checker, step, BT_MAY_FUNCTION))
    bt_check_error(
        checker, at->at,
        "cannot loop over %s directly: write `for _, item in ipairs(list) do`, or use pairs for a record",
        bt_kinds_name(step.kinds));
  drive_loop(checker, loop->loop.id, step.label);
  /* The interpreter keeps the place of ipairs and pairs itself. Other functions get their last key back. */
  const bt_thing *sole = bt_maybe_sole(step);
  bool built_in = !step.things || (sole && sole->kind == BT_THING_LIBRARY && !sole->signature);
  bt_maybe arguments[] = {bt_list_at(values, 1), bt_list_at(values, 2)};
  if (!built_in) arguments[1] = bt_maybe_either(checker, arguments[1], *first);
  bt_maybe_list turn = bt_check_call(checker, at, step, (bt_maybe_list){arguments, 2, bt_maybe_nil()});
  drive_loop(checker, loop->loop.id, bt_list_at(turn, 0).label);
  for (uint32_t i = 0; i < loop->loop.variables.count; i++) {
    /* In a turn that runs, the first value is not nil, and nor is an element. */
    bool present = i == 0 || (i == 1 && built_in);
    bt_maybe_grow(checker, &checker->variables[loop->loop.variables.items[i]->id],
                  bt_maybe_only(bt_list_at(turn, i), BT_MAY_ANYTHING & ~(present ? BT_MAY_NIL : 0)));
  }
}

static void test_loop(bt_checker *checker, const bt_ast_statement *loop) {
  drive_loop(checker, loop->loop.id, bt_check_expression(checker, loop->loop.condition).label);
}

static void walk_loop(bt_checker *checker, const bt_ast_statement *loop) {
  if (loop->kind == BT_AST_FOR_RANGE) start_range(checker, loop);
  if (loop->kind == BT_AST_FOR_IN) start_iteration(checker, loop);
  drive_loop(checker, loop->loop.id, BT_BOUNDS_LITERAL);
  if (loop->kind == BT_AST_WHILE) {
    checker->open_conditions++;
    test_loop(checker, loop);
    checker->open_conditions--;
    checker->guarded = true;
  }
  bt_open_loop open = {checker->loop, loop->loop.id};
  checker->loop = &open;
  walk_block(checker, loop->loop.body);
  if (loop->kind == BT_AST_REPEAT) test_loop(checker, loop);
  checker->loop = open.outer;
}

/* Whether this exit is taken decides the rest of each loop that it leaves, out to `last` if that is given. */
static void leave_loops(bt_checker *checker, const bt_ast_statement *last) {
  checker->exited = true;
  for (const bt_open_loop *loop = checker->loop; loop && bt_check_spend(checker, 1); loop = loop->outer) {
    bt_bounds_grow(checker, &checker->loops[loop->id], bt_check_control(checker));
    if (last && loop->id == last->loop.id) return;
  }
}

static void give_back(bt_checker *checker, bt_maybe_list results) {
  bt_checked_function *facts = &checker->functions[checker->function->id];
  bt_bounds control = bt_check_control(checker);
  for (uint32_t i = 0; i < BT_CHECK_RESULTS; i++)
    bt_maybe_grow(checker, &facts->results[i], bt_maybe_selected(bt_list_at(results, i), control));
  bt_maybe_grow(checker, &facts->more_results,
                bt_maybe_selected(bt_list_from(checker, results, BT_CHECK_RESULTS), control));
  leave_loops(checker, NULL);
  checker->returned = control;
}

static void walk_statement(bt_checker *checker, const bt_ast_statement *statement) {
  switch (statement->kind) {
  case BT_AST_LOCAL:
  case BT_AST_LOCAL_FUNCTION:
    declare(checker, statement->local.variables,
            bt_check_expressions(checker, statement->local.values, NULL));
    break;
  case BT_AST_ASSIGN: walk_assignment(checker, statement); break;
  case BT_AST_EVALUATE: (void)bt_check_expression(checker, statement->call); break;
  case BT_AST_DO: walk_block(checker, statement->block); break;
  case BT_AST_IF: walk_choice(checker, statement); break;
  case BT_AST_RETURN: give_back(checker, bt_check_expressions(checker, statement->results, NULL)); break;
  case BT_AST_BREAK:
  case BT_AST_CONTINUE: leave_loops(checker, statement->target); break;
  default: walk_loop(checker, statement);
  }
}

static void walk_block(bt_checker *checker, bt_ast_block block) {
  bt_bounds control = checker->control;
  bool guarded = checker->guarded, dead = checker->dead;
  for (uint32_t i = 0; i < block.count && bt_check_spend(checker, 1); i++) {
    walk_statement(checker, block.items[i]);
    checker->control = control;
    checker->guarded = guarded;
    checker->dead = dead;
  }
}

void bt_check_function(bt_checker *checker, const bt_ast_function *function) {
  const bt_checked_function *facts = &checker->functions[function->id];
  checker->function = function;
  checker->control = facts->called ? facts->control : BT_BOUNDS_LITERAL;
  checker->returned = BT_BOUNDS_LITERAL;
  checker->guarded = checker->exited = false;
  checker->dead = !facts->called;
  walk_block(checker, function->body);
  if (!bt_ast_always_returns(function->body)) give_back(checker, bt_list_of(checker, NULL, 0));
}
