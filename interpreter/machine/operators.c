/* Operators in all their cases: mixed numbers, strings that read as numbers, and errors. */
#include "interpreter/machine/operators.h"
#include "interpreter/core/number.h"
#include "interpreter/machine/vm.h"
#include <math.h>

static double float_of(bt_value number) {
  return number.type == BT_INTEGER ? (double)number.as.integer : number.as.number;
}

/* The operation that does the same with a register for its second operand. */
static bt_operation plain_operation(bt_operation operation) {
  switch (operation) {
  case BT_OP_ADD_K: return BT_OP_ADD;
  case BT_OP_SUBTRACT_K: return BT_OP_SUBTRACT;
  case BT_OP_MULTIPLY_K: return BT_OP_MULTIPLY;
  case BT_OP_DIVIDE_K: return BT_OP_DIVIDE;
  case BT_OP_MODULO_K: return BT_OP_MODULO;
  case BT_OP_FLOOR_DIVIDE_K: return BT_OP_FLOOR_DIVIDE;
  case BT_OP_BIT_AND_K: return BT_OP_BIT_AND;
  case BT_OP_BIT_OR_K: return BT_OP_BIT_OR;
  case BT_OP_BIT_XOR_K: return BT_OP_BIT_XOR;
  case BT_OP_SHIFT_LEFT_K: return BT_OP_SHIFT_LEFT;
  case BT_OP_SHIFT_RIGHT_K: return BT_OP_SHIFT_RIGHT;
  case BT_OP_POWER_K: return BT_OP_POWER;
  case BT_OP_MODULO_MASK: return BT_OP_MODULO;
  default: return operation;
  }
}

static bool is_bitwise(bt_operation plain) {
  return plain == BT_OP_BIT_AND || plain == BT_OP_BIT_OR || plain == BT_OP_BIT_XOR ||
         plain == BT_OP_BIT_NOT || plain == BT_OP_SHIFT_LEFT || plain == BT_OP_SHIFT_RIGHT;
}

static bt_status on_bits(bt_operation operation, const bt_value numbers[2], bt_value *out) {
  int64_t whole[2];
  for (int i = 0; i < 2; i++) {
    whole[i] = numbers[i].as.integer;
    if (numbers[i].type == BT_FLOAT && !bt_float_is_integer(numbers[i].as.number, &whole[i]))
      return bt_fail(BT_RUNTIME, "number has no integer representation");
  }
  out->type = BT_INTEGER;
  switch (operation) {
  case BT_OP_BIT_AND: out->as.integer = whole[0] & whole[1]; break;
  case BT_OP_BIT_OR: out->as.integer = whole[0] | whole[1]; break;
  case BT_OP_BIT_XOR: out->as.integer = whole[0] ^ whole[1]; break;
  case BT_OP_SHIFT_LEFT: out->as.integer = bt_shift_left(whole[0], whole[1]); break;
  case BT_OP_SHIFT_RIGHT: out->as.integer = bt_shift_right(whole[0], whole[1]); break;
  default: out->as.integer = ~whole[0];
  }
  return BT_OK;
}

static bt_status on_integers(bt_operation operation, int64_t a, int64_t b, bt_value *out) {
  if (b == 0 && operation == BT_OP_MODULO) return bt_fail(BT_RUNTIME, "attempt to perform 'n%%0'");
  if (b == 0 && operation == BT_OP_FLOOR_DIVIDE) return bt_fail(BT_RUNTIME, "attempt to divide by zero");
  out->type = BT_INTEGER;
  switch (operation) {
  case BT_OP_ADD: out->as.integer = bt_add(a, b); break;
  case BT_OP_SUBTRACT: out->as.integer = bt_subtract(a, b); break;
  case BT_OP_MULTIPLY: out->as.integer = bt_multiply(a, b); break;
  case BT_OP_MODULO: out->as.integer = bt_modulo(a, b); break;
  case BT_OP_FLOOR_DIVIDE: out->as.integer = bt_floor_divide(a, b); break;
  default: out->as.integer = bt_subtract(0, a);
  }
  return BT_OK;
}

static double on_floats(bt_operation operation, double a, double b) {
  switch (operation) {
  case BT_OP_ADD: return a + b;
  case BT_OP_SUBTRACT: return a - b;
  case BT_OP_MULTIPLY: return a * b;
  case BT_OP_DIVIDE: return a / b;
  case BT_OP_MODULO: return bt_float_modulo(a, b);
  case BT_OP_FLOOR_DIVIDE: return floor(a / b);
  case BT_OP_POWER: return b == 2 ? a * a : pow(a, b);
  default: return -a;
  }
}

bt_status bt_arithmetic(bt_vm *vm, const bt_instruction *at, const bt_value *left, const bt_value *right,
                        bt_value *out) {
  bt_operation operation = plain_operation(at->operation);
  bool bitwise = is_bitwise(operation);
  bt_value numbers[2];
  for (unsigned i = 0; i < 2; i++) {
    bt_value_copy(&numbers[i], i ? right : left);
    if (bt_is_number(numbers[i])) continue;
    if (numbers[i].type == BT_STRING)
      BT_TRY(bt_vm_charge(vm, numbers[i].as.string->length / BT_BYTES_PER_STEP));
    if (bitwise || !bt_value_to_number(numbers[i], &numbers[i]))
      return bt_type_fault(vm, at, bitwise ? "perform bitwise operation on" : "perform arithmetic on",
                           numbers[i], i);
  }
  if (bitwise) return on_bits(operation, numbers, out);
  if (numbers[0].type == BT_INTEGER && numbers[1].type == BT_INTEGER && operation != BT_OP_DIVIDE &&
      operation != BT_OP_POWER)
    return on_integers(operation, numbers[0].as.integer, numbers[1].as.integer, out);
  out->as.number = on_floats(operation, float_of(numbers[0]), float_of(numbers[1]));
  out->type = BT_FLOAT;
  return BT_OK;
}

/* Most results are short, and are put together once, on the stack. */
#define QUICK_LENGTH 256

static bt_span text_of(const bt_value *part, char room[BT_NUMERAL_SIZE]) {
  if (part->type == BT_STRING) return bt_string_span(part->as.string);
  return (bt_span){room, part->type == BT_INTEGER ? bt_integer_text(part->as.integer, room)
                                                  : bt_float_text(part->as.number, room)};
}

bt_status bt_concatenate(bt_vm *vm, const bt_instruction *at, const bt_value *parts, bt_string **out) {
  char quick[QUICK_LENGTH], room[BT_NUMERAL_SIZE];
  size_t length = 0;
  for (unsigned i = 0; i < at->c; i++) {
    if (parts[i].type != BT_STRING && !bt_is_number(parts[i]))
      return bt_type_fault(vm, at, "concatenate", parts[i], i);
    bt_span text = text_of(&parts[i], room);
    if (length + text.length <= sizeof quick) memmove(quick + length, text.bytes, text.length);
    length += text.length;
  }
  if (length <= sizeof quick) return bt_string_new(vm, (bt_span){quick, length}, out);
  bt_string *start = parts[0].type == BT_STRING ? parts[0].as.string : NULL;
  BT_TRY(start ? bt_string_extend(vm, start, length, out) : bt_string_new_long(vm, length, out));
  char *end = (*out)->bytes + (start ? start->length : 0);
  for (unsigned i = start ? 1 : 0; i < at->c; i++) {
    bt_span text = text_of(&parts[i], room);
    end = mempcpy(end, text.bytes, text.length);
  }
  return BT_OK;
}

/* The last integer that a range with this limit may reach. False if there is none. */
static bool whole_limit(bt_value limit, bool rising, int64_t *out) {
  *out = limit.as.integer;
  if (limit.type == BT_INTEGER) return true;
  double number = limit.as.number;
  if (bt_float_is_integer(rising ? floor(number) : ceil(number), out)) return true;
  *out = rising ? INT64_MAX : INT64_MIN;
  return rising == (number > 0);
}

bt_status bt_range_prepare(bt_value range[3], bool *empty) {
  static const char *const names[] = {"initial value", "limit", "step"};
  bt_value start, limit, step, *numbers[] = {&start, &limit, &step};
  for (int i = 2; i >= 0; i--)
    if (!bt_value_to_number(range[i], numbers[i]))
      return bt_fail(BT_RUNTIME, "bad 'for' %s (number expected, got %s)", names[i],
                     bt_value_type_name(range[i]));
  if (float_of(step) == 0) return bt_fail(BT_RUNTIME, "'for' step is zero");
  bool rising = float_of(step) > 0;
  if (range[0].type != BT_INTEGER || range[2].type != BT_INTEGER) {
    for (int i = 0; i < 3; i++) range[i] = bt_float(float_of(*numbers[i]), BT_LITERAL);
    *empty = rising ? range[1].as.number < range[0].as.number : range[0].as.number < range[1].as.number;
    return BT_OK;
  }
  int64_t first = start.as.integer, last;
  *empty = !whole_limit(limit, rising, &last) || (rising ? first > last : first < last);
  uint64_t distance = (uint64_t)(rising ? bt_subtract(last, first) : bt_subtract(first, last));
  uint64_t stride = (uint64_t)(rising ? step.as.integer : bt_subtract(0, step.as.integer));
  range[1] = bt_integer((int64_t)(stride == 1 ? distance : distance / stride), BT_LITERAL);
  return BT_OK;
}
