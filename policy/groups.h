/* Groups: names that each stand for several readers or recipients.
 *
 * They are kept as one JSON object, from a group's folded name to its members. No member is a group, and no
 * group is empty. NULL means that there are none. */
#ifndef BT_POLICY_GROUPS_H
#define BT_POLICY_GROUPS_H

#include "base/json.h"

/* A member may be a group that was added before. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_groups_add(json_t *groups, bt_span name, const json_t *members);
/* The members, or NULL if `name` is no group. */
const json_t *bt_groups_members(const json_t *groups, bt_span name);
/* The list `names`, with each group's members in its place. */
BT_MUST_CHECK bt_status bt_groups_expand(const json_t *groups, const json_t *names, json_t **out);
#endif
