/* A grant in plain words, for the person who approves it and for the agent that works under it. */
#include "base/text.h"
#include "taint/grant.h"

static void write_separator(bt_buffer *out, size_t index, size_t count, const char *last) {
  if (index > 0) bt_buffer_text(out, index + 1 == count ? last : ", ");
}

static void write_values(bt_buffer *out, const json_t *list, const char *last) {
  for (bt_walk value = {.of = list}; bt_walk_next(&value);) {
    write_separator(out, value.index, json_array_size(list), last);
    bt_json_write(out, value.value, BT_JSON_ESCAPED);
  }
}

static void write_names(bt_buffer *out, const json_t *list, const char *prefix) {
  for (bt_walk name = {.of = list}; bt_walk_next(&name);) {
    write_separator(out, name.index, json_array_size(list), " and ");
    bt_buffer_text(out, prefix);
    bt_escape(out, bt_json_span(name.value), false);
  }
}

static void write_bound(const bt_grant *grant, const bt_bound *bound, bt_buffer *out) {
  bt_escape(out, bt_span_of(bound->parameter), false);
  switch (bound->kind) {
  case BT_BOUND_EXACT:
    bt_buffer_text(out, " is ");
    bt_json_write(out, bound->value, BT_JSON_ESCAPED);
    break;
  case BT_BOUND_ONE_OF:
    bt_buffer_text(out, json_array_size(bound->value) ? " is " : " has no allowed value");
    write_values(out, bound->value, " or ");
    break;
  case BT_BOUND_RECOGNISED: bt_buffer_text(out, " is any value that came whole from a trusted source"); break;
  case BT_BOUND_HOST: bt_buffer_format(out, " is any address on %s", json_string_value(bound->value)); break;
  case BT_BOUND_UNDER:
    bt_buffer_text(out, " is any path under ");
    bt_json_write(out, bound->value, BT_JSON_ESCAPED);
    break;
  case BT_BOUND_RANGE:
    bt_buffer_format(out, " is from %.15g to %.15g", bound->min, bound->max);
    if (grant->times > 1) bt_buffer_format(out, ", so up to %.15g in all", bound->max * (double)grant->times);
    break;
  case BT_BOUND_ANY: bt_buffer_text(out, " is anything at all"); break;
  }
}

static void write_unbounded(const bt_grant *grant, const char *name, bt_buffer *out) {
  const bt_contract *contract = grant->contract;
  bt_escape(out, bt_span_of(name), false);
  if (!bt_contract_guards(contract, contract->audience, name))
    bt_buffer_text(out, " is not bounded, and is whatever the agent writes");
  else
    bt_buffer_text(out, " is not bounded, and is any value that came whole from a trusted source");
}

static bool is_left_out(const bt_grant *grant, const char *name) {
  return !bt_grant_bound(grant, name) && bt_parameter_needs_bound(grant->contract, name);
}

static void write_left_out(const bt_grant *grant, bt_buffer *out) {
  const bt_type *params = grant->contract->params;
  size_t count = 0, written = 0;
  for (size_t i = 0; i < params->field_count; i++)
    if (is_left_out(grant, params->fields[i].name)) count++;
  if (count) bt_buffer_text(out, " It may not give ");
  for (size_t i = 0; i < params->field_count; i++) {
    if (!is_left_out(grant, params->fields[i].name)) continue;
    write_separator(out, written++, count, " or ");
    bt_buffer_char(out, '`');
    bt_escape(out, bt_span_of(params->fields[i].name), false);
    bt_buffer_char(out, '`');
  }
  if (count) bt_buffer_char(out, '.');
}

static void write_arguments(const bt_grant *grant, bt_buffer *out) {
  const bt_type *params = grant->contract->params;
  const char *separator = ", where ";
  for (size_t i = 0; i < grant->bound_count; i++, separator = "; ") {
    bt_buffer_text(out, separator);
    write_bound(grant, &grant->bounds[i], out);
  }
  for (size_t i = 0; i < params->field_count; i++) {
    if (bt_grant_bound(grant, params->fields[i].name) || is_left_out(grant, params->fields[i].name)) continue;
    bt_buffer_text(out, separator);
    write_unbounded(grant, params->fields[i].name, out);
    separator = "; ";
  }
}

static void write_reach(const bt_grant *grant, const json_t *sources, bt_buffer *out) {
  const bt_contract *contract = grant->contract;
  for (size_t i = 0; json_array_size(sources) && i < grant->bound_count; i++) {
    const bt_bound *bound = &grant->bounds[i];
    bool is_host = bt_bound_is_destination(contract, bound) && contract->audience != BT_AUDIENCE_USER &&
                   contract->audience != BT_AUDIENCE_PARAMETERS;
    bool is_recipient =
        bt_json_has_text(contract->recipients, bound->parameter) && bt_bound_is_by_value(bound);
    if (!is_host && !is_recipient) continue;
    bt_buffer_text(out, " Data from ");
    write_names(out, sources, "");
    bt_buffer_text(out, " can reach ");
    if (json_is_array(bound->value))
      write_values(out, bound->value, " and ");
    else
      bt_json_write(out, bound->value, BT_JSON_ESCAPED);
    bt_buffer_char(out, '.');
  }
}

/* What such a parameter names has no source, so the list of those says nothing of it. */
static void write_disclosures(const bt_grant *grant, bt_buffer *out) {
  for (bt_walk each = {.of = grant->contract->discloses}; bt_walk_next(&each);) {
    const char *name = json_string_value(each.value);
    if (!is_left_out(grant, name)) bt_buffer_format(out, " Whatever %s names is handed over.", name);
  }
}

void bt_grant_explain(const bt_grant *grant, const json_t *sources, bt_buffer *out) {
  const bt_contract *contract = grant->contract;
  bt_buffer_format(out, "The agent may call %s ", contract->name);
  if (grant->times == 1)
    bt_buffer_text(out, "once");
  else
    bt_buffer_format(out, "up to %lld times", (long long)grant->times);
  write_arguments(grant, out);
  bt_buffer_char(out, '.');
  write_left_out(grant, out);
  if (contract->effect == BT_EFFECT_IRREVERSIBLE) bt_buffer_text(out, " That cannot be undone.");
  if (contract->effect == BT_EFFECT_UNDECLARED)
    bt_buffer_text(out, " The tool does not say what it changes.");
  if (grant->reveals) {
    bt_buffer_text(out, " It may pass the hidden ");
    write_names(out, grant->reveals, "$");
    bt_buffer_char(out, '.');
  }
  write_disclosures(grant, out);
  write_reach(grant, sources, out);
  if (grant->reveals_untrusted)
    bt_buffer_text(out, " An outsider may have written a hidden value that it passes.");
  if (grant->untrusted) bt_buffer_text(out, " An outsider may have written part of this grant.");
}
