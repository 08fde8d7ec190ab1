/* The functions that a configuration has beyond Lua's own. */
#include "base/text.h"
#include "runtime/config/lua_support.h"
#include <lauxlib.h>
#include <stdio.h>

int bt_lua_raise(lua_State *lua, bt_status status) {
  char message[512];
  snprintf(message, sizeof message, "%s", status.error->message);
  bt_status_free(status);
  return luaL_error(lua, "%s", message);
}

static int env(lua_State *lua) {
  lua_pushstring(lua, getenv(luaL_checkstring(lua, 1)));
  return 1;
}

static bool are_same(lua_State *lua, int depth);

/* Whether the table at `whole` has all that the table at `part` has. */
static bool includes(lua_State *lua, int whole, int part, int depth) {
  for (lua_pushnil(lua); lua_next(lua, part); lua_pop(lua, 2)) {
    lua_pushvalue(lua, -2);
    lua_rawget(lua, whole);
    if (depth < 0 ? !lua_isnil(lua, -1) : are_same(lua, depth + 1)) continue;
    lua_pop(lua, 3);
    return false;
  }
  return true;
}

/* Compares the two values on top of the stack. */
static bool are_same(lua_State *lua, int depth) {
  if (!lua_istable(lua, -1) || !lua_istable(lua, -2)) return lua_rawequal(lua, -1, -2);
  if (depth > BT_JSON_MAX_DEPTH) luaL_error(lua, "same: a table is cyclic or too deep");
  luaL_checkstack(lua, 4, NULL);
  int top = lua_gettop(lua);
  return includes(lua, top, top - 1, -1) && includes(lua, top - 1, top, depth);
}

/* same(a, b): whether they hold the same data. */
static int same(lua_State *lua) {
  lua_settop(lua, 2);
  lua_pushboolean(lua, are_same(lua, 0));
  return 1;
}

/* only(set, list): whether every member of the set is in the list. */
static int only(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  luaL_checktype(lua, 2, LUA_TTABLE);
  lua_settop(lua, 2);
  lua_newtable(lua);
  for (lua_Integer i = 1; lua_rawgeti(lua, 2, i) != LUA_TNIL; i++) {
    lua_pushboolean(lua, true);
    lua_rawset(lua, 3);
  }
  lua_pushboolean(lua, includes(lua, 3, 1, -1));
  return 1;
}

static int push_protected(lua_State *lua) {
  bt_lua_push(lua, lua_touserdata(lua, 1));
  return 1;
}

/* Returns `value` to Lua and frees it, or raises `status`. */
static int give(lua_State *lua, bt_status status, json_t *value) {
  if (bt_failed(status)) return bt_lua_raise(lua, status);
  lua_pushcfunction(lua, push_protected);
  lua_pushlightuserdata(lua, value);
  int outcome = lua_pcall(lua, 1, 1, 0);
  json_decref(value);
  return outcome == LUA_OK ? 1 : lua_error(lua);
}

static int json_decode(lua_State *lua) {
  bt_span text;
  text.bytes = luaL_checklstring(lua, 1, &text.length);
  json_t *value;
  bt_status status = bt_json_parse(text, &value);
  return give(lua, status, value);
}

static bt_status encode(lua_State *lua, json_t **out) {
  json_auto_t *value = NULL;
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_lua_to_json(lua, NULL, &value));
  BT_TRY(bt_json_text(value, 0, &text));
  return bt_json_made(json_string(text), out);
}

static int json_encode(lua_State *lua) {
  lua_settop(lua, 1);
  json_t *text = NULL;
  bt_status status = encode(lua, &text);
  return give(lua, status, text);
}

/* A type constructor gives { [key] = its argument }, or a list of its arguments where it takes several. */
static int construct(lua_State *lua) {
  luaL_checkany(lua, 1);
  const char *key = lua_tostring(lua, lua_upvalueindex(1));
  int count = lua_gettop(lua);
  bool listed = strcmp(key, "$oneof") == 0 && count == 1 && lua_istable(lua, 1);
  lua_newtable(lua);
  if (listed || (strcmp(key, "$oneof") != 0 && strcmp(key, "$describe") != 0)) {
    lua_pushvalue(lua, 1);
  } else {
    lua_newtable(lua);
    for (int i = 1; i <= count; i++) {
      lua_pushvalue(lua, i);
      lua_rawseti(lua, -2, i);
    }
  }
  lua_setfield(lua, -2, key);
  return 1;
}

void bt_lua_open_helpers(lua_State *lua) {
  static const char *const constructors[] = {"$map", "$oneof", "$optional", "$describe", "$schema"};
  static const luaL_Reg json[] = {{"encode", json_encode}, {"decode", json_decode}, {0}};
  for (size_t i = 0; i < BT_COUNT(constructors); i++) {
    lua_pushstring(lua, constructors[i]);
    lua_pushcclosure(lua, construct, 1);
    lua_setglobal(lua, constructors[i] + 1);
  }
  lua_register(lua, "env", env);
  lua_register(lua, "same", same);
  lua_register(lua, "only", only);
  luaL_newlib(lua, json);
  lua_setglobal(lua, "json");
}
