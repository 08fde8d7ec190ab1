#include "runtime/pass/rules.h"
#include "base/text.h"
#include "policy/quorum.h"
#include "runtime/journal/sessions.h"
#include "runtime/pass/pass.h"
#include "runtime/record/session.h"
#include "sandbox/isolation/strength.h"

bool bt_names_match(const json_t *patterns, const char *name) {
  if (json_is_string(patterns)) return bt_wildcard_match(json_string_value(patterns), name);
  for (bt_walk pattern = {.of = patterns}; bt_walk_next(&pattern);)
    if (bt_names_match(pattern.value, name)) return true;
  return false;
}

/* The rule's keys if it is a rule about this tool, or else NULL. */
static const json_t *rule_about(const json_t *declaration, const char *tool) {
  if (!bt_json_get_flag(declaration, "rule")) return NULL;
  const json_t *rule = json_object_get(declaration, "spec"), *patterns = json_object_get(rule, "tool");
  return !patterns || bt_names_match(patterns, tool) ? rule : NULL;
}

static bool is_word(const json_t *declaration, const char *word) {
  return bt_span_is(bt_json_span(json_object_get(declaration, "word")), word);
}

/* ---- What a rule sees ---- */

static json_t *set_from(const json_t *list) {
  json_auto_t *set = json_object();
  for (bt_walk member = {.of = list}; bt_walk_next(&member);)
    if (json_object_setn_new_nocheck(set, json_string_value(member.value), json_string_length(member.value),
                                     json_true()))
      return NULL;
  return bt_steal(&set);
}

/* A report's label, with sets for its lists. NULL when out of memory. */
static json_t *with_sets(const json_t *label) {
  json_t *readers = json_object_get(label, "readers");
  return json_pack("{s:O,s:o,s:o}", "trust", json_object_get(label, "trust"), "sources",
                   set_from(json_object_get(label, "sources")), "readers",
                   json_is_array(readers) ? set_from(readers) : json_incref(readers));
}

static json_t *label_for_rule(bt_pass *pass, bt_label label) {
  json_auto_t *json = bt_pass_label(pass, label);
  return with_sets(json);
}

static json_t *each_with_sets(const json_t *labels) {
  json_auto_t *converted = json_object();
  for (bt_walk label = {.of = labels}; bt_walk_next(&label);)
    if (json_object_set_new_nocheck(converted, label.key.bytes, with_sets(label.value))) return NULL;
  return bt_steal(&converted);
}

static bt_status add_earlier(json_t *earlier, const bt_made_call *made) {
  return bt_json_append(earlier,
                        json_pack("{s:s,s:O,s:s,s:b,s:b,s:o}", "tool", made->tool, "args", made->args,
                                  "verdict", bt_verdict_name((bt_verdict){.kind = made->verdict}), "ran",
                                  made->ran, "ok", made->ok, "labels", each_with_sets(made->labels)));
}

/* A guarded agent's calls each have a run, so the earlier ones are all the others of its session. */
static bt_status read_sessions_calls(const bt_pass *pass, json_t **out) {
  json_auto_t *calls = NULL;
  BT_TRY(bt_json_made(json_array(), out));
  BT_TRY(bt_journal_facts(pass->engine->journal, pass->session.key, BT_FACT_CALL, &calls));
  for (bt_walk each = {.of = calls}; bt_walk_next(&each);) {
    bt_session_call call = {0};
    BT_TRY(bt_session_decode(bt_session_call_shape, each.value, &call));
    bt_made_call made = {.tool = call.tool,
                         .args = call.args,
                         .labels = call.labels,
                         .verdict = call.verdict,
                         .ran = call.ran,
                         .ok = call.ok};
    if ((int64_t)each.index + 1 != pass->session.call) BT_TRY(add_earlier(*out, &made));
  }
  return BT_OK;
}

static bt_status describe(bt_pass *pass, const bt_gate_call *call, const json_t *args, json_t **out) {
  for (size_t i = json_array_size(pass->earlier); i < pass->call_count; i++)
    BT_TRY(add_earlier(pass->earlier, &pass->calls[i]));
  json_auto_t *labels = bt_pass_argument_labels(pass, call);
  return bt_json_made(json_pack("{s:s,s:O,s:s*,s:s*,s:o,s:o,s:o,s:o,s:b}", "tool", call->contract->name,
                                "args", args, "user", pass->view.scope.user, "requester",
                                pass->job->requester, "labels", labels ? each_with_sets(labels) : NULL,
                                "control", label_for_rule(pass, call->control), "label",
                                label_for_rule(pass, bt_gate_call_label(call)), "seen",
                                label_for_rule(pass, pass->seen), "released", bt_gate_released(call)),
                      out);
}

void bt_rules_forget_calls(bt_pass *pass, size_t count) {
  while (json_array_size(pass->earlier) > count)
    json_array_remove(pass->earlier, json_array_size(pass->earlier) - 1);
  for (int layer = 0; layer < BT_LAYER_COUNT; layer++)
    if (pass->scripts[layer]) bt_script_forget_earlier(pass->scripts[layer], count);
}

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

static bt_status add_freed(const json_t *rule, json_t **freed) {
  if (json_array_size(json_object_get(rule, "free")) == 0) return BT_OK;
  if (!*freed) BT_TRY(bt_json_made(json_array(), freed));
  for (bt_walk name = {.list = json_object_get(rule, "free")}; bt_walk_next(&name);)
    BT_TRY(bt_json_append(*freed, json_deep_copy(name.value)));
  return BT_OK;
}

static bt_status apply(const json_t *declaration, const char *place, bt_findings *out) {
  const json_t *rule = json_object_get(declaration, "spec");
  const char *why = bt_json_get_text(rule, "why");
  if (is_word(declaration, "deny")) {
    bool recoverable = bt_json_get_flag(rule, "recoverable");
    if (recoverable && out->deny) return BT_OK;
    BT_TRY(bt_findings_deny(out, "%s (the rule at %s)", why ? why : "it is denied", place));
    out->recoverable = recoverable;
    return BT_OK;
  }
  if (is_word(declaration, "ask"))
    return bt_findings_ask(out, "%s (the rule at %s)", why ? why : "it needs approval", place);
  if (is_word(declaration, "isolate")) {
    const char *kind = bt_isolation_name(bt_json_get_text(rule, "at_least"));
    if (bt_isolation_strength(kind) > bt_isolation_strength(out->isolation)) out->isolation = kind;
    return BT_OK;
  }
  out->rulings.allow = true;
  out->rulings.release |= bt_json_get_flag(rule, "release");
  BT_TRY(add_freed(rule, &out->freed));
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
  BT_TRY(read_sessions_calls(pass, &at->sessions_calls));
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
    if (!at->described) BT_TRY(describe(pass, at->call, at->args, &at->described));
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
    needs_lua = json_object_get(rule_about(each.value, tool), "when");
  if (needs_lua) {
    bt_script *script;
    BT_TRY(bt_pass_script(at->pass, layer, &script));
    declarations = bt_script_rules(script);
  }
  for (bt_walk each = {.of = declarations}; (!at->out->deny || at->out->recoverable) && bt_walk_next(&each);)
    if (rule_about(each.value, tool) && !(at->out->without_allow && is_word(each.value, "allow")))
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

/* ---- Without running them ---- */

static void widen(bt_rule_reach *reach, const json_t *rule) {
  if (*reach == BT_RULE_ALWAYS) return;
  *reach = json_object_get(rule, "when") ? BT_RULE_SOMETIMES : BT_RULE_ALWAYS;
}

/* An `isolate` rule denies a tool that cannot be isolated. */
static bt_rule_reach *reach_for(const json_t *declaration, bt_rule_summary *summary) {
  if (is_word(declaration, "allow")) return &summary->allow;
  return is_word(declaration, "ask") ? &summary->ask : &summary->deny;
}

bt_status bt_rules_summarise(const bt_config *config, const bt_tool *tool, bt_rule_summary *out) {
  json_auto_t *freed = NULL;
  /* Neither a screen nor a stricter contract for some arguments can be foreseen. */
  bool may_ask = config->screen == BT_SCREEN_ASKS || tool->kind->contract_for;
  *out = (bt_rule_summary){.ask = may_ask ? BT_RULE_SOMETIMES : BT_RULE_NONE};
  for (int layer = 0; layer < BT_LAYER_COUNT; layer++) {
    for (bt_walk each = {.of = config->layers[layer].rules}; bt_walk_next(&each);) {
      const json_t *rule = rule_about(each.value, tool->contract.name);
      if (!rule || (is_word(each.value, "isolate") && tool->kind->isolates)) continue;
      widen(reach_for(each.value, out), rule);
      if (bt_json_get_flag(rule, "release")) widen(&out->release, rule);
      BT_TRY(add_freed(rule, &freed));
    }
  }
  out->freed = bt_steal(&freed);
  return BT_OK;
}

static bt_status warn_if_unknown(bt_config *config, const json_t *declaration, const char *name) {
  if (!name || strchr(name, '*') || strcmp(name, BT_RESULT_TOOL) == 0 || strcmp(name, BT_GRANT_TOOL) == 0 ||
      bt_registry_find(&config->registry, name))
    return BT_OK;
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < config->registry.count; i++)
    bt_nearest_offer(&nearest, config->registry.tools[i]->contract.name);
  return bt_json_append(config->registry.warnings,
                        bt_json_format("the rule on line %lld is about '%s', which is no tool%s%s",
                                       json_integer_value(json_object_get(declaration, "line")), name,
                                       nearest.best ? "; the nearest is " : "",
                                       nearest.best ? nearest.best : ""));
}

bt_status bt_rules_warn_of_unknown_tools(bt_config *config) {
  for (bt_walk each = {.of = config->layers[BT_LAYER_PROJECT].declarations}; bt_walk_next(&each);) {
    if (!bt_json_get_flag(each.value, "rule")) continue;
    const json_t *names = json_object_get(json_object_get(each.value, "spec"), "tool");
    BT_TRY(warn_if_unknown(config, each.value, json_string_value(names)));
    for (bt_walk name = {.of = names}; bt_walk_next(&name);)
      BT_TRY(warn_if_unknown(config, each.value, json_string_value(name.value)));
  }
  return BT_OK;
}
