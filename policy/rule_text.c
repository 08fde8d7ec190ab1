/* The narrowest rule that would have allowed a call, as Lua to paste. Data appears in it only as escaped
 * literals, so pasting it runs nothing of an outsider's. */
#include "base/text.h"
#include "policy/briefing.h"

static void write_string(bt_buffer *out, bt_span text) {
  bt_buffer_char(out, '"');
  for (size_t at = 0, step; at < text.length; at += step ? step : 1) {
    uint32_t code_point = 0;
    step = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (code_point == '"' || code_point == '\\')
      bt_buffer_format(out, "\\%c", (char)code_point);
    else if (code_point >= 0x80)
      bt_buffer_format(out, "\\u{%X}", code_point); /* so that a look-alike letter shows */
    else
      bt_escape(out, (bt_span){text.bytes + at, 1}, false);
  }
  bt_buffer_char(out, '"');
}

static void write_value(bt_buffer *out, const json_t *value) {
  if (json_is_string(value)) {
    write_string(out, bt_json_span(value));
  } else if (json_is_null(value)) {
    bt_buffer_text(out, "nil");
  } else if (!json_is_array(value) && !json_is_object(value)) {
    bt_json_write(out, value, 0);
  } else {
    bt_buffer_char(out, '{');
    for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
      bt_buffer_text(out, part.index ? ", " : " ");
      if (part.key.bytes) {
        bt_buffer_char(out, '[');
        write_string(out, part.key);
        bt_buffer_text(out, "] = ");
      }
      write_value(out, part.value);
    }
    bt_buffer_text(out, " }");
  }
}

static void write_condition(bt_buffer *out, size_t *count, bt_span name, const json_t *value) {
  bool table = json_is_array(value) || json_is_object(value);
  bt_buffer_format(out, "%s%scall.args", (*count)++ ? "\n      and " : "", table ? "same(" : "");
  if (bt_is_identifier(name)) {
    bt_buffer_format(out, ".%s", name.bytes);
  } else {
    bt_buffer_char(out, '[');
    write_string(out, name);
    bt_buffer_char(out, ']');
  }
  bt_buffer_text(out, table ? ", " : " == ");
  write_value(out, value);
  if (table) bt_buffer_char(out, ')');
}

/* Free text may vary from call to call, unless it is what would be made public. All else is pinned. */
static bool is_pinned(const bt_gate_call *call, bt_verdict verdict, const char *name) {
  const bt_contract *contract = call->contract;
  return !bt_json_has_text(contract->free, name) || bt_json_has_text(contract->recipients, name) ||
         bt_json_has_text(contract->discloses, name) ||
         (verdict.audience_failed && contract->audience != BT_AUDIENCE_PARAMETERS);
}

static void write_when(const bt_gate_call *call, bt_verdict verdict, bt_buffer *out) {
  size_t count = 0;
  bt_buffer_text(out, "  when = function(call)\n    return ");
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    if (is_pinned(call, verdict, argument.key.bytes))
      write_condition(out, &count, argument.key, argument.value);
  for (size_t i = 0; i < call->contract->params->field_count; i++) {
    const char *name = call->contract->params->fields[i].name;
    if (!json_object_get(call->args->json, name) && is_pinned(call, verdict, name))
      write_condition(out, &count, bt_span_of(name), json_null());
  }
  json_auto_t *label = NULL;
  if (verdict.audience_failed &&
      bt_succeeded(bt_label_to_json(call->labels, bt_gate_call_label(call), NULL, &label))) {
    bt_buffer_format(out, "%sonly(call.label.sources, ", count++ ? "\n      and " : "");
    write_value(out, json_object_get(label, "sources"));
    bt_buffer_char(out, ')');
  }
  bt_buffer_format(out, "%s\n  end }", count ? "" : "true");
}

void bt_briefing_write_rule(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                            bt_buffer *out) {
  bt_buffer_format(out, "allow { tool = \"%s\",", call->contract->name);
  size_t freed = 0;
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);) {
    if (!bt_gate_is_tainted(call, rulings, &argument)) continue;
    bt_buffer_text(out, freed++ ? ", " : " free = { ");
    write_string(out, argument.key);
  }
  bt_buffer_format(out, "%s%s\n", freed ? " }," : "", verdict.audience_failed ? " release = true," : "");
  write_when(call, verdict, out);
}
