/* Making, running and ending a machine. */
#include "base/pace.h"
#include "interpreter/compile/compile.h"
#include "interpreter/machine/flow.h"

#define FIRST_SITES 64

static void seed_random(bt_vm *vm) {
  uint64_t counter = vm->options.seed;
  for (size_t i = 0; i < BT_COUNT(vm->random); i++) {
    uint64_t word = counter += 0x9E3779B97F4A7C15U;
    for (int round = 0; round < 3; round++) word = (word ^ word >> 31) * 0xD1342543DE82EF95U;
    vm->random[i] = word ^ word >> 32;
  }
}

static bt_status start_heap(bt_vm *vm) {
  vm->site_count = 1;
  vm->site_capacity = FIRST_SITES;
  vm->sites = calloc(FIRST_SITES, sizeof *vm->sites);
  vm->handle_sites = calloc(vm->scope->handle_count + 1, sizeof *vm->handle_sites);
  if (!vm->sites || !vm->handle_sites) return bt_out_of_memory();
  BT_TRY(bt_random_bytes(&vm->memory.hash_key, sizeof vm->memory.hash_key));
  BT_TRY(bt_stack_new(vm));
  if (!(vm->layouts = vm->empty_layout = bt_vm_resize(vm, NULL, 0, sizeof(bt_layout))))
    return bt_vm_out_of_memory(vm);
  *vm->empty_layout = (bt_layout){0};
  vm->environment = bt_table_make(vm, 0, BT_LITERAL, 0);
  vm->constants = bt_table_make(vm, 0, BT_LITERAL, 0);
  if (!vm->environment || !vm->constants) return bt_vm_out_of_memory(vm);
  for (size_t i = 0; i < vm->scope->handle_count; i++)
    vm->handle_sites[i] = bt_vm_new_sites(vm, BT_RESULT_SITES);
  BT_TRY(bt_vm_new_static(vm, bt_nil(BT_LITERAL), &vm->store_cell));
  return bt_vm_new_static(vm, bt_nil(BT_LITERAL), &vm->random_cell);
}

/* The plan is a function with no arguments, which returns to FINISH. */
static bt_status start_plan(bt_vm *vm) {
  bt_closure *plan = bt_object_new(vm, BT_CLOSURE, sizeof *plan);
  if (!plan) return bt_vm_out_of_memory(vm);
  plan->prototype = &vm->program.prototypes[0];
  vm->resume.operation = BT_OP_RESUME;
  vm->finish.operation = BT_OP_FINISH;
  vm->base = vm->stack;
  vm->base[0] = (bt_value){.as.closure = plan, .type = BT_CLOSURE};
  vm->next = plan->prototype->code;
  *++vm->frame = (bt_frame){.return_to = &vm->finish,
                            .caller_base = vm->stack,
                            .results = vm->stack,
                            .caller_control = vm->control,
                            .wanted = BT_OPEN};
  bt_collector_schedule(vm, 0);
  return BT_OK;
}

static bt_status start(bt_vm *vm, bt_span source) {
  BT_TRY(bt_ast_parse(source, &vm->program.ast, NULL));
  vm->seen = vm->control = vm->options.control =
      bt_label_compute(vm->labels, vm->options.control, BT_LITERAL);
  seed_random(vm);
  BT_TRY(start_heap(vm));
  BT_TRY(bt_environment_start(vm));
  const bt_globals globals = {bt_environment_find, bt_next_native, bt_ipairs_step_native};
  BT_TRY(bt_compile(vm, &globals));
  return start_plan(vm);
}

bt_status bt_vm_new(bt_span source, const bt_scope *scope, const bt_vm_options *options, bt_vm **out) {
  bt_vm *vm = calloc(1, sizeof *vm);
  *out = NULL;
  if (!vm) return bt_out_of_memory();
  vm->scope = scope;
  vm->options = *options;
  vm->labels = options->labels;
  bt_status status = start(vm, source);
  bt_vm_return_fuel(vm);
  if (bt_failed(status))
    bt_vm_free(vm);
  else
    *out = vm;
  return status;
}

void bt_vm_free(bt_vm *vm) {
  if (!vm) return;
  bt_heap *heap = vm->options.heap;
  bt_request_clear(vm);
  bt_batch_clear(vm);
  bt_status_free(vm->failure);
  bt_memory_free(vm);
  bt_layouts_free(vm);
  bt_channels_free(vm);
  bt_stack_free(vm);
  bt_pattern_cache_free(&vm->patterns, heap);
  bt_buffer_free(&vm->scratch);
  bt_ast_free(vm->program.ast);
  free(vm->program.code);
  free(vm->program.places);
  free(vm->sites);
  free(vm->tools);
  free(vm->handle_sites);
  free(vm);
}

static bt_status bind(bt_vm *vm, size_t index, const bt_labelled *value) {
  const bt_handle *handle = &vm->scope->handles[index];
  bt_value name, bound;
  BT_TRY(bt_vm_constant(vm, bt_span_of(handle->table), &name));
  const bt_value *table = bt_table_find(vm, vm->environment, name);
  if (!table || table->type != BT_TABLE) return BT_OK; /* the plan cannot reach it */
  uint16_t site = vm->handle_sites[index];
  bt_maker maker = {.site = site, .last_site = site + BT_RESULT_SITES - 1, .birth = vm->control};
  BT_TRY(bt_vm_constant(vm, bt_span_of(handle->name), &name));
  BT_TRY(bt_import(vm, value->json, &value->marks, maker, &bound));
  vm->seen = bt_label_join(vm->labels, vm->seen, bt_marks_whole(vm->labels, &value->marks));
  /* Whether it is null decides whether its name is among the table's keys. */
  table->as.table->shape = bt_select(vm, table->as.table->shape, bound.label);
  if (handle->name_is_data) name.label = bt_label_with_trust(bound.label, BT_UNTRUSTED);
  return bt_table_fill(vm, table->as.table, name, bound);
}

bt_status bt_vm_bind(bt_vm *vm, size_t index, const bt_labelled *value) {
  if (index >= vm->scope->handle_count) return bt_fail(BT_USAGE, "the plan has no handle number %zu", index);
  bt_status status = bind(vm, index, value);
  bt_vm_return_fuel(vm);
  return status;
}

/* The plan's result is the first value that it returns, as it leaves whatever the plan ran under. */
static bt_status finish(bt_vm *vm) {
  bt_value result = vm->top > vm->stack ? vm->stack[0] : bt_nil(vm->rest);
  result.label = bt_select(vm, bt_select(vm, result.label, vm->control), bt_vm_suspicion(vm));
  bt_request *request = &vm->request;
  *request = (bt_request){.kind = BT_REQUEST_DONE, .control = vm->control};
  BT_TRY(bt_within(bt_value_to_json(vm, result, &request->value), "the plan's result"));
  request->label = bt_marks_whole(vm->labels, &request->value.marks);
  return bt_labels_check(vm->labels);
}

bt_status bt_vm_run(bt_vm *vm, const bt_request **out) {
  if (vm->state != BT_VM_READY) return bt_fail(BT_USAGE, "the plan is not ready to run");
  vm->state = BT_VM_ENDED;
  if (bt_failed(vm->failure)) return (bt_status){bt_steal((void *)&vm->failure.error)};
  bt_pace_begin();
  bt_status status = bt_execute(vm);
  if (!bt_failed(status) && vm->next == &vm->finish) status = finish(vm);
  bt_vm_return_fuel(vm);
  if (bt_failed(status)) return bt_at_line(status, vm->program.places[vm->at - vm->program.code].line);
  if (vm->request.kind != BT_REQUEST_DONE) vm->state = BT_VM_WAITING;
  *out = &vm->request;
  return BT_OK;
}

/* Any operation that the plan got past could have failed on other data, so all that it has read had a say. */
bt_label bt_vm_failure_label(const bt_vm *vm) { return vm->seen; }
