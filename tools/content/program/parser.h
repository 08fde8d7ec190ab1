/* What the parsers share. Each is a program that reads one document, and prints its text or one line on why
 * it cannot. It runs in the jail and ends with the document, so it frees nothing that is not large. */
#ifndef BT_TOOLS_CONTENT_PROGRAM_PARSER_H
#define BT_TOOLS_CONTENT_PROGRAM_PARSER_H

#include "base/buffer.h"

_Noreturn void parser_fail(const char *format, ...) BT_PRINTF(1, 2);
/* Tells the host that the text may mislead. `words` follow the document's name, and quote nothing of it. */
void parser_warn(const char *words);
/* Gives `pointer` back, or fails for lack of memory if it is NULL. */
void *parser_need(void *pointer);
/* All of the standard input, followed by a NUL. */
bt_span parser_input(void);
/* Prints the buffer, and empties it. */
void parser_print(bt_buffer *text);
#endif
