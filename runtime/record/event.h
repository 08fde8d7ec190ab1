/* A run's events. docs/events.md describes each. */
#ifndef BT_RUNTIME_RECORD_EVENT_H
#define BT_RUNTIME_RECORD_EVENT_H

#include "model/model.h"
#include "runtime/record/approval.h"
#include "runtime/record/dialogue.h"

extern const bt_record_field bt_usage_shape[];

typedef struct {
  const json_t *source, *returns;
  const json_t *conversation; /* with the planner; NULL for a saved plan */
  bt_usage usage;
} bt_plan_record;

typedef struct {
  bt_call_id call;
  const char *digest, *key;
  bool effect;
  bt_course course;
  int64_t place; /* among the calls that a person was shown, or BT_NO_PLACE */
  bt_call_record record;
  const json_t *origins;
  bt_outcome_record outcome; /* of a call that does not start, unless that ends the run */
  bool of_format_1;          /* set as it is read, and not stored */
} bt_call_event;

typedef struct {
  bt_call_id call;
  bt_outcome_record outcome; /* absent from "pending" */
} bt_outcome_event;

/* What the reader or the clock said. */
typedef struct {
  const char *digest, *via;
  int64_t line;
  const json_t *origins;
  const json_t *value; /* NULL for null */
  bt_failure_record error;
  bt_usage usage;
  bool was_ahead; /* it is an earlier "ahead" event's, now used */
} bt_answer_record;

/* A model could not be reached, and the run was put down. */
typedef struct {
  bool planner;
  const json_t *why;
  int64_t until;
  bt_usage usage;
} bt_pause_record;

/* Answers to some elements of an llm.ask_each that is still under way. */
typedef struct {
  const char *digest;
  const json_t *answers; /* [index, value] pairs */
  bt_usage usage;
} bt_partial_record;

typedef enum {
  BT_EVENT_NONE,
  BT_EVENT_PLAN,
  BT_EVENT_CALL,
  BT_EVENT_PENDING,
  BT_EVENT_OUTCOME,
  BT_EVENT_TAKEOVER,
  BT_EVENT_PEEK,
  BT_EVENT_ANSWER,
  BT_EVENT_AHEAD,
  BT_EVENT_PARTIAL,
  BT_EVENT_PAUSE,
  BT_EVENT_ASK,
  BT_EVENT_DECISION,
  BT_EVENT_READERS,
  BT_EVENT_TERMS,
} bt_event_kind;

typedef struct {
  bt_event_kind kind;
  json_t *held; /* what a decoded event borrows from */
  union {
    bt_plan_record plan;
    bt_call_event call;
    bt_outcome_event outcome; /* and pending */
    bt_call_record peek;
    bt_answer_record answer; /* and ahead */
    bt_partial_record partial;
    bt_pause_record pause;
    bt_ask_record ask;
    bt_decision_record decision;
    const json_t *readers;
    bt_terms terms;
  };
} bt_run_event;
void bt_run_event_clear(bt_run_event *event);
/* Gives `event` to a new owner, and leaves none behind. */
bt_run_event bt_run_event_take(bt_run_event *event);

const char *bt_event_name(bt_event_kind kind);
bt_event_kind bt_event_named(const char *name); /* BT_EVENT_NONE for a name that is not known */
const bt_record_field *bt_event_shape(bt_event_kind kind);

BT_MUST_CHECK bt_status bt_event_encode(const bt_run_event *event, bt_reader_sets *sets, json_t **out);
/* `body` must be in today's format. The event keeps it. Clear `out` whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_event_decode(bt_event_kind kind, json_t *body, const bt_reader_sets *sets,
                                        bt_run_event *out);
#endif
