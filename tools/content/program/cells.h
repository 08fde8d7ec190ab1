/* Prints a workbook's sheets as CSV. Empty rows, and empty cells at the end of a row, are left out. */
#ifndef BT_TOOLS_CONTENT_PROGRAM_CELLS_H
#define BT_TOOLS_CONTENT_PROGRAM_CELLS_H

#include "base/buffer.h"

/* Starts a sheet, and says whether to print it. `wanted` is the one sheet that was asked for, or NULL. A
 * sheet has a heading only where several are printed. */
bool cells_start_sheet(const char *name, bool hidden, size_t sheet_count, const char *wanted);
/* Columns count from 0, and come in order. */
void cells_add(size_t column, const char *text);
/* With the 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3. */
#define CELLS_NUMBER "%.15g"
void cells_add_number(size_t column, double number);
void cells_end_row(void);
/* Fails if the wanted sheet was not among them. */
void cells_finish(const char *wanted);
#endif
