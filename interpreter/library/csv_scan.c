#include "interpreter/library/csv_scan.h"

#include "base/text.h"

#define SAMPLE_ROWS 50 /* from which the separator is told */
#define MAX_TITLE_ROWS 20

/* Where two fit equally, the earlier wins: a comma is the likeliest to be part of a number or a name. */
static const char separators[] = "\t;,|";

static bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

bt_span bt_csv_trim(bt_span text) {
  while (text.length > 0 && is_blank(text.bytes[0])) text = (bt_span){text.bytes + 1, text.length - 1};
  while (text.length > 0 && is_blank(text.bytes[text.length - 1])) text.length--;
  return text;
}

static bool ends_cell(const bt_csv_scanner *scanner, char byte) {
  return byte == scanner->separator || byte == '\n' || byte == '\r';
}

static const char *after_spaces(const char *at, const char *end) {
  while (at < end && *at == ' ') at++;
  return at;
}

/* `at` is just inside the opening quote. Gives the closing one, or `end`. */
static const char *closing_quote(bt_csv_scanner *scanner, const char *at, const char *end) {
  for (; at < end; at++) {
    if (*at == '\n') scanner->line++;
    if (*at == '"' && (at + 1 == end || at[1] != '"')) break;
    if (*at == '"') at++;
  }
  return at;
}

bt_csv_cell bt_csv_next(bt_csv_scanner *scanner) {
  const char *start = scanner->rest.bytes, *end = start + scanner->rest.length,
             *at = after_spaces(start, end);
  if (scanner->spaced) start = at;
  bt_csv_cell cell = {.quoted = at < end && *at == '"'};
  if (cell.quoted) {
    const char *close = closing_quote(scanner, at + 1, end);
    cell.text = (bt_span){at + 1, (size_t)(close - at - 1)};
    at = close < end ? after_spaces(close + 1, end) : end;
    cell.malformed = close == end || (at < end && !ends_cell(scanner, *at));
  }
  while (at < end && !ends_cell(scanner, *at)) at++;
  if (!cell.quoted) cell.text = (bt_span){start, (size_t)(at - start)};
  cell.ends_row = at == end || *at == '\n' || *at == '\r';
  if (cell.ends_row) scanner->line++;
  if (end - at >= 2 && at[0] == '\r' && at[1] == '\n') at++;
  if (at < end) at++;
  scanner->rest = (bt_span){at, (size_t)(end - at)};
  return cell;
}

typedef struct {
  size_t cells, filled;
  bool starts_filled, malformed;
  bool looks_like_data; /* a cell is a number, or follows a comma as in a sentence */
} row_facts;

static row_facts scan_row(bt_csv_scanner *scanner) {
  row_facts row = {0};
  for (bt_csv_cell cell = {0}; !cell.ends_row; row.cells++) {
    cell = bt_csv_next(scanner);
    bt_span text = bt_csv_trim(cell.text);
    size_t digits = 0;
    while (digits < text.length && text.bytes[digits] && strchr("0123456789.-", text.bytes[digits])) digits++;
    if (text.length > 0) row.filled++;
    row.starts_filled |= row.cells == 0 && text.length > 0;
    row.malformed |= cell.malformed;
    row.looks_like_data |= row.cells == 0 && digits > 0 && digits == text.length;
    row.looks_like_data |= scanner->separator == ',' && text.length > 0 && cell.text.bytes[0] == ' ';
  }
  return row;
}

/* Moves to the next row that is not empty, and tells of it. It has no cells at the end of the text. */
static row_facts peek_row(bt_csv_scanner *scanner) {
  while (scanner->rest.length > 0) {
    bt_csv_scanner ahead = *scanner;
    row_facts row = scan_row(&ahead);
    if (row.filled > 0) return row;
    *scanner = ahead;
  }
  return (row_facts){0};
}

/* The first row after any titles, which are rows with only their first cell filled. */
static bt_csv_scanner after_titles(bt_csv_scanner scanner, size_t *titles) {
  for (row_facts row; (row = peek_row(&scanner)).filled == 1 && row.starts_filled && *titles < MAX_TITLE_ROWS;
       ++*titles)
    scan_row(&scanner);
  return scanner;
}

/* How well the rows from `scanner` on make a table of several columns; 0 if they do not. */
static size_t score(bt_csv_scanner scanner, size_t titles) {
  row_facts header = peek_row(&scanner);
  size_t rows = 0, as_wide = 0, split = 0;
  if (header.cells < 2 || header.malformed) return 0;
  for (; rows < SAMPLE_ROWS && peek_row(&scanner).cells > 0; rows++) {
    row_facts row = scan_row(&scanner);
    if (row.cells == header.cells && !row.malformed) as_wide++;
    if (row.cells > 1 && !row.malformed) split++;
  }
  /* Rows are passed over only for what is plainly a table, and not for one column with a few commas in it. */
  if (titles > 0 && (header.looks_like_data || split < 2 || 2 * split <= rows)) return 0;
  return as_wide + split;
}

/* Excel's first line "sep=;" */
static void take_stated_separator(bt_csv_scanner *scanner) {
  bt_span text = scanner->rest;
  if (text.length < 6 || memcmp(text.bytes, "sep=", 4) != 0 ||
      (text.bytes[5] != '\r' && text.bytes[5] != '\n'))
    return;
  char stated = scanner->separator ? scanner->separator : text.bytes[4];
  scanner->separator = BT_CSV_ONE_COLUMN;
  bt_csv_next(scanner);
  scanner->separator = stated;
}

/* A model writes its table between two lines of ```. */
static void take_fence(bt_csv_scanner *scanner) {
  static const char closing[] = "\n```";
  bt_span text = bt_csv_trim(scanner->rest);
  if (text.length < 2 * strlen(closing) || memcmp(text.bytes, "```", 3) != 0) return;
  const char *end = text.bytes + text.length - strlen(closing);
  if (memcmp(end, closing, strlen(closing)) != 0) return;
  const char *start = (const char *)memchr(text.bytes, '\n', text.length) + 1;
  for (const char *at = scanner->rest.bytes; at < start; at++)
    if (*at == '\n') scanner->line++;
  scanner->rest = (bt_span){start, (size_t)(end + 1 - start)};
}

/* Whether the row has separators, and a space after each. */
static bool is_spaced(bt_csv_scanner row) {
  if (bt_csv_next(&row).ends_row) return false;
  while (row.rest.length > 0 && row.rest.bytes[0] == ' ')
    if (bt_csv_next(&row).ends_row) return true;
  return false;
}

bt_csv_scanner bt_csv_find_header(bt_span text, char separator, size_t header_line) {
  bt_csv_scanner start = {.rest = bt_without_bom(text), .separator = separator, .line = 1};
  take_fence(&start);
  take_stated_separator(&start);
  separator = start.separator;
  for (start.separator = BT_CSV_ONE_COLUMN; start.line < header_line && start.rest.length > 0;)
    bt_csv_next(&start);
  bt_csv_scanner best = start;
  if (separator) best.separator = separator;
  size_t best_score = 0;
  for (const char *candidate = separator ? (char[]){separator, 0} : separators; *candidate; candidate++) {
    size_t titles = 0;
    start.separator = *candidate;
    bt_csv_scanner header = header_line ? start : after_titles(start, &titles);
    size_t own = score(header, titles);
    if (own > best_score) best = header;
    if (own > best_score) best_score = own;
  }
  peek_row(&best);
  best.spaced = is_spaced(best);
  return best;
}
