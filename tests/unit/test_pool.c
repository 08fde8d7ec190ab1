/* The pool from many threads at once. tests/isolation/test_kept.py has its behaviour. */
#include "sandbox/isolation/pool.h"

#include <pthread.h>
#include <setjmp.h>

#include <cmocka.h>

#define THREADS 6
#define ROUNDS 4

typedef struct {
  bt_pool *pool;
  char owner[2];
  int good;
} worker;

static json_t *run(bt_pool *pool, const char *owner, const char *command) {
  json_auto_t *action = json_pack("{s:s,s:s,s:s}", "action", "run", "command", command, "input", owner);
  json_t *seen = NULL;
  bt_status_free(bt_pool_act(pool, &(bt_claim){.owner = owner}, action, (bt_deadline){0}, &seen));
  return seen;
}

static void *use_and_release(void *context) {
  worker *self = context;
  for (int round = 0; round < ROUNDS; round++) {
    json_decref(run(self->pool, self->owner, "cat >>$TMPDIR/mine"));
    json_auto_t *seen = run(self->pool, self->owner, "cat $TMPDIR/mine");
    self->good += bt_span_is(bt_json_span(json_object_get(seen, "stdout")), self->owner) &&
                  bt_pool_release(self->pool, self->owner);
  }
  return NULL;
}

static void each_owner_sees_only_its_own(void **state) {
  (void)state;
  bt_pool *pool;
  assert_true(bt_succeeded(bt_pool_new((bt_pool_options){.spares = 2}, &pool)));
  pthread_t threads[THREADS];
  worker workers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (worker){pool, {(char)('a' + i)}, 0};
    assert_int_equal(pthread_create(&threads[i], NULL, use_and_release, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) assert_int_equal(workers[i].good, ROUNDS);
  bt_pool_free(pool);
}

static void *sleep_long(void *pool) { return run(pool, "a", "sleep 200"); }

static void a_release_cuts_an_action_short(void **state) {
  (void)state;
  bt_pool *pool;
  assert_true(bt_succeeded(bt_pool_new((bt_pool_options){0}, &pool)));
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, sleep_long, pool), 0);
  do usleep(20000);
  while (!bt_pool_release(pool, "a"));
  void *seen;
  pthread_join(thread, &seen);
  assert_null(seen);
  bt_pool_free(pool);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_owner_sees_only_its_own),
      cmocka_unit_test(a_release_cuts_an_action_short),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
