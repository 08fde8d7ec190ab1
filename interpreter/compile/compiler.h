/* What the parts of the compiler share. It makes one pass over each function, in order of their numbers.
 *
 * Registers are handed out like a stack: a function's locals lie below the values being worked on. */
#ifndef BT_INTERPRETER_COMPILE_COMPILER_H
#define BT_INTERPRETER_COMPILE_COMPILER_H

#include "interpreter/compile/writes.h"

/* Jumps that wait for their target, chained through their `jump` fields. Instructions count from 1 here. */
typedef struct {
  uint32_t last;
} bt_jumps;

/* How far a statement can jump out of itself; the less, the further. Depths count from 1. */
typedef uint32_t bt_exit;
#define BT_EXIT_RETURNS 0U
#define BT_EXIT_BREAKS(depth) (2 * (depth))
#define BT_EXIT_CONTINUES(depth) (2 * (depth) + 1)
#define BT_EXIT_NONE UINT32_MAX

typedef struct {
  uint32_t depth; /* 0 unless it is being compiled */
  bt_jumps breaks;
  bt_jumps continues;
} bt_loop;

/* The statement being compiled in each enclosing block. */
typedef struct bt_nesting {
  const struct bt_nesting *outer;
  bt_ast_block block;
  uint32_t index;
  const bt_ast_statement *loop; /* whose body it is, or NULL */
} bt_nesting;

typedef struct {
  uint16_t place; /* its register, or 0 when it is not in scope */
  uint16_t loop_depth;
} bt_local;

typedef struct {
  bt_aliases *aliases;
  bt_program *program;
  bt_summary *summaries;
  bt_write_list writes; /* of the region being worked out */
  uint32_t write_capacity;
  uint32_t listing, listings; /* numbers for lists of channels, to keep each channel to one place in a list */
  size_t code_capacity;
  bt_instruction spare; /* what is written to after a failure */
  bt_local *locals;     /* by variable */
  bt_loop *loops;

  const bt_ast_function *function;
  const bt_nesting *nesting;
  uint32_t top, most; /* registers in use, now and at most */
  uint32_t loop_depth;
  bool in_region;
  bool in_steady;                     /* a steady expression is being compiled */
  const bt_ast_expression *emptiness; /* the # in `#list == 0` */
  int line;                           /* of the statement */
} bt_compiler;

/* ---- compiler.c ---- */

static inline uint16_t bt_offset(uint32_t place) { return (uint16_t)(place * sizeof(bt_value)); }
/* Adds an instruction that came from `source`, or from the statement if that is NULL. Valid until the next.
 */
bt_instruction *bt_emit(bt_compiler *compiler, const bt_ast_expression *source, bt_instruction instruction);
/* The number that the next instruction will have. */
static inline uint32_t bt_here(const bt_compiler *compiler) {
  return (uint32_t)compiler->program->length + 1;
}
/* Adds the last instruction to `jumps`. */
void bt_jumps_add(bt_compiler *compiler, bt_jumps *jumps);
void bt_jumps_aim(bt_compiler *compiler, bt_jumps *jumps, uint32_t target);
static inline void bt_jumps_land(bt_compiler *compiler, bt_jumps *jumps) {
  bt_jumps_aim(compiler, jumps, bt_here(compiler));
}
/* What running the instructions from `start` to here costs. */
uint16_t bt_cost_since(const bt_compiler *compiler, uint32_t start);
/* Gives the first of `count` more registers. */
uint32_t bt_reserve(bt_compiler *compiler, uint32_t count);
bt_location bt_locate(const bt_compiler *compiler, const bt_ast_variable *variable);
/* Whether the variable is simply the value in a register of this function. */
bool bt_is_in_register(const bt_compiler *compiler, const bt_ast_variable *variable);
/* Brings a variable into scope, with the value in register `place`. */
void bt_declare(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t place);
void bt_undeclare(bt_compiler *compiler, bt_ast_variables variables);
void bt_compile_load(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t to);
void bt_compile_store(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t from);
void bt_compile_closure(bt_compiler *compiler, const bt_ast_function *function, uint32_t to);

/* ---- regions.c ---- */

/* What the tests of one condition share. */
typedef struct {
  uint32_t region;
  uint8_t flags;
  uint32_t save; /* where the first of them saves the control label */
} bt_test;

/* Uncaptured locals, as offsets. */
typedef struct {
  uint16_t *items;
  uint32_t count;
} bt_locals;

bt_exit bt_exit_of_block(bt_compiler *compiler, bt_ast_block block);
bt_exit bt_exit_of_statement(bt_compiler *compiler, const bt_ast_statement *statement);
/* Adds those now in scope that the statements from `from` on could assign. */
void bt_locals_assigned(bt_compiler *compiler, bt_locals *locals, bt_ast_block block, uint32_t from);
/* The regions of the statement being compiled. With `exits`, they last beyond it. */
bt_test bt_region_of_branch(bt_compiler *compiler, const bt_ast_statement *choice, uint32_t branch,
                            bool exits);
uint32_t bt_region_of_loop(bt_compiler *compiler, const bt_ast_statement *loop, bool exits);
/* Whether a `for ... in` writes to tables like its elements, and only ever through its own variable. */
bool bt_loop_annotates(bt_compiler *compiler, const bt_ast_statement *loop);
uint32_t bt_region_of_expression(bt_compiler *compiler, const bt_ast_expression *logical);
uint32_t bt_region_of_call(bt_compiler *compiler, const bt_ast_expression *call);
uint32_t bt_region_of_iterator(bt_compiler *compiler, const bt_ast_statement *loop);
/* Every table that an assignment's target could be. */
uint32_t bt_region_of_store(bt_compiler *compiler, const bt_ast_statement *assignment, uint32_t index,
                            bt_change *change);

/* ---- expressions.c ---- */

/* Whether it is a literal, or a built-in value that the plan never replaces. */
bool bt_constant_of(const bt_compiler *compiler, const bt_ast_expression *expression, bt_value *out);
/* Into a register that is a local's, or the next free one, which it leaves free. */
void bt_compile_into(bt_compiler *compiler, const bt_ast_expression *expression, uint32_t to);
/* Into the next free register, which it takes and gives. */
uint32_t bt_compile_pushed(bt_compiler *compiler, const bt_ast_expression *expression);
/* The same, unless it is a local that is in a register already. */
uint32_t bt_compile_operand(bt_compiler *compiler, const bt_ast_expression *expression);
/* Pushes just `wanted` values; or with BT_OPEN all of them, and then gives their number or BT_OPEN. */
uint32_t bt_compile_values(bt_compiler *compiler, bt_ast_expressions list, uint32_t wanted);
/* Leaves `wanted` results in the next free registers. */
void bt_compile_call(bt_compiler *compiler, const bt_ast_expression *call, bt_operation operation,
                     uint32_t wanted);
/* Adds to `jumps` those taken when the condition's truth is `sense`. */
void bt_compile_condition(bt_compiler *compiler, const bt_ast_expression *condition, bool sense,
                          bt_test *test, bt_jumps *jumps);
/* Lua reads a function's own local when it is used, which is after any call in a later operand. */
bool bt_is_read_late(const bt_compiler *compiler, const bt_ast_expression *expression);

/* ---- constructors.c ---- */

/* Gives the register that has the table: `to`, or the next free one. */
uint32_t bt_compile_table(bt_compiler *compiler, const bt_ast_expression *constructor, uint32_t to);

/* ---- statements.c, control.c ---- */

/* `loop` is the statement whose body it is, or NULL. Its locals stay in scope until bt_close_block. */
void bt_compile_block(bt_compiler *compiler, bt_ast_block block, const bt_ast_statement *loop);
void bt_close_block(bt_compiler *compiler, bt_ast_block block, uint32_t top);
void bt_compile_statement(bt_compiler *compiler, const bt_ast_statement *statement);
void bt_compile_choice(bt_compiler *compiler, const bt_ast_statement *choice);
void bt_compile_loop(bt_compiler *compiler, const bt_ast_statement *loop);
#endif
