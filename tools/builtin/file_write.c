/* files.write */
#include "tools/builtin/file_text.h"

#include "base/media.h"
#include "base/text.h"
#include "tools/builtin/named_file.h"
#include <sys/stat.h>

static bool holds(bt_span text, const char *part) {
  return memmem(text.bytes, text.length, part, strlen(part)) != NULL;
}

static bool reads_back_as(bt_span bytes, bt_span text) {
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  return bt_succeeded(bt_decode_text(bytes, NULL, &decoded)) && decoded.encoding &&
         bt_span_compare(decoded.text, bt_without_bom(text)) == 0;
}

/* What `read` gives of a document is only its text, so writing that back would lose all the rest. */
static bt_status check_replaceable(const bt_named_file *file, bt_span text) {
  bt_span old = bt_buffer_span(&file->bytes);
  bt_format_found format = bt_format_of(old, file->source.name, NULL);
  if (!bt_format_is_document(format)) return BT_OK;
  if (format.kind == BT_FORMAT_MAIL) {
    const char *header = "Content-Type:";
    if (!strcasestr(old.bytes, header) || strcasestr(text.bytes, header)) return BT_OK;
  }
  return bt_with_code(bt_fail(BT_TOOL, "%s is %s, which plain text would destroy: write to another path",
                              file->source.name, format.noun),
                      "not_text");
}

static bt_status encode_like_old(const bt_named_file *file, bt_span text, bt_buffer *out) {
  BT_AUTO(bt_decoded_free) bt_decoded old = {0};
  bool was_text = bt_succeeded(bt_decode_text(bt_buffer_span(&file->bytes), NULL, &old)) && old.encoding;
  if (was_text && old.lost > 0 && holds(text, BT_REPLACEMENT_CHARACTER))
    return bt_with_code(
        bt_fail(BT_TOOL,
                "%s has bytes that could not be read as %s, and writing U+FFFD over them would "
                "lose them: use `edit`, or read and write it with its real `encoding`",
                file->source.name, old.encoding->name),
        "not_text");
  if (was_text && old.encoding->kind == BT_ENCODING_UTF8)
    return bt_encode_with_mark(old.encoding, old.mark, text, out);
  if (was_text) {
    if (bt_succeeded(bt_encode_with_mark(old.encoding, old.mark, text, out)) &&
        reads_back_as(bt_buffer_span(out), text))
      return BT_OK;
    bt_buffer_truncate(out, 0);
    BT_TRY(bt_content_warn(&file->source, "was %s, in which the new text would be misread, and is now UTF-8",
                           old.encoding->name));
  }
  bt_buffer_add(out, text.bytes, text.length);
  return bt_buffer_check(out);
}

static bt_status encode_as_named(const char *label, bt_span text, bt_buffer *out) {
  const bt_encoding *encoding = bt_encoding_named(label);
  if (!encoding) return bt_fail(BT_TOOL, "\"%.40s\" is not an encoding that browsers know", label);
  if (encoding->kind == BT_ENCODING_WIDE) { /* Nothing else tells a reader the order of its bytes. */
    BT_TRY(bt_encoding_write(encoding, bt_span_of(BT_BYTE_ORDER_MARK), out));
    text = bt_without_bom(text);
  }
  return bt_encoding_write(encoding, text, out);
}

static bool has_content(const char *real) {
  struct stat about;
  return lstat(real, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0 &&
         (size_t)about.st_size <= BT_FILES_MAX_SIZE && access(real, R_OK) == 0;
}

static bt_status bytes_to_write(bt_named_file *file, const json_t *content, bt_buffer *out) {
  if (!json_is_string(content))
    return bt_as_kind(bt_within(bt_media_bytes(content, out), "content"), BT_TOOL);
  bt_span text = bt_json_span(content);
  if (has_content(file->real)) {
    BT_TRY(bt_named_file_load(file));
    BT_TRY(check_replaceable(file, text));
  }
  if (file->source.encoding) return encode_as_named(file->source.encoding, text, out);
  return encode_like_old(file, text, out);
}

bt_status bt_files_write(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  BT_AUTO(bt_named_file_close) bt_named_file file = {0};
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  out->value = json_null();
  BT_TRY(bt_named_file_find(tool, call, out, &file));
  BT_TRY(bytes_to_write(&file, json_object_get(call->args, "content"), &bytes));
  return bt_files_store(&file.use, file.real, bt_buffer_span(&bytes));
}
