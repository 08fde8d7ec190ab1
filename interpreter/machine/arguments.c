/* What the gate must know of a tool's arguments, and cannot tell from their JSON. */
#include "base/text.h"
#include "interpreter/machine/flow.h"
#include "interpreter/syntax/steady.h"

bt_status bt_mark_absences(bt_vm *vm, const bt_contract *tool, bt_value given, bt_labelled *arguments) {
  for (size_t i = 0; given.type == BT_TABLE && i < tool->params->field_count; i++) {
    const char *name = tool->params->fields[i].name;
    bt_string *key;
    if (json_object_get(arguments->json, name)) continue;
    BT_TRY(bt_string_new(vm, bt_span_of(name), &key));
    bt_value nil = bt_table_get(vm, given, bt_string_value(key, BT_LITERAL));
    BT_TRY(bt_marks_add_absence(&arguments->marks, name, nil.label));
  }
  return BT_OK;
}

void bt_mark_steady_recipients(const bt_call *call, const bt_contract *tool, bt_labelled *arguments) {
  const bt_program *program = &call->vm->program;
  const bt_ast_expression *written = program->places[call->instruction - program->code].expression;
  if (call->nested || call->vm->library_hidden) return;
  for (bt_walk argument = {.of = arguments->json}; bt_walk_next(&argument);)
    if (bt_json_has_text(tool->recipients, argument.key.bytes))
      arguments->marks.parts[argument.index].steady =
          bt_ast_passes_steady(written, call->protected, argument.key.bytes);
}

bt_status bt_list_spells(bt_vm *vm, bt_table *table, const json_t *list, bool *out) {
  json_auto_t *met = json_object();
  BT_AUTO_BUFFER bt_buffer text = {0};
  size_t letters = 0;
  *out = false;
  for (bt_walk element = {.of = list}; !*out && bt_walk_next(&element);) {
    bt_value position = bt_integer((int64_t)element.index + 1, BT_LITERAL);
    if (bt_label_trust(bt_table_get(vm, bt_table_value(table, BT_LITERAL), position).label) != BT_CHOSEN)
      continue;
    bt_buffer_truncate(&text, 0);
    bt_json_write(&text, element.value, 0);
    BT_TRY(bt_buffer_check(&text));
    BT_TRY(bt_vm_charge(vm, 1 + text.length / BT_BYTES_PER_STEP));
    if (bt_is_letter(bt_json_span(element.value))) letters++;
    *out = letters > 1 || json_object_getn(met, text.bytes, text.length);
    if (json_object_setn_new_nocheck(met, text.bytes, text.length, json_true())) return bt_out_of_memory();
  }
  return BT_OK;
}
