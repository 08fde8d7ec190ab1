/* Calling the functions of an evaluated configuration. */
#include "runtime/config/script_state.h"

typedef struct {
  const json_t *function, *arguments, *earlier;
  bool is_rule;
} invocation;

static void set_earlier(lua_State *lua, const json_t *earlier) {
  bt_script *script = bt_script_of(lua);
  lua_getfield(lua, LUA_REGISTRYINDEX, BT_EARLIER_KEY);
  if (lua_rawlen(lua, -1) != script->earlier_count) { /* a rule has taken from the list, or added to it */
    lua_pop(lua, 1);
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, BT_EARLIER_KEY);
    script->earlier_count = 0;
  }
  for (; script->earlier_count > script->earlier_valid; script->earlier_count--) {
    lua_pushnil(lua);
    lua_rawseti(lua, -2, (lua_Integer)script->earlier_count);
  }
  script->earlier_valid = json_array_size(earlier);
  for (; script->earlier_count < json_array_size(earlier); script->earlier_count++) {
    bt_lua_push(lua, json_array_get(earlier, script->earlier_count));
    lua_rawseti(lua, -2, (lua_Integer)script->earlier_count + 1);
  }
  lua_setfield(lua, -2, "earlier");
}

static int note_missing_field(lua_State *lua) {
  bt_script_of(lua)->missed_earlier |=
      lua_type(lua, 2) == LUA_TSTRING && strcmp(lua_tostring(lua, 2), "earlier") == 0;
  return 0;
}

static void watch_for_earlier(lua_State *lua) {
  lua_createtable(lua, 0, 1);
  lua_pushcfunction(lua, note_missing_field);
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
}

bool bt_script_missed_earlier(const bt_script *script) { return script->missed_earlier; }

void bt_script_forget_earlier(bt_script *script, size_t count) {
  if (count < script->earlier_valid) script->earlier_valid = count;
}

static void push_function(lua_State *lua, const json_t *function) {
  const char *id = bt_json_get_text(function, "$function");
  if (!id || lua_getfield(lua, LUA_REGISTRYINDEX, id) != LUA_TFUNCTION)
    luaL_error(lua, "the configuration has no such function");
}

static int invoke(lua_State *lua) {
  const invocation *call = lua_touserdata(lua, 1);
  push_function(lua, call->function);
  for (bt_walk argument = {.of = call->arguments}; bt_walk_next(&argument);) bt_lua_push(lua, argument.value);
  if (call->earlier)
    set_earlier(lua, call->earlier);
  else if (call->is_rule)
    watch_for_earlier(lua);
  lua_call(lua, (int)json_array_size(call->arguments), 1);
  return 1;
}

/* A function's line is one of the configuration, which must not pass for a line of the plan. */
static bt_status call_function(bt_script *script, invocation call, bt_script_budget budget) {
  bt_status status = bt_script_protect(script, invoke, &call, budget);
  if (!bt_failed(status) || !status.error->line) return status;
  const char *file = strrchr(script->source->name, '/');
  status = bt_within(status, "%s:%d", file ? file + 1 : script->source->name, status.error->line);
  status.error->line = 0;
  return status;
}

bt_status bt_script_call(bt_script *script, const json_t *function, const json_t *arguments,
                         bt_script_budget budget, json_t **out) {
  if (!arguments) return bt_out_of_memory();
  BT_TRY(call_function(script, (invocation){.function = function, .arguments = arguments}, budget));
  return bt_as_kind(bt_within(bt_lua_to_json(script->lua, NULL, out), "its result"), BT_TOOL);
}

bt_status bt_script_test(bt_script *script, const json_t *function, const json_t *call, const json_t *earlier,
                         bt_script_budget budget, bool *out) {
  json_auto_t *arguments = json_pack("[O]", call);
  if (!arguments) return bt_out_of_memory();
  script->missed_earlier = false;
  BT_TRY(call_function(script, (invocation){function, arguments, earlier, true}, budget));
  *out = lua_toboolean(script->lua, -1);
  return BT_OK;
}

typedef struct {
  const json_t *function;
  bt_function_source *out;
} source_request;

static int find_source(lua_State *lua) {
  const source_request *request = lua_touserdata(lua, 1);
  push_function(lua, request->function);
  bt_lua_function_source(lua, bt_buffer_string(&bt_script_of(lua)->source->text), request->out);
  return 0;
}

bt_status bt_script_function_source(bt_script *script, const json_t *function, bt_function_source *out) {
  BT_TRY(bt_script_protect(script, find_source, &(source_request){function, out},
                           (bt_script_budget){.steps = BT_SCRIPT_LOAD_STEPS}));
  BT_TRY(bt_buffer_check(&out->own));
  return bt_buffer_check(&out->with_helpers);
}

void bt_function_source_clear(bt_function_source *source) {
  bt_buffer_free(&source->parameter);
  bt_buffer_free(&source->own);
  bt_buffer_free(&source->with_helpers);
}
