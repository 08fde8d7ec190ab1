/* The difference between two texts, line by line.
 *
 * Why not a library: git's xdiff is packaged only inside libgit2, which would add a TLS and an SSH library to
 * every start. GNU diff is a program, which a host may lack, and which would read a command's files outside
 * the sandbox. What a person approves rests on this, so its work also has a fixed bound. */
#ifndef BT_SANDBOX_OVERLAY_LINES_H
#define BT_SANDBOX_OVERLAY_LINES_H

#include "base/buffer.h"

/* Appends the hunks of a unified diff. It is a shortest one, unless that would have over 1,000 changed lines.
 */
BT_MUST_CHECK bt_status bt_lines_diff(bt_buffer *out, bt_span before, bt_span after);
#endif
