/* What people have said so far of the calls of one approval.
 *
 * An approval takes decisions until each call is refused, or accepted by all whom it needs. A correction ends
 * it at once, so that nobody accepts arguments that they were not shown.
 *
 * Invariant: the tally follows from the ask and its decisions alone, and counts nobody twice, whatever was
 * checked before a decision was stored. */
#ifndef BT_RUNTIME_PASS_TALLY_H
#define BT_RUNTIME_PASS_TALLY_H

#include "runtime/record/event.h"

/* How one of the calls stands. */
typedef struct {
  bt_shown_call shown;      /* it borrows from the ask */
  bt_consent consent;       /* the latest, except that a refusal stands */
  bt_call_decision said;    /* by whoever gave that */
  const json_t *result;     /* that they gave for a call in doubt, or NULL */
  json_t *accepted_by;      /* the people who accepted it as it now is */
  json_t *args, *corrected; /* as in bt_call_record, after any correction */
  char digest[BT_DIGEST_SIZE];
  bool shown_again; /* a new batch has taken it up */
} bt_standing;

/* Starts as {0}. */
typedef struct {
  bt_standing *calls;
  size_t count;
  int64_t first; /* as in the ask */
  bool is_final;
  json_t *held; /* a list of the decisions that it borrows from */
} bt_tally;
void bt_tally_clear(bt_tally *tally);
/* The copy borrows from the same ask. Clear it whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_tally_copy(const bt_tally *tally, bt_tally *out);

/* `ask` must outlive the tally. */
BT_MUST_CHECK bt_status bt_tally_begin(bt_tally *tally, const bt_ask_record *ask);
/* `event` is a decision that was read from the journal. */
BT_MUST_CHECK bt_status bt_tally_add(bt_tally *tally, const bt_run_event *event);
/* Appends an ask's calls as a report lists them, with what has been said of each. `tally` is that ask's, or
 * NULL for one that is not yet stored. */
BT_MUST_CHECK bt_status bt_tally_list(const bt_tally *tally, const json_t *asked, json_t *calls);
#endif
