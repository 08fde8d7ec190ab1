#include "runtime/dialogue/result_text.h"
#include "base/python_literal.h"
#include "base/text.h"

/* The first byte that is not white space, or NUL. */
static char first_byte(bt_span text) {
  for (size_t at = 0; at < text.length; at++)
    if (!text.bytes[at] || !strchr(" \t\r\n", text.bytes[at])) return text.bytes[at];
  return '\0';
}

static bt_status parse(bt_span text, json_t **out) {
  bt_status status = bt_json_parse(text, out);
  if (!bt_failed(status) || status.error->kind != BT_USAGE ||
      !bt_succeeded(bt_python_literal_parse(text, out)))
    return status;
  bt_status_free(status);
  return BT_OK;
}

/* Such as a date or an address, which a framework sends without quotes. */
static bool takes_as_text(const bt_type *type, const json_t *text) {
  json_auto_t *conformed = NULL;
  return bt_succeeded(bt_type_conform(type, text, BT_EXTRAS_DROPPED, &conformed));
}

bt_status bt_result_text_read(const bt_type *type, bt_span text, json_t **out) {
  text = bt_without_bom(text);
  json_auto_t *as_text = NULL;
  BT_TRY(bt_json_made(bt_json_string(text), &as_text));
  char first = first_byte(text);
  bool is_untyped = !type || type->kind == BT_TYPE_ANY;
  if (type && bt_type_is_text(type)) return bt_json_made(bt_steal(&as_text), out);
  if (!text.length || (!first && !is_untyped)) return bt_json_made(json_null(), out);
  if (is_untyped && first != '{' && first != '[') return bt_json_made(bt_steal(&as_text), out);
  bt_status status = parse(text, out);
  if (!bt_failed(status) || !(is_untyped || takes_as_text(type, as_text)))
    return bt_as_kind(bt_within(status, "its output"), BT_TOOL);
  bt_status_free(status);
  return bt_json_made(bt_steal(&as_text), out);
}
