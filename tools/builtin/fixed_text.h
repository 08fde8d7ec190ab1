/* Finds some text that every match of a regular expression holds, since looking for that is much faster.
 *
 * PCRE2 tells only of one first and one last byte that a match must have. */
#ifndef BT_TOOLS_BUILTIN_FIXED_TEXT_H
#define BT_TOOLS_BUILTIN_FIXED_TEXT_H

#include "base/buffer.h"

/* `pattern` is valid PCRE. `out` starts empty, and stays so if there is no such text or it cannot be told.
 * Every match also holds *digits digits in a row. */
BT_MUST_CHECK bt_status bt_fixed_text_of(bt_span pattern, bt_buffer *out, size_t *digits);
#endif
