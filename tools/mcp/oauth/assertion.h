/* The signed JWT with which a client that has a private key proves itself (RFC 7523). */
#ifndef BT_TOOLS_MCP_OAUTH_ASSERTION_H
#define BT_TOOLS_MCP_OAUTH_ASSERTION_H

#include "base/buffer.h"

/* Appends it. `key` is PEM text: a P-256 key signs with ES256, and an RSA key with RS256. `key_id` may be
 * NULL. OpenSSL is opened on first use. */
BT_MUST_CHECK bt_status bt_oauth_assertion(const char *key, const char *key_id, const char *client,
                                           const char *audience, bt_buffer *out);
#endif
