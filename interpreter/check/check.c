/* The check of a plan from start to end: parse, infer, report. */
#include "interpreter/check/checker.h"

static void forget(bt_check_findings *findings) {
  for (uint32_t i = 0; i < findings->count; i++) json_decref(findings->items[i].json);
  *findings = (bt_check_findings){0};
}

static void checker_free(bt_checker *checker) {
  forget(&checker->errors);
  forget(&checker->calls);
  for (uint32_t i = 0; i < checker->owned_type_count; i++) bt_type_free(checker->owned_types[i]);
  bt_arena_free(checker->arena);
}

static void start(bt_checker *checker) {
  const bt_ast *ast = checker->ast;
  checker->variables = bt_check_allocate(checker, ast->variables.count * sizeof(bt_maybe));
  checker->globals = bt_check_allocate(checker, ast->globals.count * sizeof(bt_maybe));
  checker->parts = bt_check_allocate(checker, ast->expression_count * sizeof(bt_maybe));
  checker->sites =
      (bt_checked_site **)bt_check_allocate(checker, ast->expression_count * sizeof(bt_checked_site *));
  checker->loops = bt_check_allocate(checker, ast->loop_count * sizeof(bt_bounds));
  checker->functions = bt_check_allocate(checker, ast->function_count * sizeof(bt_checked_function));
  if (checker->spent) return;

  checker->literal = BT_BOUNDS_LITERAL;
  if (checker->scope->delegated) checker->literal.flags |= BT_BOUNDS_UNTRUSTED | BT_BOUNDS_PRIVATE;
  checker->functions[0] =
      (bt_checked_function){.called = true, .control = checker->literal, .varargs = bt_maybe_nil()};
  checker->strings = bt_check_global(checker, "string");
  for (uint32_t i = 0; i < ast->globals.count; i++) {
    const bt_ast_expression *use = ast->globals.items[i];
    if (use->kind == BT_AST_GLOBAL) {
      checker->globals[i] = bt_check_global(checker, use->name);
    } else {
      checker->variables[use->variable->id] = bt_check_assigned_global(checker, use->variable->name);
    }
  }
}

static void walk_plan(bt_checker *checker) {
  checker->grew = false;
  for (uint32_t i = 0; i < checker->ast->function_count && bt_check_spend(checker, BT_CHECK_RESULTS); i++)
    bt_check_function(checker, checker->ast->functions[i]);
}

/* With nothing inferred, names are still checked, and any tool that is named may ask. */
static void report_names_only(bt_checker *checker) {
  forget(&checker->errors);
  forget(&checker->calls);
  bt_check_names(checker);
  for (uint32_t i = 0; i < checker->ast->globals.count; i++) {
    const bt_ast_expression *use = checker->ast->globals.items[i];
    const char *name = use->kind == BT_AST_GLOBAL ? use->name : use->variable->name;
    for (size_t tool = 0; tool < checker->scope->tool_count; tool++) {
      const char *whole = checker->scope->tools[tool]->name;
      if (bt_span_is((bt_span){whole, strcspn(whole, ".")}, name))
        bt_preview_unknown(checker, use->at, tool, "the plan is too intricate to preview");
    }
  }
}

static int compare_findings(const void *first, const void *second) {
  const bt_check_finding *a = first, *b = second;
  if (a->at.line != b->at.line) return a->at.line < b->at.line ? -1 : 1;
  if (a->at.column != b->at.column) return a->at.column < b->at.column ? -1 : 1;
  return a->order < b->order ? -1 : a->order > b->order;
}

/* NULL when out of memory. */
static json_t *in_plan_order(bt_check_findings *findings) {
  json_auto_t *list = json_array();
  if (findings->count > 1) qsort(findings->items, findings->count, sizeof *findings->items, compare_findings);
  for (uint32_t i = 0; i < findings->count; i++)
    if (json_array_append(list, findings->items[i].json)) return NULL;
  return bt_steal((void *)&list);
}

/* Takes its arguments. */
static bt_status make_report(json_t *errors, json_t *calls, json_t *returns, json_t **out) {
  return bt_json_made(json_pack("{s:o, s:o, s:o}", "errors", errors, "calls", calls, "returns", returns),
                      out);
}

static bt_status check_tree(bt_span text, const bt_ast *ast, const bt_scope *scope, json_t **out) {
  BT_AUTO(checker_free)
  bt_checker checker = {.text = text, .scope = scope, .ast = ast, .arena = bt_arena_new()};
  if (!checker.arena) return bt_out_of_memory();
  start(&checker);
  do walk_plan(&checker);
  while (checker.grew && !checker.spent);

  checker.reporting = true;
  bt_check_names(&checker);
  walk_plan(&checker);
  json_auto_t *returns = checker.spent ? NULL : bt_check_notation(&checker, checker.functions[0].results[0]);
  if (checker.spent) report_names_only(&checker);
  if (checker.out_of_memory) return bt_out_of_memory();
  return make_report(in_plan_order(&checker.errors), in_plan_order(&checker.calls),
                     checker.spent ? json_string("any") : json_incref(returns), out);
}

bt_status bt_plan_check(bt_span source, const bt_scope *scope, json_t **out) {
  *out = NULL;
  BT_AUTO(bt_ast_free_at) bt_ast *ast = NULL;
  bt_position fault;
  bt_status status = bt_ast_parse(source, &ast, &fault);
  if (!bt_failed(status)) return check_tree(source, ast, scope, out);
  if (status.error->kind != BT_SYNTAX) return status;
  json_t *error = bt_check_error_json(source, BT_SYNTAX, fault, status.error->message);
  bt_status_free(status);
  return make_report(json_pack("[o]", error), json_array(), json_string("any"), out);
}
