/* Libraries that are opened on first use, because loading them costs more than a whole short run.
 *
 *   #define PQ_SYMBOLS(X) X(PQconnectdb) X(PQfinish)
 *   BT_DYNLIB(pq, "libpq.so.5", PQ_SYMBOLS)
 *   ... BT_TRY(pq_load()); pq.PQconnectdb(url);
 *
 * The table is filled once and never changes afterwards. The file's name goes in a section of its own, from
 * which packaging/carry.py learns what a wheel must carry. */
#ifndef BT_BASE_DYNLIB_H
#define BT_BASE_DYNLIB_H

#include "base/status.h"
#include <stdatomic.h>

/* Fails with BT_CONFIG, naming the library to install. `names` ends with NULL. */
BT_MUST_CHECK bt_status bt_dynlib_load(const char *file, const char *const *names, void *table,
                                       atomic_bool *loaded);

#define BT_DYNLIB_TEXT(symbol) #symbol
#define BT_DYNLIB_NAME(symbol) BT_DYNLIB_TEXT(symbol),
#define BT_DYNLIB_FIELD(symbol) __typeof__(symbol) *(symbol);
#define BT_DYNLIB(table, file, SYMBOLS)                                                                      \
  static struct { SYMBOLS(BT_DYNLIB_FIELD) }(table);                                                         \
  static BT_MUST_CHECK bt_status table##_load(void) {                                                        \
    static const char *const names[] = {SYMBOLS(BT_DYNLIB_NAME) NULL};                                       \
    static const char library[] __attribute__((section(".bactrian.opens"))) = file;                          \
    static atomic_bool loaded;                                                                               \
    return bt_dynlib_load(library, names, &(table), &loaded);                                                \
  }
#endif
