/* Which proxy the environment asks for. The variables mean what they mean to curl.
 *
 * libcurl is not left to read them: the caller must know beforehand whether a proxy is used, so as to vet the
 * address, and libcurl 7.81 takes no ranges in no_proxy. */
#include "base/address.h"
#include "base/http.h"
#include <arpa/inet.h>
#include <strings.h>

#define MAX_RANGE_TEXT 64 /* an IPv6 address, a slash and a length */

static bool is_loopback(const char *host) {
  struct in_addr address;
  if (inet_pton(AF_INET, host, &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  const char *last_label = strrchr(host, '.');
  return strcasecmp(last_label ? last_label + 1 : host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

static bool is_in_range(bt_address address, bt_span entry) {
  char text[MAX_RANGE_TEXT] = {0};
  bt_address_range range;
  if (entry.length >= sizeof text) return false;
  memcpy(text, entry.bytes, entry.length);
  return bt_address_range_parse(text, &range) && bt_address_within(address, range);
}

static bool is_in_domain(const char *host, bt_span domain) {
  while (domain.length > 0 && (*domain.bytes == '.' || *domain.bytes == '*'))
    domain = (bt_span){domain.bytes + 1, domain.length - 1};
  size_t length = strlen(host);
  if (domain.length == 0 || domain.length > length) return false;
  const char *tail = host + length - domain.length;
  return strncasecmp(tail, domain.bytes, domain.length) == 0 && (tail == host || tail[-1] == '.');
}

static bool is_exempt(const char *host, const char *list) {
  bt_address address;
  bool is_address = bt_address_parse(host, &address);
  while (*(list += strspn(list, ", "))) {
    bt_span entry = {list, strcspn(list, ", ")};
    if (bt_span_is(entry, "*")) return true;
    if (is_address ? is_in_range(address, entry) : is_in_domain(host, entry)) return true;
    list += entry.length;
  }
  return false;
}

/* `names` ends with NULL. */
static const char *first_set(const char *const *names) {
  for (; *names; names++) {
    const char *value = getenv(*names);
    if (value && *value) return value;
  }
  return "";
}

const char *bt_http_environment_proxy(const char *scheme, const char *host) {
  static const char *const exempt[] = {"no_proxy", "NO_PROXY", NULL};
  static const char *const secure[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", NULL};
  /* Not HTTP_PROXY, which a request's Proxy header sets under CGI. */
  static const char *const plain[] = {"http_proxy", "all_proxy", "ALL_PROXY", NULL};
  if (is_loopback(host) || is_exempt(host, first_set(exempt))) return "";
  return first_set(strcmp(scheme, "https") == 0 ? secure : plain);
}
