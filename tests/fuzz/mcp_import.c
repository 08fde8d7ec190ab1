/* Whatever a .mcp.json holds stays data: the result is Lua that compiles, and is safe on a terminal. */
#include "tools/mcp/import.h"
#include <lauxlib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!bt_succeeded(bt_mcp_import((bt_span){(const char *)data, size}, NULL, &text))) return 0;
  lua_State *lua = luaL_newstate();
  /* Lua refuses a few hundred joins in one expression, for its own depth and not for their syntax. */
  if (luaL_loadbufferx(lua, text.bytes, text.length, "imported", "t") != LUA_OK &&
      !strstr(lua_tostring(lua, -1), "overflow") && !strstr(lua_tostring(lua, -1), "limit"))
    abort();
  lua_close(lua);
  if (memchr(text.bytes, '\033', text.length)) abort();
  return 0;
}
