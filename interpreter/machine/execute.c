/* The dispatch loop. Each instruction has its common case here, and calls out for the rest.
 *
 * `control` is the control label, always in the form that computing gives. */
#include "interpreter/machine/execute.h"
#include "interpreter/machine/operators.h"
#include <math.h>

/* Left to itself, GCC keeps the instruction pointer on the stack. */
#if defined(__x86_64__) && !defined(__clang__)
#define KEPT_IN(name) __asm__(name)
#else
#define KEPT_IN(name)
#endif

#define A bt_register(base, at->a)
#define B bt_register(base, at->b)
#define C bt_register(base, at->c)
#define K (&at->constant)
#define SENSE (at->flags & BT_FLAG_SENSE)
#define DISPATCH() goto *handlers[at->operation] /* NOLINT(bugprone-macro-parentheses): a statement */
#define NEXT()                                                                                               \
  at++;                                                                                                      \
  DISPATCH()
#define JUMP()                                                                                               \
  at = (bt_instruction *)((char *)at + at->jump);                                                            \
  DISPATCH()
#define CHECK(call)                                                                                          \
  if (BT_UNLIKELY(bt_failed(status = (call)))) goto failed
#define PAY(steps)                                                                                           \
  if (BT_UNLIKELY((vm->fuel -= (steps)) < 0)) CHECK(bt_vm_refuel(vm))
/* After an instruction that allocates. */
#define NEXT_COLLECTING()                                                                                    \
  if (BT_UNLIKELY(vm->wants_collection)) CHECK(bt_collect(vm, frame_end(base, base)));                       \
  NEXT()
#define COMPUTED(a, b) computed_from_two(vm, BT_RULE(COMPUTE_LEFT, a), BT_RULE(COMPUTE_RIGHT, b), control)
#define COMPUTED_FROM(label) computed_from_two(vm, label, BT_LITERAL, control)

/* An operator on two numbers, and the same with a constant. `integers` and `floats` each set the result and
 * go on to the next instruction, or fall through to the general case. */
#define GIVE(kind, field, value)                                                                             \
  {                                                                                                          \
    bt_value *out = A;                                                                                       \
    out->as.field = (value);                                                                                 \
    out->type = (kind);                                                                                      \
    out->label = label;                                                                                      \
    NEXT();                                                                                                  \
  }
#define ON_INTEGERS(condition, function)                                                                     \
  if (BT_LIKELY(left->type == BT_INTEGER && right->type == BT_INTEGER)) {                                    \
    if (condition) GIVE(BT_INTEGER, integer, function(left->as.integer, right->as.integer))                  \
    goto arithmetic;                                                                                         \
  }
#define ON_FLOATS(value)                                                                                     \
  if (BT_LIKELY(as_float(left, &x) && as_float(right, &y))) GIVE(BT_FLOAT, number, value)
#define ARITHMETIC(name, integers, floats)                                                                   \
  do_##name : left = B;                                                                                      \
  right = C;                                                                                                 \
  label = COMPUTED(left->label, right->label);                                                               \
  integers floats goto arithmetic;                                                                           \
  do_##name##_K : left = B;                                                                                  \
  right = K;                                                                                                 \
  label = COMPUTED(left->label, BT_LITERAL);                                                                 \
  integers floats goto arithmetic;

/* Sets `truth` to left < right, or to whichever comparison `symbol` is. */
#define COMPARE(symbol, lesser, greater, or_equal)                                                           \
  if (BT_LIKELY(left->type == BT_INTEGER && right->type == BT_INTEGER)) {                                    \
    truth = left->as.integer symbol right->as.integer;                                                       \
  } else if (as_exact_float(left, &x) && as_exact_float(right, &y)) {                                        \
    truth = x symbol y;                                                                                      \
  } else {                                                                                                   \
    CHECK(bt_values_less(vm, *(lesser), *(greater), or_equal, &answer));                                     \
    truth = answer;                                                                                          \
  }

/* Enters the instruction's region under `label`, which was computed under the control label. */
#define ENTER()                                                                                              \
  if (label != control && BT_RULE_HOLDS(TEST_CONTROL)) {                                                     \
    control = label;                                                                                         \
    if (at->region) bt_region_raise(vm, at->region, control, base, NULL, NULL);                              \
  } else if (BT_UNLIKELY(at->flags & BT_FLAG_EAGER) && control != BT_LITERAL) {                              \
    bt_region_raise_targets(vm, at->region, control, base);                                                  \
  }
#define TEST(name, operand, operand_label, ...)                                                              \
  do_##name : left = A;                                                                                      \
  right = (operand);                                                                                         \
  label = COMPUTED(left->label, operand_label);                                                              \
  C->label = control;                                                                                        \
  ENTER()                                                                                                    \
  __VA_ARGS__;                                                                                               \
  if (truth == SENSE) {                                                                                      \
    JUMP();                                                                                                  \
  }                                                                                                          \
  NEXT();

/* One function, so that the machine's registers stay in the processor's. */
bt_status bt_execute(bt_vm *vm) {
#define HANDLER(name) &&do_##name,
  static const void *const handlers[] = {BT_OPERATIONS(HANDLER)};
  register bt_instruction *at KEPT_IN("r15") = vm->next;
  register bt_value *base KEPT_IN("r14") = vm->base;
  register bt_label control KEPT_IN("r13") = vm->control;
  bt_label label;
  bt_status status;
  const bt_value *left, *right;
  double x, y;
  bool truth, answer;
  bt_cell *cell;
  /* The call being made. */
  bt_value *function;
  size_t count;
  bt_label rest;
  uint16_t wanted;
  bt_instruction *return_to;
  bt_call *call;
  DISPATCH();

  /* ---- Variables ---- */

do_MOVE:
  bt_value_copy(A, B);
  NEXT();
do_CONSTANT:
  *A = *K;
  NEXT();
do_GET_STATIC:
  bt_value_copy(A, &K->as.cell->value);
  NEXT();
do_NEW_STATIC:
  bt_value_copy(&K->as.cell->value, A);
  K->as.cell->birth = control;
  NEXT();
do_GET_CAPTURE:
  bt_value_copy(A, &base->as.closure->captures[at->b]);
  NEXT();
do_GET_SHARED:
  cell = base->as.closure->captures[at->b].as.cell;
  bt_cell_catch_up(vm, cell);
  bt_value_copy(A, &cell->value);
  NEXT();
do_GET_CELL:
  cell = B->as.cell;
  bt_cell_catch_up(vm, cell);
  bt_value_copy(A, &cell->value);
  NEXT();
do_SET_STATIC:
  cell = K->as.cell;
  goto set_cell;
do_SET_SHARED:
  cell = base->as.closure->captures[at->b].as.cell;
  goto set_cell;
do_SET_CELL:
  cell = B->as.cell;
set_cell:
  CHECK(bt_cell_assign(vm, cell, A, control));
  NEXT();
do_NEW_CELL:
  if (!(cell = bt_object_new(vm, BT_CELL, sizeof *cell))) goto out_of_memory;
  cell->site = (uint16_t)at->site;
  cell->birth = control;
  cell->stamp = vm->clock;
  bt_value_copy(&cell->value, A);
  bt_site_note(vm, cell->site, control);
  *A = (bt_value){.as.cell = cell, .type = BT_CELL};
  NEXT_COLLECTING();
do_CLOSURE : {
  const bt_prototype *prototype = at->prototype;
  bt_closure *closure =
      bt_object_new(vm, BT_CLOSURE, sizeof *closure + prototype->capture_count * sizeof(bt_value));
  if (!closure) goto out_of_memory;
  closure->prototype = prototype;
  *A = (bt_value){.as.closure = closure, .type = BT_CLOSURE};
  for (uint16_t i = 0; i < prototype->capture_count; i++) {
    const bt_location *from = &prototype->captures[i].from;
    bt_value_copy(&closure->captures[i], from->kind == BT_IN_REGISTER
                                             ? &base[from->index]
                                             : &base->as.closure->captures[from->index]);
  }
  NEXT_COLLECTING();
}

  /* ---- Tables ---- */

do_GET_FIELD:
  left = B;
  if (BT_UNLIKELY(left->type != BT_TABLE)) {
    CHECK(bt_index(vm, at, left, K, A));
    NEXT();
  }
  read_field(vm, at, left->as.table, left->label, A);
  NEXT();
do_METHOD:
  function = A;
  bt_value_copy(function + 1, B);
  if (BT_UNLIKELY(function[1].type != BT_TABLE && function[1].type != BT_STRING))
    CHECK(bt_type_fault(vm, at, "index", function[1], 0));
  read_field(vm, at, function[1].type == BT_TABLE ? function[1].as.table : vm->string_library,
             function[1].label, function);
  NEXT();
do_GET_ITEM:
  right = K;
  goto get_index;
do_GET_INDEX:
  right = C;
get_index:
  left = B;
  if (BT_LIKELY(left->type == BT_TABLE && !bt_table_is_behind(vm, left->as.table))) {
    const bt_value *slot = find_quickly(left->as.table, right);
    if (BT_LIKELY(slot && slot->type != BT_NIL)) {
      bt_table_read(vm, left->as.table, slot, left->label, right->label, A);
      NEXT();
    }
  }
  CHECK(bt_index(vm, at, left, right, A));
  NEXT();
do_SET_FIELD:
  CHECK(bt_assign(vm, at, A, K, B, control));
  NEXT_COLLECTING();
do_SET_INDEX:
  CHECK(bt_assign(vm, at, A, C, at->flags & BT_FLAG_CONSTANT ? K : B, control));
  NEXT_COLLECTING();
do_RECORD : {
  bt_table *record = construct(vm, at, B, at->room, control);
  if (!record) goto out_of_memory;
  record->layout = at->layout;
  record->fields = bt_table_room(record);
  record->field_capacity = (uint8_t)at->room;
  *A = bt_table_value(record, BT_LITERAL);
  NEXT_COLLECTING();
}
do_LIST : {
  bt_table *list = construct(vm, at, B, at->c, control);
  if (!list) goto out_of_memory;
  list->items = bt_table_room(list);
  list->count = list->capacity = at->c;
  if (at->may_be_nil) drop_trailing_nils(vm, list);
  *A = bt_table_value(list, BT_LITERAL);
  NEXT_COLLECTING();
}
do_FILL:
  CHECK(bt_construct_field(vm, at, A->as.table, *C, *B));
  NEXT_COLLECTING();
do_FILL_ITEMS:
  CHECK(bt_construct_items(vm, at, A->as.table, B));
  NEXT_COLLECTING();

  /* ---- Operators ---- */

  ARITHMETIC(ADD, ON_INTEGERS(true, bt_add), ON_FLOATS(x + y))
  ARITHMETIC(SUBTRACT, ON_INTEGERS(true, bt_subtract), ON_FLOATS(x - y))
  ARITHMETIC(MULTIPLY, ON_INTEGERS(true, bt_multiply), ON_FLOATS(x * y))
  ARITHMETIC(DIVIDE, , ON_FLOATS(x / y))
  ARITHMETIC(MODULO, ON_INTEGERS(right->as.integer != 0, bt_modulo), ON_FLOATS(bt_float_modulo(x, y)))
  ARITHMETIC(FLOOR_DIVIDE, ON_INTEGERS(right->as.integer != 0, bt_floor_divide), ON_FLOATS(floor(x / y)))
  ARITHMETIC(BIT_AND, ON_INTEGERS(true, bt_bit_and), )
  ARITHMETIC(BIT_OR, ON_INTEGERS(true, bt_bit_or), )
  ARITHMETIC(BIT_XOR, ON_INTEGERS(true, bt_bit_xor), )
  ARITHMETIC(SHIFT_LEFT, ON_INTEGERS(true, bt_shift_left), )
  ARITHMETIC(SHIFT_RIGHT, ON_INTEGERS(true, bt_shift_right), )
  ARITHMETIC(POWER, , ON_FLOATS(y == 2 ? x * x : pow(x, y)))
do_MODULO_MASK:
  left = B;
  right = K;
  label = COMPUTED(left->label, BT_LITERAL);
  if (BT_LIKELY(left->type == BT_INTEGER))
    GIVE(BT_INTEGER, integer, left->as.integer & (right->as.integer - 1))
  goto arithmetic;
do_NEGATE:
  left = right = B;
  label = COMPUTED_FROM(BT_RULE(COMPUTE_UNARY, left->label));
  if (left->type == BT_INTEGER) GIVE(BT_INTEGER, integer, bt_subtract(0, left->as.integer))
  if (left->type == BT_FLOAT) GIVE(BT_FLOAT, number, -left->as.number)
  goto arithmetic;
do_BIT_NOT:
  left = right = B;
  label = COMPUTED_FROM(BT_RULE(COMPUTE_UNARY, left->label));
arithmetic:
  CHECK(bt_arithmetic(vm, at, left, right, A));
  A->label = label;
  NEXT();
do_NOT:
  label = COMPUTED_FROM(BT_RULE(COMPUTE_UNARY, B->label));
  truth = !bt_is_true(*B);
give_truth:
  A->type = truth ? BT_TRUE : BT_FALSE;
  A->label = label;
  NEXT();
do_LENGTH:
  left = B;
  if (left->type == BT_TABLE) {
    bt_table *table = left->as.table;
    bt_table_catch_up(vm, table);
    bt_label shape = bt_table_shape(vm, *left);
    if (at->flags & BT_FLAG_EMPTINESS) CHECK(bt_table_emptiness(vm, *left, &shape));
    label = COMPUTED_FROM(shape);
    GIVE(BT_INTEGER, integer, table->flags & BT_TABLE_DICTIONARY ? bt_table_border(vm, table) : table->count)
  }
  if (left->type != BT_STRING) CHECK(bt_type_fault(vm, at, "get length of", *left, 0));
  label = COMPUTED_FROM(BT_RULE(COMPUTE_UNARY, left->label));
  GIVE(BT_INTEGER, integer, left->as.string->length)
do_CONCAT : {
  bt_string *joined;
  label = control;
  for (uint16_t i = 0; i < at->c; i++) label = COMPUTED(label, BT_RULE(CONCAT_PARTS, B[i].label));
  CHECK(bt_concatenate(vm, at, B, &joined));
  *A = bt_string_value(joined, label);
  vm->fuel -= at->c;
  NEXT_COLLECTING();
}
do_IS_EQUAL:
  label = COMPUTED(B->label, C->label);
  truth = equal(vm, B, C) == SENSE;
  goto give_truth;
do_IS_LESS:
  left = B;
  right = C;
  label = COMPUTED(left->label, right->label);
  COMPARE(<, left, right, false)
  goto give_truth;
do_IS_LESS_EQUAL:
  left = B;
  right = C;
  label = COMPUTED(left->label, right->label);
  COMPARE(<=, left, right, true)
  goto give_truth;
do_SKIP:
  if (bt_is_true(*A) == SENSE) {
    JUMP();
  }
  NEXT();
do_SELECT:
  bt_value_store(A, B, bt_select(vm, B->label, BT_RULE(AND_OR, A->label)));
  NEXT();
do_SELECT_K:
  if (bt_is_true(*B) == SENSE)
    bt_value_copy(A, B);
  else
    bt_value_store(A, K, bt_select(vm, BT_LITERAL, BT_RULE(AND_OR, B->label)));
  NEXT();

  /* ---- Regions ---- */

  TEST(TEST, K, BT_LITERAL, truth = bt_is_true(*left))
  TEST(TEST_EQUAL, B, right->label, truth = equal(vm, left, right))
  TEST(TEST_EQUAL_K, K, BT_LITERAL, truth = equal(vm, left, right))
  TEST(TEST_LESS, B, right->label, COMPARE(<, left, right, false))
  TEST(TEST_LESS_K, K, BT_LITERAL, COMPARE(<, left, right, false))
  TEST(TEST_LESS_EQUAL, B, right->label, COMPARE(<=, left, right, true))
  TEST(TEST_LESS_EQUAL_K, K, BT_LITERAL, COMPARE(<=, left, right, true))
  TEST(TEST_GREATER_K, K, BT_LITERAL, COMPARE(>, right, left, false))
  TEST(TEST_GREATER_EQUAL_K, K, BT_LITERAL, COMPARE(>=, right, left, true))
do_SAVE:
  C->label = control;
  NEXT();
do_STEADY_START:
  C->label = control;
  control = vm->options.control;
  NEXT();
do_STEADY_END:
  control = C->label;
  NEXT();
do_PACE:
  A->label = bt_select(vm, BT_LITERAL, control);
  NEXT();
do_RAISE:
  if (control != BT_LITERAL) bt_locals_raise(vm, at, base, BT_RULE(LEAVE_SELECTS, control));
  NEXT();
do_LEAVE:
  if (control != BT_LITERAL) bt_locals_raise(vm, at, base, BT_RULE(LEAVE_SELECTS, control));
  control = C->label;
  JUMP();
do_JUMP:
  JUMP();

  /* ---- Loops ---- */

do_LOOP:
  PAY(at->b);
  JUMP();
do_RANGE_START:
  function = A;
  label = COMPUTED(function[0].label, function[1].label);
  label = COMPUTED_FROM(BT_RULE(RANGE_CONTROL, COMPUTED(label, function[2].label)));
  C->label = control;
  ENTER()
  if (function[0].type == BT_INTEGER && function[1].type == BT_INTEGER && function[2].type == BT_INTEGER &&
      function[2].as.integer > 0) {
    uint64_t distance = (uint64_t)bt_subtract(function[1].as.integer, function[0].as.integer);
    answer = function[0].as.integer > function[1].as.integer;
    if (function[2].as.integer > 1 && !answer) distance /= (uint64_t)function[2].as.integer;
    function[1].as.integer = (int64_t)distance;
  } else {
    CHECK(bt_range_prepare(function, &answer));
  }
  if (answer) {
    JUMP();
  }
  bt_value_store(&function[3], &function[0], BT_RULE(RANGE_VARIABLE, control));
  NEXT();
do_RANGE_NEXT : {
  bt_value *range = A;
  PAY(at->b);
  if (BT_LIKELY(range[2].type == BT_INTEGER)) {
    if (BT_UNLIKELY(range[1].as.integer == 0)) {
      NEXT();
    }
    range[1].as.integer = bt_subtract(range[1].as.integer, 1);
    range[3].as.integer = range[0].as.integer = bt_add(range[0].as.integer, range[2].as.integer);
    range[3].type = BT_INTEGER;
  } else {
    x = range[0].as.number + range[2].as.number;
    if (!(range[2].as.number > 0 ? x <= range[1].as.number : x >= range[1].as.number)) {
      NEXT();
    }
    range[3].as.number = range[0].as.number = x;
    range[3].type = BT_FLOAT;
  }
  range[3].label = BT_RULE(RANGE_VARIABLE, control);
  JUMP();
}
do_RANGE_TURN:
  vm->control = control;
  bt_range_turn(vm, at, base);
  control = vm->control;
  NEXT();
do_EACH_START:
  C->label = control;
  bt_each_start(vm, A);
  JUMP();
do_EACH_NEXT : {
  bt_value *loop = A;
  if (loop[BT_EACH_POSITION].type == BT_EACH_CALLS) {
    NEXT();
  }
  PAY(at->b);
  vm->control = control;
  truth = bt_each_next(vm, at, base);
  control = vm->control;
  if (truth) {
    JUMP();
  }
  at += 3; /* past the EACH_CALL and EACH_TEST */
  DISPATCH();
}
do_EACH_CALL:
  function = A + BT_EACH_VARIABLES;
  bt_value_copy(&function[0], &A[BT_EACH_FUNCTION]);
  bt_value_copy(&function[1], &A[BT_EACH_STATE]);
  bt_value_copy(&function[2], &A[BT_EACH_KEY]);
  count = 2;
  rest = BT_LITERAL;
  goto call_function;
do_EACH_TEST:
  left = A + BT_EACH_VARIABLES;
  label = COMPUTED_FROM(BT_RULE(EACH_RESULT, left->label));
  ENTER()
  if (left->type == BT_NIL) {
    NEXT();
  }
  bt_value_copy(A + BT_EACH_KEY, left);
  PAY(at->b);
  JUMP();

  /* ---- Calls ---- */

#define TAKE_ARGUMENTS()                                                                                     \
  function = A;                                                                                              \
  count = at->b;                                                                                             \
  rest = BT_LITERAL;                                                                                         \
  if (BT_UNLIKELY(count == BT_OPEN)) {                                                                       \
    count = (size_t)(vm->top - function) - 1;                                                                \
    rest = BT_RULE(ARGUMENT_COUNT, vm->rest);                                                                \
  }
/* What is called runs under `selector`, which says which function it is. */
#define ENTER_CALL(selector)                                                                                 \
  if ((selector) != BT_LITERAL && (label = COMPUTED_FROM(BT_RULE(CALL_CONTROL, selector))) != control) {     \
    control = label;                                                                                         \
    if (at->region) bt_region_raise(vm, at->region, control, base, function, function + 1 + count);          \
  }

do_TAIL_CALL:
  TAKE_ARGUMENTS()
  if (function->type != BT_CLOSURE) goto call_function;
  ENTER_CALL(function->label)
  vm->frame->selects |= (at->flags & BT_FLAG_SELECTS) != 0;
  for (size_t i = 0; i <= count; i++) bt_value_copy(&vm->frame->results[i], &function[i]);
  function = vm->frame->results;
  goto start_closure;
do_CALL:
  TAKE_ARGUMENTS()
call_function:
  wanted = at->c;
  return_to = at + 1;
call_back:
  if (function->type != BT_CLOSURE) goto call_native;
  {
    bt_frame *frame = ++vm->frame;
    frame->return_to = return_to;
    frame->caller_base = base;
    frame->results = function;
    frame->caller_control = control;
    frame->wanted = wanted;
    frame->selects = false;
  }
  ENTER_CALL(function->label)
start_closure : {
  const bt_prototype *prototype = function->as.closure->prototype;
  if (BT_UNLIKELY(function + count >= vm->stack_limit || vm->frame >= vm->frame_limit))
    CHECK(bt_stack_grow(vm, function + count));
  PAY(prototype->cost);
  for (size_t i = count; BT_UNLIKELY(i < prototype->parameter_count); i++) function[1 + i] = bt_nil(rest);
  base = BT_UNLIKELY(prototype->variadic) ? set_varargs_aside(vm->frame, function, count, rest) : function;
  at = prototype->code;
  DISPATCH();
}
call_native:
  if (BT_UNLIKELY(function->type != BT_NATIVE && function->type != BT_ITERATOR))
    CHECK(bt_type_fault(vm, at, "call", *function, 0));
  call = vm->next_call;
  call->arguments = function + 1;
  call->count = count;
  call->top = function + 1 + count;
  call->result_count = BT_LITERAL;
  call->resume = NULL;
  call->instruction = at;
  call->return_to = return_to;
  call->function = function;
  call->caller_base = base;
  call->caller_control = control;
  call->selector = rest = bt_select(vm, function->label, rest);
  call->wanted = wanted;
  call->nested = return_to == &vm->resume;
  call->requesting = call->protected = false;
  call->vm = vm;
  call->labels = vm->labels;
  ENTER_CALL(rest)
  call->control = control;
  PAY(1);
  if (function->type == BT_NATIVE) {
    call->native = function->as.native;
    call->state = NULL;
    CHECK(call->native->function(call));
  } else {
    call->native = NULL;
    call->state = function->as.state;
    CHECK(call->state->step(call));
  }
after_native:
  if (BT_LIKELY(!call->resume)) {
    left = call->arguments + call->count;
    count = (size_t)(call->top - left);
    label = bt_select(vm, BT_RULE(CALL_RESULTS, call->selector), BT_RULE(RESULT_COUNT, call->result_count));
    if (BT_LIKELY(call->wanted == 1 && count))
      bt_value_store(call->function, left, bt_select(vm, left->label, label));
    else
      deliver(vm, call->function, left, count, call->wanted, label, BT_LITERAL);
    control = call->caller_control;
    if (BT_UNLIKELY(vm->wants_collection)) CHECK(bt_collect(vm, frame_end(base, call->function + 1 + count)));
    at = call->return_to;
    DISPATCH();
  }
  if (BT_UNLIKELY(++vm->next_call > vm->calls + BT_MAX_NATIVE_CALLS))
    CHECK(bt_fail(BT_LIMIT, "stack overflow: more than %d library functions are waiting for a callback",
                  BT_MAX_NATIVE_CALLS));
  control = call->control;
  if (BT_UNLIKELY(call->requesting)) {
    at = &vm->resume;
    goto stop;
  }
  function = call->top;
  count = call->callback_count;
  rest = BT_LITERAL;
  wanted = 1;
  return_to = &vm->resume;
  if (BT_UNLIKELY(function + count >= vm->stack_limit)) CHECK(bt_stack_grow(vm, function + count));
  goto call_back;
do_RESUME : {
  call = --vm->next_call;
  bt_native_function resume = call->resume;
  if (!call->requesting) bt_value_copy(&call->answer, call->top);
  call->resume = NULL;
  call->requesting = false;
  at = call->instruction;
  CHECK(resume(call));
  goto after_native;
}

/* A value that is returned from inside a region leaves it. */
#define RETURN_SELECTOR(frame)                                                                               \
  (control != (frame)->caller_control || at->flags & BT_FLAG_SELECTS || (frame)->selects                     \
       ? BT_RULE(RETURN_SELECTS, control)                                                                    \
       : BT_LITERAL)
#define RETURN_TO_CALLER(frame)                                                                              \
  vm->at = at;                                                                                               \
  vm->frame = (frame)-1;                                                                                     \
  control = (frame)->caller_control;                                                                         \
  base = (frame)->caller_base;                                                                               \
  at = (frame)->return_to;                                                                                   \
  DISPATCH()

do_RETURN_ONE:
  if (BT_LIKELY(vm->frame->wanted == 1)) {
    bt_frame *frame = vm->frame;
    label = A->label;
    if (label != control) label = bt_select(vm, label, RETURN_SELECTOR(frame));
    bt_value_store(frame->results, A, label);
    RETURN_TO_CALLER(frame);
  }
do_RETURN : {
  bt_frame *frame = vm->frame;
  bool open = at->b == BT_OPEN;
  deliver(vm, frame->results, A, open ? (size_t)(vm->top - A) : at->b, frame->wanted, RETURN_SELECTOR(frame),
          open ? vm->rest : BT_LITERAL);
  RETURN_TO_CALLER(frame);
}
do_VARARGS:
  count = vm->frame->vararg_count;
  if (at->c == BT_OPEN) {
    if (A + count >= vm->stack_limit) CHECK(bt_stack_grow(vm, A + count));
    PAY((int64_t)count / 4);
  }
  deliver(vm, A, base - count, count, at->c, BT_LITERAL, vm->frame->vararg_label);
  NEXT();

do_FINISH:
stop:
  vm->next = at;
  vm->base = base;
  vm->control = control;
  return BT_OK;
out_of_memory:
  status = bt_vm_out_of_memory(vm);
failed:
  vm->at = at;
  return status;
}
