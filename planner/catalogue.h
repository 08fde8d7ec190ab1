/* Tools that are too many to show in full: an index of them, and the signatures that are asked for.
 *
 * Invariant: all that is written comes from the signatures, which hold only text that the user accepted. */
#ifndef BT_PLANNER_CATALOGUE_H
#define BT_PLANNER_CATALOGUE_H

#include "planner/planner.h"

#define BT_TOOLS_FENCE "```tools" /* opens a planner's request for more signatures */

/* Whether the brief's signatures are too long for a prompt. */
bool bt_catalogue_is_needed(const bt_brief *brief);

/* Appends as much as fits in a few kilobytes: names with summaries, names alone, or only the servers. */
void bt_catalogue_write_index(bt_buffer *out, const bt_brief *brief);

/* Adds to the list `names` each tool that `text` names, and the best matches for each line "search: WORDS",
 * for as long as their signatures fit in a prompt. */
BT_MUST_CHECK bt_status bt_catalogue_choose(const bt_brief *brief, const char *text, json_t *names);
/* The same for the tools that best match `words`. */
BT_MUST_CHECK bt_status bt_catalogue_search(const bt_brief *brief, bt_span words, json_t *names);

/* The signatures of those of `names` that the brief has, in the brief's order, for the caller to free. */
BT_MUST_CHECK bt_status bt_catalogue_signatures(const bt_brief *brief, const json_t *names,
                                                bt_signature **out, size_t *count);

/* Cuts the longest descriptions of `tools`, if they would take a plan past its budget. One alone stays whole.
 */
void bt_catalogue_shorten(const bt_brief *brief, bt_signature *tools, size_t count);
bool bt_catalogue_are_shortened(const bt_signature *tools, size_t count);

/* Appends the answer to `ask`, which is as the text of bt_catalogue_choose or just words to search for. */
BT_MUST_CHECK bt_status bt_catalogue_answer(const bt_brief *brief, const char *ask, bt_buffer *out);
#endif
