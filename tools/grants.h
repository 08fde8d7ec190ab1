/* Sandbox settings that are put together from several parts of the configuration. */
#ifndef BT_TOOLS_GRANTS_H
#define BT_TOOLS_GRANTS_H

#include "sandbox/sandbox.h"

/* The settings in a declaration's `sandbox` and `isolation` keys. */
BT_MUST_CHECK bt_status bt_grants_of(const json_t *spec, json_t **out);
/* The settings that grant whatever either grants: lists are united, the stronger isolation is taken, and
 * otherwise `first` prevails. Either may be NULL. The result shares no object or list with them. */
BT_MUST_CHECK bt_status bt_grants_unite(const json_t *first, const json_t *second, json_t **out);

/* The strings of `list`, borrowed, in an array that ends with NULL and that the caller frees. */
BT_MUST_CHECK bt_status bt_text_list(const json_t *list, const char ***out);

static inline void bt_sandbox_free_at(bt_sandbox **sandbox) { bt_sandbox_free(*sandbox); }
#endif
