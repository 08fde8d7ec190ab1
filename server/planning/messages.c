/* Anthropic's Messages API. */
#include "server/planning/sifting.h"
#include "server/planning/wire.h"

/* ---- Reading ---- */

/* We keep no threads. On this error, Anthropic's clients send the whole conversation again. */
static bool has_lost_thread(http_request *request, const json_t *body) {
  if (strcmp(bt_json_text_at(json_object_get(body, "thread"), "type"), "continue")) return false;
  json_auto_t *error =
      json_pack("{ss s{ss ss sn ss s{ss}}}", "type", "error", "error", "type", "not_found_error", "kind",
                "missing", "line", "message", "threads are not kept; send the whole conversation", "details",
                "error_code", "thread_not_found");
  http_reply_json(request, 404, error);
  return true;
}

static bt_status read_result(const json_t *block, conversation *talk) {
  message added = {.role = ROLE_TOOL,
                   .call_id = bt_json_get_text(block, "tool_use_id"),
                   .failed = bt_json_get_flag(block, "is_error")};
  if (!added.call_id) return bt_fail(BT_USAGE, "a tool_result needs `tool_use_id`");
  return wire_add_message(talk, added, json_object_get(block, "content"));
}

/* Adds the text blocks that have gathered as one message, and empties the list. */
static bt_status flush_text(conversation *talk, message_role role, json_t *texts) {
  if (json_array_size(texts)) BT_TRY(wire_add_message(talk, (message){.role = role}, texts));
  json_array_clear(texts);
  return BT_OK;
}

static bt_status read_block(const json_t *block, message_role role, json_t *texts, conversation *talk) {
  const char *type = bt_json_text_at(block, "type");
  if (!strcmp(type, "thinking") || !strcmp(type, "redacted_thinking")) return BT_OK; /* another model's */
  if (!strcmp(type, "tool_addition") || !strcmp(type, "tool_removal")) return BT_OK; /* read with the tools */
  if (!strcmp(type, "text")) {
    /* LangChain joins its summary, which is one block, to the person's next message. */
    bool is_summary = !json_array_size(texts) &&
                      !strncmp(bt_json_text_at(block, "text"), SUMMARY_MARK, strlen(SUMMARY_MARK));
    BT_TRY(bt_json_append(texts, bt_json_share(block)));
    return is_summary ? flush_text(talk, role, texts) : BT_OK;
  }
  BT_TRY(flush_text(talk, role, texts));
  if (!strcmp(type, "tool_result")) return read_result(block, talk);
  if (!strcmp(type, "tool_use"))
    return conversation_add_call(talk, bt_json_get_text(block, "id"), json_object_get(block, "input"));
  return bt_fail(
      BT_USAGE, "only text is supported, with tool_use and tool_result, and this is of the type %.80s", type);
}

static bt_status read_message(const json_t *given, conversation *talk) {
  const json_t *content = json_object_get(given, "content");
  message_role role;
  BT_TRY(wire_read_role(given, &role));
  if (!json_array_size(content)) return wire_add_message(talk, (message){.role = role}, content);
  json_auto_t *texts = json_array();
  for (bt_walk block = {.of = content}; bt_walk_next(&block);)
    BT_TRY(bt_within(read_block(block.value, role, texts, talk), "content[%zu]", block.index));
  return flush_text(talk, role, texts);
}

static bt_status read_tool(const json_t *tool, conversation *talk) {
  const char *type = bt_json_text_at(tool, "type");
  if (*type && strcmp(type, "custom"))
    return bt_fail(BT_USAGE, "only your own tools, with an `input_schema`, are supported, and not %.80s",
                   type);
  return conversation_add_tool(talk, tool, "input_schema");
}

static void withdraw_tool(conversation *talk, const char *name) {
  for (size_t i = json_array_size(talk->tools); i-- > 0;)
    if (!strcmp(bt_json_text_at(json_array_get(talk->tools, i), "name"), name))
      json_array_remove(talk->tools, i);
}

/* `defined` has each definition so far, by name. */
static bt_status change_tools(const json_t *block, json_t *defined, conversation *talk) {
  bool adds = !strcmp(bt_json_text_at(block, "type"), "tool_addition");
  if (!adds && strcmp(bt_json_text_at(block, "type"), "tool_removal")) return BT_OK;
  const json_t *tool = json_object_get(block, "tool");
  json_t *definition = json_object_get(tool, "definition");
  const char *name = bt_json_text_at(definition ? definition : tool, "name");
  if (definition) BT_TRY(bt_json_set(defined, name, json_incref(definition)));
  if (!json_object_get(defined, name))
    return bt_fail(BT_USAGE, "a message changes the tool %.80s, which is not defined", name);
  withdraw_tool(talk, name);
  return adds ? read_tool(json_object_get(defined, name), talk) : BT_OK;
}

static bt_status read_tools(const json_t *body, conversation *talk) {
  json_auto_t *defined = json_object();
  BT_TRY(wire_read_each(body, "tools", read_tool, talk));
  for (bt_walk tool = {.of = json_object_get(body, "tools")}; bt_walk_next(&tool);)
    BT_TRY(bt_json_set(defined, bt_json_text_at(tool.value, "name"), json_incref(tool.value)));
  for (bt_walk given = {.of = json_object_get(body, "messages")}; bt_walk_next(&given);)
    for (bt_walk block = {.of = json_object_get(given.value, "content")}; bt_walk_next(&block);)
      BT_TRY(change_tools(block.value, defined, talk));
  return BT_OK;
}

static bt_status read_choice(const json_t *choice, conversation *talk) {
  const char *type = bt_json_text_at(choice, "type");
  talk->one_call_at_a_time = bt_json_get_flag(choice, "disable_parallel_tool_use");
  talk->chosen = bt_json_get_text(choice, "name");
  if (!choice || !strcmp(type, "auto"))
    talk->choice = CHOICE_AUTO;
  else if (!strcmp(type, "none"))
    talk->choice = CHOICE_NONE;
  else if (!strcmp(type, "any"))
    talk->choice = CHOICE_ANY;
  else if (!strcmp(type, "tool") && talk->chosen)
    talk->choice = CHOICE_NAMED;
  else
    return bt_fail(BT_USAGE,
                   "`tool_choice` must have the type auto, none or any, or the type tool and a `name`");
  return BT_OK;
}

static bt_status read_request(const json_t *body, conversation *talk) {
  const json_t *system = json_object_get(body, "system");
  const json_t *format = json_object_get(json_object_get(body, "output_config"), "format");
  if (!format) format = json_object_get(body, "output_format"); /* its name in the beta */
  if (!json_array_size(json_object_get(body, "messages")))
    return bt_fail(BT_USAGE, "`messages` must be a list that is not empty");
  if (json_array_size(json_object_get(body, "mcp_servers")))
    return bt_fail(BT_USAGE, "`mcp_servers` is not supported, since your loop runs the tools");
  if (system) BT_TRY(bt_within(wire_add_message(talk, (message){.role = ROLE_SYSTEM}, system), "system"));
  BT_TRY(wire_read_each(body, "messages", read_message, talk));
  BT_TRY(read_tools(body, talk));
  BT_TRY(wire_read_format(format, json_object_get(format, "schema"), talk));
  BT_TRY(wire_read_string(json_object_get(body, "metadata"), "user_id", &talk->user));
  return read_choice(json_object_get(body, "tool_choice"), talk);
}

/* ---- Writing ---- */

static const char *stop_reason(const reply *made) {
  if (made->is_refusal) return "refusal";
  return made->text ? "end_turn" : "tool_use";
}

static bt_status write_reply(const json_t *body, const conversation *talk, const reply *made, json_t **out) {
  (void)body;
  char id[ID_SIZE];
  json_auto_t *content = json_array();
  reply_id_write(&made->id, "msg_", id);
  if (made->text) BT_TRY(bt_json_append(content, json_pack("{ss sO}", "type", "text", "text", made->text)));
  for (bt_walk call = {.of = made->calls}; bt_walk_next(&call);)
    BT_TRY(bt_json_append(content, json_pack("{ss ss ss sO}", "type", "tool_use", "id",
                                             bt_json_text_at(call.value, "id"), "name",
                                             bt_json_text_at(call.value, "name"), "input",
                                             json_object_get(call.value, "args"))));
  return bt_json_made(json_pack("{ss ss ss ss sO ss sn s{sI sI} sO}", "id", id, "type", "message", "role",
                                "assistant", "model", wire_model(talk), "content", content, "stop_reason",
                                stop_reason(made), "stop_sequence", "usage", "input_tokens",
                                made->input_tokens, "output_tokens", made->output_tokens, "bactrian",
                                made->about),
                      out);
}

static bt_status stream_block(const bt_walk *block, bt_buffer *out) {
  json_int_t index = (json_int_t)block->index;
  json_t *text = json_object_get(block->value, "text");
  const json_t *input = json_object_get(block->value, "input");
  json_auto_t *delta =
      text ? json_pack("{ss sO}", "type", "text_delta", "text", text)
           : json_pack("{ss so}", "type", "input_json_delta", "partial_json", bt_json_written(input));
  BT_TRY(text ? bt_json_set(block->value, "text", json_string(""))
              : bt_json_set(block->value, "input", json_object()));
  BT_TRY(wire_write_event(out, json_pack("{ss sI sO}", "type", "content_block_start", "index", index,
                                         "content_block", block->value)));
  BT_TRY(wire_write_event(
      out, json_pack("{ss sI sO}", "type", "content_block_delta", "index", index, "delta", delta)));
  return wire_write_event(out, json_pack("{ss sI}", "type", "content_block_stop", "index", index));
}

static bt_status write_stream(const conversation *talk, json_t *whole, bt_buffer *out) {
  (void)talk;
  json_auto_t *content = json_incref(json_object_get(whole, "content"));
  json_auto_t *usage = json_copy(json_object_get(whole, "usage"));
  json_auto_t *ending = json_pack("{ss s{sO sn} sO}", "type", "message_delta", "delta", "stop_reason",
                                  json_object_get(whole, "stop_reason"), "stop_sequence", "usage", usage);
  BT_TRY(bt_json_set(whole, "content", json_array()));
  BT_TRY(bt_json_set(whole, "stop_reason", json_null()));
  BT_TRY(bt_json_set(json_object_get(whole, "usage"), "output_tokens", json_integer(0)));
  BT_TRY(wire_write_event(out, json_pack("{ss sO}", "type", "message_start", "message", whole)));
  for (bt_walk block = {.of = content}; bt_walk_next(&block);) BT_TRY(stream_block(&block, out));
  BT_TRY(wire_write_event(out, bt_steal(&ending)));
  return wire_write_event(out, json_pack("{ss}", "type", "message_stop"));
}

const wire_format wire_messages = {
    .read = read_request, .write = write_reply, .stream = write_stream, .turns_away = has_lost_thread};
