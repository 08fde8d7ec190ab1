/* The parser: against real Lua, on files as people have them, and at its limits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "interpreter/syntax/ast.h"
#include "tests/support/plan_scope.h"
#include <cmocka.h>
#include <lauxlib.h>
#include <pthread.h>

#define AUTO_AST BT_AUTO(bt_ast_free_at)

static bt_ast *parse(const char *text) {
  bt_ast *ast;
  bt_status status = bt_ast_parse(bt_span_of(text), &ast, NULL);
  if (bt_failed(status)) fail_msg("%.200s: %s", text, status.error->message);
  return ast;
}

static void expect_refusal(const char *text, int line, const char *part) {
  bt_ast *ast;
  bt_status status = bt_ast_parse(bt_span_of(text), &ast, NULL);
  if (!bt_failed(status) || status.error->kind != BT_SYNTAX || status.error->line != line ||
      !strstr(status.error->message, part))
    fail_msg("%.200s: wanted \"%s\" on line %d, got \"%s\" on line %d", text, part, line,
             status.error ? status.error->message : "", status.error ? status.error->line : 0);
  bt_status_free(status);
}

static const bt_ast_statement *statement_of(const bt_ast *ast, uint32_t index) {
  assert_true(index < ast->functions[0]->body.count);
  return ast->functions[0]->body.items[index];
}

static unsigned draw(unsigned *seed, size_t below) { return (unsigned)rand_r(seed) / 16 % (unsigned)below; }

static void expect_same_literal(lua_State *lua, const bt_ast_expression *ours, const char *text) {
  size_t length = 0;
  const char *bytes = lua_type(lua, -1) == LUA_TSTRING ? lua_tolstring(lua, -1, &length) : NULL;
  bool same;
  if (ours->kind == BT_AST_STRING)
    same = bytes && length == ours->string.length && !memcmp(bytes, ours->string.bytes, length);
  else if (ours->kind == BT_AST_INTEGER)
    same = lua_isinteger(lua, -1) && lua_tointeger(lua, -1) == ours->integer;
  else
    same = !lua_isinteger(lua, -1) && lua_tonumber(lua, -1) == ours->number;
  if (!same) fail_msg("%s differs from Lua's", text);
}

/* Joins random pieces. Both must refuse the text, or both accept it and give a literal the same value. */
static void compare_with_lua(const char *before, const char *const *pieces, size_t count, const char *after,
                             unsigned most) {
  lua_State *lua = luaL_newstate();
  unsigned seed = 1, accepted = 0;
  for (int round = 0; round < 20000; round++) {
    BT_AUTO_BUFFER bt_buffer text = {0};
    bt_buffer_text(&text, before);
    for (unsigned left = 1 + draw(&seed, most); left > 0; left--)
      bt_buffer_text(&text, pieces[draw(&seed, count)]);
    bt_buffer_text(&text, after);
    AUTO_AST bt_ast *ast = NULL;
    bool ours = bt_succeeded(bt_ast_parse(bt_buffer_span(&text), &ast, NULL));
    if (ours != (luaL_loadstring(lua, text.bytes) == LUA_OK))
      fail_msg("only %s accepts %s", ours ? "ours" : "Lua", text.bytes);
    accepted += ours;
    const bt_ast_expression *value = ours && *before == 'r' ? statement_of(ast, 0)->results.items[0] : NULL;
    bool is_literal = value && (value->kind == BT_AST_INTEGER || value->kind == BT_AST_FLOAT ||
                                value->kind == BT_AST_STRING);
    if (is_literal && lua_pcall(lua, 0, 1, 0) == LUA_OK) expect_same_literal(lua, value, text.bytes);
    lua_settop(lua, 0);
  }
  lua_close(lua);
  assert_in_range(accepted, 200, 19800);
}

static void numbers_read_as_in_lua(void **state) {
  (void)state;
  static const char *const pieces[] = {"0",
                                       "1",
                                       "x",
                                       "X",
                                       "e",
                                       "p",
                                       ".",
                                       "+",
                                       "-",
                                       "f",
                                       "922337203685477580",
                                       "7",
                                       "8",
                                       "e999",
                                       "ffffffffffffffff"};
  compare_with_lua("return 0", pieces, BT_COUNT(pieces), "", 5);
}

static void strings_read_as_in_lua(void **state) {
  (void)state;
  static const char *const quoted[] = {
      "\\", "\\x", "\\u{", "}",   "\\z",           "\n",       "\r",         " ", "a", "n",
      "2",  "55",  "7F",   "FFF", "\\u{7FFFFFFF}", "\\u{800}", "\\u{10000}", "é", "'", "\\\""};
  static const char *const bracketed[] = {"]", "]=", "=", "[", "\n", "\r", "a", "\\n", "]=]", "--"};
  compare_with_lua("return \"", quoted, BT_COUNT(quoted), "\"", 6);
  compare_with_lua("return [=[", bracketed, BT_COUNT(bracketed), "]=]", 6);
}

static void statements_parse_as_in_lua(void **state) {
  (void)state;
  static const char *const pieces[] = {"a ",
                                       "a ",
                                       "= ",
                                       "= a ",
                                       "1 ",
                                       "'s' ",
                                       "( ",
                                       ") ",
                                       "() ",
                                       "(a) ",
                                       "{ ",
                                       "} ",
                                       "{} ",
                                       "[a] ",
                                       ".a ",
                                       ":a ",
                                       ", ",
                                       "; ",
                                       "... ",
                                       "- ",
                                       ".. ",
                                       "not ",
                                       "and ",
                                       "< ",
                                       "<const> ",
                                       "local ",
                                       "local a ",
                                       "function ",
                                       "function() ",
                                       "end ",
                                       "end ",
                                       "do ",
                                       "if a then ",
                                       "else ",
                                       "elseif a then ",
                                       "while a do ",
                                       "repeat ",
                                       "until a ",
                                       "for a in a do ",
                                       "for a = 1 ",
                                       "return ",
                                       "break ",
                                       "::b:: ",
                                       "--[[x]] ",
                                       "a = 1 ",
                                       "a() "};
  compare_with_lua(" ", pieces, BT_COUNT(pieces), "", 6);
  compare_with_lua("while a do ", pieces, BT_COUNT(pieces), "end", 5);
}

static void names_are_resolved(void **state) {
  (void)state;
  AUTO_AST bt_ast *ast = parse("local a, b = a, later  later = function() return function() a = 1 end end");
  const bt_ast_statement *declaration = statement_of(ast, 0);
  const bt_ast_variable *a = declaration->local.variables.items[0],
                        *b = declaration->local.variables.items[1];
  assert_int_equal(declaration->local.values.items[0]->kind, BT_AST_GLOBAL);
  assert_int_equal(declaration->local.values.items[1]->kind, BT_AST_VARIABLE);
  assert_null(declaration->local.values.items[1]->variable->owner);
  assert_true(a->captured && a->assigned && !b->captured && !b->assigned);
  assert_ptr_equal(ast->functions[1]->upvalues.items[0], a);
  assert_ptr_equal(ast->functions[2]->upvalues.items[0], a);
}

static void goto_only_ends_a_turn(void **state) {
  (void)state;
  AUTO_AST bt_ast *ast =
      parse("while a do while b do goto outer ::continue:: end local c ::continue:: ::outer:: ; end");
  const bt_ast_statement *outer = statement_of(ast, 0), *inner = outer->loop.body.items[0];
  assert_ptr_equal(inner->loop.body.items[0]->target, outer);
  assert_true(outer->loop.continued && !inner->loop.continued);
  expect_refusal("::top::\ngoto top", 2, "last thing in the body");
  expect_refusal("while a do\ngoto done end\n::done::", 2, "last thing in the body");
  expect_refusal("while a do\ngoto on\n::on:: a() end", 2, "last thing in the body");
  expect_refusal("while a do do ::on::\ngoto on end ::on:: end", 2, "last thing in the body");
  expect_refusal("while a do a(function()\ngoto on end) ::on:: end", 2, "last thing in the body");
  expect_refusal("repeat\ngoto on local b ::on:: until b", 2, "skips a `local`");
}

static void other_habits_get_advice(void **state) {
  (void)state;
  static const char *const examples[][2] = {
      {"if a != b then end", "write `~=`"},
      {"a += 1", "x = x + 1"},
      {"a ..= 'x'", "x = x .. y"},
      {"while a do continue end", "goto continue"},
      {"a = b && c", "write `and`"},
      {"a = b || c", "write `or`"},
      {"a = !b", "write `not`"},
      {"a = b === c", "write `==`"},
      {"a = [1, 2]", "braces"},
      {"a = { b: 1 }", "name = value"},
      {"a = { b: c }", "name = value"},
      {"a = { 'b': 1 }", "name = value"},
      {"a(b = 1)", "tool{ name = value }"},
      {"if a = 1 then end", "compare with `==`"},
      {"a = { end = 1 }", "reserved"},
      {"a = b.end", "reserved"},
      {"let a = 1", "`local`"},
      {"if a then elif b then end", "`elseif`"},
      {"// note", "`--`"},
      {"a = b ? 1 : 2", "and a or b"},
      {"a = 'x':upper()", "parentheses"},
      {"a = `x`", "quotes"},
      {"a = “x”", "straight quotes"},
      {"a = '\\d'", "`%d`"},
      {"a = 1..2", "put a space"},
      {"if a in b then end", "text:find"},
      {"local a <close> = b", "<const>"},
      {"local a <const> = 1 a = 2", "cannot be assigned"},
      {"if a then else if b then end\n", "`elseif`"},
  };
  for (size_t i = 0; i < BT_COUNT(examples); i++) expect_refusal(examples[i][0], 1, examples[i][1]);
  expect_refusal("if a then\n\na()\n\n", 3, "the `if` on line 1");
}

static void a_plan_is_the_same_however_it_is_wrapped(void **state) {
  (void)state;
  static const char *const texts[] = {
      "\n\nreturn [[\na\nb]]\n",
      "\xEF\xBB\xBF\r\n\r\nreturn [[\r\na\r\nb]]",
      "#!/usr/bin/env bactrian\n\nreturn [[a\nb]]",
      "\xEF\xBB\xBF```lua\r\n\r\nreturn [[a\r\nb]]\r\n```",
      "Here's the plan:\n  ```Lua\nreturn [[a\nb]]\n  ```\nIt's done; it prints\n```\na\n```\n",
      "# Plan\n```\nreturn [[a\nb]]\n```\n",
  };
  for (size_t i = 0; i < BT_COUNT(texts); i++) {
    AUTO_AST bt_ast *ast = parse(texts[i]);
    assert_int_equal(statement_of(ast, 0)->at.line, 3);
    assert_string_equal(statement_of(ast, 0)->results.items[0]->string.bytes, "a\nb");
  }
  expect_refusal("Try this.\n```lua\na = = 1\n```", 3, "expected a value");
  expect_refusal("```lua\na = 1\n", 3, "never closed");
  expect_refusal("```lua\na = 1\n```\nor\n```lua\na = 2\n```", 5, "more than one");
}

static void a_fence_inside_a_string_is_only_text(void **state) {
  (void)state;
  AUTO_AST bt_ast *bare = parse("return [[\n```lua\nerase{}\n```\n]]");
  AUTO_AST bt_ast *fenced = parse("```lua\nreturn [[\n```lua\nerase{}\n```\n]]\n```");
  assert_int_equal(statement_of(bare, 0)->kind, BT_AST_RETURN);
  assert_int_equal(statement_of(fenced, 0)->kind, BT_AST_RETURN);
  expect_refusal("a = = [[\n```lua\nerase{}\n```\n]]", 1, "expected a value");
}

/* start, `count` openings, middle, as many closings. An opening may use its number. */
static char *repeated(const char *const shape[4], int count) {
  bt_buffer text = {0};
  bt_buffer_text(&text, shape[0]);
  for (int i = 0; i < count; i++) bt_buffer_format(&text, shape[1], i);
  bt_buffer_text(&text, shape[2]);
  for (int i = 0; i < count; i++) bt_buffer_text(&text, shape[3]);
  return text.bytes;
}

static void *check_plan(void *text) {
  json_t *report = NULL;
  return bt_succeeded(bt_plan_check(bt_span_of(text), plan_scope(), &report)) ? report : NULL;
}

static bool passes_on_a_small_stack(char *text) {
#ifdef __SANITIZE_ADDRESS__
  const size_t stack = 2 << 20; /* its frames are several times larger */
#else
  const size_t stack = 256 << 10;
#endif
  pthread_attr_t attributes;
  pthread_t thread;
  json_auto_t *report = NULL;
  assert_int_equal(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, stack) ||
                       pthread_create(&thread, &attributes, check_plan, text) ||
                       pthread_join(thread, (void **)&report),
                   0);
  pthread_attr_destroy(&attributes);
  free(text);
  assert_non_null(report);
  return json_array_size(json_object_get(report, "errors")) == 0;
}

static void depth_is_counted_for_every_shape(void **state) {
  (void)state;
  static const struct {
    const char *shape[4];
    int deep;
  } shapes[] = {
      {{"return ", "(", "1", ")"}, 195},
      {{"return ", "{", "1", "}"}, 195},
      {{"return ", "- ", "1", ""}, 195},
      {{"return ", "", "1", "+1"}, 195},
      {{"return ", "", "1", " ..1"}, 195},
      {{"return ", "", "1", " or 1"}, 195},
      {{"return ", "", "input.ticket", ".a"}, 195},
      {{"return ", "", "('')", ":upper()"}, 195},
      {{"return ", "tostring(", "1", ")"}, 195},
      {{"", "do ", "", " end"}, 195},
      {{"", "if 1 then ", "", " end"}, 195},
      {{"", "while 1 do ", "", " end"}, 195},
      {{"", "local function f() ", "", " end"}, 95},
      {{"return ", "function() return ", "1", " end"}, 60},
      {{"return ", "(", "1", "+1+1+1+1+1+1+1+1+1+1)"}, 19},
  };
  for (size_t i = 0; i < BT_COUNT(shapes); i++) {
    if (!passes_on_a_small_stack(repeated(shapes[i].shape, shapes[i].deep)))
      fail_msg("shape %zu is refused", i);
    assert_false(passes_on_a_small_stack(repeated(shapes[i].shape, 20000)));
    BT_AUTO_FREE char *text = repeated(shapes[i].shape, BT_AST_MAX_DEPTH + 1);
    expect_refusal(text, 1, "more than 200 deep");
  }
}

static void each_size_has_a_limit(void **state) {
  (void)state;
  static const struct {
    const char *shape[4], *message;
    int most;
  } limits[] = {
      {{"", " ", "", ""}, "bytes", BT_PLAN_MAX_BYTES},
      {{"return {", "1,", "}", ""}, "statements and expressions", BT_AST_MAX_NODES - 2},
      {{"", "local a ", "", ""}, "local variables", BT_AST_MAX_LOCALS},
      {{"", "a%d = 1 ", "", ""}, "global names", BT_AST_MAX_GLOBALS},
      {{"return ", "1,", "1", ""}, "values", BT_AST_MAX_VALUES - 1},
  };
  for (size_t i = 0; i < BT_COUNT(limits); i++) {
    BT_AUTO_FREE char *at_limit = repeated(limits[i].shape, limits[i].most),
                      *past = repeated(limits[i].shape, limits[i].most + 1);
    bt_ast_free(parse(at_limit));
    expect_refusal(past, 1, limits[i].message);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_read_as_in_lua),
      cmocka_unit_test(strings_read_as_in_lua),
      cmocka_unit_test(statements_parse_as_in_lua),
      cmocka_unit_test(names_are_resolved),
      cmocka_unit_test(goto_only_ends_a_turn),
      cmocka_unit_test(other_habits_get_advice),
      cmocka_unit_test(a_plan_is_the_same_however_it_is_wrapped),
      cmocka_unit_test(a_fence_inside_a_string_is_only_text),
      cmocka_unit_test(depth_is_counted_for_every_shape),
      cmocka_unit_test(each_size_has_a_limit),
  };
  return cmocka_run_group_tests_name("syntax", tests, NULL, NULL);
}
