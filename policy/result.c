#include "policy/result.h"

static bt_status readers_of(void *context, const json_t *value, bt_label *out) {
  const bt_result_source *source = context;
  json_auto_t *readers = NULL;
  BT_TRY(bt_functions_readers(source->functions, value, &readers));
  *out = bt_label_for_json(source->labels, readers);
  return BT_OK;
}

static bt_status trusted_in(void *context, const json_t *value, json_t **out) {
  return bt_functions_trusted(((const bt_result_source *)context)->functions, value, out);
}

static bool all_are_for(const bt_result_source *source, const bt_marks *list, bt_span name) {
  for (size_t i = 0; i < list->count; i++) {
    bt_label element = list->parts[i].label;
    if (bt_label_is_public(source->labels, element) || !bt_label_readable_by(source->labels, element, name))
      return false;
  }
  return list->count > 0;
}

/* A list that was asked for by someone's name, and that holds only what they may read, is their own list. */
static void share_own_list(const bt_result_source *source, bt_marks *list) {
  for (bt_walk argument = {.of = source->functions->args}; bt_walk_next(&argument);) {
    bt_span name = bt_json_span(argument.value);
    if (!name.length || name.bytes[0] == '*' || !all_are_for(source, list, name)) continue;
    bt_label owner = bt_label_for(source->labels, &name, 1);
    list->label = bt_label_release(source->labels, list->label, owner);
    list->shape = bt_label_release(source->labels, list->shape, owner);
  }
}

/* ---- What a requester may see ---- */

static bool may_read(const bt_result_source *source, bt_label label) {
  return !source->requester || bt_label_readable_by(source->labels, label, bt_span_of(source->requester));
}

static bt_label for_requester(const bt_result_source *source, bt_label label) {
  bt_span name = bt_span_of(source->requester);
  return bt_label_release(source->labels, label, bt_label_for(source->labels, &name, 1));
}

/* The label of what stands in for something withheld. It tells only that there was nothing to give. */
static bt_label withheld_label(const bt_result_source *source) {
  return for_requester(source, bt_contract_label_unknown(source->contract, source->labels, source->line));
}

/* The same words whether the thing is someone else's or does not exist, so that neither can be probed for. */
static bt_status withheld_failure(void) {
  return bt_fail(BT_TOOL, "it gave nothing that the requester may read");
}

/* What is left of the list is all the requester's, and so its length is too. */
static bt_status keep_readable_elements(const bt_result_source *source, bt_labelled *list) {
  json_auto_t *kept = json_array();
  bt_marks *marks = &list->marks;
  size_t count = 0;
  for (bt_walk element = {.of = list->json}; bt_walk_next(&element);) {
    bt_marks *own = &marks->parts[element.index];
    if (!may_read(source, bt_marks_whole(source->labels, own))) continue;
    BT_TRY(bt_json_append(kept, json_incref(element.value)));
    bt_marks displaced = marks->parts[count];
    marks->parts[count++] = *own;
    *own = displaced;
  }
  while (marks->count > count) bt_marks_free(&marks->parts[--marks->count]);
  marks->label = for_requester(source, marks->label);
  marks->shape = for_requester(source, marks->shape);
  json_decref(list->json);
  return bt_json_made(bt_steal(&kept), &list->json);
}

static bt_status withhold(const bt_result_source *source, bt_labelled *result) {
  const bt_type *type = source->contract->returns;
  bt_labelled_free(result);
  if (type && !type->optional && type->kind != BT_TYPE_ANY) return withheld_failure();
  *result = (bt_labelled){json_null(), bt_marks_uniform(withheld_label(source))};
  return BT_OK;
}

bt_status bt_result_of_value(const bt_result_source *source, json_t *value, bt_labelled *out) {
  const bt_contract *contract = source->contract;
  *out = (bt_labelled){.json = json_incref(value)};
  BT_TRY(bt_contract_mark(contract, source->labels, value, source->line,
                          &(bt_result_functions){readers_of, trusted_in, (void *)source}, &out->marks));
  if (json_is_array(value) && contract->readers == BT_READERS_COMPUTED) share_own_list(source, &out->marks);
  if (source->requester && json_is_array(value) && contract->readers == BT_READERS_COMPUTED) {
    BT_TRY(keep_readable_elements(source, out));
    /* From a tool that can give nil, an emptied list would tell of others' elements. */
    if (json_array_size(out->json) == 0 && contract->returns && contract->returns->optional)
      return withhold(source, out);
  }
  if (source->carried != BT_LITERAL) bt_marks_join(source->labels, &out->marks, source->carried);
  return may_read(source, bt_marks_whole(source->labels, &out->marks)) ? BT_OK : withhold(source, out);
}

bt_status bt_result_of_failure(const bt_result_source *source, bt_status failure, bt_label *label) {
  *label = bt_label_join(source->labels, source->carried,
                         bt_contract_label_unknown(source->contract, source->labels, source->line));
  if (may_read(source, *label)) return failure;
  bt_status_free(failure);
  *label = withheld_label(source);
  return withheld_failure();
}
