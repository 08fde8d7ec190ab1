/* A server's command, with a word on each line, is read as npx's or uv's. */
#include "tools/mcp/packages/launch.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_AUTO(bt_launch_free) bt_package_launch launch = {0};
  json_auto_t *command = json_array();
  bt_buffer_add(&text, data, size);
  for (const char *at = bt_buffer_string(&text); *at; at += *at == '\n') {
    bt_span word = {at, strcspn(at, "\n")};
    json_array_append_new(command, bt_json_string(word));
    at += word.length;
  }
  if (json_array_size(command) > 0) bt_status_free(bt_launch_read(command, &launch));
  return 0;
}
