/* Writes JSON text: floats in their shortest exact form, and always valid UTF-8. jansson's own writer is not
 * used: it gives 17 digits, and cannot escape just the unseen characters. */
#include "base/json.h"
#include "base/json_plain.h"
#include "base/text.h"
#include <math.h>

#define REMEMBERED_OBJECTS 32

/* Where in the buffer an object's text stands. */
typedef struct {
  const json_t *object;
  int depth;
  size_t start, length;
} written_object;

typedef struct {
  bt_buffer *out;
  unsigned flags;
  /* A report has the same few labels in every call. Their text is copied, which is quicker than walking them.
   */
  written_object recent[REMEMBERED_OBJECTS];
} writer;

static void write_value(writer *to, const json_t *value, int depth);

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

static void new_line(const writer *to, int depth) {
  if (to->flags & BT_JSON_PRETTY) bt_buffer_format(to->out, "\n%*s", depth * 2, "");
}

static void write_field(writer *to, bt_span key, const json_t *value, bool first, int depth) {
  if (!first) bt_buffer_char(to->out, ',');
  new_line(to, depth + 1);
  write_string(to->out, key, to->flags);
  bt_buffer_char(to->out, ':');
  if (to->flags & BT_JSON_PRETTY) bt_buffer_char(to->out, ' ');
  write_value(to, value, depth + 1);
}

static void write_integer(bt_buffer *out, int64_t number) {
  bt_digits room;
  bt_span digits = bt_decimal(&room, number);
  bt_buffer_add(out, digits.bytes, digits.length);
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

static void write_fields(writer *to, const json_t *object, int depth) {
  for (bt_walk field = {.object = object}; bt_walk_next(&field);)
    write_field(to, field.key, field.value, field.index == 0, depth);
}

static void write_sorted_fields(writer *to, const json_t *object, int depth) {
  size_t count = json_object_size(object);
  BT_AUTO_FREE bt_span *keys = calloc(count + 1, sizeof *keys);
  if (!keys) {
    to->out->state = BT_BUFFER_NO_MEMORY;
    return;
  }
  for (bt_walk field = {.object = object}; bt_walk_next(&field);) keys[field.index] = field.key;
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 0; i < count; i++)
    write_field(to, keys[i], json_object_getn(object, keys[i].bytes, keys[i].length), i == 0, depth);
}

static void write_object(writer *to, const json_t *object, int depth) {
  bt_buffer *out = to->out;
  written_object *earlier = &to->recent[(uintptr_t)object / sizeof(max_align_t) % REMEMBERED_OBJECTS];
  if (earlier->object == object && earlier->depth == depth) {
    char *again = bt_buffer_extend(out, earlier->length);
    if (again) memcpy(again, out->bytes + earlier->start, earlier->length);
    return;
  }
  size_t start = out->length;
  bt_buffer_char(out, '{');
  if (to->flags & BT_JSON_SORTED)
    write_sorted_fields(to, object, depth);
  else
    write_fields(to, object, depth);
  if (json_object_size(object)) new_line(to, depth);
  bt_buffer_char(out, '}');
  *earlier = (written_object){object, depth, start, out->length - start};
}

static void write_list(writer *to, const json_t *list, int depth) {
  bt_buffer_char(to->out, '[');
  for (bt_walk each = {.list = list}; bt_walk_next(&each);) {
    if (each.index) bt_buffer_char(to->out, ',');
    new_line(to, depth + 1);
    write_value(to, each.value, depth + 1);
  }
  if (json_array_size(list)) new_line(to, depth);
  bt_buffer_char(to->out, ']');
}

static void write_value(writer *to, const json_t *value, int depth) {
  bt_buffer *out = to->out;
  if (depth > BT_JSON_MAX_DEPTH + BT_JSON_ENVELOPE_DEPTH) out->state = BT_BUFFER_FULL;
  if (out->state != BT_BUFFER_SOUND) return;
  switch (value ? json_typeof(value) : JSON_NULL) {
  case JSON_NULL: bt_buffer_text(out, "null"); break;
  case JSON_TRUE: bt_buffer_text(out, "true"); break;
  case JSON_FALSE: bt_buffer_text(out, "false"); break;
  case JSON_INTEGER: write_integer(out, json_integer_value(value)); break;
  case JSON_REAL: write_real(out, json_real_value(value), to->flags); break;
  case JSON_STRING: write_string(out, bt_json_span(value), to->flags); break;
  case JSON_ARRAY: write_list(to, value, depth); break;
  case JSON_OBJECT: write_object(to, value, depth); break;
  }
}

void bt_json_write(bt_buffer *out, const json_t *value, unsigned flags) {
  write_value(&(writer){.out = out, .flags = flags}, value, 0);
}

bt_status bt_json_text(const json_t *value, unsigned flags, char **out) {
  bt_buffer text = {0};
  bt_json_write(&text, value, flags);
  return bt_buffer_take(&text, out);
}

json_t *bt_json_written(const json_t *value) {
  BT_AUTO_FREE char *text = NULL;
  return bt_succeeded(bt_json_text(value, 0, &text)) ? json_string(text) : NULL;
}
