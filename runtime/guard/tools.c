#include "runtime/guard/tools.h"
#include "base/text.h"
#include "runtime/pass/view.h"

#define MCP_PREFIX "mcp__"

/* Tools that frameworks add on their own, to end a conversation or to pass it to another agent. */
static const struct {
  const char *name, *description; /* patterns */
  bool takes_arguments;
} relays[] = {
    {"transfer_to_*", "Handoff to the *", false}, /* the OpenAI Agents SDK */
    {"transfer_to_*", "Ask agent *", false},      /* LangGraph */
    {"final_result", "*", true},                  /* Pydantic AI */
    {"final_result_*", "*", true},
    {"json", "Respond with a JSON object.", true}, /* Vercel's AI SDK */
    {"StructuredOutput", "*", true},               /* Claude Code */
};

static bool only_relays(const json_t *given) {
  bt_span name = bt_json_span(json_object_get(given, "name"));
  bt_span description = bt_json_span(json_object_get(given, "description"));
  bool takes_arguments =
      json_object_size(json_object_get(json_object_get(given, "parameters"), "properties"));
  for (size_t i = 0; i < BT_COUNT(relays); i++)
    if (bt_wildcard_match(relays[i].name, name.bytes) &&
        bt_wildcard_match(relays[i].description, description.bytes) &&
        (relays[i].takes_arguments || !takes_arguments))
      return true;
  return false;
}

/* Claude Code writes the configuration's SERVER.TOOL as mcp__SERVER__TOOL. Leaves *out NULL for any other
 * name. */
static bt_status name_with_server(const bt_config *config, const char *given, char **out) {
  const char *server = given + strlen(MCP_PREFIX);
  const char *split = strncmp(given, MCP_PREFIX, strlen(MCP_PREFIX)) == 0 ? strstr(server, "__") : NULL;
  if (!split) return BT_OK;
  BT_AUTO_FREE char *name = NULL;
  BT_TRY(bt_format(&name, "%.*s.%s", (int)(split - server), server, split + 2));
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  if (bt_registry_find(&config->registry, name)) *out = bt_steal(&name);
  return BT_OK;
}

bt_status bt_guarded_tool_name(const bt_config *config, const char *given, char **out) {
  *out = NULL;
  if (bt_registry_find(&config->registry, given)) return bt_format(out, "%s", given);
  BT_TRY(name_with_server(config, given, out));
  return *out ? BT_OK : bt_plan_name_for(given, out);
}

static bt_status add_parameter(json_t *properties, const char *name) {
  return name && strcmp(name, "*") != 0 ? bt_json_set(properties, name, json_object()) : BT_OK;
}

/* Those that the call has and those that the policy names: each optional, and of any type. */
static bt_status guess_parameters(const bt_tool *declared, const json_t *args, json_t **out) {
  json_auto_t *properties = json_object();
  for (bt_walk argument = {.of = args}; bt_walk_next(&argument);)
    BT_TRY(add_parameter(properties, argument.key.bytes));
  const bt_contract *policy = declared ? &declared->contract : &(bt_contract){0};
  const json_t *named[] = {policy->free, policy->discloses, policy->recipients};
  for (size_t i = 0; i < BT_COUNT(named); i++)
    for (bt_walk name = {.of = named[i]}; bt_walk_next(&name);)
      BT_TRY(add_parameter(properties, json_string_value(name.value)));
  return bt_json_made(
      json_pack("{s:s,s:O,s:b}", "type", "object", "properties", properties, "additionalProperties", true),
      out);
}

bt_status bt_guarded_tool_define(const bt_config *config, const json_t *given, const json_t *args,
                                 json_t **out) {
  static const bt_key keys[] = {
      {"name", BT_IS_TEXT | BT_IS_REQUIRED}, {"description", BT_IS_TEXT}, {"parameters", BT_IS_OBJECT}, {0}};
  BT_AUTO_FREE char *name = NULL;
  BT_TRY(bt_within(bt_json_check_keys(given, keys, BT_USAGE), "a tool"));
  BT_TRY(bt_guarded_tool_name(config, bt_json_get_text(given, "name"), &name));
  const bt_tool *declared = bt_registry_find(&config->registry, name);
  json_auto_t *parameters = json_incref(json_object_get(given, "parameters"));
  if (!json_is_object(parameters)) {
    json_decref(bt_steal(&parameters));
    BT_TRY(guess_parameters(declared, args, &parameters));
  }
  return bt_json_made(json_pack("{s:s,s:s*,s:O,s:b,s:b}", "name", name, "description",
                                bt_json_get_text(given, "description"), "parameters", parameters, "declared",
                                declared != NULL, "relays", !declared && only_relays(given)),
                      out);
}

static bt_status leave_to_the_agent(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  (void)tool, (void)call, (void)out;
  return BT_OK;
}

static const bt_tool_kind guarded_kind = {.invoke = leave_to_the_agent};

bt_status bt_guarded_tool_recall(const bt_config *config, const bt_session_call *call, bt_tool **out) {
  json_auto_t *definition = json_copy((json_t *)call->definition);
  json_t *parameters;
  BT_TRY(guess_parameters(bt_registry_find(&config->registry, call->tool), call->args, &parameters));
  BT_TRY(bt_json_set(definition, "parameters", parameters));
  json_object_del(definition, "declared"); /* if it no longer is, its results are untrusted and private */
  return bt_guarded_tool_new(config, definition, BT_TOOL_FOR_RESULTS, out);
}

bt_status bt_guarded_tool_new(const bt_config *config, const json_t *definition, bt_tool_purpose purpose,
                              bt_tool **out) {
  static const char *const of_results[] = {"returns", "readers", "trusted", "releases"};
  const char *name = bt_json_span(json_object_get(definition, "name")).bytes;
  const bt_tool *declared = bt_registry_find(&config->registry, name);
  if (!declared && bt_json_get_flag(definition, "declared"))
    return bt_fail(BT_CONFIG, "%s was declared where this call was made, and is not declared here", name);
  json_auto_t *own = json_pack("{s:s*,s:{s:O}}", "description", bt_json_get_text(definition, "description"),
                               "params", "$schema", json_object_get(definition, "parameters")),
              *spec = NULL;
  if (!own) return bt_out_of_memory();
  if (bt_json_get_flag(definition, "relays") &&
      json_object_update_new(
          own, json_pack("{s:s,s:b,s:s}", "effect", "read", "trusted", true, "readers", "public")))
    return bt_out_of_memory();
  BT_TRY(bt_tool_spec_under(own, declared, &spec));
  for (size_t i = 0; purpose == BT_TOOL_FOR_CALLS && i < BT_COUNT(of_results); i++)
    json_object_del(spec, of_results[i]);
  BT_TRY(bt_within(bt_tool_new(name, spec, &guarded_kind, NULL, out), "tool \"%s\"", name));
  return bt_config_resolve_tool(config, *out);
}
