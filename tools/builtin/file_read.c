/* files.read */
#include "tools/builtin/file_text.h"

#include "tools/builtin/named_file.h"

static const char *after_lines(const char *at, const char *end, json_int_t count) {
  for (; count > 0 && at < end; count--) {
    const char *feed = memchr(at, '\n', (size_t)(end - at));
    at = feed ? feed + 1 : end;
  }
  return at;
}

/* Lines past the end are not an error, so that a plan can read until it gets nothing. */
static bt_status select_lines(const json_t *args, const json_t *whole, json_t **out) {
  const json_t *from = json_object_get(args, "from_line"), *to = json_object_get(args, "to_line");
  if (!from && !to) return bt_json_made(bt_json_share(whole), out);
  if (!json_is_string(whole)) return bt_fail(BT_TOOL, "the file is not text, so it has no lines");
  json_int_t first = from ? json_integer_value(from) : 1, last = to ? json_integer_value(to) : INT64_MAX;
  if (first < 1 || last < first)
    return bt_fail(BT_TOOL, "lines count from 1, and `to_line` must not be before `from_line`");
  bt_span text = bt_json_span(whole);
  const char *end = text.bytes + text.length, *start = after_lines(text.bytes, end, first - 1);
  return bt_json_made(
      json_stringn_nocheck(start, (size_t)(after_lines(start, end, last - first + 1) - start)), out);
}

bt_status bt_files_read(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  BT_AUTO(bt_named_file_close) bt_named_file file = {0};
  json_auto_t *whole = NULL;
  BT_TRY(bt_named_file_find(tool, call, out, &file));
  BT_TRY(bt_named_file_load(&file));
  BT_TRY(bt_content_read_options(call->args, &file.source));
  BT_TRY(bt_content_read(bt_buffer_span(&file.bytes), &file.source, &whole));
  return select_lines(call->args, whole, &out->value);
}
