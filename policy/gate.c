#include "policy/gate.h"
#include "policy/coverage.h"
#include "policy/groups.h"
#include "taint/name.h"
#include <stdio.h>

static bool is_absent(const json_t *value) {
  return json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
}

bt_label bt_gate_argument_label(const bt_gate_call *call, const bt_walk *argument) {
  const bt_marks *table = &call->args->marks;
  bt_marks marks = bt_marks_part(table, argument->index);
  bt_label label = bt_label_select(call->labels, bt_marks_whole(call->labels, &marks), table->label);
  /* The name of an undeclared parameter is data, and the table's shape is its label. */
  if (!bt_type_field(call->contract->params, argument->key.bytes))
    label = bt_label_join(call->labels, label, table->shape);
  bool discloses =
      bt_json_has_text(call->contract->discloses, argument->key.bytes) && !is_absent(argument->value);
  return discloses ? bt_label_private(call->labels, label) : label;
}

bt_label bt_gate_call_label(const bt_gate_call *call) {
  bt_label label = bt_label_join(call->labels, call->args->marks.label, call->args->marks.shape);
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    label = bt_label_join(call->labels, label, bt_gate_argument_label(call, &argument));
  return bt_label_join(call->labels, label, call->control);
}

static bt_audience audience_of(const bt_gate_call *call) {
  if (call->contract->audience != BT_AUDIENCE_COMPUTED) return call->contract->audience;
  if (json_is_array(call->audience)) return BT_AUDIENCE_COMPUTED;
  bt_span word = bt_json_span(call->audience);
  if (bt_span_is(word, "user")) return BT_AUDIENCE_USER;
  if (word.length == 0 || bt_span_is(word, "public")) return BT_AUDIENCE_PUBLIC;
  return BT_AUDIENCE_COMPUTED;
}

/* ---- Integrity ---- */

static bool grant_frees(bt_cover cover, const char *name) {
  return cover.sources && (bt_grant_bound(cover.grant, name) || !BT_GRANT_RULE(WAIVES_ITS_BOUNDS));
}

static bool is_guarded(const bt_gate_call *call, const bt_rulings *rulings, const char *name) {
  return bt_contract_guards(call->contract, audience_of(call), name) && !grant_frees(rulings->cover, name) &&
         !bt_json_has_text(rulings->freed, name);
}

bool bt_gate_is_tainted(const bt_gate_call *call, const bt_rulings *rulings, const bt_walk *argument) {
  return is_guarded(call, rulings, argument->key.bytes) &&
         bt_label_trust(bt_gate_argument_label(call, argument)) == BT_UNTRUSTED;
}

static bool outsider_left_out(const bt_gate_call *call, const char *name) {
  return !json_object_get(call->args->json, name) &&
         bt_label_trust(bt_marks_absent(&call->args->marks, name)) == BT_UNTRUSTED;
}

bool bt_gate_is_dropped(const bt_gate_call *call, const bt_rulings *rulings, const char *name) {
  return is_guarded(call, rulings, name) && outsider_left_out(call, name);
}

static bool passes_integrity(const bt_gate_call *call, const bt_rulings *rulings) {
  const bt_type *params = call->contract->params;
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    if (bt_gate_is_tainted(call, rulings, &argument)) return false;
  for (size_t i = 0; params && i < params->field_count; i++)
    if (bt_gate_is_dropped(call, rulings, params->fields[i].name)) return false;
  return true;
}

/* ---- Audience ---- */

typedef struct {
  const bt_gate_call *call;
  bt_label label;
  bt_stranger_visitor visit;
  void *context;
  size_t count;
} search;

static void consider_one(search *found, bt_span name) {
  const bt_gate_call *call = found->call;
  if (name.bytes && ((call->user && bt_names_are_same(name, bt_span_of(call->user))) ||
                     bt_label_readable_by(call->labels, found->label, name)))
    return;
  found->count++;
  if (found->visit) found->visit(found->context, name);
}

static void consider(search *found, bt_span name) {
  const json_t *members = name.bytes ? bt_groups_members(found->call->groups, name) : NULL;
  if (!members) consider_one(found, name);
  for (bt_walk member = {.of = members}; bt_walk_next(&member);)
    consider_one(found, bt_json_span(member.value));
}

/* Every string and integer at any depth names a recipient, and so does every key that `type` does not
 * declare. A value that is no name could stand for anyone. */
static void consider_all(search *found, const json_t *value, const bt_type *type) {
  char digits[24];
  if (json_is_string(value))
    consider(found, bt_json_span(value));
  else if (json_is_integer(value))
    consider(found,
             (bt_span){digits, (size_t)snprintf(digits, sizeof digits, "%lld", json_integer_value(value))});
  else if (json_is_real(value) || json_is_true(value))
    consider(found, (bt_span){0});
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    const bt_type *field = part.key.bytes ? bt_type_field(type, part.key.bytes) : NULL;
    if (part.key.bytes && !field) consider(found, part.key);
    const bt_type *element = type ? type->element : NULL;
    consider_all(found, part.value, field ? field : element);
  }
}

static bool names_nobody(const json_t *value) {
  for (bt_walk part = {.of = value}; bt_walk_next(&part);)
    if (!names_nobody(part.value)) return false;
  return json_is_null(value) || json_is_false(value) || json_is_array(value) || json_is_object(value);
}

/* Whether no recipient is left, by an outsider's doing. The tool may then fall back on anyone. */
static bool outsider_removed_recipients(const bt_gate_call *call) {
  bool removed = false;
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);) {
    if (!bt_json_has_text(call->contract->recipients, argument.key.bytes)) continue;
    if (!names_nobody(argument.value)) return false;
    removed |= bt_label_trust(bt_gate_argument_label(call, &argument)) == BT_UNTRUSTED;
  }
  for (bt_walk name = {.of = call->contract->recipients}; bt_walk_next(&name);)
    removed |= outsider_left_out(call, json_string_value(name.value));
  return removed;
}

size_t bt_gate_strangers(const bt_gate_call *call, bt_label label, bt_stranger_visitor visit, void *context) {
  search found = {call, label, visit, context, 0};
  if (bt_label_is_public(call->labels, label)) return 0;
  switch (audience_of(call)) {
  case BT_AUDIENCE_USER: break;
  case BT_AUDIENCE_PUBLIC: consider(&found, (bt_span){0}); break;
  case BT_AUDIENCE_COMPUTED: consider_all(&found, call->audience, NULL); break;
  case BT_AUDIENCE_PARAMETERS:
    if (outsider_removed_recipients(call)) consider(&found, (bt_span){0});
    for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
      if (bt_json_has_text(call->contract->recipients, argument.key.bytes))
        consider_all(&found, argument.value, bt_type_field(call->contract->params, argument.key.bytes));
  }
  return found.count;
}

static bool all_may_read(const bt_gate_call *call) {
  return bt_gate_strangers(call, bt_gate_call_label(call), NULL, NULL) == 0;
}

static bool is_named(const bt_gate_call *call, const bt_walk *recipient) {
  bt_label label = bt_gate_argument_label(call, recipient);
  return bt_recipient_is_named((bt_recipient_facts){
      .trusted = bt_label_trust(label) == BT_TRUSTED,
      .literal = bt_label_is_literal(call->labels, label),
      .steady = bt_marks_part(&call->args->marks, recipient->index).steady,
      .trusted_control = bt_label_trust(call->control) == BT_TRUSTED,
  });
}

static bool user_named_recipients(const bt_gate_call *call) {
  if (call->contract->audience != BT_AUDIENCE_PARAMETERS || outsider_removed_recipients(call)) return false;
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    if (bt_json_has_text(call->contract->recipients, argument.key.bytes) && !is_named(call, &argument))
      return false;
  return true;
}

static const char *strict_source_in(const bt_gate_call *call, bt_label label) {
  for (bt_walk tool = {.of = call->strict}; bt_walk_next(&tool);)
    if (bt_label_has_source(call->labels, label, json_string_value(tool.value)))
      return bt_gate_strangers(call, label, NULL, NULL) ? json_string_value(tool.value) : NULL;
  return NULL;
}

const char *bt_gate_strict_source(const bt_gate_call *call) {
  const bt_marks *table = &call->args->marks;
  const char *source = strict_source_in(call, call->control);
  if (!source) source = strict_source_in(call, bt_label_join(call->labels, table->label, table->shape));
  for (bt_walk argument = {.of = call->args->json}; !source && bt_walk_next(&argument);)
    source = strict_source_in(call, bt_gate_argument_label(call, &argument));
  return source;
}

/* A requester in effect wrote the plan, so a name in it is not the user's word. */
static bool naming_releases(const bt_gate_call *call) {
  return !call->requester && user_named_recipients(call) && !bt_gate_strict_source(call);
}

bool bt_gate_released(const bt_gate_call *call) { return naming_releases(call) && !all_may_read(call); }

/* ---- An approved grant ---- */

static bool has_only_listed_sources(const bt_gate_call *call, const json_t *listed) {
  bt_label label = bt_gate_call_label(call);
  for (size_t i = 0; i < bt_label_origin_count(call->labels, label); i++) {
    const char *source = bt_label_origin(call->labels, label, i).source;
    if (strcmp(source, "llm") != 0 && !bt_json_has_text(listed, source)) return false;
  }
  return true;
}

/* Whether the grant bounds a destination by host, and leaves the agent no other. */
static bool bounds_destinations(const bt_gate_call *call, const bt_grant *grant) {
  bool by_host = false;
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);) {
    const bt_bound *bound = bt_grant_bound(grant, argument.key.bytes);
    if (bound && bt_bound_is_destination(call->contract, bound))
      by_host = true;
    else if (!bt_bound_is_by_value(bound) && bt_argument_is_destination(call->contract, &argument))
      return false;
  }
  return by_host;
}

/* Whether each recipient is one that the grant spells out, or may read the call anyway. */
static bool bounds_recipients(const bt_gate_call *call, const bt_grant *grant) {
  search found = {.call = call, .label = bt_gate_call_label(call)};
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);) {
    const bt_bound *bound = bt_grant_bound(grant, argument.key.bytes);
    if (!bt_bound_is_by_value(bound) && bt_json_has_text(call->contract->recipients, argument.key.bytes))
      consider_all(&found, argument.value, bt_type_field(call->contract->params, argument.key.bytes));
  }
  return found.count == 0 && !outsider_removed_recipients(call);
}

static bool grant_releases(const bt_gate_call *call, bt_cover cover) {
  if (!cover.sources || (!has_only_listed_sources(call, cover.sources) && BT_GRANT_RULE(RELEASE_ITS_SOURCES)))
    return false;
  if (audience_of(call) == BT_AUDIENCE_PUBLIC)
    return bounds_destinations(call, cover.grant) || !BT_GRANT_RULE(RELEASE_BY_HOST);
  return audience_of(call) == BT_AUDIENCE_PARAMETERS &&
         (bounds_recipients(call, cover.grant) || !BT_GRANT_RULE(RELEASE_BY_VALUE));
}

/* ---- The verdict ---- */

static bool exposes(const bt_gate_call *call, const bt_rulings *rulings) {
  if (rulings->release || all_may_read(call)) return false;
  return !naming_releases(call) && !grant_releases(call, rulings->cover);
}

bt_verdict bt_gate_judge(const bt_gate_call *call, const bt_rulings *rulings) {
  if (rulings->deny) return bt_verdict_of((bt_gate_facts){.denied = true});
  return bt_verdict_of((bt_gate_facts){
      .effect = call->contract->effect,
      .asked = rulings->ask != NULL,
      .allowed = rulings->allow || rulings->cover.sources,
      .tainted = !passes_integrity(call, rulings),
      .exposes = exposes(call, rulings),
      .unowned = call->requester && !call->requester_owns,
  });
}
