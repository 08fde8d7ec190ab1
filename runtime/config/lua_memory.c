#include "runtime/config/lua_memory.h"
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* Stands before each block. One that was saved is its own `older`, and stays in place until the end. */
struct bt_lua_block {
  _Alignas(max_align_t) bt_lua_block *older;
  bt_lua_block *newer;
};

struct bt_lua_saved_block {
  bt_lua_block *block;
  size_t size; /* after the header */
};

static bool is_saved(const bt_lua_block *block) { return block->older == block; }

static void link_block(bt_lua_memory *memory, bt_lua_block *block) {
  *block = (bt_lua_block){.older = memory->newest};
  if (block->older) block->older->newer = block;
  memory->newest = block;
}

static void unlink_block(bt_lua_memory *memory, const bt_lua_block *block) {
  if (block->older) block->older->newer = block->newer;
  if (block->newer)
    block->newer->older = block->older;
  else
    memory->newest = block->older;
}

static void release(bt_lua_memory *memory, bt_lua_block *block, size_t size) {
  if (is_saved(block)) return;
  unlink_block(memory, block);
  bt_heap_free(&memory->heap, block, sizeof *block + size);
}

static void *allocate(bt_lua_memory *memory, size_t size) {
  bt_lua_block *block = bt_heap_allocate(&memory->heap, sizeof *block + size);
  if (!block) return NULL;
  link_block(memory, block);
  return block + 1;
}

static void *resize(bt_lua_memory *memory, bt_lua_block *block, size_t old_size, size_t new_size) {
  if (is_saved(block)) {
    void *copy = allocate(memory, new_size);
    if (copy) memcpy(copy, block + 1, old_size < new_size ? old_size : new_size);
    return copy;
  }
  unlink_block(memory, block);
  bt_lua_block *moved =
      bt_heap_resize(&memory->heap, block, sizeof *block + old_size, sizeof *block + new_size);
  link_block(memory, moved ? moved : block);
  return moved ? moved + 1 : NULL;
}

void *bt_lua_memory_resize(void *context, void *block, size_t old_size, size_t new_size) {
  if (!block) return new_size ? allocate(context, new_size) : NULL;
  bt_lua_block *header = (bt_lua_block *)block - 1;
  if (new_size) return resize(context, header, old_size, new_size);
  release(context, header, old_size);
  return NULL;
}

static size_t size_of(bt_lua_block *block) { return malloc_usable_size(block) - sizeof *block; }

void bt_lua_memory_mark(bt_lua_memory *memory) {
  size_t count = 0, bytes = 0;
  for (bt_lua_block *block = memory->newest; block; block = block->older) {
    count++;
    bytes += size_of(block);
  }
  if (memory->image || !bytes) return;
  memory->saved = calloc(count, sizeof *memory->saved);
  char *next = memory->image = memory->saved ? malloc(bytes) : NULL;
  if (!next) return;
  while (memory->newest) {
    bt_lua_block *block = memory->newest;
    memory->newest = block->older;
    block->older = block;
    memory->saved[memory->saved_count++] = (bt_lua_saved_block){block, size_of(block)};
    next = mempcpy(next, block + 1, size_of(block));
  }
  memory->used_at_mark = memory->heap.used;
}

static void free_unsaved(bt_lua_memory *memory) {
  while (memory->newest) {
    bt_lua_block *block = memory->newest;
    memory->newest = block->older;
    free(block);
  }
}

bool bt_lua_memory_rewind(bt_lua_memory *memory) {
  if (!memory->image) return false;
  free_unsaved(memory);
  const char *next = memory->image;
  for (size_t i = 0; i < memory->saved_count; i++) {
    memcpy(memory->saved[i].block + 1, next, memory->saved[i].size);
    next += memory->saved[i].size;
  }
  memory->heap.used = memory->used_at_mark;
  return true;
}

void bt_lua_memory_clear(bt_lua_memory *memory) {
  free_unsaved(memory);
  for (size_t i = 0; i < memory->saved_count; i++) free(memory->saved[i].block);
  free(memory->saved);
  free(memory->image);
  *memory = (bt_lua_memory){0};
}
