/* From a report to a completion, whole or as a stream. */
#include "server/chat.h"
#include "server/inert.h"

bt_status chat_call_id(const json_t *report, char **out) {
  char digest[BT_DIGEST_SIZE];
  bt_digest(bt_json_span(json_object_get(json_object_get(report, "pending"), "key")), digest);
  return bt_format(out, "call_%s_%.*s", text_at(report, "run"), CHAT_CALL_DIGITS, digest);
}

/* A trusted value is no outsider's text, but it could finish a link that one began, so either both of these
 * are trusted or neither is taken to be. */
static bool is_all_trusted(const json_t *report) {
  static const char *const labels[] = {"label", "output_label"};
  for (size_t i = 0; i < BT_COUNT(labels); i++) {
    const char *trust = text_at(json_object_get(report, labels[i]), "trust");
    if (strcmp(trust, "trusted") && strcmp(trust, "chosen")) return false;
  }
  return true;
}

static void write_text(bt_buffer *out, bt_span text, bool trusted, bool is_json) {
  if (trusted)
    bt_buffer_add(out, text.bytes, text.length);
  else
    inert_write(out, text, is_json);
}

static bt_status write_result(const json_t *report, bt_buffer *out) {
  bool trusted = is_all_trusted(report);
  write_text(out, bt_json_span(json_object_get(report, "output")), trusted, false);
  const json_t *result = json_object_get(report, "result");
  if (json_is_null(result)) {
    if (!out->length) bt_buffer_text(out, "Done.");
    return BT_OK;
  }
  BT_AUTO_FREE char *json = NULL;
  if (!json_is_string(result)) BT_TRY(bt_json_text(result, BT_JSON_PRETTY, &json));
  write_text(out, json ? bt_span_of(json) : bt_json_span(result), trusted, json != NULL);
  return BT_OK;
}

static void write_reasons(const json_t *report, bt_buffer *out) {
  const json_t *calls = json_object_get(report, "calls");
  for (size_t i = 0; i < json_array_size(calls); i++) {
    const json_t *call = json_array_get(calls, i);
    if (!json_object_get(call, "parts")) continue; /* only a call that awaits a decision has them */
    bt_buffer_format(out, "\n- %s: ", text_at(call, "tool"));
    inert_write(out, bt_json_span(json_object_get(call, "why")), false);
  }
}

static bt_status write_content(const service *server, const json_t *report, bt_buffer *out) {
  const char *run = text_at(report, "run");
  if (report_is(report, "done")) return write_result(report, out);
  if (bt_json_get_text(report, "approval")) {
    bt_buffer_format(out, CHAT_NOTICE "%s, which needs a person's approval:", run);
    write_reasons(report, out);
    bt_buffer_format(out, "\n\nDecide at %s#%s and then say \"continue\".", server->url, run);
  } else if (report_is(report, "running") || report_is(report, "waiting")) {
    bt_buffer_format(out, CHAT_NOTICE "%s, which has not finished. Say \"continue\" to go on.", run);
  } else {
    bt_buffer_format(
        out, "The request %s: ", report_is(report, "denied") ? "was denied" : "could not be carried out");
    inert_write(out, bt_json_span(json_object_get(json_object_get(report, "error"), "message")), false);
  }
  return BT_OK;
}

static bt_status make_message(const service *server, const json_t *report, json_t **out) {
  const json_t *pending = json_object_get(report, "pending");
  if (json_is_object(pending)) {
    BT_AUTO_FREE char *id = NULL, *arguments = NULL;
    BT_TRY(chat_call_id(report, &id));
    BT_TRY(bt_json_text(json_object_get(pending, "args"), 0, &arguments));
    return bt_json_made(json_pack("{ss sn sn s[{ss ss s{ss ss}}]}", "role", "assistant", "content", "refusal",
                                  "tool_calls", "id", id, "type", "function", "function", "name",
                                  text_at(pending, "tool"), "arguments", arguments),
                        out);
  }
  BT_AUTO_BUFFER bt_buffer content = {0};
  BT_TRY(write_content(server, report, &content));
  BT_TRY(bt_buffer_check(&content));
  return bt_json_made(json_pack("{ss so sn}", "role", "assistant", "content",
                                bt_json_string(bt_buffer_span(&content)), "refusal"),
                      out);
}

/* Tokens are counted once, with a run's last reply. */
static json_t *make_usage(const json_t *report) {
  const json_t *used = report_is(report, "waiting") ? NULL : json_object_get(report, "usage");
  json_int_t in = json_integer_value(json_object_get(used, "input_tokens")),
             out = json_integer_value(json_object_get(used, "output_tokens"));
  return json_pack("{sIsIsI}", "prompt_tokens", in, "completion_tokens", out, "total_tokens", in + out);
}

static bt_status write_chunk(bt_buffer *out, json_t *envelope, json_t *choices) {
  BT_TRY(bt_json_set(envelope, "choices", choices));
  bt_buffer_text(out, "data: ");
  bt_json_write(out, envelope, BT_JSON_ESCAPED);
  bt_buffer_text(out, "\n\n");
  return BT_OK;
}

/* The text is known whole before any of it can be judged, so it goes in one chunk. */
static bt_status reply_stream(exchange *call, json_t *envelope, json_t *message, const char *finish,
                              const json_t *usage) {
  json_t *tool_call = json_array_get(json_object_get(message, "tool_calls"), 0);
  if (tool_call) BT_TRY(bt_json_set(tool_call, "index", json_integer(0)));
  BT_AUTO_BUFFER bt_buffer events = {0};
  BT_TRY(write_chunk(&events, envelope,
                     json_pack("[{si sO sn}]", "index", 0, "delta", message, "finish_reason")));
  BT_TRY(write_chunk(&events, envelope,
                     json_pack("[{si s{} ss}]", "index", 0, "delta", "finish_reason", finish)));
  if (usage) {
    BT_TRY(bt_json_set(envelope, "usage", bt_json_share(usage)));
    BT_TRY(write_chunk(&events, envelope, json_array()));
  }
  bt_buffer_text(&events, "data: [DONE]\n\n");
  BT_TRY(bt_buffer_check(&events));
  http_reply(call->request, 200, "text/event-stream", bt_buffer_span(&events));
  return BT_OK;
}

/* A client repeats a request that got 5xx, so only a run that did nothing may give one. */
static bool reply_if_error(exchange *call, const json_t *report) {
  const json_t *error = json_object_get(report, "error");
  const char *kind = text_at(error, "kind");
  int code = !strcmp(kind, "usage") ? 400 : !strcmp(kind, "config") ? 500 : !strcmp(kind, "model") ? 502 : 0;
  if (!code || json_array_size(json_object_get(report, "calls"))) return false;
  BT_AUTO_BUFFER bt_buffer message = {0};
  inert_write(&message, bt_json_span(json_object_get(error, "message")), false);
  http_reply_error(call->request, code, kind, "%s", bt_buffer_string(&message));
  return true;
}

bt_status chat_reply(exchange *call, const json_t *body, const json_t *report) {
  if (reply_if_error(call, report)) return BT_OK;
  bool stream = bt_json_get_flag(body, "stream");
  const char *model = bt_json_get_text(body, "model"), *run = text_at(report, "run");
  json_auto_t *message = NULL, *usage = NULL, *envelope = NULL;
  BT_TRY(make_message(call->server, report, &message));
  BT_TRY(bt_json_made(make_usage(report), &usage));
  BT_TRY(bt_json_made(json_pack("{ss+ ss sI ss s{ss ss ss?}}", "id", "chatcmpl-", run, "object",
                                stream ? "chat.completion.chunk" : "chat.completion", "created",
                                (json_int_t)(bt_wall_ms() / 1000), "model", model ? model : "bactrian",
                                "bactrian", "run", run, "status", text_at(report, "status"), "approval",
                                bt_json_get_text(report, "approval")),
                      &envelope));
  const char *finish = json_object_get(message, "tool_calls") ? "tool_calls" : "stop";
  bool wants_usage = bt_json_get_flag(json_object_get(body, "stream_options"), "include_usage");
  if (stream) return reply_stream(call, envelope, message, finish, wants_usage ? usage : NULL);
  BT_TRY(bt_json_set(
      envelope, "choices",
      json_pack("[{si sO sn ss}]", "index", 0, "message", message, "logprobs", "finish_reason", finish)));
  BT_TRY(bt_json_set(envelope, "usage", json_incref(usage)));
  http_reply_json(call->request, 200, envelope);
  return BT_OK;
}
