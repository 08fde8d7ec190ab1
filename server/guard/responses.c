/* OpenAI's Responses. A reply's items are its output.
 *
 * The provider may keep the conversation, with calls in it that the client was never given. So the note for a
 * response's id is {"id", "owed"}: the id under which the provider really has it, and the results that it
 * still expects. */
#include "server/guard/wire.h"

/* ---- Requests ---- */

static const char *conversation_of(const json_t *fields) {
  const char *id = bt_json_get_text(fields, "conversation");
  return id ? id : bt_json_get_text(json_object_get(fields, "conversation"), "id");
}

static const char *continues(const json_t *fields) {
  const char *previous = bt_json_get_text(fields, "previous_response_id");
  return previous ? previous : conversation_of(fields);
}

/* Anyone with the provider's key can add to a stored conversation or prompt. */
static bt_status read_fields(const json_t *fields, const upstream *to, json_t *events) {
  json_auto_t *prompt = json_string("prompt");
  if (bt_json_get_flag(fields, "background") || json_is_object(json_object_get(fields, "background_options")))
    return bt_fail(BT_USAGE, "a `background` response would be fetched past the guard; leave that out");
  if (json_is_object(json_object_get(fields, "prompt")))
    BT_TRY(wire_add_event(events, "provided", "tool", prompt));
  if (!conversation_of(fields)) return BT_OK;
  if (to->takes_unseen_history) return wire_add_event(events, "unseen", NULL, NULL);
  return bt_fail(BT_USAGE,
                 "the guard cannot see what a stored `conversation` holds. To take it as untrusted, give the "
                 "upstream unseen_history = true");
}

static bt_status read_system(const json_t *system, json_t *events) {
  return wire_read_content(system, "system", events);
}

static bt_status read_tool(const json_t *tool, json_t *events) {
  static const char *const clients[] = {"function", "custom", "computer*", "local_shell", "apply_patch"};
  for (bt_walk inner = {.of = json_object_get(tool, "tools")};
       wire_is(tool, "type", "namespace") && bt_walk_next(&inner);)
    BT_TRY(read_tool(inner.value, events));
  bool is_clients =
      wire_is(tool, "type", "namespace") ||
      (wire_is(tool, "type", "shell") && wire_is(json_object_get(tool, "environment"), "type", "local"));
  for (size_t i = 0; i < BT_COUNT(clients); i++) is_clients |= wire_is(tool, "type", clients[i]);
  return is_clients ? BT_OK : wire_add_event(events, "provided", "tool", json_object_get(tool, "type"));
}

/* A tool in a namespace is called NAMESPACE_TOOL. */
static json_t *full_name(const char *namespace, const json_t *name) {
  return namespace && json_is_string(name) ? bt_json_format("%s_%s", namespace, json_string_value(name))
                                           : bt_json_share(name);
}

static bt_status define_tool(const json_t *tool, json_t *definitions) {
  if (!wire_is(tool, "type", "namespace")) return wire_add_definition(definitions, tool, "parameters");
  for (bt_walk inner = {.of = json_object_get(tool, "tools")}; bt_walk_next(&inner);) {
    json_auto_t *named = json_copy(inner.value);
    if (!json_is_string(json_object_get(named, "name"))) continue;
    BT_TRY(bt_json_set(named, "name",
                       full_name(bt_json_get_text(tool, "name"), json_object_get(named, "name"))));
    BT_TRY(wire_add_definition(definitions, named, "parameters"));
  }
  return BT_OK;
}

/* The provider runs those that have no call_id. */
static bool is_call(const json_t *item) {
  if (wire_is(item, "type", "function_call")) return true;
  return json_object_get(item, "call_id") && !json_is_null(json_object_get(item, "call_id")) &&
         !wire_is(item, "type", "*_output");
}

static bt_status read_message(const json_t *item, json_t *events) {
  const json_t *content = json_object_get(item, "content"), *id = json_object_get(item, "id");
  if (json_is_string(item)) return wire_read_content(item, "user", events);
  if (!wire_is(item, "type", "mcp_list_tools"))
    for (bt_walk tool = {.of = json_object_get(item, "tools")}; bt_walk_next(&tool);)
      BT_TRY(read_tool(tool.value, events));
  if (wire_is(item, "role", "system") || wire_is(item, "role", "developer"))
    return wire_read_content(content, "system", events);
  if (wire_is(item, "role", "user")) return wire_read_content(content, "user", events);
  if (wire_is(item, "role", "assistant")) return wire_read_content(content, "said", events);
  if (wire_is(item, "type", "*_output"))
    return wire_read_result(json_object_get(item, "call_id"), json_object_get(item, "output"), false, events);
  if (is_call(item)) return wire_read_called(&guard_responses, item, events);
  if (wire_is(item, "type", "reasoning")) return BT_OK;
  return json_is_string(id) ? wire_add_event(events, "reference", "id", id)
                            : wire_add_event(events, "unseen", NULL, NULL);
}

/* The request's input as a list, borrowed. */
static bt_status input_of(json_t *request, json_t **out) {
  json_t *input = json_object_get(request, "input");
  if (json_is_string(input))
    BT_TRY(bt_json_set(request, "input", json_pack("[{ss sO}]", "role", "user", "content", input)));
  else if (!json_is_array(input))
    BT_TRY(bt_json_set(request, "input", json_array()));
  *out = json_object_get(request, "input");
  return BT_OK;
}

static bt_status add_outputs(const json_t *items, const json_t *answers, json_t *list) {
  for (bt_walk item = {.of = items}; bt_walk_next(&item);) {
    const char *id = bt_json_get_text(item.value, "call_id");
    json_t *answer = id && is_call(item.value) ? json_object_get(answers, id) : NULL;
    if (answer)
      BT_TRY(bt_json_append(list, json_pack("{so ss sO}", "type",
                                            bt_json_format("%s_output", bt_json_text_at(item.value, "type")),
                                            "call_id", id, "output", answer)));
  }
  return BT_OK;
}

static bt_status add_turn(json_t *request, const guard_reply *reply, const json_t *answers) {
  bool is_kept = !json_is_false(json_object_get(request, "store"));
  json_t *input;
  BT_TRY(input_of(request, &input));
  if (conversation_of(request)) json_array_clear(input); /* the provider has added it all */
  for (bt_walk item = {.of = conversation_of(request) ? NULL : reply->items}; bt_walk_next(&item);) {
    json_auto_t *again = json_copy(item.value);
    if (!is_kept && wire_is(again, "type", "reasoning") && !bt_json_get_text(again, "encrypted_content"))
      continue;
    if (!is_kept && !wire_is(again, "type", "reasoning")) json_object_del(again, "id");
    BT_TRY(bt_json_append(input, bt_steal(&again)));
  }
  json_object_del(request, "tool_choice"); /* or it might have to make the same call again */
  return add_outputs(reply->items, answers, input);
}

static bt_status add_message(json_t *request, json_t *text) {
  json_t *input;
  BT_TRY(input_of(request, &input));
  return bt_json_append(input, json_pack("{ss sO}", "role", "user", "content", text));
}

static bt_status take_note(json_t *request, const json_t *note) {
  json_auto_t *owed = json_copy(json_object_get(note, "owed"));
  json_t *input;
  BT_TRY(input_of(request, &input));
  if (json_array_extend(owed, input)) return bt_out_of_memory();
  BT_TRY(bt_json_set(request, "input", bt_steal(&owed)));
  return conversation_of(request)
             ? BT_OK
             : bt_json_set(request, "previous_response_id", json_incref(json_object_get(note, "id")));
}

static bt_status leave_note(const guard_reply *reply, const json_t *request, const json_t *answers,
                            json_t *ids) {
  json_t *real = json_object_get(reply->whole, "id"), *known = reply->id ? reply->id : real;
  json_auto_t *owed = json_array();
  if (!json_is_string(known) || !json_is_string(real)) return BT_OK;
  BT_TRY(add_outputs(reply->items, answers, owed));
  json_auto_t *note = json_array_size(owed) || !json_equal(known, real)
                          ? json_pack("{sO sO}", "id", real, "owed", owed)
                          : json_object();
  if (conversation_of(request)) BT_TRY(bt_json_set(ids, conversation_of(request), json_incref(note)));
  return bt_json_set(ids, json_string_value(known), bt_steal(&note));
}

/* ---- Replies ---- */

static bt_status read_reply(guard_reply *reply, json_t *whole) {
  reply->whole = json_incref(whole);
  for (bt_walk item = {.of = json_object_get(whole, "output")}; bt_walk_next(&item);)
    BT_TRY(reply_add_item(reply, item.value, false));
  return BT_OK;
}

/* A built-in call, such as a "local_shell_call", is named for its type, and all that it holds are its
 * arguments. */
static bt_status read_call(const json_t *item, json_t **out) {
  static const char *const envelope[] = {"type", "id", "call_id", "status", "name", "namespace"};
  const json_t *id = json_object_get(item, "call_id"), *own_name = json_object_get(item, "name");
  bt_span type = bt_json_span_at(item, "type");
  if (!is_call(item)) return BT_OK;
  if (wire_is(item, "type", "*_call")) type.length -= strlen("_call");
  json_auto_t *name =
      own_name ? full_name(bt_json_get_text(item, "namespace"), own_name) : bt_json_string(type);
  if (bt_span_is(type, "function")) return wire_make_call(id, name, json_object_get(item, "arguments"), out);
  json_auto_t *args = json_copy((json_t *)item);
  for (size_t i = 0; i < BT_COUNT(envelope); i++) json_object_del(args, envelope[i]);
  return args ? wire_make_call(id, name, args, out) : bt_out_of_memory();
}

static bt_status set_arguments(json_t *item, const json_t *args) {
  if (wire_is(item, "type", "function_call")) return bt_json_set(item, "arguments", bt_json_written(args));
  return json_object_update(item, (json_t *)args) ? bt_out_of_memory() : BT_OK;
}

static json_t *text_item(json_t *text) {
  char digits[25];
  if (!bt_succeeded(bt_random_hex(digits, sizeof digits))) return NULL;
  return json_pack("{ss so ss ss s[{ss sO s[]}]}", "type", "message", "id", json_sprintf("msg_%s", digits),
                   "role", "assistant", "status", "completed", "content", "type", "output_text", "text", text,
                   "annotations");
}

static bt_status read_said(const json_t *item, json_t *texts, json_t *ids) {
  const char *id = bt_json_get_text(item, "id");
  for (bt_walk part = {.of = json_object_get(item, "content")};
       wire_is(item, "type", "message") && bt_walk_next(&part);) {
    json_t *text = json_object_get(part.value, wire_is(part.value, "type", "refusal") ? "refusal" : "text");
    if (json_string_length(text)) BT_TRY(bt_json_append(texts, json_incref(text)));
  }
  return id ? bt_json_set(ids, id, json_null()) : BT_OK;
}

/* ---- Streams ---- */

static bt_status send_event(guard_reply *reply, json_t *event) {
  BT_TRY(bt_json_set(event, "sequence_number", json_integer(reply->events_sent)));
  return reply_send(reply, bt_json_get_text(event, "type"), json_incref(event));
}

static bt_status send_at(guard_reply *reply, json_t *event, size_t index) {
  BT_TRY(bt_json_set(event, "output_index", json_integer((json_int_t)index)));
  return send_event(reply, event);
}

/* The provider refuses reasoning that comes back without the item that followed it, which may be a call that
 * is held. So reasoning is withheld too, until it has text to show or something that is no call follows. */
static bt_status release_reasoning(guard_reply *reply, size_t up_to) {
  for (size_t i = reply->streamed; i < up_to; i++)
    if (is_call(json_array_get(reply->items, i))) return BT_OK;
  for (; reply->streamed < up_to; reply->streamed++) {
    for (bt_walk event = {.of = json_array_get(reply->withheld, reply->streamed)}; bt_walk_next(&event);)
      BT_TRY(send_at(reply, event.value, json_array_size(reply->given)));
    BT_TRY(bt_json_append(reply->given, json_incref(json_array_get(reply->items, reply->streamed))));
  }
  return BT_OK;
}

static bt_status read_item_event(guard_reply *reply, json_t *event) {
  json_t *given = json_object_get(event, "item");
  size_t index;
  if (wire_is(event, "type", "response.output_item.*") &&
      json_integer_value(json_object_get(event, "output_index")) ==
          (json_int_t)json_array_size(reply->items)) {
    json_auto_t *item = json_copy(given);
    BT_TRY(reply_add_item(reply, item, false));
  }
  BT_TRY(reply_find_item(reply, json_object_get(event, "output_index"), &index));
  json_t *item = json_array_get(reply->items, index);
  if (json_is_object(given) && json_object_update(item, given)) return bt_out_of_memory();
  if (is_call(item))
    return index < reply->streamed ? bt_fail(BT_MODEL, "the provider's stream turns a part into a call")
                                   : BT_OK;
  if (index < reply->streamed)
    return send_at(reply, event, json_array_size(reply->given) - reply->streamed + index);
  BT_TRY(bt_json_append(json_array_get(reply->withheld, index), json_incref(event)));
  bool shows = !wire_is(item, "type", "reasoning") || wire_is(event, "type", "*.delta");
  return shows ? release_reasoning(reply, index + 1) : BT_OK;
}

/* Some servers give items only in the last event. */
static bt_status end(guard_reply *reply, json_t *event, json_t *response) {
  for (bt_walk item = {.of = json_object_get(response, "output")}; bt_walk_next(&item);)
    if (item.index >= json_array_size(reply->items)) BT_TRY(reply_add_item(reply, item.value, false));
  json_decref(reply->whole);
  reply->whole = json_incref(response);
  reply->complete = true;
  return bt_json_append(reply->ending, json_incref(event));
}

static bt_status read_event(guard_reply *reply, bt_span raw, json_t *event) {
  json_t *response = json_object_get(event, "response");
  if (!event || reply->complete) return BT_OK;
  if (wire_is(event, "type", "error")) return reply_pass_on_failure(reply, raw);
  if (json_object_get(event, "output_index") || json_object_get(event, "item"))
    return read_item_event(reply, event);
  if (!json_is_object(response)) return send_event(reply, event);
  if (!reply->id) reply->id = json_incref(json_object_get(response, "id"));
  if (wire_is(event, "type", "response.*complete*") || wire_is(event, "type", "response.failed"))
    return end(reply, event, response);
  BT_TRY(bt_json_set(response, "output", json_array()));
  return reply->round == 1 ? send_event(reply, event) : BT_OK;
}

/* The events that would have brought the item. NULL when out of memory. */
static json_t *events_for(json_t *item) {
  json_t *id = json_object_get(item, "id"), *arguments = json_object_get(item, "arguments");
  json_t *part = json_array_get(json_object_get(item, "content"), 0), *text = json_object_get(part, "text");
  json_auto_t *start = json_copy(item), *events = NULL;
  if (wire_is(item, "type", "function_call") && json_is_string(arguments)) {
    json_object_set_new(start, "arguments", json_string(""));
    events = json_pack("[{ss sO? sO} {ss sO? sO? sO}]", "type", "response.function_call_arguments.delta",
                       "item_id", id, "delta", arguments, "type", "response.function_call_arguments.done",
                       "item_id", id, "name", json_object_get(item, "name"), "arguments", arguments);
  } else if (wire_is(item, "type", "message") && text) {
    json_object_set_new(start, "content", json_array());
    events =
        json_pack("[{ss sO? si s{ss ss s[]}} {ss sO? si sO s[]} {ss sO? si sO s[]} {ss sO? si sO}]", "type",
                  "response.content_part.added", "item_id", id, "content_index", 0, "part", "type",
                  "output_text", "text", "", "annotations", "type", "response.output_text.delta", "item_id",
                  id, "content_index", 0, "delta", text, "logprobs", "type", "response.output_text.done",
                  "item_id", id, "content_index", 0, "text", text, "logprobs", "type",
                  "response.content_part.done", "item_id", id, "content_index", 0, "part", part);
  } else {
    events = json_array();
  }
  if (json_array_insert_new(events, 0,
                            json_pack("{ss sO}", "type", "response.output_item.added", "item", start)) ||
      json_array_append_new(events, json_pack("{ss sO}", "type", "response.output_item.done", "item", item)))
    return NULL;
  return bt_steal(&events);
}

static bt_status send_item(guard_reply *reply, json_t *item, const json_t *events) {
  json_auto_t *written = events ? bt_json_share(events) : events_for(item);
  if (!written) return bt_out_of_memory();
  for (bt_walk event = {.of = written}; bt_walk_next(&event);)
    BT_TRY(send_at(reply, event.value, json_array_size(reply->given)));
  return BT_OK;
}

static bt_status conclude(guard_reply *reply, bool has_calls) {
  (void)has_calls;
  BT_TRY(reply_total_usage(reply, json_object_get(reply->whole, "usage")));
  BT_TRY(bt_json_set(reply->whole, "output", json_incref(reply->given)));
  if (reply->id) BT_TRY(bt_json_set(reply->whole, "id", json_incref(reply->id)));
  return reply->stream ? send_event(reply, json_array_get(reply->ending, 0)) : BT_OK;
}

static bt_status send_failure(guard_reply *reply, json_t *message) {
  json_auto_t *event =
      json_pack("{ss ss sO sn s{ss ss sO}}", "type", "error", "code", "server_error", "message", message,
                "param", "error", "type", "server_error", "code", "server_error", "message", message);
  return event ? send_event(reply, event) : bt_out_of_memory();
}

const guard_wire guard_responses = {
    .provider = UPSTREAM_OPENAI,
    .path = "/responses",
    .history = "input",
    .system = "instructions",
    .read_fields = read_fields,
    .read_system = read_system,
    .read_tool = read_tool,
    .read_message = read_message,
    .define_tool = define_tool,
    .continues = continues,
    .take_note = take_note,
    .add_turn = add_turn,
    .add_message = add_message,
    .read_reply = read_reply,
    .read_event = read_event,
    .read_call = read_call,
    .set_arguments = set_arguments,
    .text_item = text_item,
    .read_said = read_said,
    .leave_note = leave_note,
    .send_item = send_item,
    .conclude = conclude,
    .send_failure = send_failure,
};
