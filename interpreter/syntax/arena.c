#include "interpreter/syntax/arena.h"
#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES 16000 /* holds the whole of a usual plan */
#define ALIGNMENT sizeof(double)

typedef struct chunk {
  struct chunk *next;
  double bytes[];
} chunk;

struct bt_arena {
  chunk *chunks;
  char *next;
  size_t left;
};

bt_arena *bt_arena_new(void) { return calloc(1, sizeof(bt_arena)); }

void bt_arena_free(bt_arena *arena) {
  if (!arena) return;
  while (arena->chunks) {
    chunk *first = arena->chunks;
    arena->chunks = first->next;
    free(first);
  }
  free(arena);
}

static char *add_chunk(bt_arena *arena, size_t size) {
  chunk *added = malloc(sizeof(chunk) + size);
  if (!added) return NULL;
  added->next = arena->chunks;
  arena->chunks = added;
  return (char *)added->bytes;
}

void *bt_arena_allocate(bt_arena *arena, size_t size) {
  if (size > CHUNK_BYTES / 4) {
    char *alone = add_chunk(arena, size);
    return alone ? memset(alone, 0, size) : NULL;
  }
  size = size == 0 ? ALIGNMENT : (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size > arena->left) {
    char *fresh = add_chunk(arena, CHUNK_BYTES);
    if (!fresh) return NULL;
    arena->next = fresh;
    arena->left = CHUNK_BYTES;
  }
  char *block = arena->next;
  arena->next += size;
  arena->left -= size;
  return memset(block, 0, size);
}

/* The capacity is not stored: an array is full whenever its count is a power of two. */
bt_status bt_arena_append(bt_arena *arena, void *items, uint32_t *count, const void *item, size_t size) {
  char *array;
  memcpy((void *)&array, items, sizeof array);
  if ((*count & (*count - 1)) == 0) {
    char *grown = bt_arena_allocate(arena, (*count ? (size_t)*count * 2 : 1) * size);
    if (!grown) return bt_out_of_memory();
    if (*count) memcpy(grown, array, *count * size);
    array = grown;
    memcpy(items, (const void *)&array, sizeof array);
  }
  memcpy(array + (*count)++ * size, item, size);
  return BT_OK;
}
