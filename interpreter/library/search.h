/* Patterns as library functions use them: paid for, and with captures as values. */
#ifndef BT_INTERPRETER_LIBRARY_SEARCH_H
#define BT_INTERPRETER_LIBRARY_SEARCH_H

#include "interpreter/library/library.h"
#include "interpreter/pattern/pattern.h"

/* Drops a leading ^ from *pattern, and says whether there was one. */
static inline bool bt_take_anchor(bt_span *pattern) {
  if (!pattern->length || *pattern->bytes != '^') return false;
  bt_span_skip(pattern, 1);
  return true;
}

/* The matcher is good until plan code next runs. End with bt_matcher_settle, which pays for its work. */
BT_MUST_CHECK bt_status bt_matcher_start(bt_call *call, bt_span subject, bt_span pattern,
                                         bt_matcher *matcher);
static inline BT_MUST_CHECK bt_status bt_matcher_settle(bt_call *call, const bt_matcher *matcher) {
  return bt_vm_charge(call->vm, matcher->work / BT_PATTERN_WORK_PER_STEP);
}

/* The values that a match stands for: its captures, or the whole of it if there are none. */
static inline int bt_match_value_count(const bt_matcher *matcher) {
  return matcher->pattern->capture_count ? matcher->pattern->capture_count : 1;
}
/* The text of one of those. That of a position is in `room`. */
BT_MUST_CHECK bt_status bt_match_text(const bt_matcher *matcher, int index, char room[BT_NUMERAL_SIZE],
                                      bt_span *out);
BT_MUST_CHECK bt_status bt_match_value(bt_call *call, const bt_matcher *matcher, int index, bt_label label,
                                       bt_value *out);
#endif
