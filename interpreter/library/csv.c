/* csv.decode and csv.encode. Each computes all of its result from every part of its arguments. */
#include "base/list.h"
#include "interpreter/library/csv_scan.h"
#include "interpreter/library/library.h"

#define BYTES_PER_STEP 4
#define STEPS_PER_CELL 4
#define MAX_COLUMNS 16384 /* as in Excel */
#define SEPARATORS ",;\t|:^~"

/* Reads an argument whole, and joins its labels into *label. */
static bt_status read_whole(bt_call *call, size_t index, json_t **out, bt_label *label) {
  BT_AUTO(bt_labelled_free) bt_labelled value = {0};
  BT_TRY(bt_value_to_json(call->vm, bt_argument(call, index), &value));
  *label = bt_computed(
      call, bt_join(call, *label, BT_RULE(ENCODE_CONTENTS, bt_marks_whole(call->labels, &value.marks))));
  *out = bt_steal((void *)&value.json);
  return BT_OK;
}

/* Leaves *separator alone if the options give none. */
static bt_status read_options(bt_call *call, const bt_key *keys, json_t **out, char *separator,
                              bt_label *label) {
  if (bt_argument_is(call, 1, BT_NIL)) return BT_OK;
  BT_TRY(read_whole(call, 1, out, label));
  BT_TRY(bt_within(bt_json_check_keys(*out, keys, BT_RUNTIME), "the options of %s", call->native->name));
  const char *given = bt_json_get_text(*out, "separator");
  if (!given) return BT_OK;
  *separator = *given;
  if (strlen(given) == 1 && strchr(SEPARATORS, *given)) return BT_OK;
  return bt_bad_argument(call, 1, "the separator is a tab or one of , ; | : ^ ~");
}

/* ---- Decoding ---- */

typedef struct {
  bt_call *call;
  bt_label label;
  bt_csv_scanner scanner;
  bt_value *names; /* of the columns; nil for one that has none */
  size_t name_count, header_line;
  bool has_sheets; /* it starts as the text of a workbook with several sheets does */
} decoder;

static void decoder_free(decoder *self) { free(self->names); }

static bt_status next_cell(decoder *self, bt_csv_cell *cell) {
  size_t line = self->scanner.line;
  BT_TRY(bt_vm_charge(self->call->vm, STEPS_PER_CELL));
  *cell = bt_csv_next(&self->scanner);
  if (cell->malformed)
    return bt_fail(BT_RUNTIME, "csv.decode: line %zu has a quote that is not closed where its cell ends",
                   line);
  if (!cell->quoted || !memchr(cell->text.bytes, '"', cell->text.length)) return BT_OK;
  bt_buffer *plain = bt_vm_scratch(self->call->vm);
  for (size_t at = 0; at < cell->text.length; at += cell->text.bytes[at] == '"' ? 2 : 1)
    bt_buffer_char(plain, cell->text.bytes[at]);
  cell->text = bt_buffer_span(plain);
  return bt_check_room(plain);
}

static bt_status make_text(const decoder *self, bt_span text, bt_value *out) {
  *out = bt_string_value(NULL, self->label);
  return bt_string_new(self->call->vm, text, &out->as.string);
}

/* `taken` counts each name's uses. A second "Sum" becomes "Sum 2", so that no column is lost. */
static bt_status add_name(decoder *self, bt_span name, json_t *taken) {
  BT_AUTO_BUFFER bt_buffer distinct = {0};
  if (self->name_count == MAX_COLUMNS) return bt_fail(BT_RUNTIME, "csv.decode: over %d columns", MAX_COLUMNS);
  BT_TRY(BT_MAKE_ROOM(self->names, self->name_count));
  bt_value *own = &self->names[self->name_count++];
  *own = bt_nil(self->label);
  if (name.length == 0 && self->name_count > 1) return BT_OK;
  bt_buffer_add(&distinct, name.bytes, name.length);
  if (name.length == 0) bt_buffer_text(&distinct, "column 1"); /* as for the index that pandas writes */
  for (json_t *uses; (uses = json_object_getn(taken, distinct.bytes, distinct.length));) {
    json_integer_set(uses, json_integer_value(uses) + 1);
    bt_buffer_format(&distinct, " %lld", json_integer_value(uses));
    BT_TRY(bt_buffer_check(&distinct));
  }
  BT_TRY(bt_buffer_check(&distinct));
  if (json_object_setn_new_nocheck(taken, distinct.bytes, distinct.length, json_integer(1)))
    return bt_out_of_memory();
  return make_text(self, bt_buffer_span(&distinct), own);
}

static bt_status read_header(decoder *self) {
  json_auto_t *taken = json_object();
  self->header_line = self->scanner.line;
  for (bt_csv_cell cell = {0}; !cell.ends_row;) {
    BT_TRY(next_cell(self, &cell));
    BT_TRY(add_name(self, bt_csv_trim(cell.text), taken));
  }
  return BT_OK;
}

static bool starts_sheet(bt_span text) { return text.length > 2 && memcmp(text.bytes, "# ", 2) == 0; }

/* *out stays NULL for a row with nothing in it. A short row is filled with empty cells. */
static bt_status read_row(decoder *self, bt_table **out) {
  bt_table *record;
  bt_csv_cell cell = {0};
  size_t line = self->scanner.line;
  BT_TRY(bt_table_new(self->call, self->label, &record));
  for (size_t column = 0; !cell.ends_row || (*out && column < self->name_count); column++) {
    bt_value text;
    cell.text = bt_span_of("");
    BT_TRY(cell.ends_row ? bt_vm_charge(self->call->vm, STEPS_PER_CELL) : next_cell(self, &cell));
    bool filled = bt_csv_trim(cell.text).length > 0;
    bool named = column < self->name_count && self->names[column].type != BT_NIL;
    if (filled && !named)
      return bt_fail(BT_RUNTIME,
                     "csv.decode: line %zu has a value in column %zu, which the header on line %zu does not "
                     "name. If that is not the header, give its line, as in { header = 3 }",
                     line, column + 1, self->header_line);
    if (filled) *out = record;
    if (!named) continue;
    BT_TRY(make_text(self, cell.text, &text));
    BT_TRY(bt_table_fill(self->call->vm, record, self->names[column], text));
  }
  return BT_OK;
}

static bt_status read_rows(decoder *self, bt_table *rows) {
  for (int64_t count = 0; self->scanner.rest.length > 0;) {
    bt_table *record = NULL;
    BT_TRY(read_row(self, &record));
    if (record)
      BT_TRY(bt_table_fill(self->call->vm, rows, bt_integer(++count, BT_LITERAL),
                           bt_table_value(record, self->label)));
    else if (self->has_sheets && starts_sheet(self->scanner.rest))
      return bt_fail(BT_RUNTIME, "csv.decode: line %zu starts another sheet: read one sheet, with `part`",
                     self->scanner.line);
  }
  return BT_OK;
}

static bt_status csv_decode(bt_call *call) {
  static const bt_key keys[] = {{"separator", BT_IS_TEXT}, {"header", BT_IS_NUMBER}, {0}};
  BT_AUTO(decoder_free) decoder self = {.call = call, .label = bt_computed_from_arguments(call)};
  json_auto_t *options = NULL;
  bt_span text;
  bt_table *rows;
  char separator = 0;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(read_options(call, keys, &options, &separator, &self.label));
  const json_t *header = json_object_get(options, "header");
  if (header && json_integer_value(header) < 1)
    return bt_bad_argument(call, 1, "`header` is a line's number");
  BT_TRY(bt_vm_charge(call->vm, text.length / BYTES_PER_STEP));
  self.scanner = bt_csv_find_header(text, separator, (size_t)json_integer_value(header));
  self.has_sheets = starts_sheet(text);
  BT_TRY(read_header(&self));
  BT_TRY(bt_table_new(call, self.label, &rows));
  BT_TRY(read_rows(&self, rows));
  bt_push(call, bt_table_value(rows, self.label));
  return BT_OK;
}

/* ---- Encoding ---- */

/* A negative number, such as -1,234.50, is left as it is. */
static bool could_be_formula(bt_span text) {
  static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  if (text.length > 0 && (text.bytes[0] == '\t' || text.bytes[0] == '\r')) return true;
  text = bt_csv_trim(text);
  if (text.length > 1 && text.bytes[0] == '-' && strspn(text.bytes + 1, "0123456789.,") == text.length - 1)
    return false;
  for (size_t i = 0; i < BT_COUNT(starts); i++)
    if (strncmp(text.bytes, starts[i], strlen(starts[i])) == 0) return true;
  return false;
}

/* `text` is followed by a NUL. Whatever a spreadsheet might take for a separator is quoted. */
static void write_text(bt_buffer *out, bt_span text, char separator) {
  bool quoted =
      strcspn(text.bytes, ",;\t|\"\r\n") < text.length || memchr(text.bytes, separator, text.length);
  if (quoted) bt_buffer_char(out, '"');
  if (could_be_formula(text)) bt_buffer_char(out, '\'');
  for (size_t at = 0; at < text.length; at++) {
    if (text.bytes[at] == '"') bt_buffer_char(out, '"');
    bt_buffer_char(out, text.bytes[at]);
  }
  if (quoted) bt_buffer_char(out, '"');
}

/* With `columns`, `row` is a record. Otherwise it is a list. */
static bt_status write_row(bt_call *call, bt_buffer *out, const json_t *row, const json_t *columns,
                           char separator) {
  size_t count = json_array_size(columns ? columns : row);
  BT_TRY(bt_vm_charge(call->vm, count * STEPS_PER_CELL));
  for (size_t i = 0; i < count; i++) {
    bt_span name = bt_json_span(json_array_get(columns, i));
    const json_t *cell = columns ? json_object_getn(row, name.bytes, name.length) : json_array_get(row, i);
    if (json_is_array(cell) || json_is_object(cell))
      return bt_bad_argument(call, 0, "a cell is a table: use table.concat or json.encode");
    if (i > 0) bt_buffer_char(out, separator);
    if (json_is_string(cell))
      write_text(out, bt_json_span(cell), separator);
    else if (cell && !json_is_null(cell))
      bt_json_write(out, cell, 0);
  }
  bt_buffer_char(out, '\n');
  return bt_check_room(out);
}

/* Every field of any record, in the order first met. */
static bt_status find_columns(const json_t *rows, json_t **out) {
  json_auto_t *met = json_object();
  BT_TRY(bt_json_made(json_array(), out));
  for (bt_walk row = {.of = rows}; bt_walk_next(&row);) {
    for (bt_walk field = {.of = row.value}; bt_walk_next(&field) && field.key.bytes;) {
      if (json_object_getn(met, field.key.bytes, field.key.length)) continue;
      if (json_object_setn_new_nocheck(met, field.key.bytes, field.key.length, json_true()))
        return bt_out_of_memory();
      BT_TRY(bt_json_append(*out, bt_json_string(field.key)));
    }
  }
  return BT_OK;
}

static bt_status csv_encode(bt_call *call) {
  static const bt_key keys[] = {{"separator", BT_IS_TEXT}, {"columns", BT_IS_TEXTS}, {0}};
  json_auto_t *rows = NULL, *options = NULL;
  bt_label label = bt_computed_from_arguments(call);
  char separator = ',';
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(read_whole(call, 0, &rows, &label));
  BT_TRY(read_options(call, keys, &options, &separator, &label));
  if (json_object_size(rows) > 0) return bt_bad_argument(call, 0, "a list of rows expected, got a record");
  json_auto_t *columns = bt_json_share(json_object_get(options, "columns"));
  if (!columns) BT_TRY(find_columns(rows, &columns));
  bt_buffer *out = bt_vm_scratch(call->vm);
  if (json_array_size(columns) > 0) BT_TRY(write_row(call, out, columns, NULL, separator));
  for (bt_walk row = {.of = rows}; bt_walk_next(&row);) {
    if (!json_is_array(row.value) && !json_is_object(row.value))
      return bt_bad_argument(call, 0, "row %zu is not a table", row.index + 1);
    BT_TRY(write_row(call, out, row.value, json_array_size(row.value) > 0 ? NULL : columns, separator));
  }
  return bt_push_buffer(call, out, label);
}

static const bt_native natives[] = {
    {"csv.decode", csv_decode, BT_USE_MAKES, BT_GIVES_VALUE},
    {"csv.encode", csv_encode, BT_USE_READS, BT_GIVES_VALUE},
};

const bt_library bt_csv_library = BT_LIBRARY_OF(natives);
