/* Gives each distinct run of bytes a small number, from 0 in the order first seen. */
#ifndef BT_TAINT_INTERN_H
#define BT_TAINT_INTERN_H

#include "base/buffer.h"
#include "base/heap.h"
#include <stdint.h>

#define BT_NOT_INTERNED UINT32_MAX

/* Start from {.heap = heap, .seed = random}. */
typedef struct {
  bt_heap *heap;
  uint64_t seed; /* so that hostile names cannot be chosen to collide */
  struct bt_interned **entries;
  uint32_t *slots; /* 2 * capacity of them, each 0 or an entry's number plus 1 */
  uint32_t count, capacity;
} bt_interner;

uint32_t bt_intern(bt_interner *interner, const void *bytes, size_t length); /* BT_NOT_INTERNED: no room */
uint32_t bt_intern_find(const bt_interner *interner, const void *bytes, size_t length);
/* The bytes never move. They are aligned for uint32_t, and followed by a NUL. */
bt_span bt_interned(const bt_interner *interner, uint32_t number);
void bt_interner_clear(bt_interner *interner);
#endif
