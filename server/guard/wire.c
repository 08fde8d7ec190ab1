#include "server/guard/wire.h"
#include "base/text.h"

bool wire_is(const json_t *object, const char *key, const char *pattern) {
  const char *text = bt_json_get_text(object, key);
  return text && bt_wildcard_match(pattern, text);
}

bt_status wire_add_event(json_t *events, const char *kind, const char *key, const json_t *value) {
  if (key && !json_is_string(value)) return bt_fail(BT_USAGE, "its '%s' must be a string", key);
  return bt_json_append(events, key ? json_pack("{ss sO}", "kind", kind, key, value)
                                    : json_pack("{ss}", "kind", kind));
}

/* NULL for a part that is not text. */
static const json_t *text_of(const json_t *part) {
  if (json_is_string(part)) return part;
  if (wire_is(part, "type", "refusal")) return json_object_get(part, "refusal");
  bool is_text = wire_is(part, "type", "text") || wire_is(part, "type", "*put_text");
  return is_text ? json_object_get(part, "text") : NULL;
}

static bt_status read_part(const json_t *part, const char *kind, json_t *events) {
  const json_t *text = text_of(part);
  return text ? wire_add_event(events, kind, "text", text) : wire_add_event(events, "attachment", NULL, NULL);
}

bt_status wire_read_content(const json_t *content, const char *kind, json_t *events) {
  if (!content || json_is_null(content)) return BT_OK;
  if (!json_is_array(content)) return read_part(content, kind, events);
  for (bt_walk part = {.of = content}; bt_walk_next(&part);) BT_TRY(read_part(part.value, kind, events));
  return BT_OK;
}

bt_status wire_read_result(const json_t *id, const json_t *content, bool failed, json_t *events) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  json_auto_t *parts = json_array();
  if (!json_is_string(id)) return wire_add_event(events, "unseen", NULL, NULL);
  BT_TRY(wire_read_content(content, "text", parts));
  for (bt_walk part = {.of = parts}; bt_walk_next(&part);) {
    bt_span own = bt_json_span_at(part.value, "text");
    if (wire_is(part.value, "kind", "attachment")) BT_TRY(bt_json_append(events, json_incref(part.value)));
    if (text.length && own.length) bt_buffer_char(&text, '\n');
    bt_buffer_add(&text, own.bytes, own.length);
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_json_append(events, json_pack("{ss sO so sb}", "kind", "result", "call", id, "text",
                                          json_stringn_nocheck(bt_buffer_string(&text), text.length),
                                          "failed", failed));
}

bt_status wire_read_called(const guard_wire *wire, const json_t *item, json_t *events) {
  json_auto_t *call = NULL;
  if (!bt_succeeded(wire->read_call(item, &call)) || !bt_json_get_text(call, "id") ||
      !bt_json_get_text(call, "tool"))
    return wire_add_event(events, "unseen", NULL, NULL);
  return bt_json_append(events, json_pack("{ss sO sO}", "kind", "called", "call", json_object_get(call, "id"),
                                          "tool", json_object_get(call, "tool")));
}

bt_status wire_make_call(const json_t *id, const json_t *name, const json_t *arguments, json_t **out) {
  json_auto_t *args = NULL;
  bt_span text = bt_json_span(arguments);
  if (!json_is_string(id) || !json_is_string(name))
    return bt_fail(BT_MODEL, "the provider gave a tool call with no id or no name");
  if (json_is_object(arguments))
    args = bt_json_share(arguments);
  else if (!json_is_array(arguments))
    bt_status_free(bt_json_parse(text.length ? text : bt_span_of("{}"), &args));
  return bt_json_made(json_pack("{sO sO sO*}", "id", id, "tool", name, "args", args), out);
}

bt_status wire_add_definition(json_t *definitions, const json_t *tool, const char *schema_key) {
  json_t *schema = json_object_get(tool, schema_key);
  const char *name = bt_json_get_text(tool, "name");
  if (!name) return BT_OK;
  return bt_json_append(definitions, json_pack("{ss ss* sO*}", "name", name, "description",
                                               bt_json_get_text(tool, "description"), "parameters",
                                               json_is_object(schema) ? schema : NULL));
}
