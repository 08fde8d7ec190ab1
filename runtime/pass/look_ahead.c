/* The driver that takes over when a call needs a person. It goes on without effects, to gather the calls that
 * would follow into one batch. The ledger hears of none of them, and the rest of its work is thrown away. */
#include "policy/briefing.h"
#include "runtime/pass/dispatch.h"
#include "runtime/pass/evidence.h"
#include "runtime/pass/question.h"

#define LOOK_AHEAD_MS 60000 /* a person is waiting */

/* Addresses that the user knows: their own, those in the request and the plan, and those in trusted results.
 */
static bt_status find_known_addresses(bt_pass *pass) {
  BT_TRY(bt_json_append(pass->familiar.unread,
                        json_pack("[s?,s?,s?,O?]", pass->view.scope.user, pass->job->instructions,
                                  pass->job->request, pass->plan.source)));
  return bt_pass_read_familiar(pass);
}

static bt_status add_to_batch(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const bt_type *returns = call->gate.contract->returns;
  bt_shown_call shown = {
      .record = call->record,
      .digest = call->digest,
      .approvers = call->findings.approvers,
      .needs_result = call->record.in_doubt && returns && !returns->optional && !call->request->discarded,
  };
  json_auto_t *stored = NULL, *audience = NULL;
  BT_TRY(bt_briefing_recipients(&call->gate, &audience));
  shown.audience = audience;
  BT_TRY(bt_call_carry_acceptances(call, &shown.accepted_by));
  BT_TRY(bt_call_origins(call, &shown.origins));
  BT_TRY(bt_shown_call_encode(&shown, &stored));
  BT_TRY(bt_briefing_add(&call->gate, &call->rulings, call->verdict, pass->familiar.addresses, stored));
  const bt_agent_terms *terms = &call->request->agent;
  if (terms->summary) BT_TRY(bt_json_set(stored, "summary", bt_json_share(terms->summary)));
  if (terms->offer && !call->corrected) BT_TRY(bt_json_set(stored, "offer", bt_json_share(terms->offer)));
  const bt_tool *tool = call->request->tool;
  if (!call->record.in_doubt && !tool->internal && tool->kind != &bt_formality_kind)
    BT_TRY(bt_json_set(stored, "correctable", json_true()));
  BT_TRY(bt_call_begin_evidence(call, stored));
  /* A follow-up's arguments are good once, so no narrow rule could match it again. */
  if (tool->internal) BT_TRY(bt_json_set(stored, "rule", json_null()));
  BT_TRY(bt_json_append(pass->batch.calls, bt_steal(&stored)));
  /* What follows a call in doubt turns on what the person finds out. */
  if (call->record.in_doubt || (double)json_array_size(pass->batch.calls) >= pass->engine->config.batch_calls)
    return bt_pass_halt(pass);
  bt_call_end_unrun(call);
  return BT_OK;
}

/* Whether the run is back at the call where it already waits, and that approval is still good. */
static bt_status is_awaited(const bt_tool_call *call, bool *out) {
  const bt_history *history = &call->pass->history;
  const bt_ledger *ledger = &history->ledger;
  *out = false;
  if (ledger->approval.count == 0 || ledger->approval.decided || ledger->approval.first != call->id ||
      ledger->approval.expires_ms <= bt_wall_ms())
    return BT_OK;
  bt_shown_call first;
  BT_TRY(bt_ask_call(&history->ask.ask, 0, &first));
  *out = strcmp(first.digest, call->digest) == 0 && json_equal(first.record.why, call->record.why);
  return BT_OK;
}

bt_status bt_call_await_person(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  bt_batch batch = {.real_calls = pass->call_count,
                    .real_output = pass->output.length,
                    .real_output_label = pass->output_label};
  BT_TRY(is_awaited(call, &batch.is_open));
  BT_TRY(find_known_addresses(pass));
  BT_TRY(
      bt_json_made(batch.is_open ? bt_json_share(pass->history.ask.ask.calls) : json_array(), &batch.calls));
  pass->batch = batch;
  pass->driver = &bt_look_ahead;
  pass->deadline = bt_deadline_within(pass->deadline, LOOK_AHEAD_MS);
  call->foreseen = true;
  if (batch.is_open) return bt_pass_wait(pass, BT_WAITS_FOR_PERSON);
  BT_TRY(add_to_batch(call));
  pass->waits = BT_WAITS_FOR_PERSON;
  return BT_OK;
}

/* A read is made only where a loop may be about to ask again, and no one but the user would learn of it. */
static bt_status peek(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  if (!call->request->repeats || call->gate.contract->audience != BT_AUDIENCE_USER ||
      call->verdict.kind != BT_ALLOW || json_object_get(call->request->tool->spec, "once"))
    return bt_pass_halt(pass);
  BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
  BT_TRY(bt_invocation_open(call, NULL, &invocation));
  if (!bt_failed(invocation.reply.failure)) {
    char key[BT_LEDGER_TEXT_SIZE];
    bt_call_new_key(call, 0, key);
    call->record.ran = true;
    BT_TRY(bt_pass_record(pass, &(bt_run_event){BT_EVENT_PEEK, .peek = call->record}, BT_WRITE_BUFFERED));
    bt_dispatch_read(&invocation, key);
  }
  return invocation.reply.given.later ? bt_pass_halt(pass) : bt_invocation_finish(&invocation);
}

static bt_status foresee_call(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  if (atomic_load(&pass->holder->suspended)) return bt_pass_halt(pass);
  BT_TRY(bt_call_judge(call));
  bt_proposal proposal = bt_call_proposal(call);
  proposal.oldest_ms = INT64_MAX; /* this batch replaces the last, and what was said of that */
  bt_course course = bt_ledger_decide(&pass->history.ledger, &proposal).course;
  BT_TRY(bt_call_describe(call, bt_ledger_concern(&pass->history.ledger, &proposal)));
  if (course == BT_COURSE_DENY) return bt_call_end_denied(call);
  call->foreseen = true; /* it counts as made, so that a budget holds for the batch */
  if (!bt_course_starts(course)) {
    BT_TRY(bt_pass_read_familiar(pass));
    return add_to_batch(call);
  }
  if (pass->job->has_secrets && !pass->secrets) return bt_pass_halt(pass);
  if (!bt_call_has_effect(call) && !call->request->agent.chose) {
    call->foreseen = false;
    return peek(call);
  }
  bt_call_end_unrun(call);
  return BT_OK;
}

/* An answer is paid for only where a loop may be about to ask again. It is kept for the real pass. */
static bt_status foresee_answer(bt_inquiry *inquiry) {
  bt_pass *pass = inquiry->pass;
  if (!inquiry->ask) return bt_inquiry_put(inquiry);
  if (bt_inquiry_use_spare(inquiry)) return BT_OK;
  if (!inquiry->request->repeats || atomic_load(&pass->holder->suspended)) return bt_pass_halt(pass);
  BT_STEP(pass, bt_inquiry_put(inquiry));
  /* A model's fault while looking ahead must not become the real run's answer. */
  if (inquiry->answer.error.present && inquiry->answer.error.kind == BT_MODEL) {
    bt_usage_add(&pass->history.reader_usage, inquiry->answer.usage);
    return bt_pass_halt(pass);
  }
  return bt_inquiry_record(inquiry, BT_EVENT_AHEAD);
}

/* The calls after it may still be foreseen, unless it is sure to ask, when the person would be shown them
 * twice. */
static bool passes_over(bt_pass *pass, const bt_contract *contract) {
  return !bt_effect_needs_approval(contract->effect) &&
         (double)++pass->batch.unforeseen <= pass->engine->config.limits.calls;
}

const bt_pass_driver bt_look_ahead = {
    .call = foresee_call, .answer = foresee_answer, .passes_over = passes_over};
