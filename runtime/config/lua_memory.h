/* The memory of one Lua state, which can be put back, byte for byte, to what it was at a mark.
 *
 * Lua keeps all of a state in the blocks that it allocates. So after a rewind nothing remains of what the
 * state did since the mark, and that costs far less than evaluating a configuration again. */
#ifndef BT_RUNTIME_CONFIG_LUA_MEMORY_H
#define BT_RUNTIME_CONFIG_LUA_MEMORY_H

#include "base/heap.h"

typedef struct bt_lua_block bt_lua_block;
typedef struct bt_lua_saved_block bt_lua_saved_block;

/* Start from {0}, with a limit in `heap`. */
typedef struct {
  bt_heap heap;
  bt_lua_block *newest; /* of those that were allocated since the mark */
  bt_lua_saved_block *saved;
  size_t saved_count;
  char *image; /* the bytes of the saved blocks, one after another; NULL without a mark */
  size_t used_at_mark;
} bt_lua_memory;

/* A lua_Alloc, whose context is a bt_lua_memory. */
void *bt_lua_memory_resize(void *context, void *block, size_t old_size, size_t new_size);

/* For these two no Lua may be running. There is one mark at most; without the memory for it, none is made. */
void bt_lua_memory_mark(bt_lua_memory *memory);
/* False, with nothing changed, if there is no mark. */
bool bt_lua_memory_rewind(bt_lua_memory *memory);

/* Frees every block, which ends the state without running any Lua. */
void bt_lua_memory_clear(bt_lua_memory *memory);
#endif
