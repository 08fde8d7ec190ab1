/* Checks what a person decided, before it is recorded. */
#ifndef BT_RUNTIME_DECISION_H
#define BT_RUNTIME_DECISION_H

#include "runtime/pass/view.h"
#include "runtime/record/approval.h"

/* From a caller's keys, which it borrows from. Both functions fail with BT_USAGE. */
BT_MUST_CHECK bt_status bt_decision_read(const json_t *given, bt_decision_record *out);
/* Against the calls in the run's report, and the run's tools. */
BT_MUST_CHECK bt_status bt_decision_check(const bt_decision_record *decision, const json_t *calls,
                                          const bt_view *view);
#endif
