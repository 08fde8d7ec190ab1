/* Runs a parser of documents in the jail.
 *
 * A parser sees the system's libraries and the one document, and nothing else. It can write no file, open no
 * socket and start no program. What it gives back is as untrusted as the document was. */
#ifndef BT_TOOLS_CONTENT_PARSERS_H
#define BT_TOOLS_CONTENT_PARSERS_H

#include "sandbox/sandbox.h"
#include "tools/content/content.h"

#define BT_PARSER_SECONDS 60
#define BT_PARSER_MEMORY ((uint64_t)1 << 30)

typedef enum {
  BT_PARSER_HTML, /* takes UTF-8 */
  BT_PARSER_MAIL, /* gives JSON: see program/mail.c */
  BT_PARSER_OFFICE,
  BT_PARSER_OLD_EXCEL,
  BT_PARSER_OLD_WORD,
  BT_PARSER_PDF,
  BT_PARSER_PDF_BOXES,   /* gives each word with its place */
  BT_PARSER_PDF_DRAWING, /* gives PostScript, with each page at its own size and no fonts */
  BT_PARSER_PDF_FACTS,
} bt_document_parser;

/* `part` names a sheet, or is NULL. Fails with BT_TOOL, or as bt_deadline_check does. Free `out` either way.
 */
BT_MUST_CHECK bt_status bt_parser_run(bt_document_parser parser, bt_span document, const char *part,
                                      bt_deadline deadline, bt_capture *out);
/* Adds to the source's warnings the first that a parser of our own gave with parser_warn. */
bt_status bt_parser_pass_on_warning(const bt_capture *parsed, const bt_content_source *source);
#endif
