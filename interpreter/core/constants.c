/* What lasts as long as the program: its sites, constants and statics. */
#include "interpreter/core/state.h"

/* Site 0 is for what is never raised by its site. Without room for more, the first ones are used again. */
uint16_t bt_vm_new_sites(bt_vm *vm, uint32_t count) {
  if (vm->site_count + count > vm->site_capacity && vm->site_capacity < BT_MAX_SITES) {
    size_t size = vm->site_capacity * sizeof *vm->sites;
    bt_site *sites = realloc(vm->sites, size * 2);
    if (sites) {
      memset(sites + vm->site_capacity, 0, size);
      vm->sites = sites;
      vm->site_capacity *= 2;
    }
  }
  if (vm->site_count + count > vm->site_capacity) {
    vm->site_count = 1;
    vm->sites_shared = true;
  }
  vm->site_count += count;
  return (uint16_t)(vm->site_count - count);
}

bt_status bt_vm_keep(bt_vm *vm, bt_value value) {
  if (bt_table_find(vm, vm->constants, value)) return BT_OK;
  bt_value *slot = bt_table_insert(vm, vm->constants, value, false);
  if (!slot) return bt_vm_out_of_memory(vm);
  bt_value_copy(slot, &value);
  return BT_OK;
}

bt_status bt_vm_constant(bt_vm *vm, bt_span text, bt_value *out) {
  bt_string *string;
  BT_TRY(bt_string_new(vm, text, &string));
  BT_TRY(bt_vm_keep(vm, bt_string_value(string, BT_LITERAL)));
  *out = bt_string_value(bt_table_find(vm, vm->constants, bt_string_value(string, BT_LITERAL))->as.string,
                         BT_LITERAL);
  return BT_OK;
}

bt_status bt_vm_new_static(bt_vm *vm, bt_value value, bt_cell **out) {
  bt_cell *cell = *out = bt_object_new(vm, BT_CELL, sizeof *cell);
  if (!cell) return bt_vm_out_of_memory(vm);
  *cell = (bt_cell){.object.type = BT_CELL, .birth = vm->options.control, .value = value};
  return bt_vm_keep(vm, (bt_value){.as.cell = cell, .type = BT_CELL});
}
