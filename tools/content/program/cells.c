#include "tools/content/program/cells.h"

#include "tools/content/program/parser.h"
#include <stdio.h>

static bt_buffer row, names;
static size_t commas, sheets_printed;

bool cells_start_sheet(const char *name, bool hidden, size_t sheet_count, const char *wanted) {
  bt_buffer_format(&names, "%s%s", names.length ? ", " : "", name);
  if (wanted && strcmp(wanted, name) != 0) return false;
  if (!wanted && sheet_count > 1)
    bt_buffer_format(&row, "%s# %s%s\n", sheets_printed ? "\n" : "", name, hidden ? " (hidden)" : "");
  parser_print(&row);
  sheets_printed++;
  return true;
}

void cells_add(size_t column, const char *text) {
  if (!*text) return;
  if (row.length > 0 && column <= commas) parser_fail("the cells of a row are out of order");
  for (; commas < column; commas++) bt_buffer_char(&row, ',');
  if (!strpbrk(text, ",;\t\"\r\n")) return bt_buffer_text(&row, text);
  bt_buffer_char(&row, '"');
  for (; *text; text++) {
    if (*text == '"') bt_buffer_char(&row, '"');
    bt_buffer_char(&row, *text);
  }
  bt_buffer_char(&row, '"');
}

void cells_add_number(size_t column, double number) {
  char text[32];
  (void)snprintf(text, sizeof text, CELLS_NUMBER, number);
  cells_add(column, text);
}

void cells_end_row(void) {
  if (row.length > 0) bt_buffer_char(&row, '\n');
  parser_print(&row);
  commas = 0;
}

void cells_finish(const char *wanted) {
  if (wanted && sheets_printed == 0)
    parser_fail("it has no sheet \"%.80s\"; it has %s", wanted, bt_buffer_string(&names));
}
