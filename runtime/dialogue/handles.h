/* The handles of a turn in a client's conversation. */
#ifndef BT_RUNTIME_DIALOGUE_HANDLES_H
#define BT_RUNTIME_DIALOGUE_HANDLES_H

#include "runtime/pass/view.h"

/* As bt_view_add_handles, for a job with a dialogue: input.history, and earlier.turnN. */
BT_MUST_CHECK bt_status bt_dialogue_add_handles(const bt_job *job, bt_labels *labels, bt_view *view);
/* Adds input.results to such a view, once. Takes `results`. */
BT_MUST_CHECK bt_status bt_dialogue_add_results(bt_labelled *results, bt_labels *labels, bt_view *view);
#endif
