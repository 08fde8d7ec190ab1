/* llm.agent: writes out the task, the tools and the grants, each part with its own label. */
#include "base/text.h"
#include "interpreter/machine/requests.h"
#include "taint/grant.h"

enum { TASK, OPTIONS };

static bt_status read_field(bt_vm *vm, bt_value table, const char *name, bt_value *out) {
  bt_string *key;
  BT_TRY(bt_string_new(vm, bt_span_of(name), &key));
  *out = bt_table_get(vm, table, bt_string_value(key, BT_LITERAL));
  return BT_OK;
}

/* A mistyped key would leave an agent with more freedom, or less, than the plan meant. */
static bt_status check_keys(bt_call *call, bt_value table, const char *const *known, size_t count,
                            const char *list) {
  bt_vm *vm = call->vm;
  bt_table_catch_up(vm, table.as.table);
  bt_cursor_in_table cursor = {0};
  for (bt_value key; bt_table_next(vm, table.as.table, &cursor, &key);)
    if (key.type != BT_STRING || !bt_is_among(bt_string_span(key.as.string), known, count))
      return bt_bad_argument(call, OPTIONS, "%s", list);
  return BT_OK;
}

/* Takes *part, and makes it the last of `table`. `name` is NULL in a list. */
static bt_status add_part(bt_labelled *table, const char *name, bt_labelled *part) {
  bt_marks *parts = reallocarray(table->marks.parts, table->marks.count + 1, sizeof *parts);
  if (!parts) return bt_out_of_memory();
  table->marks.parts = parts;
  json_t *json = bt_steal(&part->json);
  BT_TRY(name ? bt_json_set(table->json, name, json) : bt_json_append(table->json, json));
  parts[table->marks.count++] = part->marks;
  part->marks = (bt_marks){0};
  return BT_OK;
}

static bt_status export_field(bt_call *call, bt_value table, const char *name, bt_labelled *into) {
  BT_AUTO(bt_labelled_free) bt_labelled part = {0};
  bt_value value;
  BT_TRY(read_field(call->vm, table, name, &value));
  BT_TRY(bt_within(bt_value_to_json(call->vm, value, &part), "llm.agent's `%s`", name));
  return add_part(into, name, &part);
}

/* A bound that is nil is no bound, so whoever made it nil has widened the grant. */
static bt_status label_absent_bounds(bt_call *call, bt_value grant, const bt_contract *tool,
                                     bt_marks *terms) {
  bt_value args, bound;
  BT_TRY(read_field(call->vm, grant, "args", &args));
  for (size_t i = 0; args.type == BT_TABLE && i < tool->params->field_count; i++) {
    BT_TRY(read_field(call->vm, args, tool->params->fields[i].name, &bound));
    if (bound.type == BT_NIL) terms->shape = bt_join(call, terms->shape, bound.label);
  }
  return BT_OK;
}

/* As {"tool": its index, "terms": {"times", "args", "reveals"}}. */
static bt_status export_grant(bt_call *call, bt_value grant, bt_labelled *list) {
  static const char *const keys[] = {"tool", "times", "args", "reveals"};
  static const char form[] =
      "a grant is { tool = TOOL, times = N, args = {...}, reveals = {...} }, with no quotes round the tool";
  bt_value tool = bt_nil(BT_LITERAL);
  if (grant.type == BT_TABLE) BT_TRY(read_field(call->vm, grant, "tool", &tool));
  if (!bt_is_tool(tool)) return bt_bad_argument(call, OPTIONS, "%s", form);
  BT_TRY(check_keys(call, grant, keys, BT_COUNT(keys), form));
  BT_AUTO(bt_labelled_free) bt_labelled whole = {json_object(), {0}};
  BT_AUTO(bt_labelled_free) bt_labelled terms = {json_object(), {.shape = tool.label}};
  BT_AUTO(bt_labelled_free)
  bt_labelled index = {json_integer((json_int_t)bt_tool_index(tool.as.native)), bt_marks_uniform(tool.label)};
  for (size_t i = 1; i < BT_COUNT(keys); i++) BT_TRY(export_field(call, grant, keys[i], &terms));
  BT_TRY(
      label_absent_bounds(call, grant, call->vm->scope->tools[bt_tool_index(tool.as.native)], &terms.marks));
  BT_TRY(add_part(&whole, "tool", &index));
  BT_TRY(add_part(&whole, "terms", &terms));
  return add_part(list, NULL, &whole);
}

static bt_status export_grants(bt_call *call, bt_value options, bt_labelled *into) {
  bt_vm *vm = call->vm;
  bt_value grants;
  BT_TRY(read_field(vm, options, "grants", &grants));
  BT_AUTO(bt_labelled_free) bt_labelled list = {json_array(), bt_marks_uniform(grants.label)};
  if (grants.type == BT_NIL) return add_part(into, "grants", &list);
  if (grants.type != BT_TABLE) return bt_bad_argument(call, OPTIONS, "`grants` must be a list");
  bt_table_catch_up(vm, grants.as.table);
  list.marks.shape = bt_table_shape(vm, grants);
  bt_cursor_in_table cursor = {0};
  for (bt_value key; bt_table_next(vm, grants.as.table, &cursor, &key);) {
    if (list.marks.count == BT_MAX_GRANTS)
      return bt_bad_argument(call, OPTIONS, "an agent has at most %d grants", BT_MAX_GRANTS);
    BT_TRY(export_grant(call, bt_table_get(vm, grants, (bt_value){.as = key.as, .type = key.type}), &list));
  }
  return add_part(into, "grants", &list);
}

static bt_status read_options(bt_call *call, bt_value options) {
  static const char *const keys[] = {"tools", "grants", "data", "hidden", "returns", "steps"};
  bt_vm *vm = call->vm;
  bt_value tools, hidden, returns;
  BT_TRY(check_keys(call, options, keys, BT_COUNT(keys),
                    "its keys are tools, grants, data, hidden, returns and steps"));
  BT_TRY(export_field(call, options, "data", &vm->request.value));
  BT_TRY(export_field(call, options, "steps", &vm->request.value));
  BT_TRY(export_grants(call, options, &vm->request.value));

  BT_TRY(read_field(vm, options, "tools", &tools));
  vm->question.asked = bt_join(call, vm->question.asked, tools.label);
  if (tools.type != BT_NIL) BT_TRY(bt_request_read_tools(call, tools));
  /* The agent is shown which names there are, and none of their values. */
  BT_TRY(read_field(vm, options, "hidden", &hidden));
  BT_TRY(bt_within(bt_value_to_json(vm, hidden, &vm->request.hidden), "llm.agent's `hidden`"));
  const bt_marks *names = &vm->request.hidden.marks;
  vm->question.asked = bt_join(call, vm->question.asked, bt_join(call, names->label, names->shape));
  BT_TRY(read_field(vm, options, "returns", &returns));
  return bt_request_read_type(call, returns);
}

bt_status bt_llm_agent(bt_call *call) {
  bt_vm *vm = call->vm;
  if (vm->scope->delegated) return bt_fail(BT_RUNTIME, "a sub-plan may not start an agent");
  BT_AUTO(bt_labelled_free) bt_labelled task = {0};
  bt_span text;
  BT_TRY(bt_want_text(call, TASK, &text));
  BT_TRY(bt_want_table(call, OPTIONS));
  BT_TRY(bt_json_made(json_object(), &vm->request.value.json));
  BT_TRY(bt_json_made(json_array(), &vm->question.options));
  BT_TRY(bt_value_to_json(vm, call->arguments[TASK], &task));
  BT_TRY(add_part(&vm->request.value, "task", &task));
  BT_TRY(read_options(call, call->arguments[OPTIONS]));
  return bt_request_ask(call, BT_REQUEST_AGENT);
}
