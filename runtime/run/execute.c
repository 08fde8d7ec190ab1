/* Drives the interpreter: takes each of its requests to whatever answers it. */
#include "runtime/run/session.h"

/* All that a sub-plan passes is an outsider's, and no more readable than the text that it came from. */
static bt_status call_for_subplan(bt_session *session, const bt_program *program, bt_tool_request call,
                                  bt_response *out) {
  bt_labelled args = {.json = call.args->json};
  BT_TRY(bt_marks_copy(&call.args->marks, &args.marks));
  bt_marks_join(session->labels, &args.marks, program->control);
  call.args = &args;
  bt_status status = bt_session_call(session, &call, out);
  bt_marks_free(&args.marks);
  return status;
}

/* For a request that depends on a call that has not run. Looking ahead, the calls after it may still be
 * foreseen, unless it is sure to ask, when the person would be shown them twice. */
static bt_status pass_over(bt_session *session, const bt_program *program, const bt_request *request,
                           bt_response *out) {
  const bt_contract *contract =
      request->kind == BT_REQUEST_TOOL ? &program->tools[request->tool]->contract : NULL;
  if (session->mode == BT_LOOKING_AHEAD && contract &&
      (contract->effect == BT_EFFECT_READ || contract->effect == BT_EFFECT_WRITE) &&
      (double)++session->unforeseen <= session->engine->config.limits.calls)
    return bt_session_stand_in(session, contract, request->line, out);
  return bt_fail(BT_REJECTED, "this needs the result of a call that was skipped");
}

static bt_status respond(bt_session *session, const bt_program *program, bt_request request,
                         bt_response *out) {
  if (session->lease && bt_lease_cancelled(session->lease)) atomic_store(session->cancelled, true);
  BT_TRY(bt_deadline_check(session->deadline));
  BT_TRY(bt_labels_check(session->labels));
  if (bt_label_has_source(session->labels, request.label, BT_STAND_IN))
    return pass_over(session, program, &request, out);
  if (program->delegation) {
    /* A sub-plan's own line numbers are an outsider's choice, and the planner may be told a call's line. */
    request.line = program->delegation->line;
    request.repeats |= program->delegation->repeats;
    request.control = bt_label_join(session->labels, request.control, program->control);
  }
  if (request.kind == BT_REQUEST_DELEGATE) return bt_session_delegate(session, &request, out);
  if (request.kind != BT_REQUEST_TOOL) return bt_session_answer(session, &request, out);
  bt_tool_request call = {program->tools[request.tool],
                          &request.value,
                          request.control,
                          request.line,
                          request.catchable,
                          request.repeats};
  return program->delegation ? call_for_subplan(session, program, call, out)
                             : bt_session_call(session, &call, out);
}

static bt_status drive(bt_session *session, const bt_program *program, bt_vm *vm, bt_labelled *result) {
  for (size_t i = 0; i < program->scope->handle_count; i++) BT_TRY(bt_vm_bind(vm, i, &program->values[i]));
  for (;;) {
    const bt_request *request;
    BT_TRY(bt_vm_run(vm, &request));
    if (request->kind == BT_REQUEST_DONE) {
      BT_TRY(bt_labels_check(session->labels));
      if (bt_label_has_source(session->labels, request->label, BT_STAND_IN))
        return bt_fail(BT_REJECTED, "the result needs that of a call that was skipped");
      result->json = json_incref(request->value.json ? request->value.json : json_null());
      return bt_marks_copy(&request->value.marks, &result->marks);
    }
    BT_AUTO(bt_response_clear) bt_response response = {0};
    int line = request->line;
    BT_TRY(bt_at_line(respond(session, program, *request, &response), line));
    bt_status failure = {bt_steal(&response.failure.error)};
    BT_TRY(bt_at_line(bt_failed(failure) ? bt_vm_reply_failure(vm, failure, response.failure_label)
                                         : bt_vm_reply(vm, &response.value),
                      line));
  }
}

bt_status bt_session_execute(bt_session *session, const bt_program *program, bt_labelled *result,
                             bt_label *failure_label) {
  bt_vm_options options = {
      .heap = &session->heap,
      .labels = session->labels,
      .steps_left = &session->steps_left,
      .deadline = session->deadline,
      .seed = (uint64_t)json_integer_value(json_object_get(session->job, "seed")),
      .control = program->control,
      .output = &session->output,
      .output_label = &session->output_label,
  };
  bt_vm *vm;
  *failure_label = program->control;
  BT_TRY(bt_vm_new(program->source, program->scope, &options, &vm));
  bt_status status = drive(session, program, vm, result);
  if (bt_failed(status))
    *failure_label = bt_label_join(session->labels, program->control, bt_vm_failure_label(vm));
  bt_vm_free(vm);
  return status;
}
