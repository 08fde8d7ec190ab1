/* The evidence for a call: where each value that an outsider had a say in stands, and whether the user knows
 * it.
 *
 * It is gathered in three steps, since a run's sources are read once for a whole batch. docs/approvals.md
 * describes an item's keys. */
#ifndef BT_POLICY_EVIDENCE_H
#define BT_POLICY_EVIDENCE_H

#include "policy/gate.h"

/* Lists what is to be looked for: the recipients, each of the briefing's `parts` that is not trusted, and the
 * links and addresses inside those. `request` may be NULL. */
BT_MUST_CHECK bt_status bt_evidence_begin(const bt_gate_call *call, const json_t *parts, const char *request,
                                          json_t *items);

/* Something that the run has read. */
typedef struct {
  bt_origin origin;
  const json_t *args; /* of the call that gave it, or NULL */
  const json_t *value;
} bt_evidence_source;

/* Whether the item's value depends on what came in at `origin`. */
bool bt_evidence_draws_on(const json_t *item, bt_origin origin);
/* Adds the passages of `source` to an item that draws on it. `budget` is as in policy/passages.h. */
BT_MUST_CHECK bt_status bt_evidence_search(json_t *item, const bt_evidence_source *source, size_t *budget);

/* Puts the findings into words. For a recipient, `used_with` lists the tools with which the user has reached
 * them before. `complete` says that every source was searched to its end. */
BT_MUST_CHECK bt_status bt_evidence_finish(json_t *item, const json_t *used_with, bool complete);
#endif
