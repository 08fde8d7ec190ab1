/* Takes a tool call from the plan to the pass's driver, and its outcome back. */
#include "runtime/pass/call.h"
#include "base/list.h"
#include "policy/arguments.h"
#include "runtime/dialogue/turn.h"

bt_tool_request bt_tool_request_of(const bt_tool *tool, const bt_request *request) {
  return (bt_tool_request){.tool = tool,
                           .args = &request->value,
                           .control = request->control,
                           .line = request->line,
                           .catchable = request->catchable,
                           .repeats = request->repeats,
                           .discarded = request->discarded,
                           .following = request->following};
}

void bt_call_clear(bt_tool_call *call) {
  bt_findings_clear(&call->findings);
  bt_labelled_free(&call->labelled);
  bt_step_clear(&call->past);
  json_decref(call->held);
}

bt_status bt_call_hold(bt_tool_call *call, json_t *value, const json_t **out) {
  if (!call->held) call->held = json_array();
  BT_TRY(bt_json_append(call->held, value));
  *out = value;
  return BT_OK;
}

bt_memo *bt_call_memo(const bt_tool_call *call) {
  for (size_t i = 0; i < call->pass->memo_count; i++)
    if (call->pass->memos[i].tool == call->request->tool) return &call->pass->memos[i];
  return NULL;
}

/* ---- Its arguments ---- */

/* The gate looks parameters up as C strings, where "body\0x" would pass for the free parameter "body". */
static bt_status check_names(const json_t *args) {
  for (bt_walk argument = {.of = args}; bt_walk_next(&argument);)
    if (strlen(argument.key.bytes) != argument.key.length)
      return bt_fail(BT_USAGE, "a parameter's name has a zero byte");
  return BT_OK;
}

bt_status bt_call_conform(bt_tool_call *call, bt_status *mistake) {
  const bt_contract *contract = &call->request->tool->contract;
  const json_t *args = call->request->args->json;
  json_t *conformed = NULL;
  bt_status status = check_names(args);
  if (!bt_failed(status)) status = bt_type_conform(contract->params, args, BT_EXTRAS_REFUSED, &conformed);
  if (bt_failed(status) && status.error->kind == BT_USAGE) {
    *mistake = bt_as_kind(bt_within(status, "%s", contract->name), BT_RUNTIME);
    return BT_OK;
  }
  BT_TRY(status);
  BT_TRY(bt_call_hold(call, conformed, &call->given));
  BT_TRY(bt_call_digest(call->pass->job, contract->name, call->given, call->planned));
  memcpy(call->digest, call->planned, sizeof call->digest);
  return BT_OK;
}

/* Arguments are completed once. What the journal has, or a person was shown, is what runs. */
static bt_status recall_arguments(bt_tool_call *call) {
  const char *digest = NULL;
  bt_call_id doubted;
  if (call->past.event.kind == BT_EVENT_CALL) {
    const bt_call_event *past = &call->past.event.call;
    call->args = past->record.args;
    call->corrected = past->record.corrected;
    digest = past->digest;
  } else if ((call->standing = bt_call_find_standing(call))) {
    BT_TRY(bt_call_hold(call, json_incref(call->standing->args), &call->args));
    call->corrected = call->standing->corrected;
    digest = call->standing->digest;
  } else if ((doubted = bt_call_find_doubted_correction(call))) {
    const bt_made_call *earlier = &call->pass->calls[doubted - 1];
    call->args = earlier->args;
    call->corrected = json_object_get(earlier->shown, "corrected");
    digest = bt_ledger_find(&call->pass->history.ledger, doubted)->digest;
  }
  if (call->corrected) *(char *)mempcpy(call->digest, digest, strnlen(digest, BT_DIGEST_SIZE - 1)) = '\0';
  return BT_OK;
}

/* Like a rule, a function that fails denies. */
static bt_status complete_arguments(bt_tool_call *call) {
  json_t *completed = NULL;
  bt_status failure = bt_arguments_complete(&call->request->tool->contract, &call->functions, &completed);
  if (!bt_failed(failure)) return bt_call_hold(call, completed, &call->args);
  if (failure.error->kind != BT_TOOL) return failure;
  call->args = call->given;
  bt_status status = bt_findings_deny(&call->findings, "%s", failure.error->message);
  bt_status_free(failure);
  return status;
}

static bt_status evaluate(void *pass, const json_t *function, const json_t *arguments, json_t **out) {
  return bt_pass_evaluate(pass, function, arguments, BT_RULE_STEPS, out);
}

bt_status bt_call_prepare(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const bt_tool_request *request = call->request;
  const bt_tool *tool = request->tool;
  const bt_config *config = &pass->engine->config;
  call->id = (bt_call_id)pass->call_count + 1;
  call->functions = (bt_tool_functions){evaluate, pass, tool->spec, call->given, config->groups};
  BT_TRY(recall_arguments(call));
  if (!call->args) BT_TRY(complete_arguments(call));
  call->functions.args = call->args;
  bool completed = call->corrected || !json_equal(call->args, call->given);
  if (completed)
    BT_TRY(bt_arguments_label(&tool->contract, pass->labels, request->args, call->args, &call->labelled));
  if (call->corrected) bt_arguments_trust(pass->labels, call->corrected, &call->labelled);
  call->gate = (bt_gate_call){
      .contract = bt_tool_contract(tool, call->args),
      .labels = pass->labels,
      .args = completed ? &call->labelled : request->args,
      .control = request->control,
      .user = pass->view.scope.user,
      .audience = request->audience,
      .groups = config->groups,
      .strict = config->strict,
      .requester = pass->job->requester,
  };
  return BT_OK;
}

/* ---- Its place in the pass ---- */

void bt_call_recall(bt_tool_call *call) {
  call->record = call->past.event.call.record;
  call->outcome = bt_step_outcome(&call->past);
}

static bool is_in_doubt(const bt_tool_call *call) {
  const bt_ledger_call *entered = bt_ledger_find(&call->pass->history.ledger, call->id);
  if (!bt_call_has_effect(call)) return false;
  if (entered && entered->unsure) return true; /* though its last try failed, or was denied */
  if (!call->record.ran) return false;
  return call->outcome.present ? call->outcome.kind == BT_OUTCOME_DOUBT
                               : call->pass->waits != BT_WAITS_FOR_CLIENT;
}

bt_status bt_call_list(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  bt_call_record record = call->record;
  record.in_doubt |= is_in_doubt(call);
  json_auto_t *shown = json_incref(call->past.shown);
  if (!shown) BT_TRY(bt_call_record_show(&record, &call->outcome, &shown));
  BT_TRY(BT_MAKE_ROOM(pass->calls, pass->call_count));
  const bt_ledger_call *entered = bt_ledger_find(&pass->history.ledger, call->id);
  bool succeeded = record.ran && call->outcome.present && bt_outcome_ending(&call->outcome) == BT_ENDED_WELL;
  pass->calls[pass->call_count++] = (bt_made_call){
      .shown = json_incref(shown),
      .tool = bt_json_get_text(shown, "tool"),
      .args = record.args,
      .labels = record.labels,
      .verdict = record.verdict,
      .line = call->request->line,
      .ran =
          record.ran || call->foreseen || (entered && entered->started), /* it may be refused after a try */
      .ok = succeeded || call->foreseen,
      .changed = bt_call_has_effect(call) && (record.ran || record.in_doubt),
      .delegated = call->request->delegated,
      .took_offer = record.decision.grant,
      .told = bt_gate_call_label(&call->gate),
  };
  if (!record.planned) return BT_OK;
  pass->has_corrections = true;
  return bt_json_made(json_string(record.planned), &pass->calls[pass->call_count - 1].planned);
}

static bt_status check_limits(const bt_tool_call *call) {
  bt_pass *pass = call->pass;
  double limit = pass->engine->config.limits.calls;
  if ((double)pass->call_count >= limit && !call->request->audience)
    return bt_fail(BT_LIMIT, "the run reached its limit of %.0f tool calls (limits.calls)", limit);
  /* The report keeps every call's arguments. */
  if (!bt_heap_charge(&pass->heap, bt_json_weight(call->given)))
    return bt_fail(BT_LIMIT, "the memory limit was reached (by the arguments of calls)");
  return BT_OK;
}

/* A call is listed even if the pass fails over it. */
static bt_status settle(bt_tool_call *call) {
  bt_status status = call->pass->driver->call(call);
  bt_status listed = call->record.tool ? bt_call_list(call) : BT_OK;
  if (!bt_failed(status)) return listed;
  bt_status_free(listed);
  return status;
}

/* The plan gets `response` only if the call that completes this one runs. */
static bt_status follow_up(const bt_tool_call *call, bt_response *response) {
  bt_pass *pass = call->pass;
  const json_t *next = call->outcome.follow_up;
  if (!next || bt_failed(response->failure)) return BT_OK;
  bt_label label = bt_label_join(pass->labels, bt_gate_call_label(&call->gate),
                                 bt_marks_whole(pass->labels, &response->value.marks));
  bt_tool_request request = *call->request;
  request.tool =
      bt_registry_find(&pass->engine->config.registry, bt_json_span(json_object_get(next, "tool")).bytes);
  request.args = &(bt_labelled){json_object_get(next, "args"), bt_marks_uniform(label)};
  request.following = 0;
  request.agent = (bt_agent_terms){0};
  request.discarded = true;
  if (!request.tool || !request.tool->internal)
    return bt_fail(BT_CONFIG, "the tool that completes %s is no longer configured",
                   call->gate.contract->name);
  BT_AUTO(bt_response_clear) bt_response completed = {0};
  BT_STEP(pass, bt_pass_call(pass, &request, &completed));
  response->failure.error = bt_steal(&completed.failure.error);
  response->failure_label = bt_label_join(pass->labels, label, completed.failure_label);
  /* A later command would see what this one wrote, so there is no looking past it. */
  return bt_pass_has_stopped(pass) ? bt_pass_halt(pass) : BT_OK;
}

bt_status bt_pass_call(bt_pass *pass, const bt_tool_request *request, bt_response *out) {
  BT_AUTO(bt_call_clear) bt_tool_call call = {.pass = pass, .request = request};
  BT_TRY(bt_call_conform(&call, &out->failure));
  if (bt_failed(out->failure)) return BT_OK;
  BT_TRY(check_limits(&call));
  BT_TRY(bt_turn_check_first_call(pass, request->tool));
  BT_TRY(bt_history_next(&pass->history, BT_EVENT_CALL, call.digest, &call.past));
  BT_TRY(bt_call_prepare(&call));
  BT_STEP(pass, settle(&call));
  if (!call.outcome.present)
    return bt_fail(BT_REJECTED, "%s was denied: %s", call.gate.contract->name,
                   bt_json_span(call.record.why).bytes);
  bt_label seen = pass->seen;
  BT_STEP(pass, bt_call_respond(&call, out));
  BT_STEP(pass, bt_turn_hear(&call, out, seen));
  return follow_up(&call, out);
}

static bt_status do_nothing(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  (void)tool, (void)call, (void)out;
  return BT_OK;
}

const bt_tool_kind bt_formality_kind = {.invoke = do_nothing, .isolates = true};

/* The report itself carries the result to its audience. */
bt_status bt_pass_release_result(bt_pass *pass) {
  if (!pass->job->audience) return BT_OK;
  json_auto_t *spec =
      json_pack("{s:{s:s,s:s},s:s,s:[s,s],s:b,s:s}", "params", "value", "any", "output", "string", "effect",
                "read", "free", "value", "output", "trusted", true, "readers", "public");
  json_auto_t *args = json_pack("{s:O,s:o}", "value", pass->result.json, "output",
                                bt_json_string(bt_buffer_span(&pass->output)));
  if (!spec || !args) return bt_out_of_memory();
  bt_tool *tool;
  BT_TRY(bt_tool_new(BT_RESULT_TOOL, spec, &bt_formality_kind, NULL, &tool));
  tool->contract.audience = BT_AUDIENCE_COMPUTED;
  bt_marks parts[] = {pass->result.marks, bt_marks_uniform(pass->output_label)};
  bt_tool_request request = {.tool = tool,
                             .args = &(bt_labelled){args, {.parts = parts, .count = BT_COUNT(parts)}},
                             .unskippable = true,
                             .audience = pass->job->audience};
  BT_AUTO(bt_response_clear) bt_response response = {0};
  bt_status status = bt_pass_call(pass, &request, &response);
  bt_tool_free(tool);
  return bt_failed(status) ? status : (bt_status){bt_steal(&response.failure.error)};
}
