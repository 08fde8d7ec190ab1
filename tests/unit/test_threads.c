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

static pthread_key_t cleaned_at_end;

/* Slow, so that a wait which ends with the work, and not with the thread, returns first. */
static void count_slowly(void *cleaned) {
  nanosleep(&(struct timespec){.tv_nsec = 20 * 1000 * 1000}, NULL);
  ++*(atomic_int *)cleaned;
}

static void *leave_something_to_clean(void *cleaned) {
  pthread_setspecific(cleaned_at_end, cleaned);
  return NULL;
}

static void waiting_for_background_threads_includes_their_clean_up(void **state) {
  (void)state;
  atomic_int cleaned = 0;
  assert_int_equal(pthread_key_create(&cleaned_at_end, count_slowly), 0);
  for (int i = 0; i < THREADS; i++)
    assert_true(bt_succeeded(bt_thread_start_in_background(leave_something_to_clean, &cleaned)));
  bt_threads_wait_for_background();
  assert_int_equal(cleaned, THREADS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_reference_is_lost),
      cmocka_unit_test(any_thread_may_drop_the_last_reference),
      cmocka_unit_test(only_the_callers_thread_takes_signals),
      cmocka_unit_test(waiting_for_background_threads_includes_their_clean_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
