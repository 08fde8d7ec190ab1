/* Remembers the last short value that was read under each key, with its text. Documents of one kind repeat
 * most of their values, and one that is met again is shared, which saves reading it and holding it twice.
 *
 * So nothing below the top level of a document that was read with a memo may be changed. */
#ifndef BT_BASE_JSON_MEMO_H
#define BT_BASE_JSON_MEMO_H

#include "base/json.h"

#define BT_JSON_MEMO_SLOTS 64
#define BT_JSON_MEMO_TEXT_BYTES 232

typedef struct {
  json_t *value;
  size_t length;
  int depth;
  char text[BT_JSON_MEMO_TEXT_BYTES];
} bt_json_memo_slot;

/* Starts as {0}. */
struct bt_json_memo {
  bt_json_memo_slot slots[BT_JSON_MEMO_SLOTS];
};
void bt_json_memo_clear(bt_json_memo *memo);

/* Several keys may have the same slot. */
bt_json_memo_slot *bt_json_memo_slot_for(bt_json_memo *memo, bt_span key);
/* Whether `text` starts with the slot's value. It must be as deep as before, so that the limit on depth
 * holds. */
bool bt_json_memo_recalls(const bt_json_memo_slot *slot, int depth, bt_span text);
void bt_json_memo_keep(bt_json_memo_slot *slot, int depth, bt_span text, json_t *value);
#endif
