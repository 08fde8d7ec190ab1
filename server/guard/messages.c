/* Anthropic's Messages. A reply's items are its content blocks. */
#include "server/guard/wire.h"

#define PARTIAL_INPUT "partial_json" /* where a streamed block keeps its input until that is whole */

/* ---- Requests ---- */

static bt_status read_fields(const json_t *fields, const upstream *to, json_t *events) {
  (void)to;
  json_auto_t *mcp = json_string("mcp_servers"), *container = json_string("container");
  if (json_array_size(json_object_get(fields, "mcp_servers")))
    BT_TRY(wire_add_event(events, "provided", "tool", mcp));
  const json_t *named = json_object_get(fields, "container");
  return named && !json_is_null(named) ? wire_add_event(events, "provided", "tool", container) : BT_OK;
}

static bt_status read_system(const json_t *system, json_t *events) {
  return wire_read_content(system, "system", events);
}

static bool is_clients(const json_t *tool) {
  static const char *const types[] = {"custom", "bash_2*", "text_editor_2*", "computer_2*", "memory_2*"};
  for (size_t i = 0; i < BT_COUNT(types); i++)
    if (wire_is(tool, "type", types[i])) return true;
  return !json_is_string(json_object_get(tool, "type"));
}

static bt_status read_tool(const json_t *tool, json_t *events) {
  const json_t *name = json_object_get(tool, "name");
  if (is_clients(tool)) return BT_OK;
  return wire_add_event(events, "provided", "tool", name ? name : json_object_get(tool, "type"));
}

static bt_status define_tool(const json_t *tool, json_t *definitions) {
  return is_clients(tool) ? wire_add_definition(definitions, tool, "input_schema") : BT_OK;
}

static bt_status read_block(const json_t *block, const char *kind, json_t *events) {
  if (wire_is(block, "type", "tool_result"))
    return wire_read_result(json_object_get(block, "tool_use_id"), json_object_get(block, "content"),
                            bt_json_get_flag(block, "is_error"), events);
  if (wire_is(block, "type", "tool_addition") || wire_is(block, "type", "tool_removal")) {
    const json_t *definition = json_object_get(json_object_get(block, "tool"), "definition");
    return definition ? read_tool(definition, events) : BT_OK;
  }
  bool is_own = strcmp(kind, "said") == 0;
  if (is_own && wire_is(block, "type", "tool_use")) return wire_read_called(&guard_messages, block, events);
  return is_own && wire_is(block, "type", "*thinking") ? BT_OK : wire_read_content(block, kind, events);
}

static bt_status read_message(const json_t *message, json_t *events) {
  const json_t *content = json_object_get(message, "content");
  const char *kind = "said";
  if (wire_is(message, "role", "user")) kind = "user";
  if (wire_is(message, "role", "system")) kind = "system";
  if (!json_is_array(content)) return wire_read_content(content, kind, events);
  for (bt_walk block = {.of = content}; bt_walk_next(&block);) BT_TRY(read_block(block.value, kind, events));
  return BT_OK;
}

static bt_status add_turn(json_t *request, const guard_reply *reply, const json_t *answers) {
  json_t *messages = json_object_get(request, "messages"), *results = json_array();
  json_auto_t *turn = json_pack("{ss so}", "role", "user", "content", results), *blocks = json_array();
  if (!turn) return bt_out_of_memory();
  for (bt_walk item = {.of = reply->items}; bt_walk_next(&item);) {
    json_t *block = json_copy(item.value);
    json_object_del(block, PARTIAL_INPUT);
    BT_TRY(bt_json_append(blocks, block));
  }
  for (bt_walk answer = {.of = answers}; bt_walk_next(&answer);)
    BT_TRY(bt_json_append(results, json_pack("{ss ss sO sb}", "type", "tool_result", "tool_use_id",
                                             answer.key.bytes, "content", answer.value, "is_error", true)));
  BT_TRY(bt_json_append(messages, json_pack("{ss sO}", "role", "assistant", "content", blocks)));
  json_object_del(request, "tool_choice"); /* or it might have to make the same call again */
  return bt_json_append(messages, bt_steal(&turn));
}

/* The provider joins it to a message of the user's that comes before. */
static bt_status add_message(json_t *request, json_t *text) {
  return bt_json_append(json_object_get(request, "messages"),
                        json_pack("{ss sO}", "role", "user", "content", text));
}

/* ---- Replies ---- */

static bool is_call(const json_t *block) { return wire_is(block, "type", "tool_use"); }

static bt_status read_reply(guard_reply *reply, json_t *whole) {
  reply->whole = json_incref(whole);
  for (bt_walk block = {.of = json_object_get(whole, "content")}; bt_walk_next(&block);) {
    json_object_del(block.value, PARTIAL_INPUT);
    BT_TRY(reply_add_item(reply, block.value, false));
  }
  return BT_OK;
}

static bt_status read_call(const json_t *item, json_t **out) {
  const json_t *partial = json_object_get(item, PARTIAL_INPUT);
  if (!is_call(item)) return BT_OK;
  return wire_make_call(json_object_get(item, "id"), json_object_get(item, "name"),
                        json_string_length(partial) ? partial : json_object_get(item, "input"), out);
}

static bt_status set_arguments(json_t *item, const json_t *args) {
  json_object_del(item, PARTIAL_INPUT);
  return bt_json_set(item, "input", bt_json_share(args));
}

static json_t *text_item(json_t *text) { return json_pack("{ss sO}", "type", "text", "text", text); }

static bt_status read_said(const json_t *item, json_t *texts, json_t *ids) {
  (void)ids;
  json_t *text = json_object_get(item, "text");
  return json_string_length(text) ? bt_json_append(texts, json_incref(text)) : BT_OK;
}

/* ---- Streams ---- */

/* Takes `event`. */
static bt_status send_event(guard_reply *reply, json_t *event) {
  return reply_send(reply, bt_json_get_text(event, "type"), event);
}

static bt_status send_at(guard_reply *reply, json_t *event, size_t index) {
  BT_TRY(bt_json_set(event, "index", json_integer((json_int_t)index)));
  return send_event(reply, json_incref(event));
}

static bt_status read_block_event(guard_reply *reply, bt_span raw, json_t *event) {
  size_t index;
  if (wire_is(event, "type", "content_block_start")) {
    json_auto_t *block = json_deep_copy(json_object_get(event, "content_block"));
    BT_TRY(reply_add_item(reply, block, !is_call(block)));
    if (json_integer_value(json_object_get(event, "index")) + 1 != (json_int_t)json_array_size(reply->items))
      return bt_fail(BT_MODEL, "the provider's stream begins its parts out of order");
  }
  BT_TRY(reply_find_item(reply, json_object_get(event, "index"), &index));
  for (bt_walk part = {.of = json_object_get(event, "delta")}; bt_walk_next(&part) && part.key.bytes;)
    if (!bt_span_is(part.key, "type"))
      BT_TRY(reply_add_piece(reply, json_array_get(reply->items, index), part.key.bytes, part.value));
  if (index >= reply->streamed)
    return is_call(json_array_get(reply->items, index))
               ? BT_OK
               : bt_json_append(json_array_get(reply->withheld, index), json_incref(event));
  if (reply->round == 1) return reply_send_raw(reply, bt_json_get_text(event, "type"), raw);
  return send_at(reply, event, json_array_size(reply->given) - reply->streamed + index);
}

static bt_status begin(guard_reply *reply, json_t *event) {
  json_t *message = json_object_get(event, "message");
  if (reply->whole || !json_is_object(message) || json_array_size(json_object_get(message, "content")))
    return bt_fail(BT_MODEL, "the provider's stream does not begin with one empty message");
  reply->whole = json_incref(message);
  return reply->round == 1 ? send_event(reply, json_incref(event)) : BT_OK;
}

/* A model may have cut a call's input short. Then it stays as text, and the call is refused. */
static bt_status end(guard_reply *reply) {
  BT_TRY(reply_join_pieces(reply));
  for (bt_walk block = {.of = reply->items}; bt_walk_next(&block);) {
    json_t *input;
    if (bt_succeeded(bt_json_parse(bt_json_span_at(block.value, PARTIAL_INPUT), &input)))
      BT_TRY(bt_json_set(block.value, "input", input));
  }
  reply->complete = reply->whole != NULL;
  return BT_OK;
}

static bt_status read_event(guard_reply *reply, bt_span raw, json_t *event) {
  json_t *usage = json_object_get(reply->whole, "usage");
  if (!event) return BT_OK;
  if (wire_is(event, "type", "error")) return reply_pass_on_failure(reply, raw);
  if (wire_is(event, "type", "message_start")) return begin(reply, event);
  if (wire_is(event, "type", "content_block_*")) return read_block_event(reply, raw, event);
  if (!wire_is(event, "type", "message_*"))
    return reply_send_raw(reply, bt_json_get_text(event, "type"), raw);
  if (json_is_object(usage) && json_is_object(json_object_get(event, "usage")) &&
      json_object_update(usage, json_object_get(event, "usage")))
    return bt_out_of_memory();
  BT_TRY(bt_json_append(reply->ending, json_incref(event)));
  return wire_is(event, "type", "message_stop") ? end(reply) : BT_OK;
}

static bt_status send_item(guard_reply *reply, json_t *item, const json_t *events) {
  json_auto_t *written = NULL;
  if (!events) {
    json_t *start = json_copy(item), *partial = json_object_get(item, PARTIAL_INPUT), *delta;
    json_object_del(start, PARTIAL_INPUT);
    if (is_call(item)) {
      json_object_set_new(start, "input", json_object());
      delta = json_pack("{ss so}", "type", "input_json_delta", PARTIAL_INPUT,
                        json_string_length(partial) ? json_incref(partial)
                                                    : bt_json_written(json_object_get(item, "input")));
    } else {
      json_object_set_new(start, "text", json_string(""));
      delta = json_pack("{ss sO}", "type", "text_delta", "text", json_object_get(item, "text"));
    }
    BT_TRY(bt_json_made(json_pack("[{ss so} {ss so} {ss}]", "type", "content_block_start", "content_block",
                                  start, "type", "content_block_delta", "delta", delta, "type",
                                  "content_block_stop"),
                        &written));
  }
  for (bt_walk event = {.of = events ? events : written}; bt_walk_next(&event);)
    BT_TRY(send_at(reply, event.value, json_array_size(reply->given)));
  return BT_OK;
}

static bt_status set_stop_reason(json_t *message, bool has_calls) {
  bool stops = wire_is(message, "stop_reason", "tool_use") && !has_calls;
  return stops ? bt_json_set(message, "stop_reason", json_string("end_turn")) : BT_OK;
}

static bt_status conclude(guard_reply *reply, bool has_calls) {
  json_t *usage = json_object_get(reply->whole, "usage");
  BT_TRY(reply_total_usage(reply, usage));
  if (!reply->stream) {
    BT_TRY(set_stop_reason(reply->whole, has_calls));
    return bt_json_set(reply->whole, "content", json_incref(reply->given));
  }
  for (bt_walk event = {.of = reply->ending}; bt_walk_next(&event);) {
    BT_TRY(set_stop_reason(json_object_get(event.value, "delta"), has_calls));
    if (reply->round > 1 && usage && json_object_get(event.value, "usage"))
      BT_TRY(bt_json_set(event.value, "usage", json_incref(usage)));
    BT_TRY(send_event(reply, json_incref(event.value)));
  }
  return BT_OK;
}

static bt_status send_failure(guard_reply *reply, json_t *message) {
  return send_event(
      reply, json_pack("{ss s{ss sO}}", "type", "error", "error", "type", "api_error", "message", message));
}

const guard_wire guard_messages = {
    .provider = UPSTREAM_ANTHROPIC,
    .path = "/messages",
    .history = "messages",
    .system = "system",
    .read_fields = read_fields,
    .read_system = read_system,
    .read_tool = read_tool,
    .read_message = read_message,
    .define_tool = define_tool,
    .add_turn = add_turn,
    .add_message = add_message,
    .read_reply = read_reply,
    .read_event = read_event,
    .read_call = read_call,
    .set_arguments = set_arguments,
    .text_item = text_item,
    .read_said = read_said,
    .send_item = send_item,
    .conclude = conclude,
    .send_failure = send_failure,
};
