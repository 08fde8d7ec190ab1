/* The records of an approval: the calls that a person is shown, and what they decide. */
#ifndef BT_RUNTIME_RECORD_APPROVAL_H
#define BT_RUNTIME_RECORD_APPROVAL_H

#include "runtime/record/call.h"

#define BT_ID_SIZE 21 /* of a run's or an approval's id: 80 random bits in hexadecimal, and a NUL */
#define BT_MAX_REASON_BYTES 4096

/* A call that awaits a person. It is stored with its briefing beside it, which only people read. */
typedef struct {
  bt_call_record record;
  const char *digest;
  const json_t *origins;
  bool needs_result; /* it is in doubt and the plan uses its result, so "it was done" must come with one */
  const json_t *audience;    /* as bt_briefing_recipients gives it; NULL in an older record */
  const json_t *approvers;   /* its quorums, or NULL where anyone may decide */
  const json_t *accepted_by; /* under an earlier approval, or NULL */
} bt_shown_call;
extern const bt_record_field bt_shown_call_shape[];

typedef struct {
  const char *approval;
  int64_t expires;
  int64_t first;       /* how many calls came before those shown */
  const json_t *calls; /* each a bt_shown_call */
  bool is_outline;     /* not stored: it was read through bt_ask_outline */
} bt_ask_record;
extern const bt_record_field bt_ask_record_shape[];

/* Reads of each call only what the ledger and the tally go by: its tool, args, in_doubt, corrected, digest,
 * approvers and accepted_by. The rest is most of a long run's events, and is of no use once it is decided. */
extern const bt_json_filter bt_ask_outline;

/* Borrows from `ask`, whose labels must be unfolded. */
BT_MUST_CHECK bt_status bt_ask_call(const bt_ask_record *ask, size_t place, bt_shown_call *out);
/* As one of an ask's `calls`. Its labels are folded when the ask is stored. */
BT_MUST_CHECK bt_status bt_shown_call_encode(const bt_shown_call *call, json_t **out);
/* One of an ask's `calls`, as a report lists it. */
BT_MUST_CHECK bt_status bt_shown_call_for_report(const json_t *stored, json_t **out);

typedef struct {
  const char *approval;
  bool approve;
  const json_t *refuse; /* indexes in the report's calls, or NULL */
  bool done;            /* the call that is in doubt has had its effect */
  const json_t *result; /* and gave this; or NULL */
  bool grant;           /* the grants that the accepted calls offer are given too */
  const json_t *set;    /* each a bt_correction; or NULL */
  const char *by;       /* how the decision came, for the record */
  const char *person;   /* the name that counts towards a quorum, or NULL */
  const char *reason;
  int64_t time;
} bt_decision_record;
extern const bt_record_field bt_decision_record_shape[];

/* A person's value for one argument. */
typedef struct {
  int64_t call; /* its index in the report's calls */
  const char *parameter;
  const json_t *value;
} bt_correction;
/* Borrows from `json`. */
BT_MUST_CHECK bt_status bt_correction_decode(const json_t *json, bt_correction *out);

/* What the decision says of the call that has this index in the report. */
bt_consent bt_decision_consent(const bt_decision_record *decision, int64_t index, bool in_doubt);
#endif
