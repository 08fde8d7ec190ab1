/* Calls: of each function that the callee may be. */
#include "interpreter/check/checker.h"

/* Library functions that call each other through callbacks, as in table.sort(list, table.sort). */
#define MAX_NESTED_CALLS 8

static bt_maybe as_parameter(bt_maybe value) {
  value.label = bt_bounds_with(value.label, BT_MAY_BE_PARAMETER);
  return value;
}

static bt_maybe_list call_closure(bt_checker *checker, const bt_checked_call *call) {
  const bt_ast_function *function = call->callee->function;
  bt_checked_function *facts = &checker->functions[function->id];
  if (!facts->called) checker->grew = facts->called = true;
  bt_bounds_grow(checker, &facts->control,
                 bt_bounds_join(checker->control, bt_bounds_perhaps(checker->returned)));
  uint32_t count = function->parameters.count;
  for (uint32_t i = 0; i < count && bt_check_spend(checker, 1); i++)
    bt_maybe_grow(checker, &checker->variables[function->parameters.items[i]->id],
                  as_parameter(bt_list_at(call->arguments, i)));
  if (function->variadic)
    bt_maybe_grow(checker, &facts->varargs, as_parameter(bt_list_from(checker, call->arguments, count)));
  return (bt_maybe_list){facts->results, BT_CHECK_RESULTS, facts->more_results};
}

static bt_maybe_list call_thing(bt_checker *checker, const bt_checked_call *call) {
  bt_thing *callee = call->callee;
  if (callee->kind == BT_THING_CLOSURE) return call_closure(checker, call);
  if (!callee->behaviour) callee->behaviour = bt_model_behaviour(callee->signature);
  if (!callee->behaviour) callee->behaviour = bt_library_behaviour(callee->signature);
  if (callee->signature) bt_check_library_arguments(checker, call);
  /* How many arguments there are has a say in what a library function does. */
  bt_bounds control = checker->control, count = bt_bounds_perhaps(call->arguments.rest.label);
  checker->control = bt_bounds_join(control, count);
  bt_maybe_list results = callee->behaviour(checker, call);
  checker->control = control;
  return bt_list_selected(checker, results, count);
}

bt_maybe_list bt_check_call(bt_checker *checker, const bt_ast_expression *at, bt_maybe callee,
                            bt_maybe_list arguments) {
  bt_maybe_list results = {0};
  if (checker->nested_calls == MAX_NESTED_CALLS) checker->spent = true;
  bt_bounds control = checker->control;
  bool dead = checker->dead;
  checker->nested_calls++;
  checker->control = bt_bounds_join(control, callee.label);
  /* Where it may be one of several, the arguments may be meant for another. */
  if (bt_maybe_count(callee) > 1) checker->dead = true;
  for (uint32_t i = 0; i < bt_maybe_count(callee) && bt_check_spend(checker, 1); i++) {
    bt_checked_call call = {at, callee.things->items[i], arguments};
    if (!bt_thing_is_table(call.callee))
      results = bt_list_either(checker, results, call_thing(checker, &call));
  }
  checker->nested_calls--;
  checker->control = control;
  checker->dead = dead;
  return bt_list_selected(checker, results, callee.label);
}

static bool may_be_request(bt_maybe callee) {
  for (uint32_t i = 0; i < bt_maybe_count(callee); i++) {
    const bt_thing *thing = callee.things->items[i];
    if (thing->kind == BT_THING_TOOL) return true;
    if (thing->signature && thing->signature->table && strcmp(thing->signature->table, "llm") == 0)
      return true;
  }
  return false;
}

static bool may_be_caught(bt_maybe callee) {
  for (uint32_t i = 0; i < bt_maybe_count(callee); i++) {
    const bt_thing *thing = callee.things->items[i];
    if (thing->kind == BT_THING_LIBRARY && (!thing->signature || bt_library_can_be_caught(thing->signature)))
      return true;
  }
  return may_be_request(callee);
}

static void refuse_to_catch(bt_checker *checker, bt_position at, bt_maybe callee) {
  const bt_thing *function = bt_maybe_sole(callee);
  const char *advice = "write `local ok, value = pcall(tool, { ... })` for the one call that may fail, and "
                       "test for other faults with `if`";
  if (function && function->signature && strcmp(function->name, "call_each") == 0)
    advice = "to go on past a failure, write a loop with pcall(tool, arguments) in it";
  bt_check_error(
      checker, at,
      "pcall takes a tool, an llm function, or a library function that changes nothing, not %s: %s",
      callee.kinds & BT_MAY_FUNCTION ? "any other function" : bt_kinds_name(callee.kinds), advice);
}

/* A library function's faults are what pcall is there to catch, so none is reported, and none ends the plan.
 */
static bt_maybe_list catch_library_call(bt_checker *checker, const bt_checked_call *call, bt_maybe callee) {
  bool reporting = checker->reporting, exited = checker->exited;
  checker->reporting = false;
  bt_maybe_list given = bt_check_call(checker, call->at, callee, bt_list_after(call->arguments, 1));
  checker->reporting = reporting;
  checker->exited = exited;
  bt_bounds read = bt_bounds_perhaps(bt_check_whole(checker, bt_list_from(checker, call->arguments, 0)));
  bt_bounds outcome = bt_bounds_perhaps(bt_bounds_compute(read, bt_check_control(checker)));
  bt_maybe results[] = {bt_maybe_of(BT_MAY_BOOLEAN, outcome),
                        bt_maybe_either(checker, bt_list_at(given, 0), bt_maybe_of(BT_MAY_STRING, outcome))};
  bt_maybe_list list = bt_list_of(checker, results, 2);
  list.rest = bt_maybe_either(checker, bt_list_from(checker, given, 1), bt_maybe_nil());
  return bt_list_selected(checker, list, outcome);
}

bt_maybe_list bt_check_protected_call(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe callee = bt_list_at(call->arguments, 0);
  if (!may_be_caught(callee) && bt_check_never(checker, callee, 0))
    refuse_to_catch(checker, call->at->at, callee);
  if (!may_be_request(callee)) return catch_library_call(checker, call, callee);
  bt_checked_site *site = bt_check_site(checker, call->at, call->callee);
  if (site && !site->source)
    site->source = bt_source_new(checker, "pcall", call->at->at.line,
                                 BT_BOUNDS_UNTRUSTED | BT_BOUNDS_PRIVATE | BT_BOUNDS_BEST);
  if (!site || !site->source) return (bt_maybe_list){0};

  bt_maybe_list given = bt_check_call(checker, call->at, callee, bt_list_after(call->arguments, 1));
  bt_bounds failure = site->source->label;
  bt_maybe results[] = {
      bt_maybe_of(BT_MAY_BOOLEAN, failure),
      bt_maybe_either(checker, bt_list_at(given, 0), bt_maybe_of(BT_MAY_STRING, failure)),
      bt_maybe_of(BT_MAY_NIL | BT_MAY_STRING, bt_bounds_select(BT_BOUNDS_LITERAL, failure))};
  bt_maybe_list list = bt_list_of(checker, results, 3);
  if (bt_maybe_count(callee) == 1) return list;
  /* It may also be a library function, with any number of results. */
  list.rest = bt_maybe_either(checker, bt_list_from(checker, given, 1), results[2]);
  list.count = 2;
  return bt_list_selected(checker, list, failure);
}

static bool may_be_tool(bt_maybe value) {
  for (uint32_t i = 0; i < bt_maybe_count(value); i++)
    if (value.things->items[i]->kind == BT_THING_TOOL) return true;
  return false;
}

bt_maybe_list bt_check_call_each(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe tool = bt_list_at(call->arguments, 0), list = bt_list_at(call->arguments, 1);
  if (!may_be_tool(tool) && (tool.kinds & BT_MAY_FUNCTION) && bt_check_never(checker, tool, 0))
    bt_check_error(checker, call->at->at, "call_each takes a tool: for any other function, write a loop");
  bt_thing *results = bt_check_thing_at(checker, call->at, call->callee, BT_THING_TABLE);
  if (!results) return (bt_maybe_list){0};
  bt_maybe given = bt_maybe_only(bt_check_items(checker, list), BT_MAY_ANYTHING & ~BT_MAY_NIL);
  bt_bounds control = checker->control;
  bt_bounds turn = bt_bounds_perhaps(bt_bounds_either(bt_check_shape(checker, list), given.label));
  checker->control = bt_bounds_join(control, turn);
  bt_maybe_list each = bt_check_call(checker, call->at, tool, bt_list_of(checker, &given, 1));
  checker->control = control;
  bt_check_store(checker, results, bt_maybe_of(BT_MAY_INTEGER, bt_bounds_select(BT_BOUNDS_LITERAL, turn)),
                 bt_list_at(each, 0));
  bt_maybe value = bt_maybe_thing(checker, results);
  return bt_list_of(checker, &value, 1);
}
