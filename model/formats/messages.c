/* Anthropic's Messages. */
#include "model/format.h"

#define DEFAULT_MAX_TOKENS 16000 /* a limit is required, and thinking counts towards it */

static json_t *text_part(const json_t *text) { return json_pack("{ss sO}", "type", "text", "text", text); }

static json_t *media_part(const char *media_type, const json_t *base64) {
  return json_pack("{ss s{ss ss sO}}", "type", bt_media_is_document(media_type) ? "document" : "image",
                   "source", "type", "base64", "media_type", media_type, "data", base64);
}

static bt_status mark_kept(json_t *part) {
  return bt_json_set(part, "cache_control", json_pack("{ss}", "type", "ephemeral"));
}

/* Has the prompt kept as far as the model's own last turn. */
static bt_status mark_last_reply(json_t *messages) {
  size_t count = json_array_size(messages);
  if (count < 2) return BT_OK;
  json_t *part = text_part(json_object_get(json_array_get(messages, count - 2), "content"));
  if (json_array_set_new(messages, count - 2, json_pack("{ss s[o]}", "role", "assistant", "content", part)))
    return bt_out_of_memory();
  return mark_kept(part);
}

static bt_status write_body(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body) {
  BT_TRY(bt_json_set(body, "max_tokens",
                     json_integer(dialect->max_tokens ? dialect->max_tokens : DEFAULT_MAX_TOKENS)));
  json_auto_t *text = bt_json_string(bt_span_of(prompt->system));
  json_t *system = text_part(text);
  BT_TRY(bt_json_set(body, "system", json_pack("[o]", system)));
  if (prompt->cacheable || prompt->grows) BT_TRY(mark_kept(system));
  BT_TRY(bt_json_set(body, "messages", json_copy((json_t *)prompt->messages)));
  if (prompt->grows) BT_TRY(mark_last_reply(json_object_get(body, "messages")));
  if (!prompt->schema || !prompt->strict) return BT_OK;
  return bt_json_set(body, "output_config",
                     json_pack("{s{ss sO}}", "format", "type", "json_schema", "schema", prompt->schema));
}

/* There is no JSON mode. */
static bt_status loosen(json_t *body, bt_constraint constraint) {
  (void)constraint;
  json_object_del(body, "output_config");
  return BT_OK;
}

static bt_status read_reply(const json_t *reply, json_t *reading) {
  const json_t *counts = json_object_get(reply, "usage");
  bt_usage usage = {.cached = bt_token_count(counts, "cache_read_input_tokens"),
                    .output = bt_token_count(counts, "output_tokens")};
  usage.input = usage.cached + bt_token_count(counts, "input_tokens") +
                bt_token_count(counts, "cache_creation_input_tokens");
  BT_TRY(bt_reading_usage(reading, usage));

  bt_span stop = bt_json_span_at(reply, "stop_reason");
  if (bt_span_is(stop, "end_turn") || bt_span_is(stop, "stop_sequence"))
    return bt_reading_content(reading, json_object_get(reply, "content"));
  if (bt_span_is(stop, "max_tokens") || bt_span_is(stop, "model_context_window_exceeded"))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_CUT_SHORT, stop);
  if (bt_span_is(stop, "refusal"))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_REFUSED, (bt_span){0});
  bool may_differ = bt_span_is(stop, "schema_enforcement_failed");
  return bt_reading_fail(reading, may_differ ? BT_CAUSE_CHANCE : BT_CAUSE_LASTING, BT_UNFINISHED, stop);
}

/* The first event counts the input, and the last but one counts the output. */
static bt_status fold(const json_t *event, json_t *reply, bt_buffer *text) {
  const json_t *delta = json_object_get(event, "delta"), *counts = json_object_get(event, "usage");
  if (bt_text_is(delta, "type", "text_delta")) bt_add_text_at(text, delta, "text");
  BT_TRY(bt_stream_keep(reply, json_object_get(event, "message"), "usage"));
  json_t *usage = json_object_get(reply, "usage");
  for (bt_walk count = {.of = json_is_object(usage) ? counts : NULL}; bt_walk_next(&count);)
    if (count.key.bytes) BT_TRY(bt_stream_keep(usage, counts, count.key.bytes));
  return bt_stream_keep(reply, delta, "stop_reason");
}

static bt_status finish_fold(json_t *reply, json_t *text) {
  return bt_json_set(reply, "content", json_incref(text));
}

static const char *const keys[] = {"model", "max_tokens", "system", "messages", "output_config", NULL};

const bt_wire_format bt_messages_format = {.keys = keys,
                                           .system_key = "system",
                                           .turns_key = "messages",
                                           .content_key = "content",
                                           .names_model = true,
                                           .write = write_body,
                                           .loosen = loosen,
                                           .text_part = text_part,
                                           .media_part = media_part,
                                           .mark_kept = mark_kept,
                                           .read = read_reply,
                                           .ask_for_stream = bt_stream_ask,
                                           .fold = fold,
                                           .finish_fold = finish_fold};
