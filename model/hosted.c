#include "model/hosted.h"

#include "base/http.h"
#include "model/body.h"
#include "model/kind.h"
#include "model/tokens.h"
#include "model/turns.h"

#define DEFAULT_RETRIES 2
#define FIRST_BACKOFF_MS 500
#define LAST_BACKOFF_MS 8000
#define MAX_TOTAL_CONCURRENCY 100000
/* A shorter key is a placeholder for a local server, and striking it out of a reply would spoil words. */
#define MIN_SECRET_LENGTH 12

typedef struct {
  bt_model base;
  bt_endpoint endpoint;
  bt_dialect dialect;
  int64_t timeout_ms, retries;
  bt_http *http;
  bt_turns *turns; /* NULL without total_concurrency */
  /* The bt_manner that last worked. */
  _Atomic bt_constraint constraint;
  atomic_bool new_limit_name;
} hosted_model;

/* One try */

/* Why a try failed. */
typedef struct {
  bt_cause cause;
  int64_t wait_ms; /* as the server asks, or -1 */
  bool may_not_stream;
} setback;

/* An endpoint may echo a secret, most often when refusing it. */
static void strike_secrets(const hosted_model *model, bt_http_response *response, size_t from) {
  for (bt_walk secret = {.of = model->endpoint.secrets}; response->body.bytes && bt_walk_next(&secret);) {
    bt_span text = bt_json_span(secret.value);
    if (text.length < MIN_SECRET_LENGTH && response->code != 401) continue;
    char *at = response->body.bytes + from, *end = response->body.bytes + response->body.length;
    for (; (at = memmem(at, (size_t)(end - at), text.bytes, text.length)); at += text.length)
      memset(at, '*', text.length);
  }
}

/* The server's own advice on trying again comes before what its error suggests. */
static setback setback_of(const bt_http_response *response, const json_t *reading) {
  setback found = {.cause = (bt_cause)bt_token_count(reading, "cause"),
                   .wait_ms = bt_http_retry_after(response)};
  if (found.wait_ms < 0 && bt_token_count(reading, "wait_ms"))
    found.wait_ms = bt_token_count(reading, "wait_ms");
  bt_span advice = bt_json_span_at(response->headers, "x-should-retry");
  if (found.cause == BT_CAUSE_LASTING && bt_span_is(advice, "true")) found.cause = BT_CAUSE_CHANCE;
  if (found.cause == BT_CAUSE_OUTAGE && bt_span_is(advice, "false")) found.cause = BT_CAUSE_LASTING;
  return found;
}

static bt_status cut_prompt(int64_t counted) {
  return bt_fail(
      BT_MODEL,
      "the text is too long for the model: the server read only %lld tokens of it; give the model a "
      "longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH), or send less",
      (long long)counted);
}

typedef struct {
  const hosted_model *model;
  const bt_listener *listener;
  size_t passed; /* bytes of the response */
} relay;

static bt_status pass_on_lines(void *context, bt_http_response *response, bool *enough) {
  relay *stream = context;
  (void)enough;
  if (response->code != 200 || !bt_wire_is_stream(bt_buffer_span(&response->body))) return BT_OK;
  const char *start = response->body.bytes + stream->passed;
  const char *last = memrchr(start, '\n', response->body.length - stream->passed);
  if (!last) return BT_OK;
  strike_secrets(stream->model, response, stream->passed);
  bt_span lines = {start, (size_t)(last + 1 - start)};
  stream->listener->hear(stream->listener->context, lines);
  stream->passed += lines.length;
  return BT_OK;
}

static bt_status post(const hosted_model *model, const bt_exchange *job, bt_span body, bool streamed,
                      bt_http_response *out) {
  BT_TRY(bt_turn_take(model->turns, job->user, job->deadline));
  bt_http_request request = {.url = model->endpoint.url,
                             .headers = model->endpoint.headers,
                             .body = body,
                             .proxy = model->endpoint.proxy,
                             .repeatable = true,
                             .max_body = BT_HOSTED_MAX_RESPONSE,
                             .deadline = bt_deadline_within(job->deadline, model->timeout_ms),
                             .failure = BT_MODEL};
  relay stream = {.model = model, .listener = job->listener};
  if (streamed) {
    request.url = model->endpoint.stream_url;
    request.max_body = BT_HOSTED_MAX_STREAM;
    request.on_body = pass_on_lines;
    request.context = &stream;
    job->listener->begin(job->listener->context);
  }
  job->usage->requests++;
  bt_status status = bt_http_send(model->http, &request, out);
  bt_turn_end(model->turns, job->user);
  if (!bt_failed(status) || bt_succeeded(bt_deadline_check(request.deadline))) return status;
  bt_status_free(status);
  BT_TRY(bt_deadline_check(job->deadline));
  out->interrupted = !out->sent; /* a model that is too slow once is likely to be so again */
  return bt_fail(BT_MODEL, "no reply within the timeout of %lld ms", (long long)model->timeout_ms);
}

static bt_status try_once(const hosted_model *model, const bt_exchange *job, const bt_body *body,
                          setback *why, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = BT_HOSTED_MAX_REQUEST};
  BT_TRY(bt_body_write(&model->endpoint, body, &text));
  if (text.state == BT_BUFFER_FULL)
    return bt_fail(BT_MODEL, "the text is too long for the model: over %zu bytes", BT_HOSTED_MAX_REQUEST);
  BT_TRY(bt_buffer_check(&text));

  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bt_status status = post(model, job, bt_buffer_span(&text), body->streamed, &response);
  if (bt_failed(status) && response.interrupted) why->cause = BT_CAUSE_OUTAGE;
  BT_TRY(status);
  strike_secrets(model, &response, 0);

  json_auto_t *reading = NULL;
  BT_TRY(job->read(job->context, response.code, bt_buffer_span(&response.body), &reading));
  bt_usage_add(job->usage, (bt_usage){.input = bt_token_count(reading, "input"),
                                      .output = bt_token_count(reading, "output"),
                                      .cached = bt_token_count(reading, "cached")});
  int64_t counted = bt_token_count(reading, "input");
  int64_t least = counted ? bt_body_least_tokens(&model->endpoint, body->plain) : 0;
  if (bt_judge_token_count(counted, least) == BT_PROMPT_CUT) return cut_prompt(counted);
  const json_t *error = json_object_get(reading, "error");
  if (!error) return bt_json_made(bt_steal(&reading), out);
  *why = setback_of(&response, reading);
  why->may_not_stream = body->streamed && response.code >= 400 && why->cause == BT_CAUSE_LASTING;
  return bt_fail(BT_MODEL, "%s", bt_json_span(error).bytes);
}

/* Trying again */

/* Doubles each time, less up to a quarter so that many clients do not return together. */
static int64_t backoff_ms(int64_t tries) {
  int64_t wait = (int64_t)FIRST_BACKOFF_MS << (tries - 1);
  if (wait > LAST_BACKOFF_MS) wait = LAST_BACKOFF_MS;
  uint8_t jitter = 0;
  bt_status_free(bt_random_bytes(&jitter, sizeof jitter));
  return wait - wait * jitter / 1024;
}

/* Changes the manner to one that the server may take. False if that cannot help. */
static bool adapt(const hosted_model *model, bt_body *body, bt_cause cause) {
  bt_manner *manner = &body->manner;
  if (cause == BT_CAUSE_LIMIT_NAME && model->dialect.provider == BT_OPENAI && !manner->new_limit_name) {
    manner->new_limit_name = true;
    return true;
  }
  if (cause != BT_CAUSE_NO_SCHEMAS && cause != BT_CAUSE_THIS_SCHEMA) return false;
  if (manner->constraint == BT_BY_PROMPT) return false;
  manner->constraint = manner->constraint == BT_BY_SCHEMA ? BT_BY_JSON_MODE : BT_BY_PROMPT;
  return true;
}

static bt_status give_up(bt_status status, setback why, int64_t tries, int64_t wait_ms) {
  if (wait_ms > BT_HOSTED_MAX_WAIT_MS)
    status = bt_within(status, "told to come back in %lld s", (long long)(wait_ms / 1000));
  else if (tries > 1)
    status = bt_within(status, "after %lld tries", (long long)tries);
  return why.cause == BT_CAUSE_OUTAGE ? bt_as_passing(status, wait_ms) : status;
}

/* A manner is remembered only once it has worked, and not if it was for the sake of one schema. */
static bt_status try_until_done(hosted_model *model, const bt_exchange *job, bt_body *body, json_t **out) {
  bool loosen_for_all = false;
  for (int64_t tries = 1;;) {
    setback why = {.wait_ms = -1};
    bt_status status = try_once(model, job, body, &why, out);
    if (!bt_failed(status)) break;
    if (why.may_not_stream) body->streamed = false;
    if (why.may_not_stream || adapt(model, body, why.cause)) {
      loosen_for_all |= why.cause == BT_CAUSE_NO_SCHEMAS;
      bt_status_free(status);
      continue;
    }
    if (why.cause != BT_CAUSE_OUTAGE && why.cause != BT_CAUSE_CHANCE) return status;
    int64_t wait_ms = why.wait_ms >= 0 ? why.wait_ms : backoff_ms(tries);
    if (tries > model->retries || wait_ms > BT_HOSTED_MAX_WAIT_MS)
      return give_up(status, why, tries, wait_ms);
    bt_status_free(status);
    BT_TRY(bt_sleep(wait_ms, job->deadline));
    tries++;
  }
  if (loosen_for_all) model->constraint = body->manner.constraint;
  if (body->manner.new_limit_name) model->new_limit_name = true;
  return BT_OK;
}

/* The providers' own hosts refuse a long prompt, so only the others are ever asked twice. */
static bt_status check_prompt_was_whole(hosted_model *model, const bt_exchange *job, bt_body body,
                                        int64_t counted) {
  if (model->endpoint.key_variable || bt_judge_token_count(counted, 0) != BT_PROMPT_SUSPECT) return BT_OK;
  json_auto_t *reading = NULL;
  body.padded = true;
  body.streamed = false;
  BT_TRY(try_until_done(model, job, &body, &reading));
  return bt_token_count(reading, "input") >= counted + BT_PADDING_TOKENS ? BT_OK : cut_prompt(counted);
}

static bt_status hosted_check(const bt_model *base) {
  const bt_endpoint *endpoint = &((const hosted_model *)base)->endpoint;
  if (json_array_size(endpoint->secrets) > 0 || !endpoint->key_variable) return BT_OK;
  return bt_fail(BT_MODEL, "%s has no key: set %s, or give `key` in the configuration", base->name,
                 endpoint->key_variable);
}

bt_status bt_hosted_exchange(bt_model *base, const bt_exchange *job, json_t **out) {
  hosted_model *model = (hosted_model *)base;
  BT_TRY(hosted_check(base));
  bt_body body = {.plain = job->body,
                  .media = job->media,
                  .manner = {model->constraint, model->new_limit_name},
                  .streamed = job->listener && model->endpoint.stream_url};
  json_auto_t *reading = NULL;
  bt_status status = try_until_done(model, job, &body, &reading);
  if (!bt_failed(status)) status = check_prompt_was_whole(model, job, body, bt_token_count(reading, "input"));
  if (!bt_failed(status)) return bt_json_made(bt_steal(&reading), out);
  return status.error->kind == BT_MODEL ? bt_within(status, "%s", base->name) : status;
}

static bt_status read_here(void *dialect, int code, bt_span body, json_t **out) {
  return bt_wire_read(((const bt_dialect *)dialect)->provider, code, body, out);
}

static bt_status hosted_complete(bt_model *model, const bt_prompt *prompt, bt_deadline deadline,
                                 bt_usage *usage, char **out) {
  bt_dialect *dialect = &((hosted_model *)model)->dialect;
  json_auto_t *body = NULL, *reading = NULL;
  BT_TRY(bt_wire_request(dialect, prompt, &body));
  bt_exchange job = {.body = body,
                     .user = prompt->user,
                     .deadline = deadline,
                     .usage = usage,
                     .read = read_here,
                     .context = dialect};
  BT_TRY(bt_hosted_exchange(model, &job, &reading));
  return bt_model_text(json_object_get(reading, "text"), out);
}

/* Settings */

static void hosted_release(bt_model *base) {
  hosted_model *model = (hosted_model *)base;
  bt_http_free(model->http);
  bt_turns_free(model->turns);
  bt_endpoint_free(&model->endpoint);
}

static const bt_model_kind hosted_kind = {
    .complete = hosted_complete, .check = hosted_check, .release = hosted_release};

const bt_dialect *bt_hosted_dialect(const bt_model *model) {
  return model->kind == &hosted_kind ? &((const hosted_model *)model)->dialect : NULL;
}

static bt_status configure(hosted_model *model, const json_t *settings) {
  int64_t concurrency = BT_MODEL_DEFAULT_CONCURRENCY, total = 0;
  BT_TRY(bt_endpoint_read(model->base.name, settings, &model->endpoint));
  model->dialect = (bt_dialect){.provider = model->endpoint.provider, .model = model->endpoint.model};
  model->new_limit_name = model->endpoint.new_limit_name;
  model->retries = DEFAULT_RETRIES;
  BT_TRY(bt_model_setting(settings, "max_tokens", 1, 1000000, &model->dialect.max_tokens));
  BT_TRY(bt_model_setting(settings, "retries", 0, 10, &model->retries));
  BT_TRY(bt_model_setting(settings, "concurrency", 1, BT_MODEL_MAX_CONCURRENCY, &concurrency));
  BT_TRY(bt_model_setting(settings, "total_concurrency", 1, MAX_TOTAL_CONCURRENCY, &total));
  BT_TRY(bt_model_timeout(settings, &model->timeout_ms));
  model->base.concurrency = (size_t)concurrency;
  if (total > 0) BT_TRY(bt_turns_new((size_t)total, &model->turns));
  return bt_http_new(&model->http);
}

bt_status bt_model_new(const json_t *settings, bt_model **out) {
  static const bt_key keys[] = {{"model", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"url", BT_IS_TEXT},
                                {"key", BT_IS_TEXT},
                                {"headers", BT_IS_OBJECT},
                                {"extra", BT_IS_OBJECT},
                                {"proxy", BT_IS_TEXT},
                                {"max_tokens", BT_IS_NUMBER},
                                {"timeout", BT_IS_NUMBER},
                                {"retries", BT_IS_NUMBER},
                                {"concurrency", BT_IS_NUMBER},
                                {"total_concurrency", BT_IS_NUMBER},
                                {0}};
  *out = NULL;
  if (json_is_object(settings)) BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  const char *name = bt_model_settings_name(settings);
  BT_TRY(bt_model_allocate(&hosted_kind, sizeof(hosted_model), name ? name : "", out));
  bt_status status = configure((hosted_model *)*out, settings);
  if (bt_failed(status)) bt_model_free(bt_steal(out));
  return status;
}
