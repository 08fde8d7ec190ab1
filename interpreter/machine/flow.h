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
static inline bool bt_alike(const bt_vm *vm, bt_label a, bt_label b) {
  return bt_select(vm, BT_LITERAL, a) == bt_select(vm, BT_LITERAL, b);
}

/* ---- raise.c ---- */

void bt_table_raise(bt_vm *vm, bt_table *table, const bt_change *change, bt_label label);
/* Decides whether a list that may be changed under `label` can still be gone through by turns. */
void bt_table_expect(const bt_vm *vm, bt_table *table, const bt_change *change, bt_label label);
void bt_channel_raise(bt_vm *vm, bt_channel *channel, bt_label label);
static inline void bt_channels_raise(bt_vm *vm, bt_channels channels, bt_label label) {
  for (uint32_t i = 0; i < channels.count; i++) {
    bt_channel *channel = channels.items[i];
    const bt_site *site = &vm->sites[channel->site];
    if (!bt_alike(vm, site->settled, label) || !(site->settled_channels & channel->bit))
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
  if (!bt_alike(vm, vm->sites[site].settled, label)) vm->sites[site].settled_channels = 0;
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
/* Indexing. `slot` is where the key was found, or NULL. `out` may be the reference's or the key's place. */
static inline __attribute__((always_inline)) void bt_table_read(const bt_vm *vm, const bt_table *table,
                                                                const bt_value *slot, bt_label reference,
                                                                bt_label key, bt_value *out) {
  bt_label own = slot ? slot->label : BT_RULE(READ_ABSENT, table->absent);
  bt_label label = bt_table_label(vm, table, own, BT_RULE(READ_REFERENCE, reference));
  label = bt_select(vm, label, BT_RULE(READ_KEY, key));
  if (BT_LIKELY(slot))
    bt_value_store(out, slot, label);
  else
    *out = bt_nil(label);
}
/* Storing a value that could be nil decides whether its key is there. A nil would also pass its label to what
 * is absent, unless it has a field of its own, as one does whose key the plan `named` in a record. */
static inline void bt_table_may_get_nil(const bt_vm *vm, bt_table *table, bt_label value, bool named) {
  table->shape = bt_select(vm, table->shape, value);
  if (!named || table->count > 0 || table->flags & BT_TABLE_DICTIONARY)
    table->absent = bt_select(vm, table->absent, value);
}
static inline bt_label bt_table_shape(const bt_vm *vm, bt_value table) {
  return bt_select(vm, BT_RULE(READ_SHAPE, table.as.table->shape), BT_RULE(SHAPE_REFERENCE, table.label));
}

/* Once a list may have changed, where an element is depends on the shape. */
static inline void bt_table_unitemize(const bt_vm *vm, bt_table *table) {
  if (BT_LIKELY(!(table->flags & BT_TABLE_BY_TURNS))) return;
  table->flags &= ~BT_TABLE_BY_TURNS;
  table->floor = bt_select(vm, table->floor, table->shape);
}
/* In a gathered list it always does. */
static inline void bt_table_hide_positions(const bt_vm *vm, bt_table *table) {
  if (table->flags & BT_TABLE_GATHERED)
    table->floor = bt_select(vm, table->floor, BT_RULE(GATHERED_POSITION, table->shape));
}
/* The backstop: what is changed under `control` must have been raised by it, or made under it. */
static inline bool bt_may_change(const bt_vm *vm, bt_label old, bt_label birth, bt_label control) {
  return !BT_RULE_HOLDS(BACKSTOP) || bt_covers(vm, bt_select(vm, old, birth), control);
}
BT_MUST_CHECK bt_status bt_flow_stop(const bt_vm *vm);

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

/* ---- turns.c. These work on vm->control. ---- */

/* The element at `slot`, with the label of its turn: one that says nothing of the other elements. */
bt_value bt_own_element(const bt_vm *vm, bt_value list, const bt_value *slot);
/* The label of whether the list is empty: the shape's, but whoever may read an element knows that it is not.
 */
BT_MUST_CHECK bt_status bt_table_emptiness(bt_vm *vm, bt_value list, bt_label *out);
/* Joins `label` into the control of the loop `at`, and raises what the loop could write. */
void bt_loop_enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_label label);
/* Starts a turn afresh under `own`, once all that earlier turns could have written has the shape's label.
 * False if that includes the list itself: the turn then runs under the shape's label too. */
bool bt_turn_enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value list, bt_label own);
void bt_range_turn(bt_vm *vm, const bt_instruction *at, bt_value *base);
/* bt_turn_enter for a loop with BT_FLAG_ANNOTATES. Until the focus ends, what would raise every element
 * raises only this one. The loop's key holds the number of their site. */
bool bt_focus_enter(bt_vm *vm, const bt_instruction *at, bt_value *base, bt_value element);
void bt_focus_between_turns(bt_vm *vm, const bt_value *loop);
void bt_focus_end(bt_vm *vm, bt_value *loop);

/* ---- iteration.c ---- */

/* How a generic `for` runs, kept as the type of its position. */
enum { BT_EACH_CALLS = BT_NIL, BT_EACH_ITEMS = BT_FALSE, BT_EACH_PAIRS = BT_TRUE };
void bt_each_start(bt_vm *vm, bt_value *loop);
/* One EACH_NEXT of ipairs or pairs, under vm->control, which it changes. False at the end. */
bool bt_each_next(bt_vm *vm, const bt_instruction *at, bt_value *base);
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
