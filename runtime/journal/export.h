/* The audit's export: one JSON object a line, each ending in a hash of itself and of the line before.
 *
 * The first line gives the version and the last is of type "end", so a file that was cut short shows it. */
#ifndef BT_RUNTIME_JOURNAL_EXPORT_H
#define BT_RUNTIME_JOURNAL_EXPORT_H

#include "runtime/journal/chain.h"
#include "runtime/journal/journal.h"

/* Start from {.fd = N}, and free `pending` afterwards. */
typedef struct {
  int fd;
  bt_hash last;
  bt_buffer pending;
} bt_export;

/* Writes the fields of `record` after its type. */
BT_MUST_CHECK bt_status bt_export_line(bt_export *export, const char *type, const json_t *record);
BT_MUST_CHECK bt_status bt_export_flush(bt_export *export);
#endif
