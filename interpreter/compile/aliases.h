/* What each expression could be, in any run: which tables and functions, and whether nil.
 *
 * A *thing* stands for all the objects made at one place. The analysis ignores the order of statements and
 * which caller a function has, so it may name too many things but never too few. */
#ifndef BT_INTERPRETER_COMPILE_ALIASES_H
#define BT_INTERPRETER_COMPILE_ALIASES_H

#include "interpreter/compile/compile.h"

/* Results that are told apart by position. The last stands for all the rest. */
#define BT_POSITIONS 4

typedef struct bt_alias_thing bt_alias_thing;

typedef struct {
  bt_alias_thing **things; /* in order of their numbers */
  uint32_t count;
  bool nil, scalar; /* a scalar is a boolean, number or string */
} bt_set;

typedef struct {
  const bt_string *name;
  bt_set values;
  bool always;  /* is there from the start */
  bool written; /* is assigned afterwards */
} bt_thing_field;

struct bt_alias_thing {
  enum { BT_THING_TABLE, BT_THING_CLOSURE, BT_THING_NATIVE, BT_THING_ITERATOR } kind;
  uint32_t number;
  uint16_t site;
  const bt_ast_function *function;
  const bt_native *native;
  bt_thing_field **fields;
  uint32_t field_count;
  bt_set items; /* at keys that are numbers */
  bt_set other; /* at keys that could be anything */
  bt_set keys;
  bool other_written;
};

typedef struct {
  bt_set results[BT_POSITIONS];
  bool varied; /* need not give exactly one */
} bt_results;

/* A call, or the calls that a generic `for` makes. */
typedef struct {
  bt_results gives;
  bt_set callbacks, callback_arguments; /* of the natives that it calls */
  bt_results *discarded;                /* what the callbacks give */
  bt_set key;                           /* of a `for` */
  bt_set callee;                        /* of a method */
  uint16_t site;
  struct bt_made {
    const void *by;
    bt_alias_thing *thing;
  } * made;
  uint32_t made_count;
} bt_call_facts;

typedef struct {
  bt_alias_thing *thing;
  bt_results gives;
  bt_set varargs;
  bool recursive;
} bt_function_facts;

typedef struct {
  bt_set values;
  const bt_ast_expression *initial; /* or NULL */
  bool parameter, counter;          /* a counter is a range's variable */
  enum {
    BT_LIVES_IN_REGISTER, /* and a closure that uses it keeps a copy */
    BT_LIVES_IN_CELL,
    BT_LIVES_IN_STATIC, /* and in a register too, if it is never assigned */
  } lives;
  uint16_t site;
  bt_cell *cell;
} bt_variable_facts;

typedef struct {
  bt_set values;
  bt_value constant; /* of a string or a global */
  union {
    bt_call_facts *call;
    bt_alias_thing *table;
  };
} bt_expression_facts;

/* The compiler's passes keep the first failure and carry on harmlessly, so that each checks once, at its end.
 */
typedef struct {
  bt_vm *vm;
  const bt_globals *globals;
  const bt_ast *ast;
  bt_status failure;
  int64_t work_left;
  bool changed;
  uint32_t thing_count;
  bt_expression_facts *expressions;
  bt_variable_facts *variables;
  bt_function_facts *functions;
  bt_call_facts *loops;
  bt_call_facts built_in;
  bt_alias_thing *strings; /* where a string's methods are */
  const bt_ast_function *function;
} bt_aliases;

/* The values of a call's arguments. */
typedef struct {
  const bt_ast_expression *self;
  bt_ast_expressions list;
  uint32_t skip;
  const bt_set *second; /* of a `for`: there are just two, and this is the second */
  const bt_set *each;   /* of a callback: any number, each of them one of these */
} bt_arguments;

void bt_aliases_find(bt_aliases *aliases);

/* ---- sets.c ---- */

extern const bt_set bt_just_nil, bt_just_scalar;
static inline bool bt_analysis_failed(const bt_aliases *aliases) { return bt_failed(aliases->failure); }
/* Keeps `status` if it is the first failure. Says whether it was a success. */
bool bt_analysis_try(bt_aliases *aliases, bt_status status);
/* Bounds the time and memory of the analysis. False once it has failed. */
bool bt_analysis_work(bt_aliases *aliases, size_t amount);
/* Zeroed, and freed with the program. */
void *bt_analysis_allocate(bt_aliases *aliases, size_t size);
bool bt_analysis_append(bt_aliases *aliases, void *items, uint32_t *count, const void *item, size_t size);
#define BT_APPEND(aliases, items, count, item)                                                               \
  bt_analysis_append(aliases, (void *)&(items), &(count), (const void *)&(item), sizeof(__typeof__(*(items))))

void bt_set_add_thing(bt_aliases *aliases, bt_set *to, bt_alias_thing *thing); /* Accepts NULL. */
void bt_set_add(bt_aliases *aliases, bt_set *to, const bt_set *from);
void bt_set_add_present(bt_aliases *aliases, bt_set *to, const bt_set *from); /* all but nil */
bool bt_sets_meet(bt_aliases *aliases, const bt_set *a, const bt_set *b);
bt_alias_thing *bt_thing_new(bt_aliases *aliases, int kind, uint16_t site);
bt_thing_field *bt_thing_field_named(const bt_alias_thing *table,
                                     const bt_string *name); /* NULL if it has none */
void bt_thing_store(bt_aliases *aliases, bt_alias_thing *table, const bt_string *name, const bt_set *values,
                    bool initially);
/* Adds what the tables could hold at a number, or with `anywhere` at any key. */
void bt_set_add_contents(bt_aliases *aliases, bt_set *to, const bt_set *tables, bool anywhere);

const bt_set *bt_values_of(const bt_aliases *aliases, const bt_ast_expression *expression);
const bt_set *bt_argument_values(const bt_aliases *aliases, const bt_arguments *arguments, uint32_t index);
/* Positions from this one on are all alike. */
static inline uint32_t bt_arguments_end(const bt_arguments *arguments) {
  return arguments->list.count + 1 + BT_POSITIONS;
}
/* Whether it gives other than one value, when it ends a list. */
bool bt_is_open(const bt_aliases *aliases, const bt_ast_expression *expression);
bt_arguments bt_call_arguments(const bt_ast_expression *call);
const bt_set *bt_call_callee(const bt_aliases *aliases, const bt_ast_expression *call);
/* A short string or an integer; otherwise nil. */
bt_value bt_constant_key(const bt_aliases *aliases, const bt_ast_expression *key);

/* ---- callees.c ---- */

/* Notes what calling any of `callees` passes and gives. */
void bt_aliases_call(bt_aliases *aliases, bt_call_facts *call, const bt_set *callees,
                     const bt_arguments *arguments);
/* Adds the things that a built-in name's value is made of. */
void bt_aliases_built_in(bt_aliases *aliases, bt_set *to, const char *name, bt_value value);
#endif
