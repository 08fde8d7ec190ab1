/* Reads a run's events from the journal as records of today's format, whichever they were stored in. */
#ifndef BT_RUNTIME_RECORD_READING_H
#define BT_RUNTIME_RECORD_READING_H

#include "runtime/journal/journal.h"
#include "runtime/record/event.h"

/* `stored` is the event in the journal that gave rise to `event`. The visitor may take `event`. */
typedef bt_status (*bt_run_event_visitor)(void *context, bt_run_event *event, const bt_stored_event *stored);

/* As bt_journal_replay, from the first. It adds the run's lists of readers to `sets`, and does not visit
 * their events. */
BT_MUST_CHECK bt_status bt_events_read(bt_journal *journal, const char *run, bt_reader_sets *sets,
                                       bt_run_event_visitor visit, void *context);

/* How far a run's events have been read. Starts as {0}. */
typedef struct {
  bt_replay_mark mark;
  int64_t format; /* of the last event */
} bt_reading_place;
/* An event of format 1 can be upgraded only along with those before it. */
static inline bool bt_reading_can_go_on(const bt_reading_place *place) { return place->format != 1; }
/* As bt_events_read, for the events after `place`, which it moves on. Any ask but the last may be
 * given as an outline. */
BT_MUST_CHECK bt_status bt_events_read_on(bt_journal *journal, const char *run, bt_reading_place *place,
                                          bt_reader_sets *sets, bt_run_event_visitor visit, void *context);

/* The `value` of the outcome or answer that has this number. */
BT_MUST_CHECK bt_status bt_event_read_value(bt_journal *journal, const char *run, int64_t number,
                                            json_t **out);
#endif
