/* What the plan, the person and the bank have seen of a run, and what they may object to. It never reads a
 * ledger. */
#ifndef BT_TESTS_LEDGER_ORACLE_H
#define BT_TESTS_LEDGER_ORACLE_H

#include "tests/unit/ledger/ledgers.h"

/* The run as its plan and its person know it. What the journal loses, this loses too.
 *
 * An errand is one payment that the plan wants. Until it is told that the payment was made, each call to the
 * same payee is another try at the same errand. */
typedef struct {
  uint8_t finished; /* calls that the plan has gone past */
  uint8_t open;     /* 1 + the payee of the next, once that has been tried */
  bool may_repair : 1, repaired : 1, paid : 1, paid_before_repair : 1, skipped : 1;
  struct question {
    uint8_t count : 2, payees : 2, doubts : 2, errand : 2; /* a bit for each call shown; the doubted errand */
  } question;
  struct dealings {
    uint8_t errand : 2; /* the call that began it, or 0 */
    uint8_t tries : 2;  /* since the first that got no answer */
    uint8_t leave : 2;  /* acceptances that are unused */
    bool was_unsure : 1, may_retry : 1, retrying : 1, skipped_since : 1, refused : 1;
  } with[PAYEES];
} story;

static void go_past(story *run, bool failed) {
  run->finished++;
  run->open = 0;
  run->may_repair = failed && !run->repaired;
}

static void end_errand(story *run, struct dealings *payee) {
  *payee = (struct dealings){.leave = payee->leave, .refused = payee->refused};
  run->paid = true;
  go_past(run, false);
}

static void tell_of_call(story *run, note call) {
  struct dealings *payee = &run->with[call.payee];
  if (call.course == BT_COURSE_TAKE_AS_DONE) {
    end_errand(run, payee);
  } else if (bt_course_starts(call.course)) {
    run->open = 1 + call.payee;
    run->may_repair = false;
    if (!payee->errand) payee->errand = call.id;
    if (call.course == BT_COURSE_START_APPROVED) payee->leave--;
    payee->was_unsure = payee->tries > 0;
    if (payee->tries < BT_MAX_SENDS) payee->tries++;
    payee->retrying = payee->may_retry && call.course != BT_COURSE_START_APPROVED;
    payee->may_retry = payee->skipped_since = false;
  } else {
    for (int i = 0; call.course == BT_COURSE_SKIP && i < PAYEES; i++)
      run->skipped = run->with[i].skipped_since = true;
    go_past(run, call.course == BT_COURSE_DENY);
  }
}

static void tell_of_ending(story *run, note end) {
  struct dealings *payee = &run->with[end.payee];
  if (end.ending == BT_ENDED_WELL) {
    end_errand(run, payee);
    return;
  }
  if (end.ending != BT_ENDED_UNSURE && !payee->was_unsure) {
    payee->tries = 0;
    payee->may_retry = end.ending == BT_ENDED_UNCHANGED && !payee->retrying;
  }
  payee->was_unsure = payee->retrying = false;
  if (end.is_told) go_past(run, true);
}

static void end_question(story *run) {
  run->question = (struct question){0};
  for (int i = 0; i < PAYEES; i++) run->with[i].leave = 0;
}

static void tell(story *run, note last) {
  switch (last.kind) {
  case BT_ENTRY_CALL: tell_of_call(run, last); break;
  case BT_ENTRY_ENDED: tell_of_ending(run, last); break;
  case BT_ENTRY_PLAN:
    end_question(run);
    run->repaired = true;
    run->may_repair = false;
    run->paid_before_repair = run->paid;
    break;
  case BT_ENTRY_ASKED:
    end_question(run);
    run->may_repair = false;
    run->question.count = last.count;
    for (int i = 0; i < last.count; i++) {
      run->question.payees |= last.shown[i].payee << i;
      run->question.doubts |= last.shown[i].in_doubt << i;
      if (last.shown[i].in_doubt) run->question.errand = run->with[last.shown[i].payee].errand;
    }
    break;
  case BT_ENTRY_DECIDED:
    for (int i = 0; i < last.count; i++) {
      struct dealings *payee = &run->with[run->question.payees >> i & 1];
      payee->leave += last.shown[i].consent == BT_ACCEPTED;
      payee->refused |= last.shown[i].consent == BT_REFUSED;
    }
    run->question = (struct question){0};
    break;
  }
}

/* What is wrong with starting this call, or NULL. Whether a doubt was heeded is left to the bank to find. */
static const char *object_to_starting(const story *run, note call, const bt_proposal *proposal) {
  const struct dealings *payee = &run->with[call.payee];
  if (proposal->gate == BT_GATE_DENIES) return "a call runs that was denied";
  if (call.course == BT_COURSE_START_APPROVED) {
    if (!payee->leave) return "a call runs on leave that nobody gave";
    return proposal->oldest_ms > 0 ? "a call runs on leave that has lapsed" : NULL;
  }
  bool repeats = payee->may_retry || (proposal->idempotent && payee->tries > 0);
  if (proposal->gate == BT_GATE_ASKS && (!repeats || proposal->tells_more))
    return "a call runs unasked that the gate asks about";
  if (payee->refused) return "a call runs unasked that was refused";
  if (payee->tries >= BT_MAX_SENDS) return "a call is sent unasked without end";
  if (repeats ? payee->skipped_since : run->skipped) return "a call runs unasked after a skip";
  return run->paid_before_repair && !repeats ? "a repaired plan pays unasked" : NULL;
}

/* What has really happened. Nothing is ever lost from it. */
typedef struct {
  uint8_t errands[PAYEES], keys[PAYEES]; /* a bit for each that has been paid */
} bank;

static bool is_paid(const bank *world, int payee, int errand) { return world->errands[payee] >> errand & 1; }

static const char *pay(bank *world, note call, int errand, bool honours_keys) {
  if (honours_keys && world->keys[call.payee] >> call.key & 1) return NULL;
  if (is_paid(world, call.payee, errand)) return "a payment is made twice";
  world->errands[call.payee] |= 1 << errand;
  if (honours_keys) world->keys[call.payee] |= 1 << call.key;
  return NULL;
}

/* A person who is told of a doubt looks, and answers truly. One who is not told has no reason to look. */
static bool would_answer(const story *run, const bank *world, int place, bt_consent consent,
                         bool honours_keys) {
  if (!(run->question.doubts >> place & 1)) return consent != BT_SAID_DONE;
  bool happened = is_paid(world, run->question.payees >> place & 1, run->question.errand);
  if (consent == BT_SAID_DONE) return happened;
  return consent == BT_REFUSED || !happened || honours_keys;
}
#endif
