/* Where objects live. Small ones share pages by size, and large ones each have a block. */
#include "interpreter/core/state.h"

#define PAGE_BYTES 8184 /* with malloc's own word, a power of two */

typedef struct bt_page {
  struct bt_page *next;
  size_t object_size;
  char objects[];
} bt_page;

typedef struct bt_large_object {
  struct bt_large_object *next;
  size_t size;
  char object[];
} bt_large_object;

#define PAGE_ROOM (PAGE_BYTES - sizeof(bt_page))

static void note_growth(bt_vm *vm) {
  if (vm->options.heap->used > vm->memory.threshold) vm->wants_collection = true;
}

bool bt_vm_charge_memory(bt_vm *vm, size_t size) {
  bool charged = bt_heap_charge(vm->options.heap, size);
  note_growth(vm);
  return charged;
}

void *bt_vm_resize(bt_vm *vm, void *block, size_t old_size, size_t new_size) {
  void *resized = bt_heap_resize(vm->options.heap, block, old_size, new_size);
  note_growth(vm);
  return resized;
}

size_t bt_vm_memory_left(const bt_vm *vm) {
  const bt_heap *heap = vm->options.heap;
  return heap->used < heap->limit ? heap->limit - heap->used : 0;
}

bt_status bt_vm_out_of_memory(const bt_vm *vm) {
  return bt_fail(BT_LIMIT, "the plan needs more memory than its limit of %zu bytes", vm->options.heap->limit);
}

static bt_page *take_page(bt_vm *vm) {
  bt_page *page = vm->memory.spare_pages;
  if (!page) return bt_vm_resize(vm, NULL, 0, PAGE_BYTES);
  if (!bt_vm_charge_memory(vm, PAGE_BYTES)) return NULL;
  vm->memory.spare_pages = page->next;
  vm->memory.spare_count--;
  return page;
}

static void *new_small(bt_vm *vm, size_t class) {
  bt_page *page = take_page(vm);
  if (!page) return NULL;
  size_t size = class * BT_OBJECT_GRAIN;
  page->object_size = size;
  page->next = vm->memory.pages;
  vm->memory.pages = page;
  bt_free_object *list = NULL;
  for (size_t at = (PAGE_ROOM / size - 1) * size; at > 0; at -= size) {
    bt_free_object *object = (bt_free_object *)(page->objects + at);
    object->object = (bt_object){.type = BT_NIL};
    object->next = list;
    list = object;
  }
  vm->memory.free[class] = list;
  return page->objects;
}

void *bt_object_new_slowly(bt_vm *vm, size_t size) {
  if (size <= BT_SMALL_OBJECT) return new_small(vm, (size + BT_OBJECT_GRAIN - 1) / BT_OBJECT_GRAIN);
  bt_large_object *large = bt_vm_resize(vm, NULL, 0, sizeof *large + size);
  if (!large) return NULL;
  large->size = sizeof *large + size;
  large->next = vm->memory.large;
  vm->memory.large = large;
  return large->object;
}

static void intern_again(bt_memory *memory, bt_string *string) {
  bt_string **bucket = &memory->interned[string->hash & memory->interned_mask];
  string->next = *bucket;
  *bucket = string;
  memory->interned_count++;
}

/* Whether the object lives on. */
static inline bool sweep_object(bt_vm *vm, bt_object *object) {
  if (object->marked) {
    object->marked = false;
    if (object->type == BT_STRING && ((bt_string *)object)->length <= BT_STRING_SHORT)
      intern_again(&vm->memory, (bt_string *)object);
    return true;
  }
  if (object->type == BT_TABLE) {
    bt_table *table = (bt_table *)object;
    if (table->flags) bt_table_release(vm, table);
  } else if (object->type == BT_ITERATOR) {
    bt_heap_refund(vm->options.heap, ((bt_state *)object)->text_charged);
    bt_buffer_free(&((bt_state *)object)->text);
  }
  object->type = BT_NIL;
  return false;
}

/* Gives how many objects live on, and offers the rest for reuse if there are any. */
static size_t sweep_page(bt_vm *vm, bt_page *page) {
  size_t size = page->object_size, live = 0;
  bt_free_object *list = vm->memory.free[size / BT_OBJECT_GRAIN];
  for (size_t at = PAGE_ROOM / size * size; at > 0; at -= size) {
    bt_free_object *object = (bt_free_object *)(page->objects + at - size);
    if (sweep_object(vm, &object->object)) {
      live++;
    } else {
      object->next = list;
      list = object;
    }
  }
  if (live) vm->memory.free[size / BT_OBJECT_GRAIN] = list;
  return live;
}

static size_t sweep_pages(bt_vm *vm) {
  bt_memory *memory = &vm->memory;
  size_t reusable = 0;
  memset((void *)memory->free, 0, sizeof memory->free);
  for (bt_page **link = &memory->pages, *page; (page = *link);) {
    size_t live = sweep_page(vm, page);
    if (live) {
      reusable += PAGE_ROOM - live * page->object_size;
      link = &page->next;
      continue;
    }
    *link = page->next;
    page->next = memory->spare_pages;
    memory->spare_pages = page;
    memory->spare_count++;
    bt_heap_refund(vm->options.heap, PAGE_BYTES);
  }
  return reusable;
}

size_t bt_memory_sweep(bt_vm *vm) {
  bt_memory *memory = &vm->memory;
  if (memory->interned)
    memset((void *)memory->interned, 0, (memory->interned_mask + 1UL) * sizeof(bt_string *));
  memory->interned_count = 0;
  for (bt_large_object **link = &memory->large, *large; (large = *link);) {
    if (sweep_object(vm, (bt_object *)large->object)) {
      link = &large->next;
    } else {
      *link = large->next;
      bt_heap_free(vm->options.heap, large, large->size);
    }
  }
  return sweep_pages(vm);
}

void bt_memory_keep_spare(bt_vm *vm, size_t bytes) {
  bt_memory *memory = &vm->memory;
  for (; memory->spare_count > bytes / PAGE_BYTES; memory->spare_count--) {
    bt_page *page = memory->spare_pages;
    memory->spare_pages = page->next;
    free(page);
  }
}

void bt_memory_free(bt_vm *vm) {
  bt_memory *memory = &vm->memory;
  /* A collection that ran out of memory leaves marks, which the first sweep clears. */
  while (memory->pages || memory->large) bt_memory_sweep(vm);
  bt_memory_keep_spare(vm, 0);
  bt_heap_free(vm->options.heap, (void *)memory->interned,
               (memory->interned_mask + 1UL) * sizeof(bt_string *));
}
