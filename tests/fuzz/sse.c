/* A stream gives the same events however it is cut into pieces. */
#include "base/sse.h"

static bt_status collect(void *context, bt_span data) {
  bt_buffer_add(context, &data.length, sizeof data.length);
  bt_buffer_add(context, data.bytes, data.length);
  return BT_OK;
}

static void read_in_pieces(bt_span bytes, size_t piece, bt_buffer *events) {
  BT_AUTO(bt_sse_free) bt_sse stream = bt_sse_start(1 << 24);
  for (size_t at = 0; at < bytes.length; at += piece) {
    bt_span part = {bytes.bytes + at, bytes.length - at < piece ? bytes.length - at : piece};
    if (!bt_succeeded(bt_sse_feed(&stream, part, collect, events))) abort();
  }
  bt_buffer_format(events, "%s %lld", bt_buffer_string(&stream.last_id), (long long)stream.retry_ms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer whole = {0};
  BT_AUTO_BUFFER bt_buffer cut = {0};
  read_in_pieces((bt_span){(const char *)data, size}, size + 1, &whole);
  read_in_pieces((bt_span){(const char *)data, size}, 1 + size % 5, &cut);
  if (whole.length != cut.length || memcmp(whole.bytes, cut.bytes, cut.length) != 0) abort();
  return 0;
}
