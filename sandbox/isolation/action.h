/* Actions and observations (kept.h), to and from the action server's messages (guest.h). */
#ifndef BT_SANDBOX_ISOLATION_ACTION_H
#define BT_SANDBOX_ISOLATION_ACTION_H

#include "sandbox/settings.h"

/* Checks `action` and appends its fields. *milliseconds is how long it may take, or 0. Fails with BT_USAGE,
 * or BT_LIMIT if it is too large. */
BT_MUST_CHECK bt_status bt_action_write(const json_t *action, bt_sandbox_limits limits, bt_buffer *message,
                                        uint64_t *milliseconds);
/* `answer` is untrusted. `action` has passed bt_action_write. Fails with BT_TOOL. */
BT_MUST_CHECK bt_status bt_action_read_answer(const json_t *action, bt_span answer, json_t **out);
#endif
