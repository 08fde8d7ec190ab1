/* Kept sandboxes by owner, with spares started ahead and idle ones reaped. Any thread may call these.
 *
 * Invariant: a sandbox has one owner in its life. A spare has never acted, and nothing returns to the pool.
 */
#ifndef BT_SANDBOX_ISOLATION_POOL_H
#define BT_SANDBOX_ISOLATION_POOL_H

#include "sandbox/isolation/kept.h"

typedef struct bt_pool bt_pool;

/* Zero gives each its default. */
typedef struct {
  int64_t idle_ms; /* an owned sandbox is reaped after this long without an action; 10 minutes */
  size_t most;     /* owned sandboxes at once; 256 */
  /* Spares for each settings that have been asked for. By default there is one, from the second time that
   * they are asked for, so that a single run starts nothing in vain. Negative for none. */
  int spares;
} bt_pool_options;

/* Which sandbox is meant. Equal claims mean the same one, so tools with equal settings share it. */
typedef struct {
  const char *owner; /* such as a run's id */
  const json_t *settings;
  const bt_sandbox_context *context; /* or NULL */
  const char *at_least;              /* the weakest kind that will do, or NULL */
  bool existing;                     /* the owner's one sandbox, whatever its settings, or BT_MISSING */
  bt_last_check last_check;          /* made once the sandbox is ready for the action */
} bt_claim;

/* Starts no thread and no sandbox until one is claimed. */
BT_MUST_CHECK bt_status bt_pool_new(bt_pool_options options, bt_pool **out);
void bt_pool_free(bt_pool *pool); /* No other call may be under way. Accepts NULL. */

/* As bt_kept_act, in the claim's sandbox, which is started if need be. Actions in one sandbox take turns.
 * With a NULL action it only waits for the start, and gives { "isolation" }. */
BT_MUST_CHECK bt_status bt_pool_act(bt_pool *pool, const bt_claim *claim, const json_t *action,
                                    bt_deadline deadline, json_t **out);
/* Starts spares for the claim's settings, as though it had been made. */
BT_MUST_CHECK bt_status bt_pool_warm(bt_pool *pool, const bt_claim *claim);
/* Ends all the owner's sandboxes, cancelling an action under way. False if it had none. */
bool bt_pool_release(bt_pool *pool, const char *owner);
#endif
