/* table.sort: a stable merge sort of a copy, which can stop at any comparison to let plan code run.
 *
 * Every element ends up selected by the list's shape and by every comparison. Which pair is compared next
 * depends on the earlier answers, so the order function runs under their labels too. */
#include "interpreter/library/library.h"

enum { LIST, ORDER };

#define MAX_LENGTH INT32_MAX
#define MAX_LEVELS 33

/* The state's values are the elements, and then room for the left half of any merge. */
typedef struct {
  bt_value *elements, *spare;
  bt_value *left, *left_end, *right, *right_end, *out; /* the merge in hand */
  struct {
    uint32_t start, end, halves_begun;
  } ranges[MAX_LEVELS];
  int depth;
  uint32_t length;
  bt_label order, last_answer;
} sorter;

static void begin_range(sorter *sort, uint32_t start, uint32_t end) {
  if (end - start < 2) return;
  sort->ranges[sort->depth].start = start;
  sort->ranges[sort->depth].end = end;
  sort->ranges[sort->depth++].halves_begun = 0;
}

/* Finishes the merge in hand and starts the next. False when all is sorted. */
static bool next_merge(sorter *sort) {
  while (sort->left < sort->left_end) *sort->out++ = *sort->left++;
  while (sort->depth) {
    uint32_t start = sort->ranges[sort->depth - 1].start, end = sort->ranges[sort->depth - 1].end;
    uint32_t middle = start + (end - start) / 2, begun = sort->ranges[sort->depth - 1].halves_begun++;
    if (begun < 2) {
      begin_range(sort, begun ? middle : start, begun ? end : middle);
      continue;
    }
    sort->depth--;
    sort->out = sort->elements + start;
    sort->left = sort->left_end = sort->spare;
    for (uint32_t i = start; i < middle; i++) *sort->left_end++ = sort->elements[i];
    sort->right = sort->elements + middle;
    sort->right_end = sort->elements + end;
    return true;
  }
  return false;
}

/* Takes the result of `right < left`. True if there is another pair to compare. */
static inline bool advance(sorter *sort, bool right_first) {
  /* No branch here: which side comes first cannot be predicted. */
  const bt_value *taken = right_first ? sort->right : sort->left;
  *sort->out++ = *taken;
  sort->right += right_first ? 1 : 0;
  sort->left += right_first ? 0 : 1;
  return (sort->left < sort->left_end && sort->right < sort->right_end) || next_merge(sort);
}

static bt_value element(bt_call *call, uint32_t offset) {
  return bt_table_get(call->vm, call->arguments[LIST], bt_integer((int64_t)offset + 1, BT_LITERAL));
}

/* Moving a nil would change the shape. */
static bt_status refuse_gap(uint32_t offset) {
  return bt_fail(BT_RUNTIME, "attempt to sort a list whose element %u is nil", offset + 1);
}

static bt_status write_back(bt_call *call, const sorter *sort) {
  BT_TRY(bt_table_will_change(call, call->arguments[LIST], sort->order, false));
  for (uint32_t i = 0; i < sort->length; i++) {
    if (element(call, i).type == BT_NIL) return refuse_gap(i);
    bt_value value = bt_selected(call, sort->elements[i], sort->order);
    BT_TRY(bt_table_change(call, call->arguments[LIST], (int64_t)i + 1, value));
  }
  return BT_OK;
}

static bt_status sort_plainly(bt_call *call, sorter *sort) {
  for (uint32_t i = 0; i < sort->length; i++)
    sort->order = bt_join(call, sort->order, BT_RULE(SORT_ELEMENTS, sort->elements[i].label));
  bool less = false;
  for (bool more = next_merge(sort); more; more = advance(sort, less)) {
    if (sort->right->type == BT_INTEGER && sort->left->type == BT_INTEGER)
      less = sort->right->as.integer < sort->left->as.integer;
    else
      BT_TRY(bt_values_less(call->vm, *sort->right, *sort->left, false, &less));
  }
  return write_back(call, sort);
}

static bt_status take_answer(bt_call *call);

static inline bt_status ask(bt_call *call, const sorter *sort) {
  return bt_call_back(call, call->arguments[ORDER], (bt_value[]){*sort->right, *sort->left}, 2, take_answer);
}

static bt_status take_answer(bt_call *call) {
  sorter *sort = call->state->data;
  if (call->answer.label != sort->last_answer) {
    sort->last_answer = call->answer.label;
    sort->order = bt_join(call, sort->order, BT_RULE(SORT_ANSWERS, call->answer.label));
    bt_call_drive(call, BT_RULE(SORT_ANSWERS_DRIVE, sort->order));
  }
  return advance(sort, bt_is_true(call->answer)) ? ask(call, sort) : write_back(call, sort);
}

static bt_status start_sorter(bt_call *call, uint32_t length, sorter **out) {
  uint64_t levels = length ? 32 - (uint64_t)__builtin_clz(length) : 0;
  BT_TRY(bt_vm_charge(call->vm, length * (levels + 2)));
  BT_TRY(bt_state_new(call, (size_t)length + length / 2, sizeof(sorter), &call->state));
  sorter *sort = *out = call->state->data;
  sort->length = length;
  sort->elements = call->state->values;
  sort->spare = sort->elements + length;
  begin_range(sort, 0, length);
  for (uint32_t i = 0; i < length; i++)
    if ((sort->elements[i] = element(call, i)).type == BT_NIL) return refuse_gap(i);
  return BT_OK;
}

static bt_status table_sort(bt_call *call) {
  BT_TRY(bt_want_table(call, LIST));
  bt_value order = bt_argument(call, ORDER);
  if (order.type != BT_NIL && !bt_is_function(order)) return bt_wrong_type(call, ORDER, "function");
  bt_label shape;
  int64_t length = bt_table_length(call->vm, call->arguments[LIST], &shape);
  if (length >= MAX_LENGTH) return bt_bad_argument(call, LIST, "array too big");
  sorter *sort;
  BT_TRY(start_sorter(call, (uint32_t)length, &sort));
  sort->order = bt_join(call, BT_RULE(SORT_SHAPE, shape), BT_RULE(SORT_FUNCTION, order.label));
  bt_call_drive(call, BT_RULE(SORT_DRIVES, sort->order));
  if (order.type == BT_NIL) return sort_plainly(call, sort);
  return next_merge(sort) ? ask(call, sort) : write_back(call, sort);
}

static const bt_native natives[] = {{"table.sort", table_sort, BT_USE_SORTS, BT_GIVES_ANY}};

const bt_library bt_sort_library = BT_LIBRARY_OF(natives);
