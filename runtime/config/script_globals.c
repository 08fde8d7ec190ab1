/* The globals of a configuration: the words that declare something, and the safe parts of Lua's library. */
#include "base/text.h"
#include "runtime/config/script_state.h"
#include <lualib.h>

/* The words that declare something. A named one is written `word "name" { ... }`. */
static const struct {
  const char *word;
  bool named, rule;
  bool yields; /* a configuration's own global of this name takes its place */
} words[] = {
    {"allow", .rule = true},
    {"ask", .rule = true},
    {"deny", .rule = true},
    {"isolate", .rule = true},
    {"tool", .named = true},
    {"mcp", .named = true},
    {.word = "files"},
    {.word = "shell"},
    {.word = "web"},
    {.word = "memory"},
    {.word = "user"},
    {.word = "timezone"},
    {.word = "planner"},
    {.word = "quarantine"},
    {.word = "limits"},
    {.word = "approvals"},
    {.word = "inputs"},
    {.word = "screen"},
    {.word = "serve"},
    {.word = "traces"},
    {"group", .named = true, .yields = true},
    {"acknowledge", .yields = true},
    {"grants", .yields = true},
};

/* A rule that a preset makes has the line of the server that uses it. */
static int calling_line(lua_State *lua) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame); level++)
    if (lua_getinfo(lua, "Sl", &frame) && frame.currentline > 0 && strcmp(frame.source, BT_PRESET_CHUNK) != 0)
      return frame.currentline;
  return 0;
}

static bool is_called_by_preset(lua_State *lua) {
  lua_Debug frame;
  return lua_getstack(lua, 1, &frame) && lua_getinfo(lua, "S", &frame) &&
         strcmp(frame.source, BT_PRESET_CHUNK) == 0;
}

static int set_spec(lua_State *lua, size_t index) {
  json_t *declaration = json_array_get(bt_script_of(lua)->declarations, index), *spec;
  const char *word = bt_json_get_text(declaration, "word"), *name = bt_json_get_text(declaration, "name");
  bool rule = bt_json_get_flag(declaration, "rule");
  lua_settop(lua, 1);
  lua_pushfstring(lua, "%s %s %d", word, name, rule ? (int)index : 0);
  lua_insert(lua, 1);
  bt_status status = bt_lua_to_json(lua, lua_tostring(lua, 1), &spec);
  if (!bt_failed(status)) status = bt_json_set(declaration, "spec", spec);
  if (!bt_failed(status) && strcmp(word, "mcp") == 0) status = bt_lua_add_preset(lua, name, spec);
  return bt_failed(status) ? bt_lua_raise(lua, status) : 0;
}

static int finish_named(lua_State *lua) {
  if (bt_script_of(lua)->loaded) return luaL_error(lua, "a declaration belongs at the top level");
  return set_spec(lua, (size_t)lua_tointeger(lua, lua_upvalueindex(1)));
}

static int declare(lua_State *lua) {
  bt_script *script = bt_script_of(lua);
  size_t which = (size_t)lua_tointeger(lua, lua_upvalueindex(1)),
         index = json_array_size(script->declarations);
  const char *word = words[which].word;
  if (script->loaded)
    return luaL_error(lua, "'%s' belongs at the top level, and not in a function that a run calls", word);
  if (script->source->rules_only && !words[which].rule)
    return luaL_error(lua, "a rules file holds only rules, and no '%s'", word);
  if (words[which].named && lua_type(lua, 1) != LUA_TSTRING)
    return luaL_error(lua, "write %s \"name\" { ... }", word);
  const char *name = words[which].named ? lua_tostring(lua, 1) : word;
  json_t *declaration =
      json_pack("{s:s,s:o,s:i,s:b,s:b}", "word", word, "name", bt_json_string(bt_span_of(name)), "line",
                calling_line(lua), "rule", words[which].rule, "of_preset", is_called_by_preset(lua));
  if (json_array_append_new(script->declarations, declaration)) return luaL_error(lua, "out of memory");
  if (words[which].rule && json_array_append(script->rules, declaration))
    return luaL_error(lua, "out of memory");
  if (!words[which].named) return set_spec(lua, index);
  if (lua_gettop(lua) > 1) {
    lua_remove(lua, 1);
    return set_spec(lua, index);
  }
  lua_pushinteger(lua, (lua_Integer)index);
  lua_pushcclosure(lua, finish_named, 1);
  return 1;
}

/* `user = "emma"` would otherwise declare nothing, in silence. */
static int set_global(lua_State *lua) {
  const char *name = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "";
  for (size_t i = 0; i < BT_COUNT(words); i++)
    if (!words[i].yields && strcmp(name, words[i].word) == 0)
      return luaL_error(lua, "write %s without '=', or make this variable local", name);
  lua_rawset(lua, 1);
  return 0;
}

static int note_chance(lua_State *lua) {
  bt_script_of(lua)->used_chance |= !bt_script_of(lua)->loaded;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

static void watch_chance(lua_State *lua) {
  static const char *const names[] = {"random", "randomseed"};
  lua_getglobal(lua, LUA_MATHLIBNAME);
  lua_getfield(lua, -1, "randomseed");
  lua_setfield(lua, LUA_REGISTRYINDEX, BT_RESEED_KEY);
  for (size_t i = 0; i < BT_COUNT(names); i++) {
    lua_getfield(lua, -1, names[i]);
    lua_pushcclosure(lua, note_chance, 1);
    lua_setfield(lua, -2, names[i]);
  }
}

void bt_script_open_globals(lua_State *lua) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math},
                                       {LUA_UTF8LIBNAME, luaopen_utf8}};
  static const char *const removed[] = {"load", "loadfile", "dofile", "print", "warn"};
  for (size_t i = 0; i < BT_COUNT(libraries); i++)
    luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
  for (size_t i = 0; i < BT_COUNT(removed); i++) {
    lua_pushnil(lua);
    lua_setglobal(lua, removed[i]);
  }
  watch_chance(lua);
  bt_lua_open_helpers(lua);
  bt_lua_bound_patterns(lua);
  lua_newtable(lua);
  lua_setfield(lua, LUA_REGISTRYINDEX, BT_EARLIER_KEY);
  lua_pushglobaltable(lua);
  lua_newtable(lua);
  lua_pushcfunction(lua, set_global);
  lua_setfield(lua, -2, "__newindex");
  lua_createtable(lua, 0, BT_COUNT(words));
  for (size_t i = 0; i < BT_COUNT(words); i++) {
    lua_pushinteger(lua, (lua_Integer)i);
    lua_pushcclosure(lua, declare, 1);
    lua_setfield(lua, -2, words[i].word);
  }
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
  lua_settop(lua, 0);
}

bt_status bt_script_unknown_global(const char *name) {
  static const char *const absent[] = {"io",      "os",    "load",  "loadfile",  "dofile",
                                       "require", "print", "debug", "coroutine", "package"};
  if (bt_is_among(bt_span_of(name), absent, BT_COUNT(absent)))
    return bt_fail(
        BT_TOOL,
        "a configuration has no '%s'; env \"NAME\" reads a variable, and a tool's 'command' does I/O", name);
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < BT_COUNT(words); i++) bt_nearest_offer(&nearest, words[i].word);
  bt_nearest_offer(&nearest, "env");
  return nearest.best ? bt_fail(BT_TOOL, "unknown key '%s'; did you mean '%s'?", name, nearest.best)
                      : bt_fail(BT_TOOL, "unknown key '%s'", name);
}
