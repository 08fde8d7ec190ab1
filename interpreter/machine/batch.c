/* call_each: one call of a tool for each element of a list, labelled as the turns of an ipairs loop are.
 *
 * No plan code runs between the calls, and a failure ends the run, so no call depends on an earlier one's
 * reply. All are therefore described before the first is made, and the runtime may look at the later ones. */
#include "interpreter/library/library.h"
#include "interpreter/machine/flow.h"

enum { TOOL, LIST };

#define BYTES_PER_CALL 256 /* a request, and the least that its arguments take as JSON */

void bt_batch_clear(bt_vm *vm) {
  for (size_t i = vm->batch.started; i < vm->batch.count; i++) bt_labelled_free(&vm->batch.calls[i].value);
  free(vm->batch.calls);
  vm->batch = (struct bt_batch){0};
}

bt_status bt_vm_peek(const bt_vm *vm, size_t offset, const bt_request **out) {
  if (vm->state != BT_VM_WAITING || offset < 1 || offset > vm->request.following)
    return bt_fail(BT_USAGE, "no call comes %zu after the present request", offset);
  *out = &vm->batch.calls[vm->batch.started + offset - 1];
  return BT_OK;
}

static bt_value element_at(const bt_call *call, size_t index) {
  return bt_table_get(call->vm, call->arguments[LIST], bt_integer((int64_t)index + 1, BT_LITERAL));
}

static bt_status describe_call(bt_call *call, size_t index, bt_label shape, size_t *room) {
  const struct bt_batch *batch = &call->vm->batch;
  bt_request *request = &batch->calls[index];
  bt_value given = element_at(call, index);
  const bt_table *list = call->arguments[LIST].as.table;
  bt_label turn = shape;
  if (list->flags & BT_TABLE_BY_TURNS) {
    given = bt_own_element(call->vm, call->arguments[LIST], &list->items[index]);
    turn = bt_join(call, given.label, bt_label_trust(shape));
  }
  bt_call inner = *call;
  inner.control = bt_computed(call, turn);
  BT_TRY(bt_request_of_tool(&inner, call->arguments[TOOL].as.native, bt_selected(call, given, turn), room,
                            request));
  request->repeats = true;
  request->following = call->vm->scope->delegated ? 0 : batch->count - index - 1;
  return BT_OK;
}

static bt_status describe_calls(bt_call *call, bt_label shape) {
  struct bt_batch *batch = &call->vm->batch;
  size_t count = 0, room = bt_vm_memory_left(call->vm);
  while (element_at(call, count).type != BT_NIL) count++;
  BT_TRY(bt_vm_charge(call->vm, count));
  if (count > room / BYTES_PER_CALL) return bt_vm_out_of_memory(call->vm);
  room -= count * BYTES_PER_CALL;
  if (!(batch->calls = calloc(count + 1, sizeof *batch->calls))) return bt_out_of_memory();
  batch->count = count;
  for (size_t i = 0; i < count; i++)
    BT_TRY(bt_within(describe_call(call, i, shape, &room), "element %zu of call_each's list", i + 1));
  return BT_OK;
}

static bt_status keep_result(bt_call *call);

static bt_status make_next_call(bt_call *call) {
  bt_vm *vm = call->vm;
  if (vm->batch.started == vm->batch.count) {
    bt_batch_clear(vm);
    bt_push(call, call->state->values[0]);
    return BT_OK;
  }
  vm->request = vm->batch.calls[vm->batch.started++];
  return bt_request_submit(call, keep_result);
}

static bt_status keep_result(bt_call *call) {
  bt_vm *vm = call->vm;
  const bt_type *returns = vm->scope->tools[bt_tool_index(call->arguments[TOOL].as.native)]->returns;
  bt_table *results = call->state->values[0].as.table;
  bt_value result = *--call->top;
  if (bt_type_may_be_nil(returns))
    results->shape = bt_selected(call, bt_nil(results->shape), result.label).label;
  BT_TRY(bt_table_fill(vm, results, bt_integer((int64_t)vm->batch.started, BT_LITERAL), result));
  return make_next_call(call);
}

static bt_status call_each(bt_call *call) {
  if (!bt_is_tool(bt_argument(call, TOOL)))
    return bt_fail(BT_RUNTIME,
                   "call_each takes a tool and a list, as in call_each(read, { { id = a }, { id = b } })");
  BT_TRY(bt_want_table(call, LIST));
  bt_label which = BT_RULE(CALL_CONTROL, call->arguments[TOOL].label), shape;
  call->control = bt_computed(call, which);
  call->selector = bt_join(call, call->selector, which);
  (void)bt_table_length(call->vm, call->arguments[LIST], &shape);
  bt_call_raise(call, bt_join(call, which, shape));
  BT_TRY(describe_calls(call, BT_RULE(EACH_SHAPE, shape)));
  bt_table *results;
  BT_TRY(bt_table_new(call, bt_selected(call, bt_nil(BT_LITERAL), shape).label, &results));
  if (call->arguments[LIST].as.table->flags & BT_TABLE_GATHERED) results->floor = results->shape;
  BT_TRY(bt_state_new(call, 1, 0, &call->state));
  call->state->values[0] = bt_table_value(results, BT_LITERAL);
  return make_next_call(call);
}

static const bt_native natives[] = {{"call_each", call_each, BT_USE_CALLS_EACH, BT_GIVES_VALUE}};
const bt_library bt_batch_library = BT_LIBRARY_OF(natives);
