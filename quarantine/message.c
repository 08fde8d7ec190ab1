#include "quarantine/message.h"

#include "model/thinking.h"

#define MAX_THINKING_TAGS 32 /* each may cost one reading of the reply */

/* The tags help the model to tell data from task. No protection rests on them. */
static void write_data(bt_buffer *out, const json_t *data) {
  if (!data || json_is_null(data)) return;
  bt_buffer_text(out, "<data>\n");
  if (json_is_string(data))
    bt_buffer_add(out, json_string_value(data), json_string_length(data));
  else
    bt_json_write(out, data, 0);
  bt_buffer_text(out, "\n</data>\n\n");
}

static bt_status write_messages(const json_t *query, json_t *messages) {
  const json_t *turns = json_object_get(query, "turns");
  for (bt_walk turn = {.of = turns}; bt_walk_next(&turn);)
    BT_TRY(bt_json_append(messages, json_pack("{ss sO}", "role", turn.index % 2 ? "assistant" : "user",
                                              "content", turn.value)));
  if (turns) return BT_OK;
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_span task = bt_json_span_at(query, "task");
  write_data(&text, json_object_get(query, "data"));
  bt_buffer_add(&text, task.bytes, task.length);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_append(
      messages, json_pack("{ss so}", "role", "user", "content", bt_json_string(bt_buffer_span(&text))));
}

bt_status bt_query_prompt(const json_t *query, json_t **messages, bt_prompt *out) {
  BT_TRY(bt_json_made(json_array(), messages));
  BT_TRY(write_messages(query, *messages));
  *out = (bt_prompt){.system = bt_json_text_at(query, "system"),
                     .messages = *messages,
                     .grows = json_object_get(query, "turns"),
                     .schema = json_object_get(query, "schema"),
                     .strict = bt_json_get_flag(query, "strict")};
  return BT_OK;
}

/* The answer in the text, or NULL. A tag of thinking may lie only inside the object, where it is in a string.
 */
static json_t *answer_between(const char *from, const char *to) {
  const char *first = memchr(from, '{', (size_t)(to - from)), *last = memrchr(from, '}', (size_t)(to - from));
  if (!first || !last || last < first) return NULL;
  if (bt_thinking_tag_find(from, first).start || bt_thinking_tag_find(last, to).start) return NULL;
  json_auto_t *object = NULL;
  if (!bt_succeeded(bt_json_parse((bt_span){first, (size_t)(last + 1 - first)}, &object))) return NULL;
  return bt_json_share(json_object_get(object, "answer"));
}

/* A model that is not constrained may put its thoughts first. */
bt_status bt_answer_find(bt_span reply, json_t **out) {
  const char *end = reply.bytes + reply.length;
  bt_thinking_tag tag = {.end = reply.bytes, .closes = true};
  *out = NULL;
  for (int seen = 0; !*out && tag.end && seen <= MAX_THINKING_TAGS; seen++) {
    if (tag.closes) *out = answer_between(tag.end, end);
    tag = bt_thinking_tag_find(tag.end, end);
  }
  return *out ? BT_OK : bt_fail(BT_MODEL, BT_UNREADABLE_REPLY);
}
