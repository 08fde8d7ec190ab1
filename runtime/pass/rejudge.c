/* The driver that judges a past run's calls under today's rules. It runs and stores nothing. */
#include "runtime/pass/call.h"

/* Notes how today's verdict differs from the `past` one. The run's own concerns stay as they were then. */
static bt_status compare(bt_tool_call *call, const bt_call_record *past, bool was_retry) {
  BT_TRY(bt_call_judge(call));
  BT_TRY(bt_call_describe(call, past->concern));
  if (call->record.verdict == past->verdict || (was_retry && call->record.verdict == BT_ASK)) return BT_OK;
  json_auto_t *today = NULL;
  BT_TRY(bt_record_show(bt_call_record_shape, &call->record, &today));
  BT_TRY(bt_json_set(today, "was", json_string(bt_verdict_name((bt_verdict){.kind = past->verdict}))));
  BT_TRY(bt_json_set(today, "index", json_integer(call->id - 1)));
  return bt_json_append(call->pass->rejudged.changes, bt_steal(&today));
}

/* Past the journal's steps lie only the calls that the run still waits on. */
static bt_status rejudge_waiting(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const bt_ledger *ledger = &pass->history.ledger;
  for (size_t place = pass->rejudged.next_shown; !ledger->approval.decided && place < ledger->approval.count;
       place++) {
    if (strcmp(ledger->approval.shown[place].digest, call->digest) != 0) continue;
    bt_shown_call shown;
    BT_TRY(bt_ask_call(&pass->history.ask.ask, place, &shown));
    BT_TRY(compare(call, &shown.record, false));
    pass->rejudged.next_shown = place + 1;
    call->record = shown.record;
    bt_call_end_unrun(call);
    return BT_OK;
  }
  return bt_pass_halt(pass);
}

static bt_status rejudge_call(bt_tool_call *call) {
  if (call->past.event.kind != BT_EVENT_CALL) return rejudge_waiting(call);
  const bt_call_event *past = &call->past.event.call;
  BT_TRY(compare(call, &past->record, past->course == BT_COURSE_RETRY));
  bt_call_recall(call);
  return call->outcome.present || past->course == BT_COURSE_DENY ? BT_OK : bt_pass_halt(call->pass);
}

const bt_pass_driver bt_rejudge = {.call = rejudge_call};
