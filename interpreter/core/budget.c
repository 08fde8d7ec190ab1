/* The account of steps. They are taken from the run's limit in portions, as *fuel*. */
#include "base/pace.h"
#include "interpreter/core/state.h"

#define STEPS_A_TIME 100000 /* between looks at the deadline */

void bt_vm_return_fuel(bt_vm *vm) {
  if (vm->fuel <= 0) return;
  *vm->options.steps_left += (uint64_t)vm->fuel;
  vm->fuel = 0;
}

bt_status bt_vm_refuel(bt_vm *vm) {
  uint64_t *left = vm->options.steps_left, owed = -(uint64_t)vm->fuel;
  if (owed > *left) {
    *left = 0;
    return bt_fail(BT_LIMIT, "the plan took more steps than its limit allows");
  }
  *left -= owed;
  vm->fuel = *left < STEPS_A_TIME ? (int64_t)*left : STEPS_A_TIME;
  *left -= (uint64_t)vm->fuel;
  BT_TRY(bt_labels_check(vm->labels));
  return bt_pace(vm->options.deadline);
}

bt_status bt_vm_charge(bt_vm *vm, uint64_t steps) {
  const uint64_t most = (uint64_t)1 << 61;
  if (steps > most || vm->fuel < -(int64_t)most) steps = vm->fuel < 0 ? 0 : most;
  vm->fuel -= (int64_t)steps;
  return vm->fuel < 0 ? bt_vm_refuel(vm) : BT_OK;
}
