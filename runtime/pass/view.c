#include "runtime/pass/view.h"
#include "base/text.h"
#include "runtime/config/rules.h"
#include "runtime/dialogue/handles.h"
#include "runtime/guard/tools.h"

/* A client runs its own tools: the call leaves in the report, and the outcome comes with a later request. */
static bt_status hand_to_client(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  (void)tool, (void)call;
  out->later = true;
  return BT_OK;
}

static const bt_tool_kind client_kind = {.invoke = hand_to_client, .free_state = free};

const char *bt_client_tool_name(const bt_tool *tool) {
  return tool->kind == &client_kind ? tool->state : NULL;
}

static bool is_granted(const bt_job *job, const char *name) {
  return !json_is_array(job->tools) || bt_names_match(job->tools, name);
}

static void add_tool(bt_view *view, const bt_tool *tool) {
  view->tools[view->scope.tool_count] = tool;
  view->contracts[view->scope.tool_count++] = &tool->contract;
}

static void add_own_tool(bt_view *view, bt_tool *tool) {
  view->own_tools[view->own_tool_count++] = tool;
  add_tool(view, tool);
}

static bool has_tool(const bt_view *view, const char *name) {
  for (size_t i = 0; i < view->scope.tool_count; i++)
    if (strcmp(view->contracts[i]->name, name) == 0) return true;
  return false;
}

bt_status bt_plan_name_for(const char *given, char **out) {
  BT_TRY(bt_format(out, "%s%s_", given[0] >= '0' && given[0] <= '9' ? "_" : "", given));
  size_t length = strlen(*out) - 1;
  for (char *at = *out; *at; at++)
    if (!bt_is_identifier((bt_span){(char[]){'_', *at}, 2})) *at = '_';
  if (bt_tool_name_is_free((bt_span){*out, length})) (*out)[length] = '\0';
  return BT_OK;
}

#define CLIENT_KEYS                                                                                          \
  {"name", BT_IS_TEXT | BT_IS_REQUIRED}, {"description", BT_IS_TEXT}, {"parameters", BT_IS_OBJECT}, {        \
    "effect", BT_IS_TEXT                                                                                     \
  }
static const bt_key client_keys[] = {CLIENT_KEYS, {0}};
/* Whoever may write the plan may also say what their own tools are. None of these can be a function. */
static const bt_key caller_keys[] = {CLIENT_KEYS,
                                     {"returns", BT_IS_OBJECT},
                                     {"audience", BT_IS_TEXT | BT_IS_TEXTS},
                                     {"free", BT_IS_TEXTS},
                                     {"discloses", BT_IS_TEXTS},
                                     {"trusted", BT_IS_FLAG | BT_IS_TEXTS},
                                     {"readers", BT_IS_TEXT | BT_IS_TEXTS},
                                     {"lookup", BT_IS_FLAG},
                                     {0}};

static bt_status spec_of(const json_t *given, json_t **out) {
  BT_TRY(bt_json_made(json_object(), out));
  for (bt_walk key = {.of = given}; bt_walk_next(&key);) {
    if (bt_span_is(key.key, "name") || json_is_null(key.value)) continue;
    bool is_parameters = bt_span_is(key.key, "parameters");
    if (!is_parameters && !bt_span_is(key.key, "returns"))
      BT_TRY(bt_json_set(*out, key.key.bytes, json_incref(key.value)));
    else if (json_is_object(key.value))
      BT_TRY(
          bt_json_set(*out, is_parameters ? "params" : "returns", json_pack("{s:O}", "$schema", key.value)));
  }
  return BT_OK;
}

static bt_status add_client_tool(const bt_engine *engine, const bt_job *job, const json_t *given,
                                 const bt_key *keys, bt_view *view) {
  BT_AUTO_FREE char *name = NULL;
  BT_TRY(bt_json_check_keys(given, keys, BT_USAGE));
  BT_TRY(bt_plan_name_for(bt_json_get_text(given, "name"), &name));
  if (!is_granted(job, name)) return BT_OK;
  if (has_tool(view, name)) return bt_fail(BT_USAGE, "two tools are called %s", name);
  json_auto_t *spec = NULL, *merged = NULL;
  BT_TRY(spec_of(given, &spec));
  BT_TRY(bt_tool_spec_under(spec, bt_registry_find(&engine->config.registry, name), &merged));
  char *client_name;
  bt_tool *tool;
  BT_TRY(bt_format(&client_name, "%s", bt_json_get_text(given, "name")));
  BT_TRY(bt_as_kind(
      bt_within(bt_tool_new(name, merged, &client_kind, client_name, &tool), "tool \"%s\"", name), BT_USAGE));
  add_own_tool(view, tool);
  return bt_config_resolve_tool(&engine->config, tool);
}

static bt_status add_guarded_tool(const bt_engine *engine, const bt_job *job, const json_t *definition,
                                  bt_view *view) {
  BT_AUTO(bt_tool_free_at) bt_tool *tool = NULL;
  BT_TRY(bt_guarded_tool_new(&engine->config, definition, BT_TOOL_FOR_CALLS, &tool));
  if (is_granted(job, tool->contract.name)) add_own_tool(view, bt_steal(&tool));
  return BT_OK;
}

static bt_status add_tools(const bt_engine *engine, const bt_job *job, const json_t *withheld,
                           bt_view *view) {
  const bt_registry *registry = &engine->config.registry;
  const json_t *client_tools = job->client_tools;
  size_t configured = json_is_array(client_tools) ? 0 : registry->count;
  size_t most = configured + json_array_size(client_tools) + json_array_size(job->caller_tools);
  if (most > BT_MAX_TOOLS) return bt_fail(BT_USAGE, "there are more than %d tools", BT_MAX_TOOLS);
  view->tools = calloc(most + 1, sizeof *view->tools);
  view->scope.tools = view->contracts = calloc(most + 1, sizeof *view->contracts);
  view->own_tools = calloc(most + 1, sizeof *view->own_tools);
  if (!view->tools || !view->contracts || !view->own_tools) return bt_out_of_memory();
  for (bt_walk given = {.of = client_tools}; bt_walk_next(&given);)
    BT_TRY(job->guard ? add_guarded_tool(engine, job, given.value, view)
                      : add_client_tool(engine, job, given.value, client_keys, view));
  for (size_t i = 0; i < configured; i++) {
    const bt_tool *tool = registry->tools[i];
    if (tool->kind && !tool->internal && !tool->withheld &&
        !bt_json_has_text(withheld, tool->contract.name) && is_granted(job, tool->contract.name))
      add_tool(view, tool);
  }
  for (bt_walk given = {.of = job->caller_tools}; bt_walk_next(&given);)
    BT_TRY(add_client_tool(engine, job, given.value, caller_keys, view));
  return BT_OK;
}

static bt_status add_demands(const bt_job *job, bt_view *view) {
  if (job->returns) BT_TRY(bt_within(bt_type_parse(job->returns, &view->returns), "the type of the answer"));
  if (!job->first_call) return BT_OK;
  bool takes_any = strcmp(job->first_call, "*") == 0;
  BT_TRY(takes_any ? bt_format(&view->first_call, "*")
                   : bt_plan_name_for(job->first_call, &view->first_call));
  if (takes_any ? view->scope.tool_count > 0 : has_tool(view, view->first_call)) return BT_OK;
  return bt_fail(BT_USAGE, "`tool_choice` demands a tool that the run may not use");
}

const char *bt_view_user(const bt_engine *engine, const bt_job *job) {
  return *bt_job_owner(job) ? job->user : engine->config.user;
}

bt_status bt_view_open(bt_engine *engine, const bt_job *job, const json_t *withheld, bt_labels *labels,
                       bt_view *view) {
  view->scope.user = bt_view_user(engine, job);
  view->timezone = job->timezone ? job->timezone : engine->config.timezone;
  BT_TRY(add_tools(engine, job, withheld, view));
  BT_TRY(add_demands(job, view));
  if (job->dialogue.present) return bt_dialogue_add_handles(job, labels, view);
  return bt_view_add_handles(engine, job, labels, view);
}

void bt_view_clear(bt_view *view) {
  for (size_t i = 0; i < view->own_tool_count; i++) bt_tool_free(view->own_tools[i]);
  for (size_t i = 0; view->rules && i < view->scope.tool_count; i++)
    json_decref((json_t *)view->rules[i].freed);
  for (size_t i = 0; i < view->scope.handle_count; i++) {
    bt_type_free((bt_type *)view->handles[i].type);
    bt_labelled_free(&view->values[i]);
  }
  void *held[] = {view->tools,      view->own_tools, view->contracts,       view->rules,
                  view->signatures, view->handles,   view->planner_handles, view->values};
  for (size_t i = 0; i < BT_COUNT(held); i++) free(held[i]);
  bt_type_free(view->returns);
  free(view->first_call);
  json_decref(view->made);
  json_decref(view->turns);
  json_decref(view->aliases);
  *view = (bt_view){0};
}
