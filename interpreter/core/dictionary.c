/* A table's fields, for any keys: entries in order of insertion, and a hash index to them. */
#include "interpreter/core/state.h"

#define LEAST_CAPACITY 4
#define LONG_SEARCH 1000
#define MOST_CAPACITY ((uint32_t)1 << 30)

static size_t index_bytes(uint32_t capacity) { return (size_t)capacity * 2 * sizeof(uint32_t); }

static inline uint32_t home_of(bt_vm *vm, const bt_dictionary *dictionary, bt_value key) {
  if (key.type != BT_STRING)
    return bt_dictionary_home(dictionary, bt_has_no_payload(key.type) ? key.type : (uint64_t)key.as.integer);
  uint32_t hash = key.as.string->hashed ? key.as.string->hash : bt_string_hash(vm, key.as.string);
  return hash & (dictionary->capacity * 2 - 1);
}

/* Steps must not depend on the salt, so a long search is not paid for. It only brings the deadline's check
 * nearer. */
static inline void note_search(bt_vm *vm, uint32_t length) {
  if (length > LONG_SEARCH) bt_vm_return_fuel(vm);
}

static inline bool has_key(const bt_table_entry *entry, bt_value key) {
  if (entry->value.key_type != key.type) return false;
  if (entry->key.integer == key.as.integer || bt_has_no_payload(key.type)) return true;
  return key.type == BT_STRING && !bt_is_name(key) && entry->key.string->hash == key.as.string->hash &&
         bt_values_equal(bt_entry_key(entry), key);
}

/* The key's place in the index, or the free place where it would go. */
static inline uint32_t *probe(bt_vm *vm, const bt_dictionary *dictionary, bt_value key) {
  uint32_t mask = dictionary->capacity * 2 - 1, at = home_of(vm, dictionary, key);
  uint32_t length = 0;
  for (; dictionary->index[at] && !has_key(&dictionary->entries[dictionary->index[at] - 1], key); length++)
    at = (at + 1) & mask;
  note_search(vm, length);
  return &dictionary->index[at];
}

bt_table_entry *bt_dictionary_find(bt_vm *vm, const bt_dictionary *dictionary, bt_value key) {
  if (key.type == BT_STRING) vm->fuel -= key.as.string->length / (4 * BT_BYTES_PER_STEP);
  uint32_t number = *probe(vm, dictionary, key);
  return number ? &dictionary->entries[number - 1] : NULL;
}

void bt_dictionary_truncate(bt_vm *vm, bt_dictionary *dictionary, uint32_t used) {
  uint32_t mask = dictionary->capacity * 2 - 1;
  memset(dictionary->index, 0, index_bytes(dictionary->capacity));
  dictionary->used = used;
  dictionary->has_integers = false;
  for (uint32_t i = 0; i < used; i++) {
    bt_value key = bt_entry_key(&dictionary->entries[i]);
    if (key.type == BT_NIL) continue;
    uint32_t at = home_of(vm, dictionary, key);
    while (dictionary->index[at]) at = (at + 1) & mask;
    dictionary->index[at] = i + 1;
    dictionary->has_integers |= key.type == BT_INTEGER && key.as.integer > 0;
  }
}

static void drop_removed(bt_dictionary *dictionary) {
  uint32_t kept = 0, before_items = 0;
  for (uint32_t i = 0; i < dictionary->used; i++) {
    if (dictionary->entries[i].value.type == BT_NIL) continue;
    if (i < dictionary->items_at) before_items++;
    dictionary->entries[kept++] = dictionary->entries[i];
  }
  dictionary->used = kept;
  dictionary->items_at = before_items;
}

/* The entries and the index share a block, the index last, so that growing seldom copies. */
static size_t block_bytes(uint32_t capacity) {
  return capacity * sizeof(bt_table_entry) + index_bytes(capacity);
}

static bool make_room(bt_vm *vm, bt_dictionary *dictionary, uint32_t room) {
  uint32_t capacity = LEAST_CAPACITY;
  while (capacity < room && capacity < MOST_CAPACITY) capacity *= 2;
  bt_table_entry *entries = NULL;
  if (capacity >= room)
    entries = bt_vm_resize(vm, dictionary->entries, block_bytes(dictionary->capacity), block_bytes(capacity));
  if (entries) {
    dictionary->entries = entries;
    dictionary->index = (uint32_t *)(entries + capacity);
    dictionary->capacity = capacity;
    dictionary->shift = (uint8_t)(63 - __builtin_ctz(capacity));
  }
  if (dictionary->entries) bt_dictionary_truncate(vm, dictionary, dictionary->used);
  return entries != NULL;
}

bt_table_entry *bt_dictionary_add(bt_vm *vm, bt_dictionary *dictionary, bt_value key) {
  if (dictionary->used == dictionary->capacity) {
    drop_removed(dictionary);
    if (!make_room(vm, dictionary, dictionary->used + dictionary->used / 4 + 1)) return NULL;
  }
  uint32_t *place = probe(vm, dictionary, key);
  if (*place) dictionary->entries[*place - 1].value.key_type = BT_NIL;
  bt_table_entry *entry = &dictionary->entries[dictionary->used++];
  *place = dictionary->used;
  entry->key = key.as;
  entry->value = (bt_value){.key_type = key.type, .key_trust = (uint16_t)bt_label_trust(key.label)};
  dictionary->has_integers |= key.type == BT_INTEGER && key.as.integer > 0;
  return entry;
}

bt_dictionary *bt_dictionary_new(bt_vm *vm, uint32_t room) {
  bt_dictionary *dictionary = bt_vm_resize(vm, NULL, 0, sizeof *dictionary);
  if (!dictionary) return NULL;
  *dictionary = (bt_dictionary){.salt = vm->memory.hash_key};
  if (make_room(vm, dictionary, room)) return dictionary;
  bt_dictionary_free(vm, dictionary);
  return NULL;
}

void bt_dictionary_free(bt_vm *vm, bt_dictionary *dictionary) {
  bt_heap_free(vm->options.heap, dictionary->entries, block_bytes(dictionary->capacity));
  bt_heap_free(vm->options.heap, dictionary, sizeof *dictionary);
}
