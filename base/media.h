/* Media: bytes that are not text, such as an image or a scanned PDF, as a value.
 *
 * A media value is the record {"media_type": "image/png", "base64": "..."}, with no other field. It is
 * labelled, journalled and passed to tools like any record. Nothing in the host looks inside the bytes. */
#ifndef BT_BASE_MEDIA_H
#define BT_BASE_MEDIA_H

#include "base/json.h"

bool bt_media_is(const json_t *value);
BT_MUST_CHECK bt_status bt_media_new(const char *media_type, bt_span bytes, json_t **out);
/* Appends the bytes of a media value. Fails as bt_base64_decode does. */
BT_MUST_CHECK bt_status bt_media_bytes(const json_t *media, bt_buffer *out);

/* A JSON string, or NULL when out of memory. */
json_t *bt_base64_string(bt_span bytes);
/* Appends what `text` stands for. Line breaks in it are skipped. Fails with BT_USAGE. */
BT_MUST_CHECK bt_status bt_base64_decode(bt_span text, bt_buffer *out);
#endif
