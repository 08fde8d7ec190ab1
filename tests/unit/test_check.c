/* bt_plan_check: what it refuses, what it must not, its previews and the type of a result. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tests/support/plan_scope.h"
#include <cmocka.h>

typedef struct {
  const char *plan, *expected;
} example;

static json_t *check(const char *plan) {
  json_t *report;
  assert_true(bt_succeeded(bt_plan_check(bt_span_of(plan), plan_scope(), &report)));
  return report;
}

static const json_t *first(const json_t *report, const char *list) {
  return json_array_get(json_object_get(report, list), 0);
}

/* Runs every example, so that one run shows all that are wrong. */
static void expect_all(const example *examples, size_t count, bool (*holds)(const json_t *, const char *)) {
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    json_auto_t *report = check(examples[i].plan);
    if (holds(report, examples[i].expected)) continue;
    BT_AUTO_FREE char *text = json_dumps(report, 0);
    print_error("%s\n  wanted %s\n  got %s\n", examples[i].plan, examples[i].expected, text);
    wrong++;
  }
  assert_int_equal(wrong, 0);
}

static bool has_one_error(const json_t *report, const char *text) {
  return json_array_size(json_object_get(report, "errors")) == 1 &&
         strstr(bt_json_get_text(first(report, "errors"), "message"), text);
}

static bool has_no_error(const json_t *report, const char *unused) {
  (void)unused;
  return !first(report, "errors");
}

static void names_and_absent_features_say_what_to_write(void **state) {
  (void)state;
  static const example examples[] = {
      {"mial{}", "did you mean `mail`?"},
      {"local total = 1 return totl", "did you mean `total`?"},
      {"do local inner = 1 end return inner", "not in scope here"},
      {"return read{ path = 'a' }", "did you mean `disk.read`?"},
      {"return ticket", "did you mean `input.ticket`?"},
      {"return input.tickets", "did you mean `ticket`?"},
      {"return disk.raed{}", "did you mean `read`?"},
      {"return llm.summarise('x')", "it has agent, ask, ask_each, delegate, pick"},
      {"return null", "write nil"},
      {"return unpack{ 1 }", "table.unpack"},
      {"setmetatable({}, {})", "no metatables"},
      {"coroutine.wrap(print)", "no coroutines"},
      {"load('x')", "define functions"},
      {"require 'json'", "already there"},
      {"io.write('x')", "use print"},
      {"debug.traceback()", "use print"},
      {"return _G.x", "table of globals"},
      {"local _ENV = {}", "table of globals"},
      {"os.execute('ls')", "through tools"},
      {"xpcall(print, print)", "pcall(tool"},
      {"pcall(function() end)", "pcall takes a tool"},
      {"pcall(mailbox{})", "not a table"},
      {"pcall(table.insert, {}, 1)", "changes nothing"},
      {"return ('a,b'):split(',')", "gmatch"},
      {"local list = {} list:insert(1)", "table.insert(list, x)"},
      {"mail('a@example.com', 'hi')", "write mail{ to = ..., body = ... }"},
      {"mail{ 'a@example.com', 'hi' }", "named arguments"},
      {"disk:read{ path = 'a' }", "not a colon"},
      {"for m in mailbox{} do end", "ipairs(list)"},
      {"llm.delegate('x', { tools = { 'memo' } })", "without quotes"},
  };
  expect_all(examples, BT_COUNT(examples), has_one_error);
}

static void certain_type_errors_are_refused(void **state) {
  (void)state;
  static const example examples[] = {
      {"return mailbox{}[1].subjct", "did you mean `subject`?"},
      {"for _, m in ipairs(mailbox{}) do if m.urgent then end end", "it has id, from, subject, size, tags"},
      {"local function title(m) return m.title end title(mailbox{}[1])", "no field `title`"},
      {"local kept = {} for _, m in pairs(mailbox{}) do kept[#kept + 1] = m end return kept[1].sise",
       "`size`"},
      {"table.sort(mailbox{}, function(a, b) return a.size < b.sise end)", "`size`"},
      {"local ok, list = pcall(mailbox, {}) return list[1].sise", "`size`"},
      {"return llm.pick('Which?', '', people{}).mail", "`email`"},
      {"return llm.ask('?', '', { amount = 'number' }).amuont", "`amount`"},
      {"local T = { { kind = oneof('a', 'b') } } return llm.ask('?', '', T)[1].knid", "`kind`"},
      {"return llm.ask_each('?', mailbox{}, { spam = 'boolean' })[1].spma", "`spam`"},
      {"return llm.ask('?', '', 'strnig')", "unknown type"},
      {"return llm.ask('?', '').text", "this is a string"},
      {"return earlier.found.name", "it has id"},
      {"return mailbox{}.subject", "this is a list"},
      {"return mailbox.subject", "call the tool first"},
      {"return mailbox{}[1].subjct or 'none'", "`subject`"},
      {"memo{ text = 'a', colour = 'red' }", "no parameter `colour`"},
      {"mail{ to = 'a@example.com' }", "missing its argument `body`"},
      {"memo()", "missing its argument `text`"},
      {"pcall(memo, {})", "missing its argument `text`"},
      {"local say = memo say{ text = 1 }", "use tostring"},
      {"memo{ text = mailbox{} }", "json.encode"},
      {"tip{ amount = llm.ask('?', '') }", "use tonumber"},
      {"tag{ id = 'a', colour = 'green' }", "oneof"},
      {"mail{ to = 'nobody', body = '' }", "email"},
      {"mail{ to = 'a@example.com', body = '', cc = 'b@example.com' }", "not a string"},
      {"mail{ to = 'a@example.com', body = '', cc = { 'b@example.com', 3 } }", "cc[]"},
      {"disk.read{ path = 'a', lines = { first = 1 } }", "missing its field `last`"},
      {"return 'n: ' .. mailbox{}", "`..` joins"},
      {"return 'Total ' + 1", "join strings with `..`"},
      {"return #balance{}", "has no length"},
      {"return balance{} > '5'", "cannot compare"},
      {"return balance{}()", "cannot be called"},
      {"for i = 1, mailbox{} do end", "#list"},
      {"return table.concat(balance{})", "argument 1 of table.concat"},
      {"return llm.pick('Which?', { 1, 2 })", "write llm.pick(question, nil, list)"},
      {"return llm.ask({ 1, 2 }, 'Which?')", "write llm.ask(question, data, type)"},
      {"local nothing return nothing.x", "this is nil"},
  };
  expect_all(examples, BT_COUNT(examples), has_one_error);
}

static void valid_plans_are_never_refused(void **state) {
  (void)state;
  static const example examples[] = {
      {"for _, m in ipairs(mailbox{}) do m.score = 1 print(m.score) end", ""},
      {"local m = mailbox{}[1] local alias = m alias.score = 1 return m.score", ""},
      {"local function rate(m) m.score = 1 end local all = mailbox{} rate(all[1]) return all[1].score", ""},
      {"local m = mailbox{}[1] for _, k in ipairs{ 'a', 'b' } do m[k] = 1 end return m.a", ""},
      {"local m = mailbox{}[1] for i = 1, 2 do print(m.seen) m.seen = true end", ""},
      {"local all = mailbox{} table.sort(all, function(a) a.x = 1 end) return all[1].x", ""},
      {"local all = mailbox{} table.insert(all, 1, { extra = 1 }) return all[1].extra", ""},
      {"local m = mailbox{}[1] local box = table.pack(m) select(1, table.unpack(box)).x = 1 return m.x", ""},
      {"local m = mailbox{}[1] m.size = { 1 } return #m.size", ""},
      {"local m = mailbox{}[1] return m.title or m.name or m.subject", ""},
      {"local m = mailbox{}[1] return m.subject or m.title or 'none'", ""},
      {"local m = mailbox{}[1] assert(m.dropped == nil)", ""},
      {"local m = mailbox{}[1] if m.extra ~= nil then print(m.extra.x) end", ""},
      {"local args = { to = 'a@example.com' } args.body = 'hi' mail(args)", ""},
      {"local args = { text = 'a', note = 1 } args.note = nil memo(args)", ""},
      {"local args = { text = 'a' } memo(args) args.done = true args.text = 1", ""},
      {"local args = {} for k, v in pairs{ text = 'a' } do args[k] = v end memo(args)", ""},
      {"memo(llm.ask('?', '', { text = 'string' }))", ""},
      {"memo(json.decode('{}')) return input.ticket.a.b[1]:upper() + 1, disk.read{ path = 'a' }.x", ""},
      {"local function show(v) if type(v) == 'table' then return #v.items end return v + 1 end show(1)", ""},
      {"local function show(v) if type(v) ~= 'table' then return end for _ in pairs(v) do end end show(1)",
       ""},
      {"local function name(x, file) if file then return x.path end return x.id end name(mailbox{}[1])", ""},
      {"local function f(options) options = options or {} return options.limit end f()", ""},
      {"local function unused(list) local last for _, x in ipairs(list) do last = x end return last.id end",
       ""},
      {"local best for _, m in ipairs(mailbox{}) do if not best or m.size > best.size then best = m end end",
       ""},
      {"local cc if cc then memo{ text = cc:upper() } end", ""},
      {"function string.shout(s) return s:upper() end return ('a'):shout()", ""},
      {"function later() return total + 1 end total = 1 return later()", ""},
      {"local boss = ''\nif boss ~= '' then mail{ to = boss, body = '' } end", ""},
      {"local m = mailbox{}[1] rawset(m, 'score', 1) return m.score", ""},
      {"mailbox = mailbox{} return mailbox[1].id", ""},
      {"local x = 1 x = 'a' x = {} return #x", ""},
      {"local stack = { n = 0 } function stack:push() self.n = self.n + 1 end stack:push()", ""},
      {"for _, call in ipairs{ { memo, { text = '' } }, { tag, { id = '' } } } do call[1](call[2]) end", ""},
      {"local T = { a = 'string' } T.b = 'string' return llm.ask('?', '', T).b", ""},
      {"return llm.ask('?', '', oneof(table.unpack{ 'a', 'b' })):upper()", ""},
      {"return llm.ask('?', '', map('number')).anything + 1", ""},
      {"local function try(f, ...) return pcall(f, ...) end try(memo, { text = '' })", ""},
      {"tip{ amount = '1' + 1 } disk.read{ path = 'a', lines = { first = 4 / 2, last = 3 } } mailbox()", ""},
      {"return os.date('*t').year + ('5'):match('%d'), date.parse(date.now()).month", ""},
  };
  expect_all(examples, BT_COUNT(examples), has_no_error);
}

static void every_error_is_found_in_one_pass_with_its_place(void **state) {
  (void)state;
  json_auto_t *report = check("local all = mailbox{}\nprint('é', all[1].sise)\nmial{}\nmemo{ text = 1 }");
  const json_t *errors = json_object_get(report, "errors");
  assert_int_equal(json_array_size(errors), 3);
  for (size_t i = 0; i < 3; i++)
    assert_int_equal(json_integer_value(json_object_get(json_array_get(errors, i), "line")), i + 2);
  assert_string_equal(bt_json_get_text(first(report, "errors"), "kind"), "check");
  assert_string_equal(bt_json_get_text(first(report, "errors"), "excerpt"),
                      "print('é', all[1].sise)\n                  ^");
}

/* `expected` is the last call's preview, then perhaps a colon and part of its reason. */
static bool has_preview(const json_t *report, const char *expected) {
  const json_t *calls = json_object_get(report, "calls"),
               *last = json_array_get(calls, json_array_size(calls) - 1);
  size_t length = strcspn(expected, ":");
  return last && !first(report, "errors") &&
         bt_span_is((bt_span){expected, length}, bt_json_get_text(last, "preview")) &&
         strstr(bt_json_get_text(last, "why"), expected + length + (expected[length] == ':'));
}

static void calls_are_previewed(void **state) {
  (void)state;
  static const example examples[] = {
      {"mailbox{}", "runs"},
      {"local text = llm.ask('?', mailbox{})\nmail{ to = 'a@example.com', body = text }", "runs"},
      {"for _, m in ipairs(mailbox{}) do\ntag{ id = m.id } end", "runs"},
      {"local m = llm.pick('?', '', mailbox{})\ntag{ id = m.id, colour = llm.ask('?', m, oneof('red', "
       "'blue')) }",
       "runs"},
      {"local function tell(to, text) end for _, m in ipairs(mailbox{}) do\nmail{ to = 'a@example.com', body "
       "= m.subject } end",
       "runs"},
      {"local n = balance{} for _, p in ipairs(people{}) do\nmail{ to = p.email, body = tostring(n) } end",
       "runs"},
      {"local both = { secret = balance{}, plain = 'hi' }\npost{ value = both.plain }", "runs"},
      {"if balance{} == 1 then print(1) end\npost{ value = 1 }", "runs"},
      {"local page = fetch{ url = 'https://example.com' }\npost{ value = page }", "runs"},
      {"local found = resolve{ name = input.ticket }\ntag{ id = found.id }", "runs"},
      {"tag{ id = earlier.found.id }", "runs"},
      {"local a = { to = 'a@example.com', body = '' } for _, m in ipairs(mailbox{}) do a.body = m.subject "
       "end\nmail(a)",
       "runs"},
      {"local found = hash{ text = input.ticket }\ntag{ id = found.id }", "may ask:`id` is guarded"},
      {"mail{ to = llm.ask('?', '', 'email'), body = '' }", "will ask:from llm.ask on line 1"},
      {"mail{ to = input.ticket.from, body = '' }", "will ask:from input.ticket"},
      {"mail{ to = 'a@example.com', cc = { 'b@example.com', llm.ask('?', '') }, body = '' }",
       "will ask:`cc`"},
      {"local id = mailbox{}[1].id\ntag{ id = id .. '0' }", "will ask:from mailbox on line 1"},
      {"local n = balance{}\npost{ value = 'n=' .. n }", "will ask:audience is public"},
      {"if balance{} == 1 then\npost{} end", "will ask:outside the branch"},
      {"if balance{} == 1 then return end\npost{}", "may ask:whether it is called"},
      {"local n = balance{} for i = 1, 9 do\npost{} if i == n then break end end", "may ask"},
      {"local flag = 0 if balance{} == 1 then flag = 1 end\npost{ value = flag }", "may ask"},
      {"local box = {} local function set(t) t.x = 1 end if balance{} == 1 then set(box) end\npost{ value = "
       "#box }",
       "may ask"},
      {"local ok = pcall(llm.ask, '?', balance{})\npost{ value = ok }", "may ask"},
      {"local from = mailbox{}[1].from\nshare{ to = from, file = 'a' }", "may ask:each recipient"},
      {"share{ to = llm.ask('?', ''), file = 'a' }", "may ask:`file` hands over"},
      {"llm.delegate('', { tools = { memo } })", "may ask:sub-plan"},
      {"llm.delegate('', { tools = { disk } })", "runs"},
      {"erase{}", "will ask:irreversible"},
      {"tip{ amount = 1 }", "may ask:allow rule"},
      {"banned{}", "denied"},
  };
  expect_all(examples, BT_COUNT(examples), has_preview);
}

static void only_an_ask_that_a_flow_causes_is_avoidable(void **state) {
  (void)state;
  json_auto_t *flow = check("tag{ id = input.ticket }"), *effect = check("erase{}");
  assert_true(bt_json_get_flag(first(flow, "calls"), "avoidable"));
  assert_false(bt_json_get_flag(first(effect, "calls"), "avoidable"));
}

static bool has_result(const json_t *report, const char *expected) {
  json_auto_t *wanted = quoted_json(expected);
  return json_equal(json_object_get(report, "returns"), wanted);
}

static void the_result_has_a_type(void **state) {
  (void)state;
  static const example examples[] = {
      {"return #mailbox{}", "'integer'"},
      {"if balance{} > 1 then return 'a' end", "'string?'"},
      {"if balance{} > 1 then return 1 else return 1.5 end", "'number'"},
      {"return people{}", "[{'name':'string','email':'string'}]"},
      {"local p = people{}[1] p.rank = 1 return { p }",
       "[{'name':'string','email':'string','rank':'integer?'}]"},
      {"local n = {} for _, m in ipairs(mailbox{}) do n[m.from] = 1 end return n", "{'$map':'integer'}"},
      {"return { ok = true, text = llm.ask('?', '') }", "{'ok':'boolean','text':'string'}"},
      {"return json.decode('{}')", "'any'"},
      {"return input.ticket", "'any'"},
      {"return { ['$schema'] = 1 }", "'any'"},
  };
  expect_all(examples, BT_COUNT(examples), has_result);
}

/* Each function hands its argument to the one above it, so the analysis needs a walk for each. */
static void an_intricate_plan_is_checked_for_names_alone(void **state) {
  (void)state;
  BT_AUTO_BUFFER bt_buffer plan = {0};
  bt_buffer_text(&plan, "function f0(x) post{ value = x } end\n");
  for (int i = 1; i < 1900; i++) bt_buffer_format(&plan, "function f%d(x) f%d(x) end\n", i, i - 1);
  bt_buffer_text(&plan, "f1899(balance{}) mial{}");
  json_auto_t *report = check(bt_buffer_string(&plan));
  assert_true(has_one_error(report, "did you mean `mail`?"));
  assert_string_equal(bt_json_get_text(first(report, "calls"), "preview"), "may ask");
  assert_non_null(strstr(bt_json_get_text(first(report, "calls"), "why"), "too intricate"));
}

static void a_schema_cannot_grow_without_bound(void **state) {
  (void)state;
  BT_AUTO_BUFFER bt_buffer plan = {0};
  bt_buffer_text(&plan, "llm.ask('?', '', schema{ ['$ref'] = '#/s0',");
  for (int i = 0; i < 10; i++)
    bt_buffer_format(&plan,
                     "s%d = { properties = { a = { ['$ref'] = '#/s%d' }, b = { ['$ref'] = '#/s%d' } } },", i,
                     i + 1, i + 1);
  bt_buffer_format(&plan, "s10 = { description = '%*s' } })", 100000, "");
  json_auto_t *report = check(bt_buffer_string(&plan));
  assert_true(has_one_error(report, "with every $ref expanded"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_and_absent_features_say_what_to_write),
      cmocka_unit_test(certain_type_errors_are_refused),
      cmocka_unit_test(valid_plans_are_never_refused),
      cmocka_unit_test(every_error_is_found_in_one_pass_with_its_place),
      cmocka_unit_test(calls_are_previewed),
      cmocka_unit_test(only_an_ask_that_a_flow_causes_is_avoidable),
      cmocka_unit_test(the_result_has_a_type),
      cmocka_unit_test(a_schema_cannot_grow_without_bound),
      cmocka_unit_test(an_intricate_plan_is_checked_for_names_alone),
  };
  return cmocka_run_group_tests_name("check", tests, NULL, NULL);
}
