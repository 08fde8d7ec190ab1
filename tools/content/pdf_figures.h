/* Finds the digits that a PDF's page sets apart. Poppler's text joins them: $19 with a raised 99 is $1999.
 *
 * Its list of words, with their boxes, starts a new word wherever the font's size changes. That list is in
 * another order than the text, so the two are matched by their figures. A figure is a row of digits. */
#ifndef BT_TOOLS_CONTENT_PDF_FIGURES_H
#define BT_TOOLS_CONTENT_PDF_FIGURES_H

#include "base/buffer.h"

/* Appends a page's `text` to `out`, with marks as in 19^99 and 10_2. `*boxes` is what `pdftotext -bbox`
 * wrote, followed by a NUL, and one page is taken from its start. Sets *is_unsure if a figure had to be left
 * joined. */
BT_MUST_CHECK bt_status bt_pdf_mark_figures(bt_span text, bt_span *boxes, bt_buffer *out, bool *is_unsure);
#endif
