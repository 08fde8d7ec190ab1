/* Tells the programs in a sandbox where the proxy is, and which authorities to trust. */
#ifndef BT_SANDBOX_PROXY_CLIENTS_H
#define BT_SANDBOX_PROXY_CLIENTS_H

#include "sandbox/settings.h"

BT_MUST_CHECK bt_status bt_clients_point(const bt_sandbox *sandbox, json_t *environment, json_t *files);
/* Appends the PEM of the host's authorities, and of tlsTerminate.extraCaCertPaths. */
BT_MUST_CHECK bt_status bt_clients_read_authorities(const bt_sandbox *sandbox, bt_buffer *out);
BT_MUST_CHECK bt_status bt_clients_trust(bt_span authorities, json_t *environment, json_t *files);
#endif
