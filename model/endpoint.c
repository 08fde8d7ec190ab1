#include "model/endpoint.h"

#include "base/text.h"
#include <strings.h>

#define ANTHROPIC_VERSION "2026-10-21"
#define BEARER "Authorization"
#define BLANKS " \t\r\n"

typedef struct {
  const char *prefix;
  bt_provider format;
  const char *ending; /* if set, the row is only for a url that ends so, which is then the whole endpoint */
  const char *root, *path, *key_header, *key_variable;
} provider;

/* The first row that fits is used. */
/* clang-format off */
static const provider providers[] = {
  {"anthropic:", BT_ANTHROPIC, ":rawPredict", .key_header = BEARER}, /* Vertex AI */
  {"anthropic:", BT_ANTHROPIC, "/invoke", .key_header = BEARER},     /* Bedrock's InvokeModel */
  {"anthropic:", BT_ANTHROPIC, NULL, "https://api.anthropic.com/v1", "/v1/messages",
   "x-api-key", "ANTHROPIC_API_KEY"},
  {"openai:", BT_OPENAI_RESPONSES, "/responses", "https://api.openai.com/v1", NULL,
   BEARER, "OPENAI_API_KEY"},
  {"openai:", BT_OPENAI, NULL, "https://api.openai.com/v1", "/chat/completions",
   BEARER, "OPENAI_API_KEY"},
  {"openai-responses:", BT_OPENAI_RESPONSES, NULL, "https://api.openai.com/v1", "/responses",
   BEARER, "OPENAI_API_KEY"},
  {"gemini:", BT_GEMINI, ":generateContent", "https://generativelanguage.googleapis.com/v1beta", NULL,
   "x-goog-api-key", "GEMINI_API_KEY"},
  {"gemini:", BT_GEMINI, NULL, "https://generativelanguage.googleapis.com/v1beta", NULL,
   "x-goog-api-key", "GEMINI_API_KEY"},
};
/* clang-format on */

static bool ends_with(bt_span text, const char *end) {
  size_t length = strlen(end);
  return text.length >= length && strncasecmp(text.bytes + text.length - length, end, length) == 0;
}

/* URLs */

static bt_span without_query(const char *url) {
  bt_span root = {url, strcspn(url, "?")};
  while (ends_with(root, "/")) root.length--;
  return root;
}

/* Empty unless the URL is https, with a plain name and no user or port. */
static bt_span secure_host(const char *url) {
  if (!bt_starts_with(url, "https://")) return bt_span_of("");
  const char *host = url + strlen("https://");
  size_t length = strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-");
  return (bt_span){host, host[length] == '/' ? length : 0};
}

static bool is_under(const char *url, const char *domain) {
  bt_span host = secure_host(url);
  size_t length = strlen(domain);
  return ends_with(host, domain) && (host.length == length || host.bytes[host.length - length - 1] == '.');
}

static bool is_azure(const char *url) {
  return is_under(url, "azure.com") || is_under(url, "azure.us") || is_under(url, "azure.cn");
}

static const provider *provider_for(const char *name, const char *url) {
  for (const provider *row = providers; row < providers + BT_COUNT(providers); row++) {
    if (!bt_starts_with(name, row->prefix) || !name[strlen(row->prefix)]) continue;
    if (!row->ending || (url && ends_with(without_query(url), row->ending))) return row;
  }
  return NULL;
}

static bt_status path_of(const provider *row, const char *model, char **out) {
  if (row->ending || row->path) return bt_format(out, "%s", row->path ? row->path : "");
  if (model[strcspn(model, "?#% \\")])
    return bt_at_key(
        bt_fail(BT_CONFIG, "the model's name goes into a URL, and cannot hold ? # %% \\ or a space"),
        "model");
  return bt_format(out, "/%s%s:generateContent", strchr(model, '/') ? "" : "models/", model);
}

/* The url may be the API's root, or go on into any part of the path. A query is kept. */
static bt_status set_url(bt_endpoint *endpoint, const provider *row, const char *url) {
  if (!bt_starts_with(url, "http://") && !bt_starts_with(url, "https://"))
    return bt_at_key(bt_fail(BT_CONFIG, "url must start with http:// or https://"), "url");
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(path_of(row, endpoint->model, &path));
  bt_span root = without_query(url);
  size_t overlap = strlen(path);
  while (overlap > root.length || memcmp(root.bytes + root.length - overlap, path, overlap) != 0) overlap--;
  if (path[overlap] != '/' && path[overlap] != '\0') overlap = 0;
  return bt_format(&endpoint->url, "%.*s%s%s", (int)root.length, url, path + overlap,
                   url + strcspn(url, "?"));
}

/* Bedrock's InvokeModel streams only in a binary framing of its own. */
static bt_status set_stream_url(bt_endpoint *endpoint) {
  static const char gemini[] = ":generateContent", vertex[] = ":rawPredict";
  const char *url = endpoint->url;
  bt_span root = without_query(url);
  const char *query = url + strcspn(url, "?");
  if (ends_with(root, gemini))
    return bt_format(&endpoint->stream_url, "%.*s:streamGenerateContent%s%calt=sse",
                     (int)(root.length - strlen(gemini)), url, query, *query ? '&' : '?');
  if (ends_with(root, vertex))
    return bt_format(&endpoint->stream_url, "%.*s:streamRawPredict%s", (int)(root.length - strlen(vertex)),
                     url, query);
  return endpoint->model_in_url ? BT_OK : bt_format(&endpoint->stream_url, "%s", url);
}

/* Its regional hosts, such as eu.api.openai.com, count too. */
static bool is_providers_own(const provider *row, const char *url) {
  if (!row->root) return false;
  bt_span host = secure_host(row->root);
  BT_AUTO_FREE char *domain = strndup(host.bytes, host.length);
  return domain && is_under(url, domain);
}

/* Headers */

static bt_span trimmed(const char *text) {
  text += strspn(text, BLANKS);
  size_t length = strlen(text);
  while (length > 0 && strchr(BLANKS, text[length - 1])) length--;
  return (bt_span){text, length};
}

/* Replaces a header of that name in any case. Takes `value`. */
static bt_status set_header(bt_endpoint *endpoint, const char *name, json_t *value) {
  for (bt_walk header = {.of = endpoint->headers}; bt_walk_next(&header);)
    if (strcasecmp(header.key.bytes, name) == 0)
      return bt_json_set(endpoint->headers, header.key.bytes, value);
  return bt_json_set(endpoint->headers, name, value);
}

/* The clouds take their own keys in one header, and their short-lived tokens as bearers. */
static const char *key_header(const bt_endpoint *endpoint, const provider *row, const char *key) {
  bool is_token = bt_starts_with(key, "eyJ") || bt_starts_with(key, "ya29.");
  if (is_under(endpoint->url, "api.aws")) return BEARER;
  if (is_token && (is_azure(endpoint->url) || row->format == BT_GEMINI)) return BEARER;
  return is_azure(endpoint->url) && row->format != BT_ANTHROPIC ? "api-key" : row->key_header;
}

/* The provider's variable is for its own host alone, or any url would be handed the user's key. */
static bt_status set_key(bt_endpoint *endpoint, const provider *row, const char *given) {
  if (!given && endpoint->key_variable) given = getenv(endpoint->key_variable);
  bt_span key = trimmed(given ? given : "");
  if (key.length == 0) return BT_OK;
  for (size_t i = 0; i < key.length; i++)
    if (key.bytes[i] <= ' ' || key.bytes[i] > '~')
      return bt_at_key(bt_fail(BT_CONFIG, "the key holds a space, a line break or a character outside ASCII"),
                       "key");
  BT_TRY(bt_json_append(endpoint->secrets, bt_json_string(key)));
  const char *name = key_header(endpoint, row, key.bytes),
             *scheme = strcmp(name, BEARER) == 0 ? "Bearer " : "";
  return set_header(endpoint, name, bt_json_format("%s%.*s", scheme, (int)key.length, key.bytes));
}

static bool names_a_secret(const char *header) {
  static const char *const signs[] = {"key", "auth", "token", "secret", "cookie", "password"};
  for (size_t i = 0; i < BT_COUNT(signs); i++)
    if (strcasestr(header, signs[i])) return true;
  return false;
}

static bt_status add_own_header(bt_endpoint *endpoint, const char *name, const char *given) {
  static const char name_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  if (!*name || name[strspn(name, name_letters)])
    return bt_fail(BT_CONFIG, "a name in `headers` may hold only letters, digits, - _ and .");
  bt_span value = trimmed(given ? given : "");
  if (!given || strcspn(value.bytes, "\r\n") < value.length)
    return bt_fail(BT_CONFIG, "the header %s must be text on one line", name);
  const char *space = memrchr(value.bytes, ' ', value.length), *last_word = space ? space + 1 : value.bytes;
  if (names_a_secret(name) && value.length > 0)
    BT_TRY(bt_json_append(endpoint->secrets, bt_json_string(trimmed(last_word))));
  return set_header(endpoint, name, bt_json_string(value));
}

static bt_status set_headers(bt_endpoint *endpoint, const provider *row, const json_t *settings) {
  BT_TRY(bt_json_made(json_array(), &endpoint->secrets));
  BT_TRY(bt_json_made(json_pack("{ss}", "Content-Type", "application/json"), &endpoint->headers));
  if (row->format == BT_ANTHROPIC && !endpoint->model_in_url)
    BT_TRY(set_header(endpoint, "anthropic-version", json_string(ANTHROPIC_VERSION)));
  BT_TRY(set_key(endpoint, row, bt_json_get_text(settings, "key")));
  const json_t *own = json_object_get(settings, "headers");
  for (bt_walk header = {.of = own}; bt_walk_next(&header);)
    BT_TRY(bt_at_key(add_own_header(endpoint, header.key.bytes, bt_json_get_text(own, header.key.bytes)),
                     "headers"));
  return BT_OK;
}

/* Extra fields */

static bool holds_function(const json_t *value) {
  for (bt_walk part = {.of = value}; bt_walk_next(&part);)
    if (holds_function(part.value)) return true;
  return bt_json_is_function(value);
}

static bool enables_a_plugin(const json_t *plugins) {
  for (bt_walk plugin = {.of = plugins}; bt_walk_next(&plugin);)
    if (!json_is_false(json_object_get(plugin.value, "enabled"))) return true;
  return false;
}

static bt_status check_extra(bt_span name, const json_t *value) {
  static const char *const ours[] = {"model",  "messages",          "input",  "contents",  "instructions",
                                     "system", "systemInstruction", "stream", "background"};
  static const char *const reaching[] = {
      "tools",          "functions",   "mcp_servers",  "web_search_options",   "search_parameters",
      "container",      "prompt",      "conversation", "previous_response_id", "cachedContent",
      "cached_content", "data_sources"};
  if (bt_is_among(name, ours, BT_COUNT(ours)))
    return bt_fail(BT_CONFIG, "`extra` cannot set %s, which belongs to the request itself", name.bytes);
  if (bt_is_among(name, reaching, BT_COUNT(reaching)) ||
      (bt_span_is(name, "plugins") && enables_a_plugin(value)))
    return bt_fail(BT_CONFIG, "`extra` cannot set %s: a model is given no tools, and nothing but its prompt",
                   name.bytes);
  return holds_function(value) ? bt_fail(BT_CONFIG, "`extra` holds a function, which cannot be sent") : BT_OK;
}

static bt_status set_extra(bt_endpoint *endpoint, const json_t *given) {
  BT_TRY(
      bt_json_made(json_pack("{ss*}", "anthropic_version", endpoint->model_in_url ? ANTHROPIC_VERSION : NULL),
                   &endpoint->extra));
  for (bt_walk field = {.of = given}; bt_walk_next(&field);) {
    BT_TRY(bt_at_key(check_extra(field.key, field.value), "extra"));
    BT_TRY(bt_json_set(endpoint->extra, field.key.bytes, json_deep_copy(field.value)));
  }
  return BT_OK;
}

bt_status bt_endpoint_read(const char *name, const json_t *settings, bt_endpoint *out) {
  const char *url = bt_json_get_text(settings, "url"), *proxy = bt_json_get_text(settings, "proxy");
  const provider *row = provider_for(name, url);
  if (!row)
    return bt_fail(BT_CONFIG,
                   "a model is written \"anthropic:NAME\", \"openai:NAME\", \"openai-responses:NAME\", "
                   "\"gemini:NAME\" or \"local:FILE.gguf\"");
  out->provider = row->format;
  out->model = name + strlen(row->prefix);
  out->model_in_url = row->format == BT_ANTHROPIC && row->ending;
  BT_TRY(set_url(out, row, url ? url : row->root));
  BT_TRY(set_stream_url(out));
  if (is_providers_own(row, out->url)) out->key_variable = row->key_variable;
  out->new_limit_name = row->format == BT_OPENAI && (out->key_variable || is_azure(out->url));
  if (proxy) BT_TRY(bt_format(&out->proxy, "%s", proxy));
  BT_TRY(set_headers(out, row, settings));
  return set_extra(out, json_object_get(settings, "extra"));
}

void bt_endpoint_free(bt_endpoint *endpoint) {
  free(endpoint->url);
  free(endpoint->stream_url);
  free(endpoint->proxy);
  json_decref(endpoint->headers);
  json_decref(endpoint->secrets);
  json_decref(endpoint->extra);
}
