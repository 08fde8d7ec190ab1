/* The proxy's decisions, on the `network` settings. A refusal is BT_REJECTED, and names its rule. */
#ifndef BT_SANDBOX_PROXY_RULES_H
#define BT_SANDBOX_PROXY_RULES_H

#include "sandbox/proxy/wire.h"

/* Before the name is resolved, so that a refused one is never sent to DNS. */
BT_MUST_CHECK bt_status bt_network_judge_host(const json_t *network, const bt_host *host);
/* For each address of an allowed host, just before it is dialled. */
BT_MUST_CHECK bt_status bt_network_judge_address(const json_t *network, const bt_host *host,
                                                 bt_address address);

/* Whether allowedRequests names this host, so that each request to it must be read and judged. */
bool bt_network_limits_requests(const json_t *network, const bt_host *host);
BT_MUST_CHECK bt_status bt_network_judge_request(const json_t *network, const bt_proxy_request *request);
/* `host`, or, for the loopback under a name that is neither allowed nor denied, the name that is allowed. The
 * connection then goes to that name, under all of its rules. */
bt_host bt_network_name_loopback(const json_t *network, const bt_host *host);
#endif
