/* A response that comes as server-sent events. It is folded into the reply that would have come whole, so one
 * reader judges both. */
#include "model/format.h"

bt_status bt_stream_ask(json_t *body) { return bt_json_set(body, "stream", json_true()); }

bt_status bt_stream_keep(json_t *into, const json_t *from, const char *key) {
  json_t *value = json_object_get(from, key);
  return value && !json_is_null(value) ? bt_json_set(into, key, json_incref(value)) : BT_OK;
}

bool bt_wire_is_stream(bt_span body) {
  static const char *const openings[] = {"data:", "event:", "id:", "retry:", ":", "\n", "\r"};
  for (size_t i = 0; i < BT_COUNT(openings); i++) {
    size_t length = strlen(openings[i]);
    if (body.length >= length && memcmp(body.bytes, openings[i], length) == 0) return true;
  }
  return false;
}

/* Every provider writes an event's JSON on one line. Other data, such as "[DONE]", says nothing. */
static bt_status fold_line(const bt_wire_format *format, bt_span line, json_t *reply, bt_buffer *text) {
  const size_t field = strlen("data:");
  json_auto_t *event = NULL;
  if (line.length < field || memcmp(line.bytes, "data:", field) != 0) return BT_OK;
  bt_span data = {line.bytes + field, line.length - field};
  if (!bt_succeeded(bt_json_parse(data, &event))) {
    if (!memchr(data.bytes, '{', data.length)) return BT_OK;
    return bt_json_set(reply, "error", json_string("an event of its stream is not JSON"));
  }
  BT_TRY(bt_stream_keep(reply, event, "error"));
  return format->fold(event, reply, text);
}

static bt_status fold_lines(bt_provider provider, bt_span lines, json_t *reply, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (const char *at = lines.bytes, *end = at + lines.length; at < end;) {
    const char *stop = memchr(at, '\n', (size_t)(end - at));
    BT_TRY(fold_line(bt_wire_format_of(provider), (bt_span){at, (size_t)((stop ? stop : end) - at)}, reply,
                     &text));
    at = stop ? stop + 1 : end;
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}

bt_status bt_wire_stream_text(bt_provider provider, bt_span lines, json_t **out) {
  json_auto_t *reply = NULL;
  BT_TRY(bt_json_made(json_object(), &reply));
  return fold_lines(provider, lines, reply, out);
}

bt_status bt_wire_stream_reply(bt_provider provider, bt_span body, json_t **out) {
  const bt_wire_format *format = bt_wire_format_of(provider);
  json_auto_t *reply = NULL, *text = NULL;
  BT_TRY(bt_json_made(json_object(), &reply));
  BT_TRY(fold_lines(provider, body, reply, &text));
  if (format->finish_fold) BT_TRY(format->finish_fold(reply, text));
  *out = bt_steal(&reply);
  return BT_OK;
}
