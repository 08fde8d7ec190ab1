/* What a run is listed and searched by, so that a list costs the same whatever its runs hold.
 *
 * This is the one part of the journal that looks inside a job or a report. A large one is stored with a
 * brief, which lists read in its place. A brief is derived and is not hashed, so nothing acts on it. */
#ifndef BT_RUNTIME_JOURNAL_BRIEF_H
#define BT_RUNTIME_JOURNAL_BRIEF_H

#include "runtime/journal/database.h"

/* Each of these stores what is needed for a value whose text has `bytes`, in a transaction that holds the
 * run's row. A report's brief counts only while the row has this `seal`. */
BT_MUST_CHECK bt_status bt_brief_store_job(bt_connection *connection, const char *run, const json_t *job,
                                           size_t bytes);
BT_MUST_CHECK bt_status bt_brief_store_report(bt_connection *connection, const char *run, const char *seal,
                                              const json_t *report, size_t bytes);

/* A large report is itself stored beside its brief, and not in the run's row. The row changes with every
 * event, and SQLite goes over all of a row to change any of it. *in_row is `text` if it is small, and
 * otherwise NULL. Unless this is the run's first report, the one before it is dropped. */
BT_MUST_CHECK bt_status bt_report_store_if_large(bt_connection *connection, const char *run, const char *seal,
                                                 bt_span text, bool is_first, const char **in_row);

/* The report's small fields, the names of the others in "omitted", and an "outline" of its calls. */
BT_MUST_CHECK bt_status bt_brief_of_report(const json_t *report, json_t **out);

#define BT_WHOLE_REPORT_PART "whole report"
/* Columns for a query of `bt_runs r`. */
#define BT_WHOLE_JOB "(SELECT body FROM bt_events e WHERE e.serial = r.serial AND number = 0)"
#define BT_BRIEF_JOB                                                                                         \
  "COALESCE((SELECT body FROM bt_briefs b WHERE b.serial = r.serial AND part = 'job'), " BT_WHOLE_JOB ")"
#define BT_WHOLE_REPORT                                                                                      \
  "COALESCE(report, (SELECT body FROM bt_briefs b WHERE b.serial = r.serial AND part = "                     \
  "'" BT_WHOLE_REPORT_PART "'))"
#define BT_BRIEF_REPORT                                                                                      \
  "COALESCE((SELECT body FROM bt_briefs b WHERE b.serial = r.serial AND part = 'report'"                     \
  " AND b.seal = r.seal), " BT_WHOLE_REPORT ")"
#endif
