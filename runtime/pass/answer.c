/* What people said of a call in the last approval: their corrections, and whether their acceptance is enough.
 */
#include "policy/briefing.h"
#include "policy/quorum.h"
#include "runtime/pass/call.h"

static const char *planned_digest(const bt_standing *standing) {
  return standing->shown.record.planned ? standing->shown.record.planned : standing->shown.digest;
}

bt_standing *bt_call_find_standing(const bt_tool_call *call) {
  const bt_history *history = &call->pass->history;
  for (size_t place = 0; place < history->tally.count; place++) {
    bt_standing *standing = &history->tally.calls[place];
    bool is_taken = history->ledger.approval.shown[place].spent || standing->shown_again;
    if (!is_taken && strcmp(planned_digest(standing), call->planned) == 0) return standing;
  }
  return NULL;
}

bt_call_id bt_call_find_doubted_correction(const bt_tool_call *call) {
  const bt_pass *pass = call->pass;
  for (bt_call_id id = (bt_call_id)pass->call_count; pass->has_corrections && id > 0; id--) {
    const bt_ledger_call *entered = bt_ledger_find(&pass->history.ledger, id);
    if (entered && entered->started && bt_span_is(bt_json_span(pass->calls[id - 1].planned), call->planned))
      return entered->unsure ? id : 0;
  }
  return 0;
}

static bool has_all_of(const json_t *list, const json_t *others) {
  for (bt_walk other = {.of = others}; bt_walk_next(&other);) {
    bool found = false;
    for (bt_walk own = {.of = list}; !found && bt_walk_next(&own);)
      found = json_equal(own.value, other.value);
    if (!found) return false;
  }
  return true;
}

/* Whether a correction has sent the call to other people than those who were shown. */
static bt_status has_new_audience(const bt_tool_call *call, const bt_standing *standing, bool *out) {
  json_auto_t *now = NULL;
  const json_t *before = standing->shown.audience;
  *out = false;
  if (!standing->corrected) return BT_OK;
  BT_TRY(bt_briefing_recipients(&call->gate, &now));
  *out = !before || !has_all_of(before, now) || !has_all_of(now, before);
  return BT_OK;
}

bt_status bt_call_is_answered(const bt_tool_call *call, int64_t place, bool *out) {
  const bt_standing *standing = &call->pass->history.tally.calls[place];
  bool is_new;
  BT_TRY(has_new_audience(call, standing, &is_new));
  bool is_accepted = standing->said.present && !is_new &&
                     bt_quorums_are_met(call->findings.approvers, standing->accepted_by);
  *out = standing->consent == BT_REFUSED || is_accepted;
  return BT_OK;
}

bt_status bt_call_note_answer(bt_tool_call *call, int64_t place) {
  const bt_standing *standing = &call->pass->history.tally.calls[place];
  bt_call_decision *decision = &call->record.decision;
  *decision = standing->said;
  decision->grant = standing->said.grant && call->request->agent.offer && !call->corrected;
  if (!call->findings.approvers || !decision->approve) return BT_OK;
  return bt_call_hold(call, json_incref(standing->accepted_by), &decision->accepted_by);
}

bt_status bt_call_carry_acceptances(const bt_tool_call *call, const json_t **out) {
  const bt_ledger *ledger = &call->pass->history.ledger;
  bt_standing *standing = call->standing;
  if (!standing) return BT_OK;
  standing->shown_again = true;
  bool is_fresh =
      ledger->approval.decided && ledger->approval.decided_ms >= bt_pass_oldest_answer_ms(call->pass);
  if (!is_fresh || !call->findings.approvers || call->record.in_doubt || standing->shown.record.in_doubt)
    return BT_OK;
  bool is_new;
  BT_TRY(has_new_audience(call, standing, &is_new));
  /* Whoever is asked again must have something left to decide. */
  if (!is_new && !bt_quorums_are_met(call->findings.approvers, standing->accepted_by))
    *out = standing->accepted_by;
  return BT_OK;
}
