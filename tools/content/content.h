/* Turns bytes from outside into a value, by one rule for files, pages, inputs, commands and MCP results.
 *
 *   text, in any encoding that a browser knows     a string
 *   a page, PDF, Word, Excel or mail file          a string of its text, from a parser in the jail
 *   an image, or a PDF that is only a scan         a media value (base/media.h)
 *   anything else                                  an error that says so
 *
 * Invariant: nothing is misread in silence. A guess or a loss gives a warning. Any thread may call these. */
#ifndef BT_TOOLS_CONTENT_CONTENT_H
#define BT_TOOLS_CONTENT_CONTENT_H

#include "base/json.h"
#include "base/system.h"
#include "tools/content/encoding.h"
#include "tools/content/format.h"

#define BT_CONTENT_MAX_TEXT ((size_t)64 << 20) /* bytes of one document's text */

/* What is known of the bytes, and what is wanted. Every field is optional. */
typedef struct {
  const char *name;       /* a file's name, or a few words; it starts each message */
  const char *media_type; /* as in a Content-Type header, perhaps with a charset */
  const char *encoding;   /* a label, which outranks that charset */
  const char *part;       /* the name of the one attachment or sheet that is wanted */
  enum {
    BT_CONTENT_AS_FOUND,
    BT_CONTENT_AS_SOURCE, /* decoded and not parsed, as for a mail's own lines */
    BT_CONTENT_AS_PAGE,   /* taken for HTML */
    BT_CONTENT_AS_MEDIA,  /* the bytes as they are */
  } as;
  bt_deadline deadline; /* for the parsers, which also have a limit of their own */
  json_t **warnings;    /* a list, which is made if it is NULL, for sentences to a person */
  int depth;            /* of attachments within attachments */
} bt_content_source;

/* Fails with BT_TOOL, or as bt_deadline_check does. */
BT_MUST_CHECK bt_status bt_content_read(bt_span bytes, const bt_content_source *source, json_t **out);
/* The step of bt_content_read that decodes text, with its warnings. Fails if the bytes are not text. */
BT_MUST_CHECK bt_status bt_content_decode(bt_span bytes, const bt_content_source *source, bt_decoded *out);
/* Sets what a call's `part`, `encoding` and `as` ask for. The source borrows from `args`. */
BT_MUST_CHECK bt_status bt_content_read_options(const json_t *args, bt_content_source *source);

#define BT_CONTENT_MAX_WARNINGS 20 /* from one call of a tool; the last says that there were more */
BT_MUST_CHECK bt_status bt_content_add_warning(json_t **warnings, bt_span text);
/* Adds a warning that starts with the source's name. */
BT_MUST_CHECK bt_status bt_content_warn(const bt_content_source *source, const char *format, ...)
    BT_PRINTF(2, 3);
#endif
