/* Which data can reach whom with nobody asked. It follows the gate's audience check, from the declarations.
 */
#include "runtime/lint/lint.h"

static bool gives_data(const bt_contract *contract) {
  return contract->effect == BT_EFFECT_READ || contract->returns;
}

/* The tools that show their arguments to someone else and can run unasked, by their kind of audience. */
typedef struct {
  json_t *all, *addressed, *nameable;
} outlets;

static void outlets_clear(outlets *held) {
  json_decref(held->all);
  json_decref(held->addressed);
  json_decref(held->nameable);
}

static bt_status find_outlets(const bt_lint *lint, outlets *out) {
  *out = (outlets){json_array(), json_array(), json_array()};
  for (size_t i = 0; i < lint->tool_count; i++) {
    const bt_contract *contract = &lint->tools[i]->contract;
    if (contract->audience == BT_AUDIENCE_USER || !bt_lint_may_run_unasked(lint, lint->tools[i])) continue;
    BT_TRY(bt_json_append(out->all, json_string(contract->name)));
    if (contract->audience != BT_AUDIENCE_PUBLIC)
      BT_TRY(bt_json_append(out->addressed, json_string(contract->name)));
    if (contract->audience == BT_AUDIENCE_PARAMETERS)
      BT_TRY(bt_json_append(out->nameable, json_string(contract->name)));
  }
  return BT_OK;
}

/* `flows` is keyed by `to`, so that sources which reach the same people share a line. */
static bt_status add_flow(json_t *flows, const char *source, json_t *through, const char *to) {
  if (json_array_size(through) == 0) return BT_OK;
  if (!json_object_get(flows, to))
    BT_TRY(bt_json_set(
        flows, to,
        json_pack("{s:[],s:O,s:o}", "from", "through", through, "to", bt_json_string(bt_span_of(to)))));
  return bt_json_append(json_object_get(json_object_get(flows, to), "from"),
                        bt_json_string(bt_span_of(source)));
}

static void write_names(bt_buffer *out, const json_t *names) {
  if (!json_is_array(names)) bt_buffer_text(out, "anyone");
  for (bt_walk name = {.of = names}; bt_walk_next(&name);)
    bt_buffer_format(out, "%s%s", name.index ? ", " : "", json_string_value(name.value));
}

static bt_status add_source(json_t *flows, const outlets *ways, const bt_contract *source) {
  BT_AUTO_BUFFER bt_buffer listed = {0};
  if (source->readers == BT_READERS_PUBLIC) return add_flow(flows, source->name, ways->all, "anyone");
  if (source->readers == BT_READERS_COMPUTED)
    BT_TRY(add_flow(flows, source->name, ways->all, "whoever the source's readers function gives"));
  if (json_array_size(source->reader_names)) {
    write_names(&listed, source->reader_names);
    BT_TRY(add_flow(flows, source->name, ways->addressed, bt_buffer_string(&listed)));
  }
  return source->strict ? BT_OK
                        : add_flow(flows, source->name, ways->nameable, "any recipient whom the plan names");
}

static bt_status add_redactor(json_t *flows, const outlets *ways, const bt_tool *tool) {
  const bt_contract *redactor = &tool->contract;
  BT_AUTO_BUFFER bt_buffer to = {0};
  write_names(&to, redactor->releases_to);
  bt_buffer_format(&to, ", once %s has redacted it", redactor->name);
  for (bt_walk source = {.of = redactor->releases_from}; bt_walk_next(&source);)
    if (!strchr(json_string_value(source.value), '*'))
      BT_TRY(add_flow(flows, json_string_value(source.value),
                      json_is_array(redactor->releases_to) ? ways->addressed : ways->all,
                      bt_buffer_string(&to)));
  return BT_OK;
}

static bt_status add_release(const bt_lint *lint, json_t *flows, const outlets *ways,
                             const bt_lint_rule *rule) {
  json_auto_t *through = json_array();
  BT_AUTO_FREE char *to = NULL;
  BT_TRY(bt_format(&to, "%s the rule at %s", rule->conditional ? "whoever is let through by" : "anyone, by",
                   rule->place));
  for (bt_walk name = {.of = ways->all}; bt_walk_next(&name);)
    if (bt_lint_is_about(rule, bt_registry_find(&lint->config->registry, json_string_value(name.value))))
      BT_TRY(bt_json_append(through, json_incref(name.value)));
  return add_flow(flows, "*", through, to);
}

/* A wide grant of the configuration's releases whatever a guarded agent has read, but for strict data. */
static bt_status add_grant(const bt_lint *lint, json_t *flows, const json_t *grant) {
  const bt_tool *tool = bt_registry_find(&lint->config->registry, bt_json_get_text(grant, "tool"));
  for (bt_walk bound = {.of = json_object_get(grant, "args")}; tool && bt_walk_next(&bound);) {
    const json_t *host = json_object_get(bound.value, "host"),
                 *options = json_object_get(bound.value, "one_of");
    bool names = bt_json_has_text(tool->contract.recipients, bound.key.bytes) &&
                 (options || !json_is_object(bound.value));
    if (!names && !(host && tool->contract.audience == BT_AUDIENCE_PUBLIC)) continue;
    BT_AUTO_BUFFER bt_buffer to = {0};
    json_auto_t *through = json_pack("[s]", tool->contract.name);
    const json_t *named = options ? options : bound.value;
    bt_json_write(&to, host ? host : named, 0);
    bt_buffer_format(&to, ", by a guarded agent's grant for %s", tool->contract.name);
    BT_TRY(add_flow(flows, "*", through, bt_buffer_string(&to)));
  }
  return BT_OK;
}

bt_status bt_lint_list_flows(const bt_lint *lint, json_t **out) {
  BT_AUTO(outlets_clear) outlets ways = {0};
  json_auto_t *flows = json_object(), *list = json_array();
  BT_TRY(find_outlets(lint, &ways));
  for (size_t i = 0; i < lint->tool_count; i++) {
    if (gives_data(&lint->tools[i]->contract)) BT_TRY(add_source(flows, &ways, &lint->tools[i]->contract));
    BT_TRY(add_redactor(flows, &ways, lint->tools[i]));
  }
  BT_TRY(add_source(flows, &ways, &(bt_contract){.name = "input"}));
  for (const bt_lint_rule *rule = lint->rules; rule < lint->rules + lint->rule_count; rule++)
    if (bt_json_get_flag(rule->keys, "release")) BT_TRY(add_release(lint, flows, &ways, rule));
  for (bt_walk grant = {.of = lint->config->grants}; bt_walk_next(&grant);)
    BT_TRY(add_grant(lint, flows, grant.value));
  for (bt_walk flow = {.of = flows}; bt_walk_next(&flow);)
    BT_TRY(bt_json_append(list, json_incref(flow.value)));
  return bt_json_made(bt_steal(&list), out);
}

static bt_status list_free(const bt_lint *lint, const bt_tool *tool, json_t *names) {
  const bt_type *params = tool->contract.params;
  for (bt_walk name = {.list = tool->contract.free}; !bt_lint_knows_parameters(tool) && bt_walk_next(&name);)
    BT_TRY(bt_json_append(names, json_deep_copy(name.value)));
  for (size_t i = 0; i < params->field_count; i++)
    if (bt_lint_is_free(lint, tool, params->fields[i].name))
      BT_TRY(bt_json_append(names, json_string(params->fields[i].name)));
  return BT_OK;
}

bt_status bt_lint_list_free(const bt_lint *lint, json_t **out) {
  json_auto_t *list = json_array();
  for (size_t i = 0; i < lint->tool_count; i++) {
    const bt_tool *tool = lint->tools[i];
    json_auto_t *names = json_array();
    if (bt_lint_may_run_unasked(lint, tool)) BT_TRY(list_free(lint, tool, names));
    if (json_array_size(names))
      BT_TRY(bt_json_append(list, json_pack("{s:s,s:O}", "tool", tool->contract.name, "parameters", names)));
  }
  return bt_json_made(bt_steal(&list), out);
}
