/* Memory that is handed out piece by piece and freed all at once. */
#ifndef BT_INTERPRETER_SYNTAX_ARENA_H
#define BT_INTERPRETER_SYNTAX_ARENA_H

#include "base/status.h"
#include <stdint.h>

typedef struct bt_arena bt_arena;

bt_arena *bt_arena_new(void);        /* NULL when out of memory */
void bt_arena_free(bt_arena *arena); /* Accepts NULL. */

/* Zeroed, and aligned for a pointer or a double. NULL when out of memory. */
void *bt_arena_allocate(bt_arena *arena, size_t size);

/* Appends `size` bytes at `item` to the array at *items, which only this function may have made. */
BT_MUST_CHECK bt_status bt_arena_append(bt_arena *arena, void *items, uint32_t *count, const void *item,
                                        size_t size);
#define BT_ARENA_APPEND(arena, items, count, item)                                                           \
  bt_arena_append(arena, (void *)&(items), &(count), (const void *)&(item), sizeof(__typeof__(*(items))))
#endif
