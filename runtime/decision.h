/* Checks what a person decided, before it is recorded. */
#ifndef BT_RUNTIME_DECISION_H
#define BT_RUNTIME_DECISION_H

#include "runtime/pass/view.h"
#include "runtime/record/approval.h"

/* From a caller's keys, which it borrows from. Fails with BT_USAGE. */
BT_MUST_CHECK bt_status bt_decision_read(const json_t *given, bt_decision_record *out);
/* Against the calls that bt_history_list_asked gives, and the run's tools. It puts corrections in their
 * declared types. It also fails with BT_REJECTED for a person who may not accept, and BT_CONFLICT for one who
 * has. */
BT_MUST_CHECK bt_status bt_decision_check(const bt_decision_record *decision, const json_t *calls,
                                          const bt_view *view);
/* Whether a rule says who must accept any of them, so that their approval may take several decisions. */
bool bt_calls_name_approvers(const json_t *calls);
#endif
