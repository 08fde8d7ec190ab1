/* Tools and models that the host program supplies. */
#include "runtime/engine.h"

struct bt_reply {
  bt_kind kind;                /* of a failure */
  const bt_listener *listener; /* of a model's text, or NULL */
  json_t *value;
  bt_status failure;
  bool failed_cleanly; /* the host said that it failed, and did not say that it is in doubt */
};

bt_status bt_parse_from_host(const char *text, const char *what, json_t **out) {
  if (!text) return bt_json_made(json_object(), out);
  BT_TRY(bt_within(bt_json_parse(bt_span_of(text), out), "%s", what));
  return json_is_object(*out) ? BT_OK : bt_fail(BT_USAGE, "%s: expected a JSON object", what);
}

static void clear_reply(bt_reply *reply) {
  json_decref(reply->value);
  bt_status_free(reply->failure);
  *reply = (bt_reply){.kind = reply->kind, .listener = reply->listener};
}

void bt_reply_value(bt_reply *reply, const char *json) {
  clear_reply(reply);
  reply->failure = bt_as_kind(
      bt_within(bt_json_parse(bt_span_of(json ? json : "null"), &reply->value), "its reply"), reply->kind);
}

void bt_reply_doubt(bt_reply *reply, const char *message) {
  clear_reply(reply);
  reply->failure = bt_fail(reply->kind, "%s", message ? message : "it failed");
}

void bt_reply_error(bt_reply *reply, const char *message) {
  bt_reply_doubt(reply, message);
  reply->failed_cleanly = true;
}

void bt_reply_code(bt_reply *reply, const char *code, const char *message) {
  bt_reply_error(reply, message ? message : code);
  reply->failure = bt_with_code(reply->failure, code);
}

void bt_reply_piece(bt_reply *reply, const char *text) {
  if (reply->listener && text) reply->listener->hear(reply->listener->context, bt_span_of(text));
}

static bt_status call_host(const bt_host_function *host, bt_reply reply, const char *request,
                           bt_tool_outcome *out) {
  host->callback(host->context, request, &reply);
  out->value = reply.value;
  out->in_doubt = !reply.value && !reply.failed_cleanly;
  return reply.value || bt_failed(reply.failure) ? reply.failure
                                                 : bt_fail(reply.kind, "the host gave no reply");
}

static bt_status call_tool(const bt_tool *tool, const json_t *request, bt_tool_outcome *out) {
  BT_AUTO_FREE char *text = NULL;
  if (!request) return bt_out_of_memory();
  BT_TRY(bt_json_text(request, 0, &text));
  return call_host(tool->state, (bt_reply){.kind = BT_TOOL}, text, out);
}

static bt_status invoke(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const json_t *given = json_object_get(tool->spec, "complete") ? call->given : NULL;
  json_auto_t *request = json_pack("{s:s,s:O,s:s,s:s?,s:s,s:O?,s:s*,s:O*}", "tool", tool->contract.name,
                                   "args", call->args, "run", call->run, "user", call->user, "key", call->key,
                                   "secrets", call->secrets, "requester", call->requester, "given", given);
  bt_status status = call_tool(tool, request, out);
  if (tool->contract.effect == BT_EFFECT_READ) out->in_doubt = false;
  return status;
}

static const bt_tool_kind hosted_kind = {.invoke = invoke, .free_state = free};

bool bt_tool_is_hosted(const bt_tool *tool) { return tool->kind == &hosted_kind; }

bt_status bt_host_evaluate(const bt_engine *engine, const char *run, const json_t *function,
                           const json_t *arguments, json_t **out) {
  const bt_tool *tool = bt_registry_find(&engine->config.registry, bt_json_get_text(function, "host"));
  if (!tool || tool->kind != &hosted_kind) return bt_fail(BT_TOOL, "the host has no such function");
  json_auto_t *request =
      json_pack("{s:s?,s:s,s:o,s:O}", "run", run, "tool", tool->contract.name, "function",
                json_deep_copy(json_object_get(function, "$function")), "arguments", arguments);
  bt_tool_outcome outcome = {0};
  bt_status status = call_tool(tool, request, &outcome);
  /* Only a call has a code. This one is not checked against `errors`, and a planner may be told a code. */
  if (bt_failed(status) && status.error->code) free(bt_steal(&status.error->code));
  BT_TRY(status);
  *out = outcome.value;
  return BT_OK;
}

static bt_status add_tool(bt_engine *engine, const char *name, const char *text, bt_host_function host) {
  json_auto_t *spec = NULL;
  if (engine->sealed) return bt_fail(BT_USAGE, "add tools before the first run or query");
  BT_TRY(bt_parse_from_host(text, "spec", &spec));
  if (json_object_get(spec, "command") || json_object_get(spec, "run") || json_object_get(spec, "sandbox") ||
      json_object_get(spec, "isolation"))
    return bt_fail(BT_CONFIG,
                   "a host's tool runs in the host, so it has no 'command', 'run', 'sandbox' or 'isolation'");
  for (bt_walk key = {.of = spec}; bt_walk_next(&key);)
    if (bt_json_is_function(key.value))
      BT_TRY(bt_json_set(key.value, "host", bt_json_string(bt_span_of(name))));
  bt_host_function *state = malloc(sizeof *state);
  if (!state) return bt_out_of_memory();
  *state = host;
  return bt_registry_add_hosted(&engine->config.registry, name, spec, &hosted_kind, state);
}

bt_error *bt_engine_add_tool(bt_engine *engine, const char *name, const char *spec, bt_callback callback,
                             void *context) {
  if (!name || !callback) return bt_fail(BT_USAGE, "a tool needs a name and a callback").error;
  return bt_within(add_tool(engine, name, spec, (bt_host_function){callback, context}), "tool \"%s\"", name)
      .error;
}

static bt_status call_model(void *host, const char *request, const bt_listener *listener, json_t **reply) {
  bt_tool_outcome outcome = {0};
  BT_TRY(call_host(host, (bt_reply){.kind = BT_MODEL, .listener = listener}, request, &outcome));
  *reply = outcome.value;
  return BT_OK;
}

bt_error *bt_engine_set_model(bt_engine *engine, const char *role, bt_callback callback, void *context) {
  bool planner = role && strcmp(role, "planner") == 0;
  if (!callback || !(planner || (role && strcmp(role, "quarantine") == 0)))
    return bt_fail(BT_USAGE, "a model needs a callback, and the role \"planner\" or \"quarantine\"").error;
  if (engine->sealed) return bt_fail(BT_USAGE, "set models before the first run or query").error;
  bt_host_function *host = planner ? &engine->host_planner : &engine->host_reader;
  bt_model **model = planner ? &engine->planner : &engine->reader;
  *host = (bt_host_function){callback, context};
  bt_model_free(bt_steal(model));
  return bt_model_from_callback(call_model, host, model).error;
}
