/* What a library function is written against. The machine implements it.
 *
 * A native reads its arguments, pushes its results and returns a status. A failure ends the run, and is given
 * the line of the call. Garbage is collected only between instructions, so a native need not protect what it
 * makes, except across bt_call_back and bt_call_now: those keep only its arguments and its state.
 *
 * A native answers for three things:
 *   - each result's label covers all that the result depends on, a nil included;
 *   - `result_count` covers all that the *number* of results depends on;
 *   - what it could have written is raised, whether or not this call wrote it.
 * The interpreter answers for the label of the function value and of the number of arguments: both are in
 * `control`, and both select the results. */
#ifndef BT_INTERPRETER_LIBRARY_CALL_H
#define BT_INTERPRETER_LIBRARY_CALL_H

#include "interpreter/core/budget.h"
#include "interpreter/core/native.h"
#include "interpreter/pattern/pattern.h"
#include "interpreter/rules.h"

/* Results that a native may push without calling bt_call_reserve: enough for every capture of a pattern. */
#define BT_CALL_ROOM 40

/* A field of a library that is not a function: `text` unless that is NULL, and otherwise `value`. */
typedef struct {
  const char *name; /* "math.pi" */
  bt_value value;
  bt_span text;
} bt_constant;

typedef struct {
  const bt_native *natives;
  size_t native_count;
  const bt_constant *constants;
  size_t constant_count;
} bt_library;

/* The standard library, ending with NULL. The interpreter adds next, pairs, ipairs, pcall, llm and the type
 * constructors. */
extern const bt_library *const bt_standard_libraries[];

struct bt_call {
  bt_vm *vm;
  bt_labels *labels;
  bt_value *arguments;
  size_t count;
  bt_value *top; /* where the next result goes */
  bt_label control;
  bt_label result_count; /* BT_LITERAL at first; a result that is missing is a nil with this label */
  bt_state *state;       /* the iterator being called, or what the native put here; otherwise NULL */
  bt_value answer;       /* on resuming: the callback's first result, or the time */

  const bt_native *native; /* NULL for an iterator */

  /* The rest is the interpreter's. */
  bt_native_function resume; /* set while it waits */
  struct bt_instruction *instruction, *return_to;
  bt_value *function, *caller_base;
  bt_label selector, caller_control, changed_by;
  uint16_t wanted, callback_count;
  bool nested; /* called by another native, whose instruction it shares */
  bool requesting, protected;
  struct {
    bt_label label; /* of whether it fails */
    bt_native_function resume;
  } caught; /* of a library function under pcall */
};

/* ---- Arguments and results ---- */

/* Argument `index`, from 0; nil past the last. */
static inline bt_value bt_argument(const bt_call *call, size_t index) {
  return index < call->count ? call->arguments[index] : bt_nil(BT_LITERAL);
}
static inline void bt_push(bt_call *call, bt_value value) { bt_value_copy(call->top++, &value); }
/* Makes room for `count` more results. */
BT_MUST_CHECK bt_status bt_call_reserve(bt_call *call, size_t count);
BT_MUST_CHECK bt_status bt_push_string(bt_call *call, bt_span text, bt_label label);

/* ---- Labels ---- */

static inline bt_label bt_join(const bt_call *call, bt_label a, bt_label b) {
  return bt_label_join(call->labels, a, b);
}
/* The label of something computed from `inputs`, under the call's control. */
static inline bt_label bt_computed(const bt_call *call, bt_label inputs) {
  return bt_label_compute(call->labels, inputs, call->control);
}
/* The same, from every argument. It does not look inside tables. */
static inline bt_label bt_computed_from_arguments(const bt_call *call) {
  bt_label inputs = BT_LITERAL;
  for (size_t i = 0; i < call->count; i++) inputs = bt_join(call, inputs, call->arguments[i].label);
  return bt_computed(call, BT_RULE(LIBRARY_ARGUMENTS, inputs));
}
static inline bt_value bt_selected(const bt_call *call, bt_value value, bt_label selector) {
  value.label = bt_label_select(call->labels, value.label, selector);
  return value;
}

/* ---- Working space ---- */

/* An empty buffer whose ceiling is the memory left. Valid until the native returns. */
bt_buffer *bt_vm_scratch(bt_vm *vm);
/* bt_pattern_get, on the run's own cache. */
const bt_pattern *bt_vm_pattern(bt_vm *vm, bt_span text);

/* ---- Tables: `table` is always a BT_TABLE value, and its own label is counted ---- */

/* The field, selected by the table and the key. */
bt_value bt_table_get(bt_vm *vm, bt_value table, bt_value key);
/* For a key that the plan gives. An outsider who writes it can always miss, so that nil is untrusted. */
bt_value bt_table_look_up(bt_vm *vm, bt_value table, bt_value key);
/* As `#`, and *shape is the label of the table's keys, length and order. */
int64_t bt_table_length(bt_vm *vm, bt_value table, bt_label *shape);

/* Call this before changing a table that the plan gave, even if nothing will be changed. `by` is whatever
 * decides which elements change and whether they do. It is then in the label of every element, and with
 * `reshapes` in that of the shape. */
BT_MUST_CHECK bt_status bt_table_will_change(bt_call *call, bt_value table, bt_label by, bool reshapes);
/* table[index] = value, after bt_table_will_change. Whether `value` is nil must be covered by its `by`. */
BT_MUST_CHECK bt_status bt_table_change(bt_call *call, bt_value table, int64_t index, bt_value value);
/* table[key] = value, as an assignment does it. It needs no bt_table_will_change. */
BT_MUST_CHECK bt_status bt_table_set(bt_call *call, bt_value table, bt_value key, bt_value value);
/* table[#table + 1] = value, for the call's last argument. It needs no bt_table_will_change. */
BT_MUST_CHECK bt_status bt_table_append(bt_call *call, bt_value table, bt_value value);

/* Makes it a record for JSON, even when it is empty. For BT_USE_SETS natives. */
BT_MUST_CHECK bt_status bt_table_mark_record(bt_call *call, bt_value table);
/* The label of its shape, and of every nil in it. */
bt_label bt_table_shape_with_absent(const bt_vm *vm, bt_value table);

/* A new table. `shape` covers which keys it will have, so also whether each value is nil. */
BT_MUST_CHECK bt_status bt_table_new(bt_call *call, bt_label shape, bt_table **out);
/* Stores into a table that this call made. */
BT_MUST_CHECK bt_status bt_table_fill(bt_vm *vm, bt_table *table, bt_value key, bt_value value);

/* ---- JSON. Null is nil: a field is left out, and an element leaves a gap. An empty table is [] unless it
 * was made from an object. Functions, cycles, mixed keys and numbers that are not finite are errors. ---- */

/* The caller owns *out. Bounded by the steps and memory left. */
BT_MUST_CHECK bt_status bt_value_to_json(bt_vm *vm, bt_value value, bt_labelled *out);
/* Every part of *out has `label`. For BT_USE_MAKES natives. */
BT_MUST_CHECK bt_status bt_value_from_json(bt_call *call, const json_t *json, bt_label label, bt_value *out);

/* ---- State, callbacks and the outside world ---- */

BT_MUST_CHECK bt_status bt_state_new(bt_call *call, size_t value_count, size_t data_size, bt_state **out);

/* An iterator is a state with a `step`, given as bt_iterator_value. Its maker sets `label` to that of what it
 * goes through. Each step calls this first, and labels its results and their count with what it gives. */
BT_MUST_CHECK bt_status bt_call_advance(bt_call *call, bt_label *out);

/* Joins `label` into the call's control, and raises all that its callbacks could write. Call it with whatever
 * decides whether and how often they run: before the first one, even if there will be none, and again when a
 * callback's answer has a say. */
void bt_call_drive(bt_call *call, bt_label label);
/* Write `return bt_call_back(...)`, having pushed no results. The interpreter calls `function`, and then
 * `resume` with the same call and its `answer`. `count` is at most BT_CALL_ROOM - 1, and the call's control
 * must cover it. */
BT_MUST_CHECK bt_status bt_call_back(bt_call *call, bt_value function, const bt_value *arguments,
                                     size_t count, bt_native_function resume);
/* The same for the time: `answer` is whole seconds since the Unix epoch. */
BT_MUST_CHECK bt_status bt_call_now(bt_call *call, bt_native_function resume);

/* The four words of math.random's state, seeded from the run's seed. `by` is whatever decides how this call
 * changes them. *label is that of the state from now on, control included. */
BT_MUST_CHECK bt_status bt_call_random(bt_call *call, bt_label by, bt_label *label, uint64_t **out);
/* Appends to the run's output. */
BT_MUST_CHECK bt_status bt_call_print(bt_call *call, bt_span text, bt_label label);
#endif
