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
  bt_cursor_in_table cursor = {(uint32_t)((uint64_t)position->integer >> 32), (uint32_t)position->integer};
  const bt_value *value = bt_table_next(vm, table, &cursor, key);
  position->integer = (int64_t)((uint64_t)cursor.fields << 32 | cursor.items);
  return value;
}

static void enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_label label) {
  bt_label control = bt_label_compute(vm->labels, vm->control, label);
  if (control != vm->control && at->region) bt_region_raise(vm, at->region, control, base, NULL, NULL);
  vm->control = control;
}

/* A turn over a tool's list starts afresh, under its element's label, so all that earlier turns could have
 * written takes the shape's. False if raising them modified the list itself. */
static bool enter_turn(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value list,
                       const bt_value *element) {
  bt_label before = at->flags & BT_FLAG_BREAKS ? vm->control : bt_register(base, at->c)->label;
  bt_label shape = bt_table_shape(vm, list), own = bt_select(vm, element->label, list.label);
  vm->control = bt_label_compute(vm->labels, bt_label_join(vm->labels, shape, own), vm->control);
  if (at->region) bt_region_raise(vm, at->region, BT_RULE(TURN_CARRY, vm->control), base, NULL, NULL);
  bt_locals_raise(vm, at, base, BT_RULE(TURN_CARRY, vm->control));
  bt_table_catch_up(vm, list.as.table);
  if (!(list.as.table->flags & BT_TABLE_ITEMIZED)) return false;
  vm->control = bt_label_compute(vm->labels, before, BT_RULE(TURN_CONTROL, own | bt_label_trust(shape)));
  return true;
}

bool bt_each_next(bt_vm *vm, const bt_instruction *at, bt_value *base) {
  bt_value *loop = bt_register(base, at->a), *variables = &loop[BT_EACH_VARIABLES];
  bt_value table = loop[BT_EACH_STATE], key;
  bt_table_catch_up(vm, table.as.table);
  const bt_value *found = advance(vm, loop, &key);
  bt_value value = found ? *found : bt_nil(BT_LITERAL);
  bt_label place = bt_table_shape(vm, table);
  value.label = bt_table_label(vm, table.as.table, value.label, table.label);
  if (found && table.as.table->flags & BT_TABLE_ITEMIZED && enter_turn(vm, at, base, table, &value)) {
    place = vm->control;
  } else {
    enter(vm, at, base, BT_RULE(EACH_SHAPE, place));
    value.label = bt_select(vm, value.label, place);
  }
  if (!found) return false;
  bool counted = loop[BT_EACH_POSITION].type == BT_EACH_ITEMS;
  bt_value_store(&variables[0], &key, counted ? vm->control : key_label(vm, key, place));
  bt_value_copy(&variables[1], &value);
  for (uint16_t i = 2; i < at->variable_count; i++) variables[i] = bt_nil(BT_LITERAL);
  return true;
}
