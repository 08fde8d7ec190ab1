#include "quarantine/message.h"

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

bt_status bt_query_prompt(const json_t *query, json_t **messages, bt_prompt *out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_span task = bt_json_span(json_object_get(query, "task"));
  write_data(&text, json_object_get(query, "data"));
  bt_buffer_add(&text, task.bytes, task.length);
  BT_TRY(bt_buffer_check(&text));
  BT_TRY(bt_json_made(
      json_pack("[{ss so}]", "role", "user", "content", bt_json_string(bt_buffer_span(&text))), messages));
  *out = (bt_prompt){.system = bt_json_span(json_object_get(query, "system")).bytes,
                     .messages = *messages,
                     .schema = json_object_get(query, "schema"),
                     .strict = bt_json_get_flag(query, "strict")};
  return BT_OK;
}

/* A model that is not constrained may put its thoughts first. */
static bt_span after_thinking(bt_span reply) {
  static const char opening[] = "<think>", closing[] = "</think>";
  const char *end = memmem(reply.bytes, reply.length, closing, strlen(closing));
  const char *start = memmem(reply.bytes, reply.length, opening, strlen(opening));
  if (!start || !end || memchr(reply.bytes, '{', (size_t)(start - reply.bytes))) return reply;
  end += strlen(closing);
  return (bt_span){end, reply.length - (size_t)(end - reply.bytes)};
}

bt_status bt_answer_find(bt_span reply, json_t **out) {
  reply = after_thinking(reply);
  const char *first = memchr(reply.bytes, '{', reply.length), *last = memrchr(reply.bytes, '}', reply.length);
  json_auto_t *object = NULL;
  bool parsed = first && last && first < last &&
                bt_succeeded(bt_json_parse((bt_span){first, (size_t)(last + 1 - first)}, &object));
  *out = parsed ? bt_json_share(json_object_get(object, "answer")) : NULL;
  return *out ? BT_OK : bt_fail(BT_MODEL, "the reader's reply is not the JSON object {\"answer\": ...}");
}
