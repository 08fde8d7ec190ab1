/* A claim's settings and context as one JSON value, which the pool can keep, compare and start again. */
#ifndef BT_SANDBOX_ISOLATION_RECIPE_H
#define BT_SANDBOX_ISOLATION_RECIPE_H

#include "sandbox/isolation/pool.h"

BT_MUST_CHECK bt_status bt_recipe_of(const bt_claim *claim, json_t **out);
BT_MUST_CHECK bt_status bt_recipe_start(const json_t *recipe, bool spare, bt_kept **out);
/* A list of strings as an array that ends with NULL and borrows them. The caller frees it. */
BT_MUST_CHECK bt_status bt_recipe_paths(const json_t *list, const char ***out);
#endif
