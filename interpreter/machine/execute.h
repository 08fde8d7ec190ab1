/* The parts of instructions that the dispatch loop takes inline. Only execute.c includes this. */
#ifndef BT_INTERPRETER_MACHINE_EXECUTE_H
#define BT_INTERPRETER_MACHINE_EXECUTE_H

#include "interpreter/machine/flow.h"

#define BT_INLINE static inline __attribute__((always_inline))

BT_INLINE bt_label computed_from_two(const bt_vm *vm, bt_label a, bt_label b, bt_label control) {
  return bt_label_compute(vm->labels, bt_label_join(vm->labels, a, b), control);
}

/* Of a number that may be of either kind. */
BT_INLINE bool as_float(const bt_value *value, double *out) {
  *out = value->type == BT_FLOAT ? value->as.number : (double)value->as.integer;
  return value->type == BT_FLOAT || value->type == BT_INTEGER;
}

/* The same, if no digits are lost. */
BT_INLINE bool as_exact_float(const bt_value *value, double *out) {
  *out = value->type == BT_FLOAT ? value->as.number : (double)(int32_t)value->as.integer;
  return value->type == BT_FLOAT ||
         (value->type == BT_INTEGER && value->as.integer == (int32_t)value->as.integer);
}

static bool equal_slowly(bt_vm *vm, const bt_value *a, const bt_value *b) {
  if (a->type == BT_STRING) vm->fuel -= a->as.string->length / (4 * BT_BYTES_PER_STEP);
  return bt_values_equal(*a, *b);
}

BT_INLINE bool equal(bt_vm *vm, const bt_value *a, const bt_value *b) {
  if (a->type != b->type) return bt_is_number(*a) && bt_is_number(*b) && equal_slowly(vm, a, b);
  if (bt_has_no_payload(a->type)) return true;
  if (a->type == BT_FLOAT) return a->as.number == b->as.number;
  if (a->as.integer == b->as.integer) return true;
  return a->type == BT_STRING && a->as.string->length > BT_STRING_SHORT && equal_slowly(vm, a, b);
}

/* The field that `at` names, or NULL. It remembers the place, which similar tables share. */
BT_INLINE bt_value *find_field(const bt_table *table, bt_instruction *at) {
  const bt_string *key = at->constant.as.string;
  if (BT_LIKELY(table->layout->keys[at->c] == key)) return &table->fields[at->c];
  if (table->flags & BT_TABLE_DICTIONARY) {
    bt_table_entry *entry = bt_dictionary_find_name(table->dictionary, key);
    return entry && entry->value.type != BT_NIL ? &entry->value : NULL;
  }
  uint32_t place = bt_layout_find(table->layout, key);
  if (place == table->layout->count) return NULL;
  at->c = (uint16_t)place;
  return &table->fields[place];
}

/* The value for an integer or a short string, if it is quickly found; NULL if it is not one of
 * those. */
BT_INLINE bt_value *find_quickly(const bt_table *table, const bt_value *key) {
  bt_value *slot = NULL;
  if (key->type == BT_INTEGER) {
    if (BT_LIKELY((uint64_t)key->as.integer - 1 < table->count))
      slot = &table->items[key->as.integer - 1];
    else if (table->flags & BT_TABLE_DICTIONARY)
      slot = (bt_value *)bt_dictionary_glance(table->dictionary, key->as.integer);
  } else if (table->flags & BT_TABLE_DICTIONARY && bt_is_name(*key)) {
    slot = (bt_value *)bt_dictionary_find_name(table->dictionary, key->as.string);
  }
  return slot && slot->type != BT_NIL ? slot : NULL;
}

BT_INLINE void read_field(bt_vm *vm, bt_instruction *at, bt_table *table, bt_label reference, bt_value *out) {
  bt_table_catch_up(vm, table);
  bt_table_read(vm, table, find_field(table, at), reference, BT_LITERAL, out);
}

/* A table of the constructor's values, as its items or its fields. */
BT_INLINE bt_table *construct(bt_vm *vm, const bt_instruction *at, const bt_value *values, size_t room,
                              bt_label control) {
  bt_table *table = bt_table_make(vm, (uint16_t)at->site, control, room);
  if (BT_UNLIKELY(!table)) return NULL;
  for (uint16_t i = 0; i < at->c; i++) bt_value_copy(&bt_table_room(table)[i], &values[i]);
  for (uint32_t unsure = BT_RULE(CONSTRUCTOR_PRESENCE, at->may_be_nil); unsure; unsure &= unsure - 1)
    bt_table_may_get_nil(vm, table, values[__builtin_ctz(unsure)].label, at->operation == BT_OP_RECORD);
  return table;
}

static void drop_trailing_nils(const bt_vm *vm, bt_table *list) {
  for (uint32_t i = 0; i < list->count; i++)
    if (list->items[i].type == BT_NIL)
      list->absent = bt_label_join(vm->labels, list->absent, list->items[i].label);
  bt_table_trim(list);
}

/* Gives `count` values to a caller that wants `wanted`. `rest` is the label of their number. */
BT_INLINE void deliver(bt_vm *vm, bt_value *to, const bt_value *from, size_t count, uint16_t wanted,
                       bt_label selector, bt_label rest) {
  rest = BT_RULE(RESULT_COUNT, bt_select(vm, rest, selector));
  if (wanted == BT_OPEN) {
    vm->top = to + count;
    vm->rest = rest;
  } else if (count > wanted) {
    count = wanted;
  }
  for (size_t i = 0; i < count; i++) bt_value_store(&to[i], &from[i], bt_select(vm, from[i].label, selector));
  for (size_t i = count; wanted != BT_OPEN && i < wanted; i++) {
    to[i].type = BT_NIL;
    to[i].label = rest;
  }
}

/* Moves a variadic function and its named parameters above the other arguments, and gives its new base. */
static bt_value *set_varargs_aside(bt_frame *frame, bt_value *function, size_t count, bt_label rest) {
  size_t named = function->as.closure->prototype->parameter_count;
  frame->vararg_count = count > named ? (uint32_t)(count - named) : 0;
  frame->vararg_label = rest;
  if (count <= named) return function;
  for (size_t i = 0; i <= named; i++) bt_value_copy(&function[1 + count + i], &function[i]);
  return function + 1 + count;
}

static bt_value *frame_end(bt_value *base, bt_value *at_least) {
  bt_value *end = base + base->as.closure->prototype->frame_size;
  return end > at_least ? end : at_least;
}
#endif
