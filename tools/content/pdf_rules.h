/* The rules of a PDF's page: the level lines and flat boxes that it draws, as its annotations do too.
 *
 * They come from `pdftops`, which writes a page as a flat list of PDF's own operators, one to a line. It is
 * the cheapest of Poppler's programs that show drawings, since it need not decode most pictures. */
#ifndef BT_TOOLS_CONTENT_PDF_RULES_H
#define BT_TOOLS_CONTENT_PDF_RULES_H

#include "tools/content/pdf_words.h"

typedef struct {
  bt_pdf_box *items;
  size_t count;
} bt_pdf_rules;

/* Takes one page from the start of `*drawing`, which is followed by a NUL. */
BT_MUST_CHECK bt_status bt_pdf_rules_take(bt_span *drawing, bt_pdf_rules *out);
void bt_pdf_rules_free(bt_pdf_rules *rules);
#endif
