#include "runtime/guard/showing.h"
#include "policy/result.h"
#include "runtime/agent/granted.h"
#include "runtime/dialogue/result_text.h"
#include "runtime/guard/links.h"
#include "runtime/guard/tools.h"
#include "runtime/pass/dispatch.h"

#define MAX_RECOGNISED_AT_ONCE                                                                               \
  2000                                /* strings in one message or result. Later ones ask, as any text would \
                                       */
#define MAX_REQUESTS 20               /* of the user's messages, that the planner is told */
#define MAX_REQUEST_BYTES 8192        /* of each */
#define MAX_SOURCE_BYTES (256u << 10) /* of a result that is kept as evidence */

static bt_status show_value(bt_session *session, const bt_labelled *value, bt_shown_as as) {
  BT_AUTO(bt_mandate_clear)
  bt_mandate mandate = {.labels = session->pass.labels, .context = session->context};
  BT_TRY(bt_mandate_show(&mandate, value, as, NULL));
  bt_session_raise(session, mandate.context);
  for (bt_walk each = {.of = mandate.recognised}; bt_walk_next(&each) && each.index < MAX_RECOGNISED_AT_ONCE;)
    BT_TRY(bt_session_note(session, bt_fact_about(BT_FACT_RECOGNISED, each.key)));
  return BT_OK;
}

/* Notes the fact, and says whether it is new. */
static bt_status is_news(bt_session *session, bt_fact_name name, bool *out) {
  bool known;
  BT_TRY(bt_session_knows(session, name, &known));
  *out = !known;
  return known ? BT_OK : bt_session_note(session, name);
}

/* ---- Messages ---- */

static bt_status show_system(bt_session *session, const json_t *event) {
  bt_labels *labels = session->pass.labels;
  json_t *text = json_object_get(event, "text");
  bt_label label =
      bt_label_private(labels, bt_label_from(labels, BT_TRUSTED, (bt_origin){"system", "system", 0}));
  bool new;
  bt_session_raise(session, label);
  if (bt_session_is_untrusted(session)) return BT_OK;
  BT_TRY(is_news(session, bt_fact_about("system:", bt_json_span(text)), &new));
  if (new) bt_session_assume_results(session);
  if (!new || bt_session_is_untrusted(session)) return BT_OK;
  return show_value(session, &(bt_labelled){text, bt_marks_uniform(label)}, BT_SHOWN_TASK);
}

static json_t *start_of(const json_t *text) {
  bt_span whole = bt_json_span(text);
  return whole.length <= MAX_REQUEST_BYTES ? bt_json_share(text)
                                           : bt_json_string((bt_span){whole.bytes, MAX_REQUEST_BYTES});
}

static bt_status add_request(bt_session *session, const json_t *text, bool doubted) {
  json_auto_t *kept = start_of(text);
  if (!kept) return bt_out_of_memory();
  if (json_array_size(session->requests) == MAX_REQUESTS) json_array_remove(session->requests, 0);
  return bt_session_put(session->requests, json_array_size(session->requests), bt_session_request_shape,
                        &(bt_session_request){.text = kept, .doubted = doubted});
}

/* A call that a person refused may be put to them again once they have said something new. */
static bt_status forget_refusals(bt_session *session) {
  for (size_t i = json_array_size(session->held); i-- > 0;) {
    bt_held_call held = {0};
    BT_TRY(bt_session_decode(bt_held_call_shape, json_array_get(session->held, i), &held));
    if (held.refusal) json_array_remove(session->held, i);
  }
  return BT_OK;
}

/* Frameworks put what tools gave into the user's messages, when they retry or summarise. */
static bt_status show_user(bt_session *session, const json_t *event) {
  json_t *text = json_object_get(event, "text");
  bool typed = bt_json_get_flag(event, "typed"), new;
  BT_TRY(is_news(session, bt_fact_about("user:", bt_json_span(text)), &new));
  if (new &&bt_json_get_flag(event, "answered")) bt_session_distrust(session, BT_UNSEEN_SOURCE);
  if (!new && !typed) return BT_OK;
  if (!typed) bt_session_assume_results(session);
  bool doubted = !typed && bt_session_is_untrusted(session);
  BT_TRY(forget_refusals(session));
  if (session->pass.engine->planner) BT_TRY(add_request(session, text, doubted));
  if (doubted) return BT_OK;
  json_decref(session->task);
  session->task = start_of(text);
  return show_value(session, &(bt_labelled){.json = text}, BT_SHOWN_TASK);
}

static bt_status show_said(bt_session *session, const json_t *event) {
  bt_fact_name name;
  bool known;
  bt_span text = bt_json_span(json_object_get(event, "text"));
  if (text.length == strspn(text.bytes, " \t\r\n")) return BT_OK;
  BT_TRY(bt_fact_said(text, &name));
  BT_TRY(bt_session_knows(session, name, &known));
  if (!known) bt_session_distrust(session, BT_UNSEEN_SOURCE);
  return BT_OK;
}

/* A call in the history. Some servers number their calls afresh, so its id may be another conversation's. */
static bt_status show_called(bt_session *session, const json_t *event) {
  json_auto_t *found = NULL, *held = NULL;
  BT_AUTO_FREE char *name = NULL;
  bt_session_call made;
  BT_TRY(bt_session_fact(
      session, bt_fact_about(BT_FACT_CALL_ID, bt_json_span(json_object_get(event, "call"))), &found));
  bool known = json_integer_value(found) != 0;
  if (known) {
    BT_TRY(bt_session_call_numbered(session, json_integer_value(found), &held, &made));
    BT_TRY(bt_guarded_tool_name(&session->pass.engine->config,
                                bt_json_span(json_object_get(event, "tool")).bytes, &name));
    known = strcmp(name, made.tool) == 0;
  }
  if (!known) bt_session_distrust(session, BT_UNSEEN_SOURCE);
  return BT_OK;
}

/* Something that the provider keeps, and that the conversation names by its id. */
static bt_status show_reference(bt_session *session, const json_t *event) {
  bool known;
  BT_TRY(
      bt_session_knows(session, bt_fact_about("item:", bt_json_span(json_object_get(event, "id"))), &known));
  if (!known) bt_session_distrust(session, BT_UNSEEN_SOURCE);
  return BT_OK;
}

static bt_status show_attachment(bt_session *session, const json_t *event) {
  (void)event;
  bt_session_distrust(session, BT_ATTACHMENT_SOURCE);
  return BT_OK;
}

static bt_status show_unseen(bt_session *session, const json_t *event) {
  (void)event;
  bt_session_distrust(session, BT_UNSEEN_SOURCE);
  return BT_OK;
}

/* ---- Results ---- */

bt_label bt_label_of_unseen_result(bt_labels *labels, const bt_contract *contract) {
  bt_label label = bt_contract_label_unknown(contract, labels, 0);
  if (contract->stores) return bt_label_private(labels, label);
  return contract->trusted ? bt_label_with_trust(label, BT_TRUSTED) : label;
}

/* A tool that the provider runs itself gives the agent results that the guard never sees. */
static bt_status show_provided(bt_session *session, const json_t *event) {
  const char *name = bt_json_span(json_object_get(event, "tool")).bytes;
  const bt_tool *declared = bt_registry_find(&session->pass.engine->config.registry, name);
  if (!declared)
    return bt_fail(
        BT_USAGE,
        "the provider would run %.80s itself, where no gate can judge it. To accept that, declare it in "
        "the configuration: tool \"%.80s\" { effect = \"read\" }",
        name, name);
  bt_session_raise(session, bt_label_of_unseen_result(session->pass.labels, &declared->contract));
  return BT_OK;
}

static bt_status keep_source(bt_session *session, const char *tool, const json_t *args, const json_t *value) {
  bt_session_source source = {
      tool, args, bt_json_weight_up_to(value, MAX_SOURCE_BYTES) <= MAX_SOURCE_BYTES ? value : NULL};
  return bt_session_set_fact(session,
                             bt_fact_numbered(BT_FACT_SOURCE, session->sources++ % BT_SESSION_SOURCES),
                             bt_session_source_shape, &source);
}

static bt_status read_value(const bt_contract *contract, const json_t *event, json_t **out) {
  const json_t *text = json_object_get(event, "text");
  if (bt_json_get_flag(event, "failed")) return bt_fail(BT_TOOL, "it failed");
  if (!text) return bt_json_made(bt_json_share(json_object_get(event, "value")), out);
  return bt_result_text_read(contract->returns, bt_json_span(text), out);
}

/* Labels the result as a run would, stores included. What is not of the declared type counts as an error's
 * text. */
static bt_status label_result(bt_tool_call *call, const json_t *event, bt_response *out) {
  bt_labels *labels = call->pass->labels;
  BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
  BT_TRY(bt_call_prepare(call));
  BT_TRY(bt_invocation_open(call, NULL, &invocation));
  if (!bt_failed(invocation.reply.failure))
    invocation.reply.failure = read_value(call->gate.contract, event, &invocation.reply.given.value);
  BT_TRY(bt_invocation_finish(&invocation));
  bt_result_source source = {call->gate.contract, &call->functions, labels, .carried = invocation.reply.kept};
  json_t *value = call->outcome.value ? (json_t *)call->outcome.value : json_null();
  bt_status status = call->outcome.kind == BT_OUTCOME_VALUE ? bt_result_of_value(&source, value, &out->value)
                                                            : bt_failure_of_record(&call->outcome.error);
  if (bt_failed(status)) out->failure = bt_result_of_failure(&source, status, &out->failure_label);
  bt_label_response(labels, call->request, out);
  return BT_OK;
}

static bt_status label_arguments(bt_labels *labels, const bt_session_call *made, bt_labelled *out) {
  out->json = bt_json_share(made->args);
  BT_TRY(bt_marks_split(&out->marks, json_object_size(made->args)));
  for (bt_walk argument = {.of = made->args}; bt_walk_next(&argument);)
    out->marks.parts[argument.index] =
        bt_marks_uniform(bt_label_from_json(labels, json_object_get(made->labels, argument.key.bytes), NULL));
  return BT_OK;
}

static const json_t *content_of(const json_t *event) {
  const json_t *text = json_object_get(event, "text");
  return text ? text : json_object_get(event, "value");
}

static bt_status show_result_of(bt_session *session, const bt_session_call *made, const json_t *event) {
  bt_pass *pass = &session->pass;
  BT_AUTO(bt_tool_free_at) bt_tool *tool = NULL;
  BT_AUTO(bt_labelled_free) bt_labelled args = {0};
  BT_AUTO(bt_response_clear) bt_response response = {0};
  BT_TRY(bt_guarded_tool_recall(&pass->engine->config, made, &tool));
  BT_TRY(label_arguments(pass->labels, made, &args));
  bt_tool_request request = {.tool = tool, .args = &args, .control = session->context};
  BT_AUTO(bt_call_clear)
  bt_tool_call call = {.pass = pass, .request = &request, .given = made->args, .args = made->args};
  BT_TRY(label_result(&call, event, &response));
  if (bt_failed(response.failure)) {
    bt_session_raise(session, response.failure_label);
  } else {
    BT_TRY(show_value(session, &response.value, tool->contract.names ? BT_SHOWN_NAMES : BT_SHOWN_VALUE));
    if (bt_label_trust(bt_marks_whole(pass->labels, &response.value.marks)) != BT_UNTRUSTED) return BT_OK;
  }
  return keep_source(session, made->tool, made->args,
                     response.value.json ? response.value.json : content_of(event));
}

static bt_status show_result(bt_session *session, const json_t *event) {
  json_auto_t *found = NULL, *held = NULL;
  BT_AUTO_FREE char *whole = NULL;
  bt_session_call made;
  bool new;
  BT_TRY(bt_session_fact(
      session, bt_fact_about(BT_FACT_CALL_ID, bt_json_span(json_object_get(event, "call"))), &found));
  int64_t number = json_integer_value(found);
  if (!number) bt_session_distrust(session, BT_UNSEEN_SOURCE);
  BT_TRY(bt_json_text(event, BT_JSON_SORTED, &whole));
  BT_TRY(is_news(session, bt_fact_about("result:", bt_span_of(whole)), &new));
  if (!number)
    return new &&content_of(event) ? keep_source(session, BT_UNSEEN_SOURCE, NULL, content_of(event)) : BT_OK;
  BT_TRY(bt_session_call_numbered(session, number, &held, &made));
  if (!made.ran) return content_of(event) ? show_unseen(session, event) : BT_OK;
  if (!made.answered) {
    bt_fact_name key = bt_fact_numbered("", number);
    const json_t *worst = json_object_get(session->awaited, key.text);
    if (worst && !content_of(event))
      bt_session_raise(session, bt_label_from_json(session->pass.labels, worst, NULL));
    json_object_del(session->awaited, key.text);
    made.answered = true;
    made.ok = !bt_json_get_flag(event, "failed");
    BT_TRY(
        bt_session_set_fact(session, bt_fact_numbered(BT_FACT_CALL, number), bt_session_call_shape, &made));
    new = true;
  }
  return new &&content_of(event) ? show_result_of(session, &made, event) : BT_OK;
}

static const struct {
  const char *kind;
  bt_status (*show)(bt_session *session, const json_t *event);
} kinds[] = {
    {"system", show_system},         {"user", show_user},         {"said", show_said},
    {"result", show_result},         {"provided", show_provided}, {"reference", show_reference},
    {"attachment", show_attachment}, {"unseen", show_unseen},     {"called", show_called},
};

bt_status bt_session_show(bt_session *session, const json_t *event) {
  static const bt_key keys[] = {{"kind", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"text", BT_IS_ANYTHING},
                                {"typed", BT_IS_FLAG},
                                {"answered", BT_IS_FLAG},
                                {"call", BT_IS_TEXT},
                                {"value", BT_IS_ANYTHING},
                                {"failed", BT_IS_FLAG},
                                {"tool", BT_IS_TEXT},
                                {"id", BT_IS_TEXT},
                                {0}};
  BT_TRY(bt_within(bt_json_check_keys(event, keys, BT_USAGE), "an event"));
  for (size_t i = 0; i < BT_COUNT(kinds); i++)
    if (strcmp(kinds[i].kind, bt_json_get_text(event, "kind")) == 0) return kinds[i].show(session, event);
  return bt_fail(BT_USAGE, "there is no kind of event called %.80s", bt_json_get_text(event, "kind"));
}
