/* The names that a plan starts with. Each is made only if the plan uses it. */
#include "interpreter/library/names.h"
#include "interpreter/machine/flow.h"
#include "interpreter/syntax/steady.h"

/* The search for one global name. */
typedef struct {
  bt_vm *vm;
  const char *name;
  size_t length;
  bt_value found;
} search;

static bool matches(const search *wanted, const char *full_name) {
  return full_name[0] == wanted->name[0] && strncmp(full_name, wanted->name, wanted->length) == 0 &&
         (full_name[wanted->length] == '\0' || full_name[wanted->length] == '.');
}

static bt_status make_table(bt_vm *vm, bt_value *out) {
  bt_table *table = bt_table_make(vm, bt_vm_new_sites(vm, 1), vm->options.control, 0);
  *out = bt_table_value(table, BT_LITERAL);
  return table ? BT_OK : bt_vm_out_of_memory(vm);
}

/* Takes a value whose name matches: it is the global itself, or a field of it. */
static bt_status take(search *wanted, const char *full_name, bt_value value) {
  if (full_name[wanted->length] == '\0') {
    wanted->found = value;
    return BT_OK;
  }
  bt_string *field;
  if (wanted->found.type != BT_TABLE) BT_TRY(make_table(wanted->vm, &wanted->found));
  BT_TRY(bt_string_new(wanted->vm, bt_span_of(full_name + wanted->length + 1), &field));
  return bt_table_fill(wanted->vm, wanted->found.as.table, bt_string_value(field, BT_LITERAL), value);
}

static bt_status search_library(search *wanted, const bt_library *library) {
  for (size_t i = 0; i < library->native_count; i++) {
    const bt_native *native = &library->natives[i];
    if (matches(wanted, native->name))
      BT_TRY(take(wanted, native->name, bt_native_value(native, BT_LITERAL)));
  }
  for (size_t i = 0; i < library->constant_count; i++) {
    const bt_constant *constant = &library->constants[i];
    bt_value value = constant->value;
    if (!matches(wanted, constant->name)) continue;
    if (constant->text.bytes) BT_TRY(bt_vm_constant(wanted->vm, constant->text, &value));
    BT_TRY(take(wanted, constant->name, value));
  }
  return BT_OK;
}

static bt_status search_libraries(search *wanted) {
  for (const bt_library *const *library = bt_standard_libraries; *library; library++)
    BT_TRY(search_library(wanted, *library));
  BT_TRY(search_library(wanted, &bt_iteration_library));
  BT_TRY(search_library(wanted, &bt_request_library));
  BT_TRY(search_library(wanted, &bt_batch_library));
  return search_library(wanted, &bt_type_library);
}

static bt_status search_scope(search *wanted) {
  bt_vm *vm = wanted->vm;
  for (size_t i = 0; i < vm->scope->tool_count; i++) {
    const bt_native *tool = &vm->tools[i].native;
    if (matches(wanted, tool->name)) BT_TRY(take(wanted, tool->name, bt_native_value(tool, BT_LITERAL)));
  }
  bool of_handles = strcmp(wanted->name, "input") == 0 || strcmp(wanted->name, "earlier") == 0;
  return of_handles && wanted->found.type == BT_NIL ? make_table(vm, &wanted->found) : BT_OK;
}

bt_status bt_environment_find(bt_vm *vm, const char *name, bool assigned, bt_value *out) {
  bt_value key;
  BT_TRY(bt_vm_constant(vm, bt_span_of(name), &key));
  const bt_value *known = bt_table_find(vm, vm->environment, key);
  search wanted = {
      .vm = vm, .name = name, .length = strlen(name), .found = known ? *known : bt_nil(BT_LITERAL)};
  if (!known) BT_TRY(search_scope(&wanted));
  if (wanted.found.type == BT_NIL && !(assigned && bt_library_gives_way(name)))
    BT_TRY(search_libraries(&wanted));
  *out = (bt_value){.as = wanted.found.as, .type = wanted.found.type};
  return known || out->type == BT_NIL ? BT_OK : bt_table_fill(vm, vm->environment, key, *out);
}

bt_status bt_environment_start(bt_vm *vm) {
  const bt_scope *scope = vm->scope;
  if (!(vm->tools = calloc(scope->tool_count + 1, sizeof *vm->tools))) return bt_out_of_memory();
  for (size_t i = 0; i < scope->tool_count; i++) {
    vm->tools[i] = (bt_tool_native){{scope->tools[i]->name, bt_call_tool, BT_USE_TOOL, BT_GIVES_ONE}, i};
    vm->library_hidden |= bt_steady_is_upset_by(scope->tools[i]->name);
  }
  bt_value key;
  search strings = {.vm = vm, .name = "string", .length = strlen("string")};
  BT_TRY(search_libraries(&strings));
  vm->string_library = strings.found.as.table;
  BT_TRY(bt_vm_constant(vm, bt_span_of("string"), &key));
  return bt_table_fill(vm, vm->environment, key, strings.found);
}
