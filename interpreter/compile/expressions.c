/* Expressions, calls and conditions. */
#include "interpreter/compile/compiler.h"

/* A field of a library or a server that the plan never replaces. */
static bool built_in_field(const bt_compiler *compiler, const bt_ast_expression *index, bt_value *out) {
  const bt_aliases *aliases = compiler->aliases;
  const bt_expression_facts *global = &aliases->expressions[index->index.object->id];
  bt_value key = bt_constant_key(aliases, index->index.key);
  if (index->index.object->kind != BT_AST_GLOBAL || global->constant.type != BT_TABLE ||
      key.type != BT_STRING)
    return false;
  const bt_alias_thing *table = global->values.things[0];
  const bt_thing_field *field = bt_thing_field_named(table, key.as.string);
  if (!field || field->written || table->other_written) return false;
  *out = *bt_table_find(aliases->vm, global->constant.as.table, key);
  return true;
}

bool bt_constant_of(const bt_compiler *compiler, const bt_ast_expression *expression, bt_value *out) {
  const bt_ast_expression *operand = expression->unary.operand;
  switch (expression->kind) {
  case BT_AST_NIL: *out = bt_nil(BT_LITERAL); return true;
  case BT_AST_TRUE:
  case BT_AST_FALSE: *out = bt_boolean(expression->kind == BT_AST_TRUE, BT_LITERAL); return true;
  case BT_AST_INTEGER: *out = bt_integer(expression->integer, BT_LITERAL); return true;
  case BT_AST_FLOAT: *out = bt_float(expression->number, BT_LITERAL); return true;
  case BT_AST_STRING:
  case BT_AST_GLOBAL: *out = compiler->aliases->expressions[expression->id].constant; return true;
  case BT_AST_INDEX: return built_in_field(compiler, expression, out);
  case BT_AST_UNARY:
    if (expression->unary.operation != BT_AST_NEGATE) return false;
    if (operand->kind == BT_AST_INTEGER)
      *out = bt_integer((int64_t)(0 - (uint64_t)operand->integer), BT_LITERAL);
    if (operand->kind == BT_AST_FLOAT) *out = bt_float(-operand->number, BT_LITERAL);
    return bt_ast_is_numeral(operand);
  default: return false;
  }
}

uint32_t bt_compile_pushed(bt_compiler *compiler, const bt_ast_expression *expression) {
  bt_compile_into(compiler, expression, compiler->top);
  return bt_reserve(compiler, 1);
}

uint32_t bt_compile_operand(bt_compiler *compiler, const bt_ast_expression *expression) {
  if (expression->kind == BT_AST_VARIABLE && bt_is_in_register(compiler, expression->variable))
    return compiler->locals[expression->variable->id].place;
  return bt_compile_pushed(compiler, expression);
}

bool bt_is_read_late(const bt_compiler *compiler, const bt_ast_expression *expression) {
  return expression->kind == BT_AST_VARIABLE && expression->variable->owner == compiler->function;
}

static void compile_pair(bt_compiler *compiler, const bt_ast_expression *first,
                         const bt_ast_expression *second, uint16_t *first_out, uint16_t *second_out) {
  bool late = bt_is_read_late(compiler, first);
  if (!late) *first_out = bt_offset(bt_compile_operand(compiler, first));
  *second_out = bt_offset(bt_compile_operand(compiler, second));
  if (late) *first_out = bt_offset(bt_compile_operand(compiler, first));
}

static void compile_index(bt_compiler *compiler, const bt_ast_expression *index, uint32_t to) {
  bt_instruction get = {BT_OP_GET_INDEX, .a = bt_offset(to),
                        .constant = bt_constant_key(compiler->aliases, index->index.key)};
  if (get.constant.type == BT_NIL) {
    compile_pair(compiler, index->index.object, index->index.key, &get.b, &get.c);
  } else {
    get.operation = get.constant.type == BT_STRING ? BT_OP_GET_FIELD : BT_OP_GET_ITEM;
    get.b = bt_offset(bt_compile_operand(compiler, index->index.object));
  }
  bt_emit(compiler, index, get);
}

/* Each operator's instruction for a right operand in a register, and for one that is a constant. */
static const struct {
  uint8_t with_register, with_constant;
} arithmetic[] = {
    [BT_AST_ADD] = {BT_OP_ADD, BT_OP_ADD_K},
    [BT_AST_SUBTRACT] = {BT_OP_SUBTRACT, BT_OP_SUBTRACT_K},
    [BT_AST_MULTIPLY] = {BT_OP_MULTIPLY, BT_OP_MULTIPLY_K},
    [BT_AST_MODULO] = {BT_OP_MODULO, BT_OP_MODULO_K},
    [BT_AST_POWER] = {BT_OP_POWER, BT_OP_POWER_K},
    [BT_AST_DIVIDE] = {BT_OP_DIVIDE, BT_OP_DIVIDE_K},
    [BT_AST_FLOOR_DIVIDE] = {BT_OP_FLOOR_DIVIDE, BT_OP_FLOOR_DIVIDE_K},
    [BT_AST_BIT_AND] = {BT_OP_BIT_AND, BT_OP_BIT_AND_K},
    [BT_AST_BIT_OR] = {BT_OP_BIT_OR, BT_OP_BIT_OR_K},
    [BT_AST_BIT_XOR] = {BT_OP_BIT_XOR, BT_OP_BIT_XOR_K},
    [BT_AST_SHIFT_LEFT] = {BT_OP_SHIFT_LEFT, BT_OP_SHIFT_LEFT_K},
    [BT_AST_SHIFT_RIGHT] = {BT_OP_SHIFT_RIGHT, BT_OP_SHIFT_RIGHT_K},
};

static bool is_power_of_two(bt_value number) {
  return number.type == BT_INTEGER && number.as.integer > 0 &&
         __builtin_popcountll((uint64_t)number.as.integer) == 1;
}

static void compile_arithmetic(bt_compiler *compiler, const bt_ast_expression *expression, uint32_t to) {
  const bt_ast_expression *left = expression->binary.left, *right = expression->binary.right;
  bt_ast_operator operation = expression->binary.operation;
  bt_instruction instruction = {arithmetic[operation].with_register, .a = bt_offset(to)};
  bt_value *constant = &instruction.constant;
  if ((operation == BT_AST_ADD || operation == BT_AST_MULTIPLY) && bt_ast_is_numeral(left)) {
    left = right;
    right = expression->binary.left;
  }
  if (bt_constant_of(compiler, right, constant) && bt_is_number(*constant)) {
    bool masks = operation == BT_AST_MODULO && is_power_of_two(*constant);
    instruction.operation = masks ? BT_OP_MODULO_MASK : arithmetic[operation].with_constant;
    instruction.b = bt_offset(bt_compile_operand(compiler, left));
  } else {
    compile_pair(compiler, left, right, &instruction.b, &instruction.c);
  }
  bt_emit(compiler, expression, instruction);
}

static void compile_concat(bt_compiler *compiler, const bt_ast_expression *whole, uint32_t to) {
  uint32_t first = compiler->top;
  const bt_ast_expression *rest = whole;
  for (; rest->kind == BT_AST_BINARY && rest->binary.operation == BT_AST_CONCAT; rest = rest->binary.right)
    bt_compile_pushed(compiler, rest->binary.left);
  bt_compile_pushed(compiler, rest);
  bt_emit(
      compiler, whole,
      (bt_instruction){BT_OP_CONCAT, .a = bt_offset(to), .b = bt_offset(first), .c = compiler->top - first});
}

static bool is_comparison(const bt_ast_expression *expression) {
  return expression->kind == BT_AST_BINARY && bt_ast_compares(expression->binary.operation);
}

/* Whether `length OPERATION count` tells only whether the length is nought. */
static bool asks_if_empty(const bt_ast_expression *length, bt_ast_operator operation,
                          const bt_ast_expression *count) {
  if (length->kind != BT_AST_UNARY || length->unary.operation != BT_AST_LENGTH ||
      count->kind != BT_AST_INTEGER)
    return false;
  return count->integer == (operation == BT_AST_LESS || operation == BT_AST_GREATER_EQUAL ? 1 : 0);
}

static bt_ast_operator mirror_of(bt_ast_operator comparison) {
  switch (comparison) {
  case BT_AST_LESS: return BT_AST_GREATER;
  case BT_AST_GREATER: return BT_AST_LESS;
  case BT_AST_LESS_EQUAL: return BT_AST_GREATER_EQUAL;
  case BT_AST_GREATER_EQUAL: return BT_AST_LESS_EQUAL;
  default: return comparison;
  }
}

static void note_emptiness(bt_compiler *compiler, const bt_ast_expression *comparison) {
  const bt_ast_expression *left = comparison->binary.left, *right = comparison->binary.right;
  if (asks_if_empty(left, comparison->binary.operation, right)) compiler->emptiness = left;
  if (asks_if_empty(right, mirror_of(comparison->binary.operation), left)) compiler->emptiness = right;
}

/* Each comparison's instructions. Between two registers, a > b is compiled as b < a. */
static const struct {
  uint8_t value, test, test_with_constant;
} comparisons[] = {
    [BT_AST_EQUAL] = {BT_OP_IS_EQUAL, BT_OP_TEST_EQUAL, BT_OP_TEST_EQUAL_K},
    [BT_AST_NOT_EQUAL] = {BT_OP_IS_EQUAL, BT_OP_TEST_EQUAL, BT_OP_TEST_EQUAL_K},
    [BT_AST_LESS] = {BT_OP_IS_LESS, BT_OP_TEST_LESS, BT_OP_TEST_LESS_K},
    [BT_AST_LESS_EQUAL] = {BT_OP_IS_LESS_EQUAL, BT_OP_TEST_LESS_EQUAL, BT_OP_TEST_LESS_EQUAL_K},
    [BT_AST_GREATER] = {BT_OP_IS_LESS, BT_OP_TEST_LESS, BT_OP_TEST_GREATER_K},
    [BT_AST_GREATER_EQUAL] = {BT_OP_IS_LESS_EQUAL, BT_OP_TEST_LESS_EQUAL, BT_OP_TEST_GREATER_EQUAL_K},
};

/* Compiles both operands, and gives their registers. */
static void compile_compared(bt_compiler *compiler, const bt_ast_expression *comparison, uint16_t *lesser,
                             uint16_t *greater) {
  bt_ast_operator operation = comparison->binary.operation;
  bool mirrored = operation == BT_AST_GREATER || operation == BT_AST_GREATER_EQUAL;
  compile_pair(compiler, comparison->binary.left, comparison->binary.right, mirrored ? greater : lesser,
               mirrored ? lesser : greater);
}

static uint8_t sense_flag(bool sense) { return sense ? BT_FLAG_SENSE : 0; }

static void compile_comparison(bt_compiler *compiler, const bt_ast_expression *comparison, uint32_t to) {
  bt_ast_operator operation = comparison->binary.operation;
  bt_instruction instruction = {comparisons[operation].value,
                                .flags = sense_flag(operation != BT_AST_NOT_EQUAL), .a = bt_offset(to)};
  note_emptiness(compiler, comparison);
  compile_compared(compiler, comparison, &instruction.b, &instruction.c);
  bt_emit(compiler, comparison, instruction);
}

static void compile_test(bt_compiler *compiler, const bt_ast_expression *condition, bt_instruction *test) {
  if (!is_comparison(condition)) {
    test->operation = BT_OP_TEST;
    test->a = bt_offset(bt_compile_operand(compiler, condition));
    return;
  }
  note_emptiness(compiler, condition);
  if (condition->binary.operation == BT_AST_NOT_EQUAL) test->flags ^= BT_FLAG_SENSE;
  if (bt_constant_of(compiler, condition->binary.right, &test->constant)) {
    test->operation = comparisons[condition->binary.operation].test_with_constant;
    test->a = bt_offset(bt_compile_operand(compiler, condition->binary.left));
  } else {
    test->operation = comparisons[condition->binary.operation].test;
    compile_compared(compiler, condition, &test->a, &test->b);
  }
}

void bt_compile_condition(bt_compiler *compiler, const bt_ast_expression *condition, bool sense,
                          bt_test *test, bt_jumps *jumps) {
  if (condition->kind == BT_AST_UNARY && condition->unary.operation == BT_AST_NOT)
    return bt_compile_condition(compiler, condition->unary.operand, !sense, test, jumps);
  if (condition->kind == BT_AST_AND || condition->kind == BT_AST_OR) {
    bool deciding = condition->kind == BT_AST_OR;
    bt_jumps past = {0};
    bt_compile_condition(compiler, condition->binary.left, deciding, test, deciding == sense ? jumps : &past);
    bt_compile_condition(compiler, condition->binary.right, sense, test, jumps);
    return bt_jumps_land(compiler, &past);
  }
  uint32_t top = compiler->top;
  bt_instruction instruction = {
      .flags = test->flags | sense_flag(sense), .c = bt_offset(test->save), .region = test->region};
  compile_test(compiler, condition, &instruction);
  bt_emit(compiler, condition, instruction);
  bt_jumps_add(compiler, jumps);
  test->save = 0;
  compiler->top = top;
}

/* Whether working it out neither computes nor calls, so that the control label makes no difference to it. */
static bool only_selects(const bt_ast_expression *expression) {
  switch (expression->kind) {
  case BT_AST_INDEX: return only_selects(expression->index.object) && only_selects(expression->index.key);
  case BT_AST_AND:
  case BT_AST_OR: return only_selects(expression->binary.left) && only_selects(expression->binary.right);
  case BT_AST_TABLE: return expression->table.count == 0;
  case BT_AST_NIL:
  case BT_AST_TRUE:
  case BT_AST_FALSE:
  case BT_AST_VARARGS:
  case BT_AST_INTEGER:
  case BT_AST_FLOAT:
  case BT_AST_STRING:
  case BT_AST_VARIABLE:
  case BT_AST_GLOBAL: return true;
  default: return false;
  }
}

/* The result is left in the next free register. */
static void compile_logical(bt_compiler *compiler, const bt_ast_expression *logical) {
  uint8_t deciding = sense_flag(logical->kind == BT_AST_OR);
  uint16_t result = bt_offset(bt_compile_pushed(compiler, logical->binary.left)), save = 0;
  bt_instruction test = {BT_OP_SKIP, .flags = deciding, .a = result};
  if (!only_selects(logical->binary.right)) {
    test.operation = BT_OP_TEST;
    test.c = save = bt_offset(bt_reserve(compiler, 1));
    test.region = bt_region_of_expression(compiler, logical);
  }
  bt_jumps past = {0};
  bt_emit(compiler, logical, test);
  bt_jumps_add(compiler, &past);
  bool was_in_steady = compiler->in_steady;
  compiler->in_steady = false; /* the right side is a new region, with no say in its steady parts */
  uint16_t right = bt_offset(bt_compile_operand(compiler, logical->binary.right));
  compiler->in_steady = was_in_steady;
  bt_emit(compiler, logical, (bt_instruction){BT_OP_SELECT, .a = result, .b = right});
  bt_jumps_land(compiler, &past);
  if (save)
    bt_emit(compiler, logical, (bt_instruction){BT_OP_LEAVE, .c = save, .jump = sizeof(bt_instruction)});
}

static void compile_callee(bt_compiler *compiler, const bt_ast_expression *call) {
  uint32_t function = compiler->top;
  bt_value name = compiler->aliases->expressions[call->id].constant;
  if (call->kind == BT_AST_CALL) {
    bt_compile_pushed(compiler, call->call.callee);
  } else if (bt_is_name(name)) {
    uint16_t object = bt_offset(bt_compile_operand(compiler, call->call.callee));
    bt_emit(compiler, call,
            (bt_instruction){BT_OP_METHOD, .a = bt_offset(function), .b = object, .constant = name});
    compiler->top = function;
    bt_reserve(compiler, 2);
  } else {
    uint16_t key = bt_offset(bt_reserve(compiler, 1)),
             object = bt_offset(bt_compile_pushed(compiler, call->call.callee));
    bt_emit(compiler, call, (bt_instruction){BT_OP_CONSTANT, .a = key, .constant = name});
    bt_emit(compiler, call, (bt_instruction){BT_OP_GET_INDEX, .a = key, .b = object, .c = key});
  }
}

void bt_compile_call(bt_compiler *compiler, const bt_ast_expression *call, bt_operation operation,
                     uint32_t wanted) {
  uint32_t function = compiler->top;
  bt_instruction instruction = {operation, .a = bt_offset(function), .c = (uint16_t)wanted};
  if (call->kind == BT_AST_VARARGS) {
    instruction.operation = BT_OP_VARARGS;
  } else {
    bt_ast_expressions arguments = call->call.arguments;
    compile_callee(compiler, call);
    bool open = bt_compile_values(compiler, arguments, BT_OPEN) == BT_OPEN;
    instruction.b = open ? BT_OPEN : (uint16_t)(compiler->top - function - 1);
    if (!open && arguments.count &&
        !bt_values_of(compiler->aliases, arguments.items[arguments.count - 1])->nil)
      instruction.flags |= BT_FLAG_PRESENT;
    if (compiler->in_region) instruction.flags |= BT_FLAG_SELECTS;
    instruction.site = compiler->aliases->expressions[call->id].call->site;
    instruction.region = bt_region_of_call(compiler, call);
  }
  bt_emit(compiler, call, instruction);
  compiler->top = function;
}

uint32_t bt_compile_values(bt_compiler *compiler, bt_ast_expressions list, uint32_t wanted) {
  uint32_t first = compiler->top, count = list.count;
  bool open = count && bt_is_open(compiler->aliases, list.items[count - 1]);
  if (open) count--;
  for (uint32_t i = 0; i < count; i++) bt_compile_pushed(compiler, list.items[i]);
  uint32_t missing = wanted > count ? wanted - count : 0;
  if (open) bt_compile_call(compiler, list.items[count], BT_OP_CALL, wanted == BT_OPEN ? BT_OPEN : missing);
  if (wanted == BT_OPEN) return open ? BT_OPEN : count;
  for (; !open && count < wanted; count++)
    bt_emit(compiler, NULL, (bt_instruction){BT_OP_CONSTANT, .a = bt_offset(first + count)});
  compiler->top = first;
  bt_reserve(compiler, wanted);
  return wanted;
}

static void compile_unary(bt_compiler *compiler, const bt_ast_expression *expression, uint32_t to) {
  static const uint8_t operations[] = {[BT_AST_NEGATE] = BT_OP_NEGATE,
                                       [BT_AST_BIT_NOT] = BT_OP_BIT_NOT,
                                       [BT_AST_NOT] = BT_OP_NOT,
                                       [BT_AST_LENGTH] = BT_OP_LENGTH};
  uint8_t flags = expression == compiler->emptiness ? BT_FLAG_EMPTINESS : 0;
  uint16_t operand = bt_offset(bt_compile_operand(compiler, expression->unary.operand));
  uint8_t operation = operations[expression->unary.operation];
  bt_emit(compiler, expression,
          (bt_instruction){operation, .flags = flags, .a = bt_offset(to), .b = operand});
}

/* `a or K` and `a and K` need no jump. */
static bool compile_with_default(bt_compiler *compiler, const bt_ast_expression *logical, uint32_t to) {
  bt_instruction select = {BT_OP_SELECT_K, .flags = sense_flag(logical->kind == BT_AST_OR),
                           .a = bt_offset(to)};
  if (!bt_constant_of(compiler, logical->binary.right, &select.constant)) return false;
  select.b = bt_offset(bt_compile_operand(compiler, logical->binary.left));
  bt_emit(compiler, logical, select);
  return true;
}

/* Gives the register that has the result, which is `to` or the next free one. */
static uint32_t compile_operation(bt_compiler *compiler, const bt_ast_expression *expression, uint32_t to) {
  uint32_t top = compiler->top;
  switch (expression->kind) {
  case BT_AST_VARIABLE: bt_compile_load(compiler, expression->variable, to); return to;
  case BT_AST_INDEX: compile_index(compiler, expression, to); return to;
  case BT_AST_FUNCTION: bt_compile_closure(compiler, expression->function, top); return top;
  case BT_AST_TABLE: return bt_compile_table(compiler, expression, to);
  case BT_AST_UNARY: compile_unary(compiler, expression, to); return to;
  case BT_AST_BINARY:
    if (is_comparison(expression))
      compile_comparison(compiler, expression, to);
    else if (expression->binary.operation == BT_AST_CONCAT)
      compile_concat(compiler, expression, to);
    else
      compile_arithmetic(compiler, expression, to);
    return to;
  case BT_AST_AND:
  case BT_AST_OR:
    if (compile_with_default(compiler, expression, to)) return to;
    compile_logical(compiler, expression);
    return top;
  default:
    bt_compile_call(compiler, expression->kind == BT_AST_FIRST ? expression->inner : expression, BT_OP_CALL,
                    1);
    return top;
  }
}

/* Whether it computes something that the control label here has no say in. */
static bool gains_from_being_steady(const bt_compiler *compiler, const bt_ast_expression *expression) {
  return expression->steady && !compiler->in_steady && !compiler->aliases->vm->library_hidden &&
         !only_selects(expression);
}

/* Gives the register that has the result. */
static uint32_t compile_steady(bt_compiler *compiler, const bt_ast_expression *expression) {
  uint16_t save = bt_offset(bt_reserve(compiler, 1));
  bt_emit(compiler, expression, (bt_instruction){BT_OP_STEADY_START, .c = save});
  compiler->in_steady = true;
  uint32_t result = bt_compile_pushed(compiler, expression);
  compiler->in_steady = false;
  bt_emit(compiler, expression, (bt_instruction){BT_OP_STEADY_END, .c = save});
  return result;
}

/* A tool with an effect could be left holding the last value, which an outsider would then have picked. */
static bool paces_a_read(const bt_compiler *compiler, const bt_ast_expression *expression) {
  const bt_vm *vm = compiler->aliases->vm;
  bt_value callee;
  return expression->paced_for && !vm->library_hidden &&
         bt_constant_of(compiler, expression->paced_for, &callee) && bt_is_tool(callee) &&
         vm->scope->tools[bt_tool_index(callee.as.native)]->effect == BT_EFFECT_READ;
}

void bt_compile_into(bt_compiler *compiler, const bt_ast_expression *expression, uint32_t to) {
  uint32_t top = compiler->top, result = to;
  bt_value constant;
  if (bt_analysis_failed(compiler->aliases)) return;
  if (bt_constant_of(compiler, expression, &constant))
    bt_emit(compiler, expression, (bt_instruction){BT_OP_CONSTANT, .a = bt_offset(to), .constant = constant});
  else if (gains_from_being_steady(compiler, expression))
    result = compile_steady(compiler, expression);
  else
    result = compile_operation(compiler, expression, to);
  if (result != to)
    bt_emit(compiler, expression, (bt_instruction){BT_OP_MOVE, .a = bt_offset(to), .b = bt_offset(result)});
  if (paces_a_read(compiler, expression))
    bt_emit(compiler, expression, (bt_instruction){BT_OP_PACE, .a = bt_offset(to)});
  compiler->top = top;
}
