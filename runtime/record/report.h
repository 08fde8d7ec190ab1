/* A run's report: how its last pass ended. docs/library.md describes what callers get. */
#ifndef BT_RUNTIME_RECORD_REPORT_H
#define BT_RUNTIME_RECORD_REPORT_H

#include "runtime/record/event.h"

typedef enum {
  BT_RUN_RUNNING,
  BT_RUN_WAITING,
  BT_RUN_DONE,
  BT_RUN_FAILED,
  BT_RUN_REFUSED,
  BT_RUN_DENIED,
} bt_run_status;
const char *bt_run_status_name(bt_run_status status);
BT_MUST_CHECK bt_status bt_run_status_named(const char *name, bt_run_status *out);
bool bt_run_has_ended(bt_run_status status);
bt_run_status bt_run_status_for(const bt_error *error, bool anything_ran);

/* A call that a client must run. */
typedef struct {
  bool present;
  const char *tool, *key;
  const json_t *args;
  const json_t *others; /* [{"tool", "args", "key"}]: reads that it may run at the same time; or NULL */
} bt_pending_record;

typedef struct {
  bool present;
  bt_usage total, planner, quarantine;
} bt_usage_record;

/* Whatever is a pointer may be NULL, except `output` and `calls`. */
typedef struct {
  const char *run;
  bt_run_status status;
  const char *approval;
  int64_t expires;
  const json_t *result, *label, *marks;
  const json_t *output, *output_label;
  const json_t *calls;
  struct bt_report_error {
    bool present;
    bt_kind kind;
    int64_t line;
    const json_t *message;
  } error;
  const json_t *cause; /* the error's own message, where that is withheld from the run's audience */
  const json_t *plan, *returns;
  int64_t repairs;
  bt_usage_record usage;
  const json_t *warnings;
  bt_pending_record pending;
  const char *needs; /* "secrets" or "model" */
  int64_t resume_at;
  bt_terms terms; /* where the client has changed the job's */
  bt_heard_record heard;
} bt_report;

/* Whether its plan is the run's first. A later one was shaped by data, so no planner is shown it again. */
static inline bool bt_report_has_first_plan(const bt_report *report) {
  return report->plan && !report->repairs && !report->terms.present;
}

BT_MUST_CHECK bt_status bt_report_encode(const bt_report *report, json_t **out);
/* Upgrades `stored` in place, and borrows from it. */
BT_MUST_CHECK bt_status bt_report_decode(json_t *stored, bt_report *out);
BT_MUST_CHECK bt_status bt_report_show(const bt_report *report, json_t **out);

/* As callers get it, for a run that has done nothing. `id` and `error` may be NULL. NULL when out of memory.
 */
json_t *bt_report_new(const char *id, bt_run_status status, const bt_error *error);
/* As callers get it, for the journal's row of a run. */
BT_MUST_CHECK bt_status bt_report_of_row(const json_t *row, json_t **out);
#endif
