/* json.encode computes from every part of its value. Every part of what json.decode gives is computed from
 * the text, whatever the text says of itself. */
#include "interpreter/library/library.h"

/* The most that the parser holds for each bracket, and for each other part, besides the text itself. */
#define BYTES_PER_CONTAINER 256
#define BYTES_PER_PART 96
#define BYTES_PER_STEP 4
#define STEPS_PER_PART 8

static bt_status json_encode(bt_call *call) {
  BT_TRY(bt_want_any(call, 0));
  BT_AUTO(bt_labelled_free) bt_labelled value = {0};
  BT_TRY(bt_value_to_json(call->vm, call->arguments[0], &value));
  bt_buffer *text = bt_vm_scratch(call->vm);
  bt_json_write(text, value.json, 0);
  BT_TRY(bt_vm_charge(call->vm, text->length / BYTES_PER_STEP));
  bt_label contents = BT_RULE(ENCODE_CONTENTS, bt_marks_whole(call->labels, &value.marks));
  return bt_push_buffer(call, text, bt_computed(call, bt_join(call, call->arguments[0].label, contents)));
}

/* The parser's memory is outside the heap, so what it will need is worked out first. */
static bt_status pay_to_parse(bt_call *call, bt_span text) {
  BT_TRY(bt_vm_charge(call->vm, text.length / BYTES_PER_STEP));
  size_t containers = 0, parts = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.length; i++) {
    char byte = text.bytes[i];
    if (byte == '\\') i++;
    if (byte == '"') quoted = !quoted;
    if (!quoted && (byte == '[' || byte == '{')) containers++;
    if (!quoted && (byte == ',' || byte == ':')) parts++;
  }
  if (2 * text.length + containers * BYTES_PER_CONTAINER + parts * BYTES_PER_PART >
      bt_vm_memory_left(call->vm))
    return bt_fail(BT_LIMIT, "json.decode: the document is too large for the memory limit");
  return bt_vm_charge(call->vm, (containers + parts) * STEPS_PER_PART);
}

static bt_status json_decode(bt_call *call) {
  bt_span text;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(pay_to_parse(call, text));
  json_auto_t *json = NULL;
  bt_status parsed = bt_json_parse(text, &json);
  if (bt_failed(parsed))
    return parsed.error->kind == BT_LIMIT ? parsed : bt_as_kind(bt_within(parsed, "json.decode"), BT_RUNTIME);
  bt_value value;
  BT_TRY(bt_value_from_json(call, json, bt_computed_from_arguments(call), &value));
  bt_push(call, value);
  return BT_OK;
}

static bt_status json_object_of(bt_call *call) {
  BT_TRY(bt_want_table(call, 0));
  BT_TRY(bt_table_mark_record(call, call->arguments[0]));
  bt_push(call, call->arguments[0]);
  return BT_OK;
}

static bt_status call_null(bt_call *call) {
  (void)call;
  return bt_fail(BT_RUNTIME, "json.null is a value, and cannot be called");
}

const bt_native bt_json_null = {"json.null", call_null, BT_USE_READS, BT_GIVES_VALUE};
static const bt_constant constants[] = {
    {"json.null", .value = {.as.native = &bt_json_null, .type = BT_NATIVE}}};

static const bt_native natives[] = {
    {"json.decode", json_decode, BT_USE_MAKES, BT_GIVES_ONE},
    {"json.encode", json_encode, BT_USE_READS, BT_GIVES_VALUE},
    {"json.object", json_object_of, BT_USE_SETS, BT_GIVES_VALUE},
};

const bt_library bt_json_library = {natives, BT_COUNT(natives), constants, BT_COUNT(constants)};
