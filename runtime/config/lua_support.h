/* What the files that face real Lua share. */
#ifndef BT_RUNTIME_CONFIG_LUA_SUPPORT_H
#define BT_RUNTIME_CONFIG_LUA_SUPPORT_H

#include "runtime/config/script.h"
#include <lua.h>

/* Pushes `value`; null is nil. It may raise a Lua error, and owns nothing that would then leak. */
void bt_lua_push(lua_State *lua, const json_t *value);

/* The value on top of the stack, with each table's keys sorted and an empty table as []. With a `prefix`, a
 * function is kept in the registry under the prefix and its path, and appears as {"$function": that}; without
 * one it is an error. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_lua_to_json(lua_State *lua, const char *prefix, json_t **out);

/* Adds the helpers that a configuration may call: env, same, only, json and the type constructors. */
void bt_lua_open_helpers(lua_State *lua);
/* Makes string.find and its like pay for their work. */
void bt_lua_bound_patterns(lua_State *lua);
/* Takes steps from the running function's budget. False once that, or its time, is spent. */
bool bt_lua_spend(lua_State *lua, uint64_t steps);
/* Fills in *out for the function on top of the stack, which `source` defines. It may raise a Lua error. */
void bt_lua_function_source(lua_State *lua, const char *source, bt_function_source *out);
#define BT_PRESET_CHUNK "=preset" /* the source of a preset's functions */
/* With an `mcp` declaration on top of the stack, and `spec` its JSON: adds to `spec` what its preset gives.
 */
BT_MUST_CHECK bt_status bt_lua_add_preset(lua_State *lua, const char *server, json_t *spec);
/* Raises `status` as a Lua error, and frees it. */
int bt_lua_raise(lua_State *lua, bt_status status);
#endif
