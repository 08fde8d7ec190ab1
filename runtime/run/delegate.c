/* llm.delegate: runs a sub-plan that the quarantined model writes from an outsider's text. */
#include "runtime/drafting.h"
#include "runtime/run/session.h"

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

static bt_status prepare(const bt_session *session, const json_t *indexes, delegation *out) {
  size_t count = json_array_size(indexes);
  BT_AUTO_FREE bt_signature *signatures = calloc(count + 1, sizeof *signatures);
  out->tools = calloc(count + 1, sizeof *out->tools);
  out->contracts = calloc(count + 1, sizeof *out->contracts);
  out->attempts = json_array();
  if (!signatures || !out->tools || !out->contracts || !out->attempts) return bt_out_of_memory();
  for (size_t i = 0; i < count; i++) {
    out->tools[i] = session->view.tools[json_integer_value(json_array_get(indexes, i))];
    out->contracts[i] = &out->tools[i]->contract;
    signatures[i] = bt_signature_of(out->contracts[i]);
  }
  out->scope =
      (bt_scope){.tools = out->contracts, .tool_count = count, .user = session->user, .delegated = true};
  bt_planner_write_signatures(&out->signatures, signatures, count);
  return bt_buffer_check(&out->signatures);
}

static json_int_t count_effects(const bt_session *session) {
  json_int_t count = 0;
  for (bt_walk tool = {.of = session->effects}; bt_walk_next(&tool);) count += json_integer_value(tool.value);
  return count;
}

static bt_status run_subplan(bt_session *session, const bt_request *request, const delegation *held,
                             bt_span source, bt_labelled *result) {
  json_auto_t *checked = NULL;
  BT_TRY(bt_plan_check(source, &held->scope, &checked));
  BT_TRY(bt_check_failure(checked));
  /* The writer has seen the text, and the errors of its earlier attempts. */
  bt_program program = {source, &held->scope, held->tools, NULL, session->seen_lately | BT_UNTRUSTED,
                        request};
  bt_label ignored;
  return bt_session_execute(session, &program, result, &ignored);
}

/* Takes `failure`. A plan may catch it, unless it is one that ends any run. */
static bt_status give_up(const bt_session *session, bt_status failure, bt_response *out) {
  bt_kind kind = failure.error->kind;
  const json_t *last = json_array_get(session->calls, json_array_size(session->calls) - 1);
  bool denied = bt_span_is(bt_json_span(json_object_get(last, "verdict")), "deny");
  if (kind != BT_LIMIT) failure.error->line = 0;
  if (denied || bt_session_is_paused(session) || kind == BT_LIMIT || kind == BT_CONFIG || kind >= BT_STATE)
    return failure;
  out->failure =
      kind == BT_REJECTED ? failure : bt_as_kind(bt_within(failure, "the delegated plan failed"), BT_MODEL);
  return BT_OK;
}

static bt_status try_subplans(bt_session *session, const bt_request *request, const delegation *held,
                              bt_response *out) {
  json_int_t effects = count_effects(session);
  for (int attempt = 1;; attempt++) {
    BT_AUTO(bt_response_clear) bt_response written = {0};
    BT_TRY(bt_session_write_subplan(session, request, bt_buffer_string(&held->signatures), held->attempts,
                                    &written));
    if (bt_failed(written.failure))
      return give_up(session, (bt_status){bt_steal(&written.failure.error)}, out);
    bt_labelled_free(&out->value);
    bt_status status = run_subplan(session, request, held, bt_json_span(written.value.json), &out->value);
    if (!bt_failed(status)) return BT_OK;
    bt_kind kind = status.error->kind;
    bool own_mistake = kind == BT_SYNTAX || kind == BT_CHECK || kind == BT_RUNTIME;
    if (!own_mistake || attempt == MAX_ATTEMPTS || count_effects(session) != effects ||
        bt_session_is_paused(session))
      return give_up(session, status, out);
    json_t *error = kind == BT_RUNTIME
                        ? bt_json_format("line %d: %s", status.error->line, status.error->message)
                        : bt_json_string(bt_span_of(status.error->message));
    bt_status_free(status);
    BT_TRY(
        bt_json_append(held->attempts, json_pack("{s:O,s:o}", "plan", written.value.json, "error", error)));
  }
}

bt_status bt_session_delegate(bt_session *session, const bt_request *request, bt_response *out) {
  BT_AUTO(delegation_clear) delegation held = {0};
  BT_TRY(prepare(session, request->options, &held));
  session->seen_lately = request->label;
  bt_status status = try_subplans(session, request, &held, out);
  if (bt_failed(status) && status.error->kind == BT_LIMIT && status.error->line)
    status.error->line = request->line;
  /* Whether it succeeded, and with what, may turn on anything that it read. */
  out->failure_label = bt_label_join(session->labels, session->seen_lately | BT_UNTRUSTED,
                                     bt_marks_whole(session->labels, &out->value.marks));
  bt_marks_free(&out->value.marks);
  out->value.marks = bt_marks_uniform(out->failure_label);
  return status;
}
