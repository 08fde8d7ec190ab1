/* The public interface, as a host uses it: many threads, callbacks, cancellation and misuse. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "bactrian.h"
#include "base/json.h"
#include <cmocka.h>
#include <ftw.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 8, RUNS_EACH = 10 };

typedef struct {
  char folder[32];
  bt_engine *engine;
  atomic_int calls, right;
} world;

static void echo(void *context, const char *request, bt_reply *reply) {
  ((world *)context)->calls++;
  bt_reply_value(reply, request);
}

static void say_nothing(void *context, const char *request, bt_reply *reply) {
  (void)context, (void)request, (void)reply;
}

static void read_aloud(void *context, const char *request, bt_reply *reply) {
  (void)context, (void)request;
  bt_reply_value(reply, "{\"text\": \"{\\\"answer\\\": 3}\", \"input_tokens\": 2}");
}

static int set_up(void **state) {
  world *made = *state = calloc(1, sizeof *made);
  strcpy(made->folder, "/tmp/bactrian-test-XXXXXX");
  BT_AUTO_FREE char *options = NULL;
  if (!mkdtemp(made->folder) ||
      !bt_succeeded(bt_format(&options,
                              "{\"state\": \"%s\", \"config_text\": \"limits { steps = 1e15 } allow { tool = "
                              "'echo', when = function(call) return call.args.n > 0 end }\"}",
                              made->folder)))
    return 1;
  return bt_engine_new(options, &made->engine) ||
         bt_engine_add_tool(made->engine, "echo", "{\"params\": {\"n\": \"integer\"}}", echo, made) ||
         bt_engine_add_tool(made->engine, "mute", "{\"effect\": \"read\"}", say_nothing, NULL) ||
         bt_engine_set_model(made->engine, "quarantine", read_aloud, NULL);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

static int tear_down(void **state) {
  BT_AUTO_FREE world *used = *state;
  bt_engine_free(used->engine);
  return nftw(used->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Frees the run. NULL on any failure. */
static json_t *report_of(bt_run *run) {
  BT_AUTO_FREE char *text = NULL;
  json_t *report = NULL;
  bt_error_free(bt_run_wait(run, &text));
  bt_run_free(run);
  return text && bt_succeeded(bt_json_parse(bt_span_of(text), &report)) ? report : NULL;
}

static json_t *run_job(bt_engine *engine, const char *job) {
  bt_run *run;
  return bt_succeeded((bt_status){bt_run_new(engine, job, &run)}) ? report_of(run) : NULL;
}

static void *run_many(void *context) {
  world *shared = context;
  for (int i = 0; i < RUNS_EACH; i++) {
    json_auto_t *report =
        run_job(shared->engine,
                "{\"plan\": \"return echo{ n = 2 }.args.n + #llm.ask_each('?', { 1, 2, 3 }, 'integer')\"}");
    shared->right +=
        json_integer_value(json_object_get(report, "result")) == 5 &&
        json_integer_value(json_object_get(json_object_get(report, "usage"), "input_tokens")) == 6;
  }
  return NULL;
}

static void separate_runs_work_on_separate_threads(void **state) {
  world *shared = *state;
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) assert_int_equal(pthread_create(&threads[i], NULL, run_many, shared), 0);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert_int_equal(shared->right, THREADS * RUNS_EACH);
  assert_int_equal(shared->calls, THREADS * RUNS_EACH);
}

static void a_started_run_signals_its_end_and_can_be_cancelled(void **state) {
  bt_run *run;
  struct pollfd ready = {.events = POLLIN};
  assert_null(bt_run_new(((world *)*state)->engine, "{\"plan\": \"while true do end\"}", &run));
  assert_null(bt_run_start(run, &ready.fd));
  assert_int_equal(poll(&ready, 1, 20), 0);
  bt_run_cancel(run);
  assert_int_equal(poll(&ready, 1, -1), 1);
  json_auto_t *report = report_of(run);
  assert_string_equal(bt_json_get_text(json_object_get(report, "error"), "kind"), "cancelled");
}

static void a_repeated_idempotency_key_runs_nothing(void **state) {
  world *shared = *state;
  const char *job = "{\"plan\": \"echo{ n = 1 }\", \"idempotency_key\": \"k\"}";
  json_auto_t *first = run_job(shared->engine, job), *second = run_job(shared->engine, job);
  assert_string_equal(bt_json_get_text(first, "run"), bt_json_get_text(second, "run"));
  assert_int_equal(shared->calls, 1);
  assert_null(run_job(shared->engine, "{\"plan\": \"echo{ n = 2 }\", \"idempotency_key\": \"k\"}"));
}

static void assert_refused(bt_error *error, const char *words) {
  assert_non_null(error);
  assert_string_equal(bt_error_kind(error), "usage");
  assert_non_null(strstr(bt_error_message(error), words));
  bt_error_free(error);
}

static void misuse_is_an_error_that_names_its_cause(void **state) {
  bt_engine *engine = ((world *)*state)->engine;
  bt_run *run;
  char *text;
  assert_refused(bt_run_new(engine, "{", &run), "invalid JSON");
  assert_refused(bt_run_new(engine, "{\"paln\": \"\"}", &run), "did you mean 'plan'");
  assert_refused(bt_run_new(engine, NULL, &run), "either");
  assert_refused(bt_run_decide(engine, "{\"approval\": \"a\"}", &run), "'approve' is missing");
  assert_refused(bt_engine_add_tool(engine, "late", NULL, echo, NULL), "before the first run");
  assert_refused(bt_engine_query(engine, "trust", NULL, &text), "unknown query");
  json_auto_t *report = run_job(engine, "{\"plan\": \"mute{}\"}");
  assert_string_equal(bt_json_get_text(json_object_get(report, "error"), "message"),
                      "mute: the host gave no reply");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(separate_runs_work_on_separate_threads, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_started_run_signals_its_end_and_can_be_cancelled, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_repeated_idempotency_key_runs_nothing, set_up, tear_down),
      cmocka_unit_test_setup_teardown(misuse_is_an_error_that_names_its_cause, set_up, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
