/* Checks one run against its hashes. Replay and the audit both go by these rules.
 *
 * Each function describes the first damage in *damage, and leaves a description that is already there. */
#ifndef BT_RUNTIME_JOURNAL_VERIFY_H
#define BT_RUNTIME_JOURNAL_VERIFY_H

#include "runtime/journal/brief.h"
#include "runtime/journal/chain.h"

/* The columns that these functions read from `bt_runs r`, and from an event's row beside its body. */
#define BT_VERIFIED_RUN_COLUMNS                                                                              \
  "serial, id AS run, owner AS \"user\", idempotency_key, status, created, events, head, "                   \
  "seal, " BT_WHOLE_REPORT " AS report"
#define BT_VERIFIED_EVENT_COLUMNS "number, kind, time, hash AS digest"

/* An event as it is stored. All of it is borrowed. */
typedef struct {
  int64_t number, time;
  const char *kind, *digest;
  bt_span body;
} bt_event_row;
/* From a row with those columns and `body`. */
bt_event_row bt_event_row_of(const json_t *row);

typedef struct {
  const json_t *run;
  bt_buffer *damage;
  int64_t last; /* the number of the last event seen, or -1 */
  bt_hash chain;
} bt_verifier;

BT_PRINTF(2, 3) void bt_note_damage(bt_buffer *damage, const char *format, ...);

/* Checks the run's status and report. */
bt_verifier bt_verify_start(const json_t *run, bt_buffer *damage);
/* Checks the next event. The first is the job. */
void bt_verify_event(bt_verifier *verifier, bt_event_row event);
/* Checks that the last event was the one that the run's row names. */
void bt_verify_end(bt_verifier *verifier);
#endif
