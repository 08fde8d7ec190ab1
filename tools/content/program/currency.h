/* The currency that a workbook's number format shows. */
#ifndef BT_TOOLS_CONTENT_PROGRAM_CURRENCY_H
#define BT_TOOLS_CONTENT_PROGRAM_CURRENCY_H

#include "base/buffer.h"

/* As it is shown, or NULL if the format has none. It lasts as long as the program. */
const char *currency_of_code(const char *code);
/* A sign that several currencies share, with the locale that tells them apart, as in [$$-1009] for Canada's
 * dollar. NULL if the format has none. It lasts as long as the program. */
const char *currency_with_country(const char *code);
/* Appends a sum such as -€3 or CHF 12.5. */
void currency_write_sum(bt_buffer *out, const char *currency, const char *number);
#endif
