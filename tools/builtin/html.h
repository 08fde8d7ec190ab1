/* The text of an HTML page, for a model or a person to read. */
#ifndef BT_TOOLS_BUILTIN_HTML_H
#define BT_TOOLS_BUILTIN_HTML_H

#include "base/buffer.h"

/* Appends the text of UTF-8 `html`, in time linear in its length. Blocks become lines, and a link is followed
 * by its target in brackets. Scripts, styles and comments are dropped. Text that a style hides is kept. */
void bt_html_text(bt_span html, bt_buffer *out);
#endif
