/* What tools keep is like one more variable of the plan's: a write that could have been made, or made to
 * another place, shows in what is read afterwards. The runtime labels the writes that were made. */
#include "interpreter/machine/flow.h"

static const bt_contract *listed_tool(const bt_vm *vm, const json_t *index) {
  return vm->scope->tools[json_integer_value(index)];
}

static bool may_use_stores(const bt_vm *vm) {
  for (bt_walk tool = {.of = vm->request.options}; bt_walk_next(&tool);)
    if (listed_tool(vm, tool.value)->stores) return true;
  return false;
}

static void raise_stores(bt_vm *vm, bt_label label) {
  vm->store_cell->value.label = bt_select(vm, vm->store_cell->value.label, label);
}

bt_label bt_stores_label(const bt_vm *vm) {
  const bt_request *request = &vm->request;
  bt_label label = BT_RULE(STORE_UNWRITTEN, vm->store_cell->value.label);
  if (request->kind == BT_REQUEST_DELEGATE) return may_use_stores(vm) ? label : BT_LITERAL;
  if (request->kind != BT_REQUEST_TOOL || !vm->scope->tools[request->tool]->stores) return BT_LITERAL;
  return bt_contract_label_neighbours(vm->scope->tools[request->tool], label);
}

void bt_stores_note(bt_vm *vm, bt_label outcome) {
  const bt_request *request = &vm->request;
  if (request->kind == BT_REQUEST_DELEGATE && may_use_stores(vm)) raise_stores(vm, outcome);
  if (request->kind != BT_REQUEST_TOOL) return;
  const bt_contract *tool = vm->scope->tools[request->tool];
  if (bt_contract_writes_a_store(tool))
    raise_stores(vm, bt_contract_label_place(tool, vm->labels, &request->value, request->control));
}
