/* llm.delegate: runs a sub-plan that the quarantined model writes from an outsider's text. */
#include "runtime/pass/call.h"
#include "runtime/pass/question.h"

#define MAX_ATTEMPTS 3

typedef struct {
  const bt_tool **tools;
  const bt_contract **contracts;
  bt_scope scope;
  bt_buffer signatures;
  json_t *attempts;
} delegation;

static void delegation_clear(delegation *held) {
  free(held->tools);
  free(held->contracts);
  bt_buffer_free(&held->signatures);
  json_decref(held->attempts);
}

static bt_status prepare(const bt_pass *pass, const json_t *indexes, delegation *out) {
  size_t count = json_array_size(indexes);
  BT_AUTO_FREE bt_signature *signatures = calloc(count + 1, sizeof *signatures);
  out->tools = calloc(count + 1, sizeof *out->tools);
  out->contracts = calloc(count + 1, sizeof *out->contracts);
  out->attempts = json_array();
  if (!signatures || !out->tools || !out->contracts || !out->attempts) return bt_out_of_memory();
  for (size_t i = 0; i < count; i++) {
    out->tools[i] = pass->view.tools[json_integer_value(json_array_get(indexes, i))];
    out->contracts[i] = &out->tools[i]->contract;
    signatures[i] = bt_signature_of(out->contracts[i]);
  }
  out->scope = (bt_scope){
      .tools = out->contracts, .tool_count = count, .user = pass->view.scope.user, .delegated = true};
  bt_planner_write_signatures(&out->signatures, signatures, count);
  return bt_buffer_check(&out->signatures);
}

static bool has_changed_anything(const bt_pass *pass, size_t first_call) {
  for (size_t i = first_call; i < pass->call_count; i++)
    if (pass->calls[i].changed) return true;
  return false;
}

static bt_status run_subplan(bt_pass *pass, const bt_request *request, const delegation *held, bt_span source,
                             bt_labelled *result) {
  json_auto_t *checked = NULL;
  BT_TRY(bt_plan_check(source, &held->scope, &checked));
  BT_TRY(bt_check_failure(checked));
  /* The writer has seen the text, and the errors of its earlier attempts. */
  bt_pass_program program = {
      source, &held->scope, held->tools, NULL, bt_label_lowered(pass->seen_lately, BT_UNTRUSTED), request};
  bt_label ignored;
  return bt_pass_execute(pass, &program, result, &ignored);
}

/* Takes `failure`. A plan may catch it, unless it is one that ends any run. */
static bt_status give_up(const bt_pass *pass, bt_status failure, bt_response *out) {
  bt_kind kind = failure.error->kind;
  const bt_made_call *last = pass->call_count ? &pass->calls[pass->call_count - 1] : NULL;
  bool denied = last && last->verdict == BT_DENY && !last->cause;
  if (kind != BT_LIMIT) failure.error->line = 0;
  if (denied || bt_pass_has_stopped(pass) || kind == BT_LIMIT || kind == BT_CONFIG || bt_kind_ends_pass(kind))
    return failure;
  out->failure =
      kind == BT_REJECTED ? failure : bt_as_kind(bt_within(failure, "the delegated plan failed"), BT_MODEL);
  return BT_OK;
}

static bt_status try_subplans(bt_pass *pass, const bt_request *request, const delegation *held,
                              bt_response *out) {
  size_t first_call = pass->call_count;
  for (int attempt = 1;; attempt++) {
    BT_AUTO(bt_response_clear) bt_response written = {0};
    BT_STEP(pass, bt_pass_write_subplan(pass, request, bt_buffer_string(&held->signatures), held->attempts,
                                        &written));
    if (bt_failed(written.failure)) return give_up(pass, (bt_status){bt_steal(&written.failure.error)}, out);
    bt_labelled_free(&out->value);
    bt_status status = run_subplan(pass, request, held, bt_json_span(written.value.json), &out->value);
    if (!bt_failed(status)) return BT_OK;
    bt_kind kind = status.error->kind;
    bool own_mistake = kind == BT_SYNTAX || kind == BT_CHECK || kind == BT_RUNTIME;
    if (!own_mistake || attempt == MAX_ATTEMPTS || has_changed_anything(pass, first_call) ||
        bt_pass_has_stopped(pass))
      return give_up(pass, status, out);
    json_t *error = kind == BT_RUNTIME
                        ? bt_json_format("line %d: %s", status.error->line, status.error->message)
                        : bt_json_string(bt_span_of(status.error->message));
    bt_status_free(status);
    BT_TRY(
        bt_json_append(held->attempts, json_pack("{s:O,s:o}", "plan", written.value.json, "error", error)));
  }
}

bt_status bt_pass_delegate(bt_pass *pass, const bt_request *request, bt_response *out) {
  BT_AUTO(delegation_clear) delegation held = {0};
  BT_TRY(prepare(pass, request->options, &held));
  pass->seen_lately = request->label;
  bt_status status = try_subplans(pass, request, &held, out);
  if (bt_failed(status) && status.error->kind == BT_LIMIT && status.error->line)
    status.error->line = request->line;
  /* Whether it succeeded, and with what, may turn on anything that it read. */
  out->failure_label = bt_label_join(pass->labels, bt_label_lowered(pass->seen_lately, BT_UNTRUSTED),
                                     bt_marks_whole(pass->labels, &out->value.marks));
  bt_marks_free(&out->value.marks);
  out->value.marks = bt_marks_uniform(out->failure_label);
  return status;
}
