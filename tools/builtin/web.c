/* `web`: fetches a page as text. Each hop's URL is checked, and so is each address just before it is dialled.
 */
#include "base/address.h"
#include "base/http.h"
#include "base/text.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/family.h"
#include "tools/builtin/web_url.h"
#include "tools/content/content.h"
#include <strings.h>

#include "base/version.h"

#define MAX_REDIRECTS 10
#define MAX_URL 8192
#define DEFAULT_SIZE (10 << 20)
#define DEFAULT_SECONDS 30
#define MAX_SECONDS 3600

typedef struct {
  json_t *spec;
  double size, seconds;
} web;

static void free_web(void *state) {
  json_decref(((web *)state)->spec);
  free(state);
}

static bt_status vet_address(void *context, const struct sockaddr *socket_address) {
  const web *settings = context;
  bt_address address;
  bt_address_range range;
  char text[INET6_ADDRSTRLEN];
  if (!bt_address_of(socket_address, &address)) return bt_fail(BT_TOOL, "the host has no internet address");
  bt_address_class kind = bt_address_classify(address);
  if (kind == BT_ADDRESS_PUBLIC) return BT_OK;
  for (bt_walk allowed = {.list = json_object_get(settings->spec, "addresses")}; bt_walk_next(&allowed);)
    if (bt_address_range_parse(json_string_value(allowed.value), &range) && bt_address_within(address, range))
      return BT_OK;
  bt_address_write(address, text);
  return bt_with_code(bt_fail(BT_TOOL, "%s is %s, and is not among the configured `addresses`", text,
                              bt_address_class_text(kind)),
                      "forbidden");
}

static bool host_matches(const char *pattern, const char *host) {
  if (strncmp(pattern, "*.", 2) != 0) return strcasecmp(pattern, host) == 0;
  size_t ending = strlen(pattern + 1), length = strlen(host);
  return length > ending && strcasecmp(pattern + 1, host + length - ending) == 0;
}

/* Resolves `url` against `base`, which may be NULL, and gives its parts if it may be fetched. */
static bt_status vet_url(const web *settings, const char *base, const char *url, json_t **out) {
  BT_AUTO_FREE char *spelt = NULL;
  const json_t *domains = json_object_get(settings->spec, "domains");
  bool allowed = !domains;
  if (strlen(url) > MAX_URL) return bt_fail(BT_TOOL, "the URL is over %d bytes", MAX_URL);
  BT_TRY(bt_web_url_spell(url, &spelt));
  BT_TRY(bt_as_kind(bt_http_url_parse(base, base && !*spelt ? base : spelt, out), BT_TOOL));
  if (json_object_get(*out, "user")) return bt_fail(BT_TOOL, "a URL with a user name is not fetched");
  const char *host = bt_json_text_at(*out, "host");
  for (bt_walk pattern = {.list = domains}; bt_walk_next(&pattern);)
    allowed |= host_matches(json_string_value(pattern.value), host);
  if (allowed) return BT_OK;
  return bt_with_code(bt_fail(BT_TOOL, "%s is not among the configured `domains`", host), "forbidden");
}

static const char *proxy_for(const web *settings, const json_t *url) {
  if (!bt_json_get_flag(settings->spec, "proxy")) return bt_json_get_text(settings->spec, "proxy");
  return bt_http_environment_proxy(bt_json_get_text(url, "scheme"), bt_json_get_text(url, "host"));
}

static const char *error_code_of(int http_status) {
  if (http_status == 404 || http_status == 410) return "not_found";
  if (http_status == 401 || http_status == 403) return "forbidden";
  return http_status == 408 || http_status == 429 || http_status / 100 == 5 ? "unavailable" : NULL;
}

/* A browser takes what comes with no type for a page if it starts like one. */
static bool starts_like_page(const char *body) {
  static const char *const starts[] = {"<!doctype html", "<html", "<head", "<body", "<title", "<script",
                                       "<!--",           "<div",  "<h1",   "<p>",   "<table"};
  body += strspn(body, " \t\r\n" BT_BYTE_ORDER_MARK);
  for (size_t i = 0; i < BT_COUNT(starts); i++)
    if (strncasecmp(body, starts[i], strlen(starts[i])) == 0) return true;
  return false;
}

static bt_status read_page(const bt_http_response *response, bt_content_source source, json_t **out) {
  if (response->code / 100 != 2)
    return bt_with_code(bt_fail(BT_TOOL, "the server answered HTTP %d", response->code),
                        error_code_of(response->code));
  source.media_type = bt_http_header(response, "content-type");
  if (!source.media_type && starts_like_page(bt_buffer_string(&response->body)))
    source.media_type = "text/html";
  return bt_content_read(bt_buffer_span(&response->body), &source, out);
}

/* `granted` may name a port. */
static bool is_on_host(const json_t *url, const char *granted) {
  const char *host = bt_json_text_at(url, "host");
  size_t length = strlen(host);
  if (strncasecmp(granted, host, length) != 0) return false;
  if (granted[length] != ':') return granted[length] == '\0';
  return strtoll(granted + length + 1, NULL, 10) == json_integer_value(json_object_get(url, "port"));
}

/* Gives the last response. `granted_host` is as in bt_tool_input. */
static bt_status follow(const web *settings, const char *first, const char *granted_host,
                        bt_deadline deadline, bt_http_response *out) {
  json_auto_t *url = NULL;
  json_auto_t *headers = json_pack("{ss ss}", "User-Agent", "bactrian/" BT_VERSION, "Accept",
                                   "text/html, text/*;q=0.9, */*;q=0.5");
  BT_TRY(vet_url(settings, NULL, first, &url));
  for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (granted_host && !is_on_host(url, granted_host))
      return bt_with_code(bt_fail(BT_TOOL, "it leads on to %s, which is not on the granted host %s",
                                  bt_json_get_text(url, "url"), granted_host),
                          "forbidden");
    bt_http_request request = {.url = bt_json_get_text(url, "url"),
                               .headers = headers,
                               .proxy = proxy_for(settings, url),
                               .max_body = (size_t)settings->size,
                               .deadline = deadline,
                               .failure = BT_TOOL,
                               .vet_address = vet_address,
                               .context = (void *)settings};
    bt_http_response_free(out);
    bt_status status = bt_http_send(NULL, &request, out);
    if (out->body.state == BT_BUFFER_FULL) status = bt_with_code(status, "too_large");
    BT_TRY(out->interrupted ? bt_with_code(status, "unavailable") : status);
    const char *location = bt_http_header(out, "location");
    if (out->code / 100 != 3 || !location) return BT_OK;
    BT_ONLY_HELD json_auto_t *previous = bt_steal(&url);
    BT_TRY(bt_within(vet_url(settings, request.url, location, &url), "a redirect"));
  }
  return bt_fail(BT_TOOL, "more than %d redirects", MAX_REDIRECTS);
}

static bt_status fetch(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const web *settings = tool->state;
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bt_content_source source = {.name = "the page", .deadline = call->deadline, .warnings = &out->warnings};
  const char *url;
  BT_TRY(bt_family_text(call, "url", "", &url));
  BT_TRY(bt_content_read_options(call->args, &source));
  bt_deadline deadline = bt_deadline_within(call->deadline, (int64_t)(settings->seconds * 1000));
  bt_status status = follow(settings, url, call->host, deadline, &response);
  if (!bt_failed(status)) return read_page(&response, source, &out->value);
  if (bt_succeeded(bt_deadline_check(deadline))) return bt_as_kind(status, BT_TOOL);
  bt_status_free(status);
  BT_TRY(bt_deadline_check(call->deadline));
  return bt_with_code(bt_fail(BT_TOOL, "the page did not arrive within the `timeout` of %lld ms",
                              (long long)(settings->seconds * 1000)),
                      "unavailable");
}

static const bt_family_member members[] = {
    {"fetch",
     "Fetches a web page or a document as plain text, with each link's target in brackets; an image or a "
     "scan comes as media",
     "{'params': {'url': {'$schema': {'type': 'string', 'format': 'iri'}}, " BT_READING_PARAMS "},"
     " 'returns': 'content', 'effect': 'read', 'audience': 'public',"
     " 'errors': ['not_found', 'forbidden', 'unavailable', 'too_large', 'not_text']}",
     {.invoke = fetch, .free_state = free_web}},
};

static bt_status check_addresses(const json_t *addresses) {
  bt_address_range range;
  for (bt_walk address = {.list = addresses}; bt_walk_next(&address);)
    if (!bt_address_range_parse(json_string_value(address.value), &range))
      return bt_at_key(bt_fail(BT_CONFIG, "\"%s\" in `addresses` is not an IP address or range",
                               json_string_value(address.value)),
                       "addresses");
  return BT_OK;
}

bt_status bt_web_declare(bt_registry *registry, const char *name, const json_t *spec) {
  static const bt_key keys[] = {{"domains", BT_IS_TEXTS},
                                {"addresses", BT_IS_TEXTS},
                                {"proxy", BT_IS_TEXT | BT_IS_FLAG},
                                {"size", BT_IS_NUMBER},
                                {"timeout", BT_IS_NUMBER},
                                {"readers", BT_IS_TEXT | BT_IS_TEXTS},
                                {0}};
  web settings = {0};
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  BT_TRY(check_addresses(json_object_get(spec, "addresses")));
  BT_TRY(bt_family_number(spec, "size", DEFAULT_SIZE, BT_TOOL_MAX_OUTPUT, &settings.size));
  BT_TRY(bt_family_number(spec, "timeout", DEFAULT_SECONDS, MAX_SECONDS, &settings.seconds));

  /* What anyone could fetch is public. A page from an inner network is not. */
  json_auto_t *reading = json_pack("{sO*}", "readers", json_object_get(spec, "readers"));
  if (json_object_size(reading) == 0 && json_array_size(json_object_get(spec, "addresses")) == 0)
    BT_TRY(bt_json_set(reading, "readers", json_string("public")));
  web *state = malloc(sizeof *state);
  if (!state) return bt_out_of_memory();
  *state = (web){bt_json_share(spec), settings.size < 1 ? 1 : settings.size, settings.seconds};
  return bt_family_add(registry, &(bt_family){name, members, BT_COUNT(members), state, .reading = reading},
                       NULL);
}
