/* Who must accept a call: what `ask { approvers = 2, among = {...} }` demands.
 *
 * A call has a list of quorums, one for each such rule that matches it, and needs them all. Each is stored
 * and shown as {"count", "among", "except"}. NULL is the empty list. People are names, compared as
 * taint/name.h says. */
#ifndef BT_POLICY_QUORUM_H
#define BT_POLICY_QUORUM_H

#include "base/json.h"

/* Checks a rule's `approvers` and `among`. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_quorum_check_rule(const json_t *rule);
/* Adds the rule's quorum, if it has one, making the list if need be. `user` is the run's own, or NULL. */
BT_MUST_CHECK bt_status bt_quorums_add(json_t **quorums, const json_t *rule, const json_t *groups,
                                       const char *user);

bool bt_people_include(const json_t *people, bt_span person);
/* Whether the person's acceptance counts towards any of them. That of NULL, who is nobody by name, does not.
 */
bool bt_quorums_admit(const json_t *quorums, const char *person);
/* `people` must all be different. */
bool bt_quorums_are_met(const json_t *quorums, const json_t *people);
#endif
