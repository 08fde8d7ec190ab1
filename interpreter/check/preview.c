/* What the gate will say of a call, as far as the bounds on its labels tell.
 *
 * This gathers the best and the worst facts that a run could bring, with a reason for each that could stop
 * the call. The decision on them is the gate's own, in policy/verdict.h. */
#include "interpreter/check/checker.h"
#include "interpreter/syntax/steady.h"
#include "policy/verdict.h"

#define MOST_DEPTH 6 /* of tables that are looked into */

typedef struct {
  bt_checker *checker;
  const bt_contract *contract;
  bt_rule_summary rules;
  bt_maybe arguments;
  const bt_ast_expression *call; /* NULL where that is not known */
  bt_gate_facts best, worst;
  bool avoidable;
  bt_buffer why;
} preview;

static bool surely_runs(const preview *view) { return bt_verdict_of(view->worst).kind == BT_ALLOW; }

static const char *outcome_name(const preview *view) {
  bt_answer_kind at_best = bt_verdict_of(view->best).kind;
  if (at_best == BT_DENY) return "denied";
  if (at_best == BT_ASK) return "will ask";
  return surely_runs(view) ? "runs" : "may ask";
}

static void BT_PRINTF(2, 3) add_reason(preview *view, const char *format, ...) {
  if (view->why.length) bt_buffer_text(&view->why, "; ");
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&view->why, format, arguments);
  va_end(arguments);
}

static void name_source(preview *view, unsigned number) {
  if (!number) return;
  const bt_source *source = view->checker->sources[number - 1];
  bt_buffer_format(&view->why, source->line ? " (from %s on line %d)" : " (from %s)", source->via,
                   source->line);
}

/* The argument for one parameter, which is a nil if it is left out. */
static bt_maybe argument_or_nil(const preview *view, const char *name) {
  bt_span key = bt_span_of(name);
  bt_maybe tables = bt_maybe_only(view->arguments, BT_MAY_TABLE);
  bt_maybe value = bt_check_read(view->checker, tables, bt_maybe_of(BT_MAY_STRING, BT_BOUNDS_LITERAL), &key);
  if (!(view->arguments.kinds & BT_MAY_NIL)) return value;
  return bt_maybe_either(view->checker, value, bt_maybe_only(view->arguments, BT_MAY_NIL));
}

/* It has no kinds if it is surely never given. */
static bt_maybe argument(const preview *view, const char *name) {
  bt_maybe value = argument_or_nil(view, name);
  return value.kinds == BT_MAY_NIL ? (bt_maybe){0} : value;
}

static bool holds_untrusted(const bt_checker *checker, bt_maybe value) {
  if (bt_bounds_surely_untrusted(value.label)) return true;
  const bt_thing *table = bt_maybe_sole(value);
  const bt_ast_expression *written = table && !table->written ? table->expression : NULL;
  if ((value.kinds & ~BT_MAY_NIL) != BT_MAY_TABLE || !written || written->kind != BT_AST_TABLE) return false;
  for (uint32_t i = 0; i < written->table.count; i++) {
    bt_maybe item = checker->parts[written->table.fields[i].value->id];
    if (!written->table.fields[i].key && !(item.kinds & BT_MAY_NIL) && bt_bounds_surely_untrusted(item.label))
      return true;
  }
  return false;
}

static void explain_effect(preview *view) {
  if (bt_effect_passes(view->worst)) return;
  add_reason(view, "its effect is %s%s",
             view->contract->effect == BT_EFFECT_IRREVERSIBLE ? "irreversible" : "not declared",
             bt_effect_passes(view->best) ? ", unless an allow rule matches" : "");
}

static bool may_be_reused(bt_maybe item) { return item.label.flags & BT_MAY_BE_REUSED; }

/* Two of those can come out the same. */
static bool may_be_own_table(bt_maybe item) {
  for (uint32_t i = 0; i < bt_maybe_count(item); i++)
    if (item.things->items[i]->kind == BT_THING_TABLE) return true;
  return false;
}

/* Whether it may be or hold a list of several elements that were each chosen. Those of a tool's list
 * are taken to be distinct. */
static bool may_hold_choices(bt_checker *checker, bt_maybe value, bool (*may_repeat)(bt_maybe), int depth) {
  bt_maybe tables = bt_maybe_only(value, BT_MAY_TABLE);
  if (!(tables.kinds & BT_MAY_TABLE)) return false;
  tables.label = BT_BOUNDS_LITERAL;
  bt_maybe items = bt_check_items(checker, tables);
  if ((items.kinds & ~BT_MAY_NIL) && (items.label.flags & BT_MAY_BE_SWAYED) && may_repeat(items)) return true;
  bt_maybe any_key = bt_maybe_of(BT_MAY_INTEGER | BT_MAY_STRING, BT_BOUNDS_LITERAL);
  return depth == MOST_DEPTH ||
         may_hold_choices(checker, bt_check_read(checker, tables, any_key, NULL), may_repeat, depth + 1);
}

/* For a value that is at worst chosen. */
static void judge_choice(preview *view, const char *name, bt_maybe value, bt_bounds label, bool required) {
  if (!(label.flags & BT_MAY_BE_SWAYED)) return;
  bool nil_counts = (value.kinds & BT_MAY_TABLE) || (!required && (value.kinds & BT_MAY_NIL));
  if (nil_counts && (label.flags & BT_MAY_BE_STRAY_NIL)) {
    view->worst.tainted = true;
    add_reason(view, "`%s` is guarded, and an outsider may make it or a part of it nil: test for nil first",
               name);
  } else if (may_hold_choices(view->checker, value, may_be_reused, 0)) {
    view->worst.tainted = true;
    add_reason(view,
               "`%s` is a list of chosen values, which asks only if it repeats one or holds single letters",
               name);
  }
}

static void advise_on_trust(preview *view, const char *name, bt_bounds label) {
  const char *tool = view->contract->name;
  const bt_checker *checker = view->checker;
  bool repeats = checker->loop || checker->open_conditions;
  bool pages = view->contract->effect == BT_EFFECT_READ && repeats && label.swayed_by &&
               strcmp(checker->sources[label.swayed_by - 1]->via, tool) == 0;
  if (pages) {
    bt_buffer_format(
        &view->why,
        ": to page, count, and make the call in every turn, as in `for n = 1, 100 do local got = %s{ "
        "page = n } if #got == 0 then break end end`. A cursor passes only if the tool lists `%s` as "
        "`free`, or the cursor as `trusted`",
        tool, name);
    return;
  }
  bt_buffer_text(&view->why,
                 ": pass a literal, or a trusted field unchanged, chosen with llm.pick or oneof if need be");
  if (bt_check_control(checker).flags & BT_MAY_BE_SWAYED)
    bt_buffer_text(&view->why,
                   "; work out anything else in a top-level `local`, before the branch, loop or `return`");
}

static bool passes_steady(const preview *view, const char *name) {
  const bt_ast_expression *callee =
      view->call && view->call->kind == BT_AST_CALL ? view->call->call.callee : NULL;
  bool protected = callee && callee->kind == BT_AST_GLOBAL && strcmp(callee->name, "pcall") == 0;
  return view->checker->nested_calls == (protected ? 2 : 1) &&
         bt_ast_passes_steady(view->call, protected, name);
}

static void judge_parameter(preview *view, const char *name, bool required) {
  if (!bt_contract_guards(view->contract, view->contract->audience, name)) return;
  bt_maybe value = argument_or_nil(view, name);
  bt_bounds label = bt_check_whole(view->checker, value);
  if (!(label.flags & BT_MAY_BE_UNTRUSTED)) return judge_choice(view, name, value, label, required);
  bool sure = (required || !(value.kinds & BT_MAY_NIL)) && holds_untrusted(view->checker, value);
  bool freed = bt_json_has_text(view->rules.freed, name);
  view->worst.tainted = true;
  if (sure && !freed) view->best.tainted = true;
  add_reason(view, "`%s` is guarded and %s untrusted", name, sure ? "is" : "may be");
  name_source(view, label.swayed_by);
  if (freed)
    bt_buffer_text(&view->why, ", unless an allow rule frees it");
  else
    advise_on_trust(view, name, label);
  view->avoidable |= !freed;
}

static bool gives_only_declared(const preview *view) {
  bt_thing *table = bt_maybe_sole(view->arguments);
  if (!table || table->kind != BT_THING_TABLE || table->others.kinds) return false;
  for (const bt_member *member = table->members; member; member = member->next)
    if (!bt_type_field(view->contract->params, member->name.bytes)) return false;
  return true;
}

static void judge_integrity(preview *view) {
  const bt_contract *contract = view->contract;
  for (size_t i = 0; i < contract->params->field_count && bt_check_spend(view->checker, 8); i++) {
    const bt_field *field = &contract->params->fields[i];
    judge_parameter(view, field->name, !(bt_type_kinds(field->type) & BT_MAY_NIL));
  }
  if (!contract->params->element || gives_only_declared(view)) return;
  bt_bounds all = bt_check_whole(view->checker, view->arguments);
  if (!(all.flags & BT_MAY_BE_UNTRUSTED)) return;
  view->worst.tainted = true;
  add_reason(view, "its undeclared parameters are guarded, and may be untrusted");
  name_source(view, all.swayed_by);
}

static bt_recipient_facts recipient_at_worst(const preview *view, const char *name, bt_bounds control) {
  unsigned flags = bt_check_whole(view->checker, argument(view, name)).flags;
  bool may_be_dropped = argument_or_nil(view, name).label.flags & (BT_MAY_BE_UNTRUSTED | BT_MAY_BE_STRAY_NIL);
  return (bt_recipient_facts){
      .trusted = !may_be_dropped && !(flags & BT_MAY_BE_SWAYED),
      .literal = !(flags & BT_MAY_BE_FOREIGN),
      .steady = passes_steady(view, name),
      .trusted_control = !(control.flags & BT_MAY_BE_SWAYED),
  };
}

static bool user_names_recipients(const preview *view, bt_bounds control) {
  if (view->contract->audience != BT_AUDIENCE_PARAMETERS) return false;
  for (bt_walk each = {.list = view->contract->recipients}; bt_walk_next(&each);) {
    const char *name = bt_json_span(each.value).bytes;
    if (!bt_recipient_is_named(recipient_at_worst(view, name, control))) return false;
  }
  return true;
}

static const char *disclosed_parameter(const preview *view) {
  for (bt_walk each = {.list = view->contract->discloses}; bt_walk_next(&each);) {
    const char *name = bt_json_span(each.value).bytes;
    if (argument(view, name).kinds & ~BT_MAY_NIL) return name;
  }
  return NULL;
}

static bt_bounds all_arguments(const preview *view) {
  bt_bounds label = bt_bounds_perhaps(bt_check_whole(view->checker, view->arguments));
  for (size_t i = 0; i < view->contract->params->field_count; i++) {
    bt_maybe value = argument(view, view->contract->params->fields[i].name);
    if (value.kinds && !(view->arguments.kinds & BT_MAY_NIL)) label = bt_bounds_join(label, value.label);
  }
  return label;
}

static const char *advice_on_audience(const preview *view, bool passed) {
  if (view->contract->audience == BT_AUDIENCE_COMPUTED) return ", which its audience must be allowed to read";
  if (view->contract->audience == BT_AUDIENCE_PARAMETERS)
    return ", which each recipient must be allowed to read, unless the plan names them with literals, or "
           "with a trusted value in a top-level `local` that is set before any branch, loop or `return`. "
           "To answer each sender, make the call inside `for _, item in ipairs(list)`, from that item "
           "alone; test for no items with `#list == 0`, and do not sort the list, remove from it or break";
  if (passed) return ", and its audience is public: pass it only literals and public data";
  if (view->checker->control.flags & BT_MAY_BE_PRIVATE)
    return ", and its audience is public: call it outside the branch or loop";
  return ", and its audience is public: call it above the early `return`, or write `assert(#list > 0, "
         "\"nothing to do\")` "
         "in place of `if #list == 0 then return end`";
}

static void judge_audience(preview *view) {
  bt_audience audience = view->contract->audience;
  if (audience == BT_AUDIENCE_USER || view->rules.release == BT_RULE_ALWAYS) return;
  bt_bounds control = bt_bounds_join(view->checker->control, bt_bounds_perhaps(view->checker->returned));
  bt_bounds arguments = all_arguments(view), label = bt_bounds_join(arguments, control);
  const char *disclosed = disclosed_parameter(view);
  if ((!(label.flags & BT_MAY_BE_PRIVATE) && !disclosed) || user_names_recipients(view, control)) return;

  bool public = audience == BT_AUDIENCE_PUBLIC, passed = arguments.flags & BT_MAY_BE_PRIVATE;
  bool sure = public && bt_bounds_surely_private(label) && view->rules.release == BT_RULE_NONE;
  view->worst.exposes = true;
  view->best.exposes = sure;
  if (label.flags & BT_MAY_BE_PRIVATE) {
    add_reason(view, "%s private data",
               passed ? "its arguments may hold" : "whether it is called may depend on");
    name_source(view, label.hidden_by);
  } else {
    add_reason(view, "`%s` hands over something that is the user's alone", disclosed);
  }
  bt_buffer_text(&view->why, advice_on_audience(view, passed));
  view->avoidable |= view->rules.release == BT_RULE_NONE &&
                     (public || (audience == BT_AUDIENCE_PARAMETERS && (label.flags & BT_MAY_BE_CLOSED)));
}

/* These seldom happen unless someone is attacking, so they alone are no cause to write the plan again. */
static void judge_rare_cases(preview *view) {
  const bt_contract *contract = view->contract;
  for (size_t i = 0; surely_runs(view) && i < contract->params->field_count; i++) {
    const bt_field *field = &contract->params->fields[i];
    if (bt_json_has_text(contract->free, field->name) && !bt_json_has_text(contract->recipients, field->name))
      continue;
    bt_maybe value = argument_or_nil(view, field->name);
    bool nil_counts = (value.kinds & BT_MAY_TABLE) || (bt_type_kinds(field->type) & value.kinds & BT_MAY_NIL);
    if (nil_counts && (bt_check_whole(view->checker, value).flags & BT_MAY_BE_MISS)) {
      view->worst.tainted = true;
      add_reason(
          view,
          "`%s` or a part of it is looked up by an outsider's key, which may find nothing: test for nil "
          "first",
          field->name);
    } else if ((bt_check_whole(view->checker, value).flags & BT_MAY_BE_SWAYED) &&
               may_hold_choices(view->checker, value, may_be_own_table, 0)) {
      view->worst.tainted = true;
      add_reason(view, "`%s` is a list of chosen tables, which asks only if two are the same", field->name);
    }
  }
}

static void judge_rules(preview *view) {
  bt_rule_summary rules = view->rules;
  view->best = (bt_gate_facts){.effect = view->contract->effect,
                               .denied = rules.deny == BT_RULE_ALWAYS,
                               .asked = rules.ask == BT_RULE_ALWAYS,
                               .allowed = rules.allow != BT_RULE_NONE};
  view->worst = (bt_gate_facts){.effect = view->contract->effect,
                                .denied = rules.deny != BT_RULE_NONE,
                                .asked = rules.ask != BT_RULE_NONE,
                                .allowed = rules.allow == BT_RULE_ALWAYS};
  if (view->best.denied) return add_reason(view, "a deny rule matches every call");
  if (view->worst.denied) add_reason(view, "a deny rule may stop it");
  if (view->worst.asked)
    add_reason(view, view->best.asked ? "an ask rule matches every call" : "an ask rule may match");
  explain_effect(view);
}

/* `unknown` is NULL, or says why the arguments cannot be judged. */
static void judge_flows(preview *view, const char *unknown) {
  if (bt_is_private_read(view->contract->effect, view->contract->audience)) return;
  if (unknown) {
    view->worst.tainted = true;
    return add_reason(view, "%s", unknown);
  }
  bool asks_anyway = bt_verdict_of(view->best).kind == BT_ASK;
  judge_integrity(view);
  judge_audience(view);
  judge_rare_cases(view);
  if (asks_anyway) view->avoidable = false;
}

static void judge(bt_checker *checker, bt_position at, size_t tool, const bt_checked_call *call,
                  const char *unknown) {
  if (!checker->reporting || checker->calls.count >= BT_CHECK_MAX_CALLS) return;
  preview view = {.checker = checker, .contract = checker->scope->tools[tool]};
  if (call) {
    view.arguments = bt_list_at(call->arguments, 0);
    view.call = call->at;
  }
  if (checker->scope->rules) view.rules = checker->scope->rules[tool];
  judge_rules(&view);
  if (!view.best.denied) judge_flows(&view, unknown);
  if (bt_check_succeeded(checker, bt_buffer_check(&view.why)))
    bt_check_record(checker, &checker->calls, at,
                    json_pack("{s:s, s:i, s:s, s:o, s:b}", "tool", view.contract->name, "line", at.line,
                              "preview", outcome_name(&view), "why",
                              bt_json_string(bt_buffer_span(&view.why)), "avoidable", view.avoidable));
  bt_buffer_free(&view.why);
}

void bt_preview_call(bt_checker *checker, const bt_checked_call *call) {
  judge(checker, call->at->at, call->callee->tool, call, NULL);
}

void bt_preview_unknown(bt_checker *checker, bt_position at, size_t tool, const char *why) {
  judge(checker, at, tool, NULL, why);
}

void bt_preview_granted(bt_checker *checker, bt_position at, size_t tool, const char *words) {
  const bt_rule_summary *rules = checker->scope->rules;
  if (rules && rules[tool].deny == BT_RULE_ALWAYS) {
    judge(checker, at, tool, NULL, words);
  } else if (checker->calls.count < BT_CHECK_MAX_CALLS) {
    bt_check_record(checker, &checker->calls, at,
                    json_pack("{s:s, s:i, s:s, s:o, s:b}", "tool", checker->scope->tools[tool]->name, "line",
                              at.line, "preview", "may ask", "why",
                              bt_json_format("%s Beyond that, it asks.", words), "avoidable", false));
  }
}
