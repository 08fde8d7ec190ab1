/* The calls of jansson 2.14 that take a key with its length, for jansson 2.13. base/json.h includes this.
 *
 * There a key is a C string. One that holds a NUL is stored as the byte 0xFF, which no UTF-8 has, and then
 * its bytes in hexadecimal. It can be set and found again, but a walk gives that spelling. So whatever reads
 * a document refuses such a key (bt_json_key_fits). */
#ifndef BT_BASE_JSON_COMPAT_H
#define BT_BASE_JSON_COMPAT_H

#include "base/buffer.h"
#include "base/json_counts.h"

#define BT_JSON_KEY_REFUSAL "a key holds a zero byte, which needs a build with jansson 2.14 or later"

#if JANSSON_VERSION_HEX >= 0x020e00
static inline bool bt_json_key_fits(bt_span key) {
  (void)key;
  return true;
}
#else
static inline bool bt_json_key_fits(bt_span key) { return !key.length || !memchr(key.bytes, 0, key.length); }

/* NULL when out of memory. */
static inline char *bt_json_spell_key(const char *key, size_t length) {
  static const char digits[] = "0123456789abcdef";
  if (bt_json_key_fits((bt_span){key, length})) return strndup(length ? key : "", length);
  char *spelled = malloc(2 * length + 2), *next = spelled;
  if (!spelled) return NULL;
  *next++ = '\xff';
  for (size_t i = 0; i < length; i++) {
    *next++ = digits[(unsigned char)key[i] >> 4];
    *next++ = digits[key[i] & 15];
  }
  *next = '\0';
  return spelled;
}

/* jansson takes a NULL key as a failure, and releases the value that it was given. */
static inline json_t *json_object_getn(const json_t *object, const char *key, size_t length) {
  BT_AUTO_FREE char *spelled = bt_json_spell_key(key, length);
  return json_object_get(object, spelled);
}

static inline int json_object_deln(json_t *object, const char *key, size_t length) {
  BT_AUTO_FREE char *spelled = bt_json_spell_key(key, length);
  return json_object_del(object, spelled);
}

static inline int json_object_setn_new_nocheck(json_t *object, const char *key, size_t length,
                                               json_t *value) {
  BT_AUTO_FREE char *spelled = bt_json_spell_key(key, length);
  return json_object_set_new_nocheck(object, spelled, value);
}

static inline int json_object_setn_new(json_t *object, const char *key, size_t length, json_t *value) {
  json_auto_t *is_utf8 = json_stringn(key, length);
  if (is_utf8) return json_object_setn_new_nocheck(object, key, length, value);
  json_decref(value);
  return -1;
}

static inline size_t json_object_iter_key_len(void *place) { return strlen(json_object_iter_key(place)); }
#endif
#endif
