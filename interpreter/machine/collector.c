/* Garbage collection: mark all that can be reached, and sweep the rest. The plan waits meanwhile. */
#include "interpreter/machine/vm.h"

#define LEAST_GROWTH ((size_t)192 << 10) /* between collections; it keeps a small heap in the cache */
#define MARK_DEPTH 40                    /* levels marked by recursion; what is deeper waits in a list */
#define BYTES_PER_STEP 256               /* so that a plan which lives at its memory limit still ends */

typedef struct {
  bt_buffer waiting; /* of bt_object pointers */
} marker;

static void mark_contents(marker *marker, bt_object *object, int depth);

static inline void mark(marker *marker, uint8_t type, bt_object *object, int depth) {
  if (!bt_is_collected(type) || object->marked) return;
  object->marked = true;
  if (type == BT_STRING) {
    bt_string *string = (bt_string *)object;
    if (string->bytes != string->room) string->store->object.marked = true;
  } else if (depth < MARK_DEPTH)
    mark_contents(marker, object, depth + 1);
  else
    bt_buffer_add(&marker->waiting, (const void *)&object, sizeof(bt_object *));
}

static inline void mark_values(marker *marker, const bt_value *values, size_t count, int depth) {
  for (size_t i = 0; i < count; i++) mark(marker, values[i].type, values[i].as.object, depth);
}

static inline void mark_table(marker *marker, const bt_table *table, int depth) {
  mark_values(marker, table->items, table->count, depth);
  mark_values(marker, table->fields, table->layout->count, depth);
  if (!(table->flags & BT_TABLE_DICTIONARY)) return;
  for (uint32_t i = 0; i < table->dictionary->used; i++) {
    const bt_table_entry *entry = &table->dictionary->entries[i];
    mark(marker, entry->value.key_type, entry->key.object, depth);
    mark_values(marker, &entry->value, 1, depth);
  }
}

static void mark_contents(marker *marker, bt_object *object, int depth) {
  if (object->type == BT_TABLE) {
    mark_table(marker, (bt_table *)object, depth);
  } else if (object->type == BT_CLOSURE) {
    const bt_closure *closure = (bt_closure *)object;
    mark_values(marker, closure->captures, closure->prototype->capture_count, depth);
  } else if (object->type == BT_CELL) {
    mark_values(marker, &((bt_cell *)object)->value, 1, depth);
  } else {
    mark_values(marker, ((bt_state *)object)->values, ((bt_state *)object)->count, depth);
  }
}

static void mark_roots(marker *marker, bt_vm *vm, const bt_value *end) {
  mark_values(marker, vm->stack, (size_t)(end - vm->stack), 0);
  mark(marker, BT_TABLE, &vm->environment->object, 0);
  mark(marker, BT_TABLE, &vm->constants->object, 0);
  for (const bt_layout *layout = vm->layouts; layout; layout = layout->next)
    if (layout->count) layout->keys[layout->count - 1]->object.marked = true;
  for (const bt_call *call = vm->calls; call < vm->next_call; call++)
    if (call->state) mark(marker, BT_ITERATOR, &call->state->object, 0);
}

/* The heap may grow by three quarters of what is live, but by no more than half of what the limit leaves, so
 * that garbage seldom stands in the way of one large request. */
void bt_collector_schedule(bt_vm *vm, size_t reusable) {
  size_t used = vm->options.heap->used, allowed = (used - reusable) / 4 * 3;
  size_t growth = allowed > reusable + used / 8 ? allowed - reusable : used / 8;
  if (growth < LEAST_GROWTH) growth = LEAST_GROWTH;
  if (growth > bt_vm_memory_left(vm) / 2) growth = bt_vm_memory_left(vm) / 2;
  vm->memory.threshold = used + growth;
  vm->wants_collection = false;
  bt_memory_keep_spare(vm, growth);
}

bt_status bt_collect(bt_vm *vm, bt_value *end) {
  marker marker = {0};
  bt_stack_shrink(vm, end);
  mark_roots(&marker, vm, end);
  while (marker.waiting.length) {
    bt_object *object;
    marker.waiting.length -= sizeof(bt_object *);
    memcpy((void *)&object, marker.waiting.bytes + marker.waiting.length, sizeof(bt_object *));
    mark_contents(&marker, object, 0);
  }
  bool complete = marker.waiting.state == BT_BUFFER_SOUND;
  bt_buffer_free(&marker.waiting);
  if (!complete) return bt_out_of_memory();
  bt_buffer_free(&vm->scratch);
  size_t reusable = bt_memory_sweep(vm);
  bt_collector_schedule(vm, reusable);
  if (bt_vm_memory_left(vm) + reusable < vm->options.heap->limit / 32) return bt_vm_out_of_memory(vm);
  return bt_vm_charge(vm, vm->options.heap->used / BYTES_PER_STEP);
}
