/* One conversion of string.format, such as %5.2f: reading it, and writing a number with it.
 *
 * A format may be an outsider's text, so printf never reads one: it gets only a conversion that was checked
 * here. */
#ifndef BT_INTERPRETER_LIBRARY_CONVERSION_H
#define BT_INTERPRETER_LIBRARY_CONVERSION_H

#include "interpreter/core/number.h"

#define BT_CONVERSION_MAX_MODIFIERS 20 /* bytes between the % and the letter */
#define BT_CONVERTED_SIZE 420          /* holds the largest float with %99.99f */

typedef struct {
  char letter;
  bool left, zeros;     /* the flags - and 0 */
  bool unusual;         /* one of the flags +, space and # */
  int width, precision; /* 0 and -1 when absent */
  bt_span modifiers;
} bt_conversion;

/* Reads the conversion that starts *format, which is the text after a %, and steps past it. */
BT_MUST_CHECK bt_status bt_conversion_read(bt_span *format, bt_conversion *out);

/* These return the length written. */
size_t bt_convert_integer(const bt_conversion *conversion, int64_t integer, char out[BT_CONVERTED_SIZE]);
size_t bt_convert_float(const bt_conversion *conversion, double real, char out[BT_CONVERTED_SIZE]);
#endif
