/* Passes values into SQLite's statements, and out of them. A body that is stored compressed comes out as its
 * text. */
#ifndef BT_RUNTIME_JOURNAL_SQLITE_VALUES_H
#define BT_RUNTIME_JOURNAL_SQLITE_VALUES_H

#include "runtime/journal/database.h"
#include <sqlite3.h>

/* Returns SQLite's code. The statement borrows the argument's text. */
int bt_sqlite_bind(sqlite3_stmt *prepared, int position, const bt_argument *argument);
BT_MUST_CHECK bt_status bt_sqlite_give_row(sqlite3_stmt *prepared, const bt_row_taker *rows);

/* The SQL function: how many bytes a value has when it comes out. */
void bt_sqlite_octet_length(sqlite3_context *call, int count, sqlite3_value **arguments);
#endif
