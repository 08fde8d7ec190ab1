#include "server/guard/upstream.h"
#include "base/text.h"

static const struct {
  const char *name, *url, *key_header, *key_prefix;
} kinds[UPSTREAM_COUNT] = {
    [UPSTREAM_OPENAI] = {"openai", "https://api.openai.com/v1", "authorization", "Bearer "},
    [UPSTREAM_ANTHROPIC] = {"anthropic", "https://api.anthropic.com", "x-api-key", ""},
};

static bt_status read_one(const json_t *given, upstream *out) {
  static const bt_key keys[] = {{"url", BT_IS_TEXT},
                                {"key", BT_IS_TEXT},
                                {"headers", BT_IS_OBJECT},
                                {"unseen_history", BT_IS_FLAG},
                                {0}};
  BT_TRY(bt_json_check_keys(given, keys, BT_CONFIG));
  const char *url = bt_json_get_text(given, "url");
  out->url = url ? url : kinds[out->kind].url;
  out->key = bt_json_get_text(given, "key");
  out->headers = json_object_get(given, "headers");
  out->takes_unseen_history = bt_json_get_flag(given, "unseen_history");
  if (!url && !(out->key && *out->key))
    return bt_fail(BT_CONFIG, "'key' is missing or empty; write key = env \"NAME\", and set that variable");
  if (strncmp(out->url, "http://", strlen("http://")) != 0 &&
      strncmp(out->url, "https://", strlen("https://")) != 0)
    return bt_fail(BT_CONFIG, "'url' must start with http:// or https://");
  for (bt_walk header = {.of = out->headers}; bt_walk_next(&header);)
    if (!json_is_string(header.value) || !header.key.bytes)
      return bt_fail(BT_CONFIG, "'headers' maps names to strings");
  return BT_OK;
}

bt_status upstreams_read(const json_t *settings, upstreams *out) {
  static const bt_key keys[] = {{"openai", BT_IS_OBJECT}, {"anthropic", BT_IS_OBJECT}, {0}};
  if (!settings) return BT_OK;
  BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  out->settings = bt_json_share(settings);
  for (upstream_kind kind = 0; kind < UPSTREAM_COUNT; kind++) {
    const json_t *given = json_object_get(settings, kinds[kind].name);
    out->of[kind].kind = kind;
    if (given) BT_TRY(bt_within(read_one(given, &out->of[kind]), "%s", kinds[kind].name));
  }
  return bt_http_new(&out->http);
}

void upstreams_clear(upstreams *all) {
  bt_http_free(all->http);
  json_decref(all->settings);
}

bt_status upstreams_find(const upstreams *all, upstream_kind kind, const upstream **out) {
  *out = &all->of[kind];
  if ((*out)->url) return BT_OK;
  return bt_fail(BT_MISSING,
                 "the guard has no provider for this route; add serve { upstream = { %s = { key = env "
                 "\"NAME\" } } } to the configuration",
                 kinds[kind].name);
}

/* ---- Requests ---- */

/* As in each SDK, OpenAI's URL has the version in it, and Anthropic's need not. */
static bt_status make_url(const upstream *to, const char *path, bool beta, char **out) {
  const char *query = strchrnul(to->url, '?');
  size_t length = (size_t)(query - to->url);
  while (to->url[length - 1] == '/') length--;
  bool has_version =
      to->kind == UPSTREAM_OPENAI || strncmp(to->url + length - strlen("/v1"), "/v1", strlen("/v1")) == 0;
  const char *joiner = *query ? "&" : "?";
  return bt_format(out, "%.*s%s%s%s%s%s", (int)length, to->url, has_version ? "" : "/v1", path, query,
                   beta ? joiner : "", beta ? "beta=true" : "");
}

bt_status upstream_address(const upstream *to, const http_request *request, const char *path, char **url,
                           json_t **headers) {
  static const char *const passed[] = {"anthropic-version", "anthropic-beta", "openai-beta", "user-agent",
                                       "traceparent"};
  BT_TRY(make_url(to, path, http_query(request, "beta") != NULL, url));
  BT_TRY(bt_json_made(json_pack("{ss}", "content-type", "application/json"), headers));
  for (size_t i = 0; i < BT_COUNT(passed); i++) {
    const char *value = http_header(request, passed[i]);
    if (value) BT_TRY(bt_json_set(*headers, passed[i], bt_json_string(bt_span_of(value))));
  }
  if (to->key && *to->key)
    BT_TRY(bt_json_set(*headers, kinds[to->kind].key_header,
                       json_sprintf("%s%s", kinds[to->kind].key_prefix, to->key)));
  for (bt_walk header = {.of = to->headers}; bt_walk_next(&header);)
    BT_TRY(bt_json_set(*headers, header.key.bytes, json_incref(header.value)));
  return BT_OK;
}

/* ---- Responses ---- */

void upstream_pass_headers(const json_t *headers, http_request *request) {
  static const char *const passed[] = {"*request-id", "retry-after*", "x-should-retry", "*-ratelimit-*"};
  for (bt_walk header = {.of = headers}; bt_walk_next(&header);)
    for (size_t i = 0; i < BT_COUNT(passed); i++)
      if (bt_wildcard_match(passed[i], header.key.bytes))
        http_reply_header(request, header.key.bytes, bt_json_span(header.value).bytes);
}

static void strike(bt_buffer *body, const char *key) {
  size_t length = key ? strlen(key) : 0;
  for (char *at = body->bytes;
       length && at && (at = memmem(at, body->length - (size_t)(at - body->bytes), key, length));
       at += length)
    memset(at, '*', length);
}

void upstream_pass_response(const upstream *from, bt_http_response *response, http_request *request) {
  const char *type = bt_http_header(response, "content-type");
  if (response->code != 200) strike(&response->body, from->key);
  http_reply(request, response->code,
             type && strstr(type, "json") ? "application/json" : "text/plain; charset=utf-8",
             bt_buffer_span(&response->body));
  upstream_pass_headers(response->headers, request);
}
