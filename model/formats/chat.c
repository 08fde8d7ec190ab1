/* OpenAI's Chat Completions, and the many servers that imitate it. */
#include "base/text.h"
#include "model/format.h"

static json_t *text_part(const json_t *text) { return json_pack("{ss sO}", "type", "text", "text", text); }

static json_t *media_part(const char *media_type, const json_t *base64) {
  json_t *url = bt_data_url(media_type, base64);
  if (bt_media_is_document(media_type))
    return json_pack("{ss s{ss so}}", "type", "file", "file", "filename", "attachment.pdf", "file_data", url);
  return json_pack("{ss s{so}}", "type", "image_url", "image_url", "url", url);
}

static bt_status write_body(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body) {
  if (dialect->max_tokens) BT_TRY(bt_json_set(body, "max_tokens", json_integer(dialect->max_tokens)));
  json_t *messages =
      json_pack("[{ss so}]", "role", "system", "content", bt_json_string(bt_span_of(prompt->system)));
  BT_TRY(bt_json_set(body, "messages", messages));
  if (json_array_extend(messages, (json_t *)prompt->messages) != 0) return bt_out_of_memory();
  if (!prompt->schema) return BT_OK;
  return bt_json_set(body, "response_format",
                     json_pack("{ss s{ss sb sO}}", "type", "json_schema", "json_schema", "name", "reply",
                               "strict", prompt->strict, "schema", prompt->schema));
}

static bt_status loosen(json_t *body, bt_constraint constraint) {
  bool had_schema = json_object_del(body, "response_format") == 0;
  if (!had_schema || constraint == BT_BY_PROMPT) return BT_OK;
  return bt_json_set(body, "response_format", json_pack("{ss}", "type", "json_object"));
}

static bt_status read_reply(const json_t *reply, json_t *reading) {
  static const char *const whole[] = {"stop", "eos", "eos_token", "stop_sequence", "end_turn"};
  static const char *const cut[] = {"length", "model_length"};
  static const char *const broken[] = {"error", "insufficient_system_resource"};
  const json_t *counts = json_object_get(reply, "usage");
  bt_usage usage = {.input = bt_token_count(counts, "prompt_tokens"),
                    .output = bt_token_count(counts, "completion_tokens"),
                    .cached =
                        bt_token_count(json_object_get(counts, "prompt_tokens_details"), "cached_tokens")};
  BT_TRY(bt_reading_usage(reading, usage));

  const json_t *choice = json_array_get(json_object_get(reply, "choices"), 0);
  const json_t *message = json_object_get(choice, "message"), *error = json_object_get(choice, "error");
  bt_span stop = bt_json_span_at(choice, "finish_reason"), refusal = bt_json_span_at(message, "refusal");
  if (json_is_object(error)) return bt_reading_failure(reading, 200, error);
  if (refusal.length > 0) return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_REFUSED, refusal);
  if (bt_is_among(stop, whole, BT_COUNT(whole)))
    return bt_reading_content(reading, json_object_get(message, "content"));
  if (bt_span_is(stop, "content_filter")) return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_REFUSED, stop);
  if (bt_is_among(stop, cut, BT_COUNT(cut)))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_CUT_SHORT, (bt_span){0});
  bool may_pass = bt_is_among(stop, broken, BT_COUNT(broken));
  return bt_reading_fail(reading, may_pass ? BT_CAUSE_OUTAGE : BT_CAUSE_LASTING, BT_UNFINISHED, stop);
}

static bt_status ask_for_stream(json_t *body) {
  BT_TRY(bt_stream_ask(body));
  return bt_json_set(body, "stream_options", json_pack("{sb}", "include_usage", true));
}

static bt_status fold(const json_t *event, json_t *reply, bt_buffer *text) {
  const json_t *choice = json_array_get(json_object_get(event, "choices"), 0);
  const json_t *delta = json_object_get(choice, "delta");
  bt_add_text_at(text, delta, "content");
  if (bt_json_span_at(delta, "refusal").length > 0) BT_TRY(bt_json_set(reply, "refused", json_true()));
  BT_TRY(bt_stream_keep(reply, choice, "finish_reason"));
  BT_TRY(bt_stream_keep(reply, choice, "error"));
  return bt_stream_keep(reply, event, "usage");
}

static bt_status finish_fold(json_t *reply, json_t *text) {
  const char *stop =
      bt_json_get_flag(reply, "refused") ? "content_filter" : bt_json_get_text(reply, "finish_reason");
  return bt_json_set(reply, "choices",
                     json_pack("[{ss? s{sO}}]", "finish_reason", stop, "message", "content", text));
}

static const char *const keys[] = {"model", "max_tokens", "messages", "response_format", NULL};

const bt_wire_format bt_chat_format = {.keys = keys,
                                       .turns_key = "messages",
                                       .content_key = "content",
                                       .names_model = true,
                                       .write = write_body,
                                       .loosen = loosen,
                                       .text_part = text_part,
                                       .media_part = media_part,
                                       .read = read_reply,
                                       .ask_for_stream = ask_for_stream,
                                       .fold = fold,
                                       .finish_fold = finish_fold};
