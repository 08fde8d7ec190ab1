/* Compresses a long body with Zstandard, since SQLite writes and syncs every byte twice: in its log, and then
 * in the database. PostgreSQL compresses long values by itself. */
#ifndef BT_RUNTIME_JOURNAL_SQLITE_PACKING_H
#define BT_RUNTIME_JOURNAL_SQLITE_PACKING_H

#include "base/buffer.h"

#define BT_PACKED_FROM_BYTES ((size_t)256 << 10)
#define BT_PACKED_MAX_BYTES ((size_t)1000000000) /* SQLite's own limit for a text */

/* One frame, which the caller frees. NULL if `text` is to be stored as it is: it is short or does not shrink,
 * or the library or the memory is lacking. */
char *bt_pack(bt_span text, size_t *length);

/* The length of the text in a frame. For anything else, its own length. */
size_t bt_unpacked_length(bt_span stored);

/* *out is NULL if `stored` is no sound frame. The caller then takes it as it is, and its hash shows the
 * damage. Otherwise the text ends with a NUL, and the caller frees it. */
BT_MUST_CHECK bt_status bt_unpack(bt_span stored, char **out, size_t *length);
#endif
