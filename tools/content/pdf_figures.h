/* Finds the digits that a PDF's page sets apart. Poppler's text joins them: $19 with a raised 99 is $1999.
 *
 * The words are in another order than the text, so the two are matched by their figures. A figure is a row of
 * digits. */
#ifndef BT_TOOLS_CONTENT_PDF_FIGURES_H
#define BT_TOOLS_CONTENT_PDF_FIGURES_H

#include "tools/content/pdf_words.h"

/* Appends a page's `text` to `out`, with marks as in 19^99 and 10_2. Sets *is_unsure if a figure had to be
 * left joined. */
BT_MUST_CHECK bt_status bt_pdf_mark_figures(bt_span text, bt_pdf_words words, bt_buffer *out,
                                            bool *is_unsure);
#endif
