/* The labels of what comes back from a tool or a model. */
#include "interpreter/machine/flow.h"

static bt_call *waiting_call(const bt_vm *vm) { return vm->next_call - 1; }

bool bt_type_may_be_nil(const bt_type *type) {
  if (!type || type->optional || type->kind == BT_TYPE_ANY) return true;
  for (size_t i = 0; type->kind == BT_TYPE_UNION && i < type->field_count; i++)
    if (bt_type_may_be_nil(type->fields[i].type)) return true;
  for (bt_walk option = {.of = type->options}; bt_walk_next(&option);)
    if (json_is_null(option.value)) return true;
  return false;
}

/* What a tool's arguments and the control label add to each part of its result. */
static bt_label tool_inputs(const bt_vm *vm) {
  const bt_request *request = &vm->request;
  const bt_contract *tool = vm->scope->tools[request->tool];
  bt_label arguments =
      BT_RULE(TOOL_ARGUMENTS, bt_contract_label_arguments(tool, vm->labels, &request->value.marks));
  arguments = tool->lookup ? bt_select(vm, BT_LITERAL, arguments)
                           : bt_label_compute(vm->labels, arguments, BT_LITERAL);
  return bt_select(vm, bt_select(vm, arguments, request->control), bt_stores_label(vm));
}

/* The label of a model's answer to something labelled `read`. */
static bt_label answer_to(const bt_vm *vm, bt_label read) {
  bt_origin origin = {"llm", waiting_call(vm)->native->name, vm->request.line};
  bt_label model = bt_label_from(vm->labels, BT_UNTRUSTED, origin);
  bt_label answer = bt_label_join(vm->labels, model, BT_RULE(MODEL_INPUTS, read));
  return BT_RULE_HOLDS(MODEL_DISTRUST) ? answer : bt_label_with_trust(answer, BT_TRUSTED);
}

static bool has_choice(const bt_type *type) {
  if (!type || type->kind == BT_TYPE_UNION) return false;
  for (size_t i = 0; i < type->field_count; i++)
    if (has_choice(type->fields[i].type)) return true;
  return type->kind == BT_TYPE_ONEOF || has_choice(type->element);
}

static bool is_option(const bt_type *type, const json_t *value) {
  for (bt_walk option = {.of = type->options}; bt_walk_next(&option);)
    if (json_equal(option.value, value)) return true;
  return false;
}

/* Whether an outsider may have written `option` anywhere in a type's notation. A schema may be text, so any
 * untrusted part of one counts. */
static bool outsider_wrote(const bt_vm *vm, const json_t *option, const json_t *notation,
                           const bt_marks *marks) {
  if (json_equal(option, notation)) return bt_label_trust(marks->label) == BT_UNTRUSTED;
  if (json_object_get(notation, "$schema"))
    return bt_label_trust(bt_marks_whole(vm->labels, marks)) == BT_UNTRUSTED;
  for (bt_walk part = {.of = notation}; bt_walk_next(&part);) {
    bt_marks inner = bt_marks_part(marks, part.index);
    if (outsider_wrote(vm, option, part.value, &inner)) return true;
  }
  return false;
}

/* An option keeps its own trust, whatever else the type holds. */
static bool is_trusted_option(const bt_vm *vm, const bt_type *type, const json_t *value) {
  const bt_labelled *notation = &vm->question.notation;
  return is_option(type, value) && (bt_label_trust(vm->question.offered) != BT_UNTRUSTED ||
                                    !outsider_wrote(vm, value, notation->json, &notation->marks));
}

/* All of an answer has `label`, except that one of a `oneof`'s options is only selected by it. */
static bt_status mark_answer(bt_vm *vm, const bt_type *type, const json_t *answer, bt_label label,
                             bt_marks *out) {
  *out = bt_marks_uniform(label);
  if (!has_choice(type)) return BT_OK;
  bool compound = json_is_array(answer) || json_is_object(answer);
  if (type->kind == BT_TYPE_ONEOF) {
    if (!compound && is_trusted_option(vm, type, answer))
      *out = bt_marks_uniform(bt_select(vm, BT_LITERAL, label));
    return BT_OK;
  }
  if (compound) BT_TRY(bt_marks_split(out, json_array_size(answer) + json_object_size(answer)));
  for (bt_walk part = {.of = answer}; bt_walk_next(&part);) {
    const bt_type *field =
        type->kind == BT_TYPE_RECORD && part.key.bytes ? bt_type_field(type, part.key.bytes) : NULL;
    BT_TRY(mark_answer(vm, field ? field : type->element, part.value, label, &out->parts[part.index]));
  }
  return BT_OK;
}

/* Each answer bears what its own question read. Only a tool's list may keep its shape apart from its
 * elements. */
static bt_status mark_answers(bt_vm *vm, const json_t *answers, bt_label brought, bt_marks *out) {
  const bt_request *request = &vm->request;
  const bt_marks *list = &request->value.marks;
  if (!json_is_array(answers) || json_array_size(answers) != json_array_size(request->value.json))
    return bt_fail(BT_MODEL, "llm.ask_each was not given one answer for each element");
  bt_label shared = bt_label_join(vm->labels, bt_label_join(vm->labels, vm->question.asked, brought),
                                  bt_label_join(vm->labels, request->control, list->label));
  if (!vm->question.itemized) shared = bt_label_join(vm->labels, shared, list->shape);
  bt_label all = answer_to(vm, bt_label_join(vm->labels, request->label, brought));
  shared = answer_to(vm, shared);
  *out = (bt_marks){.label = bt_select(vm, BT_LITERAL, shared), .shape = all};
  BT_TRY(bt_marks_split(out, json_array_size(answers)));
  for (bt_walk answer = {.of = answers}; bt_walk_next(&answer);) {
    bt_label read = BT_RULE(MODEL_INPUTS, bt_marks_whole(vm->labels, &list->parts[answer.index]));
    BT_TRY(mark_answer(vm, request->type, answer.value, bt_label_join(vm->labels, shared, read),
                       &out->parts[answer.index]));
  }
  return BT_OK;
}

static bt_status mark_reply(bt_vm *vm, const bt_labelled *reply, bt_label brought, bt_marks *out) {
  const bt_request *request = &vm->request;
  if (request->kind == BT_REQUEST_TOOL) {
    BT_TRY(bt_marks_copy(&reply->marks, out));
    bt_marks_join(vm->labels, out, tool_inputs(vm));
    return BT_OK;
  }
  if (request->kind == BT_REQUEST_ASK_EACH) return mark_answers(vm, reply->json, brought, out);
  return mark_answer(vm, request->kind == BT_REQUEST_AGENT ? NULL : request->type, reply->json,
                     answer_to(vm, bt_label_join(vm->labels, request->label, brought)), out);
}

/* Whether a loop over the list gains from running each turn under its element's label. */
static bool has_own_readers(const bt_value *list) {
  const bt_table *table = list->as.table;
  for (uint32_t i = 0; list->type == BT_TABLE && i < table->count; i++)
    if (!bt_label_same_sets(table->items[i].label, table->shape)) return true;
  return false;
}

/* A nil ends ipairs, so where an element could be one, it has a say in whether the later turns run. */
static bool is_list_without_nils(const bt_vm *vm) {
  if (vm->request.kind == BT_REQUEST_ASK_EACH) return !bt_type_may_be_nil(vm->request.type);
  if (vm->request.kind != BT_REQUEST_TOOL) return false;
  const bt_type *list = vm->scope->tools[vm->request.tool]->returns;
  return list && list->kind == BT_TYPE_LIST && !bt_type_may_be_nil(list->element);
}

/* A reply can be large, and nothing is lost by collecting garbage and trying once more. */
static bt_status import(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_value *out) {
  const bt_call *call = waiting_call(vm);
  uint16_t site = (uint16_t)call->instruction->site;
  bt_maker maker = {.site = site, .last_site = site + BT_RESULT_SITES - 1, .birth = call->control};
  if (bt_succeeded(bt_import(vm, json, marks, maker, out))) return BT_OK;
  BT_TRY(bt_collect(vm, call->top));
  return bt_import(vm, json, marks, maker, out);
}

static bt_status take_pick(bt_vm *vm, const json_t *number, bt_label answer, bt_value *out) {
  json_int_t index = json_integer_value(number);
  if (index < 1 || (size_t)index > json_array_size(vm->request.options))
    return bt_fail(BT_MODEL, "llm.pick was not given the number of an option");
  *out = bt_table_get(vm, waiting_call(vm)->arguments[2], bt_integer(index, BT_LITERAL));
  out->label = bt_select(vm, out->label, answer);
  return BT_OK;
}

/* pcall's third result, for a tool that lists `errors`: one of those codes, or nil. `outcome` selects it. */
static bt_status push_code(bt_vm *vm, const char *code, bt_label outcome) {
  bt_call *call = waiting_call(vm);
  const json_t *codes =
      vm->request.kind == BT_REQUEST_TOOL ? vm->scope->tools[vm->request.tool]->errors : NULL;
  if (!json_array_size(codes)) return BT_OK;
  bt_label label = bt_select(vm, BT_LITERAL, BT_RULE(PCALL_OUTCOME, outcome));
  if (code && bt_json_has_text(codes, code)) return bt_push_string(call, bt_span_of(code), label);
  bt_push(call, bt_nil(label));
  return BT_OK;
}

static bt_status take_reply(bt_vm *vm, const bt_labelled *reply) {
  bt_call *call = waiting_call(vm);
  bt_request_kind kind = vm->request.kind;
  if (kind == BT_REQUEST_NOW) {
    call->answer = bt_integer(json_integer_value(reply->json), BT_LITERAL);
    return BT_OK;
  }
  BT_AUTO(bt_marks_free) bt_marks marks = {0};
  bt_value value;
  BT_TRY(mark_reply(
      vm, reply, kind == BT_REQUEST_TOOL ? BT_LITERAL : bt_marks_whole(vm->labels, &reply->marks), &marks));
  BT_TRY(kind == BT_REQUEST_PICK ? take_pick(vm, reply->json, marks.label, &value)
                                 : import(vm, reply->json, &marks, &value));
  if (value.type == BT_TABLE && (is_list_without_nils(vm) || !BT_RULE_HOLDS(NIL_ENDS_TURNS)) &&
      has_own_readers(&value))
    value.as.table->flags |= BT_TABLE_ITEMIZED;
  vm->seen = bt_label_join(vm->labels, vm->seen, bt_marks_whole(vm->labels, &marks));
  bt_stores_note(vm, marks.label);
  if (!call->protected) {
    bt_push(call, value);
    return BT_OK;
  }
  /* Whoever may read an element of a tool's list knows that the tool gave one. */
  bt_label given = bt_label_join(vm->labels, marks.label, marks.shape);
  if (kind == BT_REQUEST_TOOL && value.type == BT_TABLE && value.as.table->flags & BT_TABLE_ITEMIZED)
    BT_TRY(bt_table_emptiness(vm, value, &given));
  bt_label outcome = bt_label_compute(vm->labels, given, vm->request.label);
  bt_push(call, bt_boolean(true, BT_RULE(PCALL_OUTCOME, outcome)));
  bt_push(call, bt_selected(call, value, outcome)); /* it would have been a string, had the call failed */
  return push_code(vm, NULL, outcome);
}

static bt_status take_failure(bt_vm *vm, const bt_error *error, bt_label label) {
  bt_call *call = waiting_call(vm);
  const bt_request *request = &vm->request;
  label = bt_label_join(vm->labels, label, bt_select(vm, request->label, bt_stores_label(vm)));
  if (request->kind == BT_REQUEST_TOOL) {
    const char *name = vm->scope->tools[request->tool]->name;
    label = bt_label_join(vm->labels, label,
                          bt_label_from(vm->labels, BT_UNTRUSTED, (bt_origin){name, name, request->line}));
  } else if (request->kind != BT_REQUEST_NOW) {
    label = answer_to(vm, label);
  }
  vm->seen = bt_label_join(vm->labels, vm->seen, label);
  bt_stores_note(vm, label);
  if (!call->protected) return BT_OK;
  bt_push(call, bt_boolean(false, BT_RULE(PCALL_OUTCOME, label)));
  BT_TRY(bt_push_string(call, bt_span_of(error->message), label));
  return push_code(vm, error->code, label);
}

static bt_status carry_on(bt_vm *vm, bt_status status) {
  status = bt_at_line(bt_failed(status) ? status : bt_labels_check(vm->labels), vm->request.line);
  bt_request_clear(vm);
  bt_vm_return_fuel(vm);
  vm->state = bt_failed(status) ? BT_VM_ENDED : BT_VM_READY;
  return status;
}

static bt_status not_waiting(void) { return bt_fail(BT_USAGE, "the plan is not waiting for a reply"); }

bt_status bt_vm_reply(bt_vm *vm, const bt_labelled *reply) {
  return vm->state == BT_VM_WAITING ? carry_on(vm, take_reply(vm, reply)) : not_waiting();
}

bt_status bt_vm_reply_failure(bt_vm *vm, bt_status failure, bt_label label) {
  if (vm->state != BT_VM_WAITING || !bt_failed(failure)) {
    bt_status_free(failure);
    return not_waiting();
  }
  bt_status status = take_failure(vm, failure.error, label);
  if (waiting_call(vm)->protected)
    bt_status_free(failure);
  else
    vm->failure = bt_at_line(failure, vm->request.line);
  return carry_on(vm, status);
}
