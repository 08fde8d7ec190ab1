/* JSON with a label on every part: the form in which values enter and leave the interpreter.
 *
 * The labels are a tree beside the JSON, so data cannot label itself. */
#ifndef BT_TAINT_LABELLED_H
#define BT_TAINT_LABELLED_H

#include "taint/label.h"

typedef struct {
  const char *name; /* borrowed from a contract's type */
  bt_label label;
} bt_absence;

typedef struct bt_marks {
  /* Of a scalar, its label. Of a list or object, that of the reference: which table this is. */
  bt_label label;
  /* Of a list or object: its keys, length and order, and so of whatever is absent. Of a scalar, BT_LITERAL or
   * the same as `label`. */
  bt_label shape;
  /* One for each element or field, in the JSON's own order; malloc'ed. When NULL, everything inside has
   * `label` and every table inside has `shape`. */
  struct bt_marks *parts;
  size_t count;
  /* Of an object with parts: declared fields that it lacks, whose nil does not take `shape`; malloc'ed. */
  bt_absence *absences;
  uint32_t absence_count;
  /* Of a recipient: the plan settled it before any branch, so the control label had no say in it. */
  bool steady;
} bt_marks;

typedef struct {
  json_t *json;
  bt_marks marks;
} bt_labelled;

static inline bt_marks bt_marks_uniform(bt_label label) { return (bt_marks){.label = label, .shape = label}; }
/* Gives `marks` `count` parts, each BT_LITERAL. */
BT_MUST_CHECK bt_status bt_marks_split(bt_marks *marks, size_t count);
/* The marks of part `index`, as a borrowed view. */
static inline bt_marks bt_marks_part(const bt_marks *marks, size_t index) {
  return marks->parts ? marks->parts[index] : *marks;
}
BT_MUST_CHECK bt_status bt_marks_add_absence(bt_marks *marks, const char *name, bt_label label);
/* The label of the nil at a field that the object lacks. */
bt_label bt_marks_absent(const bt_marks *marks, const char *name);
/* The label of the value as a whole: the join of every label and shape in it. */
bt_label bt_marks_whole(bt_labels *labels, const bt_marks *marks);
/* Joins `label` into every label and shape. */
void bt_marks_join(bt_labels *labels, bt_marks *marks, bt_label label);
/* Free *out whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_marks_copy(const bt_marks *marks, bt_marks *out);
BT_MUST_CHECK bt_status bt_marks_copy_absences(const bt_marks *marks, bt_marks *to);
void bt_marks_free(bt_marks *marks);
void bt_labelled_free(bt_labelled *value); /* Leaves it empty. */

/* The stored form of marks, for results that later runs read as handles. */
BT_MUST_CHECK bt_status bt_marks_to_json(const bt_labels *labels, const bt_marks *marks, json_t **out);
BT_MUST_CHECK bt_status bt_marks_from_json(bt_labels *labels, const json_t *json, const json_t *value,
                                           const char *via, bt_marks *out);
#endif
