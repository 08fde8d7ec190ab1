#include "sandbox/proxy/rules.h"

#include "base/text.h"
#include <strings.h>

static bt_status judge_denials(const json_t *network, const bt_host *host) {
  const char *rule = bt_host_find(host, json_object_get(network, "deniedDomains"));
  if (!rule) return BT_OK;
  const char *reason = bt_json_get_text(json_object_get(network, "deniedDomainReasons"), rule);
  return bt_fail(BT_REJECTED, "it matches \"%s\" in network.deniedDomains%s%s", rule, reason ? ": " : "",
                 reason ? reason : "");
}

bt_status bt_network_judge_host(const json_t *network, const bt_host *host) {
  BT_TRY(judge_denials(network, host));
  /* Any other name is refused later if it leads to this machine. */
  if (bt_json_get_flag(network, "allowAllDomains") && strcmp(host->name, "localhost") != 0) return BT_OK;
  if (bt_host_find(host, json_object_get(network, "allowedDomains"))) return BT_OK;
  return bt_fail(BT_REJECTED, "it is not in network.allowedDomains");
}

bt_host bt_network_name_loopback(const json_t *network, const bt_host *host) {
  static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
  const json_t *allowed = json_object_get(network, "allowedDomains");
  if (!bt_host_is_loopback(host) || bt_host_find(host, allowed) ||
      !bt_succeeded(judge_denials(network, host)))
    return *host;
  bt_host other;
  for (size_t i = 0; i < BT_COUNT(names) && bt_host_parse(bt_span_of(names[i]), &other); i++) {
    other.port = host->port;
    if (bt_host_find(&other, allowed)) return other;
  }
  return *host;
}

static const char *find_range(const json_t *ranges, bt_address address) {
  for (bt_walk text = {.list = ranges}; bt_walk_next(&text);) {
    bt_address_range range;
    if (bt_address_range_parse(json_string_value(text.value), &range) && bt_address_within(address, range))
      return json_string_value(text.value);
  }
  return NULL;
}

bt_status bt_network_judge_address(const json_t *network, const bt_host *host, bt_address address) {
  bt_host resolved = bt_host_at(address, host->port);
  const char *range = find_range(json_object_get(network, "deniedResolvedAddresses"), address);
  if (range)
    return bt_fail(BT_REJECTED, "it leads to %s, which matches \"%s\" in network.deniedResolvedAddresses",
                   resolved.name, range);
  BT_TRY(bt_within(judge_denials(network, &resolved), "it leads to %s", resolved.name));
  if (bt_host_find(&resolved, json_object_get(network, "allowedDomains"))) return BT_OK;

  bt_address_class kind = bt_address_classify(address);
  if (kind == BT_ADDRESS_PUBLIC) return BT_OK;
  if (kind == BT_ADDRESS_LOCAL && strcmp(host->name, "localhost") == 0) return BT_OK;
  return bt_fail(BT_REJECTED, "it leads to %s, %s, and %s:%u is not in network.allowedDomains", resolved.name,
                 bt_address_class_text(kind), resolved.name, host->port);
}

bool bt_network_limits_requests(const json_t *network, const bt_host *host) {
  for (bt_walk rule = {.list = json_object_get(network, "allowedRequests")}; bt_walk_next(&rule);)
    if (bt_host_matches(host, json_object_get(rule.value, "host"))) return true;
  return false;
}

/* Whether a server might take `path` for one outside the folder that it seems to be in. Servers differ: some
 * decode twice, take \ for /, or drop what follows ; in a segment. */
static bool may_climb(bt_span path) {
  BT_AUTO_BUFFER bt_buffer once = {0};
  BT_AUTO_BUFFER bt_buffer twice = {0};
  bt_percent_decode(&once, path);
  bt_percent_decode(&twice, bt_buffer_span(&once));
  const char *text = bt_buffer_string(&twice);
  if (once.state || twice.state || strlen(text) != twice.length) return true;
  for (const char *dots = strstr(text, ".."); dots; dots = strstr(dots + 1, ".."))
    if (dots > text && strchr("/\\", dots[-1])) return true;
  return false;
}

/* Whether it asks the server to act as though it had another method or path. */
static bool has_override(const bt_proxy_request *request, const char *query) {
  static const char *const names[] = {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override",
                                      "X-Original-URL", "X-Rewrite-URL"};
  for (size_t i = 0; i < request->field_count; i++) {
    char name[32] = "";
    for (size_t at = 0; at < sizeof name - 1 && request->fields[i].name[at]; at++)
      name[at] = (char)(request->fields[i].name[at] == '_' ? '-' : request->fields[i].name[at]);
    for (size_t j = 0; j < BT_COUNT(names); j++)
      if (strcasecmp(name, names[j]) == 0) return true;
  }
  bt_span name, value;
  while (bt_pair_next(&query, "?&;", &name, &value)) {
    BT_AUTO_BUFFER bt_buffer decoded = {0};
    bt_percent_decode(&decoded, name);
    if (decoded.state || strcasecmp(bt_buffer_string(&decoded), "_method") == 0) return true;
  }
  return false;
}

/* A list that is left out permits anything. */
static bool permits(const json_t *patterns, const char *text) {
  for (bt_walk pattern = {.list = patterns}; bt_walk_next(&pattern);)
    if (bt_wildcard_match(json_string_value(pattern.value), text)) return true;
  return !patterns || json_is_null(patterns);
}

bt_status bt_network_judge_request(const json_t *network, const bt_proxy_request *request) {
  if (!bt_network_limits_requests(network, &request->host)) return BT_OK;
  BT_AUTO_FREE char *path = strndup(request->target, strcspn(request->target, "?"));
  if (!path) return bt_out_of_memory();
  if (may_climb(bt_span_of(path)))
    return bt_fail(BT_REJECTED,
                   "network.allowedRequests takes no path with a segment that starts with \"..\"");
  if (has_override(request, request->target + strlen(path)))
    return bt_fail(BT_REJECTED, "network.allowedRequests takes no request that overrides its method or path");
  for (bt_walk rule = {.list = json_object_get(network, "allowedRequests")}; bt_walk_next(&rule);)
    if (bt_host_matches(&request->host, json_object_get(rule.value, "host")) &&
        permits(json_object_get(rule.value, "methods"), request->method) &&
        permits(json_object_get(rule.value, "paths"), path))
      return BT_OK;
  return bt_fail(BT_REJECTED, "%.20s %.200s is not in network.allowedRequests", request->method, path);
}
