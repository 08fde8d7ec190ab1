/* Reading and writing tables and shared variables, with labels. */
#include "interpreter/machine/flow.h"
#include <math.h>

/* A table of up to this many values gives up its floor when one is overwritten, so that the new value can
 * have a lower label than the rest. For a larger one that would not take constant time. */
#define SMALL_TABLE 32

typedef struct {
  bt_label control;
  bt_label selector; /* of the reference and the key, which the caller has raised by */
  bool named;        /* the plan wrote the key */
  bool positional;   /* the key is only a place in a list */
} writer;

static const bt_change any_change = {.kind = BT_CHANGE_ANY}, append_change = {.kind = BT_CHANGE_APPEND},
                       tail_change = {.kind = BT_CHANGE_APPEND, .removes = true},
                       order_change = {.kind = BT_CHANGE_ORDER};

bt_value bt_table_get(bt_vm *vm, bt_value table, bt_value key) {
  bt_table *from = table.as.table;
  bt_table_catch_up(vm, from);
  const bt_value *slot = bt_table_find(vm, from, key.type == BT_FLOAT ? bt_key_normal(key) : key);
  bt_value found;
  bt_table_read(vm, from, slot, table.label, key.label, &found);
  return found;
}

bt_value bt_table_look_up(bt_vm *vm, bt_value table, bt_value key) {
  bt_value found = bt_table_get(vm, table, key);
  if (found.type == BT_NIL && bt_label_trust(key.label) == BT_UNTRUSTED)
    found.label = bt_label_lowered(found.label, BT_UNTRUSTED);
  return found;
}

int64_t bt_table_length(bt_vm *vm, bt_value table, bt_label *shape) {
  bt_table_catch_up(vm, table.as.table);
  *shape = bt_table_shape(vm, table);
  return bt_table_border(vm, table.as.table);
}

bt_status bt_index(bt_vm *vm, const bt_instruction *at, const bt_value *object, const bt_value *key,
                   bt_value *out) {
  if (object->type != BT_TABLE && object->type != BT_STRING)
    return bt_type_fault(vm, at, "index", *object, 0);
  bt_table *table = object->type == BT_TABLE ? object->as.table : vm->string_library;
  bt_value found = bt_table_look_up(vm, bt_table_value(table, object->label), *key);
  bt_value_copy(out, &found);
  return BT_OK;
}

bt_status bt_flow_stop(const bt_vm *vm) {
  BT_TRY(bt_labels_check(vm->labels)); /* With no room for labels, the real cause is the memory limit. */
  return bt_fail(BT_FLOW, "this writes, under a labelled condition, to something that was not raised for it");
}

/* A value leaves the region when it is stored, unless into something that was made there and not raised
 * since. */
static inline bt_label as_stored(const bt_vm *vm, bt_label value, bt_label old, bt_label birth,
                                 bt_label control) {
  if (birth != BT_LITERAL && bt_covers(vm, birth, control) && !bt_covers(vm, old, control)) return value;
  return bt_select(vm, value, BT_RULE(WRITE_CONTROL, control));
}

bt_status bt_cell_assign(bt_vm *vm, bt_cell *cell, const bt_value *value, bt_label control) {
  bt_cell_catch_up(vm, cell);
  if (!bt_may_change(vm, cell->value.label, cell->birth, control)) return bt_flow_stop(vm);
  bt_value_store(&cell->value, value, as_stored(vm, value->label, cell->value.label, cell->birth, control));
  bt_site_note(vm, cell->site, cell->value.label);
  return BT_OK;
}

static void give_up_floor(bt_vm *vm, bt_table *table) {
  uint32_t field_count = bt_table_field_count(table);
  if (table->count + (size_t)field_count > SMALL_TABLE) return;
  for (uint32_t i = 0; i < table->count; i++)
    table->items[i].label = bt_select(vm, table->items[i].label, table->floor);
  for (uint32_t i = 0; i < field_count; i++) {
    bt_value *field = bt_table_field(table, i);
    field->label = bt_select(vm, field->label, table->floor);
  }
  table->absent = bt_select(vm, table->absent, table->floor);
  table->floor = BT_LITERAL;
}

/* Stores a value whose label is final. `slot` is where the key was found. */
static inline bt_status put(bt_vm *vm, bt_table *table, bt_value *slot, bt_value key, bt_value value,
                            writer by) {
  if (value.type == BT_NIL) {
    if (!slot && by.named && value.label != table->absent && table->count == 0)
      slot = bt_table_reserve(vm, table, key.as.string);
    bt_table_remove(vm, table, slot, value.label);
    return BT_OK;
  }
  if (!slot || slot->type == BT_NIL) {
    if (by.positional) key.label = BT_UNTRUSTED; /* see bt_table_next */
    if (!(slot = bt_table_insert(vm, table, key, by.named))) return bt_vm_out_of_memory(vm);
    if (!by.positional)
      table->shape = bt_label_join(vm->labels, table->shape, BT_RULE(KEY_IN_SHAPE, key.label));
  }
  bt_value_copy(slot, &value);
  return BT_OK;
}

static bt_status store(bt_vm *vm, bt_table *table, bt_value key, bt_value value, writer by) {
  bt_value *slot = bt_table_find(vm, table, key);
  value.label = bt_select(vm, value.label, BT_RULE(WRITE_SELECTOR, by.selector));
  if (by.control != BT_LITERAL) {
    bt_label old = bt_select(vm, slot ? slot->label : table->absent, table->floor);
    bool reshapes = (!slot || slot->type == BT_NIL) != (value.type == BT_NIL);
    if (!bt_may_change(vm, old, table->birth, by.control) ||
        (reshapes && !bt_may_change(vm, table->shape, table->birth, by.control)))
      return bt_flow_stop(vm);
    value.label = as_stored(vm, value.label, old, table->birth, by.control);
  }
  if (!(table->flags & BT_TABLE_GATHERED) && !bt_covers(vm, value.label, table->floor))
    give_up_floor(vm, table);
  bt_table_hide_positions(vm, table);
  bt_site_note(vm, table->site, value.label);
  return put(vm, table, slot, key, value, by);
}

static bt_status check_key(bt_value *key) {
  if (key->type == BT_NIL) return bt_fail(BT_RUNTIME, "table index is nil");
  if (key->type != BT_FLOAT) return BT_OK;
  if (isnan(key->as.number)) return bt_fail(BT_RUNTIME, "table index is NaN");
  *key = bt_key_normal(*key);
  return BT_OK;
}

/* For the value of the instruction `at`, unless the plan's text shows that it is never nil. */
static inline void note_presence(bt_vm *vm, bt_table *table, const bt_instruction *at, bt_label value,
                                 bool named) {
  if (!(at->flags & BT_FLAG_PRESENT)) bt_table_may_get_nil(vm, table, BT_RULE(WRITE_PRESENCE, value), named);
}

/* In another run the reference may be to another table, and `by` may choose another of its fields. */
static inline void prepare(bt_vm *vm, const bt_instruction *at, bt_value table, const bt_change *change,
                           bt_label by) {
  if (BT_RULE(WRITE_THROUGH_REFERENCE, table.label) != BT_LITERAL)
    bt_region_raise_candidates(vm, at->region, table.label);
  bt_table_catch_up(vm, table.as.table);
  bt_table_expect(vm, table.as.table, change, BT_LITERAL);
  if (BT_RULE(WRITE_THROUGH_KEY, by) != BT_LITERAL) bt_table_raise(vm, table.as.table, change, by);
}

bt_status bt_assign(bt_vm *vm, const bt_instruction *at, const bt_value *object, const bt_value *key,
                    const bt_value *value, bt_label control) {
  if (object->type != BT_TABLE) return bt_type_fault(vm, at, "index", *object, 0);
  bt_value normal = *key;
  BT_TRY(check_key(&normal));
  writer by = {control, bt_select(vm, object->label, key->label), at->operation == BT_OP_SET_FIELD,
               at->flags & BT_FLAG_APPENDS};
  prepare(vm, at, *object, by.positional ? &append_change : &any_change, key->label);
  if (object->as.table->flags & BT_TABLE_GATHERED) by.selector = object->label;
  note_presence(vm, object->as.table, at, value->label, by.named);
  return store(vm, object->as.table, normal, *value, by);
}

/* ---- For constructors ---- */

bt_status bt_table_fill(bt_vm *vm, bt_table *table, bt_value key, bt_value value) {
  BT_TRY(check_key(&key));
  if (key.type == BT_INTEGER && key.as.integer == table->count + 1LL && value.type != BT_NIL &&
      !bt_table_field_count(table)) {
    bt_value *slot = bt_table_push(vm, table);
    if (!slot) return bt_vm_out_of_memory(vm);
    bt_value_copy(slot, &value);
    return BT_OK;
  }
  return put(
      vm, table, bt_table_find(vm, table, key), key, value,
      (writer){.named = bt_is_name(key) && key.label == BT_LITERAL, .positional = key.type == BT_INTEGER});
}

/* The values of a constructor may call code that raises its site. */
bt_status bt_construct_field(bt_vm *vm, const bt_instruction *at, bt_table *table, bt_value key,
                             bt_value value) {
  bt_table_catch_up(vm, table);
  bt_table_unitemize(vm, table);
  if (BT_RULE(CONSTRUCTOR_KEY, key.label) != BT_LITERAL) bt_table_raise(vm, table, &any_change, key.label);
  bool named = bt_is_name(key) && key.label == BT_LITERAL;
  note_presence(vm, table, at, value.label, named);
  bt_site_note(vm, table->site, value.label);
  BT_TRY(check_key(&key));
  /* Lua stores positional items last, so they win. */
  if (key.type == BT_INTEGER && key.as.integer > 0 && key.as.integer < at->constant.as.integer) return BT_OK;
  return put(vm, table, bt_table_find(vm, table, key), key, value, (writer){.named = named});
}

bt_status bt_construct_items(bt_vm *vm, const bt_instruction *at, bt_table *table, const bt_value *values) {
  size_t count = at->c == BT_OPEN ? (size_t)(vm->top - values) : at->c;
  bt_table_catch_up(vm, table);
  bt_table_unitemize(vm, table);
  bt_site_note(vm, table->site, BT_LITERAL);
  if (at->c == BT_OPEN && BT_RULE(CONSTRUCTOR_REST, vm->rest) != BT_LITERAL)
    bt_table_raise(vm, table, bt_table_field_count(table) ? &any_change : &tail_change, vm->rest);
  for (size_t i = 0; i < count; i++) {
    bt_value key = bt_integer(at->constant.as.integer + (int64_t)i, BT_LITERAL);
    note_presence(vm, table, at, values[i].label, false);
    if (key.as.integer != table->count + 1LL || !bt_table_can_push(table) || bt_table_find(vm, table, key)) {
      BT_TRY(bt_table_fill(vm, table, key, values[i]));
      continue;
    }
    bt_value *slot = bt_table_push(vm, table);
    if (!slot) return bt_vm_out_of_memory(vm);
    bt_value_copy(slot, &values[i]);
    if (slot->type == BT_NIL) table->absent = bt_label_join(vm->labels, table->absent, slot->label);
  }
  if (at->flags & BT_FLAG_LAST) bt_table_trim(table);
  return bt_vm_charge(vm, count);
}

/* ---- For natives ---- */

bt_status bt_table_new(bt_call *call, bt_label shape, bt_table **out) {
  if (!(*out = bt_table_make(call->vm, (uint16_t)call->instruction->site, call->control, 0)))
    return bt_vm_out_of_memory(call->vm);
  (*out)->shape = (*out)->absent = shape;
  return BT_OK;
}

bt_status bt_table_will_change(bt_call *call, bt_value table, bt_label by, bool reshapes) {
  prepare(call->vm, call->instruction, table, reshapes ? &any_change : &order_change, by);
  call->changed_by = bt_select(call->vm, table.label, by);
  return BT_OK;
}

bt_status bt_table_mark_record(bt_call *call, bt_value table) {
  bt_vm *vm = call->vm;
  bt_table *marked = table.as.table;
  BT_TRY(bt_table_will_change(call, table, BT_LITERAL, true));
  bt_table_catch_up(vm, marked);
  if (!bt_may_change(vm, marked->shape, marked->birth, call->control)) return bt_flow_stop(vm);
  marked->shape = bt_select(vm, marked->shape, call->control);
  marked->flags |= BT_TABLE_RECORD;
  return BT_OK;
}

bt_status bt_table_change(bt_call *call, bt_value table, int64_t index, bt_value value) {
  bt_table_catch_up(call->vm, table.as.table);
  return store(call->vm, table.as.table, bt_integer(index, BT_LITERAL), value,
               (writer){.control = call->control, .selector = call->changed_by, .positional = true});
}

bt_status bt_table_set(bt_call *call, bt_value table, bt_value key, bt_value value) {
  bt_vm *vm = call->vm;
  BT_TRY(check_key(&key));
  prepare(vm, call->instruction, table, &any_change, key.label);
  bt_table_may_get_nil(vm, table.as.table, value.label, false);
  return store(vm, table.as.table, key, value,
               (writer){.control = call->control, .selector = bt_select(vm, table.label, key.label)});
}

bt_status bt_table_append(bt_call *call, bt_value table, bt_value value) {
  bt_vm *vm = call->vm;
  bt_table *list = table.as.table;
  bt_label shape;
  int64_t length = bt_table_length(vm, table, &shape);
  prepare(vm, call->instruction, table, &append_change, shape);
  if (call->nested) bt_table_may_get_nil(vm, list, value.label, false);
  note_presence(vm, list, call->instruction, value.label, false);
  bt_label selector = list->flags & BT_TABLE_GATHERED ? table.label : shape;
  return store(vm, list, bt_integer(length + 1, BT_LITERAL), value,
               (writer){.control = call->control, .selector = selector, .positional = true});
}
