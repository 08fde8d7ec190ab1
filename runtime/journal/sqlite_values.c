#include "runtime/journal/sqlite_values.h"

#include "runtime/journal/sqlite_packing.h"

int bt_sqlite_bind(sqlite3_stmt *prepared, int position, const bt_argument *argument) {
  if (argument->is_number) return sqlite3_bind_int64(prepared, position, argument->number);
  size_t length;
  char *frame = argument->is_body && argument->text ? bt_pack(bt_span_of(argument->text), &length) : NULL;
  return frame ? sqlite3_bind_blob64(prepared, position, frame, length, free)
               : sqlite3_bind_text(prepared, position, argument->text, -1, SQLITE_STATIC);
}

typedef struct {
  bt_sql_cell cells[BT_MAX_COLUMNS];
  char *unpacked[BT_MAX_COLUMNS]; /* NULL where a cell borrows SQLite's bytes */
  int count;
} row;

static void row_free(row *self) {
  for (int column = 0; column < self->count; column++) free(self->unpacked[column]);
}

static bt_status read_cell(sqlite3_stmt *prepared, int column, bt_sql_cell *out, char **unpacked) {
  int type = sqlite3_column_type(prepared, column);
  *out = (bt_sql_cell){.column = sqlite3_column_name(prepared, column), .is_number = type == SQLITE_INTEGER};
  if (!out->column) return bt_out_of_memory();
  if (out->is_number) out->number = sqlite3_column_int64(prepared, column);
  if (out->is_number || type == SQLITE_NULL) return BT_OK;
  out->text.bytes = (const char *)sqlite3_column_text(prepared, column);
  out->text.length = (size_t)sqlite3_column_bytes(prepared, column);
  if (!out->text.bytes) return bt_out_of_memory();
  if (type != SQLITE_BLOB) return BT_OK;
  size_t length;
  BT_TRY(bt_unpack(out->text, unpacked, &length));
  if (*unpacked) out->text = (bt_span){*unpacked, length};
  return BT_OK;
}

bt_status bt_sqlite_give_row(sqlite3_stmt *prepared, const bt_row_taker *rows) {
  int count = sqlite3_column_count(prepared);
  if (count > BT_MAX_COLUMNS) return bt_fail(BT_STATE, "too many columns");
  BT_AUTO(row_free) row read = {.count = count};
  for (int column = 0; column < count; column++)
    BT_TRY(read_cell(prepared, column, &read.cells[column], &read.unpacked[column]));
  return rows->take(rows->context, read.cells, (size_t)count);
}

void bt_sqlite_octet_length(sqlite3_context *call, int count, sqlite3_value **arguments) {
  (void)count;
  const char *blob =
      sqlite3_value_type(arguments[0]) == SQLITE_BLOB ? sqlite3_value_blob(arguments[0]) : NULL;
  size_t length = (size_t)sqlite3_value_bytes(arguments[0]);
  sqlite3_result_int64(call, (int64_t)(blob ? bt_unpacked_length((bt_span){blob, length}) : length));
}
