/* A certificate authority that lasts as long as this process. Its key is never stored or sent. */
#ifndef BT_SANDBOX_PROXY_PROGRAM_AUTHORITY_H
#define BT_SANDBOX_PROXY_PROGRAM_AUTHORITY_H

#include "sandbox/proxy/program/client.h"

/* Call once, before any thread starts. Appends its certificate. */
BT_MUST_CHECK bt_status authority_make(bt_buffer *pem);
/* Answers the client's TLS handshake as `host`, and sets its `tls`. */
BT_MUST_CHECK bt_status authority_accept(client *from, const bt_host *host);
#endif
