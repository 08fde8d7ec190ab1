/* Loops in which each turn runs under its own element's label, and not under that of the whole list.
 *
 * Invariant: nothing passes from one such turn to another, or out of the loop, without the shape's label. */
#include "interpreter/machine/flow.h"

bt_value bt_own_element(const bt_vm *vm, bt_value list, const bt_value *slot) {
  const bt_table *table = list.as.table;
  bt_value element = *slot;
  /* A gathered list's floor stands only for where its elements are. */
  element.label = table->flags & BT_TABLE_GATHERED ? bt_select(vm, slot->label, list.label)
                                                   : bt_table_label(vm, table, slot->label, list.label);
  return element;
}

bt_status bt_table_emptiness(bt_vm *vm, bt_value list, bt_label *out) {
  const bt_table *table = list.as.table;
  bt_table_catch_up(vm, list.as.table);
  *out = bt_table_shape(vm, list);
  if (!(table->flags & BT_TABLE_BY_TURNS) || table->count == 0) return BT_OK;
  BT_AUTO_FREE bt_label *elements = calloc(table->count, sizeof *elements);
  if (!elements) return bt_out_of_memory();
  for (uint32_t i = 0; i < table->count; i++) elements[i] = bt_own_element(vm, list, &table->items[i]).label;
  *out = bt_label_release_to_any(vm->labels, *out, elements, table->count);
  return bt_vm_charge(vm, table->count);
}

void bt_loop_enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_label label) {
  bt_label control = bt_label_compute(vm->labels, vm->control, label);
  if (control != vm->control && at->region) bt_region_raise(vm, at->region, control, base, NULL, NULL);
  vm->control = control;
}

static void carry(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value list, bt_label own) {
  vm->control =
      bt_label_compute(vm->labels, bt_label_join(vm->labels, bt_table_shape(vm, list), own), vm->control);
  if (at->region) bt_region_raise(vm, at->region, BT_RULE(TURN_CARRY, vm->control), base, NULL, NULL);
  bt_locals_raise(vm, at, base, BT_RULE(TURN_CARRY, vm->control));
  bt_table_catch_up(vm, list.as.table);
}

bool bt_turn_enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value list, bt_label own) {
  bt_label before = at->flags & BT_FLAG_BREAKS ? vm->control : bt_register(base, at->c)->label;
  carry(vm, at, base, list, own);
  if (!(list.as.table->flags & BT_TABLE_BY_TURNS)) return false;
  own = bt_label_join(vm->labels, own, bt_label_trust(list.as.table->shape));
  vm->control = bt_label_compute(vm->labels, before, BT_RULE(TURN_CONTROL, own));
  return true;
}

/* ---- for i = 1, #list ---- */

enum { POSITION, LENGTH, STEP, VARIABLE };

/* The step's label, a literal's at first, becomes the length's once a turn has run under less. */
void bt_range_turn(bt_vm *vm, const bt_instruction *at, bt_value *base) {
  bt_value *range = bt_register(base, at->a), list = *bt_register(base, at->b);
  bool by_element = !(at->flags & BT_FLAG_LAST) && list.type == BT_TABLE;
  if (by_element) bt_table_catch_up(vm, list.as.table);
  by_element = by_element && list.as.table->flags & BT_TABLE_ITEMIZED;
  if (by_element) {
    if (range[STEP].label == BT_LITERAL) vm->control = bt_register(base, at->c)->label;
    range[STEP].label = range[LENGTH].label;
    const bt_value *slot = &list.as.table->items[range[POSITION].as.integer - 1];
    by_element = bt_turn_enter(vm, at, base, list, bt_own_element(vm, list, slot).label);
  }
  if (!by_element) bt_loop_enter(vm, at, base, range[STEP].label);
  range[VARIABLE].label = BT_RULE(RANGE_VARIABLE, vm->control);
}

/* ---- A loop that changes each element only in that element's own turn ---- */

void bt_focus_end(bt_vm *vm, bt_value *loop) {
  bt_site *site = &vm->sites[loop[BT_EACH_KEY].as.integer];
  site->focused = false;
  site->focus = NULL;
  loop[BT_EACH_KEY].as.integer = 0;
}

void bt_focus_between_turns(bt_vm *vm, const bt_value *loop) {
  vm->sites[loop[BT_EACH_KEY].as.integer].focus = NULL;
}

bool bt_focus_enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value element) {
  bt_value *loop = bt_register(base, at->a), list = loop[BT_EACH_STATE];
  uint16_t number = element.as.table->site;
  /* In another run it may be another list, whose elements the loop would change. */
  bt_focus_end(vm, loop);
  bt_region_raise(vm, at->region, list.label, base, NULL, NULL);
  loop[BT_EACH_KEY].as.integer = number;
  vm->sites[number].focused = true;
  if (!bt_turn_enter(vm, at, base, list, element.label)) {
    bt_focus_end(vm, loop);
    bt_region_raise(vm, at->region, vm->control, base, NULL, NULL);
    return false;
  }
  vm->sites[number].focus = element.as.table;
  bt_channels channels = vm->program.regions[at->region].channels;
  for (uint32_t i = 0; i < channels.count; i++)
    if (channels.items[i]->site == number) bt_channel_raise(vm, channels.items[i], vm->control);
  return true;
}
