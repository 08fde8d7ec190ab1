/* The sheets of an Excel workbook, as CSV. A number is given in full, and a date in ISO 8601. A sum
 * has its currency before it only if the workbook shows several.
 *
 * FreeXL reads .xlsx only from version 2, which Debian 12 and Ubuntu 22.04 lack. */
#include "tools/content/program/cells.h"
#include "tools/content/program/currency.h"
#include "tools/content/program/package.h"
#include "tools/content/program/parser.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#define MAX_COLUMNS 16384 /* as in Excel */
#define MAX_STYLES 65536  /* likewise */
#define SECONDS_PER_DAY 86400
#define DAY_OF_1970 25569 /* as Excel counts, from the end of 1899 */
#define DAYS_TO_1904 1462 /* from where older Macs count */
#define LAST_DAY 2958466  /* the end of the year 9999 */

/* What a cell's number means, by the format in which it is shown. */
typedef struct {
  bool date, time, elapsed, percent;
  int digits;           /* to which it is padded with zeros, as a postcode or a telephone number is; or 0 */
  const char *currency; /* as it is shown, or NULL */
  const char *country;  /* see currency_with_country */
  bool is_struck;       /* by the cell's font */
} meaning;

/* A cell's text, with marks as in ~~12~~ and m^2. */
typedef struct {
  char *text;
  size_t plain_length; /* of its start, which has no font of its own, and so has the cell's */
} marked_text;

static meaning meanings[MAX_STYLES];
static marked_text *strings;
static size_t string_count;
static bool counts_from_1904;

/* The currencies that have been seen. */
typedef struct {
  const char *first;
  bool are_several;
} currencies;

static currencies in_styles, in_cells, countries_in_styles, countries_in_cells;

static void note_currency(currencies *seen, const char *currency) {
  if (!seen->first) seen->first = currency;
  if (currency && strcmp(currency, seen->first) != 0) seen->are_several = true;
}

/* The zeros of a format that has only zeros and what parts them, such as 00000\-0000; otherwise 0. */
static int padded_digits(const char *code) {
  int zeros = 0;
  if (code[strspn(code, "0\\\"-/() ")]) return 0;
  for (; *code; code++) zeros += *code == '0';
  return zeros > 1 && zeros < 20 ? zeros : 0;
}

static meaning meaning_of_code(const char *code) {
  meaning found = {.digits = padded_digits(code)};
  bool month_or_minute = false, is_number = false;
  for (const char *at = code; *at && *at != ';'; at++) {
    char letter = (char)tolower((unsigned char)*at);
    found.elapsed |= letter == '[' && at[1] && strchr("hmsHMS", at[1]) && (at[2] == ']' || at[2] == at[1]);
    /* Letters beside a number's digits are its unit, as in #,##0.00 USD. A time may end in zeros. */
    bool in_moment = found.date || found.time || found.elapsed || month_or_minute;
    is_number |= letter == '#' || strncmp(at, "0.0", 3) == 0 || (letter == '0' && !in_moment);
    if (letter == '"' || letter == '[') at = strchr(at + 1, letter == '"' ? '"' : ']');
    if (!at) break;
    if (strchr("\\_*", letter) && at[1]) at++; /* the next character is only shown, or pads */
    found.date |= letter == 'y' || letter == 'd';
    found.time |= letter == 'h' || letter == 's';
    found.percent |= letter == '%';
    month_or_minute |= letter == 'm';
  }
  if (is_number)
    found = (meaning){.percent = found.percent, .digits = found.digits};
  else
    found.date |= month_or_minute && !found.time && !found.elapsed;
  if (!found.date && !found.time && !found.elapsed && !found.percent) found.currency = currency_of_code(code);
  if (found.currency) found.country = currency_with_country(code);
  return found;
}

/* The formats that the standard numbers, and that a workbook therefore need not spell out. */
static const char *built_in_code(long id) {
  static const struct {
    long first, last;
    const char *code;
  } ranges[] = {{9, 10, "%"},  {14, 17, "d"}, {18, 21, "h"},  {22, 22, "dh"}, {27, 31, "d"},
                {32, 33, "h"}, {34, 36, "d"}, {45, 45, "s"},  {47, 47, "s"},  {46, 46, "[h]"},
                {50, 58, "d"}, {5, 8, "$0"},  {42, 42, "$0"}, {44, 44, "$0"}};
  for (size_t i = 0; i < BT_COUNT(ranges); i++)
    if (id >= ranges[i].first && id <= ranges[i].last) return ranges[i].code;
  return "";
}

static bool is_struck(const xmlNode *font) { return xml_is_on(xml_first(font, "strike")); }

static void read_styles(const xmlNode *root) {
  static bool struck_fonts[MAX_STYLES];
  size_t count = 0, font_count = 0;
  XML_EACH(font, xml_first(root, "fonts"), "font") {
    if (font_count < MAX_STYLES) struck_fonts[font_count++] = is_struck(font);
  }
  XML_EACH(style, xml_first(root, "cellXfs"), "xf") {
    long id = xml_number(style, "numFmtId", 0);
    const char *code = built_in_code(id);
    XML_EACH(format, xml_first(root, "numFmts"), "numFmt") {
      if (xml_number(format, "numFmtId", -1) == id && xml_attribute(format, "formatCode"))
        code = xml_attribute(format, "formatCode");
    }
    if (count == MAX_STYLES) return;
    meanings[count] = meaning_of_code(code);
    meanings[count].is_struck = struck_fonts[(unsigned long)xml_number(style, "fontId", 0) % MAX_STYLES];
    note_currency(&countries_in_styles, meanings[count].country);
    note_currency(&in_styles, meanings[count++].currency);
  }
}

/* A control character, or an underscore that would look like one, is written as _x000D_. */
static void add_unescaped(bt_buffer *out, const char *text) {
  for (; *text; text++) {
    bool escape = strncmp(text, "_x00", 4) == 0 && text[4] >= '0' && text[4] <= '7' &&
                  isxdigit((unsigned char)text[5]) && text[6] == '_';
    long code = escape ? strtol(text + 2, NULL, 16) : *text;
    if (code) bt_buffer_char(out, (char)code);
    if (escape) text += 6;
  }
}

/* The sign before raised or lowered text, or 0. */
static char script_sign(const xmlNode *font) {
  const xmlNode *position = xml_first(font, "vertAlign");
  if (xml_attribute_is(position, "val", "superscript")) return '^';
  return xml_attribute_is(position, "val", "subscript") ? '_' : 0;
}

/* Gives the `plain_length` of what it adds to `out`, which is empty. */
static size_t add_string(bt_buffer *out, const xmlNode *string) {
  const xmlNode *last_font = NULL;
  add_unescaped(out, xml_text(xml_first(string, "t")));
  size_t plain_length = out->length;
  XML_EACH(run, string, "r") {
    const xmlNode *font = xml_first(run, "rPr");
    const char *text = xml_text(xml_first(run, "t"));
    bool is_plain = !font && plain_length == out->length;
    char sign = script_sign(font);
    if (is_struck(font) != is_struck(last_font)) bt_buffer_text(out, "~~");
    if (sign && sign != script_sign(last_font)) bt_buffer_char(out, sign);
    if (!sign && script_sign(last_font) && isdigit((unsigned char)*text)) bt_buffer_char(out, ' ');
    add_unescaped(out, text);
    if (is_plain) plain_length = out->length;
    last_font = font;
  }
  if (is_struck(last_font)) bt_buffer_text(out, "~~");
  return plain_length;
}

static void keep_string(xmlNode *string) {
  static size_t capacity;
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (string_count == capacity) {
    capacity = 2 * capacity + 1024;
    strings = parser_need(reallocarray(strings, capacity, sizeof *strings));
  }
  size_t plain_length = add_string(&text, string);
  strings[string_count++] = (marked_text){parser_need(strdup(bt_buffer_string(&text))), plain_length};
}

static void write_moment(double days, meaning shown, char *out, size_t size) {
  long long seconds = llround(days * SECONDS_PER_DAY);
  if (shown.elapsed || (!shown.date && days < 1)) {
    (void)snprintf(out, size, "%02lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
    return;
  }
  int shift = days < 60; /* Excel takes 1900 for a leap year. */
  if (counts_from_1904) shift = DAYS_TO_1904;
  time_t moment = seconds + (long long)(shift - DAY_OF_1970) * SECONDS_PER_DAY;
  struct tm fields;
  gmtime_r(&moment, &fields);
  if (seconds % SECONDS_PER_DAY)
    (void)strftime(out, size, "%Y-%m-%dT%H:%M:%S", &fields);
  else
    (void)strftime(out, size, "%Y-%m-%d", &fields);
}

static void add_number(bt_buffer *out, const char *value, meaning shown) {
  char text[64], *end;
  double number = strtod(value, &end);
  bool whole = value[strspn(value, "0123456789")] == '\0';
  bool is_kept_as_written = *end || (whole && strlen(value) > 15);
  bool is_sum = shown.currency && in_cells.are_several;
  if ((shown.date || shown.time || shown.elapsed) && number >= 0 && number < LAST_DAY)
    write_moment(number, shown, text, sizeof text);
  else if (shown.percent)
    (void)snprintf(text, sizeof text, "%.15g%%", number * 100);
  else if (shown.digits && whole)
    (void)snprintf(text, sizeof text, "%0*.0f", shown.digits, number);
  else
    (void)snprintf(text, sizeof text, CELLS_NUMBER, number);
  if (!is_kept_as_written) value = text;
  if (is_sum)
    currency_write_sum(out, shown.currency, value);
  else
    bt_buffer_text(out, value);
}

static bool is_numeric(const xmlNode *cell) {
  return !xml_attribute(cell, "t") || xml_attribute_is(cell, "t", "n");
}

static meaning meaning_of_cell(const xmlNode *cell) {
  return meanings[(unsigned long)xml_number(cell, "s", 0) % MAX_STYLES];
}

/* Gives the `plain_length` of what it adds to `out`, which is empty. */
static size_t add_value(bt_buffer *out, const xmlNode *cell) {
  const char *value = xml_text(xml_first(cell, "v"));
  if (xml_attribute_is(cell, "t", "inlineStr")) return add_string(out, xml_first(cell, "is"));
  if (!*value) {
    /* A formula that no spreadsheet has worked out has no value, and must not pass for an empty cell. */
    if (xml_first(cell, "f") && !xml_attribute_is(cell, "t", "str"))
      bt_buffer_format(out, "=%s", xml_text(xml_first(cell, "f")));
  } else if (xml_attribute_is(cell, "t", "s")) {
    size_t index = strtoul(value, NULL, 10);
    if (index >= string_count) parser_fail("a cell refers to a text that the workbook lacks");
    bt_buffer_text(out, strings[index].text);
    return strings[index].plain_length;
  } else if (xml_attribute_is(cell, "t", "b")) {
    bt_buffer_text(out, strcmp(value, "0") == 0 ? "FALSE" : "TRUE");
  } else if (!is_numeric(cell)) {
    add_unescaped(out, value);
  } else {
    add_number(out, value, meaning_of_cell(cell));
  }
  return out->length;
}

static void add_cell(size_t column, const xmlNode *cell) {
  BT_AUTO_BUFFER bt_buffer text = {0}, struck = {0};
  size_t plain_length = add_value(&text, cell);
  if (text.state != BT_BUFFER_SOUND) parser_need(NULL);
  if (plain_length == 0 || !meaning_of_cell(cell).is_struck)
    return cells_add(column, bt_buffer_string(&text));
  bt_buffer_format(&struck, "~~%.*s~~%s", (int)plain_length, text.bytes, text.bytes + plain_length);
  cells_add(column, bt_buffer_string(&struck));
}

static void add_row(xmlNode *row) {
  size_t column = 0; /* from 1 */
  XML_EACH(cell, row, "c") {
    size_t named = 0;
    for (const char *at = xml_attribute(cell, "r"); at && isupper((unsigned char)*at) && named <= MAX_COLUMNS;
         at++)
      named = named * 26 + (size_t)(*at - 'A' + 1);
    column = named ? named : column + 1;
    if (column > MAX_COLUMNS) parser_fail("it has more than %d columns", MAX_COLUMNS);
    add_cell(column - 1, cell);
  }
  cells_end_row();
}

static void note_currencies_of_row(xmlNode *row) {
  XML_EACH(cell, row, "c") {
    if (!is_numeric(cell) || !*xml_text(xml_first(cell, "v"))) continue;
    note_currency(&in_cells, meaning_of_cell(cell).currency);
    note_currency(&countries_in_cells, meaning_of_cell(cell).country);
  }
}

/* Styles outlive the cells that used them, so only the cells can tell. Every sheet counts, so that a sheet
 * reads the same alone as with the others. */
static void look_for_currencies(package_part workbook, const xmlNode *sheets) {
  XML_EACH(sheet, sheets, "sheet") {
    const char *path = package_target_by_id(workbook, xml_attribute(sheet, "id"));
    if (package_has(path)) package_each(path, "row", note_currencies_of_row);
    if (in_cells.are_several)
      return parser_warn("shows more than one currency, so each sum has its currency before it");
  }
  if (countries_in_cells.are_several)
    parser_warn(
        "shows one sign for the money of several countries, so its sums may be in different currencies");
}

void workbook_print(package_part workbook, xmlNode *root, const char *wanted) {
  const char *shared = package_target_by_type(workbook, "sharedStrings");
  const xmlNode *settings = xml_first(root, "workbookPr"), *sheets = xml_first(root, "sheets");
  size_t count = 0;
  counts_from_1904 =
      xml_attribute_is(settings, "date1904", "1") || xml_attribute_is(settings, "date1904", "true");
  read_styles(package_read(package_target_by_type(workbook, "styles")));
  if (package_has(shared)) package_each(shared, "si", keep_string);
  if (in_styles.are_several || countries_in_styles.are_several) look_for_currencies(workbook, sheets);
  XML_EACH(sheet, sheets, "sheet") count++;
  XML_EACH(sheet, sheets, "sheet") {
    const char *name = xml_attribute(sheet, "name"),
               *path = package_target_by_id(workbook, xml_attribute(sheet, "id"));
    bool hidden = xml_attribute(sheet, "state") && !xml_attribute_is(sheet, "state", "visible");
    if (!name || !path) parser_fail("one of its sheets is missing");
    if (cells_start_sheet(name, hidden, count, wanted)) package_each(path, "row", add_row);
  }
  cells_finish(wanted);
}
