/* Evaluates a server's preset in the configuration's own Lua state, since its keys include functions. */
#include "runtime/config/lua_support.h"
#include "tools/mcp/names.h"
#include "tools/mcp/presets/presets.h"
#include <lauxlib.h>

bt_status bt_lua_add_preset(lua_State *lua, const char *server, json_t *spec) {
  const bt_preset *preset = bt_preset_find(bt_json_get_text(spec, "preset"));
  BT_AUTO_FREE char *prefix = NULL;
  BT_AUTO_FREE char *plan_name = NULL;
  json_t *given = NULL;
  if (!preset) return BT_OK;
  BT_TRY(bt_format(&prefix, "preset of %s", server));
  BT_TRY(bt_mcp_prefix(server, &plan_name));
  bt_span source = preset->policy();
  bool loaded = luaL_loadbufferx(lua, source.bytes, source.length, BT_PRESET_CHUNK, "t") == LUA_OK;
  if (loaded) {
    lua_pushvalue(lua, -2);
    lua_pushstring(lua, plan_name);
  }
  if (!loaded || lua_pcall(lua, 2, 1, 0) != LUA_OK)
    return bt_fail(BT_CONFIG, "the preset %s: %s", preset->name,
                   lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "it failed");
  BT_TRY(bt_lua_to_json(lua, prefix, &given));
  return bt_json_set(spec, BT_PRESET_KEY, given);
}
