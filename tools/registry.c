#include "tools/registry.h"
#include "tools/mcp/mcp.h"

bt_tool *bt_registry_find(const bt_registry *registry, const char *name) {
  const json_t *place = json_object_get(registry->places, name);
  return place ? registry->tools[json_integer_value(place)] : NULL;
}

static bt_status append(bt_registry *registry, bt_tool *tool) {
  const char *name = tool->contract.name;
  if (bt_registry_find(registry, name))
    return bt_fail(BT_CONFIG, "there is already a tool called '%s'", name);
  if (registry->count == BT_MAX_TOOLS)
    return bt_fail(BT_CONFIG, "there are more than %d tools", BT_MAX_TOOLS);
  bt_tool **tools = reallocarray(registry->tools, registry->count + 1, sizeof *tools);
  if (!tools) return bt_out_of_memory();
  registry->tools = tools;
  if (!registry->places) BT_TRY(bt_json_made(json_object(), &registry->places));
  BT_TRY(bt_json_set(registry->places, name, json_integer((json_int_t)registry->count)));
  tools[registry->count++] = tool;
  return BT_OK;
}

bt_status bt_registry_add(bt_registry *registry, const char *name, const json_t *spec,
                          const bt_tool_kind *kind, void *state, bt_tool **out) {
  bt_tool *tool;
  BT_TRY(bt_tool_new(name, spec, kind, state, &tool));
  bt_status status = append(registry, tool);
  if (bt_failed(status)) bt_tool_free(bt_steal(&tool));
  if (out) *out = tool;
  return status;
}

bt_status bt_registry_add_hosted(bt_registry *registry, const char *name, const json_t *spec,
                                 const bt_tool_kind *kind, void *state) {
  bt_tool *declared = bt_registry_find(registry, name), *tool;
  if (!declared || declared->kind) return bt_registry_add(registry, name, spec, kind, state, NULL);
  json_auto_t *merged = NULL;
  bt_status status = bt_tool_spec_under(spec, declared, &merged);
  if (bt_failed(status) && kind->free_state) kind->free_state(state);
  BT_TRY(status);
  BT_TRY(bt_tool_new(name, merged, kind, state, &tool));
  for (size_t i = 0; i < registry->count; i++)
    if (registry->tools[i] == declared) registry->tools[i] = tool;
  bt_tool_free(declared);
  return BT_OK;
}

bt_status bt_registry_warn_of_sandbox(bt_registry *registry, const char *name, const bt_sandbox *sandbox) {
  for (bt_walk warning = {.of = bt_sandbox_warnings(sandbox)}; bt_walk_next(&warning);)
    BT_TRY(bt_json_append(registry->warnings,
                          bt_json_format("tool %s: %s", name, json_string_value(warning.value))));
  return BT_OK;
}

bt_status bt_registry_check(const bt_registry *registry) {
  for (size_t i = 0; i < registry->count; i++) {
    const char *name = registry->tools[i]->contract.name, *dot = strchr(name, '.');
    if (!dot || registry->tools[i]->internal) continue;
    BT_AUTO_FREE char *first = NULL;
    BT_TRY(bt_format(&first, "%.*s", (int)(dot - name), name));
    if (bt_registry_find(registry, first))
      return bt_fail(BT_CONFIG, "'%s' and '%s' cannot both be tools", first, name);
  }
  return BT_OK;
}

void bt_registry_end_run(const bt_registry *registry, const char *run) {
  for (size_t i = 0; i < registry->count; i++) {
    const bt_tool *tool = registry->tools[i];
    if (tool->kind && tool->kind->run_ended) tool->kind->run_ended(tool, run);
  }
}

void bt_registry_clear(bt_registry *registry) {
  while (registry->count) bt_tool_free(registry->tools[--registry->count]);
  free(registry->tools);
  json_decref(registry->places);
  bt_mcp_servers_free(registry->servers);
  json_decref(registry->warnings);
  *registry = (bt_registry){0};
}
