/* How a table keeps its keys and their order. */
#include "interpreter/core/state.h"

/* Layouts are never freed, so data with ever new keys must not make them without end. */
#define MOST_LAYOUTS 2048
#define MOST_CHILDREN 200
#define LEAST_ROOM 4
/* A list part of this size is worth moving, into the dictionary when it is mostly gaps or out of it. */
#define WORTH_MOVING 64

const bt_layout *bt_layout_extend(bt_vm *vm, const bt_layout *layout, bt_string *key) {
  for (const bt_layout *child = layout->child; child; child = child->sibling)
    if (child->keys[layout->count] == key) return child;
  if (layout->count == BT_LAYOUT_FIELDS || layout->child_count == MOST_CHILDREN ||
      vm->layout_count == MOST_LAYOUTS)
    return NULL;
  bt_layout *parent = (bt_layout *)layout, *child = bt_vm_resize(vm, NULL, 0, sizeof *child);
  if (!child) return NULL;
  *child = (bt_layout){.count = parent->count + 1, .sibling = parent->child, .next = vm->layouts};
  memcpy((void *)child->keys, (const void *)parent->keys, sizeof child->keys);
  child->keys[parent->count] = key;
  parent->child_count++;
  vm->layout_count++;
  return vm->layouts = parent->child = child;
}

void bt_layouts_free(bt_vm *vm) {
  while (vm->layouts) {
    bt_layout *layout = vm->layouts;
    vm->layouts = layout->next;
    bt_heap_free(vm->options.heap, layout, sizeof *layout);
  }
}

static void release_items(bt_vm *vm, bt_table *table) {
  if (table->flags & BT_TABLE_OWNS_ITEMS)
    bt_heap_free(vm->options.heap, table->items, table->capacity * sizeof(bt_value));
  table->flags &= ~BT_TABLE_OWNS_ITEMS;
  table->count = table->capacity = 0;
}

static void release_fields(bt_vm *vm, bt_table *table) {
  if (table->flags & BT_TABLE_OWNS_FIELDS)
    bt_heap_free(vm->options.heap, table->fields, table->field_capacity * sizeof(bt_value));
  table->flags &= ~BT_TABLE_OWNS_FIELDS;
}

void bt_table_release(bt_vm *vm, bt_table *table) {
  release_items(vm, table);
  release_fields(vm, table);
  if (table->flags & BT_TABLE_DICTIONARY) bt_dictionary_free(vm, table->dictionary);
}

bt_value bt_key_normal(bt_value key) {
  int64_t whole;
  return key.type == BT_FLOAT && bt_float_is_integer(key.as.number, &whole) ? bt_integer(whole, key.label)
                                                                            : key;
}

bt_value *bt_table_find(bt_vm *vm, const bt_table *table, bt_value key) {
  if (key.type == BT_INTEGER && (uint64_t)key.as.integer - 1 < table->count &&
      table->items[key.as.integer - 1].type != BT_NIL)
    return &table->items[key.as.integer - 1];
  if (table->flags & BT_TABLE_DICTIONARY) {
    if (key.type == BT_NIL) return NULL;
    bt_table_entry *entry = bt_is_name(key) ? bt_dictionary_find_name(table->dictionary, key.as.string)
                                            : bt_dictionary_find(vm, table->dictionary, key);
    return entry && entry->value.type != BT_NIL ? &entry->value : NULL;
  }
  if (key.type != BT_STRING) return NULL;
  uint32_t place = bt_layout_find(table->layout, key.as.string);
  return place < table->layout->count ? &table->fields[place] : NULL;
}

static uint32_t items_at(const bt_table *table) {
  return table->flags & BT_TABLE_DICTIONARY ? table->dictionary->items_at : table->items_at;
}

/* Moves `count` values to a block of the table's own, with room for `capacity`. */
static bt_value *grow(bt_vm *vm, bt_value *values, bool owned, size_t count, size_t capacity) {
  if (owned) return bt_vm_resize(vm, values, count * sizeof *values, capacity * sizeof *values);
  bt_value *grown = bt_vm_resize(vm, NULL, 0, capacity * sizeof *values);
  if (grown && count) memcpy(grown, values, count * sizeof *values);
  return grown;
}

static bool grow_items(bt_vm *vm, bt_table *table, size_t capacity) {
  if (capacity > INT32_MAX) return false;
  bt_value *items = grow(vm, table->items, table->flags & BT_TABLE_OWNS_ITEMS, table->capacity, capacity);
  if (!items) return false;
  table->items = items;
  table->capacity = (uint32_t)capacity;
  table->flags |= BT_TABLE_OWNS_ITEMS;
  return true;
}

static size_t next_capacity(size_t capacity) { return capacity < LEAST_ROOM ? LEAST_ROOM : capacity * 2; }

static bool become_dictionary(bt_vm *vm, bt_table *table) {
  if (table->flags & BT_TABLE_DICTIONARY) return true;
  bt_dictionary *dictionary = bt_dictionary_new(vm, table->layout->count + 1);
  if (!dictionary) return false;
  for (uint32_t i = 0; i < table->layout->count; i++) {
    const bt_value *field = &table->fields[i];
    if (field->type == BT_NIL) {
      table->absent = bt_label_join(vm->labels, table->absent, field->label);
      continue;
    }
    bt_value_copy(
        &bt_dictionary_add(vm, dictionary, bt_string_value(table->layout->keys[i], table->shape))->value,
        field);
    if (i < table->items_at) dictionary->items_at++;
  }
  release_fields(vm, table);
  table->flags |= BT_TABLE_DICTIONARY;
  table->layout = vm->empty_layout;
  table->dictionary = dictionary;
  return true;
}

bool bt_table_can_push(const bt_table *table) {
  return table->count == 0 || items_at(table) == bt_table_field_count(table);
}

bt_value *bt_table_push(bt_vm *vm, bt_table *table) {
  if (table->count == table->capacity && !grow_items(vm, table, next_capacity(table->capacity))) return NULL;
  if (table->flags & BT_TABLE_DICTIONARY)
    table->dictionary->items_at = table->dictionary->used;
  else
    table->items_at = (uint8_t)table->layout->count;
  table->items[table->count] = bt_nil(BT_LITERAL);
  return &table->items[table->count++];
}

void bt_table_trim(bt_table *table) {
  while (table->count && table->items[table->count - 1].type == BT_NIL) table->count--;
}

static bool is_mostly_gaps(const bt_table *table) {
  uint32_t present = 0;
  for (uint32_t i = 0; i < table->count && present <= table->count / 4; i++)
    if (table->items[i].type != BT_NIL) present++;
  return present <= table->count / 4;
}

/* For a queue whose head has moved on. The items are last in the order, and stay so. */
static bool move_items_to_dictionary(bt_vm *vm, bt_table *table) {
  if (!become_dictionary(vm, table)) return false;
  for (uint32_t i = 0; i < table->count; i++) {
    if (table->items[i].type == BT_NIL) continue;
    bt_table_entry *entry = bt_dictionary_add(vm, table->dictionary, bt_integer(i + 1, BT_UNTRUSTED));
    if (!entry) return false;
    bt_value_copy(&entry->value, &table->items[i]);
    table->items[i].type = BT_NIL;
  }
  release_items(vm, table);
  return true;
}

/* For a list that did not start at 1: if its keys so far lead up to `next`, they become the list part. */
static void move_run_to_items(bt_vm *vm, bt_table *table, int64_t next) {
  bt_dictionary *dictionary = table->dictionary;
  uint32_t start = dictionary->used;
  for (int64_t wanted = next - 1; start > 0 && wanted > 0; start--, wanted--) {
    const bt_table_entry *entry = &dictionary->entries[start - 1];
    if (entry->value.key_type != BT_INTEGER || entry->key.integer != wanted || entry->value.type == BT_NIL)
      break;
  }
  int64_t run = dictionary->used - start;
  if (run < WORTH_MOVING / 2 || next > 2 * run) return;
  if (table->capacity < next && !grow_items(vm, table, (size_t)next)) return;
  table->count = (uint32_t)next - 1;
  memset(table->items, 0, table->count * sizeof(bt_value));
  for (uint32_t i = start; i < dictionary->used; i++)
    bt_value_copy(&table->items[dictionary->entries[i].key.integer - 1], &dictionary->entries[i].value);
  bt_dictionary_truncate(vm, dictionary, start);
  dictionary->items_at = start;
}

static bool joins_items(bt_vm *vm, bt_table *table, int64_t index) {
  if (table->flags & BT_TABLE_DICTIONARY && table->count == 0 && index > 0 &&
      table->dictionary->used == table->dictionary->capacity)
    move_run_to_items(vm, table, index);
  if (index != table->count + 1LL || !bt_table_can_push(table)) return false;
  if (table->count < table->capacity || table->count < WORTH_MOVING || !is_mostly_gaps(table)) return true;
  return !move_items_to_dictionary(vm, table) && bt_table_can_push(table);
}

bt_value *bt_table_reserve(bt_vm *vm, bt_table *table, bt_string *key) {
  if (table->flags & BT_TABLE_DICTIONARY) return NULL;
  uint32_t count = table->layout->count;
  const bt_layout *extended = bt_layout_extend(vm, table->layout, key);
  if (!extended) return NULL;
  if (count == table->field_capacity) {
    size_t capacity = next_capacity(count);
    bt_value *fields = grow(vm, table->fields, table->flags & BT_TABLE_OWNS_FIELDS, count, capacity);
    if (!fields) return NULL;
    table->fields = fields;
    table->field_capacity = (uint8_t)capacity;
    table->flags |= BT_TABLE_OWNS_FIELDS;
  }
  table->layout = extended;
  table->fields[count] = bt_nil(table->absent);
  return &table->fields[count];
}

static bt_value *move_field_last(bt_vm *vm, bt_table *table, uint32_t place) {
  const bt_layout *old = table->layout, *moved = old;
  uint32_t last = old->count - 1;
  if (place != last) {
    moved = vm->empty_layout;
    for (uint32_t i = 0; i <= last && moved; i++)
      if (i != place) moved = bt_layout_extend(vm, moved, old->keys[i]);
    if (moved) moved = bt_layout_extend(vm, moved, old->keys[place]);
    if (!moved) return NULL;
    memmove(&table->fields[place], &table->fields[place + 1], (last - place) * sizeof(bt_value));
  }
  table->layout = moved;
  if (place < table->items_at) table->items_at--;
  table->fields[last] = bt_nil(BT_LITERAL);
  return &table->fields[last];
}

bt_value *bt_table_insert(bt_vm *vm, bt_table *table, bt_value key, bool named) {
  /* The list part cannot keep a key's trust, so a chosen one stays out of it. */
  if (key.type == BT_INTEGER && bt_label_trust(key.label) != BT_CHOSEN &&
      joins_items(vm, table, key.as.integer))
    return bt_table_push(vm, table);
  if (bt_is_name(key) && !(table->flags & BT_TABLE_DICTIONARY)) {
    uint32_t place = bt_layout_find(table->layout, key.as.string);
    bt_value *slot = NULL;
    if (place < table->layout->count)
      slot = move_field_last(vm, table, place);
    else if (named)
      slot = bt_table_reserve(vm, table, key.as.string);
    if (slot) return slot;
  }
  bt_table_entry *entry = become_dictionary(vm, table) ? bt_dictionary_add(vm, table->dictionary, key) : NULL;
  return entry ? &entry->value : NULL;
}

void bt_table_remove(bt_vm *vm, bt_table *table, bt_value *slot, bt_label label) {
  bool in_layout = slot && ((uintptr_t)slot - (uintptr_t)table->fields) / sizeof *slot < table->layout->count;
  if (!in_layout) table->absent = bt_label_join(vm->labels, table->absent, label);
  if (!slot) return;
  slot->type = BT_NIL;
  slot->label = label;
  bt_table_trim(table);
}

static bool has_index(bt_vm *vm, const bt_table *table, int64_t index) {
  return bt_table_find(vm, table, bt_integer(index, BT_LITERAL)) != NULL;
}

int64_t bt_table_border(bt_vm *vm, const bt_table *table) {
  int64_t present = table->count, absent = present + 1;
  if (!(table->flags & BT_TABLE_DICTIONARY) || !table->dictionary->has_integers) return present;
  for (; has_index(vm, table, absent); absent *= 2) {
    present = absent;
    if (absent > table->count + (int64_t)table->dictionary->used) {
      for (present = table->count; has_index(vm, table, present + 1); present++) vm->fuel--;
      return present;
    }
  }
  while (absent - present > 1) {
    int64_t middle = present + (absent - present) / 2;
    if (has_index(vm, table, middle))
      present = middle;
    else
      absent = middle;
  }
  return present;
}

bt_value *bt_table_next(bt_vm *vm, const bt_table *table, bt_cursor_in_table *cursor, bt_value *key) {
  uint32_t field_count = bt_table_field_count(table);
  for (;; vm->fuel--) {
    bt_value *value;
    if (cursor->items < table->count && cursor->fields >= items_at(table)) {
      value = &table->items[cursor->items++];
      *key = bt_integer(cursor->items, BT_UNTRUSTED);
    } else if (cursor->fields >= field_count) {
      return NULL;
    } else if (table->flags & BT_TABLE_DICTIONARY) {
      bt_table_entry *entry = &table->dictionary->entries[cursor->fields++];
      value = &entry->value;
      *key = bt_entry_key(entry);
    } else {
      value = &table->fields[cursor->fields];
      *key = bt_string_value(table->layout->keys[cursor->fields++], BT_UNTRUSTED);
    }
    if (value->type != BT_NIL) return value;
  }
}

bool bt_table_seek(bt_vm *vm, const bt_table *table, bt_value key, bt_cursor_in_table *cursor) {
  bool listed = key.type == BT_INTEGER && (uint64_t)key.as.integer - 1 < table->capacity;
  uint32_t place = bt_table_field_count(table);
  if (listed && key.as.integer <= table->count && table->items[key.as.integer - 1].type != BT_NIL) {
    /* It is an item, whatever the dictionary once held. */
  } else if (table->flags & BT_TABLE_DICTIONARY) {
    const bt_table_entry *entry = bt_dictionary_find(vm, table->dictionary, key);
    if (entry) place = (uint32_t)(entry - table->dictionary->entries);
  } else if (key.type == BT_STRING) {
    place = bt_layout_find(table->layout, key.as.string);
  }
  if (place < bt_table_field_count(table))
    *cursor = (bt_cursor_in_table){place + 1, place < items_at(table) ? 0 : UINT32_MAX};
  else if (listed)
    *cursor = (bt_cursor_in_table){items_at(table), (uint32_t)key.as.integer};
  return listed || place < bt_table_field_count(table);
}
