/* The order of the kinds of isolation, for rules that demand "at least" one.
 *
 *   landlock, namespaces < native < container < gvisor, wasm < microvm */
#ifndef BT_SANDBOX_ISOLATION_STRENGTH_H
#define BT_SANDBOX_ISOLATION_STRENGTH_H

#include "base/json.h"

/* Higher is stronger; -1 for a name that is not a kind, or NULL. */
int bt_isolation_strength(const char *kind);
/* The same name as a static string, or NULL. */
const char *bt_isolation_name(const char *kind);
/* Fails with BT_CONFIG, listing the kinds. */
BT_MUST_CHECK bt_status bt_isolation_check_name(const char *kind);

/* Gives `settings`, as bt_sandbox_new takes them, with the kind changed to `at_least` if theirs is weaker.
 * Either may be NULL. */
BT_MUST_CHECK bt_status bt_isolation_raise(const json_t *settings, const char *at_least, json_t **out);
#endif
