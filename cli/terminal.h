/* Printing for a person. Whatever may hold data goes through these, so that it cannot move the cursor, hide
 * text, reorder it or pass for a line of ours. */
#ifndef BT_CLI_TERMINAL_H
#define BT_CLI_TERMINAL_H

#include "base/json.h"
#include <stdio.h>

/* Prints one line. Any line break or unseen character in it is made visible. */
void cli_line(FILE *stream, const char *format, ...) BT_PRINTF(2, 3);
/* Prints text of many lines, each behind `margin`. */
void cli_block(FILE *stream, const char *margin, bt_span text);
/* Prints JSON and a line break. */
void cli_json(FILE *stream, const json_t *value);
/* Prints what a plan printed: as it is to a file or pipe, and escaped on a terminal. */
void cli_output(bt_span text);
/* Prints a message of many lines after "bactrian: ". */
void cli_complain(const char *format, ...) BT_PRINTF(1, 2);

/* Whether a person is there to answer. */
bool cli_is_interactive(void);
/* Prints `prompt`, and reads one line without its ending. False at the end of input. */
bool cli_read_line(const char *prompt, bt_buffer *out);

#endif
