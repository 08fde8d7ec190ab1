/* What the standard library gives, and what it does to tables. Most of it is told by a signature alone. */
#include "interpreter/check/checker.h"

static bt_maybe argument(const bt_checked_call *call, uint32_t index) {
  return bt_list_at(call->arguments, index);
}

static bt_maybe_list one(bt_checker *checker, bt_maybe value) { return bt_list_of(checker, &value, 1); }

/* Every argument surely counts. What is inside a table perhaps does. */
static bt_bounds all_arguments(bt_checker *checker, const bt_checked_call *call) {
  bt_bounds label = bt_bounds_perhaps(bt_check_whole(checker, bt_list_from(checker, call->arguments, 0)));
  for (uint32_t i = 0; i < call->arguments.count; i++)
    if (!(argument(call, i).kinds & BT_MAY_NIL)) label = bt_bounds_join(label, argument(call, i).label);
  return bt_bounds_compute(label, bt_check_control(checker));
}

/* A new table of scalars, and of more such tables. */
static bt_maybe made_data(bt_checker *checker, const bt_checked_call *call, unsigned kinds, bt_bounds label) {
  bt_thing *table = bt_check_thing_at(checker, call->at, call->callee, BT_THING_TABLE);
  if (!table) return (bt_maybe){0};
  bt_maybe value = {.kinds = BT_MAY_SCALAR | BT_MAY_TABLE, .label = label, .things = table->alone};
  bt_check_store(checker, table, bt_maybe_of(BT_MAY_INTEGER | BT_MAY_STRING, label), value);
  return bt_maybe_only(value, kinds);
}

static bt_maybe_list give(bt_checker *checker, const bt_checked_call *call, bt_bounds label) {
  bt_maybe results[BT_CHECK_RESULTS] = {0};
  uint32_t count = 0;
  const char *letter = call->callee->signature->gives;
  for (; *letter && *letter != '*' && count < BT_CHECK_RESULTS; letter++) {
    unsigned kinds = bt_letter_kinds(*letter) & ~BT_MAY_FUNCTION;
    results[count++] =
        kinds & BT_MAY_TABLE ? made_data(checker, call, kinds, label) : bt_maybe_of(kinds, label);
  }
  bt_maybe_list list = bt_list_of(checker, results, count);
  if (*letter || (count > 1 && (results[0].kinds & BT_MAY_NIL)))
    list.rest = bt_maybe_of(*letter ? BT_MAY_NIL | BT_MAY_TEXT : BT_MAY_NIL, bt_bounds_perhaps(label));
  return list;
}

static bt_maybe_list compute(bt_checker *checker, const bt_checked_call *call) {
  return give(checker, call, all_arguments(checker, call));
}

static bt_maybe_list test_type(bt_checker *checker, const bt_checked_call *call) {
  bt_bounds label = bt_bounds_compute(argument(call, 0).label, bt_check_control(checker));
  return give(checker, call, bt_bounds_with(label, BT_MAY_BE_TYPE_TEST));
}

/* A string is passed on whole. */
static bt_maybe_list make_text(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe value = argument(call, 0), text = bt_maybe_only(value, BT_MAY_STRING);
  if (value.kinds == BT_MAY_STRING) return one(checker, text);
  bt_maybe computed = bt_list_at(compute(checker, call), 0);
  return one(checker, text.kinds ? bt_maybe_either(checker, computed, text) : computed);
}

/* Gives captures, or one of its arguments. */
static bt_maybe_list compute_text(bt_checker *checker, const bt_checked_call *call) {
  return (bt_maybe_list){.rest = bt_maybe_of(BT_MAY_NIL | BT_MAY_TEXT, all_arguments(checker, call))};
}

static bt_maybe_list extreme(bt_checker *checker, const bt_checked_call *call) {
  return one(checker, bt_maybe_of(BT_MAY_TEXT, bt_bounds_perhaps(all_arguments(checker, call))));
}

static bt_maybe_list draw(bt_checker *checker, const bt_checked_call *call) {
  bt_bounds_grow(checker, &checker->random, all_arguments(checker, call));
  return give(checker, call, bt_bounds_perhaps(checker->random));
}

static bt_maybe_list stop(bt_checker *checker, const bt_checked_call *call) {
  (void)call;
  checker->exited = true;
  return (bt_maybe_list){0};
}

static bt_maybe_list assert_first(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe_list results = bt_list_of(checker, call->arguments.items, call->arguments.count);
  results.rest = call->arguments.rest;
  if (results.count) results.items[0] = bt_maybe_only(results.items[0], BT_MAY_ANYTHING & ~BT_MAY_FALSY);
  return bt_list_selected(checker, results, bt_bounds_perhaps(argument(call, 0).label));
}

static bt_maybe_list select_from(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe which = argument(call, 0), any = {0};
  const bt_span *name = bt_maybe_name(which);
  if (which.kinds & BT_MAY_STRING)
    any = bt_check_computed(checker, BT_MAY_INTEGER, bt_bounds_perhaps(which.label));
  if (name && bt_span_is(*name, "#")) return one(checker, any);
  any = bt_maybe_either(checker, any, bt_list_from(checker, call->arguments, 1));
  return (bt_maybe_list){.rest = bt_maybe_selected(any, bt_bounds_perhaps(which.label))};
}

static bt_maybe_list step_through_list(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe item = bt_maybe_selected(bt_check_items(checker, argument(call, 0)),
                                    bt_bounds_perhaps(argument(call, 1).label));
  bt_maybe results[] = {
      bt_check_computed(checker, BT_MAY_NIL | BT_MAY_INTEGER, bt_bounds_perhaps(item.label)), item};
  return bt_list_of(checker, results, 2);
}

static bt_maybe_list step_through_table(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe table = bt_maybe_only(argument(call, 0), BT_MAY_TABLE);
  bt_maybe key = bt_maybe_selected(bt_check_keys(checker, table), bt_bounds_perhaps(argument(call, 1).label));
  bt_maybe value = bt_check_read(checker, table, key, NULL);
  /* Nobody wrote a position in a list: it is counted. */
  if (key.kinds & BT_MAY_INTEGER) key.label = bt_bounds_compute(key.label, bt_check_control(checker));
  bt_maybe results[] = {bt_maybe_selected(key, bt_bounds_perhaps(value.label)), value};
  return bt_list_of(checker, results, 2);
}

static bt_maybe_list iterate(bt_checker *checker, const bt_checked_call *call) {
  bool in_order = *call->callee->name == 'i';
  bt_maybe table = argument(call, 0);
  if (in_order && bt_check_never(checker, table, BT_MAY_TABLE | BT_MAY_STRING))
    bt_check_error(checker, call->at->at, "ipairs takes a list, not %s", bt_kinds_name(table.kinds));
  bt_thing *step = bt_check_thing_at(checker, call->at, call->callee, BT_THING_LIBRARY);
  if (step) step->behaviour = in_order ? step_through_list : step_through_table;
  bt_maybe results[] = {bt_maybe_thing(checker, step), table,
                        bt_maybe_of(in_order ? BT_MAY_INTEGER : BT_MAY_NIL, checker->literal)};
  return bt_list_of(checker, results, 3);
}

static bt_maybe_list step_through_text(bt_checker *checker, const bt_checked_call *call) {
  bt_bounds_grow(checker, &call->callee->raised, bt_bounds_perhaps(all_arguments(checker, call)));
  return (bt_maybe_list){.rest = bt_maybe_of(BT_MAY_NIL | BT_MAY_TEXT, call->callee->raised)};
}

static bt_maybe_list iterate_text(bt_checker *checker, const bt_checked_call *call) {
  bt_thing *step = bt_check_thing_at(checker, call->at, call->callee, BT_THING_ITERATOR);
  if (!step) return (bt_maybe_list){0};
  bt_bounds label = bt_bounds_perhaps(all_arguments(checker, call));
  step->behaviour = step_through_text;
  bt_bounds_grow(checker, &step->raised, label);
  bt_maybe function = bt_maybe_selected(bt_maybe_thing(checker, step), label);
  bt_maybe_list results = one(checker, function);
  results.rest = bt_maybe_of(BT_MAY_NIL | BT_MAY_TEXT, label);
  return results;
}

static bt_maybe_list get_raw(bt_checker *checker, const bt_checked_call *call) {
  return one(checker, bt_check_look_up(checker, argument(call, 0), argument(call, 1)));
}

static bt_maybe_list set_raw(bt_checker *checker, const bt_checked_call *call) {
  bt_check_write(checker, argument(call, 0), argument(call, 1), argument(call, 2), false);
  return one(checker, argument(call, 0));
}

static bt_maybe_list mark_record(bt_checker *checker, const bt_checked_call *call) {
  bt_check_write(checker, argument(call, 0), bt_maybe_of(BT_MAY_STRING, checker->literal), (bt_maybe){0},
                 false);
  return one(checker, argument(call, 0));
}

/* os.time also writes the fields of its table back, in their ranges. */
static bt_maybe_list normalise_time(bt_checker *checker, const bt_checked_call *call) {
  bt_bounds label = all_arguments(checker, call), written = bt_bounds_perhaps(label);
  bt_check_write(checker, argument(call, 0), bt_maybe_of(BT_MAY_STRING, written),
                 bt_maybe_of(BT_MAY_INTEGER | BT_MAY_BOOLEAN, written), false);
  return give(checker, call, label);
}

/* A position that depends on the list's shape, and on the arguments from `first` to `last`. */
static bt_maybe position(bt_checker *checker, const bt_checked_call *call, uint32_t first, uint32_t last) {
  bt_bounds label = bt_bounds_perhaps(bt_check_shape(checker, argument(call, 0)));
  for (uint32_t i = first; i <= last; i++) label = bt_bounds_either(label, argument(call, i).label);
  return bt_maybe_of(BT_MAY_INTEGER, bt_bounds_select(BT_BOUNDS_LITERAL, label));
}

/* Once a private list is reordered, each element depends on all the others, whoever may read those. */
static bt_maybe closing(bt_maybe at) {
  if (at.label.flags & BT_MAY_BE_PRIVATE) at.label = bt_bounds_with(at.label, BT_MAY_BE_CLOSED);
  return at;
}

static bt_maybe_list insert(bt_checker *checker, const bt_checked_call *call) {
  /* The value is the last argument: the second if a third may be missing. */
  bt_maybe value = argument(call, 2);
  if (value.kinds == BT_MAY_NIL) value = (bt_maybe){0};
  if (call->arguments.count < 3 || (argument(call, 2).kinds & BT_MAY_NIL))
    value = bt_maybe_either(checker, value, argument(call, 1));
  bt_check_write(checker, argument(call, 0), position(checker, call, 1, 2), value, false);
  return bt_list_of(checker, NULL, 0);
}

static bt_maybe_list remove_item(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe at = closing(position(checker, call, 1, 1));
  bt_check_write(checker, argument(call, 0), at, (bt_maybe){0}, false);
  return one(checker, bt_check_read(checker, argument(call, 0), at, NULL));
}

static bt_maybe_list move(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe from = argument(call, 0), to = argument(call, 4), at = position(checker, call, 1, 4);
  if (to.kinds & BT_MAY_NIL) to = bt_maybe_either(checker, bt_maybe_only(to, BT_MAY_TABLE), from);
  bt_maybe moved = bt_check_read(checker, from, at, NULL);
  at = bt_maybe_selected(at, bt_bounds_perhaps(moved.label));
  /* These positions become keys, which are counted from the arguments. */
  for (uint32_t i = 0; i <= 4; i++)
    at.label = bt_bounds_compute(at.label, bt_bounds_perhaps(argument(call, i).label));
  bt_check_write(checker, to, at, moved, false);
  /* The interpreter takes the result for either table when it works out what a region could write. */
  return one(checker, bt_maybe_either(checker, to, from));
}

static bt_maybe_list pack(bt_checker *checker, const bt_checked_call *call) {
  static const bt_span count = {"n", 1};
  bt_thing *table = bt_check_thing_at(checker, call->at, call->callee, BT_THING_TABLE);
  bt_member *member = table ? bt_thing_add_member(checker, table, count) : NULL;
  if (!member) return (bt_maybe_list){0};
  bt_maybe_grow(checker, &member->value, bt_check_computed(checker, BT_MAY_INTEGER, checker->literal));
  bt_check_store(checker, table, bt_maybe_of(BT_MAY_INTEGER, checker->literal),
                 bt_list_from(checker, call->arguments, 0));
  return one(checker, bt_maybe_thing(checker, table));
}

static bt_maybe_list unpack(bt_checker *checker, const bt_checked_call *call) {
  return (bt_maybe_list){.rest =
                             bt_check_read(checker, argument(call, 0), position(checker, call, 1, 2), NULL)};
}

/* Calls `function` any number of times, as `drive` and its own answers decide. Gives those answers. */
static bt_maybe call_back(bt_checker *checker, const bt_checked_call *call, bt_maybe function,
                          bt_maybe_list arguments, bt_bounds drive) {
  bt_checked_site *site = bt_check_site(checker, call->at, call->callee->signature);
  if (!site) return (bt_maybe){0};
  bt_bounds control = checker->control;
  drive = bt_bounds_perhaps(bt_bounds_either(drive, site->value.label));
  checker->control = bt_bounds_join(control, drive);
  bt_maybe_list answers =
      bt_check_call(checker, call->at, function, bt_list_selected(checker, arguments, drive));
  checker->control = control;
  bt_maybe_grow(checker, &site->value, bt_list_at(answers, 0));
  return site->value;
}

static bt_maybe_list sort(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe item = bt_maybe_only(bt_check_items(checker, argument(call, 0)), BT_MAY_ANYTHING & ~BT_MAY_NIL);
  bt_maybe pair[] = {item, item}, at = position(checker, call, 1, 1);
  at = bt_maybe_selected(at, bt_bounds_perhaps(item.label));
  bt_maybe order =
      call_back(checker, call, argument(call, 1), (bt_maybe_list){pair, 2, bt_maybe_nil()}, at.label);
  at = bt_maybe_selected(at, bt_bounds_perhaps(order.label));
  bt_check_write(checker, argument(call, 0), closing(at), (bt_maybe){0}, false);
  return bt_list_of(checker, NULL, 0);
}

static bt_maybe_list replace(bt_checker *checker, const bt_checked_call *call) {
  bt_bounds label = all_arguments(checker, call);
  bt_maybe_list captures = {.rest = bt_maybe_of(BT_MAY_NIL | BT_MAY_TEXT, bt_bounds_perhaps(label))};
  bt_maybe answer = call_back(checker, call, argument(call, 2), captures, label);
  label = bt_bounds_perhaps(bt_bounds_either(label, answer.label));
  return give(checker, call, bt_bounds_compute(label, argument(call, 0).label));
}

static const struct {
  const char *table, *name;
  bt_behaviour behaviour;
} special[] = {
    {"", "assert", assert_first},
    {"", "error", stop},
    {"", "ipairs", iterate},
    {"", "next", step_through_table},
    {"", "pairs", iterate},
    {"", "rawget", get_raw},
    {"", "rawset", set_raw},
    {"", "select", select_from},
    {"", "tostring", make_text},
    {"", "type", test_type},
    {"json", "object", mark_record},
    {"math", "max", extreme},
    {"math", "min", extreme},
    {"math", "random", draw},
    {"math", "randomseed", draw},
    {"math", "type", test_type},
    {"os", "time", normalise_time},
    {"string", "gmatch", iterate_text},
    {"string", "gsub", replace},
    {"string", "match", compute_text},
    {"string", "unpack", compute_text},
    {"table", "insert", insert},
    {"table", "move", move},
    {"table", "pack", pack},
    {"table", "remove", remove_item},
    {"table", "sort", sort},
    {"table", "unpack", unpack},
    {"utf8", "codes", iterate_text},
};

bt_behaviour bt_library_behaviour(const bt_library_name *name) {
  for (size_t i = 0; i < BT_COUNT(special); i++)
    if (strcmp(special[i].name, name->name) == 0 &&
        strcmp(special[i].table, name->table ? name->table : "") == 0)
      return special[i].behaviour;
  return compute;
}
