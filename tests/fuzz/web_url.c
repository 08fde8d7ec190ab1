/* A URL is refused, or spelt in visible ASCII with no fragment. */
#include "tools/builtin/web_url.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer url = {0};
  BT_AUTO_FREE char *spelt = NULL;
  bt_buffer_add(&url, data, size);
  if (!bt_succeeded(bt_web_url_spell(bt_buffer_string(&url), &spelt))) return 0;
  for (const char *at = spelt; *at; at++)
    if (*at <= ' ' || *at > '~' || *at == '#') abort();
  return 0;
}
