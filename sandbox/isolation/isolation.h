/* The kinds of isolation beyond the native one: container, gvisor, microvm and wasm. docs/isolation.md
 * describes them, and guest.h how they work.
 *
 * Invariant: a command runs under the kind that was asked for, with every setting enforced, or not at all. */
#ifndef BT_SANDBOX_ISOLATION_ISOLATION_H
#define BT_SANDBOX_ISOLATION_ISOLATION_H

#include "sandbox/settings.h"

/* Refuses an unknown kind, and a setting that the kind cannot enforce, with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_isolation_check_settings(bt_sandbox *sandbox);
/* As bt_sandbox_spawn. If the runtime is not installed it fails with BT_CONFIG, and says how to get it. */
BT_MUST_CHECK bt_status bt_isolation_spawn(const bt_sandbox *sandbox, const bt_command *command,
                                           bt_process **out);
/* Starts the action server on any kind, the native ones too, with a pipe for each stream. */
BT_MUST_CHECK bt_status bt_isolation_spawn_actions(const bt_sandbox *sandbox, const bt_overlay *overlay,
                                                   bt_process **out);
/* Runs something under each kind, and appends a row for each as bt_sandbox_doctor gives them. */
BT_MUST_CHECK bt_status bt_isolation_doctor(json_t *checks);
#endif
