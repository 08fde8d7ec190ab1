#include "tests/evidence/oracle.h"
#include "tests/evidence/must.h"
#include <lauxlib.h>
#include <lualib.h>

#define MOST_INSTRUCTIONS 20000
#define LARGEST_BLOCK 65536

static void *allocate(void *unused, void *block, size_t old_size, size_t size) {
  (void)unused, (void)old_size;
  if (size) return size > LARGEST_BLOCK ? NULL : realloc(block, size);
  free(block);
  return NULL;
}

static void give_up(lua_State *lua, lua_Debug *unused) {
  (void)unused;
  lua_pushlightuserdata(lua, lua);
  lua_error(lua);
}

static int print(lua_State *lua) {
  bt_buffer *output = lua_touserdata(lua, lua_upvalueindex(1));
  for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
    size_t length;
    const char *text = luaL_tolstring(lua, i, &length);
    if (i > 1) bt_buffer_char(output, '\t');
    bt_buffer_add(output, text, length);
    lua_pop(lua, 1);
  }
  bt_buffer_char(output, '\n');
  return 0;
}

static oracle_ending read_failure(lua_State *lua, int code, bt_buffer *message) {
  if (code == LUA_ERRMEM || lua_islightuserdata(lua, -1)) return ORACLE_GAVE_UP;
  size_t length;
  const char *text = luaL_tolstring(lua, -1, &length);
  const char *start = strncmp(text, "plan:", 5) == 0 ? strchr(text, ' ') + 1 : text;
  bt_buffer_add(message, start, length - (size_t)(start - text));
  if (strstr(text, "stack overflow")) return ORACLE_GAVE_UP;
  return code == LUA_ERRSYNTAX ? ORACLE_MALFORMED : ORACLE_FAILED;
}

oracle_ending oracle_run(bt_span plan, bt_buffer *output, bt_buffer *message) {
  lua_State *lua = lua_newstate(allocate, NULL);
  insist(lua, "out of memory");
  luaL_openlibs(lua);
  lua_pushlightuserdata(lua, output);
  lua_pushcclosure(lua, print, 1);
  lua_setglobal(lua, "print");
  lua_sethook(lua, give_up, LUA_MASKCOUNT, MOST_INSTRUCTIONS);
  int code = luaL_loadbufferx(lua, plan.bytes, plan.length, "=plan", "t");
  if (code == LUA_OK) code = lua_pcall(lua, 0, 0, 0);
  oracle_ending ending = code == LUA_OK ? ORACLE_DONE : read_failure(lua, code, message);
  lua_close(lua);
  return ending;
}
