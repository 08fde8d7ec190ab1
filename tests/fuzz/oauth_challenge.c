/* Any WWW-Authenticate header gives a record of strings. */
#include "tools/mcp/oauth/wire.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer header = {0};
  BT_AUTO_BUFFER bt_buffer scope = {0};
  json_auto_t *challenge = NULL;
  bt_buffer_add(&header, data, size);
  if (!bt_succeeded(bt_oauth_challenge(bt_buffer_string(&header), &challenge))) return 0;
  for (bt_walk parameter = {.of = challenge}; bt_walk_next(&parameter);)
    if (!json_is_string(parameter.value)) abort();
  bt_scope_add(&scope, bt_json_get_text(challenge, "scope"));
  return 0;
}
