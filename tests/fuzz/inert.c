/* Whatever the text, what comes out holds nothing that starts a link, an image or a tag. */
#include "server/inert.c" /* NOLINT(bugprone-suspicious-include): it is not in the library */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  static const char *const live[] = {"](", "]:", "://", "<a", "<I", "</", "&#58;", "&sol;"};
  BT_AUTO_BUFFER bt_buffer out = {0};
  inert_write(&out, (bt_span){(const char *)bytes, length}, length % 2);
  for (size_t i = 0; i < BT_COUNT(live); i++)
    if (memmem(bt_buffer_string(&out), out.length, live[i], strlen(live[i]))) abort();
  return 0;
}
