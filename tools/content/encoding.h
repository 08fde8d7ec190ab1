/* Text encodings: those of the WHATWG Encoding Standard, which browsers know. The C library converts them.
 *
 * Invariant: decoded text is valid UTF-8, and whatever was guessed or lost on the way is stated beside it. */
#ifndef BT_TOOLS_CONTENT_ENCODING_H
#define BT_TOOLS_CONTENT_ENCODING_H

#include "base/buffer.h"

typedef struct {
  const char *name;
  enum { BT_ENCODING_UTF8, BT_ENCODING_WIDE, BT_ENCODING_SINGLE_BYTE, BT_ENCODING_MULTIBYTE } kind;
  const char *converter; /* iconv's name for it */
  const char *labels;    /* its other names, with a space between them */
  const char *superset;  /* iconv's name for what is accepted on reading, where that is more; or NULL */
} bt_encoding;

/* NULL for a label that no browser decodes. Case does not matter. */
const bt_encoding *bt_encoding_find(bt_span label);
static inline const bt_encoding *bt_encoding_named(const char *label) {
  return bt_encoding_find(bt_span_of(label));
}

/* Appends `bytes` as UTF-8, and adds to *lost the number of places that became U+FFFD. */
BT_MUST_CHECK bt_status bt_encoding_read(const bt_encoding *encoding, bt_span bytes, bt_buffer *out,
                                         size_t *lost);
/* Appends UTF-8 `text` in the encoding. Fails with BT_TOOL at a character that the encoding lacks. */
BT_MUST_CHECK bt_status bt_encoding_write(const bt_encoding *encoding, bt_span text, bt_buffer *out);

/* Start from {0}. */
typedef struct {
  const bt_encoding *encoding; /* NULL if the bytes are not text */
  bt_span mark;                /* the byte-order mark, which is not part of the text */
  bool guessed;
  size_t lost;  /* places that could not be read */
  bt_span text; /* it may borrow from the bytes */
  bt_buffer converted;
} bt_decoded;

/* Finds how `bytes` are encoded, and decodes them. The first of these decides: a byte-order mark, `declared`
 * (which may be NULL), being valid UTF-8, a declaration in HTML or XML, and a guess. Free `out` either way.
 */
BT_MUST_CHECK bt_status bt_decode_text(bt_span bytes, const bt_encoding *declared, bt_decoded *out);
static inline void bt_decoded_free(bt_decoded *decoded) { bt_buffer_free(&decoded->converted); }
/* False if no text starts with these bytes, of which there are an even number. */
bool bt_may_start_text(bt_span head);

/* The value of `key` in text such as `charset="utf-8"`. It is empty if there is none. */
bt_span bt_encoding_label_in(bt_span text, const char *key);
#endif
