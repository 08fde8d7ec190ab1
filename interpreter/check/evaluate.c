/* Expressions: all that each may give. */
#include "interpreter/check/checker.h"

static bt_maybe evaluate_part(bt_checker *checker, const bt_ast_expression *expression) {
  bt_maybe value = bt_check_expression(checker, expression);
  bt_maybe_grow(checker, &checker->parts[expression->id], value);
  return value;
}

static bt_maybe_list evaluate_call_here(bt_checker *checker, const bt_ast_expression *call) {
  bt_maybe callee = bt_check_expression(checker, call->call.callee), object = callee;
  if (call->kind == BT_AST_METHOD) {
    bt_span name = bt_span_of(call->call.method);
    bt_check_field(checker, call, object, &name);
    callee = bt_check_read(checker, object, bt_maybe_of(BT_MAY_STRING, checker->literal), &name);
  }
  if (bt_check_never(checker, callee, BT_MAY_FUNCTION))
    bt_check_error(checker, call->at, "this is %s, so it cannot be called", bt_kinds_name(callee.kinds));
  const bt_maybe *self = call->kind == BT_AST_METHOD ? &object : NULL;
  return bt_check_call(checker, call, callee, bt_check_expressions(checker, call->call.arguments, self));
}

typedef struct {
  bt_bounds control, returned;
} region;

/* A steady expression is worked out under what the whole plan runs under. Gives what to go back to. */
static region leave_region_for(bt_checker *checker, const bt_ast_expression *expression) {
  region here = {checker->control, checker->returned};
  if (!expression->steady) return here;
  unsigned excuse = bt_check_control(checker).flags & BT_MAY_BE_TYPE_TEST; /* which is no part of a label */
  checker->control = bt_bounds_with(checker->functions[0].control, excuse);
  checker->returned = BT_BOUNDS_LITERAL;
  return here;
}

static void go_back(bt_checker *checker, region to) {
  checker->control = to.control;
  checker->returned = to.returned;
}

static bt_maybe_list evaluate_call(bt_checker *checker, const bt_ast_expression *call) {
  region here = leave_region_for(checker, call);
  bt_maybe_list results = evaluate_call_here(checker, call);
  go_back(checker, here);
  return results;
}

static bt_maybe_list evaluate_multiple(bt_checker *checker, const bt_ast_expression *expression) {
  if (expression->kind != BT_AST_VARARGS) return evaluate_call(checker, expression);
  return (bt_maybe_list){.rest = checker->functions[checker->function->id].varargs};
}

bt_maybe_list bt_check_expressions(bt_checker *checker, bt_ast_expressions expressions,
                                   const bt_maybe *first) {
  uint32_t singles = expressions.count;
  bt_maybe_list tail = {.rest = bt_maybe_nil()};
  bool open = singles > 0 && bt_ast_is_multiple(expressions.items[singles - 1]);
  if (open) singles--;
  bt_maybe_list list = {
      .items = bt_check_allocate(checker, (singles + 1 + (open ? BT_CHECK_RESULTS : 0)) * sizeof(bt_maybe))};
  if (!list.items) return list;
  if (first) list.items[list.count++] = *first;
  for (uint32_t i = 0; i < singles; i++)
    list.items[list.count++] = evaluate_part(checker, expressions.items[i]);
  if (open) {
    tail = evaluate_multiple(checker, expressions.items[singles]);
    bt_maybe_grow(checker, &checker->parts[expressions.items[singles]->id], bt_list_at(tail, 0));
  }
  for (uint32_t i = 0; i < tail.count && i < BT_CHECK_RESULTS; i++) list.items[list.count++] = tail.items[i];
  list.rest = bt_list_from(checker, tail, BT_CHECK_RESULTS);
  return list;
}

static void evaluate_field(bt_checker *checker, bt_thing *table, const bt_ast_field *field, bool last) {
  bt_maybe key =
      field->key ? bt_check_expression(checker, field->key) : bt_maybe_of(BT_MAY_INTEGER, checker->literal);
  bt_maybe value;
  if (last && !field->key && bt_ast_is_multiple(field->value)) {
    bt_maybe_list values = evaluate_multiple(checker, field->value);
    bt_maybe_grow(checker, &checker->parts[field->value->id], bt_list_at(values, 0));
    value = bt_list_from(checker, values, 0);
  } else {
    value = evaluate_part(checker, field->value);
  }
  bt_check_store(checker, table, key, value);
  bt_member *member = field->key && field->key->kind == BT_AST_STRING
                          ? bt_thing_member(checker, table, field->key->string)
                          : NULL;
  if (member) {
    member->born_with = true;
    member->at = field->key->at;
  }
}

static bt_maybe evaluate_table(bt_checker *checker, const bt_ast_expression *expression) {
  bt_thing *table = bt_check_thing_at(checker, expression, NULL, BT_THING_TABLE);
  if (!table) return (bt_maybe){0};
  table->expression = expression;
  for (uint32_t i = 0; i < expression->table.count; i++)
    evaluate_field(checker, table, &expression->table.fields[i], i + 1 == expression->table.count);
  return bt_maybe_thing(checker, table);
}

static bt_maybe evaluate_function(bt_checker *checker, const bt_ast_expression *expression) {
  bt_thing *closure = bt_check_thing_at(checker, expression, NULL, BT_THING_CLOSURE);
  if (closure) closure->function = expression->function;
  return bt_maybe_thing(checker, closure);
}

/* With `probing`, the plan is asking whether a field is there, so it is no fault if it is not. */
static bt_maybe evaluate_or_probe(bt_checker *checker, const bt_ast_expression *expression, bool probing) {
  if (expression->kind != BT_AST_INDEX) return bt_check_expression(checker, expression);
  bt_maybe object = bt_check_expression(checker, expression->index.object);
  bt_maybe key = bt_check_expression(checker, expression->index.key);
  bool spelled_out = expression->index.key->kind == BT_AST_STRING && !probing;
  bt_check_field(checker, expression, object, spelled_out ? bt_maybe_name(key) : NULL);
  return bt_check_look_up(checker, object, key);
}

/* `a.name or a.title` probes for the first; `a.name or "none"` expects it. */
static bt_maybe evaluate_logic(bt_checker *checker, const bt_ast_expression *expression, bool probing) {
  const bt_ast_expression *first = expression->binary.left, *second = expression->binary.right;
  bool is_or = expression->kind == BT_AST_OR, alternatives = is_or && second->kind == BT_AST_INDEX;
  bt_maybe left = first->kind == BT_AST_OR ? evaluate_logic(checker, first, alternatives)
                                           : evaluate_or_probe(checker, first, alternatives);
  unsigned ends = is_or ? BT_MAY_ANYTHING & ~BT_MAY_FALSY : BT_MAY_FALSY;
  bt_bounds control = checker->control;
  bool guarded = checker->guarded, dead = checker->dead;
  checker->control = bt_bounds_join(control, left.label);
  checker->guarded = true;
  checker->dead = dead || (left.kinds && !(left.kinds & ~ends));
  bool found_already = (left.kinds & ends) && (first->kind == BT_AST_INDEX || first->kind == BT_AST_OR);
  bt_maybe right = evaluate_or_probe(checker, second, alternatives && (probing || found_already));
  checker->control = control;
  checker->guarded = guarded;
  checker->dead = dead;
  /* Both sides count even where only one can be given, as they do for what a region could write. */
  return bt_maybe_either(checker, bt_maybe_only(left, ends), bt_maybe_selected(right, left.label));
}

static unsigned result_kinds(bt_ast_operator operation, unsigned left, unsigned right) {
  if (operation == BT_AST_CONCAT) return BT_MAY_STRING;
  if (operation == BT_AST_POWER || operation == BT_AST_DIVIDE) return BT_MAY_FLOAT;
  if (operation == BT_AST_NOT)
    return (left & BT_MAY_FALSY ? BT_MAY_TRUE : 0) | (left & ~BT_MAY_FALSY ? BT_MAY_FALSE : 0);
  if (bt_ast_compares(operation)) return BT_MAY_BOOLEAN;
  if (bt_ast_is_bitwise(operation) || operation == BT_AST_LENGTH) return BT_MAY_INTEGER;
  return (left | right) & (BT_MAY_FLOAT | BT_MAY_STRING) ? BT_MAY_NUMBER : BT_MAY_INTEGER;
}

static bt_maybe evaluate_binary(bt_checker *checker, const bt_ast_expression *expression) {
  bt_ast_operator operation = expression->binary.operation;
  const bt_ast_expression *first = expression->binary.left, *second = expression->binary.right;
  bool probing = (operation == BT_AST_EQUAL || operation == BT_AST_NOT_EQUAL) &&
                 (first->kind == BT_AST_NIL || second->kind == BT_AST_NIL);
  bt_maybe left = evaluate_or_probe(checker, first, probing),
           right = evaluate_or_probe(checker, second, probing);
  bt_check_operator(checker, expression, left, right);
  bt_bounds label = bt_bounds_join(left.label, right.label);
  /* Code that waits for a field to be there is not at fault for using it. */
  if (probing && checker->reporting && (left.kinds | right.kinds) == BT_MAY_NIL)
    label = bt_bounds_with(label, BT_MAY_BE_TYPE_TEST);
  return bt_check_computed(checker, result_kinds(operation, left.kinds, right.kinds), label);
}

static bt_maybe evaluate_unary(bt_checker *checker, const bt_ast_expression *expression) {
  bt_ast_operator operation = expression->unary.operation;
  bt_maybe operand = bt_check_expression(checker, expression->unary.operand);
  bt_check_operator(checker, expression, operand, (bt_maybe){0});
  return bt_check_computed(checker, result_kinds(operation, operand.kinds, 0),
                           operation == BT_AST_LENGTH ? bt_check_shape(checker, operand) : operand.label);
}

static bt_maybe literal(const bt_checker *checker, unsigned kind, const bt_ast_expression *expression) {
  bt_maybe value =
      bt_maybe_of(kind, bt_bounds_with(checker->literal, kind == BT_MAY_NIL ? 0 : BT_MAY_BE_REUSED));
  if (kind & BT_MAY_TEXT) value.literal = expression;
  return value;
}

static bt_maybe evaluate(bt_checker *checker, const bt_ast_expression *expression) {
  switch (expression->kind) {
  case BT_AST_NIL: return literal(checker, BT_MAY_NIL, expression);
  case BT_AST_TRUE: return literal(checker, BT_MAY_TRUE, expression);
  case BT_AST_FALSE: return literal(checker, BT_MAY_FALSE, expression);
  case BT_AST_INTEGER: return literal(checker, BT_MAY_INTEGER, expression);
  case BT_AST_FLOAT: return literal(checker, BT_MAY_FLOAT, expression);
  case BT_AST_STRING: return literal(checker, BT_MAY_STRING, expression);
  case BT_AST_VARIABLE: return checker->variables[expression->variable->id];
  case BT_AST_GLOBAL: return checker->globals[expression->global_id];
  case BT_AST_INDEX: return evaluate_or_probe(checker, expression, false);
  case BT_AST_FUNCTION: return evaluate_function(checker, expression);
  case BT_AST_TABLE: return evaluate_table(checker, expression);
  case BT_AST_UNARY: return evaluate_unary(checker, expression);
  case BT_AST_BINARY: return evaluate_binary(checker, expression);
  case BT_AST_AND:
  case BT_AST_OR: return evaluate_logic(checker, expression, false);
  case BT_AST_FIRST: return bt_check_expression(checker, expression->inner);
  default: return bt_list_at(evaluate_multiple(checker, expression), 0);
  }
}

static bool paces_a_read(bt_checker *checker, const bt_ast_expression *expression) {
  const bt_ast_expression *callee = expression->paced_for;
  if (!callee) return false;
  const bt_ast_expression *root = callee->kind == BT_AST_INDEX ? callee->index.object : callee;
  if (root->kind != BT_AST_GLOBAL) return false;
  bool reporting = checker->reporting; /* its faults are reported at the call */
  checker->reporting = false;
  const bt_thing *tool = bt_maybe_sole(evaluate(checker, callee));
  checker->reporting = reporting;
  return tool && tool->kind == BT_THING_TOOL && checker->scope->tools[tool->tool]->effect == BT_EFFECT_READ;
}

bt_maybe bt_check_expression(bt_checker *checker, const bt_ast_expression *expression) {
  if (!bt_check_spend(checker, 1)) return (bt_maybe){0};
  region here = leave_region_for(checker, expression);
  bt_maybe value = evaluate(checker, expression);
  go_back(checker, here);
  if (paces_a_read(checker, expression))
    value.label = bt_bounds_select(checker->literal, bt_check_control(checker));
  return value;
}
