/* The table functions but sort. `concat` computes. The others move elements whole, and so select them: by the
 * positions given, and by the shape where a length is read. */
#include "interpreter/library/library.h"

/* Values that table.unpack may give, as in Lua. */
#define MAX_UNPACKED 1000000

static bt_value element(const bt_call *call, bt_value table, int64_t index, bt_label selector) {
  return bt_table_get(call->vm, table, bt_integer(index, selector));
}

/* Reads the positions in arguments `index` and `index + 1`, which default to 1 and the length. *label covers
 * them, and *count is how many there are from one to the other, or UINT64_MAX if that is more. */
static bt_status read_range(bt_call *call, size_t index, int64_t *first, uint64_t *count, bt_label *label) {
  bt_label shape = BT_LITERAL;
  int64_t last = 0;
  *first = 1;
  BT_TRY(bt_allow_integer(call, index, first));
  BT_TRY(bt_allow_integer(call, index + 1, &last));
  if (bt_argument_is(call, index + 1, BT_NIL)) last = bt_table_length(call->vm, call->arguments[0], &shape);
  bt_label bounds = bt_join(call, bt_argument_label(call, index), bt_argument_label(call, index + 1));
  *label = bt_join(call, BT_RULE(RANGE_BOUNDS, bounds), BT_RULE(RANGE_SHAPE, shape));
  uint64_t span = (uint64_t)last - (uint64_t)*first;
  *count = span < UINT64_MAX ? span + 1 : UINT64_MAX;
  if (*first > last) *count = 0;
  return BT_OK;
}

/* The first pass of table.concat: checks each element, and adds its length and label. */
static bt_status measure(bt_call *call, int64_t first, uint64_t count, size_t between, size_t *length,
                         bt_label *label) {
  for (uint64_t i = 0; i < count; i++) {
    int64_t index = (int64_t)((uint64_t)first + i);
    bt_value value = element(call, call->arguments[0], index, BT_LITERAL);
    if (value.type != BT_STRING && !bt_is_number(value))
      return bt_fail(BT_RUNTIME, "invalid value (%s) at index %lld in table for 'concat'",
                     bt_value_type_name(value), (long long)index);
    char room[BT_NUMERAL_SIZE];
    if (value.type != BT_STRING) BT_TRY(bt_vm_charge(call->vm, value.type == BT_FLOAT ? 32 : 2));
    *length += (i ? between : 0) +
               (value.type == BT_STRING ? value.as.string->length : bt_value_text(value, room).length);
    *label = bt_join(call, *label, BT_RULE(CONCAT_ELEMENTS, value.label));
    if (*length > BT_STRING_MAX) return bt_fail(BT_LIMIT, "resulting string too large");
  }
  return bt_vm_charge(call->vm, count);
}

static bt_status table_concat(bt_call *call) {
  bt_span between = {"", 0};
  int64_t first;
  uint64_t count;
  bt_label label;
  size_t length = 0;
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(bt_allow_text(call, 1, &between));
  BT_TRY(read_range(call, 2, &first, &count, &label));
  BT_TRY(measure(call, first, count, between.length, &length, &label));
  bt_string_draft draft;
  BT_TRY(bt_draft_start(call, length, &draft));
  char *at = draft.bytes, room[BT_NUMERAL_SIZE];
  for (uint64_t i = 0; i < count; i++) {
    bt_span text = bt_value_text(element(call, call->arguments[0], first + (int64_t)i, BT_LITERAL), room);
    if (i && between.length) at = mempcpy(at, between.bytes, between.length);
    at = mempcpy(at, text.bytes, text.length);
  }
  return bt_draft_push(call, &draft,
                       bt_computed(call, bt_join(call, label, bt_computed_from_arguments(call))));
}

static bt_status table_unpack(bt_call *call) {
  int64_t first;
  uint64_t count;
  bt_label range;
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(read_range(call, 1, &first, &count, &range));
  if (count >= MAX_UNPACKED) return bt_fail(BT_RUNTIME, "too many results to unpack");
  BT_TRY(bt_vm_charge(call->vm, count));
  BT_TRY(bt_call_reserve(call, count));
  bt_deciding_count(call, range);
  for (uint64_t i = 0; i < count; i++)
    bt_push(call, element(call, call->arguments[0], first + (int64_t)i, BT_LITERAL));
  return BT_OK;
}

static bt_status table_pack(bt_call *call) {
  bt_label shape = BT_LITERAL; /* Any argument could have been nil. */
  for (size_t i = 0; i < call->count; i++) shape = bt_join(call, shape, call->arguments[i].label);
  bt_table *table;
  bt_string *n;
  BT_TRY(bt_vm_charge(call->vm, call->count));
  BT_TRY(bt_table_new(call, BT_RULE(PACK_SHAPE, shape), &table));
  for (size_t i = 0; i < call->count; i++)
    BT_TRY(bt_table_fill(call->vm, table, bt_integer((int64_t)i + 1, BT_LITERAL), call->arguments[i]));
  BT_TRY(bt_string_new(call->vm, bt_span_of("n"), &n));
  bt_value count = bt_integer((int64_t)call->count, bt_computed(call, BT_LITERAL));
  BT_TRY(bt_table_fill(call->vm, table, bt_string_value(n, BT_LITERAL), count));
  bt_push(call, bt_table_value(table, BT_LITERAL));
  return BT_OK;
}

/* Copies `count` elements, in an order that is right even if the ranges overlap. */
static bt_status copy_elements(bt_call *call, bt_value source, int64_t from, bt_value target, int64_t to,
                               int64_t count, bt_label by) {
  bool backwards = source.as.table == target.as.table && to > from && to <= from + (count - 1);
  for (int64_t done = 0; done < count; done++) {
    int64_t offset = backwards ? count - 1 - done : done;
    BT_TRY(bt_table_change(call, target, to + offset, element(call, source, from + offset, by)));
  }
  return BT_OK;
}

static bt_status table_insert(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  bt_value table = call->arguments[0];
  if (call->count == 2) return bt_table_append(call, table, call->arguments[1]);
  if (call->count != 3) return bt_fail(BT_RUNTIME, "wrong number of arguments to 'insert'");
  bt_label shape;
  int64_t length = bt_table_length(call->vm, table, &shape), position;
  BT_TRY(bt_want_integer(call, 1, &position));
  if (position < 1 || position - 1 > length) return bt_bad_argument(call, 1, "position out of bounds");
  BT_TRY(bt_vm_charge(call->vm, (uint64_t)(length - position + 1)));
  bt_label by = bt_join(call, shape, BT_RULE(INSERT_POSITION, call->arguments[1].label));
  by = bt_join(call, by, BT_RULE(INSERT_MAY_BE_NIL, call->arguments[2].label));
  BT_TRY(bt_table_will_change(call, table, by, true));
  BT_TRY(copy_elements(call, table, position, table, position + 1, length - position + 1, by));
  return bt_table_change(call, table, position, bt_selected(call, call->arguments[2], by));
}

static bt_status table_remove(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  bt_value table = call->arguments[0];
  bt_label shape;
  int64_t length = bt_table_length(call->vm, table, &shape), position = length;
  BT_TRY(bt_allow_integer(call, 1, &position));
  if (position != length && (position < 1 || position - 1 > length))
    return bt_bad_argument(call, 1, "position out of bounds");
  int64_t later = position < length ? length - position : 0;
  if (later) BT_TRY(bt_vm_charge(call->vm, (uint64_t)later));
  bt_label by =
      bt_join(call, BT_RULE(REMOVE_SHAPE, shape), BT_RULE(REMOVE_POSITION, bt_argument_label(call, 1)));
  bt_value removed = element(call, table, position, by);
  BT_TRY(bt_table_will_change(call, table, by, true));
  if (later) BT_TRY(copy_elements(call, table, position + 1, table, position, later, by));
  BT_TRY(bt_table_change(call, table, position + later, bt_nil(BT_LITERAL)));
  bt_push(call, removed);
  return BT_OK;
}

static bt_status table_move(bt_call *call) {
  int64_t from, last, to, count = 0;
  BT_TRY(bt_want_integer(call, 1, &from));
  BT_TRY(bt_want_integer(call, 2, &last));
  BT_TRY(bt_want_integer(call, 3, &to));
  size_t target_index = bt_argument_is(call, 4, BT_NIL) ? 0 : 4;
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(bt_want_table(call, target_index));
  if (last >= from &&
      (__builtin_sub_overflow(last, from, &count) || __builtin_add_overflow(count, 1, &count)))
    return bt_bad_argument(call, 2, "too many elements to move");
  if (count && to > INT64_MAX - (count - 1)) return bt_bad_argument(call, 3, "destination wrap around");
  BT_TRY(bt_vm_charge(call->vm, 2 * (uint64_t)count));
  bt_value source = call->arguments[0];
  bt_value target =
      bt_selected(call, call->arguments[target_index], BT_RULE(MOVE_TARGET, bt_argument_label(call, 4)));
  bt_label by = BT_LITERAL;
  for (size_t i = 0; i < 4; i++) by = bt_join(call, by, BT_RULE(MOVE_RANGE, call->arguments[i].label));
  for (int64_t i = 0; i < count; i++) {
    by = bt_join(call, by, BT_RULE(MOVE_MAY_BE_NIL, element(call, source, from + i, BT_LITERAL).label));
    if (i % 65536 == 65535) BT_TRY(bt_vm_charge(call->vm, 65536)); /* so that the deadline is seen */
  }
  BT_TRY(bt_table_will_change(call, target, by, true));
  BT_TRY(copy_elements(call, source, from, target, to, count, by));
  bt_push(call, target);
  return BT_OK;
}

static const bt_native natives[] = {
    {"table.concat", table_concat, BT_USE_READS, BT_GIVES_VALUE},
    {"table.insert", table_insert, BT_USE_INSERTS, BT_GIVES_ANY},
    {"table.move", table_move, BT_USE_MOVES, BT_GIVES_VALUE},
    {"table.pack", table_pack, BT_USE_PACKS, BT_GIVES_VALUE},
    {"table.remove", table_remove, BT_USE_REMOVES, BT_GIVES_ONE},
    {"table.unpack", table_unpack, BT_USE_UNPACKS, BT_GIVES_ANY},
};

const bt_library bt_table_library = BT_LIBRARY_OF(natives);
