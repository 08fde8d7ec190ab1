/* A run's events, arranged for replay. It alone turns an event into an entry of the ledger, whether the event
 * is read from the journal or is about to be written there.
 *
 * The steps are what the plan has already asked of the world, in order. While any remain, each request must
 * be the next of them, and is answered from it. */
#ifndef BT_RUNTIME_PASS_HISTORY_H
#define BT_RUNTIME_PASS_HISTORY_H

#include "runtime/pass/tally.h"
#include "runtime/pass/watch.h"
#include "runtime/record/job.h"
#include "runtime/record/reading.h"

typedef struct {
  bt_run_event event;  /* a plan, an answer, a call or terms; BT_EVENT_NONE where there is no step */
  bt_run_event ending; /* of a call that started, once it has an outcome */
  int64_t value_event; /* the event whose value is left in the journal until it is needed, or 0 */
  json_t *shown;       /* of a call that ended well, as reports list it, where that was made ahead; or NULL */
} bt_step;
void bt_step_clear(bt_step *step);
/* Of a call. Its `present` is false if there is none yet. */
bt_outcome_record bt_step_outcome(const bt_step *step);

/* Starts as {0}, which is the history of a run that has done nothing. */
typedef struct {
  bt_journal *journal;
  const char *run;
  bt_reading_place place;
  int64_t event_count; /* up to the last that was loaded */
  bt_ledger ledger;
  bt_reader_sets readers;
  const bt_watch *watch; /* is told of each event that is stored; or NULL */

  bt_step *steps;
  size_t step_count, next;
  size_t held_bytes;      /* of the steps' values that are not small */
  size_t approval_weight; /* of the last ask and its decisions */
  size_t weight;          /* about the stored bytes of the events that were loaded and are held */
  /* Answers that were paid for and are not yet used: "ahead" and "partial" events. */
  bt_run_event *spare;
  size_t spare_count;

  bt_run_event ask; /* that of the ledger's approval */
  bt_tally tally;   /* and what has been said of it, if it was read from the journal */
  int pauses;       /* since the run last got anywhere */
  bt_usage planner_usage, reader_usage;
} bt_history;

/* Checks the run's chain as it reads. Clear `history` whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_history_load(bt_journal *journal, const char *run, bt_history *history);
/* Loads the events that have been stored since. The history must have been neither replayed nor added to.
 * After a failure it is empty. */
BT_MUST_CHECK bt_status bt_history_catch_up(bt_history *history);
/* The copy can be replayed and added to. The two share their events' JSON, which neither may change. Clear it
 * whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_history_copy(const bt_history *history, bt_history *out);
/* Loads one more: a decision that the journal has just stored with this body. */
BT_MUST_CHECK bt_status bt_history_add_decision(bt_history *history, json_t *body);
void bt_history_clear(bt_history *history);
/* Enters the event in the ledger, which may refuse it, and then stores it. */
BT_MUST_CHECK bt_status bt_history_append(bt_history *history, bt_lease *lease, const bt_run_event *event,
                                          bt_write how);

/* The last step of this kind, borrowed, or NULL. */
const bt_run_event *bt_history_last(const bt_history *history, bt_event_kind kind);
/* The next step, borrowed, or NULL when none remain. */
const bt_step *bt_history_peek(const bt_history *history);
/* Takes the next step, if one remains. Fails unless it is of this kind and has this digest. */
BT_MUST_CHECK bt_status bt_history_next(bt_history *history, bt_event_kind kind, const char *digest,
                                        bt_step *out);
/* The failure of a replay that does not reach the next step, which leaves the run to be resumed. */
BT_MUST_CHECK bt_status bt_history_diverged(const bt_history *history, const char *how);
/* Appends the calls among the steps that remain, as a report lists them. */
BT_MUST_CHECK bt_status bt_history_list_remaining(const bt_history *history, json_t *calls);

/* Appends the calls of the last ask as a report lists them, and before them a null for each earlier call. */
BT_MUST_CHECK bt_status bt_history_list_asked(const bt_history *history, json_t *calls);

/* Takes the first spare event of this kind about this question. Its kind is BT_EVENT_NONE if there is none.
 */
bt_run_event bt_history_take_spare(bt_history *history, bt_event_kind kind, const char *digest);

/* The digest of a request. Takes `parts`. */
BT_MUST_CHECK bt_status bt_request_digest(json_t *parts, char out[BT_DIGEST_SIZE]);
/* That of a call. Neither the order of keys nor 2.0 for 2 makes a difference, but in a run of format 1. */
BT_MUST_CHECK bt_status bt_call_digest(const bt_job *job, const char *tool, const json_t *args,
                                       char out[BT_DIGEST_SIZE]);
#endif
