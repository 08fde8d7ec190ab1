#include "server/planning/conversation.h"
#include "base/list.h"

const char *role_name(message_role role) {
  static const char *const names[] = {
      [ROLE_SYSTEM] = "system", [ROLE_USER] = "user", [ROLE_ASSISTANT] = "assistant", [ROLE_TOOL] = "tool"};
  return names[role];
}

void conversation_clear(conversation *talk) {
  for (size_t i = 0; i < talk->count; i++) json_decref(talk->messages[i].text);
  free(talk->messages);
  json_decref(talk->tools);
  json_decref(talk->answer_tools);
}

bt_status conversation_add(conversation *talk, message added) {
  json_auto_t *text = added.text;
  if (!text) return bt_out_of_memory();
  BT_TRY(BT_MAKE_ROOM(talk->messages, talk->count));
  if (added.call_id) added.origin = reply_id_of_call(added.call_id);
  if (added.role == ROLE_ASSISTANT && !*added.origin.run)
    added.origin = reply_id_of_notice(bt_json_span(text));
  talk->messages[talk->count++] = added;
  json_incref(text);
  return BT_OK;
}

bt_status conversation_add_call(conversation *talk, const char *id, const json_t *arguments) {
  if (!id) return bt_fail(BT_USAGE, "a call needs its id");
  BT_AUTO_BUFFER bt_buffer text = {0};
  /* Only where the call gave the final answer are its arguments something that the assistant said. */
  if (reply_id_of_call(id).kind == REPLY_ANSWER) {
    if (json_is_string(arguments))
      bt_buffer_add(&text, json_string_value(arguments), json_string_length(arguments));
    else
      bt_json_write(&text, arguments, 0);
  }
  BT_TRY(bt_buffer_check(&text));
  return conversation_add(
      talk, (message){.role = ROLE_ASSISTANT, .text = bt_json_string(bt_buffer_span(&text)), .call_id = id});
}

static json_t *unless_null(const json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  return json_is_null(value) ? NULL : value;
}

bt_status conversation_add_tool(conversation *talk, const json_t *tool, const char *schema_key) {
  const char *name = bt_json_get_text(tool, "name");
  if (!name || !*name) return bt_fail(BT_USAGE, "a tool needs a `name`");
  return bt_json_append(talk->tools,
                        json_pack("{sssO*sO*}", "name", name, "description", unless_null(tool, "description"),
                                  "parameters", unless_null(tool, schema_key)));
}

size_t conversation_start(const conversation *talk) {
  size_t start = 0;
  while (start < talk->count && talk->messages[start].role == ROLE_SYSTEM) start++;
  return start;
}

const message *conversation_result(const conversation *talk, const char *call_id) {
  for (size_t i = talk->count; i-- > 0;)
    if (talk->messages[i].role == ROLE_TOOL && !strcmp(talk->messages[i].call_id, call_id))
      return &talk->messages[i];
  return NULL;
}

bool conversation_is_structured(const conversation *talk) {
  return talk->schema || talk->wants_object || json_array_size(talk->answer_tools);
}
