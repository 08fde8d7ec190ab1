#include "model/hosted.h"

#include "base/http.h"
#include "model/kind.h"
#include <poll.h>

#define ANTHROPIC_VERSION "2026-10-21"
#define DEFAULT_RETRIES 2
#define FIRST_BACKOFF_MS 500
#define LAST_BACKOFF_MS 8000
/* A shorter key is a placeholder for a local server, and striking it out of a reply would spoil words. */
#define MIN_SECRET_LENGTH 12

static const struct provider {
  const char *prefix, *url, *path, *variable;
} providers[] = {
    [BT_ANTHROPIC] = {"anthropic:", "https://api.anthropic.com/v1", "/v1/messages", "ANTHROPIC_API_KEY"},
    [BT_OPENAI] = {"openai:", "https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY"},
};

typedef struct {
  bt_model base;
  bt_dialect dialect;
  char *url, *key;
  json_t *headers;
  int64_t timeout_ms, retries;
  bt_http *http;
} hosted_model;

/* One try */

typedef struct {
  bt_span body;
  bt_response_reader reader;
  void *context;
  bt_deadline deadline;
  bt_usage *usage;
} exchange;

typedef struct {
  bool wanted;
  int64_t after_ms; /* as the server asks, or -1 */
} retry;

/* An endpoint may echo the key, most often when refusing it. */
static void strike_key(const hosted_model *model, bt_http_response *response) {
  size_t length = model->key ? strlen(model->key) : 0;
  if (!response->body.bytes || length == 0 || (length < MIN_SECRET_LENGTH && response->code != 401)) return;
  char *at = response->body.bytes, *end = at + response->body.length;
  for (; (at = memmem(at, (size_t)(end - at), model->key, length)); at += length) memset(at, '*', length);
}

static bool may_pass(const bt_http_response *response) {
  const char *advice = bt_http_header(response, "x-should-retry");
  if (advice && strcmp(advice, "true") == 0) return true;
  if (advice && strcmp(advice, "false") == 0) return false;
  return response->code == 408 || response->code == 409 || response->code == 429 || response->code >= 500;
}

static bt_status post(const hosted_model *model, const exchange *job, retry *again, bt_http_response *out) {
  bt_http_request request = {.url = model->url,
                             .repeatable = true,
                             .headers = model->headers,
                             .body = job->body,
                             .max_body = BT_HOSTED_MAX_RESPONSE,
                             .deadline = bt_deadline_within(job->deadline, model->timeout_ms),
                             .failure = BT_MODEL};
  job->usage->requests++;
  bt_status status = bt_http_send(model->http, &request, out);
  if (!bt_failed(status)) return BT_OK;
  if (bt_succeeded(bt_deadline_check(request.deadline))) {
    again->wanted = status.error->kind == BT_MODEL && out->body.state == BT_BUFFER_SOUND;
    return status;
  }
  bt_status_free(status);
  BT_TRY(bt_deadline_check(job->deadline));
  return bt_fail(BT_MODEL, "no reply within the timeout of %lld ms", (long long)model->timeout_ms);
}

static bt_status try_once(const hosted_model *model, const exchange *job, retry *again, json_t **out) {
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  json_auto_t *reading = NULL;
  BT_TRY(post(model, job, again, &response));
  strike_key(model, &response);
  BT_TRY(job->reader(job->context, response.code, bt_buffer_span(&response.body), &reading));
  bt_usage_add(job->usage, (bt_usage){.input = bt_token_count(reading, "input"),
                                      .output = bt_token_count(reading, "output"),
                                      .cached = bt_token_count(reading, "cached")});
  const json_t *error = json_object_get(reading, "error");
  if (!error) {
    *out = bt_steal(&reading);
    return BT_OK;
  }
  *again =
      (retry){may_pass(&response) && !bt_json_get_flag(reading, "lasting"), bt_http_retry_after(&response)};
  return bt_fail(BT_MODEL, "%s", bt_json_span(error).bytes);
}

/* Retries */

/* Doubles each time, less up to a quarter so that many clients do not return together. */
static int64_t backoff_ms(int64_t tries) {
  int64_t wait = (int64_t)FIRST_BACKOFF_MS << (tries - 1);
  if (wait > LAST_BACKOFF_MS) wait = LAST_BACKOFF_MS;
  uint8_t jitter = 0;
  bt_status_free(bt_random_bytes(&jitter, sizeof jitter));
  return wait - wait * jitter / 1024;
}

static bt_status pause_for(int64_t milliseconds, bt_deadline deadline) {
  for (int64_t end = bt_monotonic_ms() + milliseconds, left; (left = end - bt_monotonic_ms()) > 0;) {
    BT_TRY(bt_deadline_check(deadline));
    poll(NULL, 0, left < BT_DEADLINE_POLL_MS ? (int)left : BT_DEADLINE_POLL_MS);
  }
  return BT_OK;
}

static bt_status try_until_done(const hosted_model *model, const exchange *job, json_t **out) {
  for (int64_t tries = 1;; tries++) {
    retry again = {.after_ms = -1};
    bt_status status = try_once(model, job, &again, out);
    if (!bt_failed(status) || !again.wanted) return status;
    if (tries > model->retries)
      return tries == 1 ? status : bt_within(status, "after %lld tries", (long long)tries);
    if (again.after_ms > BT_HOSTED_MAX_WAIT_MS)
      return bt_within(status, "told to come back in %lld s", (long long)(again.after_ms / 1000));
    bt_status_free(status);
    BT_TRY(pause_for(again.after_ms >= 0 ? again.after_ms : backoff_ms(tries), job->deadline));
  }
}

static bt_status hosted_check(const bt_model *base) {
  const hosted_model *model = (const hosted_model *)base;
  if (model->key || !model->dialect.official) return BT_OK;
  return bt_fail(BT_MODEL, "%s has no key: set %s, or give `key` in the configuration", base->name,
                 providers[model->dialect.provider].variable);
}

bt_status bt_hosted_exchange(bt_model *model, const json_t *body, bt_response_reader reader, void *context,
                             bt_deadline deadline, bt_usage *usage, json_t **out) {
  BT_TRY(hosted_check(model));
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = BT_HOSTED_MAX_REQUEST};
  bt_json_write(&text, body, 0);
  if (text.state == BT_BUFFER_FULL)
    return bt_fail(BT_MODEL, "the text is too long for the model: over %zu bytes", BT_HOSTED_MAX_REQUEST);
  BT_TRY(bt_buffer_check(&text));
  exchange job = {bt_buffer_span(&text), reader, context, deadline, usage};
  bt_status status = try_until_done((hosted_model *)model, &job, out);
  return bt_failed(status) && status.error->kind == BT_MODEL ? bt_within(status, "%s", model->name) : status;
}

static bt_status read_here(void *dialect, int code, bt_span body, json_t **out) {
  return bt_wire_read(((const bt_dialect *)dialect)->provider, code, body, out);
}

static bt_status hosted_complete(bt_model *model, const bt_prompt *prompt, bt_deadline deadline,
                                 bt_usage *usage, char **out) {
  bt_dialect *dialect = &((hosted_model *)model)->dialect;
  json_auto_t *body = NULL, *reading = NULL;
  BT_TRY(bt_wire_request(dialect, prompt, &body));
  BT_TRY(bt_hosted_exchange(model, body, read_here, dialect, deadline, usage, &reading));
  return bt_model_text(json_object_get(reading, "text"), out);
}

/* Settings */

static void hosted_release(bt_model *base) {
  hosted_model *model = (hosted_model *)base;
  bt_http_free(model->http);
  json_decref(model->headers);
  free(model->url);
  free(model->key);
}

static const bt_model_kind hosted_kind = {
    .complete = hosted_complete, .check = hosted_check, .release = hosted_release};

const bt_dialect *bt_hosted_dialect(const bt_model *model) {
  return model->kind == &hosted_kind ? &((const hosted_model *)model)->dialect : NULL;
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* The url may be the API's root, with or without /v1 for Anthropic, or the whole endpoint. A query is kept.
 */
static bt_status set_url(hosted_model *model, const char *given) {
  const struct provider *provider = &providers[model->dialect.provider];
  const char *url = given ? given : provider->url;
  if (!starts_with(url, "http://") && !starts_with(url, "https://"))
    return bt_at_key(bt_fail(BT_CONFIG, "url must start with http:// or https://"), "url");
  const char *query = url + strcspn(url, "?");
  size_t length = (size_t)(query - url);
  while (url[length - 1] == '/') length--;
  size_t overlap = strlen(provider->path);
  while (overlap > length || memcmp(url + length - overlap, provider->path, overlap) != 0) overlap--;
  if (provider->path[overlap] != '/' && provider->path[overlap] != '\0') overlap = 0;
  BT_TRY(bt_format(&model->url, "%.*s%s%s", (int)length, url, provider->path + overlap, query));
  model->dialect.official = starts_with(model->url, provider->url);
  return BT_OK;
}

/* The provider's variable is for its own endpoint alone, or any url would be handed the user's key. */
static bt_status set_key(hosted_model *model, const char *key) {
  static const char blanks[] = " \t\r\n";
  if (!key && model->dialect.official) key = getenv(providers[model->dialect.provider].variable);
  if (!key) return BT_OK;
  key += strspn(key, blanks);
  size_t length = strlen(key);
  while (length > 0 && strchr(blanks, key[length - 1])) length--;
  for (size_t i = 0; i < length; i++)
    if (key[i] <= ' ' || key[i] > '~')
      return bt_at_key(bt_fail(BT_CONFIG, "the key holds a space, a line break or a character outside ASCII"),
                       "key");
  return length ? bt_format(&model->key, "%.*s", (int)length, key) : BT_OK;
}

static bt_status set_headers(hosted_model *model) {
  bool anthropic = model->dialect.provider == BT_ANTHROPIC;
  BT_TRY(bt_json_made(json_pack("{ss ss*}", "Content-Type", "application/json", "anthropic-version",
                                anthropic ? ANTHROPIC_VERSION : NULL),
                      &model->headers));
  if (!model->key) return BT_OK;
  return anthropic ? bt_json_set(model->headers, "x-api-key", json_string(model->key))
                   : bt_json_set(model->headers, "Authorization", bt_json_format("Bearer %s", model->key));
}

static bt_status configure(hosted_model *model, const json_t *settings) {
  int64_t concurrency = BT_MODEL_DEFAULT_CONCURRENCY;
  model->retries = DEFAULT_RETRIES;
  BT_TRY(bt_model_setting(settings, "max_tokens", 1, 1000000, &model->dialect.max_tokens));
  BT_TRY(bt_model_setting(settings, "retries", 0, 10, &model->retries));
  BT_TRY(bt_model_setting(settings, "concurrency", 1, BT_MODEL_MAX_CONCURRENCY, &concurrency));
  BT_TRY(bt_model_timeout(settings, &model->timeout_ms));
  model->base.concurrency = (size_t)concurrency;
  BT_TRY(set_url(model, bt_json_get_text(settings, "url")));
  BT_TRY(set_key(model, bt_json_get_text(settings, "key")));
  BT_TRY(set_headers(model));
  return bt_http_new(&model->http);
}

bt_status bt_model_new(const json_t *settings, bt_model **out) {
  static const bt_key keys[] = {{"model", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"url", BT_IS_TEXT},
                                {"key", BT_IS_TEXT},
                                {"max_tokens", BT_IS_NUMBER},
                                {"timeout", BT_IS_NUMBER},
                                {"retries", BT_IS_NUMBER},
                                {"concurrency", BT_IS_NUMBER},
                                {0}};
  *out = NULL;
  if (json_is_object(settings)) BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  const char *name = bt_model_settings_name(settings);
  for (size_t i = 0; name && i < BT_COUNT(providers); i++) {
    size_t prefix_length = strlen(providers[i].prefix);
    if (!starts_with(name, providers[i].prefix) || !name[prefix_length]) continue;
    BT_TRY(bt_model_allocate(&hosted_kind, sizeof(hosted_model), name, out));
    hosted_model *model = (hosted_model *)*out;
    model->dialect = (bt_dialect){.provider = (bt_provider)i, .model = model->base.name + prefix_length};
    bt_status status = configure(model, settings);
    if (bt_failed(status)) bt_model_free(bt_steal(out));
    return status;
  }
  return bt_fail(BT_CONFIG, "a model is written \"anthropic:NAME\", \"openai:NAME\" or \"local:FILE.gguf\"");
}
