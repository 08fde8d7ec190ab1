/* OpenAI's Chat Completions API. */
#include "server/planning/wire.h"

static bt_status read_call(const json_t *call, conversation *talk) {
  return conversation_add_call(talk, bt_json_get_text(call, "id"),
                               json_object_get(json_object_get(call, "function"), "arguments"));
}

static bt_status read_message(const json_t *given, conversation *talk) {
  const json_t *content = json_object_get(given, "content");
  if (!strcmp(bt_json_text_at(given, "role"), "tool")) {
    const char *id = bt_json_get_text(given, "tool_call_id");
    if (!id) return bt_fail(BT_USAGE, "a tool message needs `tool_call_id`");
    return wire_add_message(talk, (message){.role = ROLE_TOOL, .call_id = id}, content);
  }
  message_role role;
  BT_TRY(wire_read_role(given, &role));
  if (role != ROLE_ASSISTANT) return wire_add_message(talk, (message){.role = role}, content);
  if (*bt_json_text_at(given, "refusal")) content = json_object_get(given, "refusal");
  bool has_content = json_string_length(content) || json_array_size(content);
  if (has_content || !json_array_size(json_object_get(given, "tool_calls")))
    BT_TRY(wire_add_message(talk, (message){.role = role}, content));
  return wire_read_each(given, "tool_calls", read_call, talk);
}

static bt_status read_tool(const json_t *tool, conversation *talk) {
  const json_t *function = json_object_get(tool, "function");
  if (strcmp(bt_json_text_at(tool, "type"), "function") || !function)
    return bt_fail(BT_USAGE, "it must be {\"type\": \"function\", \"function\": {\"name\": ...}}");
  return conversation_add_tool(talk, function, "parameters");
}

static bt_status read_request(const json_t *body, conversation *talk) {
  const json_t *choices = json_object_get(body, "n"), *format = json_object_get(body, "response_format");
  if (!json_array_size(json_object_get(body, "messages")))
    return bt_fail(BT_USAGE, "`messages` must be a list that is not empty");
  if (choices && json_number_value(choices) != 1) return bt_fail(BT_USAGE, "`n` must be 1");
  if (json_object_get(body, "functions"))
    return bt_fail(BT_USAGE, "`functions` is not supported; use `tools`");
  BT_TRY(wire_read_each(body, "messages", read_message, talk));
  BT_TRY(wire_read_each(body, "tools", read_tool, talk));
  BT_TRY(wire_read_format(format, json_object_get(json_object_get(format, "json_schema"), "schema"), talk));
  talk->streams_usage = bt_json_get_flag(json_object_get(body, "stream_options"), "include_usage");
  const json_t *function = json_object_get(json_object_get(body, "tool_choice"), "function");
  return wire_read_openai_options(body, bt_json_get_text(function, "name"), talk);
}

static bt_status write_reply(const json_t *body, const conversation *talk, const reply *made, json_t **out) {
  (void)body;
  json_auto_t *calls = json_array();
  for (bt_walk call = {.of = made->calls}; bt_walk_next(&call);)
    BT_TRY(
        bt_json_append(calls, json_pack("{ss ss s{ss so}}", "id", bt_json_text_at(call.value, "id"), "type",
                                        "function", "function", "name", bt_json_text_at(call.value, "name"),
                                        "arguments", bt_json_written(json_object_get(call.value, "args")))));
  bool has_calls = json_array_size(calls) > 0;
  json_t *said = json_pack("{ss sO? sO? sO*}", "role", "assistant", "content", made->text, "refusal",
                           made->is_refusal ? made->text : NULL, "tool_calls", has_calls ? calls : NULL);
  json_t *choices = json_pack("[{si so sn ss}]", "index", 0, "message", said, "logprobs", "finish_reason",
                              has_calls ? "tool_calls" : "stop");
  json_t *usage = json_pack("{sIsIsI}", "prompt_tokens", made->input_tokens, "completion_tokens",
                            made->output_tokens, "total_tokens", made->input_tokens + made->output_tokens);
  return bt_json_made(json_pack("{ss+ ss sI ss sO so so}", "id", "chatcmpl-", made->id.run, "object",
                                "chat.completion", "created", (json_int_t)(bt_wall_ms() / 1000), "model",
                                wire_model(talk), "bactrian", made->about, "choices", choices, "usage",
                                usage),
                      out);
}

/* Takes `choices`. */
static bt_status write_chunk(bt_buffer *out, json_t *envelope, json_t *choices) {
  BT_TRY(bt_json_set(envelope, "choices", choices));
  return wire_write_event(out, json_incref(envelope));
}

static bt_status write_stream(const conversation *talk, json_t *whole, bt_buffer *out) {
  json_auto_t *choice = json_incref(json_array_get(json_object_get(whole, "choices"), 0));
  json_auto_t *usage = json_incref(json_object_get(whole, "usage"));
  json_t *said = json_object_get(choice, "message");
  json_object_del(whole, "usage");
  BT_TRY(bt_json_set(whole, "object", json_string("chat.completion.chunk")));
  for (bt_walk call = {.of = json_object_get(said, "tool_calls")}; bt_walk_next(&call);)
    BT_TRY(bt_json_set(call.value, "index", json_integer((json_int_t)call.index)));
  BT_TRY(write_chunk(out, whole, json_pack("[{si sO sn}]", "index", 0, "delta", said, "finish_reason")));
  BT_TRY(write_chunk(out, whole,
                     json_pack("[{si s{} ss}]", "index", 0, "delta", "finish_reason",
                               bt_json_text_at(choice, "finish_reason"))));
  if (talk->streams_usage) {
    BT_TRY(bt_json_set(whole, "usage", bt_steal(&usage)));
    BT_TRY(write_chunk(out, whole, json_array()));
  }
  bt_buffer_text(out, "data: [DONE]\n\n");
  return BT_OK;
}

const wire_format wire_chat = {.read = read_request, .write = write_reply, .stream = write_stream};
