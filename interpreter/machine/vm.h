/* The state of a running plan, and what the parts of the machine share. */
#ifndef BT_INTERPRETER_MACHINE_VM_H
#define BT_INTERPRETER_MACHINE_VM_H

#include "interpreter/machine/objects.h"
#include "interpreter/native.h"

#define BT_MAX_STACK 4000000    /* values in all active calls; four times what Lua allows */
#define BT_MAX_FRAMES 250000    /* active calls of the plan's own functions */
#define BT_MAX_NATIVE_CALLS 200 /* library functions that are waiting for a callback, as in Lua */
#define BT_MAX_SITES 65536      /* a larger plan's constructors share sites, which only costs precision */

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

typedef struct {
  bt_instruction *return_to;
  bt_value *caller_base, *results;
  bt_label caller_control;
  uint16_t wanted;
  bool selects; /* a tail call was made from inside a region */
  uint32_t vararg_count;
  bt_label vararg_label; /* of their number */
} bt_frame;

typedef struct {
  bt_native native;
  size_t index; /* in the scope */
} bt_tool_native;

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

/* ---- memory.c, collector.c ---- */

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
/* The stack is in use up to `end`. */
BT_MUST_CHECK bt_status bt_collect(bt_vm *vm, bt_value *end);
void bt_collector_schedule(bt_vm *vm, size_t reusable);

/* ---- stack.c ---- */

BT_MUST_CHECK bt_status bt_stack_new(bt_vm *vm);
void bt_stack_free(bt_vm *vm);
/* Moves the limits past `end` and the next frame. */
BT_MUST_CHECK bt_status bt_stack_grow(bt_vm *vm, const bt_value *end);
/* Forgets what lies past `end`, and gives back the room. */
void bt_stack_shrink(bt_vm *vm, bt_value *end);

/* ---- vm.c ---- */

/* Takes more fuel, once it has run out. */
BT_MUST_CHECK bt_status bt_vm_refuel(bt_vm *vm);
/* Gives back what was not spent, for a sub-plan or the next plan. */
void bt_vm_return_fuel(bt_vm *vm);
/* What has a say in all that the plan does, besides the control label. An outsider wrote a sub-plan, and
 * could make it fail on whatever it has read, so that how far it gets tells all of that. */
static inline bt_label bt_vm_suspicion(const bt_vm *vm) {
  return vm->scope->delegated ? vm->seen : BT_LITERAL;
}
/* `count` sites in a row. */
uint16_t bt_vm_new_sites(bt_vm *vm, uint32_t count);
/* Keeps a value for as long as the program. */
BT_MUST_CHECK bt_status bt_vm_keep(bt_vm *vm, bt_value value);
BT_MUST_CHECK bt_status bt_vm_constant(bt_vm *vm, bt_span text, bt_value *out);
BT_MUST_CHECK bt_status bt_vm_new_static(bt_vm *vm, bt_value value, bt_cell **out);

/* ---- environment.c ---- */

BT_MUST_CHECK bt_status bt_environment_start(bt_vm *vm);
/* What a global name means, before the plan assigns it if it is `assigned`; nil if nothing. */
BT_MUST_CHECK bt_status bt_environment_find(bt_vm *vm, const char *name, bool assigned, bt_value *out);
extern const bt_library bt_iteration_library, bt_request_library, bt_batch_library, bt_type_library;
extern const bt_native *const bt_next_native, *const bt_ipairs_step_native;

/* ---- execute.c ---- */

/* Runs from vm->next until the plan makes a request, ends or fails. */
BT_MUST_CHECK bt_status bt_execute(bt_vm *vm);

/* ---- operators.c: all but the common cases. They leave the result's label to the caller. ---- */

BT_MUST_CHECK bt_status bt_arithmetic(bt_vm *vm, const bt_instruction *at, const bt_value *left,
                                      const bt_value *right, bt_value *out);
BT_MUST_CHECK bt_status bt_concatenate(bt_vm *vm, const bt_instruction *at, const bt_value *parts,
                                       bt_string **out);
/* Checks a range's start, limit and step, and puts the turns left in place of an integer limit. */
BT_MUST_CHECK bt_status bt_range_prepare(bt_value range[3], bool *empty);

/* ---- faults.c ---- */

/* "attempt to ACTION a TYPE value (local 'x')", for operand number `operand` of the instruction. */
BT_MUST_CHECK bt_status bt_type_fault(bt_vm *vm, const bt_instruction *at, const char *action, bt_value value,
                                      unsigned operand);

/* ---- convert.c ---- */

/* Sites for the tables of one result: the outermost, those in it, and all the rest. */
#define BT_RESULT_SITES 3
typedef struct {
  uint16_t site, last_site;
  bt_label birth;
  int depth;
} bt_maker;
BT_MUST_CHECK bt_status bt_import(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_maker maker,
                                  bt_value *out);

/* bt_value_to_json for a tool's arguments, which takes what the JSON needs from *room, in bytes. */
BT_MUST_CHECK bt_status bt_export_arguments(bt_vm *vm, bt_value value, size_t *room, bt_labelled *out);

/* ---- arguments.c ---- */

/* Notes the label of the nil at each parameter that `given` leaves out. */
BT_MUST_CHECK bt_status bt_mark_absences(bt_vm *vm, const bt_contract *tool, bt_value given,
                                         bt_labelled *arguments);
/* Notes which recipients the call's own text gives as steady expressions. */
void bt_mark_steady_recipients(const bt_call *call, const bt_contract *tool, bt_labelled *arguments);
/* Whether the chosen elements of `table`, whose JSON is `list`, could spell out an outsider's text: some are
 * the same, or several are single letters. Any other list is a choice among things that the plan had. */
BT_MUST_CHECK bt_status bt_list_spells(bt_vm *vm, bt_table *table, const json_t *list, bool *out);

/* ---- stores.c ---- */

/* What writes to stores, made or not, add to the reply to vm->request. */
bt_label bt_stores_label(const bt_vm *vm);
/* The backstop, for that request's writes. */
BT_MUST_CHECK bt_status bt_stores_check(const bt_vm *vm, bt_label control);
/* Notes the writes of that request, whose reply or failure has the label `outcome`. */
void bt_stores_note(bt_vm *vm, bt_label outcome);

/* ---- services.c ---- */

/* Raises all that the call could write. */
void bt_call_raise(bt_call *call, bt_label label);

/* ---- requests.c, batch.c ---- */

/* Whether a tool or the model may give nil for this type. NULL is any type. */
bool bt_type_may_be_nil(const bt_type *type);
static inline bool bt_is_tool(bt_value value) {
  return value.type == BT_NATIVE && value.as.native->use == BT_USE_TOOL;
}
static inline size_t bt_tool_index(const bt_native *tool) { return ((const bt_tool_native *)tool)->index; }
BT_MUST_CHECK bt_status bt_call_tool(bt_call *call);
/* Describes a call of `tool` with `given`, under the call's control. Free out->value even if it fails. */
BT_MUST_CHECK bt_status bt_request_of_tool(const bt_call *call, const bt_native *tool, bt_value given,
                                           size_t *room, bt_request *out);
/* Has the machine stop for vm->request. The reply is pushed as the call's results, and then `resume` runs. */
BT_MUST_CHECK bt_status bt_request_submit(bt_call *call, bt_native_function resume);
void bt_request_clear(bt_vm *vm);
void bt_batch_clear(bt_vm *vm);
#endif
