#include "base/json_memo.h"

void bt_json_memo_clear(bt_json_memo *memo) {
  for (size_t i = 0; i < BT_JSON_MEMO_SLOTS; i++) json_decref(bt_steal(&memo->slots[i].value));
}

bt_json_memo_slot *bt_json_memo_slot_for(bt_json_memo *memo, bt_span key) {
  size_t hash = 0;
  for (size_t i = 0; i < key.length; i++) hash = 31 * hash + (unsigned char)key.bytes[i];
  return &memo->slots[hash % BT_JSON_MEMO_SLOTS];
}

bool bt_json_memo_recalls(const bt_json_memo_slot *slot, int depth, bt_span text) {
  return slot->value && slot->depth == depth && slot->length <= text.length &&
         memcmp(slot->text, text.bytes, slot->length) == 0;
}

/* A number's text may be the start of another's, so only what ends in a quote or a bracket is kept. */
void bt_json_memo_keep(bt_json_memo_slot *slot, int depth, bt_span text, json_t *value) {
  if (text.length > sizeof slot->text || !strchr("\"]}", text.bytes[text.length - 1])) return;
  json_decref(slot->value);
  slot->value = json_incref(value);
  slot->depth = depth;
  slot->length = text.length;
  memcpy(slot->text, text.bytes, text.length);
}
