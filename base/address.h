/* Network addresses, and whether one leads somewhere that an outsider's name must not.
 *
 * Judge the address that is about to be dialled, never the name: a name can resolve differently the next
 * time. Invariant: every spelling of one IPv4 address is the same bt_address. */
#ifndef BT_BASE_ADDRESS_H
#define BT_BASE_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* IPv6, with IPv4 held in its mapped form (::ffff:a.b.c.d). */
typedef struct {
  uint8_t bytes[16];
} bt_address;

typedef struct {
  bt_address base;
  unsigned bits; /* of the 128 */
} bt_address_range;

typedef enum {
  BT_ADDRESS_PUBLIC,
  BT_ADDRESS_LOCAL, /* loopback, or unspecified, which the kernel treats as loopback */
  BT_ADDRESS_PRIVATE,
  BT_ADDRESS_LINK_LOCAL,
  BT_ADDRESS_METADATA, /* a cloud's instance metadata service */
  BT_ADDRESS_MULTICAST,
  BT_ADDRESS_RESERVED, /* not routed on the internet for another reason */
  BT_ADDRESS_OWN,      /* public, but one of this host's interfaces has it */
} bt_address_class;

/* False for a family that is neither AF_INET nor AF_INET6. */
bool bt_address_of(const struct sockaddr *socket_address, bt_address *out);
/* Reads IPv6, with or without brackets, and IPv4 in each form that resolvers take (127.1, 0x7f000001). */
bool bt_address_parse(const char *text, bt_address *out);
void bt_address_write(bt_address address, char out[INET6_ADDRSTRLEN]);
bool bt_address_equal(bt_address one, bt_address other);

/* Reads an address, or one followed by /BITS. */
bool bt_address_range_parse(const char *text, bt_address_range *out);
/* An address that carries an IPv4 one (NAT64, 6to4, IPv4-compatible) is also in that one's ranges. */
bool bt_address_within(bt_address address, bt_address_range range);

/* Only BT_ADDRESS_PUBLIC is safe to dial for an outsider. If the host's interfaces cannot be listed, every
 * public address counts as its own. */
bt_address_class bt_address_classify(bt_address address);
/* To follow "is" in a message: "a private address". */
const char *bt_address_class_text(bt_address_class kind);
#endif
