/* Lua's arithmetic on two integers, which wraps round. */
#ifndef BT_INTERPRETER_MACHINE_OPERATORS_H
#define BT_INTERPRETER_MACHINE_OPERATORS_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t bt_add(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }
static inline int64_t bt_subtract(int64_t a, int64_t b) { return (int64_t)((uint64_t)a - (uint64_t)b); }
static inline int64_t bt_multiply(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }

static inline bool bt_both_fit_32_bits(int64_t a, int64_t b) {
  return ((uint64_t)a | (uint64_t)b) <= UINT32_MAX;
}

/* In these two, `b` is not 0. A division of 32 bits is much the quicker. */
static inline int64_t bt_modulo(int64_t a, int64_t b) {
  if (bt_both_fit_32_bits(a, b)) return (uint32_t)a % (uint32_t)b;
  int64_t remainder = b == -1 ? 0 : a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}
static inline int64_t bt_floor_divide(int64_t a, int64_t b) {
  if (bt_both_fit_32_bits(a, b)) return (uint32_t)a / (uint32_t)b;
  if (b == -1) return bt_subtract(0, a);
  bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return rounded_up ? a / b - 1 : a / b;
}

static inline int64_t bt_shift_left(int64_t a, int64_t by) {
  if (by <= -64 || by >= 64) return 0;
  return (int64_t)(by >= 0 ? (uint64_t)a << by : (uint64_t)a >> -by);
}
static inline int64_t bt_shift_right(int64_t a, int64_t by) { return bt_shift_left(a, bt_subtract(0, by)); }
static inline int64_t bt_bit_and(int64_t a, int64_t b) { return a & b; }
static inline int64_t bt_bit_or(int64_t a, int64_t b) { return a | b; }
static inline int64_t bt_bit_xor(int64_t a, int64_t b) { return a ^ b; }
#endif
