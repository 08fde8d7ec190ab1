#include "runtime/pass/rules.h"
#include "policy/quorum.h"
#include "runtime/pass/pass.h"
#include "sandbox/isolation/strength.h"

/* ---- Findings ---- */

static bt_status set_reason(char **slot, const char **view, const char *format, va_list arguments) {
  if (*slot) return BT_OK;
  bt_buffer text = {0};
  bt_buffer_formatv(&text, format, arguments);
  BT_TRY(bt_buffer_take(&text, slot));
  *view = *slot;
  return BT_OK;
}

bt_status bt_findings_deny(bt_findings *findings, const char *format, ...) {
  if (findings->recoverable) free(bt_steal(&findings->deny)); /* a final denial outranks it */
  findings->recoverable = false;
  va_list arguments;
  va_start(arguments, format);
  bt_status status = set_reason(&findings->deny, &findings->rulings.deny, format, arguments);
  va_end(arguments);
  return status;
}

bt_status bt_findings_ask(bt_findings *findings, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bt_status status = set_reason(&findings->ask, &findings->rulings.ask, format, arguments);
  va_end(arguments);
  return status;
}

void bt_findings_clear(bt_findings *findings) {
  free(findings->deny);
  free(findings->ask);
  free(findings->allow);
  json_decref(findings->freed);
  json_decref(findings->approvers);
}

static bt_status apply(const json_t *declaration, const char *place, bt_findings *out) {
  const json_t *rule = json_object_get(declaration, "spec");
  const char *why = bt_json_get_text(rule, "why");
  if (bt_rule_is(declaration, "deny")) {
    bool recoverable = bt_json_get_flag(rule, "recoverable");
    if (recoverable && out->deny) return BT_OK;
    BT_TRY(bt_findings_deny(out, "%s (the rule at %s)", why ? why : "it is denied", place));
    out->recoverable = recoverable;
    return BT_OK;
  }
  if (bt_rule_is(declaration, "ask"))
    return bt_findings_ask(out, "%s (the rule at %s)", why ? why : "it needs approval", place);
  if (bt_rule_is(declaration, "isolate")) {
    const char *kind = bt_isolation_name(bt_json_get_text(rule, "at_least"));
    if (bt_isolation_strength(kind) > bt_isolation_strength(out->isolation)) out->isolation = kind;
    return BT_OK;
  }
  out->rulings.allow = true;
  out->rulings.release |= bt_json_get_flag(rule, "release");
  BT_TRY(bt_rule_add_freed(rule, &out->freed));
  out->rulings.freed = out->freed;
  if (out->allow) return BT_OK;
  return bt_format(&out->allow, "%s (the rule at %s)", why ? why : "it is allowed", place);
}

/* ---- Evaluation ---- */

typedef struct {
  bt_pass *pass;
  const bt_gate_call *call;
  const json_t *args;
  json_t *described; /* made when a rule first needs it */
  bt_findings *out;
  json_t *sessions_calls; /* likewise */
} evaluation;

static bt_status test_rule(evaluation *at, bt_script *script, const json_t *when, bool *out) {
  const bt_pass *pass = at->pass;
  bt_script_budget budget = {.steps = BT_RULE_STEPS, .deadline = pass->deadline};
  const json_t *earlier = pass->session.key ? at->sessions_calls : pass->earlier;
  bt_status status = bt_script_test(script, when, at->described, earlier, budget, out);
  if (!bt_script_missed_earlier(script)) return status;
  bt_status_free(status);
  BT_TRY(bt_rules_read_sessions_calls(pass, &at->sessions_calls));
  bt_script_forget_earlier(script, 0);
  return bt_script_test(script, when, at->described, at->sessions_calls, budget, out);
}

static bt_status evaluate_rule(evaluation *at, int layer, const json_t *declaration) {
  bt_pass *pass = at->pass;
  const json_t *when = json_object_get(json_object_get(declaration, "spec"), "when");
  const char *file = pass->engine->config.layers[layer].source.name;
  if (layer == BT_LAYER_PROJECT && strrchr(file, '/')) file = strrchr(file, '/') + 1;
  bool matches = true;
  bt_status failure = BT_OK;
  if (when) {
    if (!at->described) BT_TRY(bt_rules_describe_call(pass, at->call, at->args, &at->described));
    failure = test_rule(at, pass->scripts[layer], when, &matches);
    if (bt_failed(failure) && bt_kind_ends_pass(failure.error->kind)) return failure;
  }
  if (!matches && !bt_failed(failure)) return BT_OK;
  if (!bt_failed(failure))
    failure = bt_quorums_add(&at->out->approvers, json_object_get(declaration, "spec"),
                             pass->engine->config.groups, pass->view.scope.user);
  BT_AUTO_FREE char *place = NULL;
  bt_status status =
      bt_format(&place, "%s:%lld", file, json_integer_value(json_object_get(declaration, "line")));
  if (!bt_failed(status))
    status = bt_failed(failure)
                 ? bt_findings_deny(at->out, "the rule at %s failed: %s", place, failure.error->message)
                 : apply(declaration, place, at->out);
  bt_status_free(failure);
  return status;
}

static bt_status evaluate_layer(evaluation *at, int layer) {
  const char *tool = at->call->contract->name;
  const json_t *declarations = at->pass->engine->config.layers[layer].rules;
  bool needs_lua = false;
  for (bt_walk each = {.of = declarations}; !needs_lua && bt_walk_next(&each);)
    needs_lua = json_object_get(bt_rule_about(each.value, tool), "when");
  if (needs_lua) {
    bt_script *script;
    BT_TRY(bt_pass_script(at->pass, layer, &script));
    declarations = bt_script_rules(script);
  }
  for (bt_walk each = {.of = declarations}; (!at->out->deny || at->out->recoverable) && bt_walk_next(&each);)
    if (bt_rule_about(each.value, tool) && !(at->out->without_allow && bt_rule_is(each.value, "allow")))
      BT_TRY(evaluate_rule(at, layer, each.value));
  return BT_OK;
}

bt_status bt_rules_evaluate(bt_pass *pass, const bt_gate_call *call, const json_t *args, bt_findings *out) {
  evaluation at = {.pass = pass, .call = call, .args = args, .out = out};
  bt_status status = BT_OK;
  for (int layer = 0; layer < BT_LAYER_COUNT && !bt_failed(status); layer++)
    status = evaluate_layer(&at, layer);
  json_decref(at.described);
  json_decref(at.sessions_calls);
  return status;
}
