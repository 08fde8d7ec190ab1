#include "base/media.h"

#include <sodium.h>

#define BASE64 sodium_base64_VARIANT_ORIGINAL

bool bt_media_is(const json_t *value) {
  return json_object_size(value) == 2 && bt_json_get_text(value, "media_type") &&
         json_is_string(json_object_get(value, "base64"));
}

bt_status bt_media_new(const char *media_type, bt_span bytes, json_t **out) {
  return bt_json_made(json_pack("{ss so}", "media_type", media_type, "base64", bt_base64_string(bytes)), out);
}

bt_status bt_media_bytes(const json_t *media, bt_buffer *out) {
  return bt_base64_decode(bt_json_span_at(media, "base64"), out);
}

json_t *bt_base64_string(bt_span bytes) {
  size_t size = sodium_base64_encoded_len(bytes.length, BASE64);
  BT_AUTO_FREE char *text = malloc(size);
  if (!text) return NULL;
  sodium_bin2base64(text, size, (const unsigned char *)bytes.bytes, bytes.length, BASE64);
  return json_stringn_nocheck(text, size - 1);
}

bt_status bt_base64_decode(bt_span text, bt_buffer *out) {
  BT_AUTO_FREE unsigned char *bytes = malloc(text.length + 1);
  size_t length;
  if (!bytes) return bt_out_of_memory();
  if (sodium_base642bin(bytes, text.length, text.bytes, text.length, "\r\n", &length, NULL, BASE64) != 0)
    return bt_fail(BT_USAGE, "it is not valid base64");
  bt_buffer_add(out, bytes, length);
  return bt_buffer_check(out);
}
