#include "runtime/pass/tally.h"
#include "base/list.h"
#include "policy/quorum.h"
#include "runtime/pass/history.h"

void bt_tally_clear(bt_tally *tally) {
  for (size_t place = 0; place < tally->count; place++) {
    json_decref(tally->calls[place].accepted_by);
    json_decref(tally->calls[place].args);
    json_decref(tally->calls[place].corrected);
  }
  free(tally->calls);
  json_decref(tally->held);
  *tally = (bt_tally){0};
}

bt_status bt_tally_copy(const bt_tally *tally, bt_tally *out) {
  *out = (bt_tally){.first = tally->first, .is_final = tally->is_final};
  if (!tally->calls) return BT_OK;
  out->calls = BT_COPY_LIST(tally->calls, tally->count);
  out->held = json_copy(tally->held);
  if (!out->calls || !out->held) return bt_out_of_memory();
  while (out->count < tally->count) {
    bt_standing *call = &out->calls[out->count++];
    json_incref(call->args);
    json_incref(call->corrected);
    if (!(call->accepted_by = json_copy(call->accepted_by))) return bt_out_of_memory();
  }
  return BT_OK;
}

static bt_status begin_call(bt_standing *call) {
  const bt_shown_call *shown = &call->shown;
  memcpy(call->digest, shown->digest, strnlen(shown->digest, BT_DIGEST_SIZE - 1));
  call->args = bt_json_share(shown->record.args);
  call->corrected = bt_json_share(shown->record.corrected);
  return bt_json_made(shown->accepted_by ? json_copy((json_t *)shown->accepted_by) : json_array(),
                      &call->accepted_by);
}

bt_status bt_tally_begin(bt_tally *tally, const bt_ask_record *ask) {
  bt_tally_clear(tally);
  size_t count = json_array_size(ask->calls);
  *tally =
      (bt_tally){.calls = calloc(count + 1, sizeof *tally->calls), .first = ask->first, .held = json_array()};
  if (!tally->calls || !tally->held) return bt_out_of_memory();
  tally->count = count;
  for (size_t place = 0; place < count; place++) {
    BT_TRY(bt_ask_call(ask, place, &tally->calls[place].shown));
    BT_TRY(begin_call(&tally->calls[place]));
  }
  return BT_OK;
}

/* ---- Corrections ---- */

static bt_status apply_correction(bt_standing *call, const bt_correction *correction) {
  json_auto_t *args = json_copy(call->args),
              *corrected = call->corrected ? json_copy(call->corrected) : json_object();
  if (!args || !corrected) return bt_out_of_memory();
  json_t *planned = json_object_get(args, correction->parameter);
  if (!json_object_get(corrected, correction->parameter))
    BT_TRY(bt_json_set(corrected, correction->parameter, planned ? json_incref(planned) : json_null()));
  BT_TRY(bt_json_set(args, correction->parameter, bt_json_share(correction->value)));
  json_decref(call->args);
  json_decref(call->corrected);
  call->args = bt_steal(&args);
  call->corrected = bt_steal(&corrected);
  json_array_clear(call->accepted_by);
  return bt_call_digest(&(bt_job){.version = BT_RECORD_FORMAT}, call->shown.record.tool, call->args,
                        call->digest);
}

static bt_status apply_corrections(bt_tally *tally, const bt_decision_record *decision) {
  for (bt_walk each = {.of = decision->set}; bt_walk_next(&each);) {
    bt_correction correction;
    BT_TRY(bt_correction_decode(each.value, &correction));
    int64_t place = correction.call - tally->first;
    if (place < 0 || (size_t)place >= tally->count || tally->calls[place].shown.record.in_doubt)
      return bt_fail(BT_STATE, "it corrects a call that cannot be corrected");
    BT_TRY(apply_correction(&tally->calls[place], &correction));
  }
  return BT_OK;
}

/* ---- Answers ---- */

static bool is_same_answer(const bt_standing *call, bt_consent consent, const json_t *result) {
  return consent == call->consent && (result == call->result || json_equal(result, call->result));
}

static bt_status add_answer(bt_standing *call, const bt_decision_record *decision, bt_consent consent) {
  if (call->consent == BT_REFUSED) return BT_OK;
  const json_t *approvers = call->shown.approvers,
               *result = consent == BT_SAID_DONE ? decision->result : NULL;
  if (consent != BT_REFUSED && approvers && !bt_quorums_admit(approvers, decision->person)) return BT_OK;
  /* "Run it again" and "it was done" do not add up. */
  if (call->consent != BT_UNANSWERED && !is_same_answer(call, consent, result))
    json_array_clear(call->accepted_by);
  bool others_gave_grant = json_array_size(call->accepted_by) == 0 || call->said.grant;
  call->consent = consent;
  call->result = result;
  call->said = (bt_call_decision){.present = true,
                                  .approve = consent != BT_REFUSED,
                                  .by = decision->by,
                                  .person = decision->person,
                                  .reason = decision->reason,
                                  .time = decision->time,
                                  .grant = consent == BT_ACCEPTED && decision->grant && others_gave_grant};
  if (consent == BT_REFUSED || !decision->person ||
      bt_people_include(call->accepted_by, bt_span_of(decision->person)))
    return BT_OK;
  return bt_json_append(call->accepted_by, json_string(decision->person));
}

static bool is_settled(const bt_standing *call) {
  return call->consent == BT_REFUSED || bt_quorums_are_met(call->shown.approvers, call->accepted_by);
}

bt_status bt_tally_add(bt_tally *tally, const bt_run_event *event) {
  const bt_decision_record *decision = &event->decision;
  if (tally->is_final) return bt_fail(BT_STATE, "it decides an approval that was already decided");
  BT_TRY(bt_json_append(tally->held, json_incref(event->held)));
  BT_TRY(apply_corrections(tally, decision));
  bool all_are_settled = true;
  for (size_t place = 0; place < tally->count; place++) {
    bt_standing *call = &tally->calls[place];
    BT_TRY(add_answer(
        call, decision,
        bt_decision_consent(decision, tally->first + (int64_t)place, call->shown.record.in_doubt)));
    all_are_settled &= is_settled(call);
  }
  tally->is_final = all_are_settled || decision->set;
  return BT_OK;
}

/* ---- For a report ---- */

static bt_status show_answers(const bt_tally *tally, size_t place, json_t *call) {
  const bt_standing *standing = &tally->calls[place];
  if (standing->consent == BT_REFUSED) {
    const char *name = standing->said.person ? standing->said.person : standing->said.by;
    return bt_json_set(call, "refused_by", json_string(name ? name : "the host"));
  }
  if (!standing->shown.approvers) return BT_OK;
  return bt_json_set(call, "accepted_by", json_copy(standing->accepted_by));
}

bt_status bt_tally_list(const bt_tally *tally, const json_t *asked, json_t *calls) {
  for (bt_walk stored = {.of = asked}; bt_walk_next(&stored);) {
    json_t *shown;
    BT_TRY(bt_shown_call_for_report(stored.value, &shown));
    BT_TRY(bt_json_append(calls, shown));
    if (tally) BT_TRY(show_answers(tally, stored.index, shown));
  }
  return BT_OK;
}
