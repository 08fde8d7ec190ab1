#ifndef BT_EVIDENCE_SHRINK_H
#define BT_EVIDENCE_SHRINK_H

#include "tests/evidence/properties.h"

/* Drops lines from `plan` for as long as the property still gives `found`. Leaves the reason in `test`. */
void shrink(trial *test, property check, finding found, bt_buffer *plan);
#endif
