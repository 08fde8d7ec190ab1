/* Finds the lines of a text that hold some exact text or a regular expression. */
#ifndef BT_TOOLS_BUILTIN_MATCHING_LINE_MATCHER_H
#define BT_TOOLS_BUILTIN_MATCHING_LINE_MATCHER_H

#include "base/system.h"

/* Any number of threads may use one. */
typedef struct bt_line_matcher bt_line_matcher;

typedef struct {
  bt_span wanted; /* not empty. It is borrowed for as long as the matcher lives */
  bool is_pattern, ignore_case;
  bt_deadline deadline;
} bt_matcher_options;

/* Fails with BT_TOOL. Free *out either way. */
BT_MUST_CHECK bt_status bt_line_matcher_new(bt_matcher_options options, bt_line_matcher **out);
void bt_line_matcher_free(bt_line_matcher *matcher); /* Accepts NULL. */

/* `line` has no line ending, and the first one's `number` is 1. */
typedef bt_status (*bt_line_found)(void *context, size_t number, bt_span line);
/* `text` must be valid UTF-8. Fails with BT_TOOL if a pattern needs too much work on one line. */
BT_MUST_CHECK bt_status bt_match_lines(const bt_line_matcher *matcher, bt_span text, bt_line_found found,
                                       void *context);
#endif
