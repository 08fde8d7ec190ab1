/* OpenAI's Chat Completions. A reply's first item is its message, without the calls that are the other items.
 */
#include "server/guard/wire.h"

/* ---- Requests ---- */

static bt_status read_fields(const json_t *fields, const upstream *to, json_t *events) {
  (void)to;
  if (json_array_size(json_object_get(fields, "functions")))
    return bt_fail(BT_USAGE, "the guard does not take the deprecated `functions`; use `tools`");
  json_auto_t *search = json_string("web_search");
  bool searches =
      json_is_object(json_object_get(fields, "web_search_options")) || wire_is(fields, "model", "*-search-*");
  return searches ? wire_add_event(events, "provided", "tool", search) : BT_OK;
}

static bool is_clients(const json_t *tool) {
  return wire_is(tool, "type", "function") || wire_is(tool, "type", "custom");
}

static bt_status read_tool(const json_t *tool, json_t *events) {
  return is_clients(tool) ? BT_OK : wire_add_event(events, "provided", "tool", json_object_get(tool, "type"));
}

static bt_status define_tool(const json_t *tool, json_t *definitions) {
  if (!is_clients(tool)) return BT_OK;
  return wire_add_definition(definitions, json_object_get(tool, bt_json_get_text(tool, "type")),
                             "parameters");
}

static bt_status read_message(const json_t *message, json_t *events) {
  const json_t *content = json_object_get(message, "content");
  if (wire_is(message, "role", "system") || wire_is(message, "role", "developer"))
    return wire_read_content(content, "system", events);
  if (wire_is(message, "role", "user")) return wire_read_content(content, "user", events);
  if (wire_is(message, "role", "assistant")) {
    for (bt_walk call = {.of = json_object_get(message, "tool_calls")}; bt_walk_next(&call);)
      BT_TRY(wire_read_called(&guard_chat, call.value, events));
    return wire_read_content(content, "said", events);
  }
  if (wire_is(message, "role", "tool"))
    return wire_read_result(json_object_get(message, "tool_call_id"), content, false, events);
  return wire_add_event(events, "unseen", NULL, NULL);
}

/* The message of these items, with its calls. NULL when out of memory. */
static json_t *message_of(const json_t *items) {
  json_auto_t *message = json_copy(json_array_get(items, 0)), *calls = json_array();
  for (bt_walk item = {.of = items}; bt_walk_next(&item);) {
    bool is_call = !json_object_get(item.value, "role");
    if (is_call && json_array_append(calls, item.value)) return NULL;
    if (!is_call && item.index > 0 && json_object_update(message, item.value)) return NULL;
  }
  if (json_array_size(calls) && json_object_set(message, "tool_calls", calls)) return NULL;
  return bt_steal(&message);
}

static bt_status add_turn(json_t *request, const guard_reply *reply, const json_t *answers) {
  static const char *const only_in_replies[] = {"annotations", "refusal", "audio", "function_call"};
  json_t *messages = json_object_get(request, "messages"), *message = message_of(reply->items);
  for (size_t i = 0; i < BT_COUNT(only_in_replies); i++) json_object_del(message, only_in_replies[i]);
  BT_TRY(bt_json_append(messages, message));
  for (bt_walk answer = {.of = answers}; bt_walk_next(&answer);)
    BT_TRY(bt_json_append(messages, json_pack("{ss ss sO}", "role", "tool", "tool_call_id", answer.key.bytes,
                                              "content", answer.value)));
  json_object_del(request, "tool_choice"); /* or it might have to make the same call again */
  return BT_OK;
}

static bt_status add_message(json_t *request, json_t *text) {
  return bt_json_append(json_object_get(request, "messages"),
                        json_pack("{ss sO}", "role", "user", "content", text));
}

/* ---- Replies ---- */

static bool has_calls(const json_t *message) {
  return json_array_size(json_object_get(message, "tool_calls")) ||
         json_is_object(json_object_get(message, "function_call"));
}

/* Only the first choice's `tool_calls` are judged, so no other call may pass. */
static bt_status check_choice(const json_t *message, bool is_first) {
  if (is_first ? !json_is_object(json_object_get(message, "function_call")) : !has_calls(message))
    return BT_OK;
  return bt_fail(BT_USAGE, "the guard takes calls only as the `tool_calls` of one choice; leave `n` at 1");
}

static bt_status read_reply(guard_reply *reply, json_t *whole) {
  const json_t *choices = json_object_get(whole, "choices");
  json_t *message = json_object_get(json_array_get(choices, 0), "message");
  reply->whole = json_incref(whole);
  if (!json_is_object(message)) return BT_OK; /* such as a failure inside a 200 */
  for (bt_walk choice = {.of = choices}; bt_walk_next(&choice);)
    BT_TRY(check_choice(json_object_get(choice.value, "message"), choice.index == 0));
  json_auto_t *said = json_copy(message);
  json_object_del(said, "tool_calls");
  BT_TRY(bt_json_set(said, "role", json_string("assistant")));
  BT_TRY(reply_add_item(reply, said, false));
  for (bt_walk call = {.of = json_object_get(message, "tool_calls")}; bt_walk_next(&call);) {
    json_object_del(call.value, "role");
    BT_TRY(reply_add_item(reply, call.value, false));
  }
  return BT_OK;
}

static bt_status read_call(const json_t *item, json_t **out) {
  const json_t *id = json_object_get(item, "id"), *function = json_object_get(item, "function");
  const json_t *custom = json_object_get(item, "custom");
  if (json_object_get(item, "role")) return BT_OK;
  if (json_is_object(function))
    return wire_make_call(id, json_object_get(function, "name"), json_object_get(function, "arguments"), out);
  json_auto_t *args = json_pack("{sO?}", "input", json_object_get(custom, "input"));
  return args ? wire_make_call(id, json_object_get(custom, "name"), args, out) : bt_out_of_memory();
}

static bt_status set_arguments(json_t *item, const json_t *args) {
  json_t *function = json_object_get(item, "function");
  if (json_is_object(function)) return bt_json_set(function, "arguments", bt_json_written(args));
  return bt_json_set(json_object_get(item, "custom"), "input", json_incref(json_object_get(args, "input")));
}

static json_t *text_item(json_t *text) { return json_pack("{ss sO}", "role", "assistant", "content", text); }

static bt_status read_said(const json_t *item, json_t *texts, json_t *ids) {
  (void)ids;
  json_t *content = json_object_get(item, "content");
  return json_string_length(content) ? bt_json_append(texts, json_incref(content)) : BT_OK;
}

/* ---- Streams ---- */

static bt_status send_chunk(guard_reply *reply, json_t *chunk) {
  json_auto_t *taken = chunk;
  if (taken && reply->id) BT_TRY(bt_json_set(taken, "id", json_incref(reply->id)));
  return reply_send(reply, NULL, bt_steal(&taken));
}

static bt_status send_delta(guard_reply *reply, json_t *delta) {
  return send_chunk(reply, json_pack("{ss sO* sO* s[{si so sn}]}", "object", "chat.completion.chunk",
                                     "created", json_object_get(reply->whole, "created"), "model",
                                     json_object_get(reply->whole, "model"), "choices", "index", 0, "delta",
                                     delta, "finish_reason"));
}

/* A piece goes on with the latest call that has its index, unless it has another id. Some servers give no
 * index. */
static json_t *call_for_piece(const guard_reply *reply, const json_t *piece) {
  json_t *index = json_object_get(piece, "index"), *id = json_object_get(piece, "id");
  for (size_t i = json_array_size(reply->items); i-- > 1;) {
    json_t *call = json_array_get(reply->items, i);
    if (json_is_integer(index) && !json_equal(index, json_object_get(call, "index"))) continue;
    return !json_string_length(id) || json_equal(id, json_object_get(call, "id")) ? call : NULL;
  }
  return NULL;
}

static bt_status add_call_piece(guard_reply *reply, json_t *piece) {
  json_t *call = call_for_piece(reply, piece);
  json_object_del(piece, "role");
  if (!call) return reply_add_item(reply, piece, false);
  for (bt_walk part = {.of = piece}; bt_walk_next(&part);) {
    json_t *own = json_object_get(call, part.key.bytes);
    if (!own || json_is_null(own)) BT_TRY(bt_json_set(call, part.key.bytes, json_incref(part.value)));
    for (bt_walk field = {.of = part.value}; json_is_object(own) && bt_walk_next(&field) && field.key.bytes;)
      if (!bt_span_is(field.key, "name") || !json_string_length(json_object_get(own, "name")))
        BT_TRY(reply_add_piece(reply, own, field.key.bytes, field.value));
  }
  return BT_OK;
}

static bool says_something(const json_t *delta) {
  for (bt_walk part = {.of = delta}; bt_walk_next(&part);)
    if (!json_is_null(part.value) && !(json_is_string(part.value) && json_string_length(part.value) == 0))
      return true;
  return false;
}

/* Takes the calls out of the delta. */
static bt_status read_delta(guard_reply *reply, json_t *delta) {
  json_t *message = json_array_get(reply->items, 0);
  for (bt_walk piece = {.of = json_object_get(delta, "tool_calls")}; bt_walk_next(&piece);)
    BT_TRY(add_call_piece(reply, piece.value));
  json_object_del(delta, "tool_calls");
  for (bt_walk part = {.of = delta}; bt_walk_next(&part) && part.key.bytes;)
    if (!bt_span_is(part.key, "role")) BT_TRY(reply_add_piece(reply, message, part.key.bytes, part.value));
  if (reply->round > 1) json_object_del(delta, "role");
  return BT_OK;
}

static bt_status begin(guard_reply *reply, json_t *chunk) {
  json_auto_t *message = json_pack("{ss sn}", "role", "assistant", "content");
  BT_TRY(bt_json_made(json_object(), &reply->whole));
  BT_TRY(reply_add_item(reply, message, true));
  bool follows_text = json_string_length(
      json_object_get(json_array_get(reply->given, json_array_size(reply->given) - 2), "content"));
  if (json_object_update(reply->whole, chunk)) return bt_out_of_memory();
  return follows_text ? send_delta(reply, json_pack("{ss}", "content", "\n\n")) : BT_OK;
}

static bt_status read_event(guard_reply *reply, bt_span raw, json_t *chunk) {
  const json_t *choices = json_object_get(chunk, "choices");
  json_t *usage = json_object_get(chunk, "usage"), *first = NULL;
  if (!chunk) return BT_OK; /* [DONE] */
  if (json_is_object(json_object_get(chunk, "error")))
    return bt_fail(BT_MODEL, "%s", bt_json_text_at(json_object_get(chunk, "error"), "message"));
  if (!reply->whole) BT_TRY(begin(reply, chunk));
  if (!reply->id && json_string_length(json_object_get(chunk, "id")))
    reply->id = json_incref(json_object_get(chunk, "id"));
  if (json_is_object(usage)) BT_TRY(bt_json_set(reply->whole, "usage", json_incref(usage)));
  for (bt_walk choice = {.of = choices}; bt_walk_next(&choice);) {
    bool is_first = !first && json_integer_value(json_object_get(choice.value, "index")) == 0;
    BT_TRY(check_choice(json_object_get(choice.value, "delta"), is_first));
    BT_TRY(check_choice(json_object_get(choice.value, "message"), false));
    if (is_first) first = choice.value;
  }
  json_t *delta = json_object_get(first, "delta");
  bool had_calls = has_calls(delta), ends = json_string_length(json_object_get(first, "finish_reason"));
  BT_TRY(read_delta(reply, delta));
  if (ends && says_something(delta)) {
    BT_TRY(send_delta(reply, json_incref(delta)));
    BT_TRY(bt_json_set(first, "delta", json_object()));
  }
  reply->complete |= ends;
  if (reply->complete) return bt_json_append(reply->ending, json_incref(chunk));
  if (had_calls && !says_something(delta)) return BT_OK;
  return had_calls || reply->round > 1 ? send_chunk(reply, json_incref(chunk))
                                       : reply_send_raw(reply, NULL, raw);
}

static bt_status send_item(guard_reply *reply, json_t *item, const json_t *events) {
  (void)events;
  if (json_object_get(item, "role"))
    return send_delta(reply, json_pack("{sO}", "content", json_object_get(item, "content")));
  json_int_t index = 0;
  for (bt_walk earlier = {.of = reply->given}; bt_walk_next(&earlier);)
    index += !json_object_get(earlier.value, "role");
  BT_TRY(bt_json_set(item, "index", json_integer(index)));
  return send_delta(reply, json_pack("{s[O]}", "tool_calls", item));
}

static bt_status set_finish_reason(json_t *choice, bool has_calls) {
  bool stops = wire_is(choice, "finish_reason", "tool_calls") && !has_calls;
  return stops ? bt_json_set(choice, "finish_reason", json_string("stop")) : BT_OK;
}

static bt_status conclude(guard_reply *reply, bool has_calls) {
  if (!reply->stream) {
    json_t *choice = json_array_get(json_object_get(reply->whole, "choices"), 0);
    BT_TRY(reply_total_usage(reply, json_object_get(reply->whole, "usage")));
    BT_TRY(set_finish_reason(choice, has_calls));
    return bt_json_set(choice, "message", message_of(reply->given));
  }
  for (bt_walk chunk = {.of = reply->ending}; bt_walk_next(&chunk);) {
    BT_TRY(set_finish_reason(json_array_get(json_object_get(chunk.value, "choices"), 0), has_calls));
    BT_TRY(reply_total_usage(reply, json_object_get(chunk.value, "usage")));
    BT_TRY(send_chunk(reply, json_incref(chunk.value)));
  }
  return reply_send_raw(reply, NULL, bt_span_of("[DONE]"));
}

static bt_status send_failure(guard_reply *reply, json_t *message) {
  return reply_send(reply, NULL,
                    json_pack("{s{ss sO}}", "error", "type", "server_error", "message", message));
}

const guard_wire guard_chat = {
    .provider = UPSTREAM_OPENAI,
    .path = "/chat/completions",
    .history = "messages",
    .read_fields = read_fields,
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
