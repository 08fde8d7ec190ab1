/* The compiler: from a plan's tree to its bytecode. The machine needs only this header. */
#ifndef BT_INTERPRETER_COMPILE_COMPILE_H
#define BT_INTERPRETER_COMPILE_COMPILE_H

#include "interpreter/core/state.h"

/* What the compiler is told of the names that a plan starts with. */
typedef struct {
  /* What a global name means, before the plan assigns it if it is `assigned`; nil if nothing. */
  bt_status (*find)(bt_vm *vm, const char *name, bool assigned, bt_value *out);
  const bt_native *next, *ipairs_step; /* the iterators that pairs and ipairs give */
} bt_globals;

/* Compiles vm->program.ast. */
BT_MUST_CHECK bt_status bt_compile(bt_vm *vm, const bt_globals *globals);
#endif
