#include "runtime/decision.h"
#include "policy/quorum.h"

#define MAX_CORRECTIONS 1024

bt_status bt_decision_read(const json_t *given, bt_decision_record *out) {
  static const bt_key keys[] = {{"approval", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"approve", BT_IS_FLAG | BT_IS_REQUIRED},
                                {"refuse", BT_IS_LIST},
                                {"done", BT_IS_FLAG},
                                {"grant", BT_IS_FLAG},
                                {"result", BT_IS_ANYTHING},
                                {"set", BT_IS_LIST},
                                {"by", BT_IS_TEXT},
                                {"person", BT_IS_TEXT},
                                {"reason", BT_IS_TEXT},
                                {"user", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT},
                                {"known_calls", BT_IS_NUMBER},
                                {0}};
  BT_TRY(bt_json_check_keys(given, keys, BT_USAGE));
  const json_t *refuse = json_object_get(given, "refuse"), *result = json_object_get(given, "result");
  const json_t *set = json_object_get(given, "set");
  const char *reason = bt_json_get_text(given, "reason");
  const char *person =
      bt_json_get_text(given, json_is_string(json_object_get(given, "person")) ? "person" : "by");
  *out = (bt_decision_record){.approval = bt_json_get_text(given, "approval"),
                              .approve = bt_json_get_flag(given, "approve"),
                              .refuse = json_array_size(refuse) ? refuse : NULL,
                              .grant = bt_json_get_flag(given, "grant"),
                              .done = bt_json_get_flag(given, "done"),
                              .result = json_is_null(result) ? NULL : result,
                              .by = bt_json_get_text(given, "by"),
                              .person = person && *person ? person : NULL,
                              .set = json_array_size(set) ? set : NULL,
                              .reason = reason && *reason ? reason : NULL,
                              .time = bt_wall_ms()};
  if (out->reason && strlen(out->reason) > BT_MAX_REASON_BYTES)
    return bt_fail(BT_USAGE, "a reason has at most %d bytes", BT_MAX_REASON_BYTES);
  if (out->set && !out->approve) return bt_fail(BT_USAGE, "a correction goes only with an approval");
  if (json_array_size(set) > MAX_CORRECTIONS)
    return bt_fail(BT_USAGE, "a decision has at most %d corrections", MAX_CORRECTIONS);
  if (out->result && !out->done)
    return bt_fail(BT_USAGE, "a result goes only with a call that is taken as done");
  return BT_OK;
}

static bool is_awaiting(const json_t *call) { return json_object_get(call, "parts"); }

/* NULL for a call of the runtime's own. */
static const bt_contract *contract_of(const json_t *call, const bt_view *view) {
  for (size_t i = 0; i < view->scope.tool_count; i++)
    if (bt_span_is(bt_json_span(json_object_get(call, "tool")), view->contracts[i]->name))
      return view->contracts[i];
  return NULL;
}

static bt_status check_done(const bt_decision_record *decision, const json_t *call, const bt_view *view) {
  const char *name = bt_json_text_at(call, "tool");
  if (!is_awaiting(call) || !bt_json_get_flag(call, "in_doubt"))
    return bt_fail(BT_USAGE, "only a call that is in doubt can be taken as done");
  if (!decision->result && !bt_json_get_flag(call, "needs_result")) return BT_OK;
  const bt_contract *contract = contract_of(call, view);
  const bt_type *returns = contract ? contract->returns : NULL;
  if (!returns) return BT_OK;
  BT_AUTO_BUFFER bt_buffer type = {0};
  json_auto_t *conformed = NULL;
  bt_type_write(&type, returns, false);
  if (!decision->result)
    return bt_fail(BT_USAGE,
                   "the plan uses what %s gave, so give its result too (--result), as JSON of the type %s",
                   name, bt_buffer_string(&type));
  return bt_within(bt_type_conform(returns, decision->result, BT_EXTRAS_DROPPED, &conformed),
                   "that is no result of %s", name);
}

static bool has_offer(const json_t *calls) {
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);)
    if (is_awaiting(call.value) && json_object_get(call.value, "offer")) return true;
  return false;
}

/* ---- Corrections ---- */

static bool is_refused(const bt_decision_record *decision, const json_t *call, size_t index) {
  return json_object_get(call, "refused_by") ||
         bt_decision_consent(decision, (int64_t)index, false) == BT_REFUSED;
}

/* The call's arguments, with the decision's corrections of it. */
static bt_status correct(const bt_decision_record *decision, const json_t *call, json_int_t index,
                         json_t **out) {
  BT_TRY(bt_json_made(json_copy(json_object_get(call, "args")), out));
  for (bt_walk each = {.of = decision->set}; bt_walk_next(&each);)
    if (json_integer_value(json_object_get(each.value, "call")) == index)
      BT_TRY(bt_json_set(*out, bt_json_text_at(each.value, "parameter"),
                         json_incref(json_object_get(each.value, "value"))));
  return BT_OK;
}

/* Leaves the value in its declared type. */
static bt_status check_correction(const bt_decision_record *decision, json_t *correction, const json_t *calls,
                                  const bt_view *view) {
  json_int_t index = json_integer_value(json_object_get(correction, "call"));
  const json_t *call = json_array_get(calls, (size_t)index), *approvers = json_object_get(call, "approvers");
  const char *parameter = bt_json_text_at(correction, "parameter"), *tool = bt_json_text_at(call, "tool");
  if (!is_awaiting(call) || is_refused(decision, call, (size_t)index))
    return bt_fail(BT_USAGE, "only a call that awaits this approval, and is not refused, can be corrected");
  if (bt_json_get_flag(call, "in_doubt"))
    return bt_fail(BT_USAGE, "a call in doubt can be repeated only as it was");
  const bt_contract *contract = bt_json_get_flag(call, "correctable") ? contract_of(call, view) : NULL;
  if (!contract) return bt_fail(BT_USAGE, "%s can only be accepted or refused as it is", tool);
  if (approvers && !bt_quorums_admit(approvers, decision->person))
    return bt_fail(BT_REJECTED, "only someone who may accept %s can correct it", tool);
  json_auto_t *args = NULL, *conformed = NULL;
  BT_TRY(correct(decision, call, index, &args));
  BT_TRY(bt_within(bt_type_conform(contract->params, args, BT_EXTRAS_REFUSED, &conformed),
                   "the correction does not fit %s", tool));
  json_t *value = json_object_get(conformed, parameter);
  return bt_json_set(correction, "value", value ? json_incref(value) : json_null());
}

static bt_status check_corrections(const bt_decision_record *decision, const json_t *calls,
                                   const bt_view *view) {
  bt_correction unused;
  for (bt_walk each = {.of = decision->set}; bt_walk_next(&each);)
    if (json_object_size(each.value) != 3 || !bt_succeeded(bt_correction_decode(each.value, &unused)))
      return bt_fail(BT_USAGE,
                     "each of 'set' must be {\"call\": INDEX, \"parameter\": NAME, \"value\": VALUE}");
  for (bt_walk each = {.of = decision->set}; bt_walk_next(&each);)
    BT_TRY(check_correction(decision, each.value, calls, view));
  return BT_OK;
}

/* ---- Named approvers ---- */

bool bt_calls_name_approvers(const json_t *calls) {
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);)
    if (json_object_get(call.value, "approvers")) return true;
  return false;
}

/* Fails if the decision would change nothing, so that nobody takes it to have counted. */
static bt_status check_counts(const bt_decision_record *decision, const json_t *calls) {
  const char *person = decision->person;
  bool has_accepted = false;
  if (!decision->approve || decision->set || !bt_calls_name_approvers(calls)) return BT_OK;
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    const json_t *approvers = json_object_get(call.value, "approvers");
    if (!is_awaiting(call.value) || json_object_get(call.value, "refused_by")) continue;
    if (!approvers || is_refused(decision, call.value, call.index)) return BT_OK;
    if (!bt_quorums_admit(approvers, person)) continue;
    has_accepted = bt_people_include(json_object_get(call.value, "accepted_by"), bt_span_of(person));
    if (!has_accepted || bt_json_get_flag(call.value, "in_doubt")) return BT_OK;
  }
  if (has_accepted)
    return bt_fail(BT_CONFLICT, "%s has already accepted this; it needs someone else too", person);
  if (!person)
    return bt_fail(BT_REJECTED,
                   "a rule says who must accept this, and this decision comes from no named person");
  return bt_fail(
      BT_REJECTED,
      "%s is not among those who may accept this; the run's own user is only if the rule lists them", person);
}

bt_status bt_decision_check(const bt_decision_record *decision, const json_t *calls, const bt_view *view) {
  for (bt_walk index = {.of = decision->refuse}; bt_walk_next(&index);)
    if (!json_is_integer(index.value) ||
        !is_awaiting(json_array_get(calls, (size_t)json_integer_value(index.value))))
      return bt_fail(BT_USAGE, "'refuse' must list only calls that await this approval");
  if (decision->grant && !(decision->approve && has_offer(calls)))
    return bt_fail(BT_USAGE, "a grant can be given only with the approval of a call that offers one");
  BT_TRY(check_corrections(decision, calls, view));
  BT_TRY(check_counts(decision, calls));
  /* A batch ends at a call in doubt. */
  return decision->done ? check_done(decision, json_array_get(calls, json_array_size(calls) - 1), view)
                        : BT_OK;
}
