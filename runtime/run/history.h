/* A run's events, arranged for replay. docs/journal.md lists the events.
 *
 * The steps are what the plan has already asked of the world, in order. While any remain, each request must
 * be the next of them, and is answered from it. */
#ifndef BT_RUNTIME_RUN_HISTORY_H
#define BT_RUNTIME_RUN_HISTORY_H

#include "base/json.h"
#include "model/model.h"

typedef struct {
  json_t *steps; /* bodies of "plan", "answer" and "call" events, with "kind"; a call may have "outcome",
                    "pending" */
  size_t next;
  json_t
      *ahead; /* a question's digest, to the answers that were got while looking ahead and are not yet used */
  json_t *ask;      /* the last time that the run waited, or NULL; each of its calls may have "used" */
  json_t *decision; /* what was decided then, or NULL */
  json_t *refused;  /* as keys, the digests of all the calls that a person has refused in this run */
  bt_usage planner_usage, reader_usage;
} bt_history;

/* Clear `history` whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_history_load(const json_t *events, bt_history *history);
void bt_history_clear(bt_history *history);

/* The next step, borrowed, or NULL when none remain. Fails unless it is of this kind and has this digest. */
BT_MUST_CHECK bt_status bt_history_next(bt_history *history, const char *kind, const char *digest,
                                        json_t **out);
static inline bool bt_history_remains(const bt_history *history) {
  return history->next < json_array_size(history->steps);
}
/* The failure of a replay that does not reach the next step, which leaves the run to be resumed. */
BT_MUST_CHECK bt_status bt_history_diverged(const bt_history *history, const char *how);
/* Appends the records of the calls among the steps that remain. */
BT_MUST_CHECK bt_status bt_history_list_remaining(const bt_history *history, json_t *calls);
/* Removes and gives an answer from looking ahead, or NULL. */
json_t *bt_history_take_ahead(bt_history *history, const char *digest);

typedef enum { BT_UNDECIDED, BT_ACCEPTED, BT_REFUSED } bt_consent;
/* What a person said of a call with this digest, and its place among the calls that they were shown. Each
 * call shown answers once. A decision made before `oldest_ms` has lapsed. */
bt_consent bt_history_take_consent(bt_history *history, const char *digest, bool in_doubt, int64_t oldest_ms,
                                   size_t *index);
/* Forgets what is left of the last approval. It never carries over to another plan. */
void bt_history_close_approval(bt_history *history);

json_t *bt_usage_to_json(bt_usage usage);
/* {"kind", "message"} and back. bt_failure_to_json takes `failure`. */
json_t *bt_failure_to_json(bt_status failure);
BT_MUST_CHECK bt_status bt_failure_from_json(const json_t *json);
/* The digest of a request. Takes `parts`. */
BT_MUST_CHECK bt_status bt_request_digest(json_t *parts, char out[BT_DIGEST_SIZE]);
#endif
