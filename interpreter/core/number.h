/* Numbers to and from text, by Lua's rules and whatever the locale.
 *
 * strtod and snprintf do the hard cases. Integers and short decimals, which plans convert in bulk, are done
 * here. */
#ifndef BT_INTERPRETER_CORE_NUMBER_H
#define BT_INTERPRETER_CORE_NUMBER_H

#include "base/buffer.h"
#include <stdint.h>

#define BT_NUMERAL_SIZE 32 /* holds any integer, and any float to 14 digits */

typedef struct {
  enum { BT_NOT_A_NUMBER, BT_WHOLE_NUMBER, BT_FLOAT_NUMBER } kind;
  union {
    int64_t integer;
    double real;
  };
} bt_numeral;

/* As tonumber(text): decimal or hexadecimal, with an optional sign and spaces round it. */
bt_numeral bt_numeral_read(bt_span text);
/* As tonumber(text, base), for a base from 2 to 36. */
bt_numeral bt_numeral_read_in_base(bt_span text, int base);

/* As tostring. These return the length, and write no NUL. */
size_t bt_integer_text(int64_t integer, char out[BT_NUMERAL_SIZE]);
size_t bt_float_text(double real, char out[BT_NUMERAL_SIZE]);

/* Whether `real` is exactly an integer that fits. */
static inline bool bt_float_is_integer(double real, int64_t *out) {
  if (!(real >= -0x1p63 && real < 0x1p63)) return false;
  *out = (int64_t)real;
  return (double)*out == real;
}

/* snprintf in the C locale. Returns the length written. */
size_t bt_print_plainly(char *out, size_t size, const char *format, ...) BT_PRINTF(3, 4);
#endif
