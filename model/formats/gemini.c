/* Google's generateContent, in the Gemini API and on Vertex AI. */
#include "base/text.h"
#include "model/format.h"

static json_t *text_part(const json_t *text) { return json_pack("{sO}", "text", text); }

static json_t *media_part(const char *media_type, const json_t *base64) {
  return json_pack("{s{ss sO}}", "inlineData", "mimeType", media_type, "data", base64);
}

static bt_status write_body(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body) {
  json_auto_t *system = bt_json_string(bt_span_of(prompt->system));
  BT_TRY(bt_json_set(body, "systemInstruction", json_pack("{s[o]}", "parts", text_part(system))));
  json_t *contents = json_array();
  BT_TRY(bt_json_set(body, "contents", contents));
  for (bt_walk message = {.of = prompt->messages}; bt_walk_next(&message);) {
    const char *role = bt_text_is(message.value, "role", "assistant") ? "model" : "user";
    json_t *part = text_part(json_object_get(message.value, "content"));
    BT_TRY(bt_json_append(contents, json_pack("{ss s[o]}", "role", role, "parts", part)));
  }
  json_t *config = json_object();
  BT_TRY(bt_json_set(body, "generationConfig", config));
  if (dialect->max_tokens) BT_TRY(bt_json_set(config, "maxOutputTokens", json_integer(dialect->max_tokens)));
  if (!prompt->schema) return BT_OK;
  BT_TRY(bt_json_set(config, "responseMimeType", json_string("application/json")));
  return prompt->strict ? bt_json_set(config, "responseJsonSchema", bt_json_share(prompt->schema)) : BT_OK;
}

static bt_status loosen(json_t *body, bt_constraint constraint) {
  json_t *config = json_copy(json_object_get(body, "generationConfig"));
  json_object_del(config, "responseJsonSchema");
  if (constraint == BT_BY_PROMPT) json_object_del(config, "responseMimeType");
  return bt_json_set(body, "generationConfig", config);
}

static void add_parts(bt_buffer *text, const json_t *parts) {
  for (bt_walk part = {.of = parts}; bt_walk_next(&part);)
    if (!bt_json_get_flag(part.value, "thought")) bt_add_text_at(text, part.value, "text");
}

static bt_status read_parts(const json_t *parts, json_t *reading) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  add_parts(&text, parts);
  return bt_reading_text(reading, &text);
}

static bt_status read_reply(const json_t *reply, json_t *reading) {
  static const char *const refusals[] = {"SAFETY", "RECITATION",   "BLOCKLIST",
                                         "SPII",   "IMAGE_SAFETY", "PROHIBITED_CONTENT"};
  const json_t *counts = json_object_get(reply, "usageMetadata");
  bt_usage usage = {.input = bt_token_count(counts, "promptTokenCount"),
                    .output = bt_token_count(counts, "candidatesTokenCount") +
                              bt_token_count(counts, "thoughtsTokenCount"),
                    .cached = bt_token_count(counts, "cachedContentTokenCount")};
  BT_TRY(bt_reading_usage(reading, usage));

  const json_t *candidate = json_array_get(json_object_get(reply, "candidates"), 0);
  bt_span stop = bt_json_span_at(candidate, "finishReason");
  bt_span blocked = bt_json_span_at(json_object_get(reply, "promptFeedback"), "blockReason");
  if (blocked.length > 0) return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_REFUSED, blocked);
  if (bt_span_is(stop, "STOP"))
    return read_parts(json_object_get(json_object_get(candidate, "content"), "parts"), reading);
  if (bt_span_is(stop, "MAX_TOKENS"))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, BT_CUT_SHORT, (bt_span){0});
  bool refused = bt_is_among(stop, refusals, BT_COUNT(refusals));
  return bt_reading_fail(reading, BT_CAUSE_LASTING, refused ? BT_REFUSED : BT_UNFINISHED, stop);
}

static bt_status fold(const json_t *event, json_t *reply, bt_buffer *text) {
  const json_t *candidate = json_array_get(json_object_get(event, "candidates"), 0);
  add_parts(text, json_object_get(json_object_get(candidate, "content"), "parts"));
  BT_TRY(bt_stream_keep(reply, candidate, "finishReason"));
  BT_TRY(bt_stream_keep(reply, event, "promptFeedback"));
  return bt_stream_keep(reply, event, "usageMetadata");
}

static bt_status finish_fold(json_t *reply, json_t *text) {
  return bt_json_set(reply, "candidates",
                     json_pack("[{sO? s{s[o]}}]", "finishReason", json_object_get(reply, "finishReason"),
                               "content", "parts", text_part(text)));
}

static const char *const keys[] = {"systemInstruction", "contents", "generationConfig", NULL};

const bt_wire_format bt_gemini_format = {.keys = keys,
                                         .system_key = "systemInstruction",
                                         .turns_key = "contents",
                                         .content_key = "parts",
                                         .write = write_body,
                                         .loosen = loosen,
                                         .text_part = text_part,
                                         .media_part = media_part,
                                         .read = read_reply,
                                         .fold = fold,
                                         .finish_fold = finish_fold};
