/* Takes a tool call from the plan to its outcome: from the journal if it is there, and otherwise through the
 * gate. */
#include "runtime/run/call.h"
#include <stdio.h>

static void call_clear(bt_tool_call *call) {
  json_t *held[] = {call->args, call->audience, call->record, call->outcome, call->shown_as};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  bt_findings_clear(&call->findings);
}

static size_t size_of(const json_t *value) {
  size_t size = 32 + json_string_length(value);
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) size += part.key.length + size_of(part.value);
  return size;
}

static bt_status prepare(bt_tool_call *call, const json_t *audience) {
  bt_session *session = call->session;
  const bt_tool *tool = call->request->tool;
  double limit = session->engine->config.limits.calls;
  size_t number = json_array_size(session->calls) + 1;
  if ((double)number > limit && !audience)
    return bt_fail(BT_LIMIT, "the run reached its limit of %.0f tool calls (limits.calls)", limit);
  /* The report keeps every call's arguments. */
  if (!bt_heap_charge(&session->heap, size_of(call->args)))
    return bt_fail(BT_LIMIT, "the memory limit was reached (by the arguments of calls)");
  snprintf(call->key, sizeof call->key, "%s-%zu", session->id, number);
  const bt_contract *contract =
      tool->kind->contract_for ? tool->kind->contract_for(tool, call->args) : &tool->contract;
  call->gate = (bt_gate_call){.contract = contract,
                              .labels = session->labels,
                              .args = call->request->args,
                              .control = call->request->control,
                              .user = session->user,
                              .audience = audience,
                              .groups = session->engine->config.groups,
                              .strict = session->engine->config.strict};
  return bt_request_digest(json_pack("[s,O]", contract->name, call->args), call->digest);
}

static bt_status denial(const bt_tool_call *call) {
  return bt_fail(BT_REJECTED, "%s was denied: %s", call->gate.contract->name,
                 bt_json_span(json_object_get(call->record, "why")).bytes);
}

/* Notes how today's verdict differs from the `past` record's, and leaves that as the call's record. */
static bt_status rejudge(bt_tool_call *call, json_t *past) {
  bt_verdict verdict;
  BT_TRY(bt_call_judge(call, &verdict));
  json_auto_t *today = call->record;
  call->record = json_incref(past);
  if (json_equal(json_object_get(today, "verdict"), json_object_get(past, "verdict")) ||
      bt_json_get_flag(past, "in_doubt"))
    return BT_OK;
  BT_TRY(bt_json_set(today, "was", json_incref(json_object_get(past, "verdict"))));
  BT_TRY(bt_json_set(today, "index", json_integer((json_int_t)json_array_size(call->session->calls))));
  return bt_json_append(call->session->changes, json_incref(today));
}

/* Past the journal's steps lie only the calls that the run still waits on. */
static bt_status rejudge_waiting(bt_tool_call *call) {
  const bt_history *history = &call->session->history;
  for (bt_walk shown = {.of = history->decision ? NULL : json_object_get(history->ask, "calls")};
       bt_walk_next(&shown);) {
    if (bt_json_get_flag(shown.value, "used") ||
        !bt_span_is(bt_json_span(json_object_get(shown.value, "digest")), call->digest))
      continue;
    BT_TRY(bt_json_set(shown.value, "used", json_true()));
    BT_TRY(rejudge(call, shown.value));
    return bt_json_made(json_pack("{s:b}", "stand_in", true), &call->outcome);
  }
  return bt_session_pause();
}

/* Looking ahead, an effect is passed over, and a read is made only where a loop may be about to ask again and
 * no one but the user would learn of it. */
static bt_status look_past(bt_tool_call *call, bt_verdict verdict) {
  if (bt_call_has_effect(call)) return bt_json_made(json_pack("{s:b}", "stand_in", true), &call->outcome);
  if (!call->request->repeats || call->gate.contract->audience != BT_AUDIENCE_USER) return bt_session_pause();
  return bt_dispatch(call, verdict, BT_UNDECIDED);
}

static bt_status perform(bt_tool_call *call) {
  bt_session *session = call->session;
  bt_verdict verdict;
  bt_consent consent = BT_UNDECIDED;
  if (session->mode == BT_REJUDGING) return rejudge_waiting(call);
  BT_TRY(bt_call_judge(call, &verdict));
  if (verdict.kind == BT_DENY) {
    if (session->mode == BT_LIVE) BT_TRY(bt_call_record_unrun(call));
    return denial(call);
  }
  if (verdict.kind == BT_ASK) BT_TRY(bt_call_seek_consent(call, verdict, &consent));
  if (call->outcome) return BT_OK;
  if (bt_json_get_flag(session->job, "has_secrets") && !session->secrets) {
    json_decref(bt_steal(&call->record));
    session->needs_secrets = session->mode == BT_LIVE;
    return bt_session_pause();
  }
  return session->mode == BT_LIVE ? bt_dispatch(call, verdict, consent) : look_past(call, verdict);
}

static bt_status settle(bt_tool_call *call) {
  json_t *step;
  BT_TRY(bt_history_next(&call->session->history, "call", call->digest, &step));
  json_t *past = json_object_get(step, "record");
  bool denied = bt_span_is(bt_json_span(json_object_get(past, "verdict")), "deny"),
       rejudging = call->session->mode == BT_REJUDGING;
  call->outcome = json_incref(json_object_get(step, "outcome"));
  if (!step || (!call->outcome && !denied && !json_object_get(step, "pending") && !rejudging)) {
    call->unfinished = bt_json_get_flag(past, "ran") || bt_json_get_flag(past, "in_doubt") ? step : NULL;
    call->replaces = step;
    return perform(call);
  }
  if (rejudging)
    BT_TRY(rejudge(call, past));
  else
    call->record = json_incref(past);
  if (denied) return denial(call);
  return call->outcome ? BT_OK : rejudging ? bt_session_pause() : bt_call_await_client(call);
}

static bt_status add_to_report(bt_tool_call *call) {
  bt_session *session = call->session;
  const char *name = call->gate.contract->name;
  json_t *isolation = json_object_get(call->outcome, "isolation");
  if (isolation) BT_TRY(bt_json_set(call->record, "isolation", json_incref(isolation)));
  BT_TRY(bt_json_append(session->calls, json_incref(call->record)));
  if (!bt_call_has_effect(call) ||
      !(bt_json_get_flag(call->record, "ran") || bt_json_get_flag(call->record, "in_doubt")))
    return BT_OK;
  return bt_json_set(session->effects, name,
                     json_integer(json_integer_value(json_object_get(session->effects, name)) + 1));
}

/* The plan gets `response` only if the call that completes this one runs. */
static bt_status follow_up(const bt_tool_call *call, bt_response *response) {
  bt_session *session = call->session;
  const json_t *next = json_object_get(call->outcome, "follow_up");
  if (!next || bt_failed(response->failure)) return BT_OK;
  bt_label label = bt_label_join(session->labels, bt_gate_call_label(&call->gate),
                                 bt_marks_whole(session->labels, &response->value.marks));
  bt_tool_request request = *call->request;
  request.tool =
      bt_registry_find(&session->engine->config.registry, bt_json_span(json_object_get(next, "tool")).bytes);
  request.args = &(bt_labelled){json_object_get(next, "args"), bt_marks_uniform(label)};
  if (!request.tool || !request.tool->internal)
    return bt_fail(BT_CONFIG, "the tool that completes %s is no longer configured",
                   call->gate.contract->name);
  BT_AUTO(bt_response_clear) bt_response completed = {0};
  BT_TRY(bt_session_call(session, &request, &completed));
  response->failure.error = bt_steal(&completed.failure.error);
  response->failure_label = bt_label_join(session->labels, label, completed.failure_label);
  /* A later command would see what this one wrote, so there is no looking past it. */
  return session->mode == BT_LOOKING_AHEAD ? bt_session_pause() : BT_OK;
}

/* The gate looks parameters up as C strings, where "body\0x" would pass for the free parameter "body". */
static bt_status check_names(const json_t *args) {
  for (bt_walk argument = {.of = args}; bt_walk_next(&argument);)
    if (strlen(argument.key.bytes) != argument.key.length)
      return bt_fail(BT_USAGE, "a parameter's name has a zero byte");
  return BT_OK;
}

static bt_status call_tool(bt_session *session, const bt_tool_request *request, const json_t *audience,
                           bt_response *out) {
  BT_AUTO(call_clear) bt_tool_call call = {.session = session, .request = request};
  const bt_contract *contract = &request->tool->contract;
  bt_status status = check_names(request->args->json);
  if (!bt_failed(status))
    status = bt_type_conform(contract->params, request->args->json, BT_EXTRAS_REFUSED, &call.args);
  if (bt_failed(status) && status.error->kind == BT_USAGE) {
    out->failure = bt_as_kind(bt_within(status, "%s", contract->name), BT_RUNTIME);
    return BT_OK;
  }
  BT_TRY(status);
  BT_TRY(prepare(&call, audience));
  status = settle(&call);
  bt_status listed = call.record ? add_to_report(&call) : BT_OK;
  if (bt_failed(status)) bt_status_free(listed);
  BT_TRY(status);
  BT_TRY(listed);
  BT_TRY(bt_call_respond(&call, out));
  return follow_up(&call, out);
}

bt_status bt_session_call(bt_session *session, const bt_tool_request *request, bt_response *out) {
  return call_tool(session, request, NULL, out);
}

/* The report itself carries the result to its audience. */
static bt_status deliver(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  (void)tool, (void)call, (void)out;
  return BT_OK;
}

bt_status bt_session_release_result(bt_session *session) {
  static const bt_tool_kind kind = {.invoke = deliver, .isolates = true};
  const json_t *audience = json_object_get(session->job, "audience");
  if (!audience) return BT_OK;
  json_auto_t *spec =
      json_pack("{s:{s:s,s:s},s:s,s:[s,s],s:b,s:s}", "params", "value", "any", "output", "string", "effect",
                "read", "free", "value", "output", "trusted", true, "readers", "public");
  json_auto_t *args = json_pack("{s:O,s:o}", "value", session->result.json, "output",
                                bt_json_string(bt_buffer_span(&session->output)));
  if (!spec || !args) return bt_out_of_memory();
  bt_tool *tool;
  BT_TRY(bt_tool_new(BT_RESULT_TOOL, spec, &kind, NULL, &tool));
  tool->contract.audience = BT_AUDIENCE_COMPUTED;
  bt_marks parts[] = {session->result.marks, bt_marks_uniform(session->output_label)};
  bt_tool_request request = {.tool = tool,
                             .args = &(bt_labelled){args, {.parts = parts, .count = BT_COUNT(parts)}}};
  BT_AUTO(bt_response_clear) bt_response response = {0};
  bt_status status = call_tool(session, &request, audience, &response);
  bt_tool_free(tool);
  return bt_failed(status) ? status : (bt_status){bt_steal(&response.failure.error)};
}
