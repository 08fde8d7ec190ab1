#include "policy/mandate.h"
#include "base/list.h"
#include "policy/coverage.h"
#include "policy/hidden.h"
#include "policy/recognition.h"
#include <limits.h>

#define OFFERED_TIMES 10

void bt_mandate_clear(bt_mandate *mandate) {
  for (size_t i = 0; i < mandate->grant_count; i++) {
    bt_grant_clear(&mandate->grants[i].grant);
    json_decref(mandate->grants[i].sources);
  }
  free(mandate->grants);
  json_decref(mandate->recognised);
}

void bt_mandated_call_clear(bt_mandated_call *call) { bt_labelled_free(&call->args); }

static const json_t *hidden_values(const bt_mandate *mandate) {
  return mandate->hidden ? mandate->hidden->json : NULL;
}

/* The label of the hidden values that have these names. Each is the user's alone. */
static bt_label label_of_hidden(const bt_mandate *mandate, const json_t *names) {
  bt_labels *labels = mandate->labels;
  bt_label label = BT_LITERAL;
  for (bt_walk each = {.of = hidden_values(mandate)}; bt_walk_next(&each);) {
    if (!bt_json_has_text(names, each.key.bytes)) continue;
    bt_label origin =
        bt_label_from(labels, BT_TRUSTED, (bt_origin){BT_HIDDEN_SOURCE, "a hidden value", mandate->line});
    label = bt_label_join(labels, label, bt_marks_part(&mandate->hidden->marks, each.index).label);
    label = bt_label_join(labels, label, origin);
    if (BT_GRANT_RULE(HIDDEN_PRIVATE)) label = bt_label_private(labels, label);
  }
  return label;
}

/* ---- What it is shown ---- */

bt_status bt_mandate_show(bt_mandate *mandate, const bt_labelled *value, bt_shown_as as, json_t **out) {
  bt_label label = bt_marks_whole(mandate->labels, &value->marks);
  if (BT_GRANT_RULE(CONTEXT_RISES))
    mandate->context = bt_label_join(mandate->labels, mandate->context, label);
  if (!mandate->recognised) BT_TRY(bt_json_made(json_object(), &mandate->recognised));
  BT_TRY(bt_recognise_values(value->json, value->marks, mandate->recognised));
  if (as == BT_SHOWN_NAMES || (as == BT_SHOWN_TASK && bt_label_trust(label) != BT_UNTRUSTED))
    BT_TRY(bt_recognise_names(value->json, as == BT_SHOWN_TASK, mandate->recognised));
  if (!out) return BT_OK;
  /* Where a value is struck out of an outsider's text, the gap may tell the agent what it was. */
  json_auto_t *struck = json_array();
  BT_TRY(bt_hidden_strike(BT_GRANT_RULE(STRIKE) ? hidden_values(mandate) : NULL, value->json, struck, out));
  if (bt_label_trust(label) == BT_UNTRUSTED)
    mandate->context = bt_label_join(mandate->labels, mandate->context, label_of_hidden(mandate, struck));
  return BT_OK;
}

/* ---- Its grants ---- */

/* A bound that spells out a hidden value becomes one that names it. */
static bt_status name_hidden_values(const bt_mandate *mandate, bt_grant *grant, json_t *args) {
  for (size_t i = 0; i < grant->bound_count; i++) {
    bt_bound *bound = &grant->bounds[i];
    for (bt_walk each = {.of = hidden_values(mandate)};
         bound->kind == BT_BOUND_EXACT && bt_walk_next(&each);) {
      if (!json_is_string(each.value) || !json_equal(each.value, bound->value)) continue;
      BT_TRY(bt_json_set(args, bound->parameter, json_sprintf("$%s", each.key.bytes)));
      bound->value = json_object_get(args, bound->parameter);
      bound->marks = bt_marks_uniform(BT_LITERAL);
    }
  }
  return BT_OK;
}

bt_status bt_mandate_add_grant(bt_mandate *mandate, const bt_contract *contract, const bt_labelled *written) {
  if (mandate->grant_count == BT_MAX_GRANTS)
    return bt_fail(BT_USAGE, "an agent has at most %d grants", BT_MAX_GRANTS);
  json_auto_t *own = json_deep_copy(written->json);
  if (!own) return bt_out_of_memory();
  BT_TRY(BT_MAKE_ROOM(mandate->grants, mandate->grant_count));
  bt_grant *grant = &mandate->grants[mandate->grant_count++].grant;
  BT_TRY(bt_grant_read(contract, &(bt_labelled){own, written->marks}, mandate->labels, grant));
  for (bt_walk name = {.of = grant->reveals}; bt_walk_next(&name);)
    if (!json_object_get(hidden_values(mandate), json_string_value(name.value)))
      return bt_fail(BT_USAGE, "the grant for %s reveals %.80s, which is not in `hidden`", contract->name,
                     json_string_value(name.value));
  grant->reveals_untrusted = bt_label_trust(label_of_hidden(mandate, grant->reveals)) == BT_UNTRUSTED;
  mandate->context =
      bt_label_join(mandate->labels, mandate->context, bt_marks_whole(mandate->labels, &written->marks));
  return name_hidden_values(mandate, grant, json_object_get(own, "args"));
}

bool bt_held_grant_is_in_force(const bt_held_grant *held) {
  return held->sources || !bt_grant_is_wide(&held->grant) || !BT_GRANT_RULE(WIDE_IS_APPROVED);
}

static bt_status add_source(json_t *sources, const char *name) {
  return strcmp(name, "llm") == 0 || bt_json_has_text(sources, name)
             ? BT_OK
             : bt_json_append(sources, json_string(name));
}

bt_status bt_mandate_sources(const bt_mandate *mandate, const bt_contract *const *tools, size_t count,
                             json_t **out) {
  json_auto_t *sources = json_array();
  bt_label label = mandate->context;
  for (size_t i = 0; i < mandate->grant_count; i++)
    label = bt_label_join(mandate->labels, label, label_of_hidden(mandate, mandate->grants[i].grant.reveals));
  for (size_t i = 0; i < bt_label_origin_count(mandate->labels, label); i++)
    BT_TRY(add_source(sources, bt_label_origin(mandate->labels, label, i).source));
  for (size_t i = 0; i < count; i++) BT_TRY(add_source(sources, tools[i]->name));
  return bt_json_made(bt_steal(&sources), out);
}

/* ---- Its calls ---- */

/* Models write null for an optional parameter that they do not want. */
static bt_status without_nulls(const bt_contract *contract, const json_t *written, json_t **out) {
  BT_TRY(bt_json_made(json_copy((json_t *)written), out));
  for (bt_walk argument = {.of = written}; bt_walk_next(&argument);) {
    const bt_type *type = bt_type_field(contract->params, argument.key.bytes);
    if (json_is_null(argument.value) && type && type->optional) json_object_del(*out, argument.key.bytes);
  }
  return BT_OK;
}

/* The label of the options that `value` is, or is a list of. */
static bt_label label_of_options(bt_labels *labels, const bt_bound *bound, const json_t *value) {
  bt_label label = bound->marks.label;
  for (bt_walk option = {.of = bound->value}; bt_walk_next(&option);) {
    bool used = bt_values_are_equal(option.value, value);
    for (bt_walk element = {.of = value}; !used && bt_walk_next(&element);)
      used = bt_values_are_equal(option.value, element.value);
    if (used) label = bt_label_join(labels, label, bt_marks_part(&bound->marks, option.index).label);
  }
  return label;
}

static bt_status label_argument(const bt_mandate *mandate, const bt_grant *grant, const bt_walk *written,
                                bt_label context, bt_label *out) {
  bt_labels *labels = mandate->labels;
  const bt_bound *bound = grant ? bt_grant_bound(grant, written->key.bytes) : NULL;
  json_auto_t *used = json_array(), *filled = NULL;
  BT_TRY(bt_hidden_fill(hidden_values(mandate), written->value, used, &filled));
  bool is_hidden_whole = json_is_string(written->value) && json_array_size(used) > 0;
  if (bound && bound->kind == BT_BOUND_EXACT)
    *out = bt_marks_whole(labels, &bound->marks);
  else if (bound && bound->kind == BT_BOUND_ONE_OF)
    *out = label_of_options(labels, bound, written->value);
  else if (is_hidden_whole || bt_is_recognised(mandate->recognised, written->value))
    *out = bt_label_select(labels, BT_LITERAL, BT_GRANT_RULE(RECOGNISED_CHOSEN) ? context : BT_LITERAL);
  else
    *out = BT_GRANT_RULE(WRITING_IS_ITS_OWN) ? context : BT_LITERAL;
  *out = bt_label_join(labels, *out, label_of_hidden(mandate, used));
  return BT_OK;
}

/* A call with no recipient may go to anyone. It is the agent that left them out, unless its grant allows
 * none. */
static bt_status label_absent_recipients(const bt_agent_call *call, const bt_grant *grant, bt_label context,
                                         bt_marks *out) {
  const json_t *recipients = call->contract->recipients;
  for (bt_walk name = {.of = recipients}; bt_walk_next(&name);)
    if (json_object_get(call->written, json_string_value(name.value))) return BT_OK;
  for (bt_walk name = {.of = recipients}; bt_walk_next(&name);)
    if (!grant || !bt_parameter_needs_bound(call->contract, json_string_value(name.value)))
      BT_TRY(bt_marks_add_absence(out, json_string_value(name.value), context));
  return BT_OK;
}

/* Which declared parameters are given is a choice, which the control label covers. Any other name is text. */
static bt_status label_arguments(const bt_mandate *mandate, const bt_agent_call *call, const bt_grant *grant,
                                 bt_label context, bt_marks *out) {
  BT_TRY(bt_marks_split(out, json_object_size(call->written)));
  for (bt_walk argument = {.of = call->written}; bt_walk_next(&argument);) {
    bt_label label = BT_LABEL_TOP;
    BT_TRY(label_argument(mandate, grant, &argument, context, &label));
    out->parts[argument.index] = bt_marks_uniform(label);
    if (!bt_type_field(call->contract->params, argument.key.bytes) &&
        !(grant && bt_grant_bound(grant, argument.key.bytes)))
      out->shape = context;
  }
  return BT_GRANT_RULE(NOBODY_IS_ITS_OWN) ? label_absent_recipients(call, grant, context, out) : BT_OK;
}

/* How many of the gate's checks the call would fail under this grant, leaving the rules aside. */
static bt_status count_faults(const bt_mandate *mandate, const bt_agent_call *call, const bt_held_grant *held,
                              bt_label context, int *out) {
  BT_AUTO(bt_labelled_free) bt_labelled args = {.json = bt_json_share(call->args)};
  BT_TRY(label_arguments(mandate, call, &held->grant, context, &args.marks));
  bt_gate_call gate = {
      .contract = call->contract, .labels = mandate->labels, .args = &args, .control = context};
  bt_verdict verdict = bt_gate_judge(&gate, &(bt_rulings){.cover = {&held->grant, held->sources}});
  *out = 0;
  if (verdict.effect_failed) ++*out;
  if (verdict.integrity_failed) ++*out;
  if (verdict.audience_failed) ++*out;
  return BT_OK;
}

/* Of the grants that cover the call, the first that does most for it. */
static bt_status choose_grant(const bt_mandate *mandate, const bt_agent_call *call, bt_label context,
                              bt_mandated_call *out) {
  int fewest = INT_MAX;
  for (size_t i = 0; fewest > 0 && i < mandate->grant_count; i++) {
    const bt_held_grant *held = &mandate->grants[i];
    if (!bt_held_grant_is_in_force(held) || !bt_grant_covers(&held->grant, held->spent, call)) continue;
    int faults = INT_MAX;
    BT_TRY(count_faults(mandate, call, held, context, &faults));
    if (faults >= fewest) continue;
    fewest = faults;
    out->grant = i;
    out->cover = (bt_cover){&held->grant, held->sources};
  }
  return BT_OK;
}

static const char *need_for_grant(const bt_contract *contract, bool listed, bool uses_hidden,
                                  bt_label context) {
  if (uses_hidden && BT_GRANT_RULE(HIDDEN_NEEDS_GRANT))
    return "it passes a hidden value, and no grant covers that";
  if (bt_label_trust(context) != BT_UNTRUSTED) return NULL; /* no outsider has had a say yet */
  bool is_needed = (contract->effect != BT_EFFECT_READ && BT_GRANT_RULE(EFFECT_NEEDS_GRANT)) ||
                   (!listed && BT_GRANT_RULE(READ_NEEDS_GRANT));
  return is_needed ? "the agent chose this call, and no grant covers it" : NULL;
}

bt_status bt_mandate_prepare(const bt_mandate *mandate, const bt_contract *contract, bool listed,
                             const json_t *written, bt_label context, bt_mandated_call *out) {
  json_auto_t *given = NULL, *used = json_array();
  BT_TRY(without_nulls(contract, written, &given));
  BT_TRY(bt_hidden_fill(hidden_values(mandate), given, used, &out->args.json));
  bt_agent_call call = {contract, given, out->args.json, used, mandate->recognised};
  out->uses_hidden = json_array_size(used) > 0;
  BT_TRY(choose_grant(mandate, &call, context, out));
  if (!out->cover.grant) out->uncovered = need_for_grant(contract, listed, out->uses_hidden, context);
  return label_arguments(mandate, &call, out->cover.grant, context, &out->args.marks);
}

bt_status bt_mandate_offer(const bt_contract *contract, const bt_mandated_call *call, json_t **out) {
  *out = NULL;
  for (bt_walk argument = {.of = call->args.json}; !call->uses_hidden && bt_walk_next(&argument);) {
    const char *name = argument.key.bytes;
    const bt_type *type = bt_type_field(contract->params, name);
    bt_span text = bt_json_span(argument.value), host = bt_url_authority(text);
    bool is_url = host.length && (host.bytes != text.bytes || memchr(host.bytes, '.', host.length));
    if (!type || !is_url || !bt_argument_is_destination(contract, &argument)) continue;
    return bt_json_made(json_pack("{s:i,s:{s:{s:s%}}}", "times", OFFERED_TIMES, "args", name, "host",
                                  host.bytes, host.length),
                        out);
  }
  return BT_OK;
}
