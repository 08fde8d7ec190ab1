/* Reading, writing and raising what is in the heap, with labels. docs/labels.md states the rules.
 *
 * Invariant: while a region runs, all that it could write, and that was made before it, bears its control
 * label. Raising makes that so. Every write checks it, and stops the run with a `flow` error if it is not. */
#ifndef BT_INTERPRETER_MACHINE_FLOW_H
#define BT_INTERPRETER_MACHINE_FLOW_H

#include "interpreter/machine/vm.h"

#define BT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline bt_label bt_select(const bt_vm *vm, bt_label value, bt_label selector) {
  return selector == BT_LITERAL ? value : bt_label_select(vm->labels, value, selector);
}
static inline bool bt_covers(const bt_vm *vm, bt_label label, bt_label selector) {
  return bt_select(vm, label, selector) == label;
}
/* Whether they are the same as selectors, for which chosen and untrusted are alike. */
static inline bool bt_alike(bt_label a, bt_label b) { return ((a ^ b) & ~2U) == 0; }

/* ---- raise.c ---- */

void bt_table_raise(bt_vm *vm, bt_table *table, const bt_change *change, bt_label label);
void bt_channel_raise(bt_vm *vm, bt_channel *channel, bt_label label);
static inline void bt_channels_raise(bt_vm *vm, bt_channels channels, bt_label label) {
  for (uint32_t i = 0; i < channels.count; i++) {
    bt_channel *channel = channels.items[i];
    const bt_site *site = &vm->sites[channel->site];
    if (!bt_alike(site->settled, label) || !(site->settled_channels & channel->bit))
      bt_channel_raise(vm, channel, label);
  }
}
/* Raises all that region number `region` could write. `call` is where its function and arguments are, if it
 * is that of a call, and `end` is where they end. */
void bt_region_raise(bt_vm *vm, uint32_t region, bt_label label, bt_value *base, const bt_value *call,
                     const bt_value *end);
void bt_region_raise_targets(bt_vm *vm, uint32_t region, bt_label label, bt_value *base);
/* Raises all that it could write in any run, wherever its paths lead in this one. */
void bt_region_raise_candidates(bt_vm *vm, uint32_t region, bt_label label);
void bt_channels_free(bt_vm *vm);

void bt_table_catch_up_slowly(bt_vm *vm, bt_table *table);
void bt_variable_catch_up(bt_vm *vm, uint16_t site, uint64_t *stamp, bt_label *label);
static inline bool bt_table_is_behind(const bt_vm *vm, const bt_table *table) {
  return table->stamp < vm->sites[table->site].raised_at;
}
/* Applies the raises of the table's site. Nothing may look at a table's labels before this. */
static inline void bt_table_catch_up(bt_vm *vm, bt_table *table) {
  if (BT_UNLIKELY(bt_table_is_behind(vm, table))) bt_table_catch_up_slowly(vm, table);
}
static inline void bt_cell_catch_up(bt_vm *vm, bt_cell *cell) {
  if (BT_UNLIKELY(cell->stamp < vm->sites[cell->site].raised_at))
    bt_variable_catch_up(vm, cell->site, &cell->stamp, &cell->value.label);
}
/* Notes that something with `label` was made or stored at the site. */
static inline void bt_site_note(bt_vm *vm, uint16_t site, bt_label label) {
  if (!bt_alike(vm->sites[site].settled, label)) vm->sites[site].settled_channels = 0;
}

/* ---- access.c ---- */

/* An empty table, followed by `room` values for its items or fields. NULL when out of memory. */
static inline bt_table *bt_table_make(bt_vm *vm, uint16_t site, bt_label birth, size_t room) {
  bt_table *table = bt_object_new(vm, BT_TABLE, sizeof *table + room * sizeof(bt_value));
  if (!table) return NULL;
  *table = (bt_table){
      .object.type = BT_TABLE, .site = site, .birth = birth, .stamp = vm->clock, .layout = vm->empty_layout};
  bt_site_note(vm, site, birth);
  return table;
}
static inline bt_value *bt_table_room(bt_table *table) { return (bt_value *)(table + 1); }

/* The label of what is read from a table that has caught up, by a reference and key labelled `selector`. */
static inline bt_label bt_table_label(const bt_vm *vm, const bt_table *table, bt_label own,
                                      bt_label selector) {
  return bt_select(vm, bt_select(vm, own, BT_RULE(READ_FLOOR, table->floor)), selector);
}
static inline bt_label bt_table_shape(const bt_vm *vm, bt_value table) {
  return bt_select(vm, BT_RULE(READ_SHAPE, table.as.table->shape), BT_RULE(SHAPE_REFERENCE, table.label));
}

/* Once a tool's list may have changed, where an element is depends on the shape. */
static inline void bt_table_unitemize(const bt_vm *vm, bt_table *table) {
  if (BT_LIKELY(!(table->flags & BT_TABLE_ITEMIZED))) return;
  table->flags &= ~BT_TABLE_ITEMIZED;
  table->floor = bt_select(vm, table->floor, table->shape);
}

/* object[key], for any object. */
BT_MUST_CHECK bt_status bt_index(bt_vm *vm, const bt_instruction *at, const bt_value *object,
                                 const bt_value *key, bt_value *out);
/* object[key] = value, as SET_FIELD or SET_INDEX. */
BT_MUST_CHECK bt_status bt_assign(bt_vm *vm, const bt_instruction *at, const bt_value *object,
                                  const bt_value *key, const bt_value *value, bt_label control);
BT_MUST_CHECK bt_status bt_cell_assign(bt_vm *vm, bt_cell *cell, const bt_value *value, bt_label control);
/* The rest of a constructor: FILL and FILL_ITEMS. */
BT_MUST_CHECK bt_status bt_construct_field(bt_vm *vm, const bt_instruction *at, bt_table *table, bt_value key,
                                           bt_value value);
BT_MUST_CHECK bt_status bt_construct_items(bt_vm *vm, const bt_instruction *at, bt_table *table,
                                           const bt_value *values);

/* ---- The common writes, in which every label is a literal or one other, and nothing is left to raise. Each
 * does just what bt_assign would, or nothing. The build that tests the rules always takes the long way. ----
 */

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
static inline __attribute__((always_inline)) bool bt_write_is_plain(bt_vm *vm, const bt_instruction *at,
                                                                    const bt_value *reference, bt_label key,
                                                                    bt_label control, bt_label raised,
                                                                    bt_label old, bt_label *value) {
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

static inline __attribute__((always_inline)) bool
bt_cell_assign_quickly(bt_vm *vm, bt_cell *cell, const bt_value *value, bt_label control) {
  if (BT_RULES_ARE_MUTABLE || cell->stamp < vm->sites[cell->site].raised_at) return false;
  if (control && !(bt_alike(cell->value.label, control) && bt_is_at_most(value->label, control)))
    return false;
  bt_value_store(&cell->value, value, value->label | (control & ~2U));
  bt_site_note(vm, cell->site, cell->value.label);
  return true;
}

/* Overwrites a value that is there with one that is not nil. */
static inline __attribute__((always_inline)) bool
bt_table_replace_quickly(bt_vm *vm, const bt_instruction *at, const bt_value *reference, bt_value *slot,
                         const bt_value *value, bt_label key, bt_label control) {
  bt_label label = value->label;
  if (slot->type == BT_NIL || value->type == BT_NIL ||
      !bt_write_is_plain(vm, at, reference, key, control, reference->as.table->floor, slot->label, &label))
    return false;
  bt_value_store(slot, value, label);
  return true;
}

/* Adds a last element to a table that has only a list part, and room in it. */
static inline __attribute__((always_inline)) bool bt_table_append_quickly(bt_vm *vm, const bt_instruction *at,
                                                                          const bt_value *reference,
                                                                          const bt_value *value, bt_label key,
                                                                          bt_label control) {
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

/* ---- iteration.c ---- */

/* The registers of a generic `for`. The position's type says how the loop runs. */
enum { BT_EACH_FUNCTION, BT_EACH_STATE, BT_EACH_KEY, BT_EACH_POSITION, BT_EACH_VARIABLES };
enum { BT_EACH_CALLS = BT_NIL, BT_EACH_ITEMS = BT_FALSE, BT_EACH_PAIRS = BT_TRUE };
void bt_each_start(bt_vm *vm, bt_value *loop);
/* One EACH_NEXT of ipairs or pairs, under vm->control, which it changes. False at the end. */
bool bt_each_next(bt_vm *vm, const bt_instruction *at, bt_value *base);
/* The same, for a turn of ipairs that the control label already covers. False if it is any other. */
static inline __attribute__((always_inline)) bool bt_each_next_quickly(bt_vm *vm, const bt_instruction *at,
                                                                       bt_value *loop, bt_label control) {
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

static inline bt_value *bt_register(bt_value *base, uint16_t offset) {
  return (bt_value *)((char *)base + offset);
}
static inline void bt_locals_raise(const bt_vm *vm, const bt_instruction *at, bt_value *base,
                                   bt_label label) {
  for (uint16_t i = 0; i < at->local_count; i++) {
    bt_value *local = bt_register(base, at->locals[i]);
    if (local->label != label) local->label = bt_label_select(vm->labels, local->label, label);
  }
}
#endif
