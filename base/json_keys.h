/* Compares and copies JSON by the whole of each key. base/json.h includes this.
 *
 * jansson 2.14 can hold a key with a NUL in it, but its own functions for these jobs stop at the NUL. They
 * take {"a": 1, "a\u0000": 1} to equal {"a": 1, "b": 2}, and in a copy one of those keys overwrites the
 * other. So they are replaced here, and keep their names. */
#ifndef BT_BASE_JSON_KEYS_H
#define BT_BASE_JSON_KEYS_H

#include "base/json_counts.h"

/* `are_equal` is asked wherever the first value is no list or object. Either may be NULL. */
typedef bool (*bt_json_comparison)(const json_t *one, const json_t *other);
bool bt_json_equal_by(const json_t *one, const json_t *other, bt_json_comparison are_equal);

bool bt_json_equal(const json_t *one, const json_t *other);
json_t *bt_json_copy(const json_t *value);
json_t *bt_json_deep_copy(const json_t *value);
int bt_json_update(json_t *object, const json_t *other);
int bt_json_update_new(json_t *object, json_t *other);

#define json_equal(one, other) bt_json_equal(one, other)
#define json_copy(value) bt_json_copy(value)
#define json_deep_copy(value) bt_json_deep_copy(value)
#define json_object_update(object, other) bt_json_update(object, other)
#define json_object_update_new(object, other) bt_json_update_new(object, other)
#endif
