/* What compilers and package managers need to work unconfigured: somewhere to keep a cache, and the address
 * of the user's registry.
 *
 * Invariant: a cache outlasts its command only if the command could write its project anyway, and then only
 * sandboxes with the very same writable folders see it. Nothing outside a sandbox uses one. */
#ifndef BT_SANDBOX_TOOLCHAINS_H
#define BT_SANDBOX_TOOLCHAINS_H

#include "sandbox/file_rules.h"

/* After bt_file_rules_mark. Sets the variables that are not yet set, and marks the cache on the view. */
BT_MUST_CHECK bt_status bt_toolchains_add_caches(bt_file_rules *rules, bool on_overlay, json_t *environment);

/* registries.c. Both leave out whatever could be a credential. */
BT_MUST_CHECK bt_status bt_registries_pass(json_t *environment);
/* After bt_file_rules_mark. Adds to `files` a copy of each package manager's settings, to be shown in their
 * place, and to the list `redacted` the paths of those from which something was left out. */
BT_MUST_CHECK bt_status bt_registries_show(bt_file_rules *rules, json_t *files, json_t *redacted);
#endif
