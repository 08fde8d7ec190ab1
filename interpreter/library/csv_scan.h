/* Reads the cells of CSV text, as RFC 4180 has it and as spreadsheets really write it, and finds its layout.
 *
 * libcsv would cover only bt_csv_next, and copies each cell into a callback. Finding the layout reads the
 * same lines under several separators, and needs to know which cells are quoted or malformed. */
#ifndef BT_INTERPRETER_LIBRARY_CSV_SCAN_H
#define BT_INTERPRETER_LIBRARY_CSV_SCAN_H

#include "base/buffer.h"

#define BT_CSV_ONE_COLUMN '\n' /* as a separator */

typedef struct {
  bt_span rest;
  char separator;
  size_t line; /* where `rest` starts, from 1 */
  bool spaced; /* spaces after a separator belong to it, as in "a, b, c" */
} bt_csv_scanner;

typedef struct {
  bt_span text; /* without its quotes, but with any quote inside still doubled if it is `quoted` */
  bool quoted;
  bool ends_row;
  bool malformed; /* its quote is never closed, or text follows the closing one */
} bt_csv_cell;

bt_csv_cell bt_csv_next(bt_csv_scanner *scanner);
/* `text` without the white space round it. */
bt_span bt_csv_trim(bt_span text);

/* A scanner at the header of `text`. A `separator` or `header_line` of 0 is detected. */
bt_csv_scanner bt_csv_find_header(bt_span text, char separator, size_t header_line);
#endif
