/* The text of a mail: its headers, its body as a mail client shows it, and each attachment's text. */
#ifndef BT_TOOLS_CONTENT_MAIL_H
#define BT_TOOLS_CONTENT_MAIL_H

#include "tools/content/content.h"

#define BT_MAIL_MAX_DEPTH 8   /* mails attached to mails */
#define BT_MAIL_MAX_PARTS 200 /* bodies and attachments in one */

/* With `source->part`, gives that attachment alone. Otherwise a part that has no text is noted in its place,
 * and the rest is still read. */
BT_MUST_CHECK bt_status bt_mail_read(bt_span bytes, const bt_content_source *source, json_t **out);
#endif
