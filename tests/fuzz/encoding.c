/* Any bytes are told apart by format, and are either refused or decoded to valid text. */
#include "tools/content/encoding.h"
#include "base/text.h"
#include "tools/content/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  bt_buffer_add(&bytes, data, size);
  if (!bt_format_of(bt_buffer_span(&bytes), NULL, NULL).noun) abort();
  bool is_text = bt_succeeded(bt_decode_text(bt_buffer_span(&bytes), NULL, &decoded)) && decoded.encoding;
  if (is_text && !bt_utf8_valid(decoded.text)) abort();
  return 0;
}
