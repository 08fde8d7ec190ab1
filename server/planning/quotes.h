/* Finds the passages that a message shares with data. A passage is a short run of words, known by its hash.
 */
#ifndef SERVER_PLANNING_QUOTES_H
#define SERVER_PLANNING_QUOTES_H

#include "base/json.h"

/* Common phrases turn up by chance, the more so the more text there is. So a passage from another
 * conversation must be longer to count. */
typedef enum { PASSAGE_SHORT, PASSAGE_LONG } passage_size;

typedef struct passage passage;
/* Starts as {0}. */
typedef struct {
  passage *slots;
  size_t capacity, count;
  uint64_t seed;
} quote_index;
void quote_index_clear(quote_index *index);

/* Adds the passages of some data. Each keeps the first `source` that had it, which must not be negative. */
BT_MUST_CHECK bt_status quotes_add(quote_index *index, bt_span data, passage_size size, int source);
/* The planner has been told this text, so its passages no longer count as quotes. */
BT_MUST_CHECK bt_status quotes_excuse(quote_index *index, bt_span text);

#define NO_SOURCE (-1)
/* Gives the first source that `text` quotes and that `counts`, or NO_SOURCE. */
BT_MUST_CHECK bt_status quotes_find(const quote_index *index, bt_span text,
                                    bool (*counts)(const void *context, int source), const void *context,
                                    int *out);
#endif
