/* Finds the words of a PDF's page that a rule strikes out, which Poppler's text does not show.
 *
 * The words are put into lines, and each is matched with the line of the text that has the same letters. */
#ifndef BT_TOOLS_CONTENT_PDF_STRIKES_H
#define BT_TOOLS_CONTENT_PDF_STRIKES_H

#include "tools/content/pdf_rules.h"

/* Appends a page's `text` to `out`, with marks as in ~~$500~~. Words that are struck in part, are in doubt or
 * were not matched are listed in a note after it, and then *is_unsure is set. */
BT_MUST_CHECK bt_status bt_pdf_mark_strikes(bt_span text, bt_pdf_words words, bt_pdf_rules rules,
                                            bt_buffer *out, bool *is_unsure);
#endif
