/* What a run shares with its engine: it writes to none of the configuration's JSON, and frees none of its
 * tools. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/frontend.h"
#include "runtime/guard/tools.h"
#include "runtime/pass/view.h"
#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>

#define ARENA_BYTES ((size_t)16 << 20)

static const char configuration[] =
    "user 'emma@example.com'\n"
    "serve { listen = '127.0.0.1:0' }\n"
    "group 'leads' { 'ana@example.com', 'bo@example.com' }\n"
    "tool 'send' { effect = 'write', audience = { 'to' }, free = { 'text' }, run = function() end,\n"
    "  params = schema { type = 'object', properties = { to = { type = 'string' }, text = { type = 'string' "
    "},\n"
    "    tone = { type = 'string', enum = { 'plain' }, maxLength = 9, default = 'plain' } } } }\n"
    "tool 'pay' { effect = 'irreversible', params = { sum = 'number' }, run = function() end }\n"
    "tool 'post' { effect = 'write', audience = { 'to' }, free = { 'text' }, readers = { 'leads' } }\n"
    "allow { tool = 'send', free = { 'tone' }, when = function(call) return call.args.to ~= nil end }\n"
    "ask { tool = 'pay', approvers = 2, among = { 'leads' } }\n"
    "deny { tool = 'misspelt' }\n"
    "acknowledge { finding = 'unknown-tool', tool = 'misspelt', why = 'it brings a warning' }\n"
    "grants { { tool = 'post', times = 2, args = { to = 'ana@example.com' } } }\n";

/* The JSON that is made while an engine is set up lies in an arena, which is then made read-only. So a change
 * to a count of references is a fault at once, where between threads it would be a rare race. */
static struct {
  char *bytes;
  size_t used;
  bool in_use;
} arena;

static void *allocate(size_t size) {
  if (!arena.in_use) return malloc(size);
  void *block = arena.bytes + arena.used;
  arena.used += (size + 15) / 16 * 16;
  return arena.used <= ARENA_BYTES ? block : NULL;
}

static void release(void *block) {
  if ((uintptr_t)block - (uintptr_t)arena.bytes >= ARENA_BYTES) free(block);
}

typedef struct {
  char folder[32];
  bt_engine *engine;
} world;

static void answer(void *context, const char *request, bt_reply *reply) {
  (void)context;
  bt_reply_value(reply, strstr(request, "\"function\"") ? "[\"ana@example.com\"]" : "\"a note\"");
}

static int set_up(void **state) {
  static const char hosted[] = "{\"effect\": \"read\", \"readers\": {\"$function\": \"readers\"}}";
  world *made = *state = calloc(1, sizeof *made);
  strcpy(made->folder, "/tmp/bactrian-test-XXXXXX");
  if (!mkdtemp(made->folder)) return 1;
  json_auto_t *options = json_pack("{s:s,s:s}", "state", made->folder, "config_text", configuration);
  BT_AUTO_FREE char *text = NULL;
  arena.in_use = true;
  bool is_ready = bt_succeeded(bt_json_text(options, 0, &text)) && !bt_engine_new(text, &made->engine) &&
                  !bt_engine_add_tool(made->engine, "note", hosted, answer, NULL) &&
                  bt_succeeded(bt_engine_seal(made->engine));
  arena.in_use = false;
  return !is_ready;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

static int tear_down(void **state) {
  BT_AUTO_FREE world *used = *state;
  mprotect(arena.bytes, ARENA_BYTES, PROT_READ | PROT_WRITE);
  bt_engine_free(used->engine);
  return nftw(used->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bt_engine *read_only_engine(void **state) {
  assert_int_equal(mprotect(arena.bytes, ARENA_BYTES, PROT_READ), 0);
  return ((world *)*state)->engine;
}

static void expect_run(bt_engine *engine, const char *job, const char *words) {
  bt_run *run;
  BT_AUTO_FREE char *report = NULL;
  assert_null(bt_run_new(engine, job, &run));
  assert_null(bt_run_wait(run, &report));
  bt_run_free(run);
  assert_non_null(strstr(report, words));
}

static void expect_answer(bt_engine *engine, const char *operation, const char *arguments,
                          const char *words) {
  json_auto_t *given = NULL, *answer = NULL;
  BT_AUTO_FREE char *text = NULL;
  assert_true(bt_succeeded(bt_json_parse(bt_span_of(arguments), &given)));
  assert_true(bt_succeeded(bt_engine_operate(engine, operation, given, &answer)));
  assert_true(bt_succeeded(bt_json_text(answer, 0, &text)));
  assert_non_null(strstr(text, words));
}

static void a_run_only_reads_the_configuration(void **state) {
  bt_engine *engine = read_only_engine(state);
  expect_run(engine, "{\"plan\": \"send{ to = 'ana@example.com', text = note{} }\"}", "\"plain\"");
  expect_run(engine, "{\"plan\": \"pay{ sum = 3 }\"}", "bo@example.com");
  expect_run(engine,
             "{\"plan\": \"post{ to = 'ana@example.com' }\", \"client_tools\": [{\"name\": \"post\", "
             "\"parameters\": "
             "{\"type\": \"object\", \"properties\": {\"to\": {}, \"text\": {}}}}]}",
             "\"pending\"");
}

static void the_guard_only_reads_the_configuration(void **state) {
  bt_engine *engine = read_only_engine(state);
  expect_answer(engine, "guard_judge",
                "{\"session\": \"s\", \"calls\": [{\"id\": \"1\", \"tool\": \"post\", \"args\": {\"to\": "
                "\"ana@example.com\"}}]}",
                "\"allow\"");
}

static void a_query_only_reads_the_configuration(void **state) {
  bt_engine *engine = read_only_engine(state);
  expect_answer(engine, "lint", "{}", "it brings a warning");
  expect_answer(engine, "tools", "{}", "\"send\"");
  expect_answer(engine, "settings", "{}", "127.0.0.1");
  expect_answer(engine, "check", "{\"plan\": \"send{ to = 'x' }\"}", "\"runs\"");
}

static void a_view_leaves_a_borrowed_tool_of_a_kind_that_it_also_makes(void **state) {
  bt_engine *engine = ((world *)*state)->engine;
  json_auto_t *definition = json_pack("{s:s,s:{s:s}}", "name", "made", "parameters", "type", "object");
  json_auto_t *spec = json_object();
  BT_AUTO(bt_tool_free_at) bt_tool *made = NULL;
  bt_tool *borrowed;
  assert_true(bt_succeeded(bt_guarded_tool_new(&engine->config, definition, BT_TOOL_FOR_CALLS, &made)));
  assert_true(
      bt_succeeded(bt_registry_add(&engine->config.registry, "borrowed", spec, made->kind, NULL, &borrowed)));
  json_auto_t *kept = bt_json_share(borrowed->spec);
  size_t references = kept->refcount;

  bt_view view = {0};
  bt_labels *labels;
  bt_heap heap = {.limit = 1 << 20};
  assert_true(bt_succeeded(bt_labels_new(&heap, &labels)));
  assert_true(bt_succeeded(bt_view_open(engine, &(bt_job){0}, NULL, labels, &view)));
  assert_ptr_equal(view.tools[view.scope.tool_count - 1], borrowed);
  bt_view_clear(&view);
  bt_labels_free(labels);
  assert_int_equal(kept->refcount, references); /* a tool that is freed lets go of its keys */
}

int main(void) {
  arena.bytes = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (arena.bytes == MAP_FAILED) return 1;
  json_set_alloc_funcs(allocate, release);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(a_run_only_reads_the_configuration, set_up, tear_down),
      cmocka_unit_test_setup_teardown(the_guard_only_reads_the_configuration, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_query_only_reads_the_configuration, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_view_leaves_a_borrowed_tool_of_a_kind_that_it_also_makes, set_up,
                                      tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
