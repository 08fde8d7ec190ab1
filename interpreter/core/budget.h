/* What a plan may spend: steps, and memory. */
#ifndef BT_INTERPRETER_CORE_BUDGET_H
#define BT_INTERPRETER_CORE_BUDGET_H

#include "interpreter/interpreter.h"

/* Bytes that may be copied or scanned for one step. */
#define BT_BYTES_PER_STEP 16

/* Pays for work. Fails at the step limit or the deadline. In a tight loop, count locally and pay in batches.
 */
BT_MUST_CHECK bt_status bt_vm_charge(bt_vm *vm, uint64_t steps);
/* Takes more fuel, once it has run out. */
BT_MUST_CHECK bt_status bt_vm_refuel(bt_vm *vm);
/* Gives back what was not spent, for a sub-plan or the next plan. */
void bt_vm_return_fuel(bt_vm *vm);
size_t bt_vm_memory_left(const bt_vm *vm);
#endif
