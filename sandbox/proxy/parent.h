/* A company's proxy, through which the sandbox's own goes out: network.parentProxy, or else what the host's
 * proxy variables say. Both give { "http", "https", "noProxy" }, each of which may be left out. */
#ifndef BT_SANDBOX_PROXY_PARENT_H
#define BT_SANDBOX_PROXY_PARENT_H

#include "sandbox/proxy/host.h"

/* Fails with BT_CONFIG on a URL that cannot be used. No message quotes one, as it may hold a password. */
BT_MUST_CHECK bt_status bt_parent_read(const json_t *network, json_t **out);
/* The URL of the proxy for `host`, or NULL if it is dialled directly. `plain` is for an unencrypted request.
 */
const char *bt_parent_for(const json_t *parent, const bt_host *host, bool plain);
#endif
