/* The sheets of an .xls workbook, which FreeXL reads.    usage: PROGRAM PATH [SHEET] */
#include "tools/content/program/cells.h"
#include "tools/content/program/parser.h"
#include <freexl.h>

static void check(int result) {
  if (result != FREEXL_OK) parser_fail("the workbook is damaged (FreeXL's error %d)", result);
}

static void add_cell(size_t column, const FreeXL_CellValue *cell) {
  if (cell->type == FREEXL_CELL_INT)
    cells_add_number(column, cell->value.int_value);
  else if (cell->type == FREEXL_CELL_DOUBLE)
    cells_add_number(column, cell->value.double_value);
  else if (cell->type != FREEXL_CELL_NULL && cell->value.text_value)
    cells_add(column, cell->value.text_value);
}

static void print_sheet(const void *book, unsigned short sheet) {
  unsigned rows;
  unsigned short columns;
  check(freexl_select_active_worksheet(book, sheet));
  check(freexl_worksheet_dimensions(book, &rows, &columns));
  for (unsigned row = 0; row < rows; row++) {
    for (unsigned short column = 0; column < columns; column++) {
      FreeXL_CellValue cell;
      check(freexl_get_cell_value(book, row, column, &cell));
      add_cell(column, &cell);
    }
    cells_end_row();
  }
}

int main(int count, char **words) {
  const void *book;
  unsigned protection, sheets;
  if (count < 2) return EXIT_FAILURE;
  check(freexl_open(words[1], &book));
  check(freexl_get_info(book, FREEXL_BIFF_PASSWORD, &protection));
  if (protection == FREEXL_BIFF_OBFUSCATED) parser_fail("the workbook has a password");
  check(freexl_get_info(book, FREEXL_BIFF_SHEET_COUNT, &sheets));
  for (unsigned sheet = 0; sheet < sheets; sheet++) {
    const char *name;
    check(freexl_get_worksheet_name(book, (unsigned short)sheet, &name));
    if (cells_start_sheet(name ? name : "", false, sheets, words[2]))
      print_sheet(book, (unsigned short)sheet);
  }
  cells_finish(words[2]);
  parser_warn("is an .xls workbook, whose formulas are read as empty cells, and whose times lose their whole "
              "days: save it as .xlsx to read them");
  return EXIT_SUCCESS;
}
