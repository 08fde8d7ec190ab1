#include "runtime/config/script.h"
#include "base/pace.h"
#include "base/text.h"
#include "runtime/config/lua_memory.h"
#include "runtime/config/lua_support.h"
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

#define LOAD_STEPS 100000000 /* to evaluate the file itself */
#define LOAD_MEMORY (256u << 20)
#define STEPS_BETWEEN_CHECKS 10000
#define CHUNK_NAME "config"
#define EARLIER_KEY "earlier calls"
#define RESEED_KEY "randomseed"
#define MAX_SPARE_MEMORY (16u << 20) /* a larger configuration is evaluated for each run */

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

static bt_script *script_of(lua_State *lua) { return *(bt_script **)lua_getextraspace(lua); }

static void count_steps(lua_State *lua, lua_Debug *unused) {
  (void)unused;
  if (!bt_lua_spend(lua, STEPS_BETWEEN_CHECKS)) luaL_error(lua, "it ran past its limit");
}

/* Once the budget is spent every instruction raises, so pcall cannot carry on past it. */
bool bt_lua_spend(lua_State *lua, uint64_t steps) {
  bt_script *script = script_of(lua);
  script->overran |= script->left.steps < steps || !bt_succeeded(bt_pace(script->left.deadline));
  if (script->overran)
    lua_sethook(lua, count_steps, LUA_MASKCOUNT, 1);
  else
    script->left.steps -= steps;
  return !script->overran;
}

/* ---- Declarations ---- */

static int calling_line(lua_State *lua) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame); level++)
    if (lua_getinfo(lua, "l", &frame) && frame.currentline > 0) return frame.currentline;
  return 0;
}

static int set_spec(lua_State *lua, size_t index) {
  json_t *declaration = json_array_get(script_of(lua)->declarations, index), *spec;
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
  if (script_of(lua)->loaded) return luaL_error(lua, "a declaration belongs at the top level");
  return set_spec(lua, (size_t)lua_tointeger(lua, lua_upvalueindex(1)));
}

static int declare(lua_State *lua) {
  bt_script *script = script_of(lua);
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
  json_t *declaration = json_pack("{s:s,s:o,s:i,s:b}", "word", word, "name", bt_json_string(bt_span_of(name)),
                                  "line", calling_line(lua), "rule", words[which].rule);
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
  script_of(lua)->used_chance |= !script_of(lua)->loaded;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

static void watch_chance(lua_State *lua) {
  static const char *const names[] = {"random", "randomseed"};
  lua_getglobal(lua, LUA_MATHLIBNAME);
  lua_getfield(lua, -1, "randomseed");
  lua_setfield(lua, LUA_REGISTRYINDEX, RESEED_KEY);
  for (size_t i = 0; i < BT_COUNT(names); i++) {
    lua_getfield(lua, -1, names[i]);
    lua_pushcclosure(lua, note_chance, 1);
    lua_setfield(lua, -2, names[i]);
  }
}

static void open_globals(lua_State *lua) {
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
  lua_setfield(lua, LUA_REGISTRYINDEX, EARLIER_KEY);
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

/* ---- Running Lua ---- */

static bt_status unknown_global(const char *name) {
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
    return bt_at_line(unknown_global(name), line);
  return bt_at_line(bt_fail(BT_TOOL, "%s", message), line);
}

/* Runs `body` with `context` as its argument, and leaves its one result on the stack. */
static bt_status protect(bt_script *script, lua_CFunction body, void *context, bt_script_budget budget) {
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

static int evaluate_source(lua_State *lua) {
  bt_span text = bt_without_bom(bt_buffer_span(&script_of(lua)->source->text));
  size_t shebang = text.bytes[0] == '#' ? strcspn(text.bytes, "\r\n") : 0;
  open_globals(lua);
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
  BT_TRY(protect(script, evaluate_source, NULL, (bt_script_budget){.steps = LOAD_STEPS}));
  script->loaded = true;
  if (!script->used_chance && script->memory.heap.used <= MAX_SPARE_MEMORY)
    bt_lua_memory_mark(&script->memory);
  return BT_OK;
}

static int set_seed(lua_State *lua) {
  const lua_Integer *seed = lua_touserdata(lua, 1);
  lua_getfield(lua, LUA_REGISTRYINDEX, RESEED_KEY);
  lua_pushinteger(lua, *seed);
  lua_call(lua, 1, 0);
  return 0;
}

/* Otherwise every run that has this script would draw the same random numbers. */
static bt_status reseed(bt_script *script) {
  lua_Integer seed;
  BT_TRY(bt_random_bytes(&seed, sizeof seed));
  return protect(script, set_seed, &seed, (bt_script_budget){.steps = LOAD_STEPS});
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

typedef struct {
  const json_t *function, *arguments, *earlier;
  bool is_rule;
} invocation;

static void set_earlier(lua_State *lua, const json_t *earlier) {
  bt_script *script = script_of(lua);
  lua_getfield(lua, LUA_REGISTRYINDEX, EARLIER_KEY);
  if (lua_rawlen(lua, -1) != script->earlier_count) { /* a rule has taken from the list, or added to it */
    lua_pop(lua, 1);
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, EARLIER_KEY);
    script->earlier_count = 0;
  }
  for (; script->earlier_count > script->earlier_valid; script->earlier_count--) {
    lua_pushnil(lua);
    lua_rawseti(lua, -2, (lua_Integer)script->earlier_count);
  }
  script->earlier_valid = json_array_size(earlier);
  for (; script->earlier_count < json_array_size(earlier); script->earlier_count++) {
    bt_lua_push(lua, json_array_get(earlier, script->earlier_count));
    lua_rawseti(lua, -2, (lua_Integer)script->earlier_count + 1);
  }
  lua_setfield(lua, -2, "earlier");
}

static int note_missing_field(lua_State *lua) {
  script_of(lua)->missed_earlier |=
      lua_type(lua, 2) == LUA_TSTRING && strcmp(lua_tostring(lua, 2), "earlier") == 0;
  return 0;
}

static void watch_for_earlier(lua_State *lua) {
  lua_createtable(lua, 0, 1);
  lua_pushcfunction(lua, note_missing_field);
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
}

bool bt_script_missed_earlier(const bt_script *script) { return script->missed_earlier; }

void bt_script_forget_earlier(bt_script *script, size_t count) {
  if (count < script->earlier_valid) script->earlier_valid = count;
}

static void push_function(lua_State *lua, const json_t *function) {
  const char *id = bt_json_get_text(function, "$function");
  if (!id || lua_getfield(lua, LUA_REGISTRYINDEX, id) != LUA_TFUNCTION)
    luaL_error(lua, "the configuration has no such function");
}

static int invoke(lua_State *lua) {
  const invocation *call = lua_touserdata(lua, 1);
  push_function(lua, call->function);
  for (bt_walk argument = {.of = call->arguments}; bt_walk_next(&argument);) bt_lua_push(lua, argument.value);
  if (call->earlier)
    set_earlier(lua, call->earlier);
  else if (call->is_rule)
    watch_for_earlier(lua);
  lua_call(lua, (int)json_array_size(call->arguments), 1);
  return 1;
}

/* A function's line is one of the configuration, which must not pass for a line of the plan. */
static bt_status call_function(bt_script *script, invocation call, bt_script_budget budget) {
  bt_status status = protect(script, invoke, &call, budget);
  if (!bt_failed(status) || !status.error->line) return status;
  const char *file = strrchr(script->source->name, '/');
  status = bt_within(status, "%s:%d", file ? file + 1 : script->source->name, status.error->line);
  status.error->line = 0;
  return status;
}

bt_status bt_script_call(bt_script *script, const json_t *function, const json_t *arguments,
                         bt_script_budget budget, json_t **out) {
  if (!arguments) return bt_out_of_memory();
  BT_TRY(call_function(script, (invocation){.function = function, .arguments = arguments}, budget));
  return bt_as_kind(bt_within(bt_lua_to_json(script->lua, NULL, out), "its result"), BT_TOOL);
}

bt_status bt_script_test(bt_script *script, const json_t *function, const json_t *call, const json_t *earlier,
                         bt_script_budget budget, bool *out) {
  json_auto_t *arguments = json_pack("[O]", call);
  if (!arguments) return bt_out_of_memory();
  script->missed_earlier = false;
  BT_TRY(call_function(script, (invocation){function, arguments, earlier, true}, budget));
  *out = lua_toboolean(script->lua, -1);
  return BT_OK;
}

typedef struct {
  const json_t *function;
  bt_function_source *out;
} source_request;

static int find_source(lua_State *lua) {
  const source_request *request = lua_touserdata(lua, 1);
  push_function(lua, request->function);
  bt_lua_function_source(lua, bt_buffer_string(&script_of(lua)->source->text), request->out);
  return 0;
}

bt_status bt_script_function_source(bt_script *script, const json_t *function, bt_function_source *out) {
  BT_TRY(protect(script, find_source, &(source_request){function, out},
                 (bt_script_budget){.steps = LOAD_STEPS}));
  BT_TRY(bt_buffer_check(&out->own));
  return bt_buffer_check(&out->with_helpers);
}

void bt_function_source_clear(bt_function_source *source) {
  bt_buffer_free(&source->parameter);
  bt_buffer_free(&source->own);
  bt_buffer_free(&source->with_helpers);
}
