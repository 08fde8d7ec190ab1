/* The syntax tree of a plan, with every name resolved.
 *
 * All of a tree lives in one arena, borrows nothing from the source, and does not change after parsing.
 * Variables, functions, table constructors, loops and expressions are each numbered from 0 without gaps, so
 * a pass keeps what it learns in arrays of its own.
 *
 * Invariant: no path from the root passes more than BT_AST_MAX_DEPTH statements and expressions, so a
 * recursive walk that takes under 1 KB a level is safe on a 256 KB stack. */
#ifndef BT_INTERPRETER_SYNTAX_AST_H
#define BT_INTERPRETER_SYNTAX_AST_H

#include "base/buffer.h"
#include <stdint.h>

#define BT_PLAN_MAX_BYTES (1 << 20) /* of source; a model writes a few thousand */
#define BT_AST_MAX_NODES 200000     /* statements and expressions, which bounds the memory of every pass */
#define BT_AST_MAX_DEPTH 200        /* as in Lua, but each link of a chain such as a + b + c counts too */
#define BT_AST_MAX_LOCALS 200       /* in scope at once in one function, as in Lua */
#define BT_AST_MAX_UPVALUES 255     /* of one function, as in Lua */
#define BT_AST_MAX_GLOBALS 2000     /* different global names, assigned or not */
#define BT_AST_MAX_VALUES 250       /* in one list of arguments, results or assignment targets */

/* Both count from 1; the column counts bytes. */
typedef struct {
  int line, column;
} bt_position;

typedef struct bt_ast_expression bt_ast_expression;
typedef struct bt_ast_statement bt_ast_statement;
typedef struct bt_ast_function bt_ast_function;

/* A local, a parameter, a loop variable, or a global that the plan assigns somewhere. The last kind is
 * plan-wide: until it is assigned it holds what its name otherwise means (a tool, a library), or nil. */
typedef struct {
  const char *name;
  uint32_t id;
  bt_position at;
  const bt_ast_function *owner; /* NULL for a plan-wide variable */
  bool captured;                /* a local that a function other than its owner uses */
  bool assigned;                /* is the target of some assignment; a declaration is not one */
  bool constant;                /* <const> */
} bt_ast_variable;

typedef struct {
  bt_ast_variable **items;
  uint32_t count;
} bt_ast_variables;

typedef struct {
  bt_ast_expression **items;
  uint32_t count;
} bt_ast_expressions;

/* A scope. Empty statements and labels are left out. */
typedef struct {
  bt_ast_statement **items;
  uint32_t count;
} bt_ast_block;

struct bt_ast_function {
  uint32_t id; /* in order of appearance; the plan itself is 0 */
  bt_position at;
  int end_line;
  const char *name;              /* the last name in a `function` statement, or NULL */
  const bt_ast_function *parent; /* NULL for the plan */
  bt_ast_variables parameters;   /* a method's begin with `self` */
  bool variadic;                 /* true of the plan */
  bt_ast_variables upvalues;     /* the outer locals that it, or a function inside it, uses */
  bt_ast_block body;
};

typedef enum {
  BT_AST_ADD,
  BT_AST_SUBTRACT,
  BT_AST_MULTIPLY,
  BT_AST_MODULO,
  BT_AST_POWER,
  BT_AST_DIVIDE,
  BT_AST_FLOOR_DIVIDE,
  BT_AST_BIT_AND,
  BT_AST_BIT_OR,
  BT_AST_BIT_XOR,
  BT_AST_SHIFT_LEFT,
  BT_AST_SHIFT_RIGHT,
  BT_AST_CONCAT, /* leans right, as does POWER */
  BT_AST_EQUAL,
  BT_AST_NOT_EQUAL,
  BT_AST_LESS,
  BT_AST_LESS_EQUAL,
  BT_AST_GREATER,
  BT_AST_GREATER_EQUAL,
  /* Unary. Nothing is folded: -1 is NEGATE of 1. */
  BT_AST_NEGATE,
  BT_AST_BIT_NOT,
  BT_AST_NOT,
  BT_AST_LENGTH,
} bt_ast_operator;

static inline bool bt_ast_orders(bt_ast_operator operation) {
  return operation == BT_AST_LESS || operation == BT_AST_LESS_EQUAL || operation == BT_AST_GREATER ||
         operation == BT_AST_GREATER_EQUAL;
}
static inline bool bt_ast_compares(bt_ast_operator operation) {
  return operation == BT_AST_EQUAL || operation == BT_AST_NOT_EQUAL || bt_ast_orders(operation);
}
static inline bool bt_ast_is_bitwise(bt_ast_operator operation) {
  return operation == BT_AST_BIT_AND || operation == BT_AST_BIT_OR || operation == BT_AST_BIT_XOR ||
         operation == BT_AST_BIT_NOT || operation == BT_AST_SHIFT_LEFT || operation == BT_AST_SHIFT_RIGHT;
}

typedef enum {
  BT_AST_NIL,
  BT_AST_TRUE,
  BT_AST_FALSE,
  BT_AST_VARARGS,
  BT_AST_INTEGER,  /* integer */
  BT_AST_FLOAT,    /* number */
  BT_AST_STRING,   /* string */
  BT_AST_VARIABLE, /* variable */
  BT_AST_GLOBAL,   /* name, global_id: a global that the plan never assigns */
  BT_AST_INDEX,    /* index; a.b has the string "b" for its key */
  BT_AST_CALL,     /* call */
  BT_AST_METHOD,   /* call, whose callee is the object: callee:method(arguments) */
  BT_AST_FUNCTION, /* function */
  BT_AST_TABLE,    /* table */
  BT_AST_UNARY,    /* unary */
  BT_AST_BINARY,   /* binary */
  BT_AST_AND,      /* binary, without its operation */
  BT_AST_OR,       /* likewise */
  BT_AST_FIRST,    /* inner: a call or `...` in parentheses. Other parentheses leave no node */
} bt_ast_expression_kind;

typedef struct {
  bt_ast_expression *key; /* NULL for a positional item; `name = value` has a string */
  bt_ast_expression *value;
} bt_ast_field;

struct bt_ast_expression {
  bt_ast_expression_kind kind;
  uint32_t id;
  bt_position at;  /* of an operation, its operator; of an index, its key; of a call, the name called */
  uint16_t height; /* levels of the tree from here down */
  bool steady;     /* this and the next are defined in steady.h */
  const bt_ast_expression *paced_for; /* the function that a paced argument is passed to; otherwise NULL */
  union {
    int64_t integer;
    double number;
    bt_span string; /* followed by a NUL */
    bt_ast_variable *variable;
    struct {
      const char *name;
      uint32_t global_id;
    };
    bt_ast_function *function;
    bt_ast_expression *inner;
    struct {
      bt_ast_expression *object, *key;
    } index;
    struct {
      bt_ast_expression *callee;
      const char *method;
      bt_ast_expressions arguments;
    } call;
    struct {
      bt_ast_field *fields;
      uint32_t count, id;
    } table;
    struct {
      bt_ast_operator operation;
      bt_ast_expression *operand;
    } unary;
    struct {
      bt_ast_operator operation;
      bt_ast_expression *left, *right;
    } binary;
  };
};

static inline bool bt_ast_is_numeral(const bt_ast_expression *expression) {
  return expression->kind == BT_AST_INTEGER || expression->kind == BT_AST_FLOAT;
}
/* Whether it gives any number of values when it ends a list. */
static inline bool bt_ast_is_multiple(const bt_ast_expression *expression) {
  return expression->kind == BT_AST_CALL || expression->kind == BT_AST_METHOD ||
         expression->kind == BT_AST_VARARGS;
}

typedef enum {
  BT_AST_LOCAL,          /* local */
  BT_AST_LOCAL_FUNCTION, /* local, with one variable, which is in scope in its one value */
  BT_AST_ASSIGN,         /* assign; `function a.b() end` is one too */
  BT_AST_EVALUATE,       /* call */
  BT_AST_DO,             /* block */
  BT_AST_IF,             /* choice */
  BT_AST_WHILE,          /* loop: condition */
  BT_AST_REPEAT,         /* loop: condition, which sees the body's locals */
  BT_AST_FOR_RANGE,      /* loop: one variable; values are the start, the limit and perhaps the step */
  BT_AST_FOR_IN,         /* loop: variables, values */
  BT_AST_RETURN,         /* results */
  BT_AST_BREAK,          /* target: the loop that it leaves */
  BT_AST_CONTINUE,       /* target: a `goto`, which ends this loop's turn. It need not be the innermost */
} bt_ast_statement_kind;

typedef struct {
  bt_ast_expression *condition; /* NULL for `else`, which comes last */
  bt_ast_block body;
} bt_ast_branch;

struct bt_ast_statement {
  bt_ast_statement_kind kind;
  bt_position at;
  union {
    struct {
      bt_ast_variables variables;
      bt_ast_expressions values;
    } local;
    struct {
      bt_ast_expressions targets; /* each a VARIABLE or an INDEX */
      bt_ast_expressions values;
    } assign;
    bt_ast_expression *call;
    bt_ast_block block;
    struct {
      bt_ast_branch *branches;
      uint32_t count;
    } choice;
    struct {
      uint32_t id;
      bool broken, continued; /* is the target of some BREAK; of some CONTINUE */
      bt_ast_expression *condition;
      bt_ast_variables variables;
      bt_ast_expressions values;
      bt_ast_block body;
    } loop;
    bt_ast_expressions results;
    const bt_ast_statement *target;
  };
};

static inline bool bt_ast_is_loop(const bt_ast_statement *statement) {
  return statement->kind == BT_AST_WHILE || statement->kind == BT_AST_REPEAT ||
         statement->kind == BT_AST_FOR_RANGE || statement->kind == BT_AST_FOR_IN;
}

/* Whether every path through the block ends in a `return`. */
static inline bool bt_ast_always_returns(bt_ast_block block) {
  const bt_ast_statement *last = block.count ? block.items[block.count - 1] : NULL;
  if (!last || last->kind != BT_AST_IF) return last && last->kind == BT_AST_RETURN;
  for (uint32_t i = 0; i < last->choice.count; i++)
    if (!bt_ast_always_returns(last->choice.branches[i].body)) return false;
  return !last->choice.branches[last->choice.count - 1].condition;
}

typedef struct {
  bt_ast_function **functions; /* by id, so functions[0] is the plan */
  bt_ast_variables variables;  /* by id */
  bt_ast_expressions globals;  /* by global_id, the first use of each global name: a GLOBAL or a VARIABLE */
  uint32_t function_count, table_count, loop_count, expression_count;
  struct bt_arena *arena;
} bt_ast;

/* Parses a plan, which may have a byte-order mark, a shebang, or a code fence with prose round it. Fails with
 * BT_SYNTAX and the line, and then sets *fault if `fault` is not NULL; or with BT_LIMIT, for want of memory.
 */
BT_MUST_CHECK bt_status bt_ast_parse(bt_span source, bt_ast **out, bt_position *fault);
void bt_ast_free(bt_ast *ast); /* Accepts NULL. */
static inline void bt_ast_free_at(bt_ast **ast) { bt_ast_free(*ast); }
#endif
