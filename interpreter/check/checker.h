/* What the parts of the checker share. Its users need only bt_plan_check.
 *
 * The checker runs a plan on descriptions of values. Each variable, field and function result has one
 * description, which covers all that it ever holds, in any order and from any caller. The plan is walked
 * until none of them grows, and then once more to report.
 *
 * Invariant: a description covers every value of every run. So an error is reported only when all of it is
 * at fault, and a call is said to run only when all of it passes the gate.
 *
 * No function here fails. Past its budget, or out of memory, the checker is `spent`: functions then give
 * empty descriptions and NULL things, and all that was inferred is set aside. */
#ifndef BT_INTERPRETER_CHECK_CHECKER_H
#define BT_INTERPRETER_CHECK_CHECKER_H

#include "base/text.h"
#include "interpreter/check/bounds.h"
#include "interpreter/interpreter.h"
#include "interpreter/library/names.h"
#include "interpreter/syntax/arena.h"
#include "interpreter/syntax/ast.h"

#define BT_CHECK_MAX_STEPS 3000000     /* a plan of a hundred lines takes a few thousand */
#define BT_CHECK_MAX_BYTES (32u << 20) /* of descriptions */
#define BT_CHECK_MAX_ERRORS 25         /* reported of one plan */
#define BT_CHECK_MAX_CALLS 2000        /* call sites previewed */
#define BT_CHECK_RESULTS 4             /* results of a function that are told apart */

enum {
  BT_MAY_NIL = 1 << 0,
  BT_MAY_FALSE = 1 << 1,
  BT_MAY_TRUE = 1 << 2,
  BT_MAY_INTEGER = 1 << 3,
  BT_MAY_FLOAT = 1 << 4,
  BT_MAY_STRING = 1 << 5,
  BT_MAY_TABLE = 1 << 6,
  BT_MAY_FUNCTION = 1 << 7,

  BT_MAY_FALSY = BT_MAY_NIL | BT_MAY_FALSE,
  BT_MAY_BOOLEAN = BT_MAY_FALSE | BT_MAY_TRUE,
  BT_MAY_NUMBER = BT_MAY_INTEGER | BT_MAY_FLOAT,
  BT_MAY_TEXT = BT_MAY_NUMBER | BT_MAY_STRING, /* Lua turns each into the other */
  BT_MAY_SCALAR = BT_MAY_NIL | BT_MAY_BOOLEAN | BT_MAY_TEXT,
  BT_MAY_ANYTHING = BT_MAY_SCALAR | BT_MAY_TABLE | BT_MAY_FUNCTION,
};

typedef struct bt_thing bt_thing;
typedef struct {
  uint32_t count;
  bt_thing *items[]; /* by id */
} bt_things;

/* All that a value may be. With no kinds, it is a value that never comes to exist. */
typedef struct {
  uint16_t kinds;
  bt_bounds label;
  const bt_ast_expression *literal; /* the one string or number that it can be, or NULL */
  const bt_things *things;          /* the tables and functions, or NULL */
} bt_maybe;

/* Arguments or results. */
typedef struct {
  bt_maybe *items;
  uint32_t count;
  bt_maybe rest; /* each one after those; its label covers how many there are */
} bt_maybe_list;

/* Where data comes in: one call of a tool or the model, or a handle. */
typedef struct {
  const char *via;
  int line;
  uint16_t number;
  bt_bounds label;   /* of a part that no outsider writes */
  bt_bounds spoiled; /* of what every part is computed from */
  bt_bounds raised;  /* by writes, for which the interpreter may not tell its tables apart */
  bool chooses;      /* a oneof in it is chosen */
  const json_t *trusted_paths;
} bt_source;

typedef enum { BT_PART_UNTRUSTED, BT_PART_TRUSTED, BT_PART_ON_THE_WAY, BT_PART_UNSURE } bt_part_trust;

/* A place inside data. */
typedef struct {
  bt_source *source;
  const bt_type *type; /* NULL for any */
  bt_part_trust trust;
  bool in_list;
  const char *path; /* while on the way to a trusted one */
} bt_part;

typedef struct bt_member {
  struct bt_member *next;
  bt_span name;
  bt_maybe value;
  bool born_with; /* every such table starts with it */
  bool unlisted;  /* its name must not reach the planner */
  bt_position at; /* in its constructor */
} bt_member;

typedef enum {
  BT_THING_TABLE,     /* the plan's own */
  BT_THING_DATA,      /* a table from a tool, the model or a handle */
  BT_THING_NAMESPACE, /* string, llm, input, a server's tools */
  BT_THING_CLOSURE,
  BT_THING_LIBRARY,
  BT_THING_ITERATOR,
  BT_THING_TOOL,
} bt_thing_kind;

typedef struct bt_checker bt_checker;
typedef struct bt_checked_call bt_checked_call;
typedef bt_maybe_list (*bt_behaviour)(bt_checker *checker, const bt_checked_call *call);

/* Every table or function that is made at one place. */
struct bt_thing {
  bt_thing_kind kind;
  uint32_t id, visit;
  bt_thing *next_to_visit;
  const bt_things *alone;              /* the set of just this */
  const char *name;                    /* of a namespace, a library function or a type's constructor */
  const bt_ast_expression *expression; /* the constructor that made it, or NULL */

  /* A table. */
  bool opened, written;
  bt_member *members;
  bt_maybe items, others, keys; /* under numbers; under keys that are not known; those keys */
  bt_bounds shape, raised;      /* `raised` is in all of it, and in an iterator's position */
  bt_part part;

  /* A function. */
  const bt_ast_function *function;
  const bt_library_name *signature;
  bt_behaviour behaviour;
  size_t tool;
};

static inline bool bt_thing_is_table(const bt_thing *thing) {
  return thing->kind == BT_THING_TABLE || thing->kind == BT_THING_DATA || thing->kind == BT_THING_NAMESPACE;
}

struct bt_checked_call {
  const bt_ast_expression *at;
  bt_thing *callee;
  bt_maybe_list arguments;
};

/* What one expression makes for one purpose, kept so that each walk finds the same things. */
typedef struct bt_checked_site {
  struct bt_checked_site *next;
  const void *purpose;
  bt_maybe value;
  bt_source *source;
} bt_checked_site;

typedef struct {
  bool called;
  bt_bounds control;
  bt_maybe varargs, results[BT_CHECK_RESULTS], more_results;
} bt_checked_function;

typedef struct bt_open_loop {
  const struct bt_open_loop *outer;
  uint32_t id;
} bt_open_loop;

typedef struct {
  bt_position at;
  uint32_t order;
  json_t *json;
} bt_check_finding;

typedef struct {
  bt_check_finding *items;
  uint32_t count;
} bt_check_findings;

struct bt_checker {
  bt_span text;
  const bt_scope *scope;
  const bt_ast *ast;
  bt_arena *arena;
  size_t steps, bytes;
  bool spent, out_of_memory, grew, reporting;

  /* By the tree's ids. */
  bt_maybe *variables, *globals, *parts; /* `parts` are those of constructors and calls */
  bt_checked_site **sites;
  bt_checked_function *functions;
  bt_bounds *loops; /* what decides whether another turn runs */

  bt_maybe strings; /* the `string` table, where a string's methods are */
  bt_bounds literal, random;
  bt_source **sources;
  bt_type **owned_types;
  uint32_t source_count, owned_type_count, thing_count, visit, nested_calls;

  /* Where the walk is. */
  const bt_ast_function *function;
  const bt_open_loop *loop;
  unsigned open_conditions; /* of `while` loops, which are walked before their loop is open */
  bt_bounds control, returned;
  bool guarded, dead; /* something decides whether this runs; it never does */
  bool exited;        /* some statement above may have left the function or the turn */

  bt_check_findings errors, calls;
};

/* maybe.c: descriptions, and the budget. */
bool bt_check_spend(bt_checker *checker, size_t steps); /* false once spent */
void *bt_check_allocate(bt_checker *checker, size_t size);
bool bt_check_succeeded(bt_checker *checker, bt_status status); /* a failure is one of memory */
bt_maybe bt_maybe_either(bt_checker *checker, bt_maybe a, bt_maybe b);
void bt_maybe_grow(bt_checker *checker, bt_maybe *cell, bt_maybe value);
void bt_bounds_grow(bt_checker *checker, bt_bounds *cell, bt_bounds label);
bt_maybe bt_maybe_only(bt_maybe value, unsigned kinds); /* may drop scalars, or all things */
bt_thing *bt_check_new_thing(bt_checker *checker, bt_thing_kind kind);
bt_maybe bt_maybe_thing(bt_checker *checker, const bt_thing *thing);
bt_checked_site *bt_check_site(bt_checker *checker, const bt_ast_expression *at, const void *purpose);
/* The one thing that `at` makes for `purpose`. */
bt_thing *bt_check_thing_at(bt_checker *checker, const bt_ast_expression *at, const void *purpose,
                            bt_thing_kind kind);
bt_maybe_list bt_list_of(bt_checker *checker, const bt_maybe *items, uint32_t count);
bt_maybe bt_list_from(bt_checker *checker, bt_maybe_list list, uint32_t first); /* any from there on */
bt_maybe_list bt_list_either(bt_checker *checker, bt_maybe_list a, bt_maybe_list b);
bt_maybe_list bt_list_selected(bt_checker *checker, bt_maybe_list list, bt_bounds selector);

static inline bt_maybe bt_maybe_of(unsigned kinds, bt_bounds label) {
  return (bt_maybe){.kinds = (uint16_t)kinds,
                    .label = kinds == BT_MAY_NIL ? bt_bounds_without(label, BT_MAY_BE_WHOLE) : label};
}
static inline bt_maybe bt_maybe_nil(void) { return bt_maybe_of(BT_MAY_NIL, BT_BOUNDS_LITERAL); }
static inline bt_maybe bt_maybe_selected(bt_maybe value, bt_bounds selector) {
  value.label = bt_bounds_select(value.label, selector);
  return value;
}
static inline const bt_span *bt_maybe_name(bt_maybe value) {
  return value.literal && value.literal->kind == BT_AST_STRING ? &value.literal->string : NULL;
}
static inline uint32_t bt_maybe_count(bt_maybe value) { return value.things ? value.things->count : 0; }
static inline bt_thing *bt_maybe_sole(bt_maybe value) {
  return bt_maybe_count(value) == 1 ? value.things->items[0] : NULL;
}
static inline bt_maybe bt_list_at(bt_maybe_list list, uint32_t index) {
  return index < list.count ? list.items[index] : list.rest;
}
static inline bt_maybe_list bt_list_after(bt_maybe_list list, uint32_t skipped) {
  return skipped < list.count ? (bt_maybe_list){list.items + skipped, list.count - skipped, list.rest}
                              : (bt_maybe_list){.rest = list.rest};
}
/* The control label, as it bears on values. */
static inline bt_bounds bt_check_control(const bt_checker *checker) {
  return bt_bounds_perhaps(bt_bounds_either(checker->control, checker->returned));
}
static inline bt_maybe bt_check_computed(const bt_checker *checker, unsigned kinds, bt_bounds inputs) {
  return bt_maybe_of(kinds, bt_bounds_compute(inputs, bt_check_control(checker)));
}

/* tables.c. A key's `name` is the one string that it can be, or NULL. */
bt_member *bt_thing_member(bt_checker *checker, bt_thing *table, bt_span name);
bt_member *bt_thing_add_member(bt_checker *checker, bt_thing *table, bt_span name);
bt_maybe bt_check_read(bt_checker *checker, bt_maybe object, bt_maybe key, const bt_span *name);
bt_maybe bt_check_look_up(bt_checker *checker, bt_maybe object, bt_maybe key); /* as bt_table_look_up */
bt_maybe bt_check_items(bt_checker *checker, bt_maybe object);
bt_maybe bt_check_keys(bt_checker *checker, bt_maybe object);
bt_bounds bt_check_shape(bt_checker *checker, bt_maybe object);
void bt_check_store(bt_checker *checker, bt_thing *table, bt_maybe key, bt_maybe value);
/* A write that is `named`, as in a.b = c, relabels only that field. Any other relabels the whole table. */
void bt_check_write(bt_checker *checker, bt_maybe object, bt_maybe key, bt_maybe value, bool named);
bt_bounds bt_check_whole(bt_checker *checker, bt_maybe value); /* of all that is in it */

/* data.c: values that have a type. */
bt_source *bt_source_new(bt_checker *checker, const char *via, int line, unsigned flags);
bt_bounds bt_source_blamed(const bt_source *source, unsigned flags);
bt_maybe bt_check_data(bt_checker *checker, bt_part part);
void bt_data_open(bt_checker *checker, bt_thing *table);
unsigned bt_type_kinds(const bt_type *type);
bt_maybe_list bt_check_tool_call(bt_checker *checker, const bt_checked_call *call);

/* globals.c: what names mean. */
bt_maybe bt_check_global(bt_checker *checker, const char *name);
bt_maybe bt_check_assigned_global(bt_checker *checker, const char *name); /* what it starts as */
void bt_namespace_open(bt_checker *checker, bt_thing *table);
void bt_check_names(bt_checker *checker);

/* walk.c, evaluate.c, calls.c */
void bt_check_function(bt_checker *checker, const bt_ast_function *function);
bt_maybe bt_check_expression(bt_checker *checker, const bt_ast_expression *expression);
bt_maybe_list bt_check_expressions(bt_checker *checker, bt_ast_expressions expressions,
                                   const bt_maybe *first);
bt_maybe_list bt_check_call(bt_checker *checker, const bt_ast_expression *at, bt_maybe callee,
                            bt_maybe_list arguments);
bt_maybe_list bt_check_protected_call(bt_checker *checker, const bt_checked_call *call);
bt_maybe_list bt_check_call_each(bt_checker *checker, const bt_checked_call *call);

/* library.c, model.c: what the functions that are always there do. */
extern const bt_library_name bt_model_names[];
bt_behaviour bt_library_behaviour(const bt_library_name *name);
bt_behaviour bt_model_behaviour(const bt_library_name *name);

/* notation.c: between descriptions and the notation of types. */
typedef enum { BT_CONSTANT_KNOWN, BT_CONSTANT_NOT_YET, BT_CONSTANT_UNKNOWN } bt_constancy;
bt_constancy bt_check_constant(bt_checker *checker, bt_maybe value, json_t **out);
json_t *bt_check_notation(bt_checker *checker, bt_maybe value); /* NULL when out of memory */

/* The names that would have been right, for a message about `nearest.wanted`. */
typedef struct {
  bt_nearest nearest;
  bt_buffer list;
  size_t count;
} bt_names;

/* faults.c, arguments.c, preview.c: these do nothing until the checker is reporting. */
void bt_check_record(bt_checker *checker, bt_check_findings *list, bt_position at,
                     json_t *finding); /* takes it */
void bt_check_error(bt_checker *checker, bt_position at, const char *format, ...) BT_PRINTF(3, 4);
json_t *bt_check_error_json(bt_span text, bt_kind kind, bt_position at, const char *message);
bool bt_check_may_blame(const bt_checker *checker, bt_maybe value);
bool bt_check_never(const bt_checker *checker, bt_maybe value, unsigned kinds); /* and may be blamed for it */
const char *bt_kinds_name(unsigned kinds);
unsigned bt_letter_kinds(char letter); /* in a library signature */
void bt_names_add(bt_names *names, const char *name);
/* Frees `known`. */
void bt_check_unknown_name(bt_checker *checker, bt_position at, bt_names *known, const char *subject,
                           const char *noun);
void bt_check_operator(bt_checker *checker, const bt_ast_expression *at, bt_maybe left, bt_maybe right);
void bt_check_field(bt_checker *checker, const bt_ast_expression *at, bt_maybe object, const bt_span *name);
void bt_check_library_arguments(bt_checker *checker, const bt_checked_call *call);
void bt_check_tool_arguments(bt_checker *checker, const bt_checked_call *call);
void bt_preview_call(bt_checker *checker, const bt_checked_call *call);
void bt_check_agent(bt_checker *checker, const bt_checked_call *call);
/* For a tool that an agent has a grant for, which `words` describe. */
void bt_preview_granted(bt_checker *checker, bt_position at, size_t tool, const char *words);
void bt_preview_unknown(bt_checker *checker, bt_position at, size_t tool, const char *why);
#endif
