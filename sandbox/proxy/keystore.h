/* Certificates in the form in which Java takes the authorities to trust: a JKS file.
 *
 * Why not OpenSSL's PKCS #12: Java trusts a certificate in one only if it has an attribute that OpenSSL
 * writes from 3.2 on, and only the proxy's program links OpenSSL. This writes the format, and never reads it.
 */
#ifndef BT_SANDBOX_PROXY_KEYSTORE_H
#define BT_SANDBOX_PROXY_KEYSTORE_H

#include "base/buffer.h"

/* `pem` holds certificates, and ends with a NUL. */
BT_MUST_CHECK bt_status bt_keystore_write(const char *pem, bt_buffer *out);
#endif
