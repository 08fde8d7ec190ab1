#include "sandbox/isolation/fields.h"

void bt_fields_add(bt_buffer *message, bt_span field) {
  uint32_t length = (uint32_t)field.length;
  bt_buffer_add(message, &length, sizeof length);
  bt_buffer_add(message, field.bytes, field.length);
  bt_buffer_char(message, 0);
}

void bt_fields_add_text(bt_buffer *message, const char *text) { bt_fields_add(message, bt_span_of(text)); }

void bt_fields_add_number(bt_buffer *message, uint64_t number) {
  bt_fields_add(message, (bt_span){(const char *)&number, sizeof number});
}

void bt_fields_add_list(bt_buffer *message, const char *const *texts) {
  size_t count = 0;
  while (texts && texts[count]) count++;
  bt_fields_add_number(message, count);
  for (size_t i = 0; i < count; i++) bt_fields_add_text(message, texts[i]);
}

bt_span bt_fields_next(bt_fields *message) {
  uint32_t length = 0;
  bt_span rest = message->rest;
  if (rest.length > sizeof length) memcpy(&length, rest.bytes, sizeof length);
  size_t size = sizeof length + (size_t)length + 1;
  message->broken |= size > rest.length || rest.bytes[size - 1] != 0;
  if (message->broken) return bt_span_of("");
  message->rest = (bt_span){rest.bytes + size, rest.length - size};
  return (bt_span){rest.bytes + sizeof length, length};
}

void bt_fields_copy(bt_fields *message, void *out, size_t size) {
  bt_span field = bt_fields_next(message);
  message->broken |= field.length != size;
  memset(out, 0, size);
  if (!message->broken) memcpy(out, field.bytes, size);
}

uint64_t bt_fields_number(bt_fields *message) {
  uint64_t number;
  bt_fields_copy(message, &number, sizeof number);
  return number;
}

char **bt_fields_list(bt_fields *message) {
  uint64_t count = bt_fields_number(message);
  BT_AUTO_FREE char **texts = count <= message->rest.length ? calloc(count + 1, sizeof *texts) : NULL;
  message->broken |= !texts;
  for (size_t i = 0; i < count && !message->broken; i++) texts[i] = (char *)bt_fields_next(message).bytes;
  return message->broken ? NULL : bt_steal(&texts);
}
