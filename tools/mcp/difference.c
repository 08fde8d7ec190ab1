/* Shows how a tool's definition has changed.
 *
 * A library's diff of lines is not used: it would not say which key a changed line lies under, and a person
 * needs the whole of both values. */
#include "tools/mcp/lock.h"

#include "base/text.h"

static void write_side(bt_buffer *out, char mark, const bt_buffer *path, const json_t *value) {
  if (!value) return;
  bt_buffer_format(out, "    %c %s: ", mark, bt_buffer_string(path));
  bt_json_write(out, value, BT_JSON_ESCAPED);
  bt_buffer_char(out, '\n');
}

static void compare(bt_buffer *out, bt_buffer *path, const json_t *before, const json_t *after);

static void compare_key(bt_buffer *out, bt_buffer *path, const char *key, const json_t *before,
                        const json_t *after) {
  size_t length = path->length;
  if (length > 0) bt_buffer_char(path, '.');
  bt_escape(path, bt_span_of(key), false);
  compare(out, path, json_object_get(before, key), json_object_get(after, key));
  bt_buffer_truncate(path, length);
}

static void compare(bt_buffer *out, bt_buffer *path, const json_t *before, const json_t *after) {
  if (json_is_object(before) && json_is_object(after)) {
    for (bt_walk field = {.object = before}; bt_walk_next(&field);)
      compare_key(out, path, field.key.bytes, before, after);
    for (bt_walk field = {.object = after}; bt_walk_next(&field);)
      if (!json_object_get(before, field.key.bytes)) compare_key(out, path, field.key.bytes, before, after);
  } else if (!json_equal(before, after)) {
    write_side(out, '-', path, before);
    write_side(out, '+', path, after);
  }
}

void bt_mcp_write_difference(bt_buffer *out, const json_t *before, const json_t *after) {
  BT_AUTO_BUFFER bt_buffer path = {0};
  compare(out, &path, before, after);
}
