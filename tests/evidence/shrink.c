#include "tests/evidence/shrink.h"

static finding try_plan(trial *test, property check, const bt_buffer *plan) {
  bt_buffer_truncate(&test->why, 0);
  return check(test, bt_buffer_span(plan));
}

static size_t next_line(const bt_buffer *plan, size_t at) { return at + strcspn(plan->bytes + at, "\n") + 1; }

/* Tries without the lines from `first` to `last`, and then without those two alone, which may be a block's
 * ends. */
static bool drop(trial *test, property check, finding found, bt_buffer *plan, size_t first, size_t last) {
  for (int keep_between = 0; keep_between <= (first != last); keep_between++) {
    bt_buffer shorter = {0};
    bt_buffer_add(&shorter, plan->bytes, first);
    if (keep_between)
      bt_buffer_add(&shorter, plan->bytes + next_line(plan, first), last - next_line(plan, first));
    bt_buffer_text(&shorter, plan->bytes + next_line(plan, last));
    bool kept = try_plan(test, check, &shorter) == found;
    bt_buffer_free(kept ? plan : &shorter);
    if (!kept) continue;
    *plan = shorter;
    return true;
  }
  return false;
}

static bool drop_from(trial *test, property check, finding found, bt_buffer *plan, size_t first) {
  for (size_t last = first; last < plan->length; last = next_line(plan, last))
    if (drop(test, check, found, plan, first, last)) return true;
  return false;
}

void shrink(trial *test, property check, finding found, bt_buffer *plan) {
  for (size_t before = SIZE_MAX; found != MALFORMED && plan->length < before;) {
    before = plan->length;
    for (size_t first = 0; first < plan->length;)
      if (!drop_from(test, check, found, plan, first)) first = next_line(plan, first);
  }
  try_plan(test, check, plan);
}
