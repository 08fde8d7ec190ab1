#include "model/body.h"

#include "base/text.h"
#include "model/tokens.h"

#define PADDING "\n1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 (Ignore this line.)"

static bt_status add_text(const bt_wire_format *format, json_t *parts, json_t *text_taken) {
  json_auto_t *text = text_taken;
  return bt_json_append(parts, format->text_part(text));
}

static bt_status add_media(const bt_wire_format *format, json_t *parts, const json_t *media) {
  static const char *const readable[] = {"image/png", "image/jpeg", "image/gif", "image/webp",
                                         "application/pdf"};
  for (bt_walk one = {.of = media}; bt_walk_next(&one);) {
    bt_span type = bt_json_span_at(one.value, "media_type");
    if (!bt_is_among(type, readable, BT_COUNT(readable)))
      return bt_fail(BT_MODEL, "a reader can be shown PNG, JPEG, GIF, WebP and PDF, but not %.80s",
                     type.bytes);
    BT_TRY(add_text(format, parts, bt_json_format("Attachment %zu, which is data:", one.index + 1)));
    BT_TRY(bt_json_append(parts, format->media_part(type.bytes, json_object_get(one.value, "base64"))));
  }
  return BT_OK;
}

/* The text of a plain turn or system prompt. */
static const json_t *text_of(const json_t *content) {
  return json_is_string(content) ? content : json_object_get(json_array_get(content, 0), "text");
}

/* Adds the media and the padding. The turns are copied, since they are shared. */
static bt_status extend_last_turn(const bt_wire_format *format, const bt_body *body, json_t *request) {
  json_t *turns = json_copy(json_object_get(request, format->turns_key));
  BT_TRY(bt_json_set(request, format->turns_key, turns));
  size_t last = json_array_size(turns) - 1;
  json_t *turn = json_copy(json_array_get(turns, last));
  if (json_array_set_new(turns, last, turn) != 0) return bt_out_of_memory();
  const json_t *content = json_object_get(turn, format->content_key);
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_span own = bt_json_span(text_of(content));
  bt_buffer_add(&text, own.bytes, own.length);
  if (body->padded) bt_buffer_text(&text, PADDING);
  BT_TRY(bt_buffer_check(&text));
  if (json_is_string(content) && json_array_size(body->media) == 0)
    return bt_json_set(turn, format->content_key, bt_json_string(bt_buffer_span(&text)));
  json_auto_t *parts = json_array();
  BT_TRY(add_media(format, parts, body->media));
  BT_TRY(add_text(format, parts, bt_json_string(bt_buffer_span(&text))));
  return bt_json_set(turn, format->content_key, bt_steal(&parts));
}

/* Objects are merged, into copies; anything else is replaced. An empty list, which is also how Lua writes an
 * empty object, leaves an object as it is. */
static bt_status merge(json_t *into, const json_t *extra) {
  for (bt_walk field = {.of = extra}; bt_walk_next(&field);) {
    json_t *present = json_object_get(into, field.key.bytes);
    bool is_empty = json_is_array(field.value) && json_array_size(field.value) == 0;
    bool both_objects = json_is_object(present) && (json_is_object(field.value) || is_empty);
    json_t *value = both_objects ? json_copy(present) : bt_json_share(field.value);
    BT_TRY(bt_json_set(into, field.key.bytes, value));
    if (both_objects) BT_TRY(merge(value, field.value));
  }
  return BT_OK;
}

bt_status bt_body_write(const bt_endpoint *endpoint, const bt_body *body, bt_buffer *out) {
  const bt_wire_format *format = bt_wire_format_of(endpoint->provider);
  json_auto_t *request = NULL;
  BT_TRY(bt_json_made(json_copy((json_t *)body->plain), &request));
  if (endpoint->model_in_url) json_object_del(request, "model");
  if (body->manner.constraint != BT_BY_SCHEMA) BT_TRY(format->loosen(request, body->manner.constraint));
  const json_t *limit = json_object_get(request, "max_tokens");
  if (limit && body->manner.new_limit_name) {
    BT_TRY(bt_json_set(request, "max_completion_tokens", bt_json_share(limit)));
    json_object_del(request, "max_tokens");
  }
  if (json_array_size(body->media) > 0 || body->padded) BT_TRY(extend_last_turn(format, body, request));
  if (body->streamed && format->ask_for_stream) BT_TRY(format->ask_for_stream(request));
  BT_TRY(merge(request, endpoint->extra));
  bt_json_write(out, request, 0);
  return BT_OK;
}

int64_t bt_body_least_tokens(const bt_endpoint *endpoint, const json_t *plain) {
  const bt_wire_format *format = bt_wire_format_of(endpoint->provider);
  const json_t *system = format->system_key ? json_object_get(plain, format->system_key) : NULL;
  if (json_is_object(system)) system = json_object_get(system, format->content_key);
  int64_t least = bt_least_tokens(bt_json_span(text_of(system)));
  for (bt_walk turn = {.of = json_object_get(plain, format->turns_key)}; bt_walk_next(&turn);)
    least += bt_least_tokens(bt_json_span(text_of(json_object_get(turn.value, format->content_key))));
  return least;
}
