/* Finds where a value stands in a source, so that a person can read what is round it. No verdict rests on it.
 *
 * Text matches as whole words, whatever its ASCII case and its spaces, and a link without its scheme. A
 * number matches however its digits are grouped: 1980 stands in "1,980.00" and in "1.980,00". */
#ifndef BT_POLICY_PASSAGES_H
#define BT_POLICY_PASSAGES_H

#include "base/json.h"

typedef struct {
  const json_t *wanted; /* a string or a number */
  /* Gets {"source", "field", "about": [{"name", "text"}], "before", "match", "after"} for each place, until
   * it has `most` that are inside a text and `most` that are a whole field. `about` is the short fields round
   * the place, its sender or address first. */
  json_t *passages;
  size_t most;
  size_t *budget; /* bytes that may still be compared. At 0 the search is cut short */
  size_t places;  /* found so far, whether or not they are listed */
} bt_passage_search;

/* `source` says in words what gave `value`, and `args` are those that it was called with, or NULL. */
BT_MUST_CHECK bt_status bt_passages_find(bt_passage_search *search, const char *source, const json_t *args,
                                         const json_t *value);
/* Whether `wanted` stands in `text`. */
bool bt_stands_in(const json_t *wanted, bt_span text);
#endif
