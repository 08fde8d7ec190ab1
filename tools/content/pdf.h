/* The text of a PDF, from Poppler's pdftotext. */
#ifndef BT_TOOLS_CONTENT_PDF_H
#define BT_TOOLS_CONTENT_PDF_H

#include "tools/content/content.h"

/* Gives a string, or a media value if the PDF is only pictures. A page without text is noted in its place. */
BT_MUST_CHECK bt_status bt_pdf_read(bt_span bytes, const bt_content_source *source, json_t **out);
#endif
