/* The words of a PDF's page with their boxes, from `pdftotext -raw -bbox`. In that mode a new word starts
 * wherever the font's size or the baseline changes. They come in the order in which they were drawn. */
#ifndef BT_TOOLS_CONTENT_PDF_WORDS_H
#define BT_TOOLS_CONTENT_PDF_WORDS_H

#include "base/buffer.h"

/* In points, from the page's top left corner. */
typedef struct {
  double left, top, right, bottom;
} bt_pdf_box;

typedef struct {
  bt_pdf_box box;
  bt_span text; /* not empty, and escaped as in XML */
} bt_pdf_word;

typedef struct {
  bt_pdf_word *items; /* from left to right, whatever their lines */
  size_t count;
} bt_pdf_words;

static inline double bt_pdf_height(bt_pdf_box of) { return of.bottom - of.top; }

/* The boxes do not give it, so this supposes a usual font. */
static inline double bt_pdf_baseline(bt_pdf_box of) { return of.bottom - 0.22 * bt_pdf_height(of); }

/* Takes one page from the start of `*boxes`, which is followed by a NUL. The words borrow from it. */
BT_MUST_CHECK bt_status bt_pdf_words_take(bt_span *boxes, bt_pdf_words *out);
void bt_pdf_words_free(bt_pdf_words *words);
#endif
