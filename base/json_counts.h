/* Counts the references to a JSON value so that threads may share it. base/json.h includes this.
 *
 * jansson's inline functions change the count atomically. But they first read it plainly, which races, and
 * the thread that drops the last reference frees the value without acquiring the other threads' uses of it.
 * So those functions are replaced here. A value that is shared must still not be changed. */
#ifndef BT_BASE_JSON_COUNTS_H
#define BT_BASE_JSON_COUNTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* true, false and null are static, and are marked by the highest count. */
static inline bool bt_json_is_counted(const json_t *value) {
  return value && __atomic_load_n(&value->refcount, __ATOMIC_RELAXED) != SIZE_MAX;
}

/* json_incref, for a const value too. */
static inline json_t *bt_json_share(const json_t *value) {
  json_t *shared = (json_t *)value;
  if (bt_json_is_counted(shared)) __atomic_add_fetch(&shared->refcount, 1, __ATOMIC_RELAXED);
  return shared;
}

static inline void bt_json_release(json_t *value) {
  if (bt_json_is_counted(value) && __atomic_sub_fetch(&value->refcount, 1, __ATOMIC_ACQ_REL) == 0)
    json_delete(value);
}

static inline void bt_json_release_at(json_t **slot) {
  bt_json_release(*slot);
  *slot = NULL;
}

#define json_incref bt_json_share
#define json_decref bt_json_release
#define json_decrefp bt_json_release_at /* json_auto_t calls it */
#define json_array_append(list, value) json_array_append_new(list, bt_json_share(value))
#define json_array_insert(list, index, value) json_array_insert_new(list, index, bt_json_share(value))
#define json_array_set(list, index, value) json_array_set_new(list, index, bt_json_share(value))
#define json_object_set(object, key, value) json_object_set_new(object, key, bt_json_share(value))
#define json_object_set_nocheck(object, key, value)                                                          \
  json_object_set_new_nocheck(object, key, bt_json_share(value))
#define json_object_setn(object, key, length, value)                                                         \
  json_object_setn_new(object, key, length, bt_json_share(value))
#define json_object_setn_nocheck(object, key, length, value)                                                 \
  json_object_setn_new_nocheck(object, key, length, bt_json_share(value))
#endif
