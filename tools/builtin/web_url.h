/* Spells a URL as a browser sends it, by the WHATWG URL Standard.
 *
 * libcurl's parser follows RFC 3986 instead, and reads the result afterwards. Ada follows this standard, but
 * is C++, and neither Debian 12 nor Ubuntu 22.04 has it. ICU converts the host. */
#ifndef BT_TOOLS_BUILTIN_WEB_URL_H
#define BT_TOOLS_BUILTIN_WEB_URL_H

#include "base/buffer.h"

/* `url` may be relative. The host becomes lower-case ASCII, the path and query are percent-encoded, and the
 * fragment is dropped. A host that two readers of URLs could take differently fails with BT_TOOL. */
BT_MUST_CHECK bt_status bt_web_url_spell(const char *url, char **out);
#endif
