#include "tools/builtin/file_text.h"

#include "base/media.h"
#include "base/text.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_access.h"
#include "tools/builtin/file_labels.h"
#include "tools/content/content.h"
#include <sys/stat.h>

/* The file that one call is about. Start from {0}. */
typedef struct {
  bt_files_call use;
  char *real;
  bt_buffer bytes;
  bt_content_source source;
} named_file;

static void close_file(named_file *file) {
  bt_files_end(&file->use);
  free(file->real);
  bt_buffer_free(&file->bytes);
}

static bt_status find_file(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out,
                           named_file *file) {
  file->source = (bt_content_source){.deadline = call->deadline, .warnings = &out->warnings};
  BT_TRY(bt_files_begin(tool, call, &file->use, out));
  BT_TRY(bt_family_text(call, "path", "", &file->source.name));
  BT_TRY(bt_family_text(call, "encoding", NULL, &file->source.encoding));
  return bt_files_locate(&file->use, file->source.name, &file->real);
}

static bt_status load_file(named_file *file) {
  BT_TRY(bt_files_load(&file->use, file->real, &file->bytes));
  return bt_labels_read_path(file->use.call, file->real); /* again, for a command that wrote it meanwhile */
}

static bool holds(bt_span text, const char *part) {
  return memmem(text.bytes, text.length, part, strlen(part)) != NULL;
}

/* ---- Reading ---- */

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
  BT_AUTO(close_file) named_file file = {0};
  json_auto_t *whole = NULL;
  BT_TRY(find_file(tool, call, out, &file));
  BT_TRY(load_file(&file));
  BT_TRY(bt_content_read_options(call->args, &file.source));
  BT_TRY(bt_content_read(bt_buffer_span(&file.bytes), &file.source, &whole));
  return select_lines(call->args, whole, &out->value);
}

/* ---- Writing ---- */

static bt_status encode(const bt_encoding *encoding, bt_span mark, bt_span text, bt_buffer *out) {
  if (mark.length > 0) {
    bt_buffer_add(out, mark.bytes, mark.length);
    text = bt_without_bom(text);
  }
  return bt_encoding_write(encoding, text, out);
}

static bool reads_back_as(bt_span bytes, bt_span text) {
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  return bt_succeeded(bt_decode_text(bytes, NULL, &decoded)) && decoded.encoding &&
         bt_span_compare(decoded.text, bt_without_bom(text)) == 0;
}

/* What `read` gives of a document is only its text, so writing that back would lose all the rest. */
static bt_status check_replaceable(const named_file *file, bt_span text) {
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

static bt_status encode_like_old(const named_file *file, bt_span text, bt_buffer *out) {
  BT_AUTO(bt_decoded_free) bt_decoded old = {0};
  bool was_text = bt_succeeded(bt_decode_text(bt_buffer_span(&file->bytes), NULL, &old)) && old.encoding;
  if (was_text && old.lost > 0 && holds(text, BT_REPLACEMENT_CHARACTER))
    return bt_with_code(
        bt_fail(BT_TOOL,
                "%s has bytes that could not be read as %s, and writing U+FFFD over them would "
                "lose them: use `edit`, or read and write it with its real `encoding`",
                file->source.name, old.encoding->name),
        "not_text");
  if (was_text && old.encoding->kind == BT_ENCODING_UTF8) return encode(old.encoding, old.mark, text, out);
  if (was_text) {
    if (bt_succeeded(encode(old.encoding, old.mark, text, out)) && reads_back_as(bt_buffer_span(out), text))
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

static bt_status bytes_to_write(named_file *file, const json_t *content, bt_buffer *out) {
  if (!json_is_string(content))
    return bt_as_kind(bt_within(bt_media_bytes(content, out), "content"), BT_TOOL);
  bt_span text = bt_json_span(content);
  if (has_content(file->real)) {
    BT_TRY(load_file(file));
    BT_TRY(check_replaceable(file, text));
  }
  if (file->source.encoding) return encode_as_named(file->source.encoding, text, out);
  return encode_like_old(file, text, out);
}

bt_status bt_files_write(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  BT_AUTO(close_file) named_file file = {0};
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  out->value = json_null();
  BT_TRY(find_file(tool, call, out, &file));
  BT_TRY(bytes_to_write(&file, json_object_get(call->args, "content"), &bytes));
  return bt_files_store(&file.use, file.real, bt_buffer_span(&bytes));
}

/* ---- Editing ---- */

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
static bt_status replace_decoded(const named_file *file, const bt_decoded *decoded, bt_buffer *out,
                                 json_int_t *count) {
  BT_AUTO_BUFFER bt_buffer unchanged = {0};
  BT_AUTO_BUFFER bt_buffer edited = {.ceiling = BT_CONTENT_MAX_TEXT};
  if (!bt_succeeded(encode(decoded->encoding, decoded->mark, decoded->text, &unchanged)) ||
      bt_span_compare(bt_buffer_span(&unchanged), bt_buffer_span(&file->bytes)) != 0)
    return bt_with_code(bt_fail(BT_TOOL, "%s has bytes that would change if it were saved again as %s",
                                file->source.name, decoded->encoding->name),
                        "not_text");
  BT_TRY(replace(decoded->text, bt_encoding_named("UTF-8"), file->use.call->args, &edited, count));
  return bt_within(encode(decoded->encoding, decoded->mark, bt_buffer_span(&edited), out),
                   "the file's encoding is kept");
}

static bt_status edit(const named_file *file, bt_buffer *out, json_int_t *count) {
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
  BT_AUTO(close_file) named_file file = {0};
  BT_AUTO_BUFFER bt_buffer edited = {.ceiling = BT_FILES_MAX_SIZE + 1};
  json_int_t count = 0;
  BT_TRY(find_file(tool, call, out, &file));
  BT_TRY(load_file(&file));
  BT_TRY(bt_as_kind(edit(&file, &edited, &count), BT_TOOL));
  BT_TRY(bt_files_store(&file.use, file.real, bt_buffer_span(&edited)));
  return bt_json_made(json_integer(count), &out->value);
}
