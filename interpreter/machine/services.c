/* What a native may ask of the machine, apart from tables and JSON. */
#include "interpreter/machine/flow.h"

bt_status bt_call_reserve(bt_call *call, size_t count) {
  bt_vm *vm = call->vm;
  if (count > (size_t)BT_MAX_STACK || (size_t)(call->top - vm->stack) + count >= BT_MAX_STACK)
    return bt_fail(BT_LIMIT, "stack overflow: more than %d values are active", BT_MAX_STACK);
  return call->top + count < vm->stack_limit ? BT_OK : bt_stack_grow(vm, call->top + count);
}

bt_status bt_push_string(bt_call *call, bt_span text, bt_label label) {
  bt_string *string;
  BT_TRY(bt_string_new(call->vm, text, &string));
  bt_push(call, bt_string_value(string, label));
  return BT_OK;
}

/* A ceiling of 0 would mean none. */
static size_t ceiling_of(const bt_vm *vm) {
  size_t left = bt_vm_memory_left(vm);
  return (left < BT_STRING_MAX ? left : BT_STRING_MAX) | 1;
}

bt_buffer *bt_vm_scratch(bt_vm *vm) {
  if (vm->scratch.state != BT_BUFFER_SOUND) bt_buffer_free(&vm->scratch);
  if (vm->scratch.bytes) vm->scratch.bytes[0] = '\0';
  vm->scratch.length = 0;
  vm->scratch.ceiling = ceiling_of(vm);
  return &vm->scratch;
}

const bt_pattern *bt_vm_pattern(bt_vm *vm, bt_span text) {
  return bt_pattern_get(&vm->patterns, vm->options.heap, text);
}

bt_status bt_state_new(bt_call *call, size_t value_count, size_t data_size, bt_state **out) {
  bt_vm *vm = call->vm;
  size_t values = value_count * sizeof(bt_value);
  bt_state *state = bt_object_new(vm, BT_ITERATOR, sizeof *state + values + data_size);
  if (!state) return bt_vm_out_of_memory(vm);
  *state = (bt_state){.object.type = BT_ITERATOR,
                      .site = (uint16_t)call->instruction->site,
                      .stamp = vm->clock,
                      .text.ceiling = ceiling_of(vm),
                      .count = value_count,
                      .data = state->values + value_count};
  memset(state->values, 0, values + data_size);
  bt_site_note(vm, state->site, call->control);
  *out = state;
  return BT_OK;
}

bt_status bt_call_advance(bt_call *call, bt_label *out) {
  bt_vm *vm = call->vm;
  bt_state *state = call->state;
  if (state->stamp < vm->sites[state->site].raised_at)
    bt_variable_catch_up(vm, state->site, &state->stamp, &state->label);
  /* A `for` does not raise an iterator that its own header made, since nothing else can reach that. */
  bool by_loop = call->instruction->operation == BT_OP_EACH_CALL;
  if (!by_loop && !bt_may_change(vm, state->label, BT_LITERAL, call->control)) return bt_flow_stop(vm);
  state->label = bt_computed(call, state->label);
  *out = BT_RULE(ITERATOR_STATE, state->label);
  return BT_OK;
}

void bt_call_raise(bt_call *call, bt_label label) {
  if (label == BT_LITERAL) return;
  if (call->nested)
    bt_region_raise_candidates(call->vm, call->instruction->region, label);
  else if (call->instruction->region)
    bt_region_raise(call->vm, call->instruction->region, label, call->caller_base, call->function,
                    call->arguments + call->count);
}

void bt_call_drive(bt_call *call, bt_label label) {
  label = BT_RULE(CALLBACK_CONTROL, label);
  if (label == BT_LITERAL || label == call->control) return;
  bt_label control = bt_computed(call, label);
  if (control == call->control) return;
  call->control = control;
  bt_call_raise(call, control);
}

/* Text that lives across a callback counts towards the limit. */
static bt_status charge_text(bt_vm *vm, bt_state *state) {
  if (!bt_vm_charge_memory(vm, state->text.capacity - state->text_charged)) return bt_vm_out_of_memory(vm);
  state->text_charged = state->text.capacity;
  return BT_OK;
}

bt_status bt_call_back(bt_call *call, bt_value function, const bt_value *arguments, size_t count,
                       bt_native_function resume) {
  if (function.label != BT_LITERAL) bt_call_drive(call, function.label);
  bt_value_copy(call->top, &function);
  for (size_t i = 0; i < count; i++) bt_value_copy(&call->top[1 + i], &arguments[i]);
  call->callback_count = (uint16_t)count;
  call->resume = resume;
  if (call->state && call->state->text.capacity > call->state->text_charged)
    return charge_text(call->vm, call->state);
  return BT_OK;
}

bt_status bt_call_random(bt_call *call, bt_label by, bt_label *label, uint64_t **out) {
  bt_cell *cell = call->vm->random_cell;
  if (!bt_may_change(call->vm, cell->value.label, cell->birth, call->control)) return bt_flow_stop(call->vm);
  *label = cell->value.label = bt_computed(call, bt_join(call, cell->value.label, by));
  *out = call->vm->random;
  return BT_OK;
}

bt_status bt_call_print(bt_call *call, bt_span text, bt_label label) {
  const bt_vm_options *options = &call->vm->options;
  if (options->output_label)
    *options->output_label = bt_join(call, *options->output_label, bt_join(call, label, call->control));
  if (!options->output) return BT_OK;
  bt_buffer_add(options->output, text.bytes, text.length);
  return bt_within(bt_buffer_check(options->output), "the plan printed too much");
}
