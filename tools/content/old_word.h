/* The text of a Word document in the old .doc format, from antiword. */
#ifndef BT_TOOLS_CONTENT_OLD_WORD_H
#define BT_TOOLS_CONTENT_OLD_WORD_H

#include "tools/content/content.h"

BT_MUST_CHECK bt_status bt_old_word_read(bt_span bytes, const bt_content_source *source, json_t **out);
#endif
