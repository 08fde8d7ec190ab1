#include "tools/content/content.h"

#include "base/media.h"
#include "base/text.h"
#include "tools/content/mail.h"
#include "tools/content/old_word.h"
#include "tools/content/parsers.h"
#include "tools/content/pdf.h"
#include <strings.h>

static const char *name_of(const bt_content_source *source) {
  return source->name ? source->name : "the data";
}

bt_status bt_content_add_warning(json_t **warnings, bt_span text) {
  if (json_array_size(*warnings) >= BT_CONTENT_MAX_WARNINGS) return BT_OK;
  if (json_array_size(*warnings) == BT_CONTENT_MAX_WARNINGS - 1)
    text = bt_span_of("more warnings are left out");
  if (!*warnings) BT_TRY(bt_json_made(json_array(), warnings));
  return bt_json_append(*warnings, bt_json_string(text));
}

bt_status bt_content_warn(const bt_content_source *source, const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!source->warnings) return BT_OK;
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_format(&text, "%.200s ", name_of(source));
  bt_buffer_formatv(&text, format, arguments);
  va_end(arguments);
  BT_TRY(bt_buffer_check(&text));
  return bt_content_add_warning(source->warnings, bt_buffer_span(&text));
}

bt_status bt_content_read_options(const json_t *args, bt_content_source *source) {
  bt_span as = bt_json_span_at(args, "as");
  if (bt_span_is(as, "source")) source->as = BT_CONTENT_AS_SOURCE;
  if (bt_span_is(as, "page")) source->as = BT_CONTENT_AS_PAGE;
  if (bt_span_is(as, "media")) source->as = BT_CONTENT_AS_MEDIA;
  source->part = bt_json_get_text(args, "part");
  source->encoding = bt_json_get_text(args, "encoding");
  bool bad_part = json_object_get(args, "part") && !source->part;
  bool bad_encoding = json_object_get(args, "encoding") && !source->encoding;
  if (bad_part || bad_encoding) return bt_fail(BT_TOOL, "`part` and `encoding` must not hold a zero byte");
  return BT_OK;
}

/* These look like ASCII, so a guess would garble them. Browsers refuse them too. */
static bool is_refused_label(bt_span label) {
  static const char *const starts[] = {"utf-7",       "unicode-1-1-utf-7", "hz-gb",
                                       "iso-2022-kr", "csiso2022kr",       "iso-2022-cn"};
  for (size_t i = 0; i < BT_COUNT(starts); i++)
    if (label.length >= strlen(starts[i]) && strncasecmp(label.bytes, starts[i], strlen(starts[i])) == 0)
      return true;
  return false;
}

static bt_status find_declared(const bt_content_source *source, const bt_encoding **out) {
  bt_span label = bt_encoding_label_in(bt_span_of(source->media_type ? source->media_type : ""), "charset");
  if (source->encoding) label = bt_span_of(source->encoding);
  *out = bt_encoding_find(label);
  if (*out || (label.length == 0 && !source->encoding)) return BT_OK;
  int shown = label.length < 40 ? (int)label.length : 40;
  if (source->encoding || is_refused_label(label))
    return bt_fail(BT_TOOL, "\"%.*s\" is not an encoding that browsers know", shown, label.bytes);
  return bt_content_warn(source, "names an unknown encoding, \"%.*s\"", shown, label.bytes);
}

bt_status bt_content_decode(bt_span bytes, const bt_content_source *source, bt_decoded *out) {
  const bt_encoding *declared;
  bt_status status = find_declared(source, &declared);
  if (!bt_failed(status)) status = bt_decode_text(bytes, declared, out);
  BT_TRY(bt_as_kind(bt_within(status, "%s", name_of(source)), BT_TOOL));
  if (!out->encoding) return bt_with_code(bt_fail(BT_TOOL, "%s is not text", name_of(source)), "not_text");
  if (out->guessed)
    BT_TRY(bt_content_warn(source, "does not state its encoding, and was read as %s", out->encoding->name));
  if (out->lost == 0) return BT_OK;
  return bt_content_warn(source, "is not valid %s in %zu place%s, where U+FFFD stands instead",
                         out->encoding->name, out->lost, out->lost == 1 ? "" : "s");
}

static bt_status parse(bt_document_parser parser, bt_span bytes, const bt_content_source *source,
                       json_t **out) {
  BT_AUTO(bt_capture_free) bt_capture parsed = {0};
  BT_TRY(bt_within(bt_parser_run(parser, bytes, source->part, source->deadline, &parsed), "%s",
                   name_of(source)));
  BT_TRY(bt_parser_pass_on_warning(&parsed, source));
  return bt_json_made(bt_json_string(bt_buffer_span(&parsed.output)), out);
}

static bt_status read_text(bt_span bytes, const bt_content_source *source, bool is_page, json_t **out) {
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  BT_TRY(bt_content_decode(bytes, source, &decoded));
  if (is_page) return parse(BT_PARSER_HTML, decoded.text, source, out);
  return bt_json_made(json_stringn_nocheck(decoded.text.bytes, decoded.text.length), out);
}

/* A type under which no text is sent, so that the bytes need no guessing at. */
static bool is_binary_type(const char *type) {
  static const char *const starts[] = {"image/", "audio/", "video/", "font/", "application/pdf"};
  for (size_t i = 0; type && i < BT_COUNT(starts); i++)
    if (strncasecmp(type, starts[i], strlen(starts[i])) == 0) return !strcasestr(type, "+xml");
  return false;
}

static bt_status warn_if_unparsed(bt_span bytes, const bt_content_source *source) {
  const char *noun = bt_format_unparsed(bytes, source->name);
  if (!noun) return BT_OK;
  return bt_content_warn(source, "is %s, so this is its source, not what a reader would see", noun);
}

static bt_status read_as_media(bt_span bytes, bt_format_found format, const bt_content_source *source,
                               json_t **out) {
  BT_AUTO_FREE char *type = NULL;
  bool vague = format.kind == BT_FORMAT_PLAIN || format.kind == BT_FORMAT_ZIP;
  const char *stated = vague && source->media_type ? source->media_type : format.media_type;
  BT_TRY(bt_format(&type, "%.*s", (int)strcspn(stated, "; "), stated));
  return bt_media_new(type, bytes, out);
}

static bt_status refuse(const bt_content_source *source, const char *what) {
  return bt_with_code(bt_fail(BT_TOOL, "%s is %.100s, not text", name_of(source), what), "not_text");
}

bt_status bt_content_read(bt_span bytes, const bt_content_source *source, json_t **out) {
  bt_format_found format = bt_format_of(bytes, source->name, source->media_type);
  bool has_parts =
      format.kind == BT_FORMAT_MAIL || format.kind == BT_FORMAT_ZIP || format.kind == BT_FORMAT_OLD_EXCEL;
  if (source->part && !has_parts)
    return bt_fail(BT_TOOL, "%s has no parts: only a mail's attachments and a workbook's sheets are",
                   name_of(source));
  if (source->part && format.kind == BT_FORMAT_MAIL) return bt_mail_read(bytes, source, out);
  if (source->as == BT_CONTENT_AS_MEDIA) return read_as_media(bytes, format, source, out);
  bool as_page = source->as == BT_CONTENT_AS_PAGE, as_source = source->as == BT_CONTENT_AS_SOURCE;
  switch (format.kind) {
  case BT_FORMAT_PLAIN:
    if (is_binary_type(source->media_type)) return refuse(source, source->media_type);
    if (!as_source) BT_TRY(warn_if_unparsed(bytes, source));
    return read_text(bytes, source, as_page, out);
  case BT_FORMAT_HTML: return read_text(bytes, source, !as_source, out);
  case BT_FORMAT_MAIL:
    return as_source ? read_text(bytes, source, false, out) : bt_mail_read(bytes, source, out);
  case BT_FORMAT_PDF: return bt_within(bt_pdf_read(bytes, source, out), "%s", name_of(source));
  case BT_FORMAT_ZIP: return parse(BT_PARSER_OFFICE, bytes, source, out);
  case BT_FORMAT_OLD_WORD: return bt_within(bt_old_word_read(bytes, source, out), "%s", name_of(source));
  case BT_FORMAT_OLD_EXCEL: return parse(BT_PARSER_OLD_EXCEL, bytes, source, out);
  case BT_FORMAT_IMAGE: return bt_media_new(format.media_type, bytes, out);
  default: return refuse(source, format.noun);
  }
}
