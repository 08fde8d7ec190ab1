/* A compiled plan: register instructions, and what each labelled region could write.
 *
 * Three things keep the control label sound. A *test* joins its operands' labels into the control label and
 * raises what its region could write in the heap. A *leave*, at the one point where the region's paths meet
 * again, selects the locals that the region could assign and puts the control label back. A region that is
 * left by break, goto or return has no leave of its own: it lasts as long as the loop, turn or function does.
 */
#ifndef BT_INTERPRETER_CORE_BYTECODE_H
#define BT_INTERPRETER_CORE_BYTECODE_H

#include "interpreter/core/value.h"
#include "interpreter/syntax/ast.h"

/* Registers in one function. An instruction names one by its offset in bytes, in 16 bits. */
#define BT_MAX_REGISTERS 4000
/* For a count of arguments or results: as many as the last call or `...` gave. */
#define BT_OPEN UINT16_MAX

/* A, B and C are registers unless said otherwise, and K is the constant. Register 0 holds the running
 * closure. Every test first saves the control label in C's label; one that need not save it names register 0.
 */
#define BT_OPERATIONS(OPERATION)                                                                             \
  OPERATION(MOVE)        /* A = B */                                                                         \
  OPERATION(CONSTANT)    /* A = K */                                                                         \
  OPERATION(GET_STATIC)  /* A = the cell K */                                                                \
  OPERATION(SET_STATIC)  /* the cell K = A */                                                                \
  OPERATION(NEW_STATIC)  /* the cell K begins, as A */                                                       \
  OPERATION(GET_CAPTURE) /* A = capture number b */                                                          \
  OPERATION(GET_SHARED)  /* A = the cell that is capture number b */                                         \
  OPERATION(SET_SHARED)                                                                                      \
  OPERATION(GET_CELL) /* A = the cell in B */                                                                \
  OPERATION(SET_CELL)                                                                                        \
  OPERATION(NEW_CELL)   /* A = a cell that holds A */                                                        \
  OPERATION(CLOSURE)    /* A = a closure of `prototype` */                                                   \
  OPERATION(GET_FIELD)  /* A = B[K]; c remembers where K was last found */                                   \
  OPERATION(GET_INDEX)  /* A = B[C] */                                                                       \
  OPERATION(GET_ITEM)   /* A = B[K], an integer */                                                           \
  OPERATION(SET_FIELD)  /* A[K] = B */                                                                       \
  OPERATION(SET_INDEX)  /* A[C] = B */                                                                       \
  OPERATION(METHOD)     /* A = B[K], and the next register = B */                                            \
  OPERATION(RECORD)     /* A = a table of `layout`, from the c registers at B */                             \
  OPERATION(LIST)       /* A = a table of the c registers at B */                                            \
  OPERATION(FILL)       /* A[C] = B, in a constructor that has had K - 1 positional items */                 \
  OPERATION(FILL_ITEMS) /* A[K], A[K + 1]... = the c registers at B */                                       \
  OPERATION(ADD)        /* A = B + C; the next of each pair has K in place of C */                           \
  OPERATION(ADD_K)                                                                                           \
  OPERATION(SUBTRACT)                                                                                        \
  OPERATION(SUBTRACT_K)                                                                                      \
  OPERATION(MULTIPLY)                                                                                        \
  OPERATION(MULTIPLY_K)                                                                                      \
  OPERATION(DIVIDE)                                                                                          \
  OPERATION(DIVIDE_K)                                                                                        \
  OPERATION(MODULO)                                                                                          \
  OPERATION(MODULO_K)                                                                                        \
  OPERATION(FLOOR_DIVIDE)                                                                                    \
  OPERATION(FLOOR_DIVIDE_K)                                                                                  \
  OPERATION(BIT_AND)                                                                                         \
  OPERATION(BIT_AND_K)                                                                                       \
  OPERATION(BIT_OR)                                                                                          \
  OPERATION(BIT_OR_K)                                                                                        \
  OPERATION(BIT_XOR)                                                                                         \
  OPERATION(BIT_XOR_K)                                                                                       \
  OPERATION(SHIFT_LEFT)                                                                                      \
  OPERATION(SHIFT_LEFT_K)                                                                                    \
  OPERATION(SHIFT_RIGHT)                                                                                     \
  OPERATION(SHIFT_RIGHT_K)                                                                                   \
  OPERATION(POWER)                                                                                           \
  OPERATION(POWER_K)                                                                                         \
  OPERATION(MODULO_MASK) /* A = B % K, a power of two */                                                     \
  OPERATION(NEGATE)      /* A = -B */                                                                        \
  OPERATION(BIT_NOT)                                                                                         \
  OPERATION(NOT)                                                                                             \
  OPERATION(LENGTH)                                                                                          \
  OPERATION(CONCAT)   /* A = the c registers at B, joined */                                                 \
  OPERATION(IS_EQUAL) /* A = ((B == C) == the sense) */                                                      \
  OPERATION(IS_LESS)                                                                                         \
  OPERATION(IS_LESS_EQUAL)                                                                                   \
  OPERATION(SKIP)       /* jumps if A's truth is the sense, over code that neither computes nor writes */    \
  OPERATION(SELECT)     /* A = B, selected by A */                                                           \
  OPERATION(SELECT_K)   /* A = B if its truth is the sense, and otherwise K, selected by B */                \
  OPERATION(TEST)       /* jumps if A's truth is the sense */                                                \
  OPERATION(TEST_EQUAL) /* jumps if (A == B) is the sense */                                                 \
  OPERATION(TEST_EQUAL_K)                                                                                    \
  OPERATION(TEST_LESS)                                                                                       \
  OPERATION(TEST_LESS_K)                                                                                     \
  OPERATION(TEST_LESS_EQUAL)                                                                                 \
  OPERATION(TEST_LESS_EQUAL_K)                                                                               \
  OPERATION(TEST_GREATER_K)                                                                                  \
  OPERATION(TEST_GREATER_EQUAL_K)                                                                            \
  OPERATION(SAVE)         /* saves the control label in C */                                                 \
  OPERATION(STEADY_START) /* the same; then takes the label that the whole plan runs under */                \
  OPERATION(STEADY_END)   /* takes the control label from C */                                               \
  OPERATION(PACE)         /* labels A as a literal that the control label selects */                         \
  OPERATION(RAISE)        /* selects the `locals` by the control label */                                    \
  OPERATION(LEAVE)        /* the same; then takes the control label from C, and jumps */                     \
  OPERATION(JUMP)                                                                                            \
  OPERATION(LOOP)        /* pays b steps and jumps back */                                                   \
  OPERATION(RANGE_START) /* a test: A holds the start, limit and step, and then the variable */              \
  OPERATION(RANGE_NEXT)  /* pays b steps, and jumps back unless the range has ended */                       \
  OPERATION(                                                                                                 \
      RANGE_TURN) /* starts a turn of the range at A, which counts the list B; or with LAST ends them */     \
  OPERATION(EACH_START) /* A holds the function, state, key and position, and then the variables */          \
  OPERATION(EACH_NEXT)  /* a test for ipairs and pairs; anything else goes on to the next two */             \
  OPERATION(EACH_CALL)  /* calls the iterator for c results */                                               \
  OPERATION(EACH_TEST)  /* a test of its first result */                                                     \
  OPERATION(CALL)       /* c results at A = A(the b registers after it) */                                   \
  OPERATION(TAIL_CALL)                                                                                       \
  OPERATION(RETURN_ONE) /* gives A */                                                                        \
  OPERATION(RETURN)     /* gives the b registers at A */                                                     \
  OPERATION(VARARGS)    /* c registers at A = ... */                                                         \
  OPERATION(RESUME)     /* goes back to the native that called back or made a request */                     \
  OPERATION(FINISH)

#define BT_OPERATION_ENUMERATOR(name) BT_OP_##name,
typedef enum { BT_OPERATIONS(BT_OPERATION_ENUMERATOR) } bt_operation;

enum {
  BT_FLAG_SENSE = 1,
  BT_FLAG_PRESENT = 2,    /* the value stored, or a call's last argument, is nil in no run */
  BT_FLAG_APPENDS = 4,    /* t[#t + 1] = value */
  BT_FLAG_SELECTS = 8,    /* a return from inside a region */
  BT_FLAG_EAGER = 16,     /* a test that raises its targets even when the control label already covers it */
  BT_FLAG_BREAKS = 32,    /* a loop in which one turn has a say in whether the next runs */
  BT_FLAG_LAST = 64,      /* the FILL_ITEMS that ends a constructor, or the RANGE_TURN that ends a loop */
  BT_FLAG_CONSTANT = 128, /* SET_INDEX stores K */
  /* These share the bits of flags that their instructions do not take. */
  BT_FLAG_EMPTINESS = 1, /* a LENGTH that is only compared with nothing */
  BT_FLAG_ANNOTATES = 2, /* an EACH_NEXT whose turns each change their own element, and no other */
};

/* The registers of a generic `for`, as offsets from its first. */
enum {
  BT_EACH_FUNCTION = 0,
  BT_EACH_STATE = 1,
  BT_EACH_KEY = 2,
  BT_EACH_POSITION = 3,
  BT_EACH_VARIABLES = 4
};

typedef struct bt_layout bt_layout;
typedef struct bt_prototype bt_prototype;

typedef struct bt_instruction {
  uint8_t operation, flags;
  uint16_t a, b, c;
  union {
    int32_t jump;  /* in bytes, from this instruction */
    uint32_t site; /* of what it makes */
  };
  union {
    uint32_t region;     /* 0 for one that writes nothing */
    uint32_t may_be_nil; /* a bit for each value of a constructor */
  };
  union {
    bt_value constant;
    const bt_prototype *prototype;
    struct {
      const bt_layout *layout;
      uint32_t room; /* for fields: its own, and those that the plan adds later */
    };
    struct {
      const uint16_t *locals;
      uint16_t local_count, variable_count;
    };
  };
} bt_instruction;

/* Where a value is, for a running function. */
typedef struct {
  enum { BT_IN_REGISTER, BT_IN_CAPTURE, BT_IN_STATIC, BT_IN_CALL } kind;
  uint32_t index; /* in a call, 0 is the function and 1 its first argument */
  bt_cell *cell;
} bt_location;

typedef struct {
  bt_location from;
  uint32_t variable;
} bt_captured_variable;

struct bt_prototype {
  bt_instruction *code;
  uint32_t start, cost;
  uint16_t parameter_count, capture_count;
  bool variadic;
  bt_captured_variable *captures;
  size_t frame_size;
};

/* A way to change an object. */
typedef struct {
  enum {
    BT_CHANGE_FIELD,  /* the one field `key` */
    BT_CHANGE_APPEND, /* a new last element */
    BT_CHANGE_ORDER,  /* any value, but not the shape */
    BT_CHANGE_ANY,
    BT_CHANGE_VARIABLE, /* a cell's value, or an iterator's position */
  } kind;
  bool removes; /* the field may become nil */
  bt_value key;
} bt_change;

/* One change to every object made at one site. Raising it takes constant time: each object catches up when it
 * is next touched, and one made later has nothing to catch up on. */
typedef struct bt_channel {
  struct bt_channel *next; /* of the same site */
  bt_change change;
  uint32_t site, listing;
  uint64_t bit; /* its place in the site's `settled_channels`, or 0 */
  /* Oldest first. Each has the join of every raise from the one before it until now. */
  struct bt_raise {
    uint64_t time;
    bt_label label;
  } * raises, first_raises[2];
  uint32_t raise_count, raise_capacity;
} bt_channel;

typedef struct {
  bt_channel **items;
  uint32_t count;
} bt_channels;

#define BT_MAX_PATH 4 /* steps; what is further from a variable is raised by its site */

/* One object, found when its region starts by a path that the region cannot alter. */
typedef struct {
  bt_location root;
  uint32_t step_count;
  struct {
    bt_value key;      /* of a table; nil for a closure's capture */
    uint32_t variable; /* which capture */
  } steps[BT_MAX_PATH];
  bool is_cell; /* the last variable itself, and not what it holds */
  bt_change change;
  bt_channels candidates; /* all that the path could lead to in any run */
} bt_target;

typedef struct {
  bt_target *targets;
  uint32_t target_count;
  bt_channels channels;   /* what has no such path */
  bt_channels candidates; /* those, and the candidates of every target */
} bt_region;

/* What an instruction was compiled from, for its errors. */
typedef struct {
  int line;
  bool repeats; /* is in a loop, or in a function that calls itself */
  const bt_ast_expression *expression;
} bt_source_place;

typedef struct {
  bt_ast *ast; /* its arena holds the rest, except for `code` and `places` */
  bt_instruction *code;
  bt_source_place *places;
  size_t length;
  bt_prototype *prototypes;
  bt_region *regions;
  uint32_t region_count;
  bt_channels channels;
  size_t largest_frame;
} bt_program;
#endif
