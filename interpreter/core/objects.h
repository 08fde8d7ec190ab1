/* Tables, cells and closures, and how they are stored.
 *
 * A table has a list part, for keys 1 to `count`, and fields. Fields whose names the plan wrote, and those of
 * JSON records, lie in the order of a *layout* that similar tables share; any other key turns the fields into
 * a dictionary. Both keep the order of insertion. The list part lies after the first `items_at` fields in
 * that order, so an integer key that would break the order goes in the dictionary.
 *
 * Nothing declared here reads or changes a label, except to keep that of a nil which it drops. */
#ifndef BT_INTERPRETER_CORE_OBJECTS_H
#define BT_INTERPRETER_CORE_OBJECTS_H

#include "interpreter/core/bytecode.h"

#define BT_LAYOUT_FIELDS 32 /* in one layout, which is searched one key at a time */

#define BT_TABLE_MOST_ROOM 12 /* values kept in the same block as a table that is read from JSON */

struct bt_layout {
  uint32_t count, child_count;
  bt_layout *child, *sibling, *next;
  bt_string *keys[BT_LAYOUT_FIELDS]; /* NULL past the count */
};

typedef struct {
  bt_value value; /* nil once removed; with the key's type and trust */
  bt_payload key;
} bt_table_entry;

typedef struct {
  uint32_t used, capacity, items_at;
  bool has_integers;
  uint8_t shift; /* leaves as many bits of a word as the index needs */
  uint64_t salt;
  uint32_t *index; /* twice the capacity: an entry's number from 1, or 0 */
  bt_table_entry *entries;
} bt_dictionary;

enum {
  BT_TABLE_DICTIONARY = 1,
  BT_TABLE_OWNS_ITEMS = 2, /* and not the room after the table itself */
  BT_TABLE_OWNS_FIELDS = 4,
  BT_TABLE_RECORD = 8,    /* was a JSON object, so is one even when empty */
  BT_TABLE_ITEMIZED = 16, /* a tool's list, unmodified, whose elements have readers of their own */
  /* A list that was blank, and has only been appended to under private labels. Each element has just the
   * label under which it was appended, and the floor has the shape's, for where the elements are. */
  BT_TABLE_GATHERED = 32,
  BT_TABLE_BY_TURNS = BT_TABLE_ITEMIZED | BT_TABLE_GATHERED,
};

struct bt_table {
  bt_object object;
  uint8_t flags, field_capacity;
  uint16_t site;
  uint8_t items_at;
  bt_label shape;  /* of its keys, length and order */
  bt_label absent; /* of the nil at any key that has no place in a layout */
  bt_label floor;  /* selects all that is read from it, so that one store can raise every field */
  bt_label birth;  /* the control label that it was made under */
  uint32_t count, capacity;
  uint64_t stamp;          /* it has caught up with its site's raises until this time */
  bt_value *items;         /* may have gaps, but the last is not nil */
  const bt_layout *layout; /* a dictionary's is empty */
  union {
    bt_value *fields;
    bt_dictionary *dictionary;
  };
};

/* A variable that a closure uses and that is assigned. One that exists once in a run is a *static*. */
struct bt_cell {
  bt_object object;
  uint16_t site;
  bt_label birth;
  uint64_t stamp;
  bt_value value;
};

struct bt_closure {
  bt_object object;
  const bt_prototype *prototype;
  bt_value captures[]; /* a cell, or the value of a variable that is never assigned */
};

static inline bool bt_is_name(bt_value key) {
  return key.type == BT_STRING && key.as.string->length <= BT_STRING_SHORT;
}

/* The place of `key` in `layout`, or its count. */
static inline uint32_t bt_layout_find(const bt_layout *layout, const bt_string *key) {
  uint32_t place = 0;
  while (place < layout->count && layout->keys[place] != key) place++;
  return place;
}
/* `layout` with one more key, or NULL when there are too many layouts or fields, or no memory. */
const bt_layout *bt_layout_extend(bt_vm *vm, const bt_layout *layout, bt_string *key);
void bt_layouts_free(bt_vm *vm);

/* A whole float as an integer; anything else as it is. The functions below take keys in this form. */
bt_value bt_key_normal(bt_value key);
/* Where the value for `key` is, or NULL. Only a layout's field can be found and be nil. */
bt_value *bt_table_find(bt_vm *vm, const bt_table *table, bt_value key);
/* Gives a key that has no value the last place in the order, for the caller to store in at once. With
 * `named`, it may extend the layout. NULL when out of memory. */
bt_value *bt_table_insert(bt_vm *vm, bt_table *table, bt_value key, bool named);
/* Gives `key` a place in the layout, which holds nil. NULL if that cannot be done. */
bt_value *bt_table_reserve(bt_vm *vm, bt_table *table, bt_string *key);
/* Makes the value at `slot`, or the lack of one when that is NULL, a nil with `label`. */
void bt_table_remove(bt_vm *vm, bt_table *table, bt_value *slot, bt_label label);
/* Adds to the list part, even a nil, if the order allows. The caller then calls bt_table_trim. */
bool bt_table_can_push(const bt_table *table);
bt_value *bt_table_push(bt_vm *vm, bt_table *table);
void bt_table_trim(bt_table *table);
int64_t bt_table_border(bt_vm *vm, const bt_table *table);

/* The next value that is not nil, or NULL. The key's label is just its trust: untrusted stands for the
 * shape's. */
bt_value *bt_table_next(bt_vm *vm, const bt_table *table, bt_cursor_in_table *cursor, bt_value *key);
/* The place just after `key`. False if the table never had it. */
bool bt_table_seek(bt_vm *vm, const bt_table *table, bt_value key, bt_cursor_in_table *cursor);
static inline uint32_t bt_table_field_count(const bt_table *table) {
  return table->flags & BT_TABLE_DICTIONARY ? table->dictionary->used : table->layout->count;
}
static inline bt_value *bt_table_field(const bt_table *table, uint32_t place) {
  return table->flags & BT_TABLE_DICTIONARY ? &table->dictionary->entries[place].value
                                            : &table->fields[place];
}
void bt_table_release(bt_vm *vm, bt_table *table);

/* dictionary.c */
bt_dictionary *bt_dictionary_new(bt_vm *vm, uint32_t room);
void bt_dictionary_free(bt_vm *vm, bt_dictionary *dictionary);
/* The key's entry, even if its value was removed; or NULL. */
bt_table_entry *bt_dictionary_find(bt_vm *vm, const bt_dictionary *dictionary, bt_value key);
/* A last entry for a key that has no value. NULL when out of memory. */
bt_table_entry *bt_dictionary_add(bt_vm *vm, bt_dictionary *dictionary, bt_value key);
/* Keeps the first `used` entries. */
void bt_dictionary_truncate(bt_vm *vm, bt_dictionary *dictionary, uint32_t used);
static inline bt_value bt_entry_key(const bt_table_entry *entry) {
  return (bt_value){.as = entry->key, .label = entry->value.key_trust, .type = entry->value.key_type};
}

/* Where the search starts for a key that is not a string. Neighbouring integers land evenly apart. */
static inline uint32_t bt_dictionary_home(const bt_dictionary *dictionary, uint64_t bits) {
  return (uint32_t)((bits ^ dictionary->salt) * 0x9E3779B97F4A7C15U >> dictionary->shift);
}

/* An integer's entry, if it is where the search starts or just after. */
static inline bt_table_entry *bt_dictionary_glance(const bt_dictionary *dictionary, int64_t key) {
  uint32_t mask = dictionary->capacity * 2 - 1, at = bt_dictionary_home(dictionary, (uint64_t)key);
  for (int tries = 0; tries < 3 && dictionary->index[at]; tries++, at = (at + 1) & mask) {
    bt_table_entry *entry = &dictionary->entries[dictionary->index[at] - 1];
    if (entry->key.integer == key && entry->value.key_type == BT_INTEGER) return entry;
  }
  return NULL;
}

static inline bt_table_entry *bt_dictionary_find_name(const bt_dictionary *dictionary, const bt_string *key) {
  uint32_t mask = dictionary->capacity * 2 - 1;
  for (uint32_t at = key->hash & mask; dictionary->index[at]; at = (at + 1) & mask) {
    bt_table_entry *entry = &dictionary->entries[dictionary->index[at] - 1];
    if (entry->key.string == key && entry->value.key_type == BT_STRING) return entry;
  }
  return NULL;
}

/* string.c */
uint32_t bt_string_hash(bt_vm *vm, bt_string *string);
#endif
