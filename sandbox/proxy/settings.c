/* Checks the settings that the proxy acts on. */
#include "sandbox/proxy/host.h"
#include "sandbox/proxy/parent.h"
#include "sandbox/proxy/proxy.h"
#include "sandbox/proxy/publish.h"
#include "sandbox/proxy/stand_ins.h"

static const bt_key network_keys[] = {
    {"allowedDomains", BT_IS_TEXTS},
    {"allowAllDomains", BT_IS_FLAG},
    {"deniedDomains", BT_IS_TEXTS},
    {"deniedDomainReasons", BT_IS_OBJECT},
    {"deniedResolvedAddresses", BT_IS_TEXTS},
    {"allowedRequests", BT_IS_LIST},
    {"tlsTerminate", BT_IS_OBJECT},
    {"allowUnixSockets", BT_IS_TEXTS},
    {"allowAllUnixSockets", BT_IS_FLAG},
    {"parentProxy", BT_IS_OBJECT | BT_IS_FLAG},
    {"publishPorts", BT_IS_LIST},
    /* These ask for what is always so here. */
    {"strictAllowlist", BT_IS_FLAG},
    {"allowLocalBinding", BT_IS_FLAG},
    {0},
};
static const bt_key parent_keys[] = {
    {"http", BT_IS_TEXT}, {"https", BT_IS_TEXT}, {"noProxy", BT_IS_TEXT}, {0}};
static const bt_key tls_keys[] = {{"excludeDomains", BT_IS_TEXTS}, {"extraCaCertPaths", BT_IS_TEXTS}, {0}};
static const bt_key request_keys[] = {
    {"host", BT_IS_TEXT | BT_IS_REQUIRED}, {"methods", BT_IS_TEXTS}, {"paths", BT_IS_TEXTS}, {0}};
static const bt_key credentials_keys[] = {
    {"files", BT_IS_LIST}, {"envVars", BT_IS_LIST}, {"allowPlaintextInject", BT_IS_FLAG}, {0}};
#define ENTRY_KEYS(subject)                                                                                  \
  {                                                                                                          \
    {subject, BT_IS_TEXT | BT_IS_REQUIRED}, {"mode", BT_IS_TEXT | BT_IS_REQUIRED},                           \
        {"injectHosts", BT_IS_TEXTS}, {"extract", BT_IS_TEXT}, {"onExtractNoMatch", BT_IS_TEXT},             \
        {"maskDuplicates", BT_IS_FLAG}, {0},                                                                 \
  }
static const bt_key file_keys[] = ENTRY_KEYS("path"), variable_keys[] = ENTRY_KEYS("name");

/* Keys of srt's that are not implemented. Ignoring the first sort would skip a filter that the user expects.
 */
static const char *const refused[] = {"httpProxyPort", "socksProxyPort", "mitmProxy", "filterRequest", NULL};
static const char *const ignored[] = {"allowMachLookup", "caCertPath", "caKeyPath",  "awsPairs",
                                      "sigv4",           "decode",     "maskClaims", NULL};

static bool is_among(const char *name, const char *const *names) {
  while (*names && strcmp(*names, name) != 0) names++;
  return *names;
}

/* Any other unknown key is an error, since it may be a mistyped restriction. */
static bt_status check_keys(bt_sandbox *sandbox, const char *where, json_t *object, const bt_key *keys) {
  if (!json_is_object(object)) return bt_fail(BT_CONFIG, "%s must be an object", where);
  json_auto_t *rest = NULL;
  BT_TRY(bt_json_made(json_copy(object), &rest));
  for (bt_walk field = {.object = object}; bt_walk_next(&field);) {
    if (is_among(field.key.bytes, refused))
      return bt_at_key(bt_fail(BT_CONFIG, "%s.%s is not supported, and ignoring it would skip a filter",
                               where, field.key.bytes),
                       field.key.bytes);
    if (!is_among(field.key.bytes, ignored) && !bt_settings_key_is_comment(field.key.bytes)) continue;
    BT_TRY(bt_json_append(sandbox->warnings,
                          bt_json_format("%s.%s is not supported, and is ignored", where, field.key.bytes)));
    json_object_del(rest, field.key.bytes);
  }
  return bt_within(bt_json_check_keys(rest, keys, BT_CONFIG), "%s", where);
}

static bt_status check_pattern(const char *key, const json_t *text, bool restricts) {
  bt_host_pattern pattern;
  const char *fault = NULL;
  if (!bt_host_pattern_parse(bt_json_span(text), &pattern))
    fault =
        "is no host; write example.com, *.example.com or 127.0.0.1:8080, in ASCII and with no scheme or path";
  else if (!restricts && (pattern.form == BT_PATTERN_ANY ||
                          (pattern.form == BT_PATTERN_SUBDOMAINS && !strchr(pattern.host.name, '.'))))
    fault = "is too broad; a * needs two labels after it, as in *.example.com";
  return fault ? bt_at_key(bt_fail(BT_CONFIG, "%s: \"%s\" %s", key, json_string_value(text), fault), key)
               : BT_OK;
}

static bt_status check_patterns(const json_t *object, const char *key, bool restricts) {
  for (bt_walk text = {.list = json_object_get(object, key)}; bt_walk_next(&text);)
    BT_TRY(check_pattern(key, text.value, restricts));
  return BT_OK;
}

static bt_status check_request_rule(bt_sandbox *sandbox, json_t *rule) {
  BT_TRY(check_keys(sandbox, "network.allowedRequests", rule, request_keys));
  BT_TRY(check_pattern("allowedRequests", json_object_get(rule, "host"), true));
  for (bt_walk text = {.list = json_object_get(rule, "methods")}; bt_walk_next(&text);)
    if (strspn(json_string_value(text.value), "ABCDEFGHIJKLMNOPQRSTUVWXYZ-*") !=
        json_string_length(text.value))
      return bt_fail(BT_CONFIG, "network.allowedRequests: write the method \"%s\" in capitals",
                     json_string_value(text.value));
  for (bt_walk text = {.list = json_object_get(rule, "paths")}; bt_walk_next(&text);)
    if (*json_string_value(text.value) != '/' || strchr(json_string_value(text.value), '?'))
      return bt_fail(BT_CONFIG,
                     "network.allowedRequests: the path \"%s\" must start with / and have no query",
                     json_string_value(text.value));
  return BT_OK;
}

static bt_status check_parent(bt_sandbox *sandbox) {
  json_t *given = json_object_get(sandbox->network, "parentProxy");
  json_auto_t *parent = NULL;
  if (!json_is_object(given)) return BT_OK;
  BT_TRY(check_keys(sandbox, "network.parentProxy", given, parent_keys));
  return bt_parent_read(sandbox->network, &parent);
}

static bt_status check_published(bt_sandbox *sandbox) {
  const json_t *ports = json_object_get(sandbox->network, "publishPorts");
  if (json_array_size(ports) > BT_PUBLISH_MAX_PORTS)
    return bt_fail(BT_CONFIG, "network.publishPorts has more than %d entries", BT_PUBLISH_MAX_PORTS);
  uint16_t taken[BT_PROXY_MAX_PORTS];
  size_t taken_count = bt_proxy_ports(sandbox, taken);
  for (bt_walk entry = {.of = ports}; bt_walk_next(&entry);) {
    bt_published port;
    BT_TRY(bt_published_read(entry.value, &port));
    for (size_t i = 0; i < taken_count; i++)
      if (taken[i] == port.inside)
        return bt_fail(BT_CONFIG, "network.publishPorts: inside the sandbox, port %u leads to the proxy",
                       port.inside);
  }
  if (json_array_size(ports) || !bt_json_get_flag(sandbox->network, "allowLocalBinding")) return BT_OK;
  return bt_json_append(sandbox->warnings,
                        json_string("network.allowLocalBinding opens no port to the host, only to the "
                                    "sandbox itself; list the port in network.publishPorts"));
}

/* Whether some host could match both. */
static bool overlap(const json_t *one, const json_t *other) {
  bt_host_pattern first, second;
  if (!bt_host_pattern_parse(bt_json_span(one), &first) ||
      !bt_host_pattern_parse(bt_json_span(other), &second))
    return false;
  if (first.form == BT_PATTERN_ANY || second.form == BT_PATTERN_ANY) return true;
  if (!first.host.port) first.host.port = second.host.port;
  if (!second.host.port) second.host.port = first.host.port;
  bool same = first.host.port == second.host.port && strcmp(first.host.name, second.host.name) == 0;
  return (same && first.form == second.form) || bt_host_matches(&first.host, other) ||
         bt_host_matches(&second.host, one);
}

/* A rule for a host that is not allowed does nothing, and a misspelt one leaves the real host without it. */
static bt_status warn_unless_allowed(bt_sandbox *sandbox, const char *key, const json_t *pattern) {
  for (bt_walk allowed = {.of = json_object_get(sandbox->network, "allowedDomains")}; bt_walk_next(&allowed);)
    if (overlap(pattern, allowed.value)) return BT_OK;
  return bt_json_append(sandbox->warnings,
                        bt_json_format("%s: %s has no effect, as it is not in network.allowedDomains", key,
                                       json_string_value(pattern)));
}

static bt_status check_network(bt_sandbox *sandbox) {
  json_t *network = sandbox->network;
  BT_TRY(check_keys(sandbox, "network", network, network_keys));
  BT_TRY(check_patterns(network, "allowedDomains", false));
  BT_TRY(check_patterns(network, "deniedDomains", true));
  for (bt_walk item = {.list = json_object_get(network, "deniedResolvedAddresses")}; bt_walk_next(&item);) {
    bt_address_range range;
    if (!bt_address_range_parse(json_string_value(item.value), &range))
      return bt_fail(BT_CONFIG, "network.deniedResolvedAddresses: \"%s\" is no address or range",
                     json_string_value(item.value));
  }
  for (bt_walk item = {.list = json_object_get(network, "allowedRequests")}; bt_walk_next(&item);) {
    BT_TRY(check_request_rule(sandbox, item.value));
    BT_TRY(warn_unless_allowed(sandbox, "network.allowedRequests", json_object_get(item.value, "host")));
  }
  BT_TRY(check_parent(sandbox));
  BT_TRY(check_published(sandbox));
  json_t *tls = json_object_get(network, "tlsTerminate");
  if (!json_is_object(tls)) return BT_OK;
  BT_TRY(check_keys(sandbox, "network.tlsTerminate", tls, tls_keys));
  return check_patterns(tls, "excludeDomains", true);
}

static bt_status check_credential(bt_sandbox *sandbox, const char *where, json_t *entry, const bt_key *keys) {
  BT_TRY(check_keys(sandbox, where, entry, keys));
  bt_span mode = bt_json_span(json_object_get(entry, "mode"));
  if (bt_span_is(mode, "deny")) return BT_OK;
  if (!bt_span_is(mode, "mask")) return bt_fail(BT_CONFIG, "%s: mode must be \"deny\" or \"mask\"", where);
  BT_TRY(check_patterns(entry, "injectHosts", false));
  for (bt_walk host = {.of = json_object_get(entry, "injectHosts")}; bt_walk_next(&host);)
    BT_TRY(warn_unless_allowed(sandbox, "injectHosts", host.value));
  if (!json_is_array(json_object_get(entry, "injectHosts")) &&
      json_array_size(json_object_get(sandbox->network, "allowedDomains")) > 1)
    return bt_fail(BT_CONFIG,
                   "%s: several hosts are allowed, so injectHosts must say which of them may get %s", where,
                   bt_json_span(json_object_get(entry, keys[0].name)).bytes);
  const char *otherwise = bt_json_get_text(entry, "onExtractNoMatch");
  if (otherwise && !is_among(otherwise, (const char *const[]){"warn", "deny", "error", NULL}))
    return bt_fail(BT_CONFIG, "%s: onExtractNoMatch must be \"warn\", \"deny\" or \"error\"", where);
  return bt_within(bt_stand_ins_check_extract(entry), "%s", where);
}

bt_status bt_proxy_check_settings(bt_sandbox *sandbox) {
  BT_TRY(check_network(sandbox));
  BT_TRY(check_keys(sandbox, "credentials", sandbox->credentials, credentials_keys));
  for (bt_walk entry = {.list = json_object_get(sandbox->credentials, "files")}; bt_walk_next(&entry);)
    BT_TRY(check_credential(sandbox, "credentials.files", entry.value, file_keys));
  for (bt_walk entry = {.list = json_object_get(sandbox->credentials, "envVars")}; bt_walk_next(&entry);)
    BT_TRY(check_credential(sandbox, "credentials.envVars", entry.value, variable_keys));
  return BT_OK;
}

bool bt_proxy_wanted(const bt_sandbox *sandbox) {
  return sandbox->watch_network || bt_json_get_flag(sandbox->network, "allowAllDomains") ||
         json_array_size(json_object_get(sandbox->network, "allowedDomains")) > 0;
}

bool bt_proxy_publishes(const bt_sandbox *sandbox) {
  return json_array_size(json_object_get(sandbox->network, "publishPorts")) > 0;
}
