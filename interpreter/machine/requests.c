/* The functions by which a plan asks for the outside world: tools, `llm`, the time, and pcall. */
#include "interpreter/machine/requests.h"

enum { INSTRUCTION, DATA, TYPE, OPTIONS = TYPE };

void bt_request_clear(bt_vm *vm) {
  bt_labelled_free(&vm->request.value);
  bt_labelled_free(&vm->request.hidden);
  json_decref(vm->question.instruction);
  json_decref(vm->question.options);
  bt_type_free(vm->question.type);
  bt_labelled_free(&vm->question.notation);
  vm->request = (bt_request){0};
  vm->question = (struct bt_question){0};
}

static bt_status give_reply(bt_call *call) {
  (void)call; /* bt_vm_reply has pushed the results */
  return BT_OK;
}

static bool may_repeat(const bt_vm *vm, const bt_call *call) {
  const bt_program *program = &vm->program;
  if (call != vm->calls || program->places[call->instruction - program->code].repeats ||
      vm->frame - vm->frames > program->ast->function_count)
    return true;
  for (const bt_frame *frame = vm->frame; frame > vm->frames + 1; frame--)
    if (program->places[frame->return_to - 1 - program->code].repeats) return true;
  return false;
}

/* Finds `return f()`, and `local x = f() return x`, where that ends the plan. */
static bool is_returned_at_once(const bt_vm *vm, const bt_call *call) {
  const bt_instruction *at = call->instruction;
  if (call != vm->calls || call->protected || vm->frame != vm->frames + 1) return false;
  if (at->operation == BT_OP_TAIL_CALL) return true;
  return at->operation == BT_OP_CALL && at[1].operation == BT_OP_RETURN_ONE && at[1].a == at->a;
}

/* Completes a request whose value is set, as is the machine's question. */
static void describe(const bt_call *call, bt_request_kind kind, bt_request *request) {
  const bt_vm *vm = call->vm;
  request->kind = kind;
  request->line = vm->program.places[call->instruction - vm->program.code].line;
  request->control = call->control;
  request->label = bt_join(call, bt_marks_whole(call->labels, &request->value.marks),
                           bt_join(call, vm->question.asked, request->control));
  request->instruction = vm->question.instruction;
  request->options = vm->question.options;
  request->type = vm->question.type;
  request->catchable = call->protected;
  request->repeats = may_repeat(vm, call);
  request->is_result = kind == BT_REQUEST_ASK && is_returned_at_once(vm, call);
  request->discarded = kind != BT_REQUEST_NOW && call->wanted == 0;
}

bt_status bt_request_submit(bt_call *call, bt_native_function resume) {
  bt_request *request = &call->vm->request;
  request->control = bt_label_compute(call->labels, request->control, bt_vm_suspicion(call->vm));
  if (request->kind == BT_REQUEST_DELEGATE)
    request->control = bt_label_compute(call->labels, request->control, bt_stores_label(call->vm));
  if (request->kind == BT_REQUEST_AGENT)
    request->label = bt_join(call, request->label, bt_stores_label(call->vm));
  BT_TRY(bt_stores_check(call->vm, call->control));
  request->label = bt_join(call, request->label, request->control);
  call->requesting = true;
  call->resume = resume;
  return bt_labels_check(call->labels);
}

static bt_status submit(bt_call *call, bt_request_kind kind, bt_native_function resume) {
  describe(call, kind, &call->vm->request);
  return bt_request_submit(call, resume);
}

bt_status bt_request_ask(bt_call *call, bt_request_kind kind) { return submit(call, kind, give_reply); }

bt_status bt_call_now(bt_call *call, bt_native_function resume) {
  return submit(call, BT_REQUEST_NOW, resume);
}

static bt_status export(bt_call *call, bt_value value, bt_labelled *out) {
  return bt_within(bt_value_to_json(call->vm, value, out), "%s", call->native->name);
}

bt_status bt_request_of_tool(const bt_call *call, const bt_native *tool, bt_value given, size_t *room,
                             bt_request *out) {
  bt_labelled *arguments = &out->value;
  if (given.type == BT_TABLE)
    BT_TRY(bt_within(bt_export_arguments(call->vm, given, room, arguments), "%s", tool->name));
  if (given.type == BT_NIL) arguments->marks = bt_marks_uniform(given.label);
  if (given.type == BT_NIL || (json_is_array(arguments->json) && json_array_size(arguments->json) == 0)) {
    json_decref(bt_steal((void *)&arguments->json));
    BT_TRY(bt_json_made(json_object(), &arguments->json));
  }
  if (!json_is_object(arguments->json))
    return bt_fail(BT_RUNTIME, "%s takes one table of named arguments: write %s{ name = value }", tool->name,
                   tool->name);
  out->tool = bt_tool_index(tool);
  BT_TRY(bt_mark_absences(call->vm, call->vm->scope->tools[out->tool], given, arguments));
  describe(call, BT_REQUEST_TOOL, out);
  return BT_OK;
}

bt_status bt_call_tool(bt_call *call) {
  size_t room = bt_vm_memory_left(call->vm);
  BT_TRY(bt_request_of_tool(call, call->native, bt_argument(call, 0), &room, &call->vm->request));
  bt_mark_steady_recipients(call, call->vm->scope->tools[call->vm->request.tool], &call->vm->request.value);
  return bt_request_submit(call, give_reply);
}

/* Writes out a part of the question, and notes the label of all of it. */
static bt_status read_part(bt_call *call, size_t index, json_t **json) {
  BT_AUTO(bt_labelled_free) bt_labelled part = {0};
  BT_TRY(export(call, bt_argument(call, index), &part));
  *json = bt_steal((void *)&part.json);
  call->vm->question.asked =
      bt_join(call, call->vm->question.asked, bt_marks_whole(call->labels, &part.marks));
  return BT_OK;
}

static bt_status read_instruction_and_data(bt_call *call) {
  bt_span text;
  BT_TRY(bt_want_text(call, INSTRUCTION, &text));
  BT_TRY(read_part(call, INSTRUCTION, &call->vm->question.instruction));
  return export(call, bt_argument(call, DATA), &call->vm->request.value);
}

bt_status bt_request_read_type(bt_call *call, bt_value written) {
  struct bt_question *question = &call->vm->question;
  bt_labelled *notation = &question->notation;
  BT_TRY(export(call, written, notation));
  question->offered = bt_marks_whole(call->labels, &notation->marks);
  question->asked = bt_join(call, question->asked, question->offered);
  if (json_is_null(notation->json)) BT_TRY(bt_json_made(json_string("string"), &notation->json));
  bt_status parsed =
      bt_within(bt_type_parse(notation->json, &question->type), "the type given to %s", call->native->name);
  return bt_failed(parsed) && parsed.error->kind == BT_USAGE ? bt_as_kind(parsed, BT_RUNTIME) : parsed;
}

static bt_status llm_ask(bt_call *call) {
  BT_TRY(read_instruction_and_data(call));
  BT_TRY(bt_request_read_type(call, bt_argument(call, TYPE)));
  return submit(call, BT_REQUEST_ASK, give_reply);
}

static bt_status llm_ask_each(bt_call *call) {
  BT_TRY(bt_want_table(call, DATA));
  BT_TRY(read_instruction_and_data(call));
  if (!json_is_array(call->vm->request.value.json))
    return bt_bad_argument(call, DATA, "list expected, got a record");
  BT_TRY(bt_request_read_type(call, bt_argument(call, TYPE)));
  call->vm->question.itemized = call->arguments[DATA].as.table->flags & BT_TABLE_ITEMIZED;
  return submit(call, BT_REQUEST_ASK_EACH, give_reply);
}

static bt_status llm_pick(bt_call *call) {
  struct bt_question *question = &call->vm->question;
  BT_TRY(bt_want_table(call, OPTIONS));
  BT_TRY(read_instruction_and_data(call));
  BT_TRY(read_part(call, OPTIONS, &question->options));
  if (!json_is_array(question->options)) return bt_bad_argument(call, OPTIONS, "list expected, got a record");
  return submit(call, BT_REQUEST_PICK, give_reply);
}

/* Lists the tools in `tools`, which may hold a server's table of them. */
static bt_status read_tools(bt_call *call, bt_value tools, bool outermost) {
  bt_vm *vm = call->vm;
  vm->question.asked = bt_join(call, vm->question.asked, tools.label);
  if (bt_is_tool(tools)) {
    json_int_t index = (json_int_t)bt_tool_index(tools.as.native);
    for (bt_walk listed = {.of = vm->question.options}; bt_walk_next(&listed);)
      if (json_integer_value(listed.value) == index) return BT_OK;
    return bt_json_append(vm->question.options, json_integer(index));
  }
  if (tools.type != BT_TABLE)
    return bt_bad_argument(call, 1, "`tools` must list tools, as in { tools = { note } }");
  bt_table_catch_up(vm, tools.as.table);
  vm->question.asked = bt_join(call, vm->question.asked, bt_table_shape(vm, tools));
  bt_cursor_in_table cursor = {0};
  for (bt_value key; bt_table_next(vm, tools.as.table, &cursor, &key);) {
    bt_value tool = bt_table_get(vm, tools, (bt_value){.as = key.as, .type = key.type});
    BT_TRY(bt_vm_charge(vm, 1 + json_array_size(vm->question.options)));
    BT_TRY(read_tools(call, outermost || bt_is_tool(tool) ? tool : bt_nil(BT_LITERAL), false));
  }
  return BT_OK;
}

bt_status bt_request_read_tools(bt_call *call, bt_value tools) { return read_tools(call, tools, true); }

static bt_status llm_delegate(bt_call *call) {
  bt_vm *vm = call->vm;
  if (vm->scope->delegated) return bt_fail(BT_RUNTIME, "a sub-plan may not delegate again");
  bt_span text;
  bt_string *name;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_want_table(call, 1));
  BT_TRY(export(call, call->arguments[0], &vm->request.value));
  BT_TRY(bt_json_made(json_array(), &vm->question.options));
  BT_TRY(bt_string_new(vm, bt_span_of("tools"), &name));
  BT_TRY(read_tools(call, bt_table_get(vm, call->arguments[1], bt_string_value(name, BT_LITERAL)), true));
  return submit(call, BT_REQUEST_DELEGATE, give_reply);
}

/* The call becomes that of the first argument, and its reply says whether it succeeded. */
static bt_status basic_pcall(bt_call *call) {
  bt_value function = bt_argument(call, 0);
  bt_native_use use = function.type == BT_NATIVE ? function.as.native->use : BT_USE_READS;
  call->protected = use == BT_USE_TOOL || use == BT_USE_ASKS || use == BT_USE_PICKS;
  if (!call->protected && !(function.type == BT_NATIVE && bt_native_can_be_caught(function.as.native)))
    return bt_fail(BT_RUNTIME, "pcall takes a tool, an llm function, or a library function that changes "
                               "nothing, as in pcall(send, { to = address })");
  bt_call_raise(call, function.label);
  call->native = function.as.native;
  call->arguments++;
  call->count--;
  call->control = bt_computed(call, BT_RULE(CALL_CONTROL, function.label));
  call->selector = bt_join(call, call->selector, function.label);
  return call->protected ? call->native->function(call) : bt_call_catching(call);
}

static const bt_native natives[] = {
    {"pcall", basic_pcall, BT_USE_PCALL, BT_GIVES_ANY},
    {"llm.ask", llm_ask, BT_USE_ASKS, BT_GIVES_ONE},
    {"llm.ask_each", llm_ask_each, BT_USE_ASKS, BT_GIVES_VALUE},
    {"llm.pick", llm_pick, BT_USE_PICKS, BT_GIVES_ONE},
    {"llm.agent", bt_llm_agent, BT_USE_ASKS, BT_GIVES_ONE},
    {"llm.delegate", llm_delegate, BT_USE_ASKS, BT_GIVES_ONE},
};
const bt_library bt_request_library = BT_LIBRARY_OF(natives);
