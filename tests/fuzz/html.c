/* Any bytes, as a web page, give valid text. */
#include "tools/builtin/html.h"
#include "base/text.h"
#include "tools/builtin/charset.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer decoded = {0};
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_charset_decode((bt_span){size ? (const char *)data : "", size}, "text/html", true, &decoded);
  bt_html_text(bt_buffer_span(&decoded), &text);
  if (!bt_utf8_valid(bt_buffer_span(&text))) abort();
  return 0;
}
