/* Finds the parts of a JSON list or object in its text, without reading them. It is for a long document of
 * which little is needed. A part is not checked: parse it before relying on it.
 *
 * No library is used: jansson can only build the whole document, which is the cost that this avoids. */
#ifndef BT_BASE_JSON_SPLIT_H
#define BT_BASE_JSON_SPLIT_H

#include "base/buffer.h"

typedef struct {
  bt_span key; /* with its quotes; empty in a list */
  bt_span value;
} bt_json_part;

typedef struct {
  bt_json_part *parts;
  size_t count;
} bt_json_parts;
static inline void bt_json_parts_clear(bt_json_parts *split) { free(split->parts); }

/* `opening` is '[' or '{'. Fails with BT_USAGE, or with BT_LIMIT past `most` parts. Clear `out` either way.
 */
BT_MUST_CHECK bt_status bt_json_split(bt_span text, char opening, size_t most, bt_json_parts *out);

/* The value that `text` starts with. It is empty if there is none. */
bt_span bt_json_first_value(bt_span text);
#endif
