/* The values of a running plan.
 *
 * A value is 16 bytes: what it is, and its label. The label belongs to the value and not to the object that
 * it points to, so one string can be held as a literal here and as a secret there. The label of a table or
 * function says who had a say in *which* one this is.
 *
 * Invariant: a value's label, joined with the control label under which it is held, covers everything that
 * the value depends on. So a literal inside a secret branch stays a literal until it leaves the branch. */
#ifndef BT_INTERPRETER_CORE_VALUE_H
#define BT_INTERPRETER_CORE_VALUE_H

#include "interpreter/core/number.h"
#include "interpreter/interpreter.h"

/* Bytes in one string: its length is kept in 32 bits. The memory limit is usually met first. */
#define BT_STRING_MAX ((size_t)INT32_MAX)
/* Strings up to this length are interned, so that equal ones are the same object. */
#define BT_STRING_SHORT 40

typedef enum {
  BT_NIL,
  BT_FALSE,
  BT_TRUE,
  BT_INTEGER,
  BT_FLOAT,
  BT_NATIVE, /* a library function or a tool */
  BT_STRING,
  BT_TABLE,
  BT_CLOSURE,
  BT_ITERATOR, /* a library function with state of its own, such as gmatch gives */
  BT_CELL,     /* a variable that closures share; never seen by a plan */
} bt_value_type;

/* The start of every collected object. */
typedef struct {
  uint8_t type; /* a bt_value_type; BT_NIL once freed */
  bool marked;
} bt_object;

/* A string's bytes never change, and need not be followed by a NUL.
 *
 * A long string that `..` extends again and again lies at the start of a *store*, a larger string that no
 * plan sees. The next `..` writes after it, so each version is the start of the next and nothing is copied.
 */
typedef struct bt_string {
  bt_object object;
  bool hashed;  /* a long string is hashed when it is first a key */
  bool growing; /* `..` made it, and has not yet extended it */
  uint32_t hash;
  union {
    struct bt_string *next;  /* of a short string: among the interned */
    struct bt_string *store; /* of one whose bytes are not in its own room */
  };
  char *bytes;
  uint32_t length;
  char room[];
} bt_string;

typedef struct bt_table bt_table;
typedef struct bt_closure bt_closure;
typedef struct bt_native bt_native;
typedef struct bt_state bt_state;
typedef struct bt_cell bt_cell;

/* A place in a traversal: how many fields and how many items it has passed. */
typedef struct {
  uint32_t fields, items;
} bt_cursor_in_table;

typedef union {
  int64_t integer;
  double number;
  const bt_native *native;
  bt_object *object;
  bt_string *string;
  bt_table *table;
  bt_closure *closure;
  bt_state *state;
  bt_cell *cell;
  bt_cursor_in_table cursor; /* in a loop's own register */
} bt_payload;

typedef struct {
  bt_payload as;
  bt_label label;
  uint8_t type;     /* a bt_value_type */
  uint8_t key_type; /* a dictionary's entry keeps these two here, in what would be padding */
  uint16_t key_trust;
} bt_value;

static inline bt_value bt_nil(bt_label label) { return (bt_value){.label = label, .type = BT_NIL}; }
static inline bt_value bt_boolean(bool truth, bt_label label) {
  return (bt_value){.label = label, .type = truth ? BT_TRUE : BT_FALSE};
}
static inline bt_value bt_integer(int64_t integer, bt_label label) {
  return (bt_value){.as.integer = integer, .label = label, .type = BT_INTEGER};
}
static inline bt_value bt_float(double number, bt_label label) {
  return (bt_value){.as.number = number, .label = label, .type = BT_FLOAT};
}
static inline bt_value bt_string_value(bt_string *string, bt_label label) {
  return (bt_value){.as.string = string, .label = label, .type = BT_STRING};
}
static inline bt_value bt_table_value(bt_table *table, bt_label label) {
  return (bt_value){.as.table = table, .label = label, .type = BT_TABLE};
}
static inline bt_value bt_native_value(const bt_native *native, bt_label label) {
  return (bt_value){.as.native = native, .label = label, .type = BT_NATIVE};
}
static inline bt_value bt_iterator_value(bt_state *state, bt_label label) {
  return (bt_value){.as.state = state, .label = label, .type = BT_ITERATOR};
}

/* Field by field: a wide load just after the narrow stores that made a value would stall the processor. */
static inline void bt_value_store(bt_value *to, const bt_value *from, bt_label label) {
  to->as = from->as;
  to->type = from->type;
  to->label = label;
}
static inline void bt_value_copy(bt_value *to, const bt_value *from) {
  bt_value_store(to, from, from->label);
}

/* Whether the type alone says which value it is. */
static inline bool bt_has_no_payload(uint8_t type) {
  return type == BT_NIL || type == BT_FALSE || type == BT_TRUE;
}
/* Whether the payload points to a bt_object. */
static inline bool bt_is_collected(uint8_t type) {
  return type == BT_STRING || type == BT_TABLE || type == BT_CLOSURE || type == BT_ITERATOR ||
         type == BT_CELL;
}
static inline bool bt_is_true(bt_value value) { return value.type != BT_NIL && value.type != BT_FALSE; }
static inline bool bt_is_number(bt_value value) { return value.type == BT_INTEGER || value.type == BT_FLOAT; }
/* json.null is kept as a native, so that it is one value that never changes. Plans see it as userdata. */
extern const bt_native bt_json_null;
static inline bool bt_is_null(bt_value value) {
  return value.type == BT_NATIVE && value.as.native == &bt_json_null;
}
static inline bool bt_is_function(bt_value value) {
  return value.type == BT_CLOSURE || value.type == BT_NATIVE || value.type == BT_ITERATOR;
}
static inline bt_span bt_string_span(const bt_string *string) {
  return (bt_span){string->bytes, string->length};
}

/* What follows knows nothing of labels, except that a converted value keeps its own. */

const char *bt_value_type_name(bt_value value); /* as `type` gives it */
bool bt_values_equal(bt_value a, bt_value b);
/* a < b, or a <= b. Fails unless both are numbers or both are strings. Charges for long strings. */
BT_MUST_CHECK bt_status bt_values_less(bt_vm *vm, bt_value a, bt_value b, bool or_equal, bool *out);

/* Reads a numeral as `tonumber` does, whatever the locale. */
bool bt_number_parse(bt_span text, bt_value *out);
/* A number as it is, or a string that reads as one. */
bool bt_value_to_number(bt_value value, bt_value *out);
/* Writes a number as `tostring` does, with a NUL, and gives the length. */
#define BT_NUMBER_TEXT_SIZE 48
size_t bt_number_text(bt_value number, char out[BT_NUMBER_TEXT_SIZE]);
/* Lua's % on floats. */
double bt_float_modulo(double a, double b);

/* Copies `text`, and charges for its length. */
BT_MUST_CHECK bt_status bt_string_new(bt_vm *vm, bt_span text, bt_string **out);
/* A string of more than BT_STRING_SHORT bytes, for the caller to fill in. Charges for its length. */
BT_MUST_CHECK bt_status bt_string_new_long(bt_vm *vm, size_t length, bt_string **out);
/* The same, where it begins with `start`. The caller fills in the rest. */
BT_MUST_CHECK bt_status bt_string_extend(bt_vm *vm, bt_string *start, size_t length, bt_string **out);
#endif
