/* A memory budget. The caller states each block's size, so that blocks carry no header. */
#ifndef BT_BASE_HEAP_H
#define BT_BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  size_t used, peak, limit;
  /* For allocation sweeps: when not 0, the request with this number (from 1) and all later ones fail. */
  size_t fail_from, requests;
} bt_heap;

/* Counts `size` bytes that are allocated some other way. False past the limit. */
bool bt_heap_charge(bt_heap *heap, size_t size);
void bt_heap_refund(bt_heap *heap, size_t size);

/* NULL past the limit or when the system has no memory; a block being resized is then unchanged. */
void *bt_heap_allocate(bt_heap *heap, size_t size);
void *bt_heap_resize(bt_heap *heap, void *block, size_t old_size, size_t new_size);
void bt_heap_free(bt_heap *heap, void *block, size_t size); /* Accepts NULL. */
#endif
