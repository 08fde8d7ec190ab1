#include "policy/arguments.h"

/* ---- Defaults ---- */

static bool has_defaults(const bt_type *type) {
  if (!type) return false;
  for (size_t i = 0; i < type->field_count; i++)
    if (type->fields[i].type->fallback || has_defaults(type->fields[i].type)) return true;
  return has_defaults(type->element);
}

/* A default that breaks its own schema is left out, since the tool would refuse it. */
static bt_status add_default(const bt_field *field, json_t *record) {
  const json_t *fallback = field->type->fallback;
  json_auto_t *value = NULL;
  if (!fallback || json_is_null(fallback) || json_object_get(record, field->name)) return BT_OK;
  json_auto_t *own = NULL;
  BT_TRY(bt_json_made(json_deep_copy(fallback), &own));
  bt_status status = bt_type_conform(field->type, own, BT_EXTRAS_REFUSED, &value);
  if (bt_failed(status) && status.error->kind != BT_USAGE) return status;
  return bt_succeeded(status) ? bt_json_set(record, field->name, json_incref(value)) : BT_OK;
}

/* Changes `value` in place. */
static bt_status fill(const bt_type *type, json_t *value) {
  if (!type || !(json_is_object(value) || json_is_array(value))) return BT_OK;
  if (type->kind == BT_TYPE_UNION) return fill(bt_type_alternative(type, value), value);
  for (size_t i = 0; json_is_object(value) && i < type->field_count; i++)
    BT_TRY(add_default(&type->fields[i], value));
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    const bt_type *field = part.key.bytes ? bt_type_field(type, part.key.bytes) : NULL;
    BT_TRY(fill(field ? field : type->element, part.value));
  }
  return BT_OK;
}

static bt_status ask_the_tool(const bt_tool_functions *tool, const json_t *function, json_t **out) {
  json_auto_t *arguments = json_pack("[O]", tool->args), *answer = NULL;
  if (!arguments) return bt_out_of_memory();
  BT_TRY(tool->evaluate(tool->context, function, arguments, &answer));
  if (json_is_array(answer) && json_array_size(answer) == 0) return bt_json_made(json_object(), out);
  if (!json_is_object(answer)) return bt_fail(BT_TOOL, "it must give the arguments");
  return bt_json_made(bt_steal(&answer), out);
}

bt_status bt_arguments_complete(const bt_contract *contract, const bt_tool_functions *tool, json_t **out) {
  const json_t *function = json_object_get(tool->spec, "complete");
  if (bt_json_is_function(function))
    return bt_within(ask_the_tool(tool, function, out), "its complete function");
  if (!has_defaults(contract->params)) return bt_json_made(bt_json_share(tool->args), out);
  json_auto_t *args = json_deep_copy(tool->args);
  if (!args) return bt_out_of_memory();
  BT_TRY(fill(contract->params, args));
  return bt_json_made(bt_steal(&args), out);
}

/* ---- Labels ---- */

static bt_label label_of_default(const bt_contract *contract, const char *name, const json_t *value) {
  bool empty = json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
  return !empty && bt_json_has_text(contract->recipients, name) ? bt_label_lowered(BT_LITERAL, BT_CHOSEN)
                                                                : BT_LITERAL;
}

bt_status bt_arguments_label(const bt_contract *contract, bt_labels *labels, const bt_labelled *given,
                             const json_t *completed, bt_labelled *out) {
  *out = (bt_labelled){json_copy(given->json), {.label = given->marks.label, .shape = given->marks.shape}};
  if (!out->json || json_object_update(out->json, (json_t *)completed)) return bt_out_of_memory();
  BT_TRY(bt_marks_split(&out->marks, json_object_size(out->json)));
  BT_TRY(bt_marks_copy_absences(&given->marks, &out->marks));
  /* Those that were given keep their places, and the rest follow. */
  for (bt_walk argument = {.of = out->json}; bt_walk_next(&argument);) {
    const json_t *before = json_object_get(given->json, argument.key.bytes);
    bt_marks had = before ? bt_marks_part(&given->marks, argument.index)
                          : bt_marks_uniform(bt_marks_absent(&given->marks, argument.key.bytes));
    bt_marks *marks = &out->marks.parts[argument.index];
    if (json_equal(before, argument.value)) {
      if (json_object_set_nocheck(out->json, argument.key.bytes, (json_t *)before)) return bt_out_of_memory();
      BT_TRY(bt_marks_copy(&had, marks)); /* they follow the order of the keys in `before` */
      continue;
    }
    bt_label label = bt_marks_whole(labels, &had);
    if (!before || json_is_null(before))
      label = bt_label_join(labels, label, label_of_default(contract, argument.key.bytes, argument.value));
    *marks = bt_marks_uniform(label);
    marks->steady = had.steady;
  }
  return BT_OK;
}

void bt_arguments_trust(bt_labels *labels, const json_t *corrected, bt_labelled *args) {
  for (bt_walk argument = {.of = args->json}; bt_walk_next(&argument);) {
    if (!json_object_get(corrected, argument.key.bytes)) continue;
    bt_marks *marks = &args->marks.parts[argument.index];
    bt_label label = bt_label_with_trust(bt_marks_whole(labels, marks), BT_TRUSTED);
    bt_marks_free(marks);
    *marks = bt_marks_uniform(label);
  }
}
