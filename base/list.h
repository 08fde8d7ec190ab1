/* Arrays that grow by one element at a time. Such an array is a pointer and a count, and starts as NULL and
 * 0.
 */
#ifndef BT_BASE_LIST_H
#define BT_BASE_LIST_H

#include "base/scope.h"
#include "base/status.h"

/* Makes room for element number `count`, and fills it with zeros. `items` points to the array's pointer. The
 * capacity is the next power of two, so it need not be kept. */
BT_MUST_CHECK static inline bt_status bt_list_make_room(void *items, size_t count, size_t size) {
  char *held;
  memcpy(&held, items, sizeof held);
  bool is_full = (count & (count - 1)) == 0;
  if (is_full) {
    held = reallocarray(held, count ? count * 2 : 1, size);
    if (!held) return bt_out_of_memory();
    memcpy(items, &held, sizeof held);
  }
  memset(held + count * size, 0, size);
  return BT_OK;
}

#define BT_MAKE_ROOM(items, count) bt_list_make_room(&(items), (count), sizeof *(items))

/* A copy of the elements' bytes, which can grow in the same way. NULL only when out of memory. */
static inline void *bt_list_copy(const void *items, size_t count, size_t size) {
  size_t capacity = 1;
  while (capacity < count) capacity *= 2;
  void *copy = reallocarray(NULL, capacity, size);
  return copy && count ? memcpy(copy, items, count * size) : copy;
}

#define BT_COPY_LIST(items, count) bt_list_copy((items), (count), sizeof *(items))
#endif
