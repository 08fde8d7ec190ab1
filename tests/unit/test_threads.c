/* Threads, and the JSON values that they share. `make test-threads` runs this under ThreadSanitizer. */
#include "base/json.h"
#include "base/thread.h"
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

#include <cmocka.h>

#define THREADS 4
#define ROUNDS 2000

typedef struct {
  json_t *value; /* each thread has one reference to drop */
  atomic_int right, with_signals_blocked;
} shared;

static void *use_and_drop(void *context) {
  shared *all = context;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  all->with_signals_blocked += sigismember(&blocked, SIGTERM);
  for (int i = 0; i < ROUNDS; i++) {
    json_auto_t *held = json_incref(all->value);
    if (bt_span_is(bt_json_span(held), "shared")) all->right++;
  }
  json_decref(all->value);
  return NULL;
}

static void use_on_every_thread(shared *all) {
  for (int i = 1; i < THREADS; i++) json_incref(all->value);
  bt_threads_work_together(THREADS, use_and_drop, all);
  assert_int_equal(all->right, THREADS * ROUNDS);
}

static void no_reference_is_lost(void **state) {
  (void)state;
  json_auto_t *kept = json_string("shared");
  use_on_every_thread(&(shared){.value = json_incref(kept)});
  assert_int_equal(kept->refcount, 1);
}

static void any_thread_may_drop_the_last_reference(void **state) {
  (void)state;
  use_on_every_thread(&(shared){.value = json_string("shared")});
}

static void only_the_callers_thread_takes_signals(void **state) {
  (void)state;
  shared all = {.value = json_string("shared")};
  use_on_every_thread(&all);
  assert_int_equal(all.with_signals_blocked, THREADS - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_reference_is_lost),
      cmocka_unit_test(any_thread_may_drop_the_last_reference),
      cmocka_unit_test(only_the_callers_thread_takes_signals),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
