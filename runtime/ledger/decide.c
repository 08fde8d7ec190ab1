/* What may be done with a call, given all that has happened in its run. */
#include "runtime/ledger/guards.h"
#include "runtime/ledger/ledger.h"
#include <string.h>

bool bt_course_starts(bt_course course) {
  return course == BT_COURSE_START || course == BT_COURSE_START_APPROVED || course == BT_COURSE_RETRY ||
         course == BT_COURSE_RESEND;
}

bool bt_concern_is_doubt(bt_concern concern) {
  return concern == BT_CONCERN_IN_DOUBT || concern == BT_CONCERN_REPEATS_DOUBT;
}

static bool is_doubted(const bt_ledger_call *precedent, const bt_proposal *proposal) {
  return proposal->has_effect && precedent && precedent->unsure;
}

static bool may_resend(const bt_ledger_call *precedent, const bt_proposal *proposal) {
  return is_doubted(precedent, proposal) && proposal->idempotent &&
         !BT_GUARD(SEND_LIMIT, precedent->sends >= BT_MAX_SENDS);
}

static bool may_retry(const bt_ledger_call *precedent) {
  return precedent && precedent->unchanged && !BT_GUARD(ONE_RETRY, precedent->was_retry);
}

static bool was_refused(const bt_ledger *ledger, const char *digest) {
  for (size_t i = 0; i < ledger->refused_count; i++)
    if (strcmp(ledger->refused[i], digest) == 0) return true;
  return false;
}

static bool had_effect_under_earlier_plan(const bt_ledger *ledger, const char *tool) {
  for (size_t i = 0; i < ledger->call_count && ledger->calls[i].plan < ledger->plans; i++) {
    const bt_ledger_call *call = &ledger->calls[i];
    if (call->started && call->has_effect && !call->unchanged && strcmp(call->tool, tool) == 0) return true;
  }
  return false;
}

static bt_concern concern_besides_doubt(const bt_ledger *ledger, const bt_proposal *proposal,
                                        bt_call_id before) {
  const bt_ledger_call *precedent = bt_ledger_find(ledger, before);
  if (BT_GUARD(REFUSAL_STANDS, was_refused(ledger, proposal->digest))) return BT_CONCERN_WAS_REFUSED;
  if (!proposal->has_effect) return BT_CONCERN_NONE;

  /* A repeat finishes what its precedent began, so only what has happened since can count against it. */
  bool repeats = may_resend(precedent, proposal) || may_retry(precedent);
  if (BT_GUARD(AFTER_SKIP, ledger->last_skipped > (repeats ? before : 0))) return BT_CONCERN_AFTER_SKIP;
  if (BT_GUARD(AFTER_REPAIR, !repeats && had_effect_under_earlier_plan(ledger, proposal->tool)))
    return BT_CONCERN_AFTER_REPAIR;
  return BT_CONCERN_NONE;
}

/* Whether a repeat needs leave of its own, since the gate asks for a reason that its precedent did not meet.
 */
static bool asks_anew(const bt_proposal *proposal) {
  return proposal->gate == BT_GATE_ASKS && BT_GUARD(TELLS_MORE, proposal->tells_more);
}

bt_concern bt_ledger_concern(const bt_ledger *ledger, const bt_proposal *proposal) {
  bt_call_id before = bt_ledger_precedent(ledger, proposal->id, proposal->digest);
  const bt_ledger_call *precedent = bt_ledger_find(ledger, before);
  bt_concern other = concern_besides_doubt(ledger, proposal, before);
  if (!is_doubted(precedent, proposal)) return other;
  /* Whatever a person is asked for, they are told of the doubt. */
  if (may_resend(precedent, proposal) && other == BT_CONCERN_NONE && !asks_anew(proposal)) return other;
  return before == proposal->id ? BT_CONCERN_IN_DOUBT : BT_CONCERN_REPEATS_DOUBT;
}

/* The place of an answer that this call can spend, or BT_NO_PLACE. */
static int64_t find_answer(const bt_ledger *ledger, const bt_proposal *proposal, bool in_doubt) {
  if (!ledger->approval.decided) return BT_NO_PLACE;
  if (BT_GUARD(ANSWER_LAPSES, ledger->approval.decided_ms < proposal->oldest_ms)) return BT_NO_PLACE;
  for (size_t place = 0; place < ledger->approval.count; place++) {
    const bt_question_to_person *shown = &ledger->approval.shown[place];
    if (BT_GUARD(ANSWER_ONCE, shown->spent)) continue;
    if (BT_GUARD(ANSWER_MATCHES, strcmp(shown->digest, proposal->digest) != 0)) continue;
    if (BT_GUARD(ANSWER_KNEW, shown->in_doubt != in_doubt)) continue;
    return (int64_t)place;
  }
  return BT_NO_PLACE;
}

static bt_course course_for_answer(const bt_ledger *ledger, const bt_proposal *proposal, bt_consent consent) {
  switch (consent) {
  case BT_ACCEPTED: return BT_COURSE_START_APPROVED;
  case BT_SAID_DONE: return BT_COURSE_TAKE_AS_DONE;
  case BT_REFUSED:
    /* Where a person accepted the rest of a batch, a refusal that would end the run skips the call instead.
     */
    return ledger->approval.goes_on && !proposal->catchable ? BT_COURSE_SKIP : BT_COURSE_REFUSE;
  case BT_UNANSWERED: break;
  }
  return BT_COURSE_WAIT;
}

/* The course of a call that raises no concern, if it needs no person. */
static bt_course course_unasked(const bt_ledger_call *precedent, const bt_proposal *proposal) {
  if (asks_anew(proposal)) return BT_COURSE_WAIT;
  if (may_resend(precedent, proposal)) return BT_COURSE_RESEND;
  if (may_retry(precedent)) return BT_COURSE_RETRY;
  return BT_GUARD(GATE, proposal->gate == BT_GATE_ASKS) ? BT_COURSE_WAIT : BT_COURSE_START;
}

static bool is_dealt_with(const bt_ledger_call *call) {
  return call && (call->state == BT_CALL_DONE || call->state == BT_CALL_REFUSED ||
                  call->state == BT_CALL_WITH_CLIENT);
}

bt_decision bt_ledger_decide(const bt_ledger *ledger, const bt_proposal *proposal) {
  bt_call_id before = bt_ledger_precedent(ledger, proposal->id, proposal->digest);
  const bt_ledger_call *precedent = bt_ledger_find(ledger, before);
  bt_decision decision = {.course = BT_COURSE_WAIT, .place = BT_NO_PLACE, .key_of = proposal->id};
  if (precedent) decision.twins = before == proposal->id ? precedent->twins : precedent->twins + 1;
  if (BT_GUARD(SAME_KEY, before == proposal->id || is_doubted(precedent, proposal))) {
    decision.key = precedent->key;
    decision.key_of = precedent->key_of;
  }

  bt_concern concern = bt_ledger_concern(ledger, proposal);
  if (BT_GUARD(DEALT_WITH, is_dealt_with(bt_ledger_find(ledger, proposal->id)))) {
    decision.course = BT_COURSE_RECALL;
  } else if (BT_GUARD(DENIAL, proposal->gate == BT_GATE_DENIES)) {
    decision.course = BT_COURSE_DENY;
  } else if (concern == BT_CONCERN_NONE) {
    decision.course = course_unasked(precedent, proposal);
  }
  if (decision.course != BT_COURSE_WAIT) return decision;

  decision.place = find_answer(ledger, proposal, bt_concern_is_doubt(concern));
  if (decision.place != BT_NO_PLACE)
    decision.course = course_for_answer(ledger, proposal, ledger->approval.shown[decision.place].consent);
  return decision;
}
