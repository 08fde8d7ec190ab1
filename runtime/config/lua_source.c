/* Finds the source text of a configuration's function, for `bactrian lint` to read. */
#include "runtime/config/lua_support.h"
#include <lauxlib.h>

#define MAX_HELPER_DEPTH 8 /* functions that call functions, followed from a rule */

/* Appends the lines of the function on top of the stack. */
static void add_lines(lua_State *lua, const char *source, bt_buffer *out) {
  lua_Debug about;
  lua_pushvalue(lua, -1);
  lua_getinfo(lua, ">S", &about);
  for (int line = 1; *source && line <= about.lastlinedefined; line++) {
    size_t length = strcspn(source, "\r\n");
    if (line >= about.linedefined) bt_buffer_format(out, "%.*s\n", (int)length, source);
    source += length;
    if (*source) source += strncmp(source, "\r\n", 2) == 0 ? 2 : 1;
  }
}

typedef struct {
  lua_State *lua;
  const char *source;
  int visited; /* the stack index of a set of functions */
  bt_function_source *out;
} search;

static void add_helpers(const search *at, int depth);

/* For the value on top of the stack. */
static void add_if_helper(const search *at, int depth) {
  lua_State *lua = at->lua;
  if (!lua_isfunction(lua, -1) || lua_iscfunction(lua, -1) || depth > MAX_HELPER_DEPTH) return;
  lua_pushvalue(lua, -1);
  bool seen = lua_rawget(lua, at->visited) != LUA_TNIL;
  lua_pop(lua, 1);
  if (seen) return;
  lua_pushvalue(lua, -1);
  lua_pushboolean(lua, true);
  lua_rawset(lua, at->visited);
  add_lines(lua, at->source, &at->out->with_helpers);
  add_helpers(at, depth + 1);
}

/* A function's helpers are those that it captures, and those in the tables that it captures, globals
 * included, whose names it mentions. */
static void add_helpers(const search *at, int depth) {
  lua_State *lua = at->lua;
  luaL_checkstack(lua, 8, NULL);
  for (int i = 1; lua_getupvalue(lua, -1, i); i++) {
    add_if_helper(at, depth);
    if (lua_istable(lua, -1))
      for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING && lua_isfunction(lua, -1) &&
            strstr(bt_buffer_string(&at->out->with_helpers), lua_tostring(lua, -2)))
          add_if_helper(at, depth);
    lua_pop(lua, 1);
  }
}

void bt_lua_function_source(lua_State *lua, const char *source, bt_function_source *out) {
  const char *parameter = lua_getlocal(lua, NULL, 1);
  bt_buffer_text(&out->parameter, parameter ? parameter : "");
  add_lines(lua, source, &out->own);
  lua_newtable(lua);
  lua_insert(lua, -2);
  add_if_helper(&(search){lua, source, lua_gettop(lua) - 1, out}, 0);
}
