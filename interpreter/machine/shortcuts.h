/* Shortcuts for the common writes, in which every label is a literal or one other, and nothing is left to
 * raise.
 *
 * Invariant: each does just what access.c or iteration.c would, or does nothing and says so. The build that
 * tests the rules always takes the long way. */
#ifndef BT_INTERPRETER_MACHINE_SHORTCUTS_H
#define BT_INTERPRETER_MACHINE_SHORTCUTS_H

#include "interpreter/machine/flow.h"

#define BT_INLINE static inline __attribute__((always_inline))

static inline bool bt_is_at_most(bt_label label, bt_label one) {
  return label == BT_LITERAL || bt_alike(label, one);
}

static inline bool bt_region_is_settled(const bt_vm *vm, uint32_t region, bt_label label) {
  const bt_channels *channels = &vm->program.regions[region].candidates;
  for (uint32_t i = 0; i < channels->count; i++) {
    const bt_site *site = &vm->sites[channels->items[i]->site];
    if (!bt_alike(site->settled, label) || !(site->settled_channels & channels->items[i]->bit)) return false;
  }
  return true;
}

/* Gives the value's label as stored, if the write is such a one. `raised` is the label that its key must
 * already have raised, and `old` that of the place written. */
BT_INLINE bool bt_write_is_plain(bt_vm *vm, const bt_instruction *at, const bt_value *reference, bt_label key,
                                 bt_label control, bt_label raised, bt_label old, bt_label *value) {
  const bt_table *table = reference->as.table;
  if (BT_RULES_ARE_MUTABLE || table->flags & BT_TABLE_ITEMIZED || bt_table_is_behind(vm, table)) return false;
  if (!(at->flags & BT_FLAG_PRESENT) && !bt_is_at_most(*value, table->shape)) return false;
  bt_label one = control ? control : key ? key : reference->label;
  if (one != BT_LITERAL) {
    if (!bt_is_at_most(reference->label, one) || !bt_is_at_most(key, one) || !bt_is_at_most(*value, one))
      return false;
    if (key && !(bt_alike(raised, one) && bt_alike(table->shape, one))) return false;
    if (reference->label && !bt_region_is_settled(vm, at->region, one)) return false;
    bool was_raised = !control || bt_alike(old, one) || bt_alike(table->floor, one);
    if (!was_raised && !(bt_alike(table->birth, one) && (old | table->floor) == BT_LITERAL)) return false;
    if (was_raised || key || reference->label) *value |= one & ~2U;
  }
  if (!bt_is_at_most(table->floor, *value)) return false;
  bt_site_note(vm, table->site, *value);
  return true;
}

BT_INLINE bool bt_cell_assign_quickly(bt_vm *vm, bt_cell *cell, const bt_value *value, bt_label control) {
  if (BT_RULES_ARE_MUTABLE || cell->stamp < vm->sites[cell->site].raised_at) return false;
  if (control && !(bt_alike(cell->value.label, control) && bt_is_at_most(value->label, control)))
    return false;
  bt_value_store(&cell->value, value, value->label | (control & ~2U));
  bt_site_note(vm, cell->site, cell->value.label);
  return true;
}

/* Overwrites a value that is there with one that is not nil. */
BT_INLINE bool bt_table_replace_quickly(bt_vm *vm, const bt_instruction *at, const bt_value *reference,
                                        bt_value *slot, const bt_value *value, bt_label key,
                                        bt_label control) {
  bt_label label = value->label;
  if (slot->type == BT_NIL || value->type == BT_NIL ||
      !bt_write_is_plain(vm, at, reference, key, control, reference->as.table->floor, slot->label, &label))
    return false;
  bt_value_store(slot, value, label);
  return true;
}

/* The same for an item of a list that `label`, which covers the control label, has wholly raised. */
BT_INLINE bool bt_item_replace_quickly(bt_vm *vm, const bt_value *reference, const bt_value *key,
                                       const bt_value *value, bt_label label) {
  const bt_table *table = reference->as.table;
  if (BT_RULES_ARE_MUTABLE ||
      BT_UNLIKELY(key->type != BT_INTEGER || (uint64_t)key->as.integer - 1 >= table->count))
    return false;
  bt_value *item = &table->items[key->as.integer - 1];
  bt_label differences = ((table->floor ^ label) | (table->shape ^ label) | (key->label ^ label) |
                          (value->label ? value->label ^ label : 0)) &
                         ~2U;
  if (BT_UNLIKELY((differences | reference->label) != 0 || item->type == BT_NIL || value->type == BT_NIL ||
                  bt_table_is_behind(vm, table)))
    return false;
  bt_value_store(item, value, value->label | table->floor);
  bt_site_note(vm, table->site, label);
  return true;
}

/* Adds a last element to a table that has only a list part, and room in it. */
BT_INLINE bool bt_table_append_quickly(bt_vm *vm, const bt_instruction *at, const bt_value *reference,
                                       const bt_value *value, bt_label key, bt_label control) {
  bt_table *table = reference->as.table;
  bt_label label = value->label;
  bool appends = at->operation != BT_OP_SET_INDEX || at->flags & BT_FLAG_APPENDS;
  if (table->count == table->capacity || table->flags & BT_TABLE_DICTIONARY ||
      table->items_at != table->layout->count || value->type == BT_NIL)
    return false;
  if (control && !bt_alike(table->shape, control) && !bt_alike(table->birth, control)) return false;
  if (!appends && key && (table->shape != (table->shape | key) || bt_label_trust(key) == BT_CHOSEN))
    return false;
  if (!bt_write_is_plain(vm, at, reference, key, control, appends ? table->absent : table->floor,
                         table->absent, &label))
    return false;
  bt_value_store(&table->items[table->count++], value, label);
  return true;
}

/* bt_each_next, for a turn of ipairs that the control label already covers. False if it is any other. */
BT_INLINE bool bt_each_next_quickly(bt_vm *vm, const bt_instruction *at, bt_value *loop, bt_label control) {
  const bt_table *table = loop[BT_EACH_STATE].as.table;
  bt_label reference = loop[BT_EACH_STATE].label;
  uint64_t passed = (uint64_t)loop[BT_EACH_POSITION].as.integer;
  if (BT_RULES_ARE_MUTABLE || loop[BT_EACH_POSITION].type != BT_EACH_ITEMS || passed >= table->count ||
      table->items[passed].type == BT_NIL || table->flags & BT_TABLE_ITEMIZED ||
      bt_table_is_behind(vm, table) || !bt_is_at_most(reference, control) ||
      !bt_is_at_most(table->shape, control) || at->variable_count > 2)
    return false;
  const bt_value *item = &table->items[passed];
  loop[BT_EACH_POSITION].as.integer = (int64_t)passed + 1;
  loop[BT_EACH_VARIABLES] = bt_integer((int64_t)passed + 1, control);
  bt_value_store(&loop[BT_EACH_VARIABLES + 1], item,
                 bt_table_label(vm, table, item->label, reference | table->shape));
  return true;
}
#endif
