/* Turns at a busy model are shared fairly between users. */
#include "model/turns.h"
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define ASKERS 8

typedef struct {
  bt_turns *turns;
  const char *user;
  bt_buffer *order;
  atomic_int thread_id;
} asker;

static void *ask(void *context) {
  asker *self = context;
  self->thread_id = gettid();
  if (!bt_succeeded(bt_turn_take(self->turns, self->user, (bt_deadline){0}))) return NULL;
  bt_buffer_text(self->order, self->user);
  bt_turn_end(self->turns, self->user);
  return NULL;
}

static bool is_asleep(const asker *one) {
  char path[64];
  BT_AUTO_BUFFER bt_buffer state = {0};
  (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)one->thread_id);
  return bt_succeeded(bt_file_read(path, &state)) && strstr(bt_buffer_string(&state), ") S ");
}

static void latecomers_do_not_wait_behind_one_users_queue(void **state) {
  (void)state;
  static const char *const users[ASKERS] = {"a", "a", "a", "a", "a", "b", "b", "c"};
  BT_AUTO_BUFFER bt_buffer order = {0};
  asker askers[ASKERS];
  pthread_t threads[ASKERS];
  bt_turns *turns;
  assert_true(bt_succeeded(bt_turns_new(1, &turns)));
  assert_true(bt_succeeded(bt_turn_take(turns, "a", (bt_deadline){0})));
  for (size_t i = 0; i < ASKERS; i++) {
    askers[i] = (asker){.turns = turns, .user = users[i], .order = &order};
    assert_int_equal(pthread_create(&threads[i], NULL, ask, &askers[i]), 0);
    for (int times = 0; times < 3; times = is_asleep(&askers[i]) ? times + 1 : 0) poll(NULL, 0, 2);
  }
  bt_turn_end(turns, "a");
  for (size_t i = 0; i < ASKERS; i++) pthread_join(threads[i], NULL);
  assert_string_equal(bt_buffer_string(&order), "bcabaaaa");
  bt_turns_free(turns);
}

static void one_who_gives_up_takes_no_turn(void **state) {
  (void)state;
  bt_turns *turns;
  assert_true(bt_succeeded(bt_turns_new(1, &turns)));
  assert_true(bt_succeeded(bt_turn_take(turns, NULL, (bt_deadline){0})));
  assert_false(bt_succeeded(bt_turn_take(turns, "b", bt_deadline_within((bt_deadline){0}, 5))));
  bt_turn_end(turns, NULL);
  assert_true(bt_succeeded(bt_turn_take(turns, "c", (bt_deadline){0})));
  bt_turn_end(turns, "c");
  bt_turns_free(turns);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(latecomers_do_not_wait_behind_one_users_queue),
      cmocka_unit_test(one_who_gives_up_takes_no_turn),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
