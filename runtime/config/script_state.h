/* What script.c, script_globals.c and script_calls.c share. */
#ifndef BT_RUNTIME_CONFIG_SCRIPT_STATE_H
#define BT_RUNTIME_CONFIG_SCRIPT_STATE_H

#include "runtime/config/lua_memory.h"
#include "runtime/config/lua_support.h"
#include <lauxlib.h>

#define BT_SCRIPT_LOAD_STEPS 100000000 /* to evaluate the file itself */
/* In Lua's registry. */
#define BT_EARLIER_KEY "earlier calls"
#define BT_RESEED_KEY "randomseed"

struct bt_script {
  lua_State *lua;
  bt_script_source *source;
  bt_lua_memory memory;
  bool used_chance; /* while it was evaluated, so no other evaluation need come out the same */
  bt_script_budget left;
  bool overran, loaded, missed_earlier;
  json_t *declarations, *rules;
  size_t earlier_count, earlier_valid; /* entries in call.earlier, and how many of those still hold */
};

static inline bt_script *bt_script_of(lua_State *lua) { return *(bt_script **)lua_getextraspace(lua); }

/* Runs `body` with `context` as its argument, and leaves its one result on the stack. */
BT_MUST_CHECK bt_status bt_script_protect(bt_script *script, lua_CFunction body, void *context,
                                          bt_script_budget budget);
void bt_script_open_globals(lua_State *lua);
/* The failure for a global that a configuration lacks, with what may have been meant. */
BT_MUST_CHECK bt_status bt_script_unknown_global(const char *name);
#endif
