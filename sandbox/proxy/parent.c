#include "sandbox/proxy/parent.h"

#include <strings.h>

static const struct {
  const char *key;
  const char *variables[4]; /* the first that is set counts */
} parts[] = {
    {"http", {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}},
    {"https", {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}},
    {"noProxy", {"no_proxy", "NO_PROXY"}},
};

static bt_status read_variables(json_t *parent) {
  for (size_t i = 0; i < BT_COUNT(parts); i++)
    for (size_t j = 0; j < BT_COUNT(parts[i].variables) && parts[i].variables[j]; j++) {
      const char *value = getenv(parts[i].variables[j]);
      if (value && *value && !json_object_get(parent, parts[i].key))
        BT_TRY(bt_json_set(parent, parts[i].key, bt_json_string(bt_span_of(value))));
    }
  return BT_OK;
}

/* A tunnel's bytes are copied from socket to socket, which rules out TLS to the proxy itself. */
static bt_status check_url(const char *url, const char *source) {
  static const char *const schemes[] = {"http://", "socks5://", "socks5h://"};
  if (!url || !strstr(url, "://")) return BT_OK;
  for (size_t i = 0; i < BT_COUNT(schemes); i++)
    if (strncasecmp(url, schemes[i], strlen(schemes[i])) == 0) return BT_OK;
  return bt_at_key(bt_fail(BT_CONFIG,
                           "%s must start with http://, socks5:// or socks5h://; to go out directly, set "
                           "network.parentProxy to false",
                           source),
                   "parentProxy");
}

bt_status bt_parent_read(const json_t *network, json_t **out) {
  const json_t *given = json_object_get(network, "parentProxy");
  bool named = json_is_object(given);
  json_auto_t *parent = NULL;
  BT_TRY(bt_json_made(named ? json_deep_copy(given) : json_object(), &parent));
  if (!named && !json_is_false(given)) BT_TRY(read_variables(parent));
  BT_TRY(check_url(bt_json_get_text(parent, "http"), named ? "network.parentProxy.http" : "$HTTP_PROXY"));
  BT_TRY(check_url(bt_json_get_text(parent, "https"), named ? "network.parentProxy.https" : "$HTTPS_PROXY"));
  *out = bt_steal(&parent);
  return BT_OK;
}

static bool is_or_lies_under(const char *name, const char *domain) {
  size_t length = strlen(name), ending = strlen(domain);
  return length >= ending && strcmp(name + length - ending, domain) == 0 &&
         (length == ending || name[length - ending - 1] == '.');
}

/* An entry of noProxy is *, a range of addresses, or a host with its subdomains and an optional port. */
static bool is_exempted_by(const bt_host *host, bt_span entry) {
  char text[BT_HOST_MAX + sizeof "*.:65535"] = "";
  if (entry.length >= sizeof text) return false;
  memcpy(text, entry.bytes, entry.length);
  if (strcmp(text, "*") == 0) return true;
  bt_address_range range;
  if (bt_address_range_parse(text, &range))
    return host->is_address && bt_address_within(host->address, range);
  bt_host named;
  return bt_host_parse(bt_span_of(text + strspn(text, "*.")), &named) &&
         (!named.port || named.port == host->port) && is_or_lies_under(host->name, named.name);
}

const char *bt_parent_for(const json_t *parent, const bt_host *host, bool plain) {
  const char *url = bt_json_get_text(parent, plain ? "http" : "https");
  if (!url || !*url || bt_host_is_loopback(host) || is_or_lies_under(host->name, "localhost")) return NULL;
  const char *rest = bt_json_span(json_object_get(parent, "noProxy")).bytes;
  while (*(rest += strspn(rest, ", "))) {
    bt_span entry = {rest, strcspn(rest, ", ")};
    if (is_exempted_by(host, entry)) return NULL;
    rest += entry.length;
  }
  return url;
}
