#include "model/turns.h"

#include <pthread.h>
#include <sys/queue.h>
#include <time.h>

typedef struct waiter {
  TAILQ_ENTRY(waiter) place;
  pthread_cond_t woken;
  bool admitted;
} waiter;

/* A user who holds a turn or waits for one. */
typedef struct party {
  TAILQ_ENTRY(party) place;
  TAILQ_HEAD(, waiter) waiters;
  size_t held;
  char name[];
} party;

struct bt_turns {
  pthread_mutex_t lock;
  size_t free_turns;
  TAILQ_HEAD(, party) parties; /* whoever last ended a turn is at the back */
};

bt_status bt_turns_new(size_t count, bt_turns **out) {
  bt_turns *turns = *out = calloc(1, sizeof *turns);
  if (!turns) return bt_out_of_memory();
  pthread_mutex_init(&turns->lock, NULL);
  turns->free_turns = count;
  TAILQ_INIT(&turns->parties);
  return BT_OK;
}

void bt_turns_free(bt_turns *turns) {
  if (!turns) return;
  pthread_mutex_destroy(&turns->lock);
  free(turns);
}

/* Adds the party if it is new. NULL when out of memory. */
static party *party_named(bt_turns *turns, const char *user) {
  const char *name = user ? user : "";
  party *found;
  TAILQ_FOREACH(found, &turns->parties, place)
  if (strcmp(found->name, name) == 0) return found;
  size_t size = strlen(name) + 1;
  found = calloc(1, sizeof *found + size);
  if (!found) return NULL;
  memcpy(found->name, name, size);
  TAILQ_INIT(&found->waiters);
  TAILQ_INSERT_TAIL(&turns->parties, found, place);
  return found;
}

static void forget_if_idle(bt_turns *turns, party *one) {
  if (one->held > 0 || !TAILQ_EMPTY(&one->waiters)) return;
  TAILQ_REMOVE(&turns->parties, one, place);
  free(one);
}

static void admit_next(bt_turns *turns) {
  party *next = NULL, *one;
  if (turns->free_turns == 0) return;
  TAILQ_FOREACH(one, &turns->parties, place)
  if (!TAILQ_EMPTY(&one->waiters) && (!next || one->held < next->held)) next = one;
  if (!next) return;
  waiter *first = TAILQ_FIRST(&next->waiters);
  TAILQ_REMOVE(&next->waiters, first, place);
  turns->free_turns--;
  next->held++;
  first->admitted = true;
  pthread_cond_signal(&first->woken);
}

static bt_status wait_in_line(bt_turns *turns, party *own, bt_deadline deadline) {
  waiter self = {.woken = PTHREAD_COND_INITIALIZER};
  bt_status status = BT_OK;
  TAILQ_INSERT_TAIL(&own->waiters, &self, place);
  admit_next(turns);
  while (!self.admitted) {
    status = bt_deadline_check(deadline);
    if (bt_failed(status)) break;
    int64_t until_ms = bt_wall_ms() + BT_DEADLINE_POLL_MS;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};
    pthread_cond_timedwait(&self.woken, &turns->lock, &until);
  }
  if (!self.admitted) TAILQ_REMOVE(&own->waiters, &self, place);
  pthread_cond_destroy(&self.woken);
  forget_if_idle(turns, own);
  return status;
}

bt_status bt_turn_take(bt_turns *turns, const char *user, bt_deadline deadline) {
  BT_TRY(bt_deadline_check(deadline));
  if (!turns) return BT_OK;
  pthread_mutex_lock(&turns->lock);
  party *own = party_named(turns, user);
  bt_status status = own ? wait_in_line(turns, own, deadline) : bt_out_of_memory();
  pthread_mutex_unlock(&turns->lock);
  return status;
}

void bt_turn_end(bt_turns *turns, const char *user) {
  if (!turns) return;
  pthread_mutex_lock(&turns->lock);
  party *own = party_named(turns, user); /* it holds a turn, so it is there */
  own->held--;
  turns->free_turns++;
  TAILQ_REMOVE(&turns->parties, own, place);
  TAILQ_INSERT_TAIL(&turns->parties, own, place);
  forget_if_idle(turns, own);
  admit_next(turns);
  pthread_mutex_unlock(&turns->lock);
}
