/* What a person needs in order to decide a call that the gate asks about. */
#ifndef BT_POLICY_BRIEFING_H
#define BT_POLICY_BRIEFING_H

#include "policy/gate.h"

/* Adds to `record`:
 *   does      the start of the tool's description, or null
 *   reasons   [sentence]: why a person is asked, for someone who has not seen the plan
 *   parts     [{"path", "parameter", "text", "trust", "origins", "origin"}]: every leaf of the arguments.
 * `text` is its JSON, and `origin` says in a sentence what it depends on, or is null path      {parameter:
 * [origin]}: what each argument that is not a literal depends on. It is a set: one origin need not have led
 * to the next exposure  [{"who", "what": [parameter], "from": [source]}]: who would newly see what warnings
 * [text]: addresses that look like one of `known`, or like something that they are not rule      the
 * narrowest rule that would have allowed it, or null where no rule can */
BT_MUST_CHECK bt_status bt_briefing_add(const bt_gate_call *call, const bt_rulings *rulings,
                                        bt_verdict verdict, const json_t *known, json_t *record);

/* [{"via", "line"}]: where `label` came from. */
BT_MUST_CHECK bt_status bt_briefing_origins(const bt_labels *labels, bt_label label, json_t **out);

/* Appends such words as "the result of inbox". */
void bt_briefing_name_origin(bt_origin origin, bt_buffer *out);
/* Appends such a list as "the input note and the result of salary". */
void bt_briefing_name_origins(const bt_labels *labels, bt_label label, bt_buffer *out);
/* Appends the briefing's `reasons` to a list. */
BT_MUST_CHECK bt_status bt_briefing_reasons(const bt_gate_call *call, const bt_rulings *rulings,
                                            bt_verdict verdict, json_t *reasons);

/* All but the user who would see the call, each as bt_recipient_name gives them. The public is null. */
BT_MUST_CHECK bt_status bt_briefing_recipients(const bt_gate_call *call, json_t **out);
/* A string or a number as the string by which recipients are compared. */
BT_MUST_CHECK bt_status bt_recipient_name(const json_t *value, json_t **out);

/* Appends the rule's Lua text. */
void bt_briefing_write_rule(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                            bt_buffer *out);

bool bt_ends_address(char byte); /* Whether an address or link in prose ends before it. */
/* Adds each mail address and web host in `value` to the set `found`, an object used for its keys. */
BT_MUST_CHECK bt_status bt_addresses_collect(const json_t *value, json_t *found);
/* Appends a warning for each of `used` that imitates one of `known`, or hides what it is. Both are such sets.
 */
BT_MUST_CHECK bt_status bt_addresses_compare(const json_t *used, const json_t *known, json_t *warnings);
#endif
