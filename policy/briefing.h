/* What a person needs in order to decide a call that the gate asks about. */
#ifndef BT_POLICY_BRIEFING_H
#define BT_POLICY_BRIEFING_H

#include "policy/gate.h"

/* Adds to `record`:
 *   parts     [{"path", "text", "trust"}]: every leaf of the arguments; `text` is its JSON
 *   path      {parameter: [step]}: how each argument that is not a literal got here, in order
 *   exposure  [{"who", "what": [parameter], "from": [source]}]: who would newly see what
 *   warnings  [text]: addresses that look like one of `known`, or like something that they are not
 *   rule      the narrowest rule that would have allowed it, or null where no rule can */
BT_MUST_CHECK bt_status bt_briefing_add(const bt_gate_call *call, const bt_rulings *rulings,
                                        bt_verdict verdict, const json_t *known, json_t *record);

/* [{"via", "line"}]: where `label` came from. */
BT_MUST_CHECK bt_status bt_briefing_origins(const bt_labels *labels, bt_label label, json_t **out);

/* Appends the rule's Lua text. */
void bt_briefing_write_rule(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                            bt_buffer *out);

/* Adds each mail address and web host in `value` to the set `found`, an object used for its keys. */
BT_MUST_CHECK bt_status bt_addresses_collect(const json_t *value, json_t *found);
/* Appends a warning for each of `used` that imitates one of `known`, or hides what it is. Both are such sets.
 */
BT_MUST_CHECK bt_status bt_addresses_compare(const json_t *used, const json_t *known, json_t *warnings);
#endif
