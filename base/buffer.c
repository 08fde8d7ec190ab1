#include "base/buffer.h"
#include <stdio.h>

bool bt_buffer_grow(bt_buffer *buffer, size_t extra) {
  if (buffer->state != BT_BUFFER_SOUND) return false;
  size_t ceiling = bt_buffer_ceiling(buffer);
  if (buffer->length > ceiling || extra > ceiling - buffer->length) {
    buffer->state = BT_BUFFER_FULL;
    return false;
  }
  size_t needed = buffer->length + extra + 1;
  if (needed <= buffer->capacity) return true;
  size_t capacity = buffer->capacity ? buffer->capacity * 2 : 128;
  if (capacity > ceiling) capacity = ceiling;
  if (capacity < needed) capacity = needed;
  char *bytes = realloc(buffer->bytes, capacity);
  if (!bytes) {
    buffer->state = BT_BUFFER_NO_MEMORY;
    return false;
  }
  buffer->bytes = bytes;
  buffer->capacity = capacity;
  return true;
}

void bt_buffer_add(bt_buffer *buffer, const void *bytes, size_t length) {
  char *added = bt_buffer_extend(buffer, length);
  if (added && length) memcpy(added, bytes, length);
}

void bt_buffer_text(bt_buffer *buffer, const char *text) { bt_buffer_add(buffer, text, strlen(text)); }

void bt_buffer_formatv(bt_buffer *buffer, const char *format, va_list arguments) {
  char small[256];
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(small, sizeof small, format, arguments);
  if (length < 0)
    buffer->state = BT_BUFFER_FULL;
  else if ((size_t)length < sizeof small)
    bt_buffer_add(buffer, small, (size_t)length);
  else if (bt_buffer_grow(buffer, (size_t)length))
    buffer->length += (size_t)vsnprintf(buffer->bytes + buffer->length, (size_t)length + 1, format, again);
  va_end(again);
}

void bt_buffer_format(bt_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(buffer, format, arguments);
  va_end(arguments);
}

void bt_buffer_truncate(bt_buffer *buffer, size_t length) {
  if (length >= buffer->length) return;
  buffer->length = length;
  buffer->bytes[length] = '\0';
}

void bt_buffer_drop_front(bt_buffer *buffer, size_t count) {
  if (count > buffer->length) count = buffer->length;
  if (count == 0) return;
  memmove(buffer->bytes, buffer->bytes + count, buffer->length - count);
  bt_buffer_truncate(buffer, buffer->length - count);
}

bt_status bt_buffer_check(const bt_buffer *buffer) {
  if (buffer->state == BT_BUFFER_NO_MEMORY) return bt_out_of_memory();
  if (buffer->state == BT_BUFFER_FULL)
    return bt_fail(BT_LIMIT, "longer than the limit of %zu bytes", bt_buffer_ceiling(buffer));
  return BT_OK;
}

bt_status bt_buffer_take(bt_buffer *buffer, char **out) {
  bt_buffer_add(buffer, "", 0);
  bt_status status = bt_buffer_check(buffer);
  *out = bt_failed(status) ? NULL : bt_steal(&buffer->bytes);
  bt_buffer_free(buffer);
  return status;
}

void bt_buffer_free(bt_buffer *buffer) {
  free(buffer->bytes);
  *buffer = (bt_buffer){.ceiling = buffer->ceiling};
}

bt_status bt_format(char **out, const char *format, ...) {
  bt_buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&text, format, arguments);
  va_end(arguments);
  return bt_buffer_take(&text, out);
}
