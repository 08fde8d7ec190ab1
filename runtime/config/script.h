/* One configuration file, evaluated by real Lua without io, os or load.
 *
 * A script is for one thread. Each run that needs the configuration's functions gets one that is just as its
 * evaluation left it, so nothing that a function keeps can pass from one run, or one user, to another. */
#ifndef BT_RUNTIME_CONFIG_SCRIPT_H
#define BT_RUNTIME_CONFIG_SCRIPT_H

#include "base/json.h"
#include "base/system.h"

typedef struct bt_script bt_script;

#define BT_SCRIPT_SPARES 16

typedef struct {
  char *name; /* its path, for messages */
  bt_buffer text;
  bool rules_only;
  _Atomic(bt_script *) spares[BT_SCRIPT_SPARES]; /* rewound, and ready for the next run */
} bt_script_source;
void bt_script_source_clear(bt_script_source *source); /* Free its scripts first. */

/* What one call of a function may use. */
typedef struct {
  uint64_t steps;
  size_t memory;
  bt_deadline deadline;
} bt_script_budget;

/* Takes a spare, or evaluates the source. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_script_new(bt_script_source *source, bt_script **out);
void bt_script_free(bt_script *script); /* It may become a spare. Accepts NULL. */

/* [{"word", "name", "spec", "line", "rule", "of_preset"}], in order. A function appears as {"$function": ID}.
 * Except in a rule, an ID means the same function in every evaluation of the source. */
const json_t *bt_script_declarations(const bt_script *script);
const json_t *bt_script_rules(const bt_script *script); /* those of them that are rules */

/* These fail with BT_TOOL when the function raises an error or overruns its budget. */
BT_MUST_CHECK bt_status bt_script_call(bt_script *script, const json_t *function, const json_t *arguments,
                                       bt_script_budget budget, json_t **out);
/* Calls a rule's `when`. `earlier`, a list that grows, becomes call.earlier. */
BT_MUST_CHECK bt_status bt_script_test(bt_script *script, const json_t *function, const json_t *call,
                                       const json_t *earlier, bt_script_budget budget, bool *out);
/* Where that list is costly it may be NULL. If the rule then looks for it, this is true, and the test is
 * void. */
bool bt_script_missed_earlier(const bt_script *script);
/* Says that the list has been cut back to `count` entries. */
void bt_script_forget_earlier(bt_script *script, size_t count);

typedef struct {
  bt_buffer parameter;    /* the name of its first */
  bt_buffer own;          /* the lines that it stands on */
  bt_buffer with_helpers; /* and those of the functions that it may call */
} bt_function_source;
/* Clear *out either way. */
BT_MUST_CHECK bt_status bt_script_function_source(bt_script *script, const json_t *function,
                                                  bt_function_source *out);
void bt_function_source_clear(bt_function_source *source);
#endif
