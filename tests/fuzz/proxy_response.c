/* A real credential is taken out of a response, however that is cut into pieces. */
#include "sandbox/proxy/swap.h"

#define REAL "abababac" /* it overlaps itself */

static void swap_in_pieces(bt_span text, size_t piece, bt_buffer *out) {
  json_auto_t *secrets = json_pack("[{s:s,s:s,s:[s]}]", "standIn", "stand-in", "real", REAL, "hosts", "*");
  BT_AUTO(bt_swap_free) bt_swap swap = {.secrets = secrets, .host = &(bt_host){.name = "example.com"}};
  for (size_t at = 0; at < text.length; at += piece)
    bt_swap_back(&swap, (bt_span){text.bytes + at, text.length - at < piece ? text.length - at : piece},
                 false, out);
  bt_swap_back(&swap, bt_span_of(""), true, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer whole = {0};
  BT_AUTO_BUFFER bt_buffer cut = {0};
  swap_in_pieces((bt_span){(const char *)data, size}, size + 1, &whole);
  swap_in_pieces((bt_span){(const char *)data, size}, 1 + size % 7, &cut);
  if (whole.length != size || cut.length != size ||
      memcmp(bt_buffer_string(&whole), bt_buffer_string(&cut), size) != 0)
    abort();
  if (memmem(bt_buffer_string(&cut), size, REAL, strlen(REAL))) abort();
  return 0;
}
