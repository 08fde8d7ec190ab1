/* OpenAI's Responses. */
#include "model/format.h"

static json_t *text_part(const json_t *text) {
  return json_pack("{ss sO}", "type", "input_text", "text", text);
}

static json_t *media_part(const char *media_type, const json_t *base64) {
  json_t *url = bt_data_url(media_type, base64);
  if (bt_media_is_document(media_type))
    return json_pack("{ss ss so}", "type", "input_file", "filename", "attachment.pdf", "file_data", url);
  return json_pack("{ss ss so}", "type", "input_image", "detail", "auto", "image_url", url);
}

/* The system prompt is a turn, because JSON mode looks for the word "JSON" in the turns alone. The provider
 * keeps every response unless it is told not to. */
static bt_status write_body(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body) {
  if (dialect->max_tokens) BT_TRY(bt_json_set(body, "max_output_tokens", json_integer(dialect->max_tokens)));
  BT_TRY(bt_json_set(body, "store", json_false()));
  json_t *input =
      json_pack("[{ss so}]", "role", "system", "content", bt_json_string(bt_span_of(prompt->system)));
  BT_TRY(bt_json_set(body, "input", input));
  if (json_array_extend(input, (json_t *)prompt->messages) != 0) return bt_out_of_memory();
  if (!prompt->schema) return BT_OK;
  return bt_json_set(body, "text",
                     json_pack("{s{ss ss sb sO}}", "format", "type", "json_schema", "name", "reply", "strict",
                               prompt->strict, "schema", prompt->schema));
}

static bt_status loosen(json_t *body, bt_constraint constraint) {
  bool had_schema = json_object_del(body, "text") == 0;
  if (!had_schema || constraint == BT_BY_PROMPT) return BT_OK;
  return bt_json_set(body, "text", json_pack("{s{ss}}", "format", "type", "json_object"));
}

/* Reasoning and commentary are items of their own, and are no part of the reply. */
static bt_status read_output(const json_t *output, json_t *reading) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (bt_walk item = {.of = output}; bt_walk_next(&item);) {
    if (!bt_text_is(item.value, "type", "message") || bt_text_is(item.value, "phase", "commentary")) continue;
    for (bt_walk part = {.of = json_object_get(item.value, "content")}; bt_walk_next(&part);) {
      if (bt_text_is(part.value, "type", "refusal"))
        return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_REFUSED, bt_json_span_at(part.value, "refusal"));
      if (bt_text_is(part.value, "type", "output_text")) bt_add_text_at(&text, part.value, "text");
    }
  }
  return bt_reading_text(reading, &text);
}

static bt_status read_reply(const json_t *reply, json_t *reading) {
  const json_t *counts = json_object_get(reply, "usage");
  bt_usage usage = {.input = bt_token_count(counts, "input_tokens"),
                    .output = bt_token_count(counts, "output_tokens"),
                    .cached =
                        bt_token_count(json_object_get(counts, "input_tokens_details"), "cached_tokens")};
  BT_TRY(bt_reading_usage(reading, usage));

  bt_span status = bt_json_span_at(reply, "status");
  bt_span reason = bt_json_span_at(json_object_get(reply, "incomplete_details"), "reason");
  if (bt_span_is(status, "completed")) return read_output(json_object_get(reply, "output"), reading);
  if (bt_span_is(reason, "max_output_tokens"))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_CUT_SHORT, (bt_span){0});
  if (bt_span_is(reason, "content_filter"))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_REFUSED, reason);
  return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_UNFINISHED, status);
}

/* The last event holds the whole response. */
static bt_status fold(const json_t *event, json_t *reply, bt_buffer *text) {
  const json_t *response = json_object_get(event, "response");
  if (bt_text_is(event, "type", "response.output_text.delta")) bt_add_text_at(text, event, "delta");
  if (bt_text_is(event, "type", "error")) return bt_json_set(reply, "error", bt_json_share(event));
  if (json_is_object(response) && json_object_update(reply, (json_t *)response) != 0)
    return bt_out_of_memory();
  return BT_OK;
}

static const char *const keys[] = {"model", "max_output_tokens", "store", "input", "text", NULL};

const bt_wire_format bt_responses_format = {.keys = keys,
                                            .turns_key = "input",
                                            .content_key = "content",
                                            .names_model = true,
                                            .write = write_body,
                                            .loosen = loosen,
                                            .text_part = text_part,
                                            .media_part = media_part,
                                            .read = read_reply,
                                            .ask_for_stream = bt_stream_ask,
                                            .fold = fold};
