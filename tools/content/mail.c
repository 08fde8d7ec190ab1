#include "tools/content/mail.h"

#include "base/media.h"
#include "tools/content/flowed.h"
#include "tools/content/parsers.h"

/* One part as the parser gave it. The strings are borrowed. */
typedef struct {
  const char *name; /* NULL for a body */
  const char *type;
  bt_span base64;
  const json_t *flowed; /* NULL unless its lines were wrapped for sending */
} mail_part;

static mail_part part_of(const json_t *part) {
  return (mail_part){bt_json_get_text(part, "name"), bt_json_text_at(part, "type"),
                     bt_json_span_at(part, "base64"), json_object_get(part, "flowed")};
}

static bt_status unwrap(bt_span sent, const json_t *flowed, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_flowed_unwrap(sent, bt_json_get_flag(flowed, "delsp"), &text);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}

/* `wanted` says how to read it; its name and type are the part's own. */
static bt_status read_part(mail_part part, bt_content_source wanted, json_t **out) {
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  json_auto_t *value = NULL;
  BT_TRY(bt_as_kind(bt_base64_decode(part.base64, &bytes), BT_TOOL));
  wanted.name = part.name ? part.name : "the mail's body";
  wanted.media_type = part.type;
  wanted.part = NULL;
  wanted.depth++;
  BT_TRY(bt_content_read(bt_buffer_span(&bytes), &wanted, &value));
  if (part.flowed && json_is_string(value) && wanted.as == BT_CONTENT_AS_FOUND)
    return unwrap(bt_json_span(value), part.flowed, out);
  return bt_json_made(bt_steal(&value), out);
}

static void add_lines(bt_buffer *out, bt_span text) {
  while (text.length > 0 && strchr("\r\n", text.bytes[text.length - 1])) text.length--;
  for (size_t at = 0; at < text.length; at++)
    if (text.bytes[at] != '\r' || text.bytes[at + 1] != '\n') bt_buffer_char(out, text.bytes[at]);
  bt_buffer_char(out, '\n');
}

/* A part that cannot be read does not lose the rest of the mail. */
static bt_status add_part(mail_part part, const bt_content_source *source, bt_buffer *out) {
  json_auto_t *value = NULL;
  bt_buffer_char(out, '\n');
  if (part.name)
    bt_buffer_format(out, "--- Attachment: %s (%.*s) ---\n", part.name, (int)strcspn(part.type, ";"),
                     part.type);
  bt_status status = read_part(part, *source, &value);
  if (bt_failed(status) && status.error->kind != BT_TOOL) return status;
  if (bt_failed(status)) {
    bt_buffer_format(out, "[Not read: %s]\n", status.error->message);
    bt_status warned = bt_content_warn(source, "has a part that was not read: %s", status.error->message);
    bt_status_free(status);
    return warned;
  }
  add_lines(out, json_is_string(value) ? bt_json_span(value) : bt_span_of("[A picture, with no text.]"));
  return BT_OK;
}

static bt_status read_whole(const json_t *mail, bt_content_source source, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = BT_CONTENT_MAX_TEXT};
  source.as = BT_CONTENT_AS_FOUND;
  source.encoding = NULL;
  bt_buffer_text(&text, bt_json_text_at(mail, "headers"));
  for (bt_walk part = {.of = json_object_get(mail, "parts")}; bt_walk_next(&part);)
    BT_TRY(add_part(part_of(part.value), &source, &text));
  if (text.state == BT_BUFFER_FULL) return bt_fail(BT_TOOL, "its text is over %zu MiB", text.ceiling >> 20);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}

static bt_status read_named(const json_t *mail, const bt_content_source *source, json_t **out) {
  BT_AUTO_BUFFER bt_buffer names = {.ceiling = 1000};
  for (bt_walk each = {.of = json_object_get(mail, "parts")}; bt_walk_next(&each);) {
    mail_part part = part_of(each.value);
    if (part.name && strcmp(part.name, source->part) == 0) return read_part(part, *source, out);
    if (part.name) bt_buffer_format(&names, "%s%s", names.length ? ", " : "", part.name);
  }
  return bt_with_code(bt_fail(BT_TOOL, "it has no attachment \"%.200s\"; it has %s", source->part,
                              names.length ? bt_buffer_string(&names) : "none"),
                      "not_found");
}

static bt_status read_mail(bt_span bytes, const bt_content_source *source, json_t **out) {
  BT_AUTO(bt_capture_free) bt_capture parsed = {0};
  json_auto_t *mail = NULL;
  if (source->depth >= BT_MAIL_MAX_DEPTH)
    return bt_fail(BT_TOOL, "mails are attached to each other more than %d deep", BT_MAIL_MAX_DEPTH);
  BT_TRY(bt_parser_run(BT_PARSER_MAIL, bytes, NULL, source->deadline, &parsed));
  BT_TRY(bt_parser_pass_on_warning(&parsed, source));
  BT_TRY(bt_as_kind(bt_json_parse(bt_buffer_span(&parsed.output), &mail), BT_TOOL));
  if (json_array_size(json_object_get(mail, "parts")) > BT_MAIL_MAX_PARTS)
    return bt_fail(BT_TOOL, "it has more than %d parts", BT_MAIL_MAX_PARTS);
  return source->part ? read_named(mail, source, out) : read_whole(mail, *source, out);
}

/* Each part starts a parser, so the whole mail has one parser's time. */
bt_status bt_mail_read(bt_span bytes, const bt_content_source *source, json_t **out) {
  bt_content_source timed = *source;
  timed.deadline = bt_deadline_within(source->deadline, BT_PARSER_SECONDS * (int64_t)1000);
  bt_status status = read_mail(bytes, &timed, out);
  if (bt_failed(status) && !bt_succeeded(bt_deadline_check(timed.deadline))) {
    bt_status_free(status);
    BT_TRY(bt_deadline_check(source->deadline));
    status = bt_fail(BT_TOOL, "reading its parts took over %d seconds", BT_PARSER_SECONDS);
  }
  return bt_within(status, "%s", source->name ? source->name : "the mail");
}
