#include "base/address.h"

#include "base/status.h"
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>

#define IPV4_BITS_AT 96
#define IPV4(a, b, c, d, bits)                                                                               \
  { {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, a, b, c, d}}, IPV4_BITS_AT + (bits) }
#define IPV6(bits, ...)                                                                                      \
  { {{__VA_ARGS__}}, bits }

static const bt_address_range all_ipv4 = IPV4(0, 0, 0, 0, 0);
static const bt_address_range global_ipv6 = IPV6(3, 0x20);

/* The first match decides. */
static const struct {
  bt_address_range range;
  bt_address_class kind;
} special[] = {
    {IPV4(169, 254, 169, 254, 32), BT_ADDRESS_METADATA},
    {IPV4(169, 254, 170, 0, 24), BT_ADDRESS_METADATA},   /* AWS container credentials */
    {IPV4(168, 63, 129, 16, 32), BT_ADDRESS_METADATA},   /* Azure */
    {IPV4(100, 100, 100, 200, 32), BT_ADDRESS_METADATA}, /* Alibaba */
    {IPV4(192, 0, 0, 192, 32), BT_ADDRESS_METADATA},     /* Oracle */
    {IPV6(32, 0xfd, 0x00, 0x0e, 0xc2), BT_ADDRESS_METADATA},
    {IPV6(127, 0), BT_ADDRESS_LOCAL},
    {IPV4(0, 0, 0, 0, 8), BT_ADDRESS_LOCAL},
    {IPV4(127, 0, 0, 0, 8), BT_ADDRESS_LOCAL},
    {IPV4(10, 0, 0, 0, 8), BT_ADDRESS_PRIVATE},
    {IPV4(100, 64, 0, 0, 10), BT_ADDRESS_PRIVATE},
    {IPV4(172, 16, 0, 0, 12), BT_ADDRESS_PRIVATE},
    {IPV4(192, 168, 0, 0, 16), BT_ADDRESS_PRIVATE},
    {IPV6(7, 0xfc), BT_ADDRESS_PRIVATE},
    {IPV6(10, 0xfe, 0xc0), BT_ADDRESS_PRIVATE},
    {IPV4(169, 254, 0, 0, 16), BT_ADDRESS_LINK_LOCAL},
    {IPV6(10, 0xfe, 0x80), BT_ADDRESS_LINK_LOCAL},
    {IPV4(224, 0, 0, 0, 4), BT_ADDRESS_MULTICAST},
    {IPV6(8, 0xff), BT_ADDRESS_MULTICAST},
    {IPV4(192, 0, 0, 0, 24), BT_ADDRESS_RESERVED},
    {IPV4(192, 0, 2, 0, 24), BT_ADDRESS_RESERVED},
    {IPV4(192, 88, 99, 0, 24), BT_ADDRESS_RESERVED},
    {IPV4(198, 18, 0, 0, 15), BT_ADDRESS_RESERVED},
    {IPV4(198, 51, 100, 0, 24), BT_ADDRESS_RESERVED},
    {IPV4(203, 0, 113, 0, 24), BT_ADDRESS_RESERVED},
    {IPV4(240, 0, 0, 0, 4), BT_ADDRESS_RESERVED},
    {IPV6(23, 0x20, 0x01), BT_ADDRESS_RESERVED}, /* includes Teredo, which hides an IPv4 address */
    {IPV6(32, 0x20, 0x01, 0x0d, 0xb8), BT_ADDRESS_RESERVED},
    {IPV6(20, 0x3f, 0xff), BT_ADDRESS_RESERVED},
};

/* IPv6 ranges whose packets end up at the IPv4 address at byte `at`. */
static const struct {
  bt_address_range range;
  size_t at;
} carriers[] = {
    {IPV6(96, 0), 12},                                  /* IPv4-compatible */
    {IPV6(96, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff), 12}, /* IPv4-translated */
    {IPV6(96, 0x00, 0x64, 0xff, 0x9b), 12},             /* NAT64 */
    {IPV6(16, 0x20, 0x02), 2},                          /* 6to4 */
};

static bool has_prefix(bt_address address, bt_address_range range) {
  unsigned whole = range.bits / 8, rest = range.bits % 8;
  if (memcmp(address.bytes, range.base.bytes, whole) != 0) return false;
  return rest == 0 || (address.bytes[whole] ^ range.base.bytes[whole]) >> (8 - rest) == 0;
}

static bt_address from_ipv4(const void *bytes) {
  bt_address address = all_ipv4.base;
  memcpy(address.bytes + IPV4_BITS_AT / 8, bytes, 4);
  return address;
}

/* The IPv4 address that `address` carries, or else itself. */
static bt_address destination(bt_address address) {
  for (size_t i = 0; i < BT_COUNT(carriers); i++)
    if (has_prefix(address, carriers[i].range)) return from_ipv4(address.bytes + carriers[i].at);
  return address;
}

bool bt_address_of(const struct sockaddr *socket_address, bt_address *out) {
  if (socket_address->sa_family == AF_INET)
    *out = from_ipv4(&((const struct sockaddr_in *)(const void *)socket_address)->sin_addr);
  else if (socket_address->sa_family == AF_INET6)
    memcpy(out->bytes, &((const struct sockaddr_in6 *)(const void *)socket_address)->sin6_addr, 16);
  else
    return false;
  return true;
}

bool bt_address_parse(const char *text, bt_address *out) {
  size_t length = strlen(text);
  char inner[INET6_ADDRSTRLEN] = "";
  if (length > 2 && length - 2 < sizeof inner && text[0] == '[' && text[length - 1] == ']') {
    memcpy(inner, text + 1, length - 2);
    return inet_pton(AF_INET6, inner, out->bytes) == 1;
  }
  if (inet_pton(AF_INET6, text, out->bytes) == 1) return true;
  /* inet_aton would stop at a space and ignore the rest. */
  struct in_addr ipv4;
  if (strspn(text, "0123456789abcdefABCDEFxX.") != length || !inet_aton(text, &ipv4)) return false;
  *out = from_ipv4(&ipv4);
  return true;
}

void bt_address_write(bt_address address, char out[INET6_ADDRSTRLEN]) {
  if (has_prefix(address, all_ipv4))
    inet_ntop(AF_INET, address.bytes + IPV4_BITS_AT / 8, out, INET6_ADDRSTRLEN);
  else
    inet_ntop(AF_INET6, address.bytes, out, INET6_ADDRSTRLEN);
}

bool bt_address_equal(bt_address one, bt_address other) {
  return memcmp(one.bytes, other.bytes, sizeof one.bytes) == 0;
}

bool bt_address_range_parse(const char *text, bt_address_range *out) {
  char address[INET6_ADDRSTRLEN + 2] = "";
  size_t length = strcspn(text, "/");
  if (length >= sizeof address) return false;
  memcpy(address, text, length);
  if (!bt_address_parse(address, &out->base)) return false;
  out->bits = 128;
  if (!text[length]) return true;
  const char *digits = text + length + 1;
  size_t count = strlen(digits);
  if (count == 0 || count > 3 || strspn(digits, "0123456789") != count) return false;
  out->bits = (unsigned)strtoul(digits, NULL, 10) + (strchr(address, ':') ? 0 : IPV4_BITS_AT);
  return out->bits <= 128;
}

bool bt_address_within(bt_address address, bt_address_range range) {
  return has_prefix(address, range) || has_prefix(destination(address), range);
}

static bool is_own(bt_address address) {
  struct ifaddrs *interfaces;
  if (getifaddrs(&interfaces) != 0) return true;
  bool found = false;
  for (const struct ifaddrs *each = interfaces; each && !found; each = each->ifa_next) {
    bt_address own;
    found = each->ifa_addr && bt_address_of(each->ifa_addr, &own) &&
            bt_address_within(address, (bt_address_range){own, 128});
  }
  freeifaddrs(interfaces);
  return found;
}

bt_address_class bt_address_classify(bt_address address) {
  for (size_t i = 0; i < BT_COUNT(special); i++)
    if (bt_address_within(address, special[i].range)) return special[i].kind;
  if (!bt_address_within(address, all_ipv4) && !has_prefix(address, global_ipv6)) return BT_ADDRESS_RESERVED;
  return is_own(address) ? BT_ADDRESS_OWN : BT_ADDRESS_PUBLIC;
}

const char *bt_address_class_text(bt_address_class kind) {
  static const char *const texts[] = {
      [BT_ADDRESS_PUBLIC] = "a public address",           [BT_ADDRESS_LOCAL] = "a local address",
      [BT_ADDRESS_PRIVATE] = "a private address",         [BT_ADDRESS_LINK_LOCAL] = "a link-local address",
      [BT_ADDRESS_METADATA] = "a cloud metadata address", [BT_ADDRESS_MULTICAST] = "a multicast address",
      [BT_ADDRESS_RESERVED] = "a reserved address",       [BT_ADDRESS_OWN] = "this host's own address",
  };
  return texts[kind];
}
