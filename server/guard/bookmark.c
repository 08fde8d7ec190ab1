/* The text is the key, and then a keyed hash of each part, all in hexadecimal. */
#include "server/guard/bookmark.h"
#include "base/system.h"
#include <sodium.h>

#define KEY_DIGITS ((size_t)2 * BOOKMARK_KEY_BYTES)
#define MARK_DIGITS ((size_t)2 * crypto_shorthash_BYTES)
#define MAX_MARKS 4096

_Static_assert(BOOKMARK_KEY_BYTES == crypto_shorthash_KEYBYTES, "the key is SipHash's");

void bookmark_clear(bookmark *place) { bt_buffer_free(&place->text); }

bt_status bookmark_open(const char *stored, bookmark *out) {
  char fresh[KEY_DIGITS + 1];
  *out = (bookmark){0};
  if (!stored || strlen(stored) < KEY_DIGITS) {
    BT_TRY(bt_random_hex(fresh, sizeof fresh));
    bt_buffer_text(&out->text, fresh);
  } else {
    bt_buffer_text(&out->text, stored);
    out->marks = bt_span_of(stored + KEY_DIGITS);
  }
  BT_TRY(bt_buffer_check(&out->text));
  if (sodium_hex2bin(out->key, sizeof out->key, out->text.bytes, KEY_DIGITS, NULL, NULL, NULL) == 0)
    return BT_OK;
  return bt_fail(BT_STATE, "the session's bookmark is damaged");
}

bool bookmark_add(bookmark *place, bt_span part) {
  unsigned char hash[crypto_shorthash_BYTES];
  char mark[MARK_DIGITS + 1];
  crypto_shorthash(hash, (const unsigned char *)part.bytes, part.length, place->key);
  sodium_bin2hex(mark, sizeof mark, hash, sizeof hash);
  size_t count = place->marks.length / MARK_DIGITS;
  for (size_t tried = 0; tried < count; tried++) {
    size_t index = (place->next + tried) % count;
    if (memcmp(place->marks.bytes + index * MARK_DIGITS, mark, MARK_DIGITS) != 0) continue;
    place->next = index + 1;
    return false;
  }
  bt_buffer_text(&place->text, mark);
  place->changed = true;
  return true;
}

bt_status bookmark_text(bookmark *place, const char **out) {
  bt_buffer *text = &place->text;
  size_t kept = MAX_MARKS * MARK_DIGITS;
  BT_TRY(bt_buffer_check(text));
  if (text->length > KEY_DIGITS + kept) {
    memmove(text->bytes + KEY_DIGITS, text->bytes + text->length - kept, kept);
    bt_buffer_truncate(text, KEY_DIGITS + kept);
  }
  *out = place->changed ? text->bytes : NULL;
  return BT_OK;
}
