/* What can be told of a label before the run: the worst that it may be, and the best.
 *
 * Every flag says that something *may* be so. Flags are only ever added, which is why the analysis ends. A
 * label is certainly untrusted when it may be untrusted and may not be anything else. */
#ifndef BT_INTERPRETER_CHECK_BOUNDS_H
#define BT_INTERPRETER_CHECK_BOUNDS_H

#include <stdbool.h>
#include <stdint.h>

enum {
  /* These spread from any input. */
  BT_MAY_BE_SWAYED = 1 << 0, /* chosen or untrusted */
  BT_MAY_BE_UNTRUSTED = 1 << 1,
  BT_MAY_BE_PRIVATE = 1 << 2,
  BT_MAY_BE_CLOSED = 1 << 3,  /* private, to readers that do not depend on the data */
  BT_MAY_BE_FOREIGN = 1 << 4, /* not from literals alone */
  /* So do these, which are no part of a label but follow the same paths. They hold type errors back. */
  BT_MAY_BE_TYPE_TEST = 1 << 5,
  BT_MAY_BE_PARAMETER = 1 << 6,
  /* These need every input. */
  BT_MAY_BE_TRUSTED = 1 << 7,
  BT_MAY_BE_WHOLE = 1 << 8, /* trusted or chosen, and not nil */
  BT_MAY_BE_PUBLIC = 1 << 9,
  /* Of a nil that stands where an outsider's table has no value. It is untrusted, whatever a value would be.
   */
  BT_MAY_BE_STRAY_NIL = 1 << 10,
  BT_MAY_BE_REUSED = 1 << 11, /* one value that the plan holds, and so could put in a list again and again */
  BT_MAY_BE_MISS = 1 << 12,   /* a nil from an outsider's key that a table lacks, which is untrusted too */

  BT_BOUNDS_BEST = BT_MAY_BE_TRUSTED | BT_MAY_BE_WHOLE | BT_MAY_BE_PUBLIC,
  BT_BOUNDS_UNTRUSTED = BT_MAY_BE_SWAYED | BT_MAY_BE_UNTRUSTED | BT_MAY_BE_FOREIGN,
  BT_BOUNDS_PRIVATE = BT_MAY_BE_PRIVATE | BT_MAY_BE_CLOSED | BT_MAY_BE_FOREIGN,
};

typedef struct {
  uint16_t flags;
  uint16_t swayed_by, hidden_by; /* the number of one source to blame for each, or 0 */
} bt_bounds;

#define BT_BOUNDS_LITERAL ((bt_bounds){.flags = BT_BOUNDS_BEST})

static inline bt_bounds bt_bounds_with(bt_bounds bounds, unsigned flags) {
  bounds.flags |= flags;
  return bounds;
}

static inline bt_bounds bt_bounds_without(bt_bounds bounds, unsigned flags) {
  bounds.flags &= ~flags;
  return bounds;
}

/* A label that may or may not come into play. */
static inline bt_bounds bt_bounds_perhaps(bt_bounds bounds) { return bt_bounds_with(bounds, BT_BOUNDS_BEST); }

/* One or the other. */
static inline bt_bounds bt_bounds_either(bt_bounds a, bt_bounds b) {
  unsigned only_b = b.flags & ~a.flags;
  if (only_b & (BT_MAY_BE_SWAYED | BT_MAY_BE_UNTRUSTED)) a.swayed_by = b.swayed_by;
  if (only_b & (BT_MAY_BE_PRIVATE | BT_MAY_BE_CLOSED)) a.hidden_by = b.hidden_by;
  return bt_bounds_with(a, b.flags);
}

/* These three follow bt_label_join, bt_label_select and bt_label_compute. */

static inline bt_bounds bt_bounds_join(bt_bounds a, bt_bounds b) {
  return bt_bounds_without(bt_bounds_either(a, b), BT_BOUNDS_BEST & ~(a.flags & b.flags));
}

static inline bt_bounds bt_bounds_select(bt_bounds value, bt_bounds selector) {
  return bt_bounds_join(value,
                        bt_bounds_with(bt_bounds_without(selector, BT_MAY_BE_UNTRUSTED | BT_MAY_BE_STRAY_NIL |
                                                                       BT_MAY_BE_REUSED | BT_MAY_BE_MISS),
                                       BT_MAY_BE_WHOLE));
}

static inline bt_bounds bt_bounds_compute(bt_bounds a, bt_bounds b) {
  bt_bounds joined =
      bt_bounds_without(bt_bounds_join(a, b), BT_MAY_BE_WHOLE | BT_MAY_BE_STRAY_NIL | BT_MAY_BE_MISS);
  return bt_bounds_with(joined, BT_MAY_BE_REUSED |
                                    (joined.flags & BT_MAY_BE_SWAYED ? BT_MAY_BE_UNTRUSTED : 0) |
                                    (joined.flags & BT_MAY_BE_TRUSTED ? BT_MAY_BE_WHOLE : 0));
}

static inline bool bt_bounds_surely_untrusted(bt_bounds bounds) {
  return (bounds.flags & (BT_MAY_BE_UNTRUSTED | BT_MAY_BE_WHOLE)) == BT_MAY_BE_UNTRUSTED;
}

static inline bool bt_bounds_surely_private(bt_bounds bounds) {
  return (bounds.flags & (BT_MAY_BE_PRIVATE | BT_MAY_BE_PUBLIC)) == BT_MAY_BE_PRIVATE;
}
#endif
