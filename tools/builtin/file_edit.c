/* files.edit */
#include "tools/builtin/file_text.h"

#include "tools/builtin/named_file.h"

static bool has_only_crlf(bt_span text) {
  const char *end = text.bytes + text.length, *feed = memchr(text.bytes, '\n', text.length);
  if (!feed) return false;
  for (; feed; feed = memchr(feed + 1, '\n', (size_t)(end - feed - 1)))
    if (feed == text.bytes || feed[-1] != '\r') return false;
  return true;
}

/* Appends an argument as the file would spell it: in its encoding, and with its line endings. */
static bt_status spell(const json_t *argument, const bt_encoding *encoding, bool crlf, bt_buffer *out) {
  BT_AUTO_BUFFER bt_buffer ended = {0};
  bt_span text = bt_json_span(argument);
  for (size_t at = 0; at < text.length; at++) {
    if (crlf && text.bytes[at] == '\n' && (at == 0 || text.bytes[at - 1] != '\r'))
      bt_buffer_char(&ended, '\r');
    bt_buffer_char(&ended, text.bytes[at]);
  }
  BT_TRY(bt_buffer_check(&ended));
  return bt_encoding_write(encoding, bt_buffer_span(&ended), out);
}

static bt_status no_match(void) {
  return bt_with_code(bt_fail(BT_TOOL, "`old` is not in the file"), "no_match");
}

/* `content` is in `encoding`, where no character's bytes can be found inside another's. */
static bt_status replace(bt_span content, const bt_encoding *encoding, const json_t *args, bt_buffer *out,
                         json_int_t *count) {
  BT_AUTO_BUFFER bt_buffer old = {0};
  BT_AUTO_BUFFER bt_buffer new = {0};
  bool crlf = has_only_crlf(content);
  if (!bt_succeeded(spell(json_object_get(args, "old"), encoding, crlf, &old))) return no_match();
  BT_TRY(bt_within(spell(json_object_get(args, "new"), encoding, crlf, &new), "the file's encoding is kept"));
  if (old.length == 0) return bt_fail(BT_TOOL, "`old` is empty");

  const char *rest = content.bytes, *end = content.bytes + content.length, *found;
  for (; (found = memmem(rest, (size_t)(end - rest), old.bytes, old.length)); rest = found + old.length) {
    bt_buffer_add(out, rest, (size_t)(found - rest));
    bt_buffer_add(out, bt_buffer_string(&new), new.length);
    ++*count;
  }
  bt_buffer_add(out, rest, (size_t)(end - rest));
  if (*count == 0) return no_match();
  if (*count > 1 && !bt_json_get_flag(args, "all"))
    return bt_with_code(
        bt_fail(BT_TOOL, "`old` is in the file %lld times: give more of its context, or all = true", *count),
        "many_matches");
  return bt_as_kind(bt_buffer_check(out), BT_TOOL);
}

/* For the encodings in which one character's bytes can turn up inside another's. */
static bt_status replace_decoded(const bt_named_file *file, const bt_decoded *decoded, bt_buffer *out,
                                 json_int_t *count) {
  BT_AUTO_BUFFER bt_buffer unchanged = {0};
  BT_AUTO_BUFFER bt_buffer edited = {.ceiling = BT_CONTENT_MAX_TEXT};
  if (!bt_succeeded(bt_encode_with_mark(decoded->encoding, decoded->mark, decoded->text, &unchanged)) ||
      bt_span_compare(bt_buffer_span(&unchanged), bt_buffer_span(&file->bytes)) != 0)
    return bt_with_code(bt_fail(BT_TOOL, "%s has bytes that would change if it were saved again as %s",
                                file->source.name, decoded->encoding->name),
                        "not_text");
  BT_TRY(replace(decoded->text, bt_encoding_named("UTF-8"), file->use.call->args, &edited, count));
  return bt_within(bt_encode_with_mark(decoded->encoding, decoded->mark, bt_buffer_span(&edited), out),
                   "the file's encoding is kept");
}

static bt_status edit(const bt_named_file *file, bt_buffer *out, json_int_t *count) {
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  bt_span bytes = bt_buffer_span(&file->bytes);
  bt_format_found format = bt_format_of(bytes, file->source.name, NULL);
  if (format.kind != BT_FORMAT_PLAIN && format.kind != BT_FORMAT_MAIL)
    return bt_with_code(bt_fail(BT_TOOL, "%s is %s, not text", file->source.name, format.noun), "not_text");
  BT_TRY(bt_content_decode(bytes, &file->source, &decoded));
  if (decoded.encoding->kind == BT_ENCODING_UTF8 || decoded.encoding->kind == BT_ENCODING_SINGLE_BYTE)
    return replace(bytes, decoded.encoding, file->use.call->args, out, count);
  return replace_decoded(file, &decoded, out, count);
}

bt_status bt_files_edit(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  BT_AUTO(bt_named_file_close) bt_named_file file = {0};
  BT_AUTO_BUFFER bt_buffer edited = {.ceiling = BT_FILES_MAX_SIZE + 1};
  json_int_t count = 0;
  BT_TRY(bt_named_file_find(tool, call, out, &file));
  BT_TRY(bt_named_file_load(&file));
  BT_TRY(bt_as_kind(edit(&file, &edited, &count), BT_TOOL));
  BT_TRY(bt_files_store(&file.use, file.real, bt_buffer_span(&edited)));
  return bt_json_made(json_integer(count), &out->value);
}
