/* The stack of values, frames and native calls. Its address space is reserved once, so nothing in it ever
 * moves; the part in use is counted towards the memory limit. */
#include "interpreter/machine/vm.h"
#include <stdatomic.h>
#include <sys/mman.h>

#define VALUES_A_TIME 512
#define FRAMES_A_TIME 64
/* Past the last limit: the largest frame, a callback's arguments, and a native's results. */
#define MARGIN (BT_MAX_REGISTERS + 2 * BT_CALL_ROOM + 1 + VALUES_A_TIME)

typedef struct {
  bt_call calls[BT_MAX_NATIVE_CALLS + 1];
  bt_frame frames[BT_MAX_FRAMES + 2 * FRAMES_A_TIME];
  bt_value values[BT_MAX_STACK + MARGIN];
} reservation;

/* Mapping one and faulting it in costs a short run a tenth of its time, so a few that never grew are wiped
 * and kept. */
static _Atomic(reservation *) spares[8];

static reservation *reserve(void) {
  for (size_t i = 0; i < BT_COUNT(spares); i++) {
    reservation *spare = atomic_exchange(&spares[i], NULL);
    if (spare) return spare;
  }
  reservation *all =
      mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (all == MAP_FAILED) return NULL;
  (void)madvise(all, sizeof *all, MADV_NOHUGEPAGE); /* most plans touch three pages of it */
  return all;
}

/* Each call, and each frame but the first, is written before it is read. */
static bool keep_as_spare(bt_vm *vm, reservation *all) {
  bt_stack_shrink(vm, vm->stack);
  memset(all->frames, 0, FRAMES_A_TIME * sizeof *all->frames);
  for (size_t i = 0; i < BT_COUNT(spares); i++)
    if (atomic_compare_exchange_strong(&spares[i], &(reservation *){NULL}, all)) return true;
  return false;
}

static size_t bytes_within(const bt_vm *vm, const bt_value *stack_limit, const bt_frame *frame_limit) {
  return (size_t)(stack_limit - vm->stack) * sizeof(bt_value) +
         (size_t)(frame_limit - vm->frames) * sizeof(bt_frame);
}

bt_status bt_stack_new(bt_vm *vm) {
  reservation *all = reserve();
  if (!all) return bt_out_of_memory();
  vm->next_call = vm->calls = all->calls;
  vm->frame_limit = vm->frame = vm->frames = all->frames;
  vm->stack_limit = vm->stack = all->values;
  return bt_stack_grow(vm, vm->stack);
}

void bt_stack_free(bt_vm *vm) {
  if (!vm->calls) return;
  bt_heap_refund(vm->options.heap, bytes_within(vm, vm->stack_limit, vm->frame_limit));
  reservation *all = (reservation *)vm->calls;
  if (vm->stack_has_grown || !keep_as_spare(vm, all)) munmap(all, sizeof *all);
}

bt_status bt_stack_grow(bt_vm *vm, const bt_value *end) {
  if (end - vm->stack >= BT_MAX_STACK || vm->frame - vm->frames >= BT_MAX_FRAMES)
    return bt_fail(BT_LIMIT, "stack overflow: more than %d calls or %d values are active", BT_MAX_FRAMES,
                   BT_MAX_STACK);
  bt_value *stack_limit =
      end < vm->stack_limit ? vm->stack_limit : vm->stack + (end - vm->stack) + VALUES_A_TIME;
  bt_frame *frame_limit = vm->frame < vm->frame_limit ? vm->frame_limit : vm->frame + FRAMES_A_TIME;
  size_t growth =
      bytes_within(vm, stack_limit, frame_limit) - bytes_within(vm, vm->stack_limit, vm->frame_limit);
  if (!bt_vm_charge_memory(vm, growth)) return bt_vm_out_of_memory(vm);
  vm->stack_limit = stack_limit;
  vm->frame_limit = frame_limit;
  vm->stack_has_grown |= stack_limit > vm->stack + VALUES_A_TIME || frame_limit > vm->frames + FRAMES_A_TIME;
  return BT_OK;
}

/* A frame's registers are marked whether or not they are in use, so none may point at what was freed. */
void bt_stack_shrink(bt_vm *vm, bt_value *end) {
  bt_value *touched = vm->stack_limit + vm->program.largest_frame + 2 * BT_CALL_ROOM + 1;
  if (end < touched) memset(end, 0, (size_t)(touched - end) * sizeof *end);
  if (vm->stack_limit - end <= VALUES_A_TIME) return;
  bt_heap_refund(vm->options.heap, (size_t)(vm->stack_limit - end - VALUES_A_TIME) * sizeof *end);
  vm->stack_limit = end + VALUES_A_TIME;
}
