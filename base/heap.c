#include "base/heap.h"
#include <stdlib.h>

bool bt_heap_charge(bt_heap *heap, size_t size) {
  heap->requests++;
  if (heap->fail_from && heap->requests >= heap->fail_from) return false;
  if (heap->used > heap->limit || size > heap->limit - heap->used) return false;
  heap->used += size;
  if (heap->used > heap->peak) heap->peak = heap->used;
  return true;
}

void bt_heap_refund(bt_heap *heap, size_t size) { heap->used -= size; }

void *bt_heap_allocate(bt_heap *heap, size_t size) { return bt_heap_resize(heap, NULL, 0, size); }

void *bt_heap_resize(bt_heap *heap, void *block, size_t old_size, size_t new_size) {
  size_t growth = new_size > old_size ? new_size - old_size : 0;
  if (growth && !bt_heap_charge(heap, growth)) return NULL;
  void *resized = realloc(block, new_size ? new_size : 1);
  bt_heap_refund(heap, resized ? old_size + growth - new_size : growth);
  return resized;
}

void bt_heap_free(bt_heap *heap, void *block, size_t size) {
  if (!block) return;
  bt_heap_refund(heap, size);
  free(block);
}
