#include "taint/intern.h"

#define MAX_ENTRIES (1u << 29) /* a label has 30 bits for its number */
#define MAX_LENGTH (1u << 30)

struct bt_interned {
  uint32_t hash, length;
  char bytes[];
};

static uint32_t hash_of(uint64_t seed, const char *bytes, size_t length) {
  uint64_t hash = seed ^ length;
  for (size_t at = 0; at < length; at += 8) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, length - at < 8 ? length - at : 8);
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9E3779B97F4A7C15u;
    hash = seed + ((uint64_t)product ^ (uint64_t)(product >> 64));
  }
  return (uint32_t)(hash ^ hash >> 32);
}

/* The slot that holds these bytes, or the empty one where they belong. */
static uint32_t *slot_for(const bt_interner *interner, uint32_t hash, const void *bytes, size_t length) {
  uint32_t mask = interner->capacity * 2 - 1;
  for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
    uint32_t *slot = &interner->slots[at];
    if (*slot == 0) return slot;
    const struct bt_interned *entry = interner->entries[*slot - 1];
    if (entry->hash == hash &&
        bt_span_compare((bt_span){entry->bytes, entry->length}, (bt_span){bytes, length}) == 0)
      return slot;
  }
}

static size_t table_size(uint32_t capacity) { return capacity * (sizeof(void *) + 2 * sizeof(uint32_t)); }

static bool grow(bt_interner *interner) {
  uint32_t capacity = interner->capacity ? interner->capacity * 2 : 16;
  if (capacity > MAX_ENTRIES) return false;
  struct bt_interned **entries =
      bt_heap_resize(interner->heap, interner->entries, table_size(interner->capacity), table_size(capacity));
  if (!entries) return false;
  interner->entries = entries;
  interner->capacity = capacity;
  interner->slots = memset(entries + capacity, 0, 2 * sizeof(uint32_t) * capacity);
  for (uint32_t i = 0; i < interner->count; i++)
    *slot_for(interner, entries[i]->hash, entries[i]->bytes, entries[i]->length) = i + 1;
  return true;
}

uint32_t bt_intern_find(const bt_interner *interner, const void *bytes, size_t length) {
  if (interner->count == 0) return BT_NOT_INTERNED;
  return *slot_for(interner, hash_of(interner->seed, bytes, length), bytes, length) - 1;
}

uint32_t bt_intern(bt_interner *interner, const void *bytes, size_t length) {
  if (length > MAX_LENGTH || (interner->count == interner->capacity && !grow(interner)))
    return BT_NOT_INTERNED;
  uint32_t hash = hash_of(interner->seed, bytes, length), *slot = slot_for(interner, hash, bytes, length);
  if (*slot) return *slot - 1;
  struct bt_interned *entry = bt_heap_allocate(interner->heap, sizeof *entry + length + 1);
  if (!entry) return BT_NOT_INTERNED;
  entry->hash = hash;
  entry->length = (uint32_t)length;
  if (length) memcpy(entry->bytes, bytes, length);
  entry->bytes[length] = '\0';
  interner->entries[interner->count] = entry;
  *slot = ++interner->count;
  return *slot - 1;
}

bt_span bt_interned(const bt_interner *interner, uint32_t number) {
  return (bt_span){interner->entries[number]->bytes, interner->entries[number]->length};
}

void bt_interner_clear(bt_interner *interner) {
  for (uint32_t i = 0; i < interner->count; i++)
    bt_heap_free(interner->heap, interner->entries[i],
                 sizeof(struct bt_interned) + interner->entries[i]->length + 1);
  bt_heap_free(interner->heap, interner->entries, table_size(interner->capacity));
  *interner = (bt_interner){0};
}
