/* A host and port, and the patterns that settings name them by.
 *
 * Invariant: a host has one spelling. The text that the rules judge is the text that is resolved. */
#ifndef BT_SANDBOX_PROXY_HOST_H
#define BT_SANDBOX_PROXY_HOST_H

#include "base/address.h"
#include "base/json.h"

#define BT_HOST_MAX 253 /* the longest name in DNS */

typedef struct {
  char name[BT_HOST_MAX + 1]; /* in lower case with no final dot, or an address with IPv6 in brackets */
  bool is_address;
  bt_address address;
  uint16_t port; /* 0 if none was given */
} bt_host;

/* Reads HOST or HOST:PORT. Anything else, such as a user name, an escape or a NUL, is refused. */
bool bt_host_parse(bt_span text, bt_host *out);
bt_host bt_host_at(bt_address address, uint16_t port);
bool bt_host_is_loopback(const bt_host *host); /* by one of its three usual names */
bool bt_port_parse(const char *digits, uint16_t *out);

/* A pattern is a host, *.NAME or *, and may end in :PORT. */
typedef struct {
  enum { BT_PATTERN_HOST, BT_PATTERN_SUBDOMAINS, BT_PATTERN_ANY } form;
  bt_host host;
} bt_host_pattern;

bool bt_host_pattern_parse(bt_span text, bt_host_pattern *out);
bool bt_host_matches(const bt_host *host, const json_t *pattern);
/* The first of `patterns` that matches, or NULL. */
const char *bt_host_find(const bt_host *host, const json_t *patterns);
#endif
