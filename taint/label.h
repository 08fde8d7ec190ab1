/* Labels, and the two operations that make them.
 *
 * A label is 32 bits: its trust in the low two, and above them the index of an interned pair of sets, its
 * origins and its readers. So equal labels are equal numbers, and a label is no larger for a long history.
 * An origin is a place in the plan where data came in: it gives both the `sources` and the explanation.
 *
 * Invariant: each operation's result is at least as restrictive as its inputs. When a table runs out of
 * room the result is BT_LABEL_TOP, the most restrictive label, and bt_labels_check fails from then on. */
#ifndef BT_TAINT_LABEL_H
#define BT_TAINT_LABEL_H

#include "base/heap.h"
#include "base/json.h"
#include <stdint.h>

typedef uint32_t bt_label;
typedef struct bt_labels bt_labels; /* The labels of one run. For one thread at a time. */

/* Trust is two facts about an outsider, a bit each. Facts only add up, so the less trusted of two is their
 * bitwise or. */
#define BT_OUTSIDER_HAD_A_SAY 1u
#define BT_OUTSIDER_WROTE 2u
#define BT_TRUST_BITS (BT_OUTSIDER_HAD_A_SAY | BT_OUTSIDER_WROTE)
typedef enum {
  BT_TRUSTED = 0,
  BT_CHOSEN = BT_OUTSIDER_HAD_A_SAY,
  BT_UNTRUSTED = BT_OUTSIDER_HAD_A_SAY | BT_OUTSIDER_WROTE,
} bt_trust;

#define BT_LITERAL ((bt_label)0)   /* trusted, public, from the user; every label has that source */
#define BT_LABEL_TOP ((bt_label)7) /* untrusted, and for the user alone */

BT_MUST_CHECK bt_status bt_labels_new(bt_heap *heap, bt_labels **out);
void bt_labels_free(bt_labels *labels);
BT_MUST_CHECK bt_status bt_labels_check(const bt_labels *labels);

static inline bt_trust bt_label_trust(bt_label label) { return (bt_trust)(label & BT_TRUST_BITS); }
static inline bt_label bt_label_with_trust(bt_label label, bt_trust trust) {
  return (label & ~BT_TRUST_BITS) | trust;
}

/* `label`, trusted no more than `trust`. */
static inline bt_label bt_label_lowered(bt_label label, bt_trust trust) { return label | trust; }
/* Whether two labels have the same origins and readers. */
static inline bool bt_label_same_sets(bt_label a, bt_label b) { return (a ^ b) <= BT_TRUST_BITS; }

bt_label bt_label_join_sets(bt_labels *labels, bt_label a, bt_label b); /* the slow path of bt_label_join */

/* Unites origins, intersects readers, and takes the lower trust: the label of two things side by side. */
static inline bt_label bt_label_join(bt_labels *labels, bt_label a, bt_label b) {
  /* Where the two have the same sets, or one has a literal's, only their trust needs joining. This runs for
   * every operator, and GCC makes slower code of it if the tests are functions. */
  if ((a ^ b) <= BT_TRUST_BITS || a <= BT_TRUST_BITS || b <= BT_TRUST_BITS) return a | b;
  return bt_label_join_sets(labels, a, b);
}

/* Computing: trusted if both are, otherwise untrusted. */
static inline bt_label bt_label_compute(bt_labels *labels, bt_label a, bt_label b) {
  bt_label joined = bt_label_join(labels, a, b);
  return joined | (joined & BT_OUTSIDER_HAD_A_SAY ? BT_OUTSIDER_WROTE : 0);
}

/* Selecting: `value` keeps its trust, except that trusted becomes chosen if `selector` is not trusted. */
static inline bt_label bt_label_select(bt_labels *labels, bt_label value, bt_label selector) {
  return bt_label_join(labels, value, selector & ~BT_OUTSIDER_WROTE);
}

typedef struct {
  const char *source; /* a tool's name, "input" or "llm" */
  const char *via;    /* what the plan wrote: "inbox", "input.ticket", "llm.ask" */
  int line;           /* 0 when it is not a line of this plan */
} bt_origin;

/* A public label with that one origin. The strings are copied. */
bt_label bt_label_from(bt_labels *labels, bt_trust trust, bt_origin origin);
/* A trusted label that only `names` and the user may read. No names: the user alone. */
bt_label bt_label_for(bt_labels *labels, const bt_span *names, size_t count);
/* The same from "public" or a list of strings. Anything else gives BT_LABEL_TOP. */
bt_label bt_label_for_json(bt_labels *labels, const json_t *readers);
/* `label`, for the user alone. */
static inline bt_label bt_label_private(bt_labels *labels, bt_label label) {
  return bt_label_join(labels, label, bt_label_with_trust(BT_LABEL_TOP, BT_TRUSTED));
}

/* `label`, readable also by the readers of `to`. This and the next alone make a label less restrictive, and
 * it is for what the configuration or the job allows in so many words: a redactor, and a requester's own
 * data. */
bt_label bt_label_release(bt_labels *labels, bt_label label, bt_label to);
/* The same for the readers of any of several labels, and for a fact that each of them knows already. */
bt_label bt_label_release_to_any(bt_labels *labels, bt_label label, const bt_label *to, size_t count);

bool bt_label_is_public(const bt_labels *labels, bt_label label);
/* Whether `name` is among the readers, as taint/name.h compares them. The caller knows who the user is; this
 * does not. */
bool bt_label_readable_by(const bt_labels *labels, bt_label label, bt_span name);
/* Whether it came from the plan's literals alone. */
bool bt_label_is_literal(const bt_labels *labels, bt_label label);
bool bt_label_has_source(const bt_labels *labels, bt_label label, const char *source);
/* Origins, in the order in which the run first met them. */
size_t bt_label_origin_count(const bt_labels *labels, bt_label label);
bt_origin bt_label_origin(const bt_labels *labels, bt_label label, size_t index);
size_t bt_label_reader_count(const bt_labels *labels, bt_label label);
bt_span bt_label_reader(const bt_labels *labels, bt_label label, size_t index);

const char *bt_trust_name(bt_trust trust);
/* Appends "inbox, through llm.ask on line 2". */
void bt_label_explain(const bt_labels *labels, bt_label label, bt_buffer *out);
/* {"trust", "sources", "readers"}, as reports show it and stores keep it. A `user` that is not NULL is listed
 * among the readers of anything that is not public. */
BT_MUST_CHECK bt_status bt_label_to_json(const bt_labels *labels, bt_label label, const char *user,
                                         json_t **out);
/* The reverse. `via` says where it was kept, or is NULL. Anything malformed gives BT_LABEL_TOP. */
bt_label bt_label_from_json(bt_labels *labels, const json_t *json, const char *via);
#endif
