/* `web`: fetches a page as text. Each hop's URL is checked, and so is each address just before it is dialled.
 */
#include "base/address.h"
#include "base/http.h"
#include "base/text.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/charset.h"
#include "tools/builtin/family.h"
#include "tools/builtin/html.h"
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
  size_t index;
  json_t *allowed;
  if (!bt_address_of(socket_address, &address)) return bt_fail(BT_TOOL, "the host has no internet address");
  bt_address_class kind = bt_address_classify(address);
  if (kind == BT_ADDRESS_PUBLIC) return BT_OK;
  json_array_foreach (json_object_get(settings->spec, "addresses"), index, allowed) {
    if (bt_address_range_parse(json_string_value(allowed), &range) && bt_address_within(address, range))
      return BT_OK;
  }
  bt_address_write(address, text);
  return bt_fail(BT_TOOL, "%s is %s, and is not among the configured `addresses`", text,
                 bt_address_class_text(kind));
}

static bool host_matches(const char *pattern, const char *host) {
  if (strncmp(pattern, "*.", 2) != 0) return strcasecmp(pattern, host) == 0;
  size_t ending = strlen(pattern + 1), length = strlen(host);
  return length > ending && strcasecmp(pattern + 1, host + length - ending) == 0;
}

/* Resolves `url` against `base`, which may be NULL, if it may be fetched. */
static bt_status vet_url(const web *settings, const char *base, const char *url, char **out) {
  json_auto_t *parts = NULL;
  const json_t *domains = json_object_get(settings->spec, "domains");
  bool allowed = !domains;
  size_t index;
  json_t *pattern;
  if (strlen(url) > MAX_URL) return bt_fail(BT_TOOL, "the URL is over %d bytes", MAX_URL);
  BT_TRY(bt_as_kind(bt_http_url_parse(base, url, &parts), BT_TOOL));
  if (json_object_get(parts, "user")) return bt_fail(BT_TOOL, "a URL with a user name is not fetched");
  const char *host = bt_json_span(json_object_get(parts, "host")).bytes;
  json_array_foreach (domains, index, pattern) allowed |= host_matches(json_string_value(pattern), host);
  if (!allowed) return bt_fail(BT_TOOL, "%s is not among the configured `domains`", host);
  return bt_format(out, "%s", bt_json_get_text(parts, "url"));
}

static bool is_text_type(const char *type) {
  return !*type || strncasecmp(type, "text/", 5) == 0 || strcasestr(type, "json") ||
         strcasestr(type, "xml") || strcasestr(type, "javascript") || strcasestr(type, "yaml");
}

static bt_status page_text(const bt_http_response *response, json_t **out) {
  BT_AUTO_BUFFER bt_buffer decoded = {0};
  BT_AUTO_BUFFER bt_buffer text = {0};
  const char *type = bt_json_span(json_object_get(response->headers, "content-type")).bytes;
  bool is_html = strcasestr(type, "html") != NULL;
  if (response->code / 100 != 2) return bt_fail(BT_TOOL, "the server answered HTTP %d", response->code);
  if (!is_text_type(type)) return bt_fail(BT_TOOL, "the page is %.100s, not text", type);
  bt_charset_decode(bt_buffer_span(&response->body), type, is_html, &decoded);
  BT_TRY(bt_buffer_check(&decoded));
  if (is_html) bt_html_text(bt_buffer_span(&decoded), &text);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(bt_json_string(bt_buffer_span(is_html ? &text : &decoded)), out);
}

static bt_status follow(const web *settings, const char *first, bt_deadline deadline, json_t **out) {
  BT_AUTO_FREE char *url = NULL;
  json_auto_t *headers = json_pack("{ss ss}", "User-Agent", "bactrian/" BT_VERSION, "Accept",
                                   "text/html, text/*;q=0.9, */*;q=0.5");
  BT_TRY(vet_url(settings, NULL, first, &url));
  for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
    BT_AUTO(bt_http_response_free) bt_http_response response = {0};
    bt_http_request request = {.url = url,
                               .headers = headers,
                               .max_body = (size_t)settings->size,
                               .deadline = deadline,
                               .failure = BT_TOOL,
                               .vet_address = vet_address,
                               .context = (void *)settings};
    BT_TRY(bt_http_send(NULL, &request, &response));
    const char *location = bt_http_header(&response, "location");
    if (response.code / 100 != 3 || !location) return page_text(&response, out);
    BT_AUTO_FREE char *previous = bt_steal(&url);
    BT_TRY(bt_within(vet_url(settings, previous, location, &url), "a redirect"));
  }
  return bt_fail(BT_TOOL, "more than %d redirects", MAX_REDIRECTS);
}

static bt_status fetch(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  const web *settings = tool->state;
  const char *url;
  BT_TRY(bt_family_text(call, "url", "", &url));
  bt_deadline deadline = bt_deadline_within(call->deadline, (int64_t)(settings->seconds * 1000));
  bt_status status = follow(settings, url, deadline, &out->value);
  if (!bt_failed(status) || bt_succeeded(bt_deadline_check(deadline))) return bt_as_kind(status, BT_TOOL);
  bt_status_free(status);
  BT_TRY(bt_deadline_check(call->deadline));
  return bt_fail(BT_TOOL, "the page did not arrive within the `timeout` of %lld ms",
                 (long long)(settings->seconds * 1000));
}

static const bt_member members[] = {
    {"fetch",
     "Fetches a web page as plain text, with each link's target in brackets",
     "{'params': {'url': 'url'}, 'returns': 'string', 'effect': 'read', 'audience': 'public'}",
     {.invoke = fetch, .free_state = free_web}},
};

static bt_status check_addresses(const json_t *addresses) {
  size_t index;
  json_t *address;
  bt_address_range range;
  json_array_foreach (addresses, index, address) {
    if (!bt_address_range_parse(json_string_value(address), &range))
      return bt_at_key(bt_fail(BT_CONFIG, "\"%s\" in `addresses` is not an IP address or range",
                               json_string_value(address)),
                       "addresses");
  }
  return BT_OK;
}

bt_status bt_web_declare(bt_registry *registry, const char *name, const json_t *spec) {
  static const bt_key keys[] = {{"domains", BT_IS_TEXTS},
                                {"addresses", BT_IS_TEXTS},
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
