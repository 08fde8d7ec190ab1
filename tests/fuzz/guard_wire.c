/* The guard's readers of requests and replies. The first byte chooses the format, and each line is a JSON
 * value. */
#include "server/guard/wire.h"

static void read_as_request(const guard_wire *wire, const json_t *value) {
  json_auto_t *events = json_array();
  bt_status_free(wire->read_fields(value, &(upstream){0}, events));
  bt_status_free(wire->read_message(value, events));
  bt_status_free(wire->read_tool(value, events));
  bt_status_free(wire->define_tool(value, events));
}

static bt_status finish(const guard_wire *wire, guard_reply *reply) {
  json_auto_t *request = json_pack("{s[]}", wire->history), *texts = json_array(), *ids = json_object();
  BT_TRY(reply_join_pieces(reply));
  BT_TRY(wire->add_turn(request, reply, ids));
  for (size_t i = reply->streamed; i < json_array_size(reply->items); i++) {
    json_t *item = json_array_get(reply->items, i);
    json_auto_t *call = NULL;
    BT_TRY(wire->read_call(item, &call));
    BT_TRY(wire->read_said(item, texts, ids));
    if (call) BT_TRY(wire->set_arguments(item, ids));
    if (reply->stream) BT_TRY(wire->send_item(reply, item, NULL));
    BT_TRY(bt_json_append(reply->given, json_incref(item)));
  }
  if (wire->leave_note) BT_TRY(wire->leave_note(reply, request, ids, ids));
  return wire->conclude(reply, false);
}

static void read_as_reply(const guard_wire *wire, json_t *value) {
  BT_AUTO(guard_reply_clear) guard_reply reply = {0};
  if (bt_succeeded(reply_begin_round(&reply)) && bt_succeeded(wire->read_reply(&reply, value)))
    bt_status_free(finish(wire, &reply));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const guard_wire *const wires[] = {&guard_chat, &guard_responses, &guard_messages};
  if (size == 0 || size > 1 << 16) return 0; /* nobody reads the stream, which would fill */
  const guard_wire *wire = wires[data[0] % BT_COUNT(wires)];
  channel stream = CHANNEL_START;
  BT_AUTO(guard_reply_clear) guard_reply reply = {.stream = &stream};
  bool sound = bt_succeeded(reply_begin_round(&reply));
  for (const char *at = (const char *)data + 1, *end = (const char *)data + size; at < end;) {
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    bt_span line = {at, (size_t)((line_end ? line_end : end) - at)};
    json_auto_t *value = NULL;
    at += line.length + (line_end != NULL);
    if (!bt_succeeded(bt_json_parse(line, &value)) || !json_is_object(value)) continue;
    json_auto_t *copy = json_deep_copy(value);
    read_as_request(wire, value);
    read_as_reply(wire, copy);
    sound = sound && bt_succeeded(wire->read_event(&reply, line, value));
  }
  if (sound && reply.complete) bt_status_free(finish(wire, &reply));
  bt_buffer_free(&stream.ready);
  return 0;
}
