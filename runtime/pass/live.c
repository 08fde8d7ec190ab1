/* The driver that does a run's work. It asks the ledger what to do with each call, records that, and does it.
 *
 * Invariant: the intent to have an effect is durable before the effect starts. */
#include "runtime/pass/concurrent.h"
#include "runtime/pass/evidence.h"
#include "runtime/pass/once.h"
#include "runtime/pass/question.h"
#include "runtime/pass/tracing.h"

static bt_status record_call(bt_tool_call *call, bt_decision decision, bt_write how) {
  char key[BT_LEDGER_TEXT_SIZE];
  if (decision.key)
    memcpy(key, decision.key, sizeof key);
  else
    bt_call_new_key(call, decision.twins, key);
  bt_call_event event = {.call = call->id,
                         .digest = call->digest,
                         .key = key,
                         .effect = bt_call_has_effect(call),
                         .course = decision.course,
                         .place = decision.place,
                         .record = call->record,
                         .outcome = call->outcome};
  BT_TRY(bt_call_origins(call, &event.origins));
  return bt_pass_record(call->pass, &(bt_run_event){BT_EVENT_CALL, .call = event}, how);
}

/* ---- Calls that do not start ---- */

/* It spends no answer, and has the outcome that it has been given, if any. */
static bt_status record_denial(bt_tool_call *call) {
  return record_call(call, (bt_decision){.course = BT_COURSE_DENY, .place = BT_NO_PLACE}, BT_WRITE_BUFFERED);
}

static bt_status deny(bt_tool_call *call) {
  BT_TRY(bt_call_end_denied(call));
  return record_denial(call);
}

static bt_status refuse(bt_tool_call *call, bt_decision decision) {
  const char *reason = call->record.decision.reason;
  if (decision.course == BT_COURSE_SKIP)
    bt_call_end_unrun(call);
  else
    BT_TRY(bt_call_fail(call, bt_fail(BT_REJECTED, "a person rejected the call%s%s", reason ? ": " : "",
                                      reason ? reason : "")));
  return record_call(call, decision, BT_WRITE_BUFFERED);
}

/* What a person says that the call gave is labelled as if the tool had said it. */
static bt_status take_as_done(bt_tool_call *call, bt_decision decision) {
  const json_t *result = call->pass->history.tally.calls[decision.place].result;
  const bt_type *returns = call->gate.contract->returns;
  call->record.ran = true;
  if (!result && returns && !returns->optional) {
    bt_call_end_unrun(call);
  } else {
    BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
    BT_TRY(bt_invocation_open(call, NULL, &invocation));
    invocation.reply.given.value = bt_json_share(result);
    BT_TRY(bt_invocation_finish(&invocation));
  }
  return record_call(call, decision, BT_WRITE_KEPT);
}

/* ---- Calls that do ---- */

static bt_status record_intent(bt_invocation *invocation, bt_decision decision) {
  bt_tool_call *call = invocation->call;
  bool effect = bt_call_has_effect(call);
  if (effect && invocation->place.name)
    BT_TRY(bt_invocation_mark_place(invocation, invocation->place, BT_WRITE_KEPT));
  call->record.ran = true;
  bt_status status = record_call(call, decision, effect ? BT_WRITE_DURABLE : BT_WRITE_BUFFERED);
  call->record.ran = !bt_failed(status);
  return status;
}

static bt_status record_outcome(bt_tool_call *call, const bt_once *once) {
  bt_pass *pass = call->pass;
  bt_run_event event = {BT_EVENT_OUTCOME, .outcome = {call->id, call->outcome}};
  if (!once->key.bytes || bt_outcome_ending(&call->outcome) != BT_ENDED_UNCHANGED ||
      bt_ledger_find(&pass->history.ledger, call->id)->unsure)
    return bt_call_record_outcome(call);
  /* It changed nothing, so its key is freed, in the same write. */
  BT_TRY(bt_pass_record(pass, &event, BT_WRITE_BUFFERED));
  return bt_journal_unspend(pass->holder->lease, once);
}

static bt_status start(bt_tool_call *call, bt_decision decision) {
  bt_pass *pass = call->pass;
  BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
  BT_TRY(bt_invocation_open(call, pass->holder->lease, &invocation));
  if (bt_failed(invocation.reply.failure)) {
    BT_TRY(bt_invocation_finish(&invocation));
    return record_denial(call);
  }
  bt_once once;
  BT_TRY(bt_call_spend_once(call, decision.key_of, &once));
  if (call->findings.deny) {
    BT_TRY(bt_call_describe(call, call->record.concern));
    return deny(call);
  }

  BT_TRY(record_intent(&invocation, decision));
  BT_TRY(bt_dispatch_with_followers(&invocation));
  call->ran = invocation.reply.ran;
  if (invocation.reply.given.later && !bt_failed(invocation.reply.failure)) {
    BT_TRY(bt_pass_record(pass, &(bt_run_event){BT_EVENT_PENDING, .outcome = {.call = call->id}},
                          BT_WRITE_KEPT));
    return bt_call_await_client(call);
  }
  BT_TRY(bt_invocation_finish(&invocation));
  return record_outcome(call, &once);
}

/* ---- Following the ledger ---- */

/* Says in the record on whose leave the call goes ahead, or does not. */
static bt_status note_leave(bt_tool_call *call, bt_decision decision, bt_call_decision before) {
  if (decision.course == BT_COURSE_RESEND) call->record.decision = before;
  if (decision.place != BT_NO_PLACE) BT_TRY(bt_call_note_answer(call, decision.place));
  if (decision.course != BT_COURSE_RETRY || call->record.verdict != BT_ASK) return BT_OK;
  call->record.verdict = BT_ALLOW;
  return bt_call_hold(call, json_string("it is one retry of a call that failed and changed nothing"),
                      &call->record.why);
}

static bt_status follow(bt_tool_call *call, const bt_proposal *proposal, bt_decision decision) {
  bt_pass *pass = call->pass;
  if (bt_course_starts(decision.course)) {
    if (atomic_load(&pass->holder->suspended)) return bt_pass_wait(pass, BT_WAITS_FOR_HOLDER);
    if (pass->job->has_secrets && !pass->secrets) return bt_pass_wait(pass, BT_WAITS_FOR_SECRETS);
  }
  bt_call_decision before = call->record.decision;
  BT_TRY(bt_call_describe(call, bt_ledger_concern(&pass->history.ledger, proposal)));
  BT_TRY(note_leave(call, decision, before));
  switch (decision.course) {
  case BT_COURSE_WAIT: return bt_call_await_person(call);
  case BT_COURSE_DENY: return deny(call);
  case BT_COURSE_REFUSE:
  case BT_COURSE_SKIP: return refuse(call, decision);
  case BT_COURSE_TAKE_AS_DONE: return take_as_done(call, decision);
  case BT_COURSE_START:
  case BT_COURSE_START_APPROVED:
  case BT_COURSE_RETRY:
  case BT_COURSE_RESEND: return start(call, decision);
  case BT_COURSE_RECALL: break;
  }
  return bt_history_diverged(&pass->history, "a call has been dealt with and has no outcome");
}

/* Whether the call timed out or lost its connection, and the run could still do something about that. */
static bool is_unanswered(const bt_tool_call *call) {
  const bt_history *history = &call->pass->history;
  bool moved_on = bt_history_peek(history) || history->ledger.call_count > (size_t)call->id;
  return call->outcome.present && call->outcome.kind == BT_OUTCOME_DOUBT &&
         call->outcome.error.kind == BT_TOOL && !moved_on;
}

/* An acceptance that is not enough is as good as one that has lapsed. */
static bt_status decide(const bt_tool_call *call, bt_proposal *proposal, bt_decision *out) {
  const bt_ledger *ledger = &call->pass->history.ledger;
  bool is_answered = true;
  *out = bt_ledger_decide(ledger, proposal);
  if (out->place != BT_NO_PLACE) BT_TRY(bt_call_is_answered(call, out->place, &is_answered));
  if (is_answered) return BT_OK;
  proposal->oldest_ms = INT64_MAX;
  *out = bt_ledger_decide(ledger, proposal);
  return BT_OK;
}

static bt_status make_call(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const bt_ledger *ledger = &pass->history.ledger;
  if (call->past.event.kind == BT_EVENT_CALL) {
    bt_call_recall(call);
    bt_call_state state = bt_ledger_find(ledger, call->id)->state;
    if (state == BT_CALL_WITH_CLIENT) {
      BT_STEP(pass, bt_call_await_client(call));
      if (!is_unanswered(call)) return BT_OK;
    }
    if (state == BT_CALL_REFUSED || (call->outcome.present && !is_unanswered(call))) return BT_OK;
  }
  BT_TRY(bt_call_judge(call));
  do {
    bt_proposal proposal = bt_call_proposal(call);
    bt_decision decision;
    BT_TRY(decide(call, &proposal, &decision));
    /* A plan that catches the failure is told of it. If it tries again, that call asks. */
    if (call->outcome.present && call->request->catchable && decision.course != BT_COURSE_RESEND)
      return BT_OK;
    BT_STEP(pass, follow(call, &proposal, decision));
  } while (is_unanswered(call));
  return BT_OK;
}

static bt_status make_traced_call(bt_tool_call *call) {
  bt_status status = make_call(call);
  bt_trace_call(call);
  return status;
}

static bt_status answer(bt_inquiry *inquiry) {
  bt_pass *pass = inquiry->pass;
  if (inquiry->ask && atomic_load(&pass->holder->suspended)) return bt_pass_wait(pass, BT_WAITS_FOR_HOLDER);
  if (!bt_inquiry_use_spare(inquiry)) BT_STEP(pass, bt_inquiry_put(inquiry));
  return bt_inquiry_record(inquiry, BT_EVENT_ANSWER);
}

static bt_status plan(bt_pass *pass, const json_t *repair) {
  if (atomic_load(&pass->holder->suspended)) return bt_pass_wait(pass, BT_WAITS_FOR_HOLDER);
  return bt_pass_write_plan(pass, repair);
}

const bt_pass_driver bt_live = {.call = make_traced_call, .answer = answer, .plan = plan};
