/* Has the planner write a plan that passes the checker.
 *
 * Invariant: the planner is told only the view, the job's request, the conversation that it is given, and
 * what the checker says of its own text. Nothing here can reach a value or the journal. */
#ifndef BT_RUNTIME_DRAFTING_H
#define BT_RUNTIME_DRAFTING_H

#include "runtime/pass/view.h"

/* Starts as {0}. Clear it whether or not the call that filled it succeeded. */
typedef struct {
  json_t *source;       /* a string. After a failure, the last text that the checker refused, or NULL */
  json_t *returns;      /* the result's type. NULL until a plan has passed */
  json_t *conversation; /* up to the reply that held `source`, for a repair. NULL for a saved plan */
} bt_draft;
void bt_draft_clear(bt_draft *draft);

typedef struct {
  const bt_engine *engine;
  bt_view *view;
  const bt_job *job;
  bt_deadline deadline;
  /* NULL for a first plan. For a repair, the failed plan's conversation, after bt_planner_tell_failure. */
  const json_t *repair;
  const char *run; /* or NULL */
} bt_drafting;

/* Adds to `usage` even when it fails. */
BT_MUST_CHECK bt_status bt_draft_write(const bt_drafting *drafting, bt_usage *usage, bt_draft *out);
/* Checks a plan that the job brought, as the string `source`. */
BT_MUST_CHECK bt_status bt_draft_saved(const bt_view *view, json_t *source, bt_draft *out);

/* The checker's errors as one failure, or success. */
BT_MUST_CHECK bt_status bt_check_failure(const json_t *checked);
#endif
