#include "sandbox/proxy/host.h"

#include <stdio.h>

bool bt_port_parse(const char *digits, uint16_t *out) {
  size_t count = strlen(digits);
  if (count == 0 || count > 5 || strspn(digits, "0123456789") != count) return false;
  unsigned long port = strtoul(digits, NULL, 10);
  *out = (uint16_t)port;
  return port >= 1 && port <= UINT16_MAX;
}

static bool is_name(const char *name) {
  size_t length = strlen(name);
  if (length == 0 || length > BT_HOST_MAX) return false;
  if (strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != length) return false;
  if (name[0] == '.' || name[length - 1] == '.' || strstr(name, "..")) return false;
  /* Some resolver might take a name that ends in a number for an address. */
  const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
  return strspn(last, "0123456789") != strlen(last) && strncmp(last, "0x", 2) != 0;
}

bt_host bt_host_at(bt_address address, uint16_t port) {
  bt_host host = {.is_address = true, .address = address, .port = port};
  char text[INET6_ADDRSTRLEN];
  bt_address_write(address, text);
  snprintf(host.name, sizeof host.name, strchr(text, ':') ? "[%s]" : "%s", text);
  return host;
}

bool bt_host_parse(bt_span text, bt_host *out) {
  char name[BT_HOST_MAX + sizeof ".:65535"] = "";
  *out = (bt_host){0};
  if (text.length == 0 || text.length >= sizeof name || memchr(text.bytes, 0, text.length)) return false;
  memcpy(name, text.bytes, text.length);
  for (char *next = name; *next; next++)
    if (*next >= 'A' && *next <= 'Z') *next += 'a' - 'A';

  char *bracket = strchr(name, ']'), *colon = strchr(bracket ? bracket : name, ':');
  if (colon && !bt_port_parse(colon + 1, &out->port)) return false;
  if (colon) *colon = 0;
  size_t length = strlen(name);
  if (length > 0 && name[length - 1] == '.') name[--length] = 0;

  bt_address address;
  if (bt_address_parse(name, &address))
    *out = bt_host_at(address, out->port);
  else if (is_name(name))
    memcpy(out->name, name, length + 1);
  else
    return false;
  return true;
}

bool bt_host_is_loopback(const bt_host *host) {
  return !strcmp(host->name, "127.0.0.1") || !strcmp(host->name, "localhost") || !strcmp(host->name, "[::1]");
}

bool bt_host_pattern_parse(bt_span text, bt_host_pattern *out) {
  *out = (bt_host_pattern){.form = BT_PATTERN_HOST};
  if (text.length == 0 || text.bytes[0] != '*') return bt_host_parse(text, &out->host);
  if (text.length > 1 && text.bytes[1] == '.') {
    out->form = BT_PATTERN_SUBDOMAINS;
    return bt_host_parse((bt_span){text.bytes + 2, text.length - 2}, &out->host) && !out->host.is_address;
  }
  out->form = BT_PATTERN_ANY;
  char port[sizeof "65535"] = "";
  if (text.length == 1) return true;
  if (text.bytes[1] != ':' || text.length - 2 >= sizeof port) return false;
  memcpy(port, text.bytes + 2, text.length - 2);
  return bt_port_parse(port, &out->host.port);
}

bool bt_host_matches(const bt_host *host, const json_t *pattern) {
  bt_host_pattern parsed;
  if (!bt_host_pattern_parse(bt_json_span(pattern), &parsed)) return false;
  if (parsed.host.port && parsed.host.port != host->port) return false;
  if (parsed.form == BT_PATTERN_ANY) return true;
  if (parsed.form == BT_PATTERN_HOST) return strcmp(parsed.host.name, host->name) == 0;
  size_t length = strlen(host->name), ending = strlen(parsed.host.name);
  return !host->is_address && length > ending + 1 && host->name[length - ending - 1] == '.' &&
         strcmp(host->name + length - ending, parsed.host.name) == 0;
}

const char *bt_host_find(const bt_host *host, const json_t *patterns) {
  for (bt_walk pattern = {.list = patterns}; bt_walk_next(&pattern);)
    if (bt_host_matches(host, pattern.value)) return json_string_value(pattern.value);
  return NULL;
}
