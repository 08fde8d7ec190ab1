#include "runtime/journal/sqlite_packing.h"

#include "base/dynlib.h"
#include <zstd.h>
#include <zstd_errors.h>

/* clang-format off */
#define ZSTD_SYMBOLS(X)                                                                                      \
  X(ZSTD_compress) X(ZSTD_decompress) X(ZSTD_getFrameContentSize) X(ZSTD_isError) X(ZSTD_getErrorCode)
/* clang-format on */
BT_DYNLIB(zstd, "libzstd.so.1", ZSTD_SYMBOLS)

#define LEVEL 1
#define FRAME_START "\x28\xb5\x2f\xfd" /* which is not UTF-8 */

char *bt_pack(bt_span text, size_t *length) {
  if (text.length < BT_PACKED_FROM_BYTES || text.length > BT_PACKED_MAX_BYTES) return NULL;
  BT_AUTO_FREE char *frame = bt_succeeded(zstd_load()) ? malloc(text.length) : NULL;
  if (!frame) return NULL;
  *length = zstd.ZSTD_compress(frame, text.length, text.bytes, text.length, LEVEL);
  return zstd.ZSTD_isError(*length) ? NULL : bt_steal(&frame);
}

static bool starts_as_frame(bt_span stored) {
  return stored.length >= strlen(FRAME_START) && !memcmp(stored.bytes, FRAME_START, strlen(FRAME_START));
}

/* The library's codes for "unknown" and "damaged" are past the limit too. */
static bool read_length(bt_span frame, size_t *out) {
  unsigned long long length = zstd.ZSTD_getFrameContentSize(frame.bytes, frame.length);
  *out = (size_t)length;
  return length <= BT_PACKED_MAX_BYTES;
}

size_t bt_unpacked_length(bt_span stored) {
  size_t length;
  bool is_known = starts_as_frame(stored) && bt_succeeded(zstd_load()) && read_length(stored, &length);
  return is_known ? length : stored.length;
}

bt_status bt_unpack(bt_span stored, char **out, size_t *length) {
  *out = NULL;
  if (!starts_as_frame(stored)) return BT_OK;
  BT_TRY(bt_as_kind(bt_within(zstd_load(), "cannot read a compressed record of the journal"), BT_STATE));
  if (!read_length(stored, length)) return BT_OK;
  BT_AUTO_FREE char *text = malloc(*length + 1);
  if (!text) return bt_out_of_memory();
  size_t made = zstd.ZSTD_decompress(text, *length, stored.bytes, stored.length);
  if (zstd.ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation) return bt_out_of_memory();
  if (made != *length) return BT_OK;
  text[made] = '\0';
  *out = bt_steal(&text);
  return BT_OK;
}
