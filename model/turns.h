/* Lets a fixed number of threads at a time do something, shared fairly between users.
 *
 * A free turn goes to the waiting user who holds the fewest, and among those to the one who has waited
 * longest since their last. So one user's thousand questions put another's back by a single turn. */
#ifndef BT_MODEL_TURNS_H
#define BT_MODEL_TURNS_H

#include "base/system.h"

typedef struct bt_turns bt_turns;

BT_MUST_CHECK bt_status bt_turns_new(size_t count, bt_turns **out);
void bt_turns_free(bt_turns *turns); /* Accepts NULL. */

/* `user` may be NULL, which counts as one user. NULL `turns` are unlimited. Fails as the deadline does. */
BT_MUST_CHECK bt_status bt_turn_take(bt_turns *turns, const char *user, bt_deadline deadline);
void bt_turn_end(bt_turns *turns, const char *user);
#endif
