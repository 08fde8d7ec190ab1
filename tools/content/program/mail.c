/* Takes a mail apart with GMime, and prints
 *
 *   {"headers": "From: ...\n...", "parts": [{"name": an attachment's, "type": Content-Type, "base64"}]}
 *
 * A part that is sent as format=flowed also has "flowed": {"delsp": true or false}.
 * The bodies come first. No part is decoded from its charset here: the host reads each as it would a file. */
#include "tools/content/program/parser.h"
#include <gmime/gmime.h>
#include <jansson.h>

#define MAX_DEPTH 50 /* parts within parts */

static json_t *bodies, *attachments;

/* Takes `text`. It becomes one line, so that it cannot pass for another header. */
static char *one_line(char *text) {
  char *valid = g_utf8_make_valid(text, -1);
  g_free(text);
  return g_strstrip(g_strdelimit(valid, "\r\n\t", ' '));
}

/* Finds one of `names` as the charset of an encoded word, as in =?latin1?q?. */
static GRegex *label_pattern(const char *names) {
  g_autofree char *pattern = g_strdup_printf("(?<==\\?)(%s)(?=\\?[bq]\\?)", names);
  return parser_need(g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
}

/* Mail programs name a charset and send its Windows superset, as browsers expect. GMime would lose the
 * characters that only the superset has. */
static char *decoded_header(const char *raw) {
  static const char *const supersets[][2] = {
      {"iso-8859-1|latin1", "CP1252"},  {"iso-8859-9", "CP1254"},  {"tis-620", "CP874"},
      {"shift[_-]jis|x-sjis", "CP932"}, {"gb2312|gbk", "GB18030"}, {"euc-kr|ks_c_5601-1987", "CP949"}};
  static GRegex *labels[BT_COUNT(supersets)];
  char *text = g_mime_utils_header_unfold(raw);
  for (size_t i = 0; i < BT_COUNT(supersets) && strstr(text, "=?"); i++) {
    if (!labels[i]) labels[i] = label_pattern(supersets[i][0]);
    g_autofree char *before = text;
    text = parser_need(g_regex_replace_literal(labels[i], before, -1, 0, supersets[i][1], 0, NULL));
  }
  return g_mime_utils_header_decode_text(NULL, text);
}

/* Values are as they were written, decoded, so a malformed address loses nothing. A repeated header is given
 * each time. */
static json_t *headers_of(GMimeObject *message) {
  static const char *const shown[] = {"From", "Sender",  "Reply-To", "To",         "Cc",
                                      "Bcc",  "Subject", "Date",     "Message-ID", "In-Reply-To"};
  GMimeHeaderList *headers = g_mime_object_get_header_list(message);
  GString *text = g_string_new("");
  for (size_t wanted = 0; wanted < BT_COUNT(shown); wanted++) {
    for (int i = 0; i < g_mime_header_list_get_count(headers); i++) {
      GMimeHeader *header = g_mime_header_list_get_header_at(headers, i);
      const char *value = g_mime_header_get_raw_value(header);
      if (value && g_ascii_strcasecmp(g_mime_header_get_name(header), shown[wanted]) == 0)
        g_string_append_printf(text, "%s: %s\n", shown[wanted], one_line(decoded_header(value)));
    }
  }
  return json_string(text->str);
}

/* Names are made distinct, so that each attachment can be asked for. */
static char *attachment_name(const char *given) {
  static GHashTable *taken;
  if (!taken) taken = g_hash_table_new(g_str_hash, g_str_equal);
  size_t number = json_array_size(attachments) + 1;
  char *name = given && *given ? one_line(g_strdup(given)) : g_strdup_printf("attachment %zu", number);
  while (g_hash_table_contains(taken, name)) name = g_strdup_printf("%zu-%s", number, name);
  g_hash_table_add(taken, name);
  return name;
}

/* Many mails say US-ASCII whatever they hold, so that says nothing. */
static char *type_of(GMimeObject *part) {
  char *type = g_mime_content_type_get_mime_type(g_mime_object_get_content_type(part));
  const char *charset = g_mime_object_get_content_type_parameter(part, "charset");
  bool stated = charset && g_ascii_strcasecmp(charset, "us-ascii") != 0;
  return one_line(stated ? g_strdup_printf("%s; charset=%s", type, charset) : type);
}

/* Takes `content`. The result is borrowed. */
static json_t *add_part(const char *type, bool is_body, const char *name, GMimeStream *content) {
  GByteArray *bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(content));
  char *base64 = g_base64_encode(bytes->data, bytes->len);
  json_t *part = json_pack("{ss* ss ss}", "name", is_body ? NULL : attachment_name(name), "type", type,
                           "base64", base64);
  json_array_append_new(is_body ? bodies : attachments, parser_need(part));
  g_free(base64);
  g_object_unref(content);
  return part;
}

static bool has_type(GMimeObject *part, const char *type, const char *subtype) {
  return g_mime_content_type_is_type(g_mime_object_get_content_type(part), type, subtype);
}

static bool has_parameter(GMimeObject *part, const char *name, const char *value) {
  const char *given = g_mime_object_get_content_type_parameter(part, name);
  return given && g_ascii_strcasecmp(given, value) == 0;
}

static void note_flowing(GMimeObject *part, json_t *added) {
  if (!has_type(part, "text", "plain") || !has_parameter(part, "format", "flowed")) return;
  json_t *flowed = parser_need(json_pack("{sb}", "delsp", has_parameter(part, "delsp", "yes")));
  if (json_object_set_new(added, "flowed", flowed)) parser_need(NULL);
}

static bool is_body(GMimeObject *part) {
  return GMIME_IS_PART(part) && (has_type(part, "text", "plain") || has_type(part, "text", "html")) &&
         !g_mime_part_is_attachment(GMIME_PART(part)) && !g_mime_part_get_filename(GMIME_PART(part));
}

static GMimeStream *content_of(GMimeObject *part) {
  GMimeStream *content = g_mime_stream_mem_new();
  GMimeDataWrapper *wrapper = g_mime_part_get_content(GMIME_PART(part));
  if (wrapper) g_mime_data_wrapper_write_to_stream(wrapper, content);
  return content;
}

static bool is_blank(GMimeObject *part) {
  GMimeStream *content = content_of(part);
  GByteArray *bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(content));
  guint at = 0;
  while (at < bytes->len && g_ascii_isspace(bytes->data[at])) at++;
  bool blank = at == bytes->len;
  g_object_unref(content);
  return blank;
}

/* A mail client shows the last of the alternatives that it can. The first is often only a stub. */
static int shown_alternative(GMimeMultipart *parts) {
  for (int i = g_mime_multipart_get_count(parts) - 1; i > 0; i--) {
    GMimeObject *part = g_mime_multipart_get_part(parts, i);
    if (GMIME_IS_MULTIPART(part) || (is_body(part) && !is_blank(part))) return i;
  }
  return 0;
}

static void walk(GMimeObject *part, int depth);

static void walk_multipart(GMimeMultipart *parts, int depth) {
  int count = g_mime_multipart_get_count(parts);
  bool alternatives = has_type(GMIME_OBJECT(parts), "multipart", "alternative");
  int shown = alternatives ? shown_alternative(parts) : -1;
  const char *prologue = g_mime_multipart_get_prologue(parts);
  if (count == 0 && prologue) /* Its boundary is missing or wrong, so all of it is the prologue. */
    add_part("text/plain", true, NULL, g_mime_stream_mem_new_with_buffer(prologue, strlen(prologue)));
  for (int i = 0; i < count; i++) {
    GMimeObject *part = g_mime_multipart_get_part(parts, i);
    if (!alternatives || i == shown || !is_body(part)) walk(part, depth + 1);
  }
}

static void walk(GMimeObject *part, int depth) {
  if (depth > MAX_DEPTH) parser_fail("its parts are nested more than %d deep", MAX_DEPTH);
  if (GMIME_IS_MULTIPART(part)) {
    walk_multipart(GMIME_MULTIPART(part), depth);
  } else if (GMIME_IS_MESSAGE_PART(part)) {
    GMimeMessage *inner = g_mime_message_part_get_message(GMIME_MESSAGE_PART(part));
    GMimeStream *content = g_mime_stream_mem_new();
    if (inner) g_mime_object_write_to_stream(GMIME_OBJECT(inner), NULL, content);
    add_part("message/rfc822", false, g_mime_object_get_content_disposition_parameter(part, "filename"),
             content);
  } else if (GMIME_IS_PART(part)) {
    const char *name = g_mime_part_get_filename(GMIME_PART(part));
    note_flowing(part, add_part(type_of(part), is_body(part), name, content_of(part)));
  }
}

/* Editors put a byte-order mark or empty lines before the headers. */
static bt_span from_first_header(bt_span mail) {
  size_t skipped = strncmp(mail.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  skipped += strspn(mail.bytes + skipped, "\r\n");
  return (bt_span){mail.bytes + skipped, mail.length - skipped};
}

static void warn_if_cut(gint64 offset, GMimeParserWarning kind, const char *item, void *context) {
  (void)offset, (void)item, (void)context;
  if (kind == GMIME_WARN_TRUNCATED_MESSAGE) parser_warn("is cut short, so its last part may be incomplete");
}

int main(void) {
  /* For raw bytes in headers. */
  static const char *fallbacks[] = {"utf-8", "windows-1252", "iso-8859-1", NULL};
  bt_span input = from_first_header(parser_input());
  json_object_seed(1); /* a random seed would need a file, and the keys here are our own */
  g_mime_init();
  GMimeParserOptions *options = g_mime_parser_options_get_default();
  g_mime_parser_options_set_fallback_charsets(options, fallbacks);
  g_mime_parser_options_set_warning_callback(options, warn_if_cut, NULL);
  GMimeParser *parser =
      g_mime_parser_new_with_stream(g_mime_stream_mem_new_with_buffer(input.bytes, input.length));
  GMimeMessage *message = g_mime_parser_construct_message(parser, options);
  if (!message) parser_fail("it is not a mail, since it does not start with headers");
  bodies = parser_need(json_array());
  attachments = parser_need(json_array());
  if (g_mime_message_get_mime_part(message)) walk(g_mime_message_get_mime_part(message), 0);
  json_array_extend(bodies, attachments);
  json_t *mail =
      parser_need(json_pack("{so so}", "headers", headers_of(GMIME_OBJECT(message)), "parts", bodies));
  return json_dumpf(mail, stdout, JSON_COMPACT) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
