/* The records of one tool call: how it was judged, what was done about it, and what came of it. */
#ifndef BT_RUNTIME_RECORD_CALL_H
#define BT_RUNTIME_RECORD_CALL_H

#include "policy/gate.h"
#include "runtime/ledger/ledger.h"
#include "runtime/record/codec.h"

/* What a person said of the call. */
typedef struct {
  bool present, approve;
  const char *by, *person, *reason; /* as in bt_decision_record */
  const json_t *accepted_by;        /* all who did, where a rule says who must; or NULL */
  int64_t time;
  bool grant; /* they also gave the agent the grant that the call offered */
} bt_call_decision;

/* The call as people and rules see it. It describes: whether a call may start is the ledger's to say. */
typedef struct {
  const char *tool;
  const json_t *args; /* in their declared types: what rules see, a person is shown and the tool gets */
  bt_answer_kind verdict;
  bool ran;
  const json_t *why;    /* a string, or NULL */
  const json_t *grants; /* in words, the grant that covers it, or those that it proposes; or NULL */
  const json_t *labels, *control;
  int64_t line;
  bool in_doubt; /* it may or may not have had its effect, now or when it was put to a person */
  bt_concern concern;
  bt_call_decision decision;
  /* Both NULL unless a person corrected it: what the plan gave for each such parameter, and the digest of the
   * call as the plan made it. */
  const json_t *corrected;
  const char *planned;
} bt_call_record;
extern const bt_record_field bt_call_record_shape[];

typedef struct {
  bool present;
  bt_kind kind;
  const json_t *message;
  const char *code; /* one that the tool's `errors` lists, or NULL */
} bt_failure_record;
extern const bt_record_field bt_failure_record_shape[];
BT_MUST_CHECK bt_status bt_failure_of_record(const bt_failure_record *record);

typedef enum {
  BT_OUTCOME_VALUE,
  BT_OUTCOME_ERROR,
  BT_OUTCOME_DOUBT,    /* an error after which the call may have had its effect all the same */
  BT_OUTCOME_STAND_IN, /* there is no result, and the plan gets a blank that it may not use */
} bt_outcome_kind;

typedef struct {
  bool present;
  bt_outcome_kind kind;
  const json_t *value; /* NULL for null */
  bt_failure_record error;
  /* Each of these may be NULL. */
  const json_t *kept; /* the label of the places that it read */
  const json_t *memo, *follow_up, *warnings;
  const char *isolation;
} bt_outcome_record;
extern const bt_record_field bt_outcome_record_shape[];
bt_call_ending bt_outcome_ending(const bt_outcome_record *outcome);
/* The call as a report lists it. */
BT_MUST_CHECK bt_status bt_call_record_show(const bt_call_record *call, const bt_outcome_record *outcome,
                                            json_t **out);
#endif
