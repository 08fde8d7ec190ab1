/* Brings the bytes of a web page to UTF-8. */
#ifndef BT_TOOLS_BUILTIN_CHARSET_H
#define BT_TOOLS_BUILTIN_CHARSET_H

#include "base/buffer.h"

/* Appends `bytes` as valid UTF-8. Their encoding is that of a byte-order mark, of `content_type`, or, for
 * HTML, of a declaration near the start; otherwise UTF-8. What cannot be read becomes U+FFFD. */
void bt_charset_decode(bt_span bytes, const char *content_type, bool is_html, bt_buffer *out);
#endif
