/* Tells what kind of thing some bytes are. Their content decides, since names and media types often lie. */
#ifndef BT_TOOLS_CONTENT_FORMAT_H
#define BT_TOOLS_CONTENT_FORMAT_H

#include "base/buffer.h"

typedef struct {
  enum {
    BT_FORMAT_PLAIN, /* nothing known: it may be text */
    BT_FORMAT_HTML,  /* by its media type alone */
    BT_FORMAT_MAIL,
    BT_FORMAT_PDF,
    BT_FORMAT_ZIP, /* as today's office documents are */
    BT_FORMAT_OLD_WORD,
    BT_FORMAT_OLD_EXCEL,
    BT_FORMAT_IMAGE,
    BT_FORMAT_OTHER, /* known not to be text */
  } kind;
  const char *media_type; /* static */
  const char *noun;       /* such as "a PDF"; static */
} bt_format_found;

/* `name` and `media_type` may be NULL. */
bt_format_found bt_format_of(bt_span bytes, const char *name, const char *media_type);
/* For plain bytes that are the source of a format with no parser, its noun, such as "an RTF document".
 * Otherwise NULL. */
const char *bt_format_unparsed(bt_span bytes, const char *name);
/* Whether its text is something other than its bytes, decoded. */
bool bt_format_is_document(bt_format_found format);
/* The same, but of ZIP archives only those that are named as office documents are. */
bool bt_format_promises_text(bt_format_found format, const char *name);
/* Whether these bytes start an older office file, whose kind only its whole content tells. */
bool bt_format_is_container(bt_span head);
#endif
