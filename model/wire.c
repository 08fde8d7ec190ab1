#include "model/format.h"

#define MAX_QUOTED 400 /* bytes of a provider's own message that ours repeats */

const bt_wire_format *bt_wire_format_of(bt_provider provider) {
  static const bt_wire_format *const formats[] = {[BT_ANTHROPIC] = &bt_messages_format,
                                                  [BT_OPENAI] = &bt_chat_format,
                                                  [BT_OPENAI_RESPONSES] = &bt_responses_format,
                                                  [BT_GEMINI] = &bt_gemini_format};
  return formats[provider];
}

/* Requests */

bt_status bt_wire_request(const bt_dialect *dialect, const bt_prompt *prompt, json_t **out) {
  const bt_wire_format *format = bt_wire_format_of(dialect->provider);
  json_auto_t *body = NULL;
  BT_TRY(bt_json_made(json_pack("{ss*}", "model", format->names_model ? dialect->model : NULL), &body));
  BT_TRY(format->write(dialect, prompt, body));
  *out = bt_steal(&body);
  return BT_OK;
}

/* A string, or one part that holds only a string. */
static bool is_plain_text(const bt_wire_format *format, const json_t *content, bool grows) {
  if (json_is_string(content)) return true;
  const json_t *part = json_array_get(content, 0), *text = json_object_get(part, "text");
  json_auto_t *plain = json_is_string(text) ? format->text_part(text) : NULL;
  if (plain && grows && format->mark_kept && json_object_size(part) > json_object_size(plain) &&
      !bt_succeeded(format->mark_kept(plain)))
    return false;
  return json_array_size(content) == 1 && json_equal(plain, part);
}

bool bt_wire_is_plain(const bt_dialect *dialect, const json_t *body, bool grows) {
  const bt_wire_format *format = bt_wire_format_of(dialect->provider);
  size_t known = 0;
  for (const char *const *key = format->keys; *key; key++) known += json_object_get(body, *key) != NULL;
  const json_t *turns = json_object_get(body, format->turns_key);
  if (known != json_object_size(body) || !json_is_array(turns)) return false;
  for (bt_walk turn = {.of = turns}; bt_walk_next(&turn);)
    if (json_object_size(turn.value) != 2 ||
        !is_plain_text(format, json_object_get(turn.value, format->content_key), grows))
      return false;
  const json_t *system = format->system_key ? json_object_get(body, format->system_key) : NULL;
  if (json_object_size(system) == 1) system = json_object_get(system, format->content_key);
  if (system && !is_plain_text(format, system, grows)) return false;
  return !format->names_model || bt_text_is(body, "model", dialect->model);
}

/* Responses */

bt_status bt_reading_fail(json_t *reading, bt_cause cause, const char *what, bt_span quoted) {
  int length = quoted.length > MAX_QUOTED ? MAX_QUOTED : (int)quoted.length;
  BT_TRY(bt_json_set(reading, "cause", json_integer(cause)));
  return bt_json_set(reading, "error",
                     length ? bt_json_format("%s (%.*s)", what, length, quoted.bytes) : json_string(what));
}

bt_status bt_reading_usage(json_t *reading, bt_usage usage) {
  BT_TRY(bt_json_set(reading, "input", json_integer(usage.input)));
  BT_TRY(bt_json_set(reading, "output", json_integer(usage.output)));
  return bt_json_set(reading, "cached", json_integer(usage.cached));
}

bt_status bt_reading_text(json_t *reading, const bt_buffer *text) {
  BT_TRY(bt_buffer_check(text));
  return bt_json_set(reading, "text", bt_json_string(bt_buffer_span(text)));
}

bt_status bt_reading_content(json_t *reading, const json_t *content) {
  if (json_is_string(content)) return bt_json_set(reading, "text", bt_json_share(content));
  if (!json_is_array(content))
    return bt_reading_fail(reading, BT_CAUSE_LASTING, "the reply holds no text", (bt_span){0});
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (bt_walk block = {.of = content}; bt_walk_next(&block);)
    if (bt_text_is(block.value, "type", "text")) bt_add_text_at(&text, block.value, "text");
  return bt_reading_text(reading, &text);
}

static bt_status read_body(bt_provider provider, int code, bt_span body, json_t *reading) {
  json_auto_t *parsed = NULL;
  if (!bt_succeeded(bt_json_parse(body, &parsed))) {
    bool is_page = body.length > 0 && memchr(body.bytes, '<', 1);
    if (code == 200 && bt_wire_is_stream(body))
      BT_TRY(bt_wire_stream_reply(provider, body, &parsed));
    else if (!is_page)
      BT_TRY(bt_json_made(bt_json_string(body), &parsed));
  }
  /* Gemini puts an error in a list. */
  const json_t *reply = json_is_array(parsed) ? json_array_get(parsed, 0) : parsed;
  const json_t *error = json_object_get(reply, "error");
  if (json_is_object(error) || json_is_string(error)) return bt_reading_failure(reading, code, error);
  if (code != 200) return bt_reading_failure(reading, code, reply);
  if (json_is_object(parsed)) return bt_wire_format_of(provider)->read(parsed, reading);
  return bt_reading_fail(reading, BT_CAUSE_LASTING, "the response is not the provider's JSON; check the url",
                         (bt_span){0});
}

bt_status bt_wire_read(bt_provider provider, int code, bt_span body, json_t **out) {
  json_auto_t *reading = NULL;
  BT_TRY(bt_json_made(json_object(), &reading));
  BT_TRY(read_body(provider, code, body, reading));
  *out = bt_steal(&reading);
  return BT_OK;
}
