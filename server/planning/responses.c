/* OpenAI's Responses API. Nothing is stored for it: the id of a response or an item names its run. */
#include "server/planning/wire.h"

#define RESPONSE_PREFIX "resp_"
#define MESSAGE_PREFIX "msg_"
#define CALL_ITEM_PREFIX "fc_" /* followed by the call's id */

/* ---- Reading ---- */

static bt_status add_reference(conversation *talk, const char *id, reply_id origin) {
  if (!*origin.run) return bt_fail(BT_MISSING, "%.80s is not an id that this server gave", id);
  return conversation_add(
      talk,
      (message){.role = ROLE_ASSISTANT, .text = json_string(""), .is_reference = true, .origin = origin});
}

static bt_status read_reference(const char *id, conversation *talk) {
  bool is_call = !strncmp(id, CALL_ITEM_PREFIX, strlen(CALL_ITEM_PREFIX));
  return add_reference(talk, id,
                       is_call ? reply_id_of_call(id + strlen(CALL_ITEM_PREFIX))
                               : reply_id_read(id, MESSAGE_PREFIX));
}

static bt_status read_item(const json_t *item, conversation *talk) {
  const char *type = bt_json_text_at(item, "type"), *call_id = bt_json_get_text(item, "call_id");
  if (!strcmp(type, "reasoning")) return BT_OK; /* another model's */
  if (!strcmp(type, "function_call"))
    return conversation_add_call(talk, call_id, json_object_get(item, "arguments"));
  if (!strcmp(type, "function_call_output")) {
    if (!call_id) return bt_fail(BT_USAGE, "a function_call_output needs `call_id`");
    return wire_add_message(talk, (message){.role = ROLE_TOOL, .call_id = call_id},
                            json_object_get(item, "output"));
  }
  if (!strcmp(type, "item_reference") ||
      (!*type && !json_object_get(item, "role") && *bt_json_text_at(item, "id")))
    return read_reference(bt_json_text_at(item, "id"), talk);
  if (*type && strcmp(type, "message"))
    return bt_fail(BT_USAGE, "an item of the type %.80s is not supported", type);
  message added = {0};
  BT_TRY(wire_read_role(item, &added.role));
  if (added.role == ROLE_ASSISTANT) added.origin = reply_id_read(bt_json_text_at(item, "id"), MESSAGE_PREFIX);
  return wire_add_message(talk, added, json_object_get(item, "content"));
}

static bt_status read_tool(const json_t *tool, conversation *talk) {
  if (strcmp(bt_json_text_at(tool, "type"), "function"))
    return bt_fail(BT_USAGE, "only tools of the type \"function\" are supported, since your loop runs them");
  return conversation_add_tool(talk, tool, "parameters");
}

static bt_status read_input(const json_t *body, conversation *talk) {
  const json_t *input = json_object_get(body, "input"), *instructions = json_object_get(body, "instructions");
  const char *previous = NULL;
  BT_TRY(wire_read_string(body, "previous_response_id", &previous));
  if (instructions)
    BT_TRY(bt_within(wire_add_message(talk, (message){.role = ROLE_SYSTEM}, instructions), "instructions"));
  if (previous) BT_TRY(add_reference(talk, previous, reply_id_read(previous, RESPONSE_PREFIX)));
  talk->is_tail = previous != NULL;
  if (json_is_string(input)) return wire_add_message(talk, (message){.role = ROLE_USER}, input);
  if (!json_array_size(input) && !previous)
    return bt_fail(BT_USAGE, "`input` must be text, or a list that is not empty");
  return wire_read_each(body, "input", read_item, talk);
}

static bt_status read_request(const json_t *body, conversation *talk) {
  static const char *const unsupported[] = {"conversation", "prompt", "background"};
  for (size_t i = 0; i < BT_COUNT(unsupported); i++) {
    const json_t *value = json_object_get(body, unsupported[i]);
    if (value && !json_is_false(value)) return bt_fail(BT_USAGE, "`%s` is not supported", unsupported[i]);
  }
  BT_TRY(read_input(body, talk));
  BT_TRY(wire_read_each(body, "tools", read_tool, talk));
  const json_t *format = json_object_get(json_object_get(body, "text"), "format");
  BT_TRY(wire_read_format(format, json_object_get(format, "schema"), talk));
  return wire_read_openai_options(body, bt_json_get_text(json_object_get(body, "tool_choice"), "name"), talk);
}

/* ---- Writing ---- */

static bt_status add_output(const reply *made, json_t *output) {
  for (bt_walk call = {.of = made->calls}; bt_walk_next(&call);) {
    const char *id = bt_json_text_at(call.value, "id");
    BT_TRY(bt_json_append(
        output, json_pack("{ss ss+ ss ss so ss}", "type", "function_call", "id", CALL_ITEM_PREFIX, id,
                          "call_id", id, "name", bt_json_text_at(call.value, "name"), "arguments",
                          bt_json_written(json_object_get(call.value, "args")), "status", "completed")));
  }
  if (!made->text) return BT_OK;
  char id[ID_SIZE];
  reply_id_write(&made->id, MESSAGE_PREFIX, id);
  json_t *part = made->is_refusal ? json_pack("{ss sO}", "type", "refusal", "refusal", made->text)
                                  : json_pack("{ss sO s[] s[]}", "type", "output_text", "text", made->text,
                                              "annotations", "logprobs");
  return bt_json_append(output, json_pack("{ss ss ss ss s[o]}", "type", "message", "id", id, "role",
                                          "assistant", "status", "completed", "content", part));
}

static bt_status write_reply(const json_t *body, const conversation *talk, const reply *made, json_t **out) {
  char id[ID_SIZE];
  reply_id_write(&made->id, RESPONSE_PREFIX, id);
  json_t *usage = json_pack("{sI s{sisi} sI s{si} sI}", "input_tokens", made->input_tokens,
                            "input_tokens_details", "cached_tokens", 0, "cache_write_tokens", 0,
                            "output_tokens", made->output_tokens, "output_tokens_details", "reasoning_tokens",
                            0, "total_tokens", made->input_tokens + made->output_tokens);
  BT_TRY(bt_json_made(json_pack("{ss ss sI ss ss sn sn s[] sb s[] ss so sO}", "id", id, "object", "response",
                                "created_at", (json_int_t)(bt_wall_ms() / 1000), "status", "completed",
                                "model", wire_model(talk), "error", "incomplete_details", "output",
                                "parallel_tool_calls", !talk->one_call_at_a_time, "tools", "tool_choice",
                                "auto", "usage", usage, "bactrian", made->about),
                      out));
  static const char *const echoed[] = {"tools",        "tool_choice",          "text",
                                       "instructions", "previous_response_id", "metadata"};
  for (size_t i = 0; i < BT_COUNT(echoed); i++)
    if (json_object_get(body, echoed[i]))
      BT_TRY(bt_json_set(*out, echoed[i], bt_json_share(json_object_get(body, echoed[i]))));
  return add_output(made, json_object_get(*out, "output"));
}

typedef struct {
  bt_buffer *out;
  json_int_t sequence;
  const bt_walk *item; /* that the events are about, or NULL */
} event_writer;

/* Writes "response.SUBJECT.STAGE", or "response.STAGE". Takes `fields`. */
static bt_status emit(event_writer *events, const char *subject, const char *stage, json_t *fields) {
  json_auto_t *held = fields;
  json_t *type = json_sprintf("response.%s%s%s", subject, *subject ? "." : "", stage);
  json_auto_t *event = json_pack("{so sI}", "type", type, "sequence_number", events->sequence++);
  if (!event || json_object_update(event, held)) return bt_out_of_memory();
  if (events->item) {
    BT_TRY(bt_json_set(event, "output_index", json_integer((json_int_t)events->item->index)));
    if (!json_object_get(event, "item"))
      BT_TRY(bt_json_set(event, "item_id", json_string(bt_json_text_at(events->item->value, "id"))));
  }
  return wire_write_event(events->out, bt_steal(&event));
}

/* A copy of `object` as it was before it had its `key`. Takes `empty`. NULL when out of memory. */
static json_t *begun(const json_t *object, const char *key, json_t *empty) {
  json_auto_t *copy = json_copy((json_t *)object);
  if (json_object_set_new(copy, key, empty)) return NULL;
  if (json_object_get(copy, "status") && json_object_set_new(copy, "status", json_string("in_progress")))
    return NULL;
  return bt_steal(&copy);
}

static bt_status stream_call(event_writer *events, const json_t *call) {
  json_t *arguments = json_object_get(call, "arguments");
  BT_TRY(emit(events, "output_item", "added",
              json_pack("{so}", "item", begun(call, "arguments", json_string("")))));
  BT_TRY(emit(events, "function_call_arguments", "delta", json_pack("{sO}", "delta", arguments)));
  return emit(events, "function_call_arguments", "done",
              json_pack("{sO ss}", "arguments", arguments, "name", bt_json_text_at(call, "name")));
}

static bt_status stream_message(event_writer *events, const json_t *item) {
  json_t *part = json_array_get(json_object_get(item, "content"), 0);
  const char *type = bt_json_text_at(part, "type"), *key = strcmp(type, "refusal") ? "text" : "refusal";
  json_t *text = json_object_get(part, key);
  BT_TRY(
      emit(events, "output_item", "added", json_pack("{so}", "item", begun(item, "content", json_array()))));
  BT_TRY(emit(events, "content_part", "added",
              json_pack("{si so}", "content_index", 0, "part", begun(part, key, json_string("")))));
  BT_TRY(
      emit(events, type, "delta", json_pack("{si sO s[]}", "content_index", 0, "delta", text, "logprobs")));
  BT_TRY(emit(events, type, "done", json_pack("{si sO s[]}", "content_index", 0, key, text, "logprobs")));
  return emit(events, "content_part", "done", json_pack("{si sO}", "content_index", 0, "part", part));
}

static bt_status write_stream(const conversation *talk, json_t *whole, bt_buffer *out) {
  (void)talk;
  event_writer events = {.out = out};
  json_auto_t *started = begun(whole, "output", json_array());
  BT_TRY(bt_json_set(started, "usage", json_null()));
  BT_TRY(emit(&events, "", "created", json_pack("{sO}", "response", started)));
  BT_TRY(emit(&events, "", "in_progress", json_pack("{sO}", "response", started)));
  for (bt_walk item = {.of = json_object_get(whole, "output")}; bt_walk_next(&item);) {
    events.item = &item;
    bool is_call = json_object_get(item.value, "call_id");
    BT_TRY(is_call ? stream_call(&events, item.value) : stream_message(&events, item.value));
    BT_TRY(emit(&events, "output_item", "done", json_pack("{sO}", "item", item.value)));
    events.item = NULL;
  }
  return emit(&events, "", "completed", json_pack("{sO}", "response", whole));
}

const wire_format wire_responses = {.read = read_request, .write = write_reply, .stream = write_stream};
