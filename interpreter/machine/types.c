/* The type constructors. Each gives a table in the notation of base/type.h, and moves its arguments whole. */
#include "interpreter/library/library.h"

static bt_status give(bt_call *call, const char *name, bt_value contents) {
  bt_table *type;
  bt_string *key;
  BT_TRY(bt_table_new(call, BT_LITERAL, &type));
  BT_TRY(bt_string_new(call->vm, bt_span_of(name), &key));
  BT_TRY(bt_table_fill(call->vm, type, bt_string_value(key, BT_LITERAL), contents));
  bt_push(call, bt_table_value(type, BT_LITERAL));
  return BT_OK;
}

static bt_status want_values(const bt_call *call, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (bt_argument_is(call, i, BT_NIL)) return bt_bad_argument(call, i, "value expected");
  return BT_OK;
}

static bt_status give_first(bt_call *call, const char *name) {
  BT_TRY(want_values(call, 1));
  return give(call, name, call->arguments[0]);
}

static bt_status give_list(bt_call *call, const char *name, size_t count, bt_label selector) {
  bt_table *list;
  BT_TRY(want_values(call, count));
  BT_TRY(bt_vm_charge(call->vm, count));
  BT_TRY(bt_table_new(call, BT_LITERAL, &list));
  for (size_t i = 0; i < count; i++)
    BT_TRY(bt_table_fill(call->vm, list, bt_integer((int64_t)i + 1, BT_LITERAL), call->arguments[i]));
  return give(call, name, bt_selected(call, bt_table_value(list, BT_LITERAL), selector));
}

static bt_status type_map(bt_call *call) { return give_first(call, "$map"); }
static bt_status type_optional(bt_call *call) { return give_first(call, "$optional"); }
static bt_status type_schema(bt_call *call) { return give_first(call, "$schema"); }
static bt_status type_describe(bt_call *call) { return give_list(call, "$describe", 2, BT_LITERAL); }

/* One table stands for the list of options. */
static bt_status type_oneof(bt_call *call) {
  if (call->count > 1) return give_list(call, "$oneof", call->count, BT_LITERAL);
  return bt_argument_is(call, 0, BT_TABLE) ? give_first(call, "$oneof")
                                           : give_list(call, "$oneof", 1, bt_argument_label(call, 0));
}

static const bt_native natives[] = {
    {"map", type_map, BT_USE_PACKS, BT_GIVES_VALUE},
    {"oneof", type_oneof, BT_USE_PACKS, BT_GIVES_VALUE},
    {"optional", type_optional, BT_USE_PACKS, BT_GIVES_VALUE},
    {"describe", type_describe, BT_USE_PACKS, BT_GIVES_VALUE},
    {"schema", type_schema, BT_USE_PACKS, BT_GIVES_VALUE},
};
const bt_library bt_type_library = BT_LIBRARY_OF(natives);
