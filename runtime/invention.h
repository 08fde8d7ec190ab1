/* Finds where a small model's plan makes up what it should have read. It is advice: no promise rests on it.
 *
 * Invariant: what it reports comes from the plan's text and the brief alone, so the planner may be told it.
 */
#ifndef BT_RUNTIME_INVENTION_H
#define BT_RUNTIME_INVENTION_H

#include "planner/planner.h"

/* Appends {"kind", "line", "column", "message", "excerpt"} to `errors` for what is surely made up, and to
 * `doubts` for what is likely to be. A plan that does not parse has neither. */
BT_MUST_CHECK bt_status bt_find_inventions(bt_span source, const bt_brief *brief, json_t *errors,
                                           json_t *doubts);
#endif
