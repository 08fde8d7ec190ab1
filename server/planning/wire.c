#include "server/planning/wire.h"
#include "base/text.h"

static const json_t *text_of_part(const json_t *part) {
  static const char *const texts[] = {"text", "input_text", "output_text"};
  bt_span type = bt_json_span_at(part, "type");
  if (bt_span_is(type, "refusal")) return json_object_get(part, "refusal");
  return bt_is_among(type, texts, BT_COUNT(texts)) ? json_object_get(part, "text") : NULL;
}

/* Content that is text, absent, or a list of text parts, as one string. */
static bt_status read_text(const json_t *content, json_t **out) {
  if (json_is_string(content)) return bt_json_made(bt_json_share(content), out);
  if (content && !json_is_null(content) && !json_is_array(content))
    return bt_fail(BT_USAGE, "`content` must be text or a list of parts");
  BT_AUTO_BUFFER bt_buffer joined = {0};
  for (bt_walk part = {.of = content}; bt_walk_next(&part);) {
    const json_t *text = text_of_part(part.value);
    if (!json_is_string(text))
      return bt_fail(BT_USAGE, "only text is supported, and part %zu is not text", part.index);
    if (part.index) bt_buffer_char(&joined, '\n');
    bt_buffer_add(&joined, json_string_value(text), json_string_length(text));
  }
  BT_TRY(bt_buffer_check(&joined));
  return bt_json_made(bt_json_string(bt_buffer_span(&joined)), out);
}

bt_status wire_add_message(conversation *talk, message added, const json_t *content) {
  BT_TRY(read_text(content, &added.text));
  return conversation_add(talk, added);
}

bt_status wire_read_each(const json_t *object, const char *key,
                         bt_status (*read)(const json_t *element, conversation *talk), conversation *talk) {
  const json_t *list = json_object_get(object, key);
  if (list && !json_is_null(list) && !json_is_array(list))
    return bt_fail(BT_USAGE, "`%s` must be a list", key);
  for (bt_walk element = {.of = list}; bt_walk_next(&element);)
    BT_TRY(bt_within(read(element.value, talk), "%s[%zu]", key, element.index));
  return BT_OK;
}

bt_status wire_read_string(const json_t *object, const char *key, const char **out) {
  const json_t *value = json_object_get(object, key);
  if (!value || json_is_null(value)) return BT_OK;
  *out = bt_json_get_text(object, key);
  return *out ? BT_OK : bt_fail(BT_USAGE, "`%s` must be text", key);
}

bt_status wire_read_role(const json_t *message, message_role *out) {
  bt_span role = bt_json_span_at(message, "role");
  if (bt_span_is(role, "system") || bt_span_is(role, "developer"))
    *out = ROLE_SYSTEM;
  else if (bt_span_is(role, "user"))
    *out = ROLE_USER;
  else if (bt_span_is(role, "assistant"))
    *out = ROLE_ASSISTANT;
  else
    return bt_fail(BT_USAGE, "`role` must be system, developer, user or assistant, or in a chat tool");
  return BT_OK;
}

bt_status wire_read_format(const json_t *format, const json_t *schema, conversation *talk) {
  const char *type = bt_json_text_at(format, "type");
  if (!format || json_is_null(format) || !strcmp(type, "text")) return BT_OK;
  talk->wants_object = !strcmp(type, "json_object");
  if (talk->wants_object) return BT_OK;
  if (strcmp(type, "json_schema") || !json_is_object(schema))
    return bt_fail(BT_USAGE,
                   "the format of the answer must be text, json_object, or json_schema with a `schema`");
  talk->schema = schema;
  return BT_OK;
}

static bt_status read_choice(const json_t *choice, const char *chosen, conversation *talk) {
  bt_span word = bt_json_span(choice);
  if (!choice || bt_span_is(word, "auto"))
    talk->choice = CHOICE_AUTO;
  else if (bt_span_is(word, "none"))
    talk->choice = CHOICE_NONE;
  else if (bt_span_is(word, "required"))
    talk->choice = CHOICE_ANY;
  else if (chosen && !strcmp(bt_json_text_at(choice, "type"), "function"))
    talk->choice = CHOICE_NAMED;
  else
    return bt_fail(BT_USAGE, "`tool_choice` must be auto, none, required, one function or allowed_tools");
  talk->chosen = chosen;
  return BT_OK;
}

static bool lists_tool(const json_t *allowed, const json_t *name) {
  for (bt_walk tool = {.of = allowed}; bt_walk_next(&tool);) {
    const json_t *function = json_object_get(tool.value, "function");
    if (json_equal(json_object_get(function ? function : tool.value, "name"), name)) return true;
  }
  return false;
}

static bt_status read_allowed_tools(const json_t *choice, conversation *talk) {
  const json_t *nested = json_object_get(choice, "allowed_tools"), *terms = nested ? nested : choice;
  if (!json_is_array(json_object_get(terms, "tools")))
    return bt_fail(BT_USAGE, "allowed_tools needs `tools`");
  for (size_t i = json_array_size(talk->tools); i-- > 0;)
    if (!lists_tool(json_object_get(terms, "tools"), json_object_get(json_array_get(talk->tools, i), "name")))
      json_array_remove(talk->tools, i);
  return read_choice(json_object_get(terms, "mode"), NULL, talk);
}

bt_status wire_read_openai_options(const json_t *body, const char *chosen, conversation *talk) {
  BT_TRY(wire_read_string(body, "safety_identifier", &talk->user));
  BT_TRY(wire_read_string(body, "user", &talk->user));
  talk->one_call_at_a_time = json_is_false(json_object_get(body, "parallel_tool_calls"));
  const json_t *choice = json_object_get(body, "tool_choice");
  if (!strcmp(bt_json_text_at(choice, "type"), "allowed_tools")) return read_allowed_tools(choice, talk);
  return read_choice(choice, chosen, talk);
}

const char *wire_model(const conversation *talk) { return talk->model ? talk->model : "bactrian"; }

bt_status wire_write_event(bt_buffer *out, json_t *data) {
  json_auto_t *held = data;
  if (!held) return bt_out_of_memory();
  if (*bt_json_text_at(held, "type")) bt_buffer_format(out, "event: %s\n", bt_json_text_at(held, "type"));
  bt_buffer_text(out, "data: ");
  bt_json_write(out, held, BT_JSON_ESCAPED);
  bt_buffer_text(out, "\n\n");
  return BT_OK;
}
