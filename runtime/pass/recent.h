/* The histories of runs that were lately taken up, so that a run that stops a hundred times does not read its
 * whole journal a hundred times.
 *
 * Invariant: a history that is kept holds only what was read from the journal and checked. No pass changes
 * it, since each gets a copy, and it counts only while the stored chain goes on from its last event. So with
 * a sound journal it changes nothing but the cost. Later damage to an event that is kept goes unseen here. */
#ifndef BT_RUNTIME_PASS_RECENT_H
#define BT_RUNTIME_PASS_RECENT_H

#include "runtime/pass/history.h"

/* One engine's. Any thread may use it. */
typedef struct bt_recent_runs bt_recent_runs;
BT_MUST_CHECK bt_status bt_recent_runs_new(bt_recent_runs **out);
void bt_recent_runs_free(bt_recent_runs *recent); /* Accepts NULL. */

/* One run's history, on loan. A copy shares its JSON, so it is lent to one holder at a time. */
typedef struct bt_recent_run bt_recent_run;

/* As bt_history_load. *loan is the caller's earlier loan of this run, or NULL. Most runs come here once, so
 * events are kept only from the second time. */
BT_MUST_CHECK bt_status bt_recent_load(bt_recent_runs *recent, bt_journal *journal, const char *run,
                                       bt_recent_run **loan, bt_history *out);
/* Each takes `loan`. */
void bt_recent_give_back(bt_recent_runs *recent, bt_recent_run *loan);
void bt_recent_forget(bt_recent_run *loan); /* Accepts NULL. */
#endif
