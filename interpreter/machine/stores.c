/* What tools keep is like one more variable of the plan's: a write that could have been made, or made to
 * another place, shows in what is read afterwards. The runtime labels the writes that were made. */
#include "interpreter/machine/flow.h"

static const bt_contract *listed_tool(const bt_vm *vm, const json_t *index) {
  return vm->scope->tools[json_integer_value(index)];
}

/* Whether the request is for a sub-plan or an agent that has such a tool. */
static bool lends_stores(const bt_vm *vm) {
  const bt_request *request = &vm->request;
  if (request->kind != BT_REQUEST_DELEGATE && request->kind != BT_REQUEST_AGENT) return false;
  for (bt_walk tool = {.of = request->options}; bt_walk_next(&tool);)
    if (listed_tool(vm, tool.value)->stores) return true;
  if (request->kind == BT_REQUEST_DELEGATE) return false;
  for (bt_walk grant = {.of = json_object_get(request->value.json, "grants")}; bt_walk_next(&grant);)
    if (listed_tool(vm, json_object_get(grant.value, "tool"))->stores) return true;
  return false;
}

static bool writes_a_store(const bt_vm *vm) {
  return vm->request.kind == BT_REQUEST_TOOL &&
         bt_contract_writes_a_store(vm->scope->tools[vm->request.tool]);
}

static void raise_stores(bt_vm *vm, bt_label label) {
  vm->store_cell->value.label = bt_select(vm, vm->store_cell->value.label, label);
}

bt_label bt_stores_label(const bt_vm *vm) {
  const bt_request *request = &vm->request;
  bt_label label = BT_RULE(STORE_UNWRITTEN, vm->store_cell->value.label);
  if (lends_stores(vm)) return label;
  if (request->kind != BT_REQUEST_TOOL || !vm->scope->tools[request->tool]->stores) return BT_LITERAL;
  return bt_contract_label_neighbours(vm->scope->tools[request->tool], label);
}

bt_status bt_stores_check(const bt_vm *vm, bt_label control) {
  const bt_cell *cell = vm->store_cell;
  if (!writes_a_store(vm) && !lends_stores(vm)) return BT_OK;
  return bt_may_change(vm, cell->value.label, cell->birth, control) ? BT_OK : bt_flow_stop(vm);
}

void bt_stores_note(bt_vm *vm, bt_label outcome) {
  const bt_request *request = &vm->request;
  if (lends_stores(vm)) raise_stores(vm, outcome);
  if (writes_a_store(vm))
    raise_stores(vm, bt_contract_label_place(vm->scope->tools[request->tool], vm->labels, &request->value,
                                             request->control));
}
