/* Real Lua's pattern matching cannot be interrupted, and on an outsider's text it can take hours. So each
 * match is first rehearsed by the interpreter's matcher, which pays for its work, and Lua does only those
 * that end. */
#include "interpreter/pattern/pattern.h"
#include "runtime/config/lua_support.h"
#include <lauxlib.h>

#define PATTERN_MEMORY ((size_t)64 << 20)

static bt_status pay(void *lua, uint64_t steps) {
  return bt_lua_spend(lua, steps) ? BT_OK : bt_fail(BT_LIMIT, "it ran past its limit");
}

/* Finds the first match from `from`, or every one. */
static bt_status rehearse(bt_matcher *matcher, const char *from, bool anchored, bool every) {
  for (const char *last = NULL;; from = last = matcher->end) {
    BT_TRY(bt_pattern_search(matcher, from, anchored, last));
    if (!matcher->end || !every || anchored)
      return pay(matcher->payer, matcher->work / BT_PATTERN_WORK_PER_STEP);
  }
}

static size_t start_of(lua_Integer position, size_t length) {
  if (position > 0) return (size_t)position - 1;
  return position == 0 || position < -(lua_Integer)length ? 0 : length + (size_t)position;
}

/* Its upvalues are Lua's own function and that function's name. */
static int bounded(lua_State *lua) {
  const char *name = lua_tostring(lua, lua_upvalueindex(2));
  bool replaces = strcmp(name, "gsub") == 0, iterates = strcmp(name, "gmatch") == 0;
  bt_span subject, text;
  subject.bytes = luaL_checklstring(lua, 1, &subject.length);
  text.bytes = luaL_checklstring(lua, 2, &text.length);
  size_t start = replaces ? 0 : start_of(luaL_optinteger(lua, 3, 1), subject.length);
  bool anchored = !iterates && text.bytes[0] == '^';
  if (anchored) bt_span_skip(&text, 1);
  if (start <= subject.length && !(strcmp(name, "find") == 0 && lua_toboolean(lua, 4))) {
    bt_heap heap = {.limit = PATTERN_MEMORY};
    bt_pattern_cache cache = {0};
    bt_matcher matcher = {.subject = subject, .pay = pay, .payer = lua};
    matcher.pattern = bt_pattern_get(&cache, &heap, text);
    bt_status status = matcher.pattern
                           ? rehearse(&matcher, subject.bytes + start, anchored, replaces || iterates)
                           : bt_out_of_memory();
    bt_pattern_cache_free(&cache, &heap);
    if (bt_failed(status)) return bt_lua_raise(lua, status);
  }
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

void bt_lua_bound_patterns(lua_State *lua) {
  static const char *const names[] = {"find", "match", "gmatch", "gsub"};
  lua_getglobal(lua, "string");
  for (size_t i = 0; i < BT_COUNT(names); i++) {
    lua_getfield(lua, -1, names[i]);
    lua_pushstring(lua, names[i]);
    lua_pushcclosure(lua, bounded, 2);
    lua_setfield(lua, -2, names[i]);
  }
  lua_pop(lua, 1);
}
