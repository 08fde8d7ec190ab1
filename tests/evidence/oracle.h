/* Real Lua, as the judge of what a plan should print. */
#ifndef BT_EVIDENCE_ORACLE_H
#define BT_EVIDENCE_ORACLE_H

#include "base/buffer.h"

typedef enum { ORACLE_DONE, ORACLE_FAILED, ORACLE_MALFORMED, ORACLE_GAVE_UP } oracle_ending;

/* Appends what `plan` prints to `output`, and any error, without its position, to `message`. It gives up on a
 * plan that runs long, recurses deeply or grows large. */
oracle_ending oracle_run(bt_span plan, bt_buffer *output, bt_buffer *message);
#endif
