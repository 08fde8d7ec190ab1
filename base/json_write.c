/* Writes JSON text: floats in their shortest exact form, and always valid UTF-8. jansson's own writer is not
 * used: it gives 17 digits, and cannot escape just the unseen characters. */
#include "base/json.h"
#include "base/json_plain.h"
#include "base/text.h"
#include <math.h>

static void write_value(bt_buffer *out, const json_t *value, unsigned flags, int depth);

static void write_escape(bt_buffer *out, uint32_t code_point) {
  static const char meant[] = "\"\\\n\r\t", written[] = "\"\\nrt";
  const char *found = code_point && code_point < 0x80 ? strchr(meant, (int)code_point) : NULL;
  if (found)
    bt_buffer_add(out, (char[]){'\\', written[found - meant]}, 2);
  else if (code_point < 0x10000)
    bt_buffer_format(out, "\\u%04x", code_point);
  else
    bt_buffer_format(out, "\\u%04x\\u%04x", 0xD7C0 + (code_point >> 10), 0xDC00 + (code_point & 0x3FF));
}

/* Its first `at` bytes are known to be plain. */
static void write_escaped_string(bt_buffer *out, bt_span text, size_t at, unsigned flags) {
  bt_buffer_char(out, '"');
  size_t plain_from = 0;
  while (at < text.length) {
    at = (size_t)(bt_json_skip_plain(text.bytes + at, text.bytes + text.length) - text.bytes);
    if (at == text.length) break;
    uint32_t code_point = 0;
    size_t step = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (!step || code_point < 0x80 || ((flags & BT_JSON_ESCAPED) && bt_is_unseen(code_point))) {
      bt_buffer_add(out, text.bytes + plain_from, at - plain_from);
      write_escape(out, step ? code_point : 0xFFFD);
      plain_from = at + (step ? step : 1);
    }
    at += step ? step : 1;
  }
  bt_buffer_add(out, text.bytes + plain_from, text.length - plain_from);
  bt_buffer_char(out, '"');
}

/* Most strings need no escape, and are written in one step. */
static void write_string(bt_buffer *out, bt_span text, unsigned flags) {
  size_t plain = (size_t)(bt_json_skip_plain(text.bytes, text.bytes + text.length) - text.bytes);
  if (plain < text.length) {
    write_escaped_string(out, text, plain, flags);
    return;
  }
  char *quoted = bt_buffer_extend(out, text.length + 2);
  if (!quoted) return;
  quoted[0] = quoted[text.length + 1] = '"';
  memcpy(quoted + 1, text.bytes, text.length);
}

static void new_line(bt_buffer *out, unsigned flags, int depth) {
  if (flags & BT_JSON_PRETTY) bt_buffer_format(out, "\n%*s", depth * 2, "");
}

static void write_field(bt_buffer *out, bt_span key, const json_t *value, bool first, unsigned flags,
                        int depth) {
  if (!first) bt_buffer_char(out, ',');
  new_line(out, flags, depth + 1);
  write_string(out, key, flags);
  bt_buffer_char(out, ':');
  if (flags & BT_JSON_PRETTY) bt_buffer_char(out, ' ');
  write_value(out, value, flags, depth + 1);
}

/* printf takes several times as long. */
static void write_integer(bt_buffer *out, long long number) {
  char digits[24], *end = digits + sizeof digits, *first = end;
  unsigned long long rest = number < 0 ? -(unsigned long long)number : (unsigned long long)number;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (number < 0) *--first = '-';
  bt_buffer_add(out, first, (size_t)(end - first));
}

static void write_real(bt_buffer *out, double number, unsigned flags) {
  if ((flags & BT_JSON_WHOLE) && number == floor(number) && fabs(number) < 0x1p63)
    write_integer(out, (long long)number);
  else
    bt_number_write(out, number);
}

static int compare_keys(const void *left, const void *right) {
  return bt_span_compare(*(bt_span *)left, *(bt_span *)right);
}

static void write_fields(bt_buffer *out, const json_t *object, unsigned flags, int depth) {
  for (bt_walk field = {.object = object}; bt_walk_next(&field);)
    write_field(out, field.key, field.value, field.index == 0, flags, depth);
}

static void write_sorted_fields(bt_buffer *out, const json_t *object, unsigned flags, int depth) {
  size_t count = json_object_size(object);
  BT_AUTO_FREE bt_span *keys = calloc(count + 1, sizeof *keys);
  if (!keys) {
    out->state = BT_BUFFER_NO_MEMORY;
    return;
  }
  for (bt_walk field = {.object = object}; bt_walk_next(&field);) keys[field.index] = field.key;
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 0; i < count; i++)
    write_field(out, keys[i], json_object_getn(object, keys[i].bytes, keys[i].length), i == 0, flags, depth);
}

static void write_value(bt_buffer *out, const json_t *value, unsigned flags, int depth) {
  if (depth > BT_JSON_MAX_DEPTH + BT_JSON_ENVELOPE_DEPTH) out->state = BT_BUFFER_FULL;
  if (out->state != BT_BUFFER_SOUND) return;
  switch (value ? json_typeof(value) : JSON_NULL) {
  case JSON_NULL: bt_buffer_text(out, "null"); break;
  case JSON_TRUE: bt_buffer_text(out, "true"); break;
  case JSON_FALSE: bt_buffer_text(out, "false"); break;
  case JSON_INTEGER: write_integer(out, json_integer_value(value)); break;
  case JSON_REAL: write_real(out, json_real_value(value), flags); break;
  case JSON_STRING: write_string(out, bt_json_span(value), flags); break;
  case JSON_ARRAY:
    bt_buffer_char(out, '[');
    for (bt_walk each = {.list = value}; bt_walk_next(&each);) {
      if (each.index) bt_buffer_char(out, ',');
      new_line(out, flags, depth + 1);
      write_value(out, each.value, flags, depth + 1);
    }
    if (json_array_size(value)) new_line(out, flags, depth);
    bt_buffer_char(out, ']');
    break;
  case JSON_OBJECT:
    bt_buffer_char(out, '{');
    if (flags & BT_JSON_SORTED)
      write_sorted_fields(out, value, flags, depth);
    else
      write_fields(out, value, flags, depth);
    if (json_object_size(value)) new_line(out, flags, depth);
    bt_buffer_char(out, '}');
    break;
  }
}

void bt_json_write(bt_buffer *out, const json_t *value, unsigned flags) { write_value(out, value, flags, 0); }

bt_status bt_json_text(const json_t *value, unsigned flags, char **out) {
  bt_buffer text = {0};
  bt_json_write(&text, value, flags);
  return bt_buffer_take(&text, out);
}

json_t *bt_json_written(const json_t *value) {
  BT_AUTO_FREE char *text = NULL;
  return bt_succeeded(bt_json_text(value, 0, &text)) ? json_string(text) : NULL;
}
