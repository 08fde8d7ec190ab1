#include "server/guard/reply.h"
#include "base/http.h"
#include "base/list.h"

#define MAX_GROWING ((size_t)4 * REPLY_MAX_ITEMS)

static void forget_pieces(guard_reply *reply) {
  for (size_t i = 0; i < reply->growing_count; i++) {
    json_decref(reply->growing[i].owner);
    free(reply->growing[i].key);
    bt_buffer_free(&reply->growing[i].text);
  }
  free(bt_steal(&reply->growing));
  reply->growing_count = 0;
}

static void forget_round(guard_reply *reply) {
  json_t **held[] = {&reply->whole, &reply->items, &reply->withheld, &reply->ending};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(bt_steal(held[i]));
  forget_pieces(reply);
  reply->streamed = 0;
  reply->complete = false;
}

void guard_reply_clear(guard_reply *reply) {
  forget_round(reply);
  json_decref(reply->id);
  json_decref(reply->usage);
  json_decref(reply->given);
}

/* ---- Rounds ---- */

static bt_status add_counts(json_t *total, const json_t *more) {
  for (bt_walk count = {.of = more}; json_is_object(total) && json_is_object(more) && bt_walk_next(&count);) {
    json_t *own = json_object_get(total, count.key.bytes);
    json_int_t sum;
    if (!own) BT_TRY(bt_json_set(total, count.key.bytes, json_deep_copy(count.value)));
    if (json_is_integer(own) &&
        !__builtin_add_overflow(json_integer_value(own), json_integer_value(count.value), &sum))
      BT_TRY(bt_json_set(total, count.key.bytes, json_integer(sum)));
    else if (json_is_object(own))
      BT_TRY(add_counts(own, count.value));
  }
  return BT_OK;
}

bt_status reply_total_usage(const guard_reply *reply, json_t *usage) {
  return add_counts(usage, reply->usage);
}

bt_status reply_begin_round(guard_reply *reply) {
  if (reply->round++ == 0) {
    BT_TRY(bt_json_made(json_object(), &reply->usage));
    BT_TRY(bt_json_made(json_array(), &reply->given));
  }
  BT_TRY(add_counts(reply->usage, json_object_get(reply->whole, "usage")));
  forget_round(reply);
  BT_TRY(bt_json_made(json_array(), &reply->items));
  BT_TRY(bt_json_made(json_array(), &reply->withheld));
  return bt_json_made(json_array(), &reply->ending);
}

/* ---- Items ---- */

bt_status reply_add_item(guard_reply *reply, json_t *item, bool streams) {
  size_t index = json_array_size(reply->items);
  if (!json_is_object(item) || index == REPLY_MAX_ITEMS)
    return bt_fail(BT_MODEL, "the provider's reply has a malformed part, or more than %d", REPLY_MAX_ITEMS);
  if (streams && reply->streamed == index) {
    BT_TRY(bt_json_append(reply->given, json_incref(item)));
    reply->streamed++;
  }
  BT_TRY(bt_json_append(reply->withheld, json_array()));
  return bt_json_append(reply->items, json_incref(item));
}

bt_status reply_find_item(const guard_reply *reply, const json_t *index, size_t *out) {
  *out = (size_t)json_integer_value(index);
  if (json_is_integer(index) && *out < json_array_size(reply->items)) return BT_OK;
  return bt_fail(BT_MODEL, "the provider's stream goes on with a part that it never began");
}

static bt_status find_growing(guard_reply *reply, json_t *owner, const char *key, growing_text **out) {
  for (size_t i = reply->growing_count; i-- > 0;) {
    *out = &reply->growing[i];
    if ((*out)->owner == owner && strcmp((*out)->key, key) == 0) return BT_OK;
  }
  if (reply->growing_count == MAX_GROWING)
    return bt_fail(BT_MODEL, "the provider's stream has too many parts");
  BT_TRY(BT_MAKE_ROOM(reply->growing, reply->growing_count));
  *out = &reply->growing[reply->growing_count++];
  **out = (growing_text){json_incref(owner), strdup(key), {.ceiling = BT_HTTP_MAX_BODY}};
  bt_span start = bt_json_span_at(owner, key);
  bt_buffer_add(&(*out)->text, start.bytes, start.length);
  return (*out)->key ? BT_OK : bt_out_of_memory();
}

bt_status reply_add_piece(guard_reply *reply, json_t *owner, const char *key, const json_t *piece) {
  growing_text *growing;
  if (!json_is_string(piece)) return BT_OK;
  BT_TRY(find_growing(reply, owner, key, &growing));
  bt_buffer_add(&growing->text, json_string_value(piece), json_string_length(piece));
  return bt_buffer_check(&growing->text);
}

bt_status reply_join_pieces(guard_reply *reply) {
  for (size_t i = 0; i < reply->growing_count; i++) {
    const growing_text *growing = &reply->growing[i];
    BT_TRY(bt_json_set(growing->owner, growing->key, bt_json_string(bt_buffer_span(&growing->text))));
  }
  forget_pieces(reply);
  return BT_OK;
}

/* ---- Sending ---- */

bt_status reply_send_raw(guard_reply *reply, const char *name, bt_span data) {
  BT_AUTO_BUFFER bt_buffer event = {0};
  if (name && !strpbrk(name, "\r\n")) bt_buffer_format(&event, "event: %s\n", name);
  bt_buffer_text(&event, "data: ");
  size_t start = event.length;
  bt_buffer_add(&event, data.bytes, data.length);
  BT_TRY(bt_buffer_check(&event));
  for (char *line_end = event.bytes + start; (line_end = strchr(line_end, '\n'));)
    *line_end = ' '; /* as JSON allows */
  bt_buffer_text(&event, "\n\n");
  BT_TRY(bt_buffer_check(&event));
  reply->events_sent++;
  return channel_send(reply->stream, bt_buffer_span(&event));
}

bt_status reply_send(guard_reply *reply, const char *name, json_t *data) {
  json_auto_t *taken = data;
  BT_AUTO_FREE char *text = NULL;
  if (!taken) return bt_out_of_memory();
  BT_TRY(bt_json_text(taken, 0, &text));
  return reply_send_raw(reply, name, bt_span_of(text));
}

bt_status reply_pass_on_failure(guard_reply *reply, bt_span event) {
  BT_TRY(reply_send_raw(reply, "error", event));
  reply->failure_sent = true;
  return bt_fail(BT_MODEL, "the provider's stream failed");
}
