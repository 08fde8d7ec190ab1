#include "runtime/config/lua_support.h"
#include <lauxlib.h>
#include <math.h>

void bt_lua_push(lua_State *lua, const json_t *value) {
  luaL_checkstack(lua, 3, NULL);
  switch (value ? json_typeof(value) : JSON_NULL) {
  case JSON_NULL: lua_pushnil(lua); break;
  case JSON_TRUE:
  case JSON_FALSE: lua_pushboolean(lua, json_is_true(value)); break;
  case JSON_INTEGER: lua_pushinteger(lua, json_integer_value(value)); break;
  case JSON_REAL: lua_pushnumber(lua, json_real_value(value)); break;
  case JSON_STRING: lua_pushlstring(lua, json_string_value(value), json_string_length(value)); break;
  case JSON_ARRAY:
  case JSON_OBJECT:
    lua_createtable(lua, (int)json_array_size(value), (int)json_object_size(value));
    for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
      if (part.key.bytes)
        lua_pushlstring(lua, part.key.bytes, part.key.length);
      else
        lua_pushinteger(lua, (lua_Integer)part.index + 1);
      bt_lua_push(lua, part.value);
      lua_rawset(lua, -3);
    }
  }
}

typedef struct {
  lua_State *lua;
  bt_buffer path; /* empty where functions are not allowed */
  int depth;
} converter;

typedef struct {
  bt_span key;
  json_t *value;
} field;

static bt_status convert(converter *from, json_t **out);

static int compare_fields(const void *left, const void *right) {
  return bt_span_compare(((const field *)left)->key, ((const field *)right)->key);
}

/* Converts the value on top of the stack, which lies at `key`, and pops it. */
static bt_status convert_part(converter *from, const char *key, size_t index, json_t **out) {
  size_t length = from->path.length;
  if (length) bt_buffer_format(&from->path, "/%zu:%s", key ? strlen(key) : index, key ? key : "");
  bt_status status = convert(from, out);
  bt_buffer_truncate(&from->path, length);
  lua_pop(from->lua, 1);
  return key ? bt_at_key(status, key) : status;
}

static bt_status convert_list(converter *from, size_t count, json_t **out) {
  json_auto_t *list = json_array();
  for (size_t i = 1; i <= count; i++) {
    json_t *element;
    if (lua_rawgeti(from->lua, -1, (lua_Integer)i) == LUA_TNIL)
      return bt_fail(BT_CONFIG, "a list has a hole at position %zu", i);
    BT_TRY(convert_part(from, NULL, i, &element));
    BT_TRY(bt_json_append(list, element));
  }
  return bt_json_made(bt_steal(&list), out);
}

static bt_status convert_fields(converter *from, size_t count, json_t **out) {
  BT_AUTO_FREE field *fields = calloc(count, sizeof *fields);
  json_auto_t *object = json_object();
  if (!fields) return bt_out_of_memory();
  bt_status status = BT_OK;
  lua_pushnil(from->lua);
  for (field *next = fields; !bt_failed(status) && lua_next(from->lua, -2); next++) {
    next->key.bytes = lua_tolstring(from->lua, -2, &next->key.length);
    status = convert_part(from, next->key.bytes, 0, &next->value);
    if (!bt_failed(status) && !bt_json_key_fits(next->key)) status = bt_fail(BT_CONFIG, BT_JSON_KEY_REFUSAL);
  }
  qsort(fields, count, sizeof *fields, compare_fields);
  for (size_t i = 0; i < count; i++) {
    json_auto_t *key = bt_json_string(fields[i].key);
    if (json_object_setn_new_nocheck(object, json_string_value(key), json_string_length(key),
                                     fields[i].value) &&
        !bt_failed(status))
      status = bt_out_of_memory();
  }
  BT_TRY(status);
  return bt_json_made(bt_steal(&object), out);
}

static bt_status convert_table(converter *from, json_t **out) {
  if (from->depth >= BT_JSON_MAX_DEPTH || !lua_checkstack(from->lua, 4))
    return bt_fail(BT_CONFIG, "a table is cyclic, or nested more than %d deep", BT_JSON_MAX_DEPTH);
  size_t names = 0, positions = 0;
  for (lua_pushnil(from->lua); lua_next(from->lua, -2); lua_pop(from->lua, 1)) {
    if (lua_type(from->lua, -2) == LUA_TSTRING)
      names++;
    else
      positions++;
  }
  if (names && positions) return bt_fail(BT_CONFIG, "a table has both named keys and list elements");
  from->depth++;
  bt_status status = names ? convert_fields(from, names, out) : convert_list(from, positions, out);
  from->depth--;
  return status;
}

static int keep_function(lua_State *lua) {
  lua_setfield(lua, LUA_REGISTRYINDEX, lua_touserdata(lua, 1));
  return 0;
}

static bt_status convert_function(converter *from, json_t **out) {
  if (from->path.length == 0) return bt_fail(BT_CONFIG, "a function is not data");
  BT_TRY(bt_buffer_check(&from->path));
  lua_pushcfunction(from->lua, keep_function);
  lua_pushlightuserdata(from->lua, from->path.bytes);
  lua_pushvalue(from->lua, -3);
  if (lua_pcall(from->lua, 2, 0, 0) != LUA_OK) return bt_out_of_memory();
  return bt_json_made(json_pack("{s:o}", "$function", bt_json_string(bt_buffer_span(&from->path))), out);
}

/* Raises no Lua error. After a failure the stack may hold more than it did. */
static bt_status convert(converter *from, json_t **out) {
  lua_State *lua = from->lua;
  bt_span text;
  *out = NULL;
  switch (lua_type(lua, -1)) {
  case LUA_TNIL: return bt_json_made(json_null(), out);
  case LUA_TBOOLEAN: return bt_json_made(json_boolean(lua_toboolean(lua, -1)), out);
  case LUA_TNUMBER:
    if (lua_isinteger(lua, -1)) return bt_json_made(json_integer(lua_tointeger(lua, -1)), out);
    if (!isfinite(lua_tonumber(lua, -1))) return bt_fail(BT_CONFIG, "a number is infinite or not a number");
    return bt_json_made(json_real(lua_tonumber(lua, -1)), out);
  case LUA_TSTRING:
    text.bytes = lua_tolstring(lua, -1, &text.length);
    return bt_json_made(bt_json_string(text), out);
  case LUA_TTABLE: return convert_table(from, out);
  case LUA_TFUNCTION: return convert_function(from, out);
  default: return bt_fail(BT_CONFIG, "a %s is not data", luaL_typename(lua, -1));
  }
}

bt_status bt_lua_to_json(lua_State *lua, const char *prefix, json_t **out) {
  int top = lua_gettop(lua);
  converter from = {.lua = lua};
  if (prefix) bt_buffer_text(&from.path, prefix);
  bt_status status = lua_checkstack(lua, 4) ? convert(&from, out) : bt_out_of_memory();
  bt_buffer_free(&from.path);
  lua_settop(lua, top);
  return status;
}
