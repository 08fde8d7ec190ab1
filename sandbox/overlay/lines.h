/* The difference between two texts, line by line. */
#ifndef BT_SANDBOX_OVERLAY_LINES_H
#define BT_SANDBOX_OVERLAY_LINES_H

#include "base/buffer.h"

/* Appends the hunks of a unified diff. It is a shortest one, unless that would have over 1,000 changed lines.
 */
BT_MUST_CHECK bt_status bt_lines_diff(bt_buffer *out, bt_span before, bt_span after);
#endif
