#include "runtime/pass/tracing.h"
#include "runtime/pass/secrets.h"
#include <sodium.h>

#define MAX_CONTENT 32768 /* bytes of one argument, result or message */
#define AGENT_NAME "bactrian"

/* A span in the making. Where memory runs out, it goes without an attribute. */
typedef struct {
  const bt_pass *pass;
  bt_trace_span span;
  json_t *attributes, *message;
} draft;

static void draft_clear(draft *made) {
  json_decref(made->attributes);
  json_decref(made->message);
}

/* Takes `value`, which may be NULL. */
static void add(draft *made, const char *key, json_t *value) {
  json_object_set_new(made->attributes, key, value);
}

static void add_text(draft *made, const char *key, const char *text) {
  if (text) add(made, key, bt_json_string(bt_span_of(text)));
}

static draft begin(const bt_pass *pass, const char *operation, int64_t start_ns) {
  draft made = {pass,
                {.place = pass->trace.place,
                 .parent = pass->trace.place,
                 .start_ns = start_ns,
                 .end_ns = bt_trace_now_ns()},
                json_object(),
                NULL};
  randombytes_buf(made.span.place.span, sizeof made.span.place.span);
  add_text(&made, "gen_ai.operation.name", operation);
  add_text(&made, "bactrian.run", pass->id);
  return made;
}

static void finish(draft *made, const char *verb, const char *subject) {
  json_auto_t *name = bt_json_format("%s %s", verb, subject);
  made->span.name = bt_json_span(name).bytes;
  made->span.attributes = made->attributes;
  made->span.message = json_string_value(made->message);
  bt_exporter_add(made->pass->engine->exporter, &made->span);
}

/* ---- Content ---- */

/* `value` as a string, less the run's secrets; or NULL if there is none, or content is not wanted. */
static json_t *content_of(const draft *made, const json_t *value) {
  if (!value || !bt_exporter_takes_content(made->pass->engine->exporter)) return NULL;
  json_auto_t *redacted = bt_redacted(value, made->pass->secrets);
  BT_AUTO_BUFFER bt_buffer written = {0};
  if (!json_is_string(redacted)) bt_json_write(&written, redacted, 0);
  bt_span text = json_is_string(redacted) ? bt_json_span(redacted) : bt_buffer_span(&written);
  if (text.length > MAX_CONTENT) text.length = MAX_CONTENT;
  return bt_json_string(text);
}

static void add_content(draft *made, const char *key, const json_t *value) {
  add(made, key, content_of(made, value));
}

/* Takes `messages`. */
static void add_messages(draft *made, const char *key, json_t *messages) {
  json_auto_t *held = messages;
  BT_AUTO_FREE char *text = NULL;
  if (held && bt_succeeded(bt_json_text(held, 0, &text))) add_text(made, key, text);
}

static void add_exchange(draft *made, const json_t *input, const json_t *output) {
  json_auto_t *asked = content_of(made, input), *said = content_of(made, output);
  if (asked)
    add_messages(made, "gen_ai.input.messages",
                 json_pack("[{ss s[{ss sO}]}]", "role", "user", "parts", "type", "text", "content", asked));
  if (said)
    add_messages(made, "gen_ai.output.messages",
                 json_pack("[{ss ss s[{ss sO}]}]", "role", "assistant", "finish_reason", "stop", "parts",
                           "type", "text", "content", said));
}

/* An error's message may quote data, so it counts as content. */
static void add_error(draft *made, const char *kind, const json_t *message) {
  made->span.failed = true;
  made->message = content_of(made, message);
  add_text(made, "error.type", kind);
}

/* ---- The pass ---- */

/* With no caller's trace to join, the passes of a run share one that its id gives. */
void bt_trace_begin(bt_pass *pass, const char *traceparent) {
  if (!pass->engine->exporter) return;
  bt_trace_place driver = bt_trace_place_read(traceparent),
                 first = bt_trace_place_read(pass->job->traceparent);
  bt_trace_span *span = &pass->trace;
  span->place = span->parent = driver.present ? driver : first;
  if (driver.present && memcmp(driver.trace, first.trace, sizeof first.trace) != 0) span->link = first;
  if (!span->parent.present) {
    span->place = (bt_trace_place){.present = true, .sampled = true};
    crypto_generichash(span->place.trace, sizeof span->place.trace, (const uint8_t *)pass->id,
                       strlen(pass->id), NULL, 0);
  }
  randombytes_buf(span->place.span, sizeof span->place.span);
  span->start_ns = bt_trace_now_ns();
}

static bool is_traced(const bt_pass *pass) { return pass->trace.place.sampled; }

/* The conventions' name for whose API a model has. A prefix that they do not know stays as it is. */
static json_t *provider_of(const bt_model *model) {
  const char *name = model ? bt_model_name(model) : AGENT_NAME;
  bt_span prefix = {name, strcspn(name, ":")};
  if (bt_span_is(prefix, "gemini")) return json_string("gcp.gemini");
  return bt_span_is(prefix, "openai-responses") ? json_string("openai") : bt_json_string(prefix);
}

void bt_trace_end(const bt_pass *pass, const json_t *report) {
  if (!is_traced(pass)) return;
  const bt_job *job = pass->job;
  const json_t *error = json_object_get(report, "error");
  const char *operation = job->guard ? "guard" : "invoke_agent";
  BT_AUTO(draft_clear) draft made = begin(pass, job->guard ? NULL : operation, 0);
  made.span = pass->trace;
  made.span.end_ns = bt_trace_now_ns();
  add_text(&made, "gen_ai.agent.name", AGENT_NAME);
  add(&made, "gen_ai.provider.name", provider_of(pass->engine->planner));
  add_text(&made, "bactrian.status", bt_json_get_text(report, "status"));
  add_text(&made, "bactrian.result.trust", bt_json_get_text(json_object_get(report, "label"), "trust"));
  add(&made, "bactrian.repairs", json_integer(pass->repairs));
  json_auto_t *request = job->request ? json_string(job->request) : bt_json_share(job->plan);
  const json_t *result = json_object_get(report, "result");
  add_exchange(&made, request, json_is_null(result) ? NULL : result);
  if (json_is_object(error))
    add_error(&made, bt_json_get_text(error, "kind"), json_object_get(error, "message"));
  finish(&made, operation, AGENT_NAME);
}

/* ---- Its parts ---- */

void bt_trace_question(const bt_pass *pass, const bt_traced_question *question) {
  if (!is_traced(pass) || !question->model) return;
  const char *name = bt_model_name(question->model), *colon = strchr(name, ':');
  const char *model = colon ? colon + 1 : name;
  BT_AUTO(draft_clear) draft made = begin(pass, "chat", question->start_ns);
  made.span.is_client = true;
  add(&made, "gen_ai.provider.name", provider_of(question->model));
  add_text(&made, "gen_ai.request.model", model);
  add(&made, "gen_ai.usage.input_tokens", json_integer(question->usage.input));
  add(&made, "gen_ai.usage.output_tokens", json_integer(question->usage.output));
  add(&made, "gen_ai.usage.cache_read.input_tokens", json_integer(question->usage.cached));
  add_text(&made, "bactrian.purpose", question->purpose);
  add(&made, "bactrian.requests", json_integer(question->usage.requests));
  const bt_error *error = question->status.error;
  add_exchange(&made, question->input, error ? NULL : question->output);
  json_auto_t *message = error ? bt_json_string(bt_span_of(error->message)) : NULL;
  if (error) add_error(&made, bt_kind_name(error->kind), message);
  finish(&made, "chat", model);
}

void bt_trace_call(const bt_tool_call *call) {
  const bt_pass *pass = call->pass;
  bool is_replayed = call->past.event.kind == BT_EVENT_CALL && !call->ran.start_ns;
  if (!is_traced(pass) || is_replayed || !call->record.tool) return;
  const char *tool = call->gate.contract->name;
  const bt_ledger_call *entered = bt_ledger_find(&pass->history.ledger, call->id);
  BT_AUTO(draft_clear) draft made = begin(pass, "execute_tool", bt_trace_now_ns());
  if (call->ran.start_ns) {
    made.span.start_ns = call->ran.start_ns;
    made.span.end_ns = call->ran.end_ns;
  }
  add_text(&made, "gen_ai.tool.name", tool);
  add_text(&made, "gen_ai.tool.type", "function");
  add_text(&made, "gen_ai.tool.call.id", entered && call->ran.start_ns ? entered->key : NULL);
  add_text(&made, "bactrian.verdict", bt_verdict_name((bt_verdict){.kind = call->record.verdict}));
  add(&made, "bactrian.ran", json_boolean(call->ran.start_ns));
  add(&made, "bactrian.line", json_integer(call->request->line));
  add_content(&made, "gen_ai.tool.call.arguments", call->args);
  add_content(&made, "gen_ai.tool.call.result", call->outcome.value);
  if (call->outcome.error.present)
    add_error(&made, bt_kind_name(call->outcome.error.kind), call->outcome.error.message);
  finish(&made, "execute_tool", tool);
}
