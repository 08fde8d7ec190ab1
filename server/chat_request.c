/* From a Chat Completions request to a job. */
#include "server/chat.h"

static bool has_role(const json_t *message, const char *role) {
  return bt_span_is(bt_json_span(json_object_get(message, "role")), role);
}

static bt_status read_content(const json_t *content, bt_buffer *out) {
  if (content && !json_is_null(content) && !json_is_string(content) && !json_is_array(content))
    return bt_fail(BT_USAGE, "`content` must be text or a list of parts");
  bt_buffer_add(out, bt_json_span(content).bytes, json_string_length(content));
  for (size_t i = 0; i < json_array_size(content); i++) {
    const json_t *part = json_array_get(content, i);
    const char *type = text_at(part, "type");
    const json_t *text = json_object_get(part, type);
    if ((strcmp(type, "text") && strcmp(type, "refusal")) || !json_is_string(text))
      return bt_fail(BT_USAGE, "only text is supported, and part %zu is not text", i);
    if (i) bt_buffer_char(out, '\n');
    bt_buffer_add(out, json_string_value(text), json_string_length(text));
  }
  return bt_buffer_check(out);
}

static bt_status read_message(const json_t *message, json_t *list) {
  bool is_system = has_role(message, "system") || has_role(message, "developer"),
       is_tool = has_role(message, "tool");
  if (!is_system && !is_tool && !has_role(message, "user") && !has_role(message, "assistant"))
    return bt_fail(BT_USAGE, "`role` must be system, developer, user, assistant or tool");
  const char *call_id = bt_json_get_text(message, "tool_call_id");
  if (is_tool && !call_id) return bt_fail(BT_USAGE, "a tool message needs `tool_call_id`");
  if (has_role(message, "assistant"))
    call_id = bt_json_get_text(json_array_get(json_object_get(message, "tool_calls"), 0), "id");
  BT_AUTO_BUFFER bt_buffer content = {0};
  BT_TRY(read_content(json_object_get(message, "content"), &content));
  return bt_json_append(list,
                        json_pack("{sssoss*}", "role", is_system ? "system" : text_at(message, "role"),
                                  "content", bt_json_string(bt_buffer_span(&content)), "call_id", call_id));
}

bt_status chat_read_messages(const json_t *messages, json_t **out) {
  if (!json_array_size(messages)) return bt_fail(BT_USAGE, "`messages` must be a list that is not empty");
  BT_TRY(bt_json_made(json_array(), out));
  for (size_t i = 0; i < json_array_size(messages); i++)
    BT_TRY(bt_within(read_message(json_array_get(messages, i), *out), "messages[%zu]", i));
  return BT_OK;
}

static bt_status add_tool(const json_t *tool, json_t *client_tools) {
  const json_t *function = json_object_get(tool, "function");
  const char *name = bt_json_get_text(function, "name");
  if (strcmp(text_at(tool, "type"), "function") || !name)
    return bt_fail(BT_USAGE, "it must be {\"type\": \"function\", \"function\": {\"name\": ...}}");

  return bt_json_append(client_tools, json_pack("{sssO*sO*}", "name", name, "description",
                                                json_object_get(function, "description"), "parameters",
                                                json_object_get(function, "parameters")));
}

/* The run may use the client's tools and no others, as a model behind this API could. */
static bt_status add_tools(const json_t *body, json_t *job) {
  const json_t *tools = json_object_get(body, "tools");
  if (tools && !json_is_array(tools)) return bt_fail(BT_USAGE, "`tools` must be a list");
  if (json_object_get(body, "functions"))
    return bt_fail(BT_USAGE, "`functions` is not supported; use `tools`");
  BT_TRY(bt_json_set(job, "client_tools", json_array()));
  if (!strcmp(text_at(body, "tool_choice"), "none")) return BT_OK;
  for (size_t i = 0; i < json_array_size(tools); i++)
    BT_TRY(
        bt_within(add_tool(json_array_get(tools, i), json_object_get(job, "client_tools")), "tools[%zu]", i));
  return BT_OK;
}

static void add_paragraph(bt_buffer *out, const char *heading, bt_span text) {
  bt_buffer_format(out, "%s%s", out->length ? "\n\n" : "", heading);
  bt_buffer_add(out, text.bytes, text.length);
}

/* The planner learns that there is a history, but nothing that depends on what is in it. */
static bt_status add_messages(const json_t *messages, json_t *job) {
  BT_AUTO_BUFFER bt_buffer instructions = {0}, request = {0};
  json_auto_t *history = NULL;
  BT_TRY(bt_json_made(json_array(), &history));
  const json_t *asked = NULL;
  for (size_t i = 0; i < json_array_size(messages); i++) {
    const json_t *message = json_array_get(messages, i), *content = json_object_get(message, "content");
    if (has_role(message, "system")) {
      add_paragraph(&instructions, "", bt_json_span(content));
    } else if (has_role(message, "user")) {
      if (asked) add_paragraph(&request, "Asked earlier, and already dealt with: ", bt_json_span(asked));
      asked = content;
    } else {
      BT_TRY(
          bt_json_append(history, json_pack("{sssO}", "role", text_at(message, "role"), "content", content)));
    }
  }
  if (!asked) return bt_fail(BT_USAGE, "`messages` has no user message");
  add_paragraph(&request, request.length ? "Asked now: " : "", bt_json_span(asked));
  if (json_array_size(history)) {
    add_paragraph(&instructions, "",
                  bt_span_of("input.history lists this conversation's earlier answers and tool results, "
                             "oldest first, as { role = \"assistant\" or \"tool\", content = text }."));
    BT_TRY(bt_json_set(job, "inputs", json_pack("{sO}", "history", history)));
  }
  BT_TRY(bt_buffer_check(&instructions));
  BT_TRY(bt_buffer_check(&request));
  if (instructions.length)
    BT_TRY(bt_json_set(job, "instructions", bt_json_string(bt_buffer_span(&instructions))));
  return bt_json_set(job, "request", bt_json_string(bt_buffer_span(&request)));
}

bt_status chat_job(const json_t *body, const json_t *messages, json_t **out) {
  BT_TRY(bt_json_made(json_object(), out));
  BT_TRY(add_messages(messages, *out));
  return add_tools(body, *out);
}
