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

/* Gives a list of names: each tool that `text` names, the best matches for each line "search: WORDS", and
 * then those of the `earlier` choice, which may be NULL, for as long as their signatures fit in a prompt. If
 * that is none, it gives the best matches for the request. */
BT_MUST_CHECK bt_status bt_catalogue_choose(const bt_brief *brief, const char *text, const json_t *earlier,
                                            json_t **out);

/* The signatures of those of `names` that the brief has, in the brief's order, for the caller to free. */
BT_MUST_CHECK bt_status bt_catalogue_signatures(const bt_brief *brief, const json_t *names,
                                                bt_signature **out, size_t *count);

/* Among many tools, cuts the descriptions of those that were chosen until they fit. A later choice has more
 * room. */
typedef enum { BT_FIRST_CHOICE, BT_LATER_CHOICE } bt_choice_turn;
void bt_catalogue_shorten(const bt_brief *brief, bt_choice_turn turn, bt_signature *tools, size_t count);
bool bt_catalogue_are_shortened(const bt_signature *tools, size_t count);

/* Appends the signatures that the brief's request chooses. One that is asked for alone is whole. */
BT_MUST_CHECK bt_status bt_catalogue_answer(const bt_brief *brief, bt_buffer *out);
#endif
