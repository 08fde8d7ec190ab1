/* A message as a run of fields, each a length, that many bytes and a NUL. Both ends come from one build. */
#ifndef BT_SANDBOX_ISOLATION_FIELDS_H
#define BT_SANDBOX_ISOLATION_FIELDS_H

#include "base/buffer.h"
#include <stdint.h>

void bt_fields_add(bt_buffer *message, bt_span field);
void bt_fields_add_text(bt_buffer *message, const char *text);
void bt_fields_add_number(bt_buffer *message, uint64_t number);
void bt_fields_add_list(bt_buffer *message,
                        const char *const *texts); /* `texts` ends with NULL, or is NULL */

/* A field that is missing or malformed sets `broken` and reads as empty, so a reader checks once, at the end.
 */
typedef struct {
  bt_span rest;
  bool broken;
} bt_fields;

bt_span bt_fields_next(bt_fields *message); /* A NUL follows its bytes. */
uint64_t bt_fields_number(bt_fields *message);
void bt_fields_copy(bt_fields *message, void *out, size_t size);
/* The caller frees the list, which ends with NULL and points into the message. NULL if it is broken. */
char **bt_fields_list(bt_fields *message);
#endif
