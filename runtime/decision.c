#include "runtime/decision.h"

bt_status bt_decision_read(const json_t *given, bt_decision_record *out) {
  static const bt_key keys[] = {{"approval", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"approve", BT_IS_FLAG | BT_IS_REQUIRED},
                                {"refuse", BT_IS_LIST},
                                {"done", BT_IS_FLAG},
                                {"grant", BT_IS_FLAG},
                                {"result", BT_IS_ANYTHING},
                                {"by", BT_IS_TEXT},
                                {"reason", BT_IS_TEXT},
                                {"user", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT},
                                {0}};
  BT_TRY(bt_json_check_keys(given, keys, BT_USAGE));
  const json_t *refuse = json_object_get(given, "refuse"), *result = json_object_get(given, "result");
  const char *reason = bt_json_get_text(given, "reason");
  *out = (bt_decision_record){.approval = bt_json_get_text(given, "approval"),
                              .approve = bt_json_get_flag(given, "approve"),
                              .refuse = json_array_size(refuse) ? refuse : NULL,
                              .grant = bt_json_get_flag(given, "grant"),
                              .done = bt_json_get_flag(given, "done"),
                              .result = json_is_null(result) ? NULL : result,
                              .by = bt_json_get_text(given, "by"),
                              .reason = reason && *reason ? reason : NULL,
                              .time = bt_wall_ms()};
  if (out->reason && strlen(out->reason) > BT_MAX_REASON_BYTES)
    return bt_fail(BT_USAGE, "a reason has at most %d bytes", BT_MAX_REASON_BYTES);
  if (out->result && !out->done)
    return bt_fail(BT_USAGE, "a result goes only with a call that is taken as done");
  return BT_OK;
}

static bool is_awaiting(const json_t *call) { return json_object_get(call, "parts"); }

static bt_status check_done(const bt_decision_record *decision, const json_t *call, const bt_view *view) {
  const char *name = bt_json_span(json_object_get(call, "tool")).bytes;
  if (!is_awaiting(call) || !bt_json_get_flag(call, "in_doubt"))
    return bt_fail(BT_USAGE, "only a call that is in doubt can be taken as done");
  if (!decision->result && !bt_json_get_flag(call, "needs_result")) return BT_OK;
  const bt_type *returns = NULL;
  for (size_t i = 0; i < view->scope.tool_count; i++)
    if (strcmp(view->contracts[i]->name, name) == 0) returns = view->contracts[i]->returns;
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

bt_status bt_decision_check(const bt_decision_record *decision, const json_t *calls, const bt_view *view) {
  for (bt_walk index = {.of = decision->refuse}; bt_walk_next(&index);)
    if (!json_is_integer(index.value) ||
        !is_awaiting(json_array_get(calls, (size_t)json_integer_value(index.value))))
      return bt_fail(BT_USAGE, "'refuse' must list only calls that await this approval");
  if (decision->grant && !(decision->approve && has_offer(calls)))
    return bt_fail(BT_USAGE, "a grant can be given only with the approval of a call that offers one");
  /* A batch ends at a call in doubt. */
  return decision->done ? check_done(decision, json_array_get(calls, json_array_size(calls) - 1), view)
                        : BT_OK;
}
