/* next, pairs and ipairs: as functions, and as the loops that the machine runs without calling them. */
#include "interpreter/library/library.h"
#include "interpreter/machine/flow.h"
#include "interpreter/machine/operators.h"

/* A key that was stored whole, and that no outsider wrote, is only selected by the shape. A name that came
 * with the table is as trusted as the shape is. A position was counted, which is computing. */
static inline bt_label key_label(const bt_vm *vm, bt_value key, bt_label shape) {
  if (BT_RULE(EACH_KEY, key.label) != BT_UNTRUSTED) return bt_select(vm, BT_LITERAL, shape);
  return key.type == BT_INTEGER ? bt_label_compute(vm->labels, shape, BT_LITERAL) : shape;
}

static bt_status basic_next(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  bt_vm *vm = call->vm;
  bt_value table = call->arguments[0], key = bt_key_normal(bt_argument(call, 1));
  bt_cursor_in_table cursor = {0};
  bt_table_catch_up(vm, table.as.table);
  if (key.type != BT_NIL && !bt_table_seek(vm, table.as.table, key, &cursor))
    return bt_fail(BT_RUNTIME, "invalid key to 'next'");
  bt_label place = BT_RULE(NEXT_POSITION, bt_select(vm, bt_table_shape(vm, table), key.label));
  call->result_count = place;
  const bt_value *value = bt_table_next(vm, table.as.table, &cursor, &key);
  if (!value) {
    bt_push(call, bt_nil(BT_LITERAL));
    return BT_OK;
  }
  bt_value_store(call->top++, &key, key_label(vm, key, place));
  bt_value_store(call->top++, value, bt_table_label(vm, table.as.table, value->label, place));
  return BT_OK;
}

static bt_status ipairs_step(bt_call *call) {
  int64_t index;
  BT_TRY(bt_want_integer(call, 1, &index));
  bt_value table = call->arguments[0];
  if (table.type == BT_STRING) table = bt_table_value(call->vm->string_library, table.label);
  if (table.type != BT_TABLE) return bt_wrong_type(call, 0, "table");
  bt_value key = bt_integer(bt_add(index, 1), call->arguments[1].label),
           value = bt_table_get(call->vm, table, key);
  call->result_count = BT_RULE(NEXT_POSITION, bt_join(call, bt_table_shape(call->vm, table), key.label));
  bt_push(call, value.type == BT_NIL ? bt_nil(BT_LITERAL)
                                     : bt_integer(key.as.integer, bt_computed(call, call->result_count)));
  if (value.type != BT_NIL) bt_push(call, value);
  return BT_OK;
}

static bt_status basic_pairs(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  bt_push(call, bt_native_value(bt_next_native, BT_LITERAL));
  bt_push(call, call->arguments[0]);
  bt_push(call, bt_nil(BT_LITERAL));
  return BT_OK;
}

static bt_status basic_ipairs(bt_call *call) {
  if (!bt_argument_is(call, 0, BT_STRING)) BT_TRY(bt_want_table(call, 0));
  bt_push(call, bt_native_value(bt_ipairs_step_native, BT_LITERAL));
  bt_push(call, call->arguments[0]);
  bt_push(call, bt_integer(0, BT_LITERAL));
  return BT_OK;
}

static const bt_native natives[] = {
    {"next", basic_next, BT_USE_NEXT, BT_GIVES_ANY},
    {"pairs", basic_pairs, BT_USE_PAIRS, BT_GIVES_ANY},
    {"ipairs", basic_ipairs, BT_USE_IPAIRS, BT_GIVES_ANY},
};
static const bt_native step = {"for iterator", ipairs_step, BT_USE_NEXT, BT_GIVES_ANY};

const bt_library bt_iteration_library = BT_LIBRARY_OF(natives);
const bt_native *const bt_next_native = &natives[0], *const bt_ipairs_step_native = &step;

/* For a loop that needs no calls, the state's label becomes that of all three operands. */
void bt_each_start(bt_vm *vm, bt_value *loop) {
  const bt_value *function = &loop[BT_EACH_FUNCTION], *key = &loop[BT_EACH_KEY];
  bt_value *state = &loop[BT_EACH_STATE], *position = &loop[BT_EACH_POSITION];
  position->type = BT_EACH_CALLS;
  position->as.integer = 0;
  if (function->type != BT_NATIVE || state->type != BT_TABLE) return;
  if (function->as.native == bt_ipairs_step_native && key->type == BT_INTEGER && key->as.integer == 0)
    position->type = BT_EACH_ITEMS;
  else if (function->as.native == bt_next_native && key->type == BT_NIL)
    position->type = BT_EACH_PAIRS;
  else
    return;
  loop[BT_EACH_KEY].as.integer = 0; /* see bt_focus_enter */
  state->label =
      bt_select(vm, state->label, BT_RULE(EACH_OPERANDS, bt_select(vm, function->label, key->label)));
}

static const bt_value *advance(bt_vm *vm, bt_value *loop, bt_value *key) {
  const bt_table *table = loop[BT_EACH_STATE].as.table;
  bt_payload *position = &loop[BT_EACH_POSITION].as;
  if (loop[BT_EACH_POSITION].type == BT_EACH_ITEMS) {
    *key = bt_integer(++position->integer, BT_LITERAL);
    return bt_table_find(vm, table, *key);
  }
  return bt_table_next(vm, table, &position->cursor, key);
}

static bool has_more_readers(const bt_vm *vm, bt_label own, bt_label shape) {
  bt_label both = bt_label_join(vm->labels, own, shape);
  return bt_label_is_public(vm->labels, own) != bt_label_is_public(vm->labels, both) ||
         bt_label_reader_count(vm->labels, own) != bt_label_reader_count(vm->labels, both);
}

/* Where an element of a gathered list is tells of the others, so a loop that may stop early gains nothing. */
static bool has_own_turn(const bt_vm *vm, const bt_instruction *at, const bt_table *table, bt_label own) {
  if (table->flags & BT_TABLE_ITEMIZED) return true;
  bool may_stop = at->flags & BT_FLAG_BREAKS && BT_RULE_HOLDS(GATHERED_BREAKS);
  return table->flags & BT_TABLE_GATHERED && !may_stop && has_more_readers(vm, own, table->shape);
}

static bool enter_own_turn(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value list,
                           bt_value element) {
  if (!has_own_turn(vm, at, list.as.table, element.label)) return false;
  if (at->flags & BT_FLAG_ANNOTATES && list.as.table->flags & BT_TABLE_ITEMIZED && element.type == BT_TABLE)
    return bt_focus_enter(vm, at, base, element);
  return bt_turn_enter(vm, at, base, list, element.label);
}

bool bt_each_next(bt_vm *vm, const bt_instruction *at, bt_value *base) {
  bt_value *loop = bt_register(base, at->a), *variables = &loop[BT_EACH_VARIABLES];
  bt_value list = loop[BT_EACH_STATE], key;
  const bt_table *table = list.as.table;
  bt_table_catch_up(vm, list.as.table);
  const bt_value *found = advance(vm, loop, &key);
  bt_value value = found ? bt_own_element(vm, list, found) : bt_nil(BT_LITERAL);
  bt_label place = bt_table_shape(vm, list);
  if (at->flags & BT_FLAG_ANNOTATES) bt_focus_between_turns(vm, loop);
  if (!found || !(table->flags & BT_TABLE_BY_TURNS) || !enter_own_turn(vm, at, base, list, value)) {
    bt_loop_enter(vm, at, base, BT_RULE(EACH_SHAPE, place));
    value.label = bt_table_label(vm, table, value.label, place);
  } else if (table->flags & BT_TABLE_GATHERED) {
    value.label = bt_select(vm, value.label, vm->control);
  } else {
    place = vm->control;
  }
  if (!found && at->flags & BT_FLAG_ANNOTATES) bt_focus_end(vm, loop);
  if (!found) return false;
  bool counted = loop[BT_EACH_POSITION].type == BT_EACH_ITEMS;
  bt_value_store(&variables[0], &key,
                 counted ? bt_label_compute(vm->labels, vm->control, BT_RULE(GATHERED_POSITION, place))
                         : key_label(vm, key, place));
  bt_value_copy(&variables[1], &value);
  for (uint16_t i = 2; i < at->variable_count; i++) variables[i] = bt_nil(BT_LITERAL);
  return true;
}
