/* Turns a file access that the sandbox refused into the rule behind it, and the setting that would allow it.
 */
#ifndef BT_SANDBOX_REFUSALS_H
#define BT_SANDBOX_REFUSALS_H

#include "sandbox/settings.h"

/* Adds "rule", "remedy" and, where there is a plain one, "setting" and "value" to each {"path", "writing"} of
 * `refusals`, as bt_process_refusals gives them, and appends sentences to `notes`. What only a default
 * refused is mentioned only if the command `failed`: programs try many such things, and do well without.
 * `writable` lists the paths at which allowWrite took effect. */
BT_MUST_CHECK bt_status bt_refusals_explain(const bt_sandbox *sandbox, const json_t *writable,
                                            json_t *refusals, bool failed, json_t *notes);
/* Appends a sentence for each of the paths in `redacted` that the command read. */
BT_MUST_CHECK bt_status bt_refusals_explain_logins(const json_t *refusals, const json_t *redacted,
                                                   json_t *notes);
#endif
