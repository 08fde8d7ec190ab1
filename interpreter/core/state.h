/* The state of one plan. The compiler fills in its program, constants and sites, and the machine runs it. */
#ifndef BT_INTERPRETER_CORE_STATE_H
#define BT_INTERPRETER_CORE_STATE_H

#include "interpreter/core/budget.h"
#include "interpreter/core/native.h"
#include "interpreter/core/objects.h"
#include "interpreter/pattern/pattern.h"
#include "interpreter/rules.h"

#define BT_MAX_SITES 65536 /* a larger plan's constructors share sites, which only costs precision */

/* Objects up to this size share pages. Under ASan none does, so that it sees each one. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define BT_SMALL_OBJECT 0
#else
#define BT_SMALL_OBJECT 256
#endif
#define BT_OBJECT_GRAIN 8

typedef struct bt_free_object {
  bt_object object;
  struct bt_free_object *next;
} bt_free_object;

typedef struct {
  bt_free_object *free[BT_SMALL_OBJECT / BT_OBJECT_GRAIN + 1]; /* by size */
  struct bt_page *pages, *spare_pages;
  struct bt_large_object *large;
  size_t spare_count, threshold;
  bt_string **interned;
  uint32_t interned_count, interned_mask;
  uint64_t hash_key;
} bt_memory;

/* Where objects are made: a constructor, a call, or a shared variable's declaration. */
typedef struct {
  uint64_t raised_at;
  bt_channel *channels;
  /* These channels were raised by this label, and nothing has been made or stored since that lacks it. */
  uint64_t settled_channels;
  bt_label settled;
  /* A loop is under way that can change only one of its tables in a turn: `focus`, or none between turns. */
  bool focused;
  bt_table *focus;
} bt_site;

/* Sites for the tables of one result: the outermost, those in it, and all the rest. */
#define BT_RESULT_SITES 3
typedef struct {
  uint16_t site, last_site;
  bt_label birth;
  int depth;
} bt_maker;

typedef struct {
  bt_instruction *return_to;
  bt_value *caller_base, *results;
  bt_label caller_control;
  uint16_t wanted;
  bool selects; /* a tail call was made from inside a region */
  uint32_t vararg_count;
  bt_label vararg_label; /* of their number */
} bt_frame;

struct bt_vm {
  int64_t fuel; /* steps taken from *steps_left and not yet spent */
  bool wants_collection;
  bt_labels *labels;
  bt_site *sites;
  uint64_t clock; /* counts the raises of channels */
  bt_frame *frame, *frame_limit;
  bt_value *stack_limit; /* a frame that starts below it has room, and so does a native that it calls */
  bt_call *next_call;
  bool stack_has_grown; /* past its first limits, at any time */
  bt_value *top;        /* the end of an open list of values */
  bt_label rest;        /* of its length */
  bt_table *string_library;
  bt_memory memory;

  /* Kept up to date only while the dispatch loop has stopped or called out. */
  bt_instruction *next;
  const bt_instruction *at; /* where it failed */
  bt_value *base;
  bt_label control;

  bt_value *stack;
  bt_frame *frames;
  bt_call *calls;
  bt_instruction resume, finish;

  bt_program program;
  uint32_t site_count, site_capacity;
  bool sites_shared;   /* there were too few to go round */
  bool library_hidden; /* a tool has the name of a pure function, so no expression counts as steady */
  bt_layout *empty_layout, *layouts;
  uint32_t layout_count;
  bt_table *environment; /* the built-in names that the plan uses */
  bt_table *constants;   /* its keys are the objects that the program points to */
  bt_tool_native *tools;
  uint16_t *handle_sites;
  bt_cell *random_cell; /* whose label is that of the generator */
  bt_cell *store_cell;  /* and that of what tools keep: see stores.c */
  uint64_t random[4];
  bt_buffer scratch;
  bt_pattern_cache patterns;

  const bt_scope *scope;
  bt_vm_options options;
  enum { BT_VM_READY, BT_VM_WAITING, BT_VM_ENDED } state;
  bt_request request;
  struct bt_question {
    json_t *instruction, *options;
    bt_type *type;
    bt_labelled notation; /* the type as the plan wrote it */
    bt_label asked;       /* of the instruction and the type */
    bt_label offered;     /* of the type alone */
    bool itemized;        /* ask_each was given a tool's list */
  } question;
  struct bt_batch {
    bt_request *calls; /* of the call_each under way. Each is moved out when its turn comes */
    size_t count, started;
  } batch;
  bt_status failure; /* that of a request, which nothing will catch */
  bt_label seen;     /* of all that came from outside */
};

/* ---- memory.c ---- */

void *bt_object_new_slowly(bt_vm *vm, size_t size);
/* NULL when out of memory. The caller sets every field before the next collection. */
static inline void *bt_object_new(bt_vm *vm, bt_value_type type, size_t size) {
  size_t class = (size + BT_OBJECT_GRAIN - 1) / BT_OBJECT_GRAIN;
  bt_free_object *made = size <= BT_SMALL_OBJECT ? vm->memory.free[class] : NULL;
  if (made)
    vm->memory.free[class] = made->next;
  else if (!(made = bt_object_new_slowly(vm, size)))
    return NULL;
  made->object = (bt_object){.type = (uint8_t)type};
  return made;
}
/* Memory that an object owns, counted towards the limit and the next collection. */
void *bt_vm_resize(bt_vm *vm, void *block, size_t old_size, size_t new_size);
bool bt_vm_charge_memory(bt_vm *vm, size_t size);
BT_MUST_CHECK bt_status bt_vm_out_of_memory(const bt_vm *vm);
/* Frees what is not marked and clears the marks. Gives the bytes in pages that are free for new objects. */
size_t bt_memory_sweep(bt_vm *vm);
void bt_memory_keep_spare(bt_vm *vm, size_t bytes);
void bt_memory_free(bt_vm *vm);

/* ---- constants.c ---- */

/* `count` sites in a row. */
uint16_t bt_vm_new_sites(bt_vm *vm, uint32_t count);
/* Keeps a value for as long as the program. */
BT_MUST_CHECK bt_status bt_vm_keep(bt_vm *vm, bt_value value);
BT_MUST_CHECK bt_status bt_vm_constant(bt_vm *vm, bt_span text, bt_value *out);
BT_MUST_CHECK bt_status bt_vm_new_static(bt_vm *vm, bt_value value, bt_cell **out);
#endif
