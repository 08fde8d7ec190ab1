/* Natives: the functions that a plan can call and did not write. Each is a library function or a tool. */
#ifndef BT_INTERPRETER_CORE_NATIVE_H
#define BT_INTERPRETER_CORE_NATIVE_H

#include "interpreter/core/value.h"

typedef struct bt_call bt_call;
typedef bt_status (*bt_native_function)(bt_call *call);

/* What a native does with tables and functions, for the analysis of what a region could write. */
typedef enum {
  BT_USE_READS,    /* changes nothing, and gives only nil, booleans, numbers and strings */
  BT_USE_MAKES,    /* may give new tables, which hold only such values and each other */
  BT_USE_PASSES,   /* may give any of its arguments: assert, select */
  BT_USE_PACKS,    /* gives new tables that may hold its arguments */
  BT_USE_UNPACKS,  /* gives values from its first argument */
  BT_USE_INSERTS,  /* table.insert */
  BT_USE_REMOVES,  /* table.remove */
  BT_USE_SETS,     /* rawset: stores its third argument in its first, at any key, and gives the first */
  BT_USE_MOVES,    /* table.move */
  BT_USE_SORTS,    /* table.sort: calls its second argument with elements of its first */
  BT_USE_REPLACES, /* string.gsub: calls its third argument with strings and numbers */
  BT_USE_ITERATES, /* gives an iterator, or a BT_USE_READS native, and then perhaps its own arguments */
  BT_USE_RANDOM,   /* calls bt_call_random */
  /* The interpreter's own. */
  BT_USE_NEXT,
  BT_USE_PAIRS,
  BT_USE_IPAIRS,
  BT_USE_PCALL,
  BT_USE_CALLS_EACH,
  BT_USE_TOOL,
  BT_USE_ASKS,
  BT_USE_PICKS,
} bt_native_use;

/* What is true of every call that succeeds. When in doubt, BT_GIVES_ANY. */
typedef enum {
  BT_GIVES_ANY,
  BT_GIVES_ONE,   /* exactly one result, which may be nil */
  BT_GIVES_VALUE, /* exactly one result, which is never nil */
} bt_native_gives;

struct bt_native {
  const char *name; /* as a plan writes it: "tostring", "string.format" */
  bt_native_function function;
  bt_native_use use;
  bt_native_gives gives;
};

/* Whether it is a library function that pcall takes: one that writes nothing. */
static inline bool bt_native_can_be_caught(const bt_native *native) {
  switch (native->use) {
  case BT_USE_READS: return strcmp(native->name, "print") != 0;
  case BT_USE_MAKES:
  case BT_USE_PASSES:
  case BT_USE_PACKS:
  case BT_USE_UNPACKS:
  case BT_USE_REPLACES:
  case BT_USE_ITERATES:
  case BT_USE_NEXT:
  case BT_USE_PAIRS:
  case BT_USE_IPAIRS: return true;
  default: return false;
  }
}

typedef struct {
  bt_native native;
  size_t index; /* in the scope */
} bt_tool_native;

static inline bool bt_is_tool(bt_value value) {
  return value.type == BT_NATIVE && value.as.native->use == BT_USE_TOOL;
}
static inline size_t bt_tool_index(const bt_native *tool) { return ((const bt_tool_native *)tool)->index; }

/* What a native keeps while plan code runs, or what an iterator keeps between calls. It is collected. */
struct bt_state {
  bt_object object;
  uint16_t site;
  bt_label label; /* of an iterator's position; see bt_call_advance */
  uint64_t stamp;
  bt_native_function step; /* what calling it as an iterator does */
  bt_buffer text;          /* starts empty, with the memory limit for its ceiling */
  size_t text_charged, size, count;
  void *data;        /* the bytes asked for, zeroed and aligned for any field */
  bt_value values[]; /* `count` of them, nil at first */
};
#endif
