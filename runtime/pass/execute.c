/* Drives the interpreter: takes each of its requests to whatever answers it. */
#include "runtime/agent/agent.h"
#include "runtime/pass/call.h"
#include "runtime/pass/question.h"
#include <stdio.h>

/* All that a sub-plan passes is an outsider's, and no more readable than the text that it came from. */
static bt_status call_for_subplan(bt_pass *pass, const bt_pass_program *program, bt_tool_request call,
                                  bt_response *out) {
  bt_labelled args = {.json = call.args->json};
  BT_TRY(bt_marks_copy(&call.args->marks, &args.marks));
  bt_marks_join(pass->labels, &args.marks, program->control);
  call.args = &args;
  bt_status status = bt_pass_call(pass, &call, out);
  bt_marks_free(&args.marks);
  return status;
}

/* For a request that depends on a call that has not run. */
static bt_status pass_over(bt_pass *pass, const bt_pass_program *program, const bt_request *request,
                           bt_response *out) {
  const bt_contract *contract =
      request->kind == BT_REQUEST_TOOL ? &program->tools[request->tool]->contract : NULL;
  if (contract && pass->driver->passes_over && pass->driver->passes_over(pass, contract))
    return bt_pass_stand_in(pass, contract, request->line, out);
  return bt_fail(BT_REJECTED, "this needs the result of a call that was skipped");
}

static bt_status respond(bt_pass *pass, const bt_pass_program *program, const bt_vm *vm, bt_request request,
                         bt_response *out) {
  BT_TRY(bt_pass_check_running(pass));
  if (request.kind != BT_REQUEST_TOOL && pass->driver->pass_over_question)
    return pass->driver->pass_over_question(pass, &request, out);
  if (bt_label_has_source(pass->labels, request.label, BT_STAND_IN))
    return pass_over(pass, program, &request, out);
  if (program->delegation) {
    /* A sub-plan's own line numbers are an outsider's choice, and the planner may be told a call's line. */
    request.line = program->delegation->line;
    request.is_result = false;
    request.repeats |= program->delegation->repeats;
    request.control = bt_label_join(pass->labels, request.control, program->control);
  }
  if (request.kind == BT_REQUEST_AGENT) return bt_pass_agent(pass, &request, out);
  if (request.kind == BT_REQUEST_DELEGATE) return bt_pass_delegate(pass, &request, out);
  if (request.kind != BT_REQUEST_TOOL) return bt_pass_answer(pass, &request, out);
  bt_tool_request call = bt_tool_request_of(program->tools[request.tool], &request);
  call.vm = vm;
  call.delegated = program->delegation;
  return program->delegation ? call_for_subplan(pass, program, call, out) : bt_pass_call(pass, &call, out);
}

static bt_status drive(bt_pass *pass, const bt_pass_program *program, bt_vm *vm, bt_labelled *result) {
  for (size_t i = 0; i < program->scope->handle_count; i++) {
    /* An unlisted input has a second name, and one copy of it is enough. */
    const bt_handle *handle = &program->scope->handles[i];
    if (!handle->unlisted ||
        memmem(program->source.bytes, program->source.length, handle->name, strlen(handle->name)))
      BT_TRY(bt_vm_bind(vm, i, &program->values[i]));
  }
  for (;;) {
    const bt_request *request;
    BT_TRY(bt_vm_run(vm, &request));
    if (request->kind == BT_REQUEST_DONE) {
      BT_TRY(bt_labels_check(pass->labels));
      if (bt_label_has_source(pass->labels, request->label, BT_STAND_IN))
        return bt_fail(BT_REJECTED, "the result needs that of a call that was skipped");
      result->json = json_incref(request->value.json ? request->value.json : json_null());
      return bt_marks_copy(&request->value.marks, &result->marks);
    }
    BT_AUTO(bt_response_clear) bt_response response = {0};
    int line = request->line;
    BT_STEP(pass, bt_at_line(respond(pass, program, vm, *request, &response), line));
    bt_status failure = {bt_steal(&response.failure.error)};
    BT_TRY(bt_at_line(bt_failed(failure) ? bt_vm_reply_failure(vm, failure, response.failure_label)
                                         : bt_vm_reply(vm, &response.value),
                      line));
  }
}

/* A sub-plan has a stream of its own, from which it cannot tell the plan's. */
static uint64_t seed_for(const bt_pass *pass, const bt_pass_program *program) {
  if (!program->delegation || pass->job->version == 1) return (uint64_t)pass->job->seed;
  char text[64], digest[BT_DIGEST_SIZE];
  snprintf(text, sizeof text, "%llx %d", (long long)pass->job->seed, program->delegation->line);
  bt_digest(bt_span_of(text), digest);
  digest[2 * sizeof(uint64_t)] = '\0';
  return strtoull(digest, NULL, 16);
}

bt_status bt_pass_execute(bt_pass *pass, const bt_pass_program *program, bt_labelled *result,
                          bt_label *failure_label) {
  bt_vm_options options = {
      .heap = &pass->heap,
      .labels = pass->labels,
      .steps_left = &pass->steps_left,
      .deadline = pass->deadline,
      .seed = seed_for(pass, program),
      .control = program->control,
      .output = &pass->output,
      .output_label = &pass->output_label,
  };
  bt_vm *vm;
  *failure_label = program->control;
  BT_TRY(bt_vm_new(program->source, program->scope, &options, &vm));
  bt_status status = drive(pass, program, vm, result);
  if (bt_failed(status))
    *failure_label = bt_label_join(pass->labels, program->control, bt_vm_failure_label(vm));
  bt_vm_free(vm);
  return status;
}
