/* Makes the reads of a call_each side by side.
 *
 * When one starts, those that follow it are judged as if all before them had succeeded, and the ones that the
 * gate allows are made with it. Each is then judged again in its turn, and only then does the journal get it
 * and the plan its reply. So the journal, the labels and the verdicts are those of a plain loop. */
#ifndef BT_RUNTIME_PASS_CONCURRENT_H
#define BT_RUNTIME_PASS_CONCURRENT_H

#include "runtime/pass/dispatch.h"

#define BT_MAX_CONCURRENT_READS 16

typedef struct bt_early_reads bt_early_reads;
void bt_early_reads_free(bt_early_reads *early); /* Accepts NULL. */

/* As bt_dispatch_intended, for a call that may have been made early, or may have others made with it. */
BT_MUST_CHECK bt_status bt_dispatch_with_followers(bt_invocation *invocation);
/* Records, for the audit, the early reads whose turn will not come. */
BT_MUST_CHECK bt_status bt_pass_drop_early_reads(bt_pass *pass);
#endif
