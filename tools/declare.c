/* Turns each declaration of the configuration into tools. */
#include "tools/builtin/builtin.h"
#include "tools/command.h"
#include "tools/mcp/mcp.h"

static bool opens_with(const char *text, bt_span code) {
  return strncmp(text, code.bytes, code.length) == 0 && (text[code.length] == ':' || !text[code.length]);
}

/* The one of the tool's `errors` that a function raised, alone or before a colon; or NULL. */
static const char *error_code_in(const bt_contract *contract, const char *message) {
  const char *colon = strstr(message, ": ");
  bool has_place = colon && colon > message && colon[-1] >= '0' && colon[-1] <= '9'; /* as in "FILE:3: " */
  for (bt_walk code = {.of = contract->errors}; bt_walk_next(&code);)
    if (opens_with(message, bt_json_span(code.value)) ||
        (has_place && opens_with(colon + 2, bt_json_span(code.value))))
      return json_string_value(code.value);
  return NULL;
}

static bt_status run_function(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  json_auto_t *arguments =
      json_pack("[O,{s:s,s:s,s:s*,s:s*,s:O*}]", call->args, "key", call->key, "run", call->run, "user",
                call->user, "requester", call->requester, "secrets", call->secrets);
  if (!arguments) return bt_out_of_memory();
  bt_status status =
      call->services.evaluate(call->services.run, json_object_get(tool->spec, "run"), arguments, &out->value);
  return bt_failed(status) ? bt_with_code(status, error_code_in(&tool->contract, status.error->message))
                           : BT_OK;
}

static const bt_tool_kind function_kind = {.invoke = run_function};

static bt_status declare_tool(bt_registry *registry, const char *name, const json_t *spec) {
  bool command = json_object_get(spec, "command"), function = json_object_get(spec, "run");
  if (command && function)
    return bt_at_key(bt_fail(BT_CONFIG, "give 'command' or 'run', and not both"), "run");
  if (command) return bt_command_declare(registry, name, spec);
  BT_TRY(bt_registry_add(registry, name, spec, function ? &function_kind : NULL, NULL, NULL));
  static const char *const confining[] = {"sandbox", "isolation"};
  for (size_t i = 0; i < BT_COUNT(confining); i++)
    if (json_object_get(spec, confining[i]))
      return bt_at_key(bt_fail(BT_CONFIG, "'%s' confines a 'command', and this tool has none", confining[i]),
                       confining[i]);
  return BT_OK;
}

static const struct {
  const char *word;
  bt_status (*declare)(bt_registry *registry, const char *name, const json_t *spec);
} providers[] = {
    {"tool", declare_tool},      {"mcp", bt_mcp_declare}, {"files", bt_files_declare},
    {"shell", bt_shell_declare}, {"web", bt_web_declare}, {"memory", bt_memory_declare},
};

bt_status bt_registry_declare(bt_registry *registry, const char *word, const char *name, const json_t *spec) {
  for (size_t i = 0; i < BT_COUNT(providers); i++)
    if (strcmp(word, providers[i].word) == 0) return providers[i].declare(registry, name, spec);
  return bt_fail(BT_CONFIG, "'%s' provides no tools", word);
}
