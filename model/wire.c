#include "model/wire.h"

#define ANTHROPIC_DEFAULT_MAX_TOKENS 16000 /* it requires a limit, and thinking counts towards it */
#define MAX_QUOTED 400                     /* bytes of a provider's own message that ours repeats */

#define CUT_SHORT "the reply was cut short at the token limit; raise max_tokens, or ask for less"
#define REFUSED "the model refused to answer"

/* Requests. They hold no sampling settings, which many models reject. */

static bt_status anthropic_request(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body) {
  BT_TRY(bt_json_set(body, "max_tokens",
                     json_integer(dialect->max_tokens ? dialect->max_tokens : ANTHROPIC_DEFAULT_MAX_TOKENS)));
  json_t *system = json_pack("{ss so}", "type", "text", "text", bt_json_string(bt_span_of(prompt->system)));
  BT_TRY(bt_json_set(body, "system", json_pack("[o]", system)));
  if (prompt->cacheable) BT_TRY(bt_json_set(system, "cache_control", json_pack("{ss}", "type", "ephemeral")));
  BT_TRY(bt_json_set(body, "messages", bt_json_share(prompt->messages)));
  if (!prompt->schema || !prompt->strict) return BT_OK;
  return bt_json_set(body, "output_config",
                     json_pack("{s{ss sO}}", "format", "type", "json_schema", "schema", prompt->schema));
}

static bt_status openai_request(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body) {
  const char *limit_key = dialect->official ? "max_completion_tokens" : "max_tokens";
  if (dialect->max_tokens) BT_TRY(bt_json_set(body, limit_key, json_integer(dialect->max_tokens)));
  json_t *messages =
      json_pack("[{ss so}]", "role", "system", "content", bt_json_string(bt_span_of(prompt->system)));
  BT_TRY(bt_json_set(body, "messages", messages));
  if (json_array_extend(messages, (json_t *)prompt->messages) != 0) return bt_out_of_memory();
  if (!prompt->schema) return BT_OK;
  return bt_json_set(body, "response_format",
                     json_pack("{ss s{ss sb sO}}", "type", "json_schema", "json_schema", "name", "reply",
                               "strict", prompt->strict, "schema", prompt->schema));
}

bt_status bt_wire_request(const bt_dialect *dialect, const bt_prompt *prompt, json_t **out) {
  json_auto_t *body = NULL;
  BT_TRY(bt_json_made(json_pack("{ss}", "model", dialect->model), &body));
  BT_TRY(dialect->provider == BT_ANTHROPIC ? anthropic_request(dialect, prompt, body)
                                           : openai_request(dialect, prompt, body));
  *out = bt_steal(&body);
  return BT_OK;
}

static bool text_is(const json_t *object, const char *key, const char *text) {
  return bt_span_is(bt_json_span(json_object_get(object, key)), text);
}

bool bt_wire_is_plain(const bt_dialect *dialect, const json_t *body) {
  static const char *const keys[] = {"model",         "system",          "messages",
                                     "output_config", "response_format", "max_completion_tokens",
                                     "max_tokens"};
  size_t known = 0, index;
  for (size_t i = 0; i < BT_COUNT(keys); i++) known += json_object_get(body, keys[i]) != NULL;
  const json_t *message;
  /* Content that is not plain text could name an image or a document, which the provider would fetch. */
  json_array_foreach (json_object_get(body, "messages"), index, message)
    if (json_object_size(message) != 2 || !json_is_string(json_object_get(message, "content"))) return false;
  return known == json_object_size(body) && text_is(body, "model", dialect->model);
}

/* Responses */

/* Notes the error: `what`, then `quoted` in brackets unless it is empty. */
static bt_status note_error(json_t *reading, const char *what, bt_span quoted) {
  int length = quoted.length > MAX_QUOTED ? MAX_QUOTED : (int)quoted.length;
  return bt_json_set(reading, "error",
                     length ? bt_json_format("%s (%.*s)", what, length, quoted.bytes) : json_string(what));
}

static bt_status note_usage(json_t *reading, int64_t input, int64_t output, int64_t cached) {
  BT_TRY(bt_json_set(reading, "input", json_integer(input)));
  BT_TRY(bt_json_set(reading, "output", json_integer(output)));
  return bt_json_set(reading, "cached", json_integer(cached));
}

/* Content is a string, or blocks of which only those of the type "text" are the reply. */
static bt_status note_text(json_t *reading, const json_t *content) {
  if (json_is_string(content)) return bt_json_set(reading, "text", bt_json_share(content));
  if (!json_is_array(content)) return note_error(reading, "the reply holds no text", (bt_span){0});
  BT_AUTO_BUFFER bt_buffer text = {0};
  size_t index;
  const json_t *block;
  json_array_foreach (content, index, block) {
    bt_span part = bt_json_span(json_object_get(block, "text"));
    if (text_is(block, "type", "text")) bt_buffer_add(&text, part.bytes, part.length);
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_json_set(reading, "text", bt_json_string(bt_buffer_span(&text)));
}

static bt_status read_anthropic(const json_t *reply, json_t *reading) {
  const json_t *usage = json_object_get(reply, "usage");
  int64_t cached = bt_token_count(usage, "cache_read_input_tokens");
  int64_t fresh =
      bt_token_count(usage, "input_tokens") + bt_token_count(usage, "cache_creation_input_tokens");
  BT_TRY(note_usage(reading, fresh + cached, bt_token_count(usage, "output_tokens"), cached));

  bt_span stop = bt_json_span(json_object_get(reply, "stop_reason"));
  if (bt_span_is(stop, "end_turn") || bt_span_is(stop, "stop_sequence"))
    return note_text(reading, json_object_get(reply, "content"));
  if (bt_span_is(stop, "max_tokens") || bt_span_is(stop, "model_context_window_exceeded"))
    return note_error(reading, CUT_SHORT, stop);
  if (bt_span_is(stop, "refusal")) return note_error(reading, REFUSED, (bt_span){0});
  return note_error(reading, "the model did not finish its reply", stop);
}

static bt_status read_openai(const json_t *reply, json_t *reading) {
  const json_t *usage = json_object_get(reply, "usage");
  BT_TRY(note_usage(reading, bt_token_count(usage, "prompt_tokens"),
                    bt_token_count(usage, "completion_tokens"),
                    bt_token_count(json_object_get(usage, "prompt_tokens_details"), "cached_tokens")));

  const json_t *choice = json_array_get(json_object_get(reply, "choices"), 0);
  const json_t *message = json_object_get(choice, "message");
  bt_span stop = bt_json_span(json_object_get(choice, "finish_reason"));
  bt_span refusal = bt_json_span(json_object_get(message, "refusal"));
  if (refusal.length > 0) return note_error(reading, REFUSED, refusal);
  if (bt_span_is(stop, "content_filter")) return note_error(reading, REFUSED, stop);
  if (bt_span_is(stop, "length")) return note_error(reading, CUT_SHORT, (bt_span){0});
  if (!bt_span_is(stop, "stop")) return note_error(reading, "the model did not finish its reply", stop);
  return note_text(reading, json_object_get(message, "content"));
}

static bool is_spent_quota(int code, const json_t *error) {
  static const char *const signs[] = {"insufficient_quota",
                                      "billing_error",
                                      "credit_balance_exhausted",
                                      "organization_usage_limit_exceeded",
                                      "organization_spend_limit_exceeded",
                                      "project_spend_limit_exceeded",
                                      "enforced_spend_limit_reached"};
  for (size_t i = 0; i < BT_COUNT(signs); i++)
    if (text_is(error, "type", signs[i]) || text_is(error, "code", signs[i]) ||
        text_is(json_object_get(error, "details"), "error_code", signs[i]))
      return true;
  /* Anthropic reports these two as an invalid request, with no code of their own. */
  const char *message = code == 400 ? bt_json_get_text(error, "message") : NULL;
  return code == 402 || (message && (strstr(message, "credit balance") || strstr(message, "usage limits")));
}

static bool is_too_long(int code, const json_t *error) {
  const char *message = bt_json_get_text(error, "message");
  return code == 413 || text_is(error, "code", "context_length_exceeded") ||
         text_is(error, "type", "exceed_context_size_error") ||
         (message && strstr(message, "prompt is too long"));
}

static const char *meaning_of(int code) {
  if (code == 401) return "the key was refused; check that it is set, whole and not revoked";
  if (code == 403) return "the key is not permitted to do this";
  if (code == 404) return "there is no such model or endpoint; check the model's name and the url";
  if (code == 429) return "the rate limit was reached";
  if (code == 503 || code == 529) return "the provider is overloaded";
  if (code >= 300 && code < 400) return "the endpoint redirects, which is never followed; put the final url";
  return code >= 400 && code < 500 ? "the request was rejected" : "the provider failed";
}

static bt_status read_failure(int code, const json_t *reply, json_t *reading) {
  const json_t *error = json_object_get(reply, "error");
  if (!error) error = reply;
  bool spent = is_spent_quota(code, error);
  const char *meaning = spent ? "the quota is spent; add credit, or raise the spending limit"
                        : is_too_long(code, error) ? "the text is too long for the model"
                                                   : meaning_of(code);
  BT_AUTO_FREE char *what = NULL;
  BT_TRY(bt_format(&what, "HTTP %d: %s", code, meaning));
  BT_TRY(bt_json_set(reading, "lasting", json_boolean(spent)));
  return note_error(reading, what,
                    bt_json_span(json_is_string(error) ? error : json_object_get(error, "message")));
}

bt_status bt_wire_read(bt_provider provider, int code, bt_span body, json_t **out) {
  json_auto_t *reading = NULL, *reply = NULL;
  BT_TRY(bt_json_made(json_object(), &reading));
  bool parsed = bt_succeeded(bt_json_parse(body, &reply)) && json_is_object(reply);
  if (code != 200 || json_is_object(json_object_get(reply, "error")))
    BT_TRY(read_failure(code, reply, reading));
  else if (!parsed)
    BT_TRY(note_error(reading, "the response is not the provider's JSON; check the url", (bt_span){0}));
  else
    BT_TRY(provider == BT_ANTHROPIC ? read_anthropic(reply, reading) : read_openai(reply, reading));
  *out = bt_steal(&reading);
  return BT_OK;
}
