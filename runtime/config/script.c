/* A script's life: its evaluation, its budget, and its reuse as a spare. */
#include "base/pace.h"
#include "base/text.h"
#include "runtime/config/script_state.h"
#include <stdio.h>

#define LOAD_MEMORY (256u << 20)
#define STEPS_BETWEEN_CHECKS 10000
#define CHUNK_NAME "config"
#define MAX_SPARE_MEMORY (16u << 20) /* a larger configuration is evaluated for each run */

static void count_steps(lua_State *lua, lua_Debug *unused) {
  (void)unused;
  if (!bt_lua_spend(lua, STEPS_BETWEEN_CHECKS)) luaL_error(lua, "it ran past its limit");
}

/* Once the budget is spent every instruction raises, so pcall cannot carry on past it. */
bool bt_lua_spend(lua_State *lua, uint64_t steps) {
  bt_script *script = bt_script_of(lua);
  script->overran |= script->left.steps < steps || !bt_succeeded(bt_pace(script->left.deadline));
  if (script->overran)
    lua_sethook(lua, count_steps, LUA_MASKCOUNT, 1);
  else
    script->left.steps -= steps;
  return !script->overran;
}

/* Turns Lua's "config:12: text" into an error that has that line. */
static bt_status error_of(const bt_script *script) {
  const char *message = lua_type(script->lua, -1) == LUA_TSTRING ? lua_tostring(script->lua, -1)
                                                                 : "it raised an error that is not a string";
  int line = 0;
  if (strncmp(message, CHUNK_NAME ":", sizeof CHUNK_NAME) == 0) {
    char *rest;
    line = (int)strtol(message + sizeof CHUNK_NAME, &rest, 10);
    message = rest + strspn(rest, ": ");
  }
  char name[64];
  if (sscanf(message, "attempt to %*s a nil value (global '%63[^']')", name) == 1)
    return bt_at_line(bt_script_unknown_global(name), line);
  return bt_at_line(bt_fail(BT_TOOL, "%s", message), line);
}

bt_status bt_script_protect(bt_script *script, lua_CFunction body, void *context, bt_script_budget budget) {
  bt_pace_begin();
  script->left = budget;
  script->memory.heap.limit = budget.memory > LOAD_MEMORY ? budget.memory : LOAD_MEMORY;
  script->overran = false;
  lua_settop(script->lua, 0);
  lua_sethook(script->lua, count_steps, LUA_MASKCOUNT, STEPS_BETWEEN_CHECKS);
  lua_pushcfunction(script->lua, body);
  lua_pushlightuserdata(script->lua, context);
  locale_t previous = uselocale(bt_c_locale());
  int outcome = lua_pcall(script->lua, 1, 1, 0);
  uselocale(previous);
  if (script->overran) BT_TRY(bt_deadline_check(budget.deadline));
  if (script->overran)
    return bt_fail(BT_TOOL, "it ran past its limit of %llu steps", (unsigned long long)budget.steps);
  return outcome == LUA_OK ? BT_OK : error_of(script);
}

static void seed_with(lua_State *lua, const lua_Integer *seed) {
  lua_getfield(lua, LUA_REGISTRYINDEX, BT_RESEED_KEY);
  lua_pushinteger(lua, *seed);
  lua_call(lua, 1, 0);
}

/* Lua's own seed is the second and the state's address, which two runs can share. */
static int evaluate_source(lua_State *lua) {
  const lua_Integer *seed = lua_touserdata(lua, 1);
  bt_span text = bt_without_bom(bt_buffer_span(&bt_script_of(lua)->source->text));
  size_t shebang = text.bytes[0] == '#' ? strcspn(text.bytes, "\r\n") : 0;
  bt_script_open_globals(lua);
  seed_with(lua, seed);
  if (luaL_loadbufferx(lua, text.bytes + shebang, text.length - shebang, "=" CHUNK_NAME, "t") != LUA_OK)
    return lua_error(lua);
  lua_call(lua, 0, 0);
  lua_gc(lua, LUA_GCCOLLECT);
  return 0;
}

static void destroy(bt_script *script) {
  if (!script) return;
  bt_lua_memory_clear(&script->memory);
  json_decref(script->declarations);
  json_decref(script->rules);
  free(script);
}

static bt_status evaluate(bt_script_source *source, bt_script **out) {
  bt_script *script = *out = calloc(1, sizeof *script);
  if (!script) return bt_out_of_memory();
  *script = (bt_script){.source = source,
                        .memory.heap.limit = LOAD_MEMORY,
                        .declarations = json_array(),
                        .rules = json_array()};
  script->lua = lua_newstate(bt_lua_memory_resize, &script->memory);
  if (!script->lua || !script->declarations || !script->rules) return bt_out_of_memory();
  *(bt_script **)lua_getextraspace(script->lua) = script;
  lua_Integer seed;
  BT_TRY(bt_random_bytes(&seed, sizeof seed));
  BT_TRY(
      bt_script_protect(script, evaluate_source, &seed, (bt_script_budget){.steps = BT_SCRIPT_LOAD_STEPS}));
  script->loaded = true;
  if (!script->used_chance && script->memory.heap.used <= MAX_SPARE_MEMORY)
    bt_lua_memory_mark(&script->memory);
  return BT_OK;
}

static int set_seed(lua_State *lua) {
  seed_with(lua, lua_touserdata(lua, 1));
  return 0;
}

/* Otherwise every run that has this script would draw the same random numbers. */
static bt_status reseed(bt_script *script) {
  lua_Integer seed;
  BT_TRY(bt_random_bytes(&seed, sizeof seed));
  return bt_script_protect(script, set_seed, &seed, (bt_script_budget){.steps = BT_SCRIPT_LOAD_STEPS});
}

bt_status bt_script_new(bt_script_source *source, bt_script **out) {
  *out = NULL;
  for (size_t i = 0; i < BT_SCRIPT_SPARES && !*out; i++) *out = atomic_exchange(&source->spares[i], NULL);
  bt_status status = *out ? reseed(*out) : evaluate(source, out);
  if (bt_failed(status)) destroy(bt_steal(out));
  return bt_as_kind(status, BT_CONFIG);
}

static bool keep_as_spare(bt_script *script) {
  if (!bt_lua_memory_rewind(&script->memory)) return false;
  *script = (bt_script){.lua = script->lua,
                        .source = script->source,
                        .memory = script->memory,
                        .loaded = true,
                        .declarations = script->declarations,
                        .rules = script->rules};
  for (size_t i = 0; i < BT_SCRIPT_SPARES; i++)
    if (atomic_compare_exchange_strong(&script->source->spares[i], &(bt_script *){NULL}, script)) return true;
  return false;
}

void bt_script_free(bt_script *script) {
  if (script && !keep_as_spare(script)) destroy(script);
}

void bt_script_source_clear(bt_script_source *source) {
  for (size_t i = 0; i < BT_SCRIPT_SPARES; i++) destroy(source->spares[i]);
  bt_buffer_free(&source->text);
  free(source->name);
}

const json_t *bt_script_declarations(const bt_script *script) { return script->declarations; }
const json_t *bt_script_rules(const bt_script *script) { return script->rules; }
