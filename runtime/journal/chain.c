#include "runtime/journal/chain.h"
#include "base/text.h"
#include "runtime/journal/sha256.h"
#include <sodium.h>

bool bt_hash_read(bt_span text, bt_hash *out) {
  if (text.length != sizeof out->text - 1) return false;
  memcpy(out->text, text.bytes, text.length);
  out->text[text.length] = '\0';
  return true;
}

bt_hash bt_hash_fields(const bt_span *fields, size_t count) {
  unsigned char raw[BT_SHA256_BYTES];
  bt_sha256_of_lines(fields, count, raw);
  bt_hash hash;
  sodium_bin2hex(hash.text, sizeof hash.text, raw, sizeof raw);
  return hash;
}

bt_hash bt_hash_origin(const char *run, const char *user, const char *key, int64_t created) {
  bt_digits room[2];
  bt_span fields[] = {bt_span_of(run), bt_decimal(&room[0], created),
                      bt_decimal(&room[1], (int64_t)strlen(user)), bt_span_of(user), bt_span_of(key)};
  return bt_hash_fields(fields, BT_COUNT(fields));
}

bt_hash bt_hash_event(const bt_hash *previous, int64_t number, const char *kind, int64_t time, bt_span body) {
  bt_digits room[2];
  bt_span fields[] = {bt_span_of(previous->text), bt_decimal(&room[0], number), bt_span_of(kind),
                      bt_decimal(&room[1], time), body};
  return bt_hash_fields(fields, BT_COUNT(fields));
}

bt_hash bt_hash_seal(const char *run, const char *status, bt_span report) {
  bt_span fields[] = {bt_span_of(run), bt_span_of(strcmp(status, "running") ? status : "waiting"), report};
  return bt_hash_fields(fields, BT_COUNT(fields));
}

bt_hash bt_hash_pruned(int64_t serial, int64_t runs, int64_t time) {
  bt_digits room[3];
  bt_span fields[] = {bt_decimal(&room[0], serial), bt_decimal(&room[1], runs), bt_decimal(&room[2], time)};
  return bt_hash_fields(fields, BT_COUNT(fields));
}
