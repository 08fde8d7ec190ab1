/* Undoes the wrapping of a mail's text that is sent as format=flowed (RFC 3676). */
#ifndef BT_TOOLS_CONTENT_FLOWED_H
#define BT_TOOLS_CONTENT_FLOWED_H

#include "base/buffer.h"

/* Adds a line for each paragraph, after its quote marks. With `delete_space`, which is delsp=yes, the space
 * at a break is no part of the text. */
void bt_flowed_unwrap(bt_span text, bool delete_space, bt_buffer *out);
#endif
