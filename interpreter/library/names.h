/* What the standard library has, and what it lacks. This is all that the checker needs to know of it.
 *
 * `pcall`, `llm` and the type constructors belong to the VM and are not listed here. */
#ifndef BT_INTERPRETER_LIBRARY_NAMES_H
#define BT_INTERPRETER_LIBRARY_NAMES_H

#include "base/buffer.h"

/* Signatures have a letter for each value:
 *
 *   s string (as an argument, a number will do)    n number    i integer (a numeric string will do for both)
 *   b boolean    t table    f function    v any value
 *
 * A capital may be nil or left out. A final * stands for any number of further values of any type. */
typedef struct {
  const char *table; /* "string", or NULL for a global */
  const char *name;
  const char *takes; /* NULL for a constant, such as math.pi */
  const char *gives;
} bt_library_name;

/* Ends with {0}. The members of one table are together. */
extern const bt_library_name bt_library_names[];

/* In these, `table` is empty for a global. */
const bt_library_name *bt_library_find(bt_span table, bt_span name);
bool bt_library_has_table(bt_span name);
/* Whether a plan that assigns this global finds it nil at first. So it is for the names that the first
 * release lacked, which a plan of that time may use for a variable of its own. */
bool bt_library_gives_way(const char *name);
/* Whether pcall takes it. */
bool bt_library_can_be_caught(const bt_library_name *entry);
/* For a name that Lua has, or that models expect, and plans lack: what to write instead. Otherwise NULL. */
const char *bt_library_advice(bt_span table, bt_span name);
#endif
