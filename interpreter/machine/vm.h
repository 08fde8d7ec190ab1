/* What the parts of the machine share. */
#ifndef BT_INTERPRETER_MACHINE_VM_H
#define BT_INTERPRETER_MACHINE_VM_H

#include "interpreter/core/state.h"
#include "interpreter/library/call.h"

#define BT_MAX_STACK 4000000    /* values in all active calls; four times what Lua allows */
#define BT_MAX_FRAMES 250000    /* active calls of the plan's own functions */
#define BT_MAX_NATIVE_CALLS 200 /* library functions that are waiting for a callback, as in Lua */

/* What has a say in all that the plan does, besides the control label. An outsider wrote a sub-plan, and
 * could make it fail on whatever it has read, so that how far it gets tells all of that. */
static inline bt_label bt_vm_suspicion(const bt_vm *vm) {
  return vm->scope->delegated ? vm->seen : BT_LITERAL;
}

/* ---- collector.c ---- */

/* The stack is in use up to `end`. */
BT_MUST_CHECK bt_status bt_collect(bt_vm *vm, bt_value *end);
void bt_collector_schedule(bt_vm *vm, size_t reusable);

/* ---- stack.c ---- */

BT_MUST_CHECK bt_status bt_stack_new(bt_vm *vm);
void bt_stack_free(bt_vm *vm);
/* Moves the limits past `end` and the next frame. */
BT_MUST_CHECK bt_status bt_stack_grow(bt_vm *vm, const bt_value *end);
/* Forgets what lies past `end`, and gives back the room. */
void bt_stack_shrink(bt_vm *vm, bt_value *end);

/* ---- environment.c ---- */

BT_MUST_CHECK bt_status bt_environment_start(bt_vm *vm);
/* See bt_globals. */
BT_MUST_CHECK bt_status bt_environment_find(bt_vm *vm, const char *name, bool assigned, bt_value *out);
extern const bt_library bt_iteration_library, bt_request_library, bt_batch_library, bt_type_library;
extern const bt_native *const bt_next_native, *const bt_ipairs_step_native;

/* ---- execute.c ---- */

/* Runs from vm->next until the plan makes a request, ends or fails. */
BT_MUST_CHECK bt_status bt_execute(bt_vm *vm);

/* ---- operators.c: all but the common cases. They leave the result's label to the caller. ---- */

BT_MUST_CHECK bt_status bt_arithmetic(bt_vm *vm, const bt_instruction *at, const bt_value *left,
                                      const bt_value *right, bt_value *out);
BT_MUST_CHECK bt_status bt_concatenate(bt_vm *vm, const bt_instruction *at, const bt_value *parts,
                                       bt_string **out);
/* Checks a range's start, limit and step, and puts the turns left in place of an integer limit. */
BT_MUST_CHECK bt_status bt_range_prepare(bt_value range[3], bool *empty);

/* ---- faults.c ---- */

/* "attempt to ACTION a TYPE value (local 'x')", for operand number `operand` of the instruction. */
BT_MUST_CHECK bt_status bt_type_fault(bt_vm *vm, const bt_instruction *at, const char *action, bt_value value,
                                      unsigned operand);

/* ---- convert.c ---- */

BT_MUST_CHECK bt_status bt_import(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_maker maker,
                                  bt_value *out);

/* bt_value_to_json for a tool's arguments, which takes what the JSON needs from *room, in bytes. */
BT_MUST_CHECK bt_status bt_export_arguments(bt_vm *vm, bt_value value, size_t *room, bt_labelled *out);

/* ---- arguments.c ---- */

/* Notes the label of the nil at each parameter that `given` leaves out. */
BT_MUST_CHECK bt_status bt_mark_absences(bt_vm *vm, const bt_contract *tool, bt_value given,
                                         bt_labelled *arguments);
/* Notes which recipients the call's own text gives as steady expressions. */
void bt_mark_steady_recipients(const bt_call *call, const bt_contract *tool, bt_labelled *arguments);
/* Whether the chosen elements of `table`, whose JSON is `list`, could spell out an outsider's text: some are
 * the same, or several are single letters. Any other list is a choice among things that the plan had. */
BT_MUST_CHECK bt_status bt_list_spells(bt_vm *vm, bt_table *table, const json_t *list, bool *out);

/* ---- stores.c ---- */

/* What writes to stores, made or not, add to the reply to vm->request. */
bt_label bt_stores_label(const bt_vm *vm);
/* The backstop, for that request's writes. */
BT_MUST_CHECK bt_status bt_stores_check(const bt_vm *vm, bt_label control);
/* Notes the writes of that request, whose reply or failure has the label `outcome`. */
void bt_stores_note(bt_vm *vm, bt_label outcome);

/* ---- catching.c ---- */

/* Runs the call's native, which pcall takes, and gives pcall's results. */
BT_MUST_CHECK bt_status bt_call_catching(bt_call *call);

/* ---- services.c ---- */

/* Raises all that the call could write. */
void bt_call_raise(bt_call *call, bt_label label);

/* ---- requests.c, batch.c ---- */

/* Whether a tool or the model may give nil for this type. NULL is any type. */
bool bt_type_may_be_nil(const bt_type *type);
BT_MUST_CHECK bt_status bt_call_tool(bt_call *call);
/* Describes a call of `tool` with `given`, under the call's control. Free out->value even if it fails. */
BT_MUST_CHECK bt_status bt_request_of_tool(const bt_call *call, const bt_native *tool, bt_value given,
                                           size_t *room, bt_request *out);
/* Has the machine stop for vm->request. The reply is pushed as the call's results, and then `resume` runs. */
BT_MUST_CHECK bt_status bt_request_submit(bt_call *call, bt_native_function resume);
void bt_request_clear(bt_vm *vm);
void bt_batch_clear(bt_vm *vm);
#endif
