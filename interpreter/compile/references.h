/* Which object an expression gives, as seen from the start of a stretch: one made since, one at the end of a
 * path, or any. */
#ifndef BT_INTERPRETER_COMPILE_REFERENCES_H
#define BT_INTERPRETER_COMPILE_REFERENCES_H

#include "interpreter/compile/writes.h"

typedef struct {
  enum { BT_ANY_OBJECT, BT_FRESH_OBJECT, BT_FOUND_OBJECT } kind;
  const bt_ast_expression *maker; /* of a fresh one: its constructor or function, or NULL */
  bt_path path;
} bt_reference;

extern const bt_reference bt_any_object;

static inline bool bt_keys_same(bt_value a, bt_value b) {
  return a.type == b.type && (a.type == BT_NIL || a.as.integer == b.as.integer);
}

/* `depth` starts at 0, and bounds how far a variable is followed back. */
void bt_reference_of(const bt_stretch *stretch, const bt_ast_expression *expression, int depth,
                     bt_reference *out);
/* What the variable holds, or with `itself` its cell. */
void bt_reference_to_variable(const bt_stretch *stretch, const bt_ast_variable *variable, bool itself,
                              int depth, bt_reference *out);
/* Moves *from on to a field or a captured variable. */
void bt_reference_extend(const bt_stretch *stretch, bt_reference *from, bt_write_step step, bool itself,
                         int depth);
#endif
