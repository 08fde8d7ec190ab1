#include "base/pace.h"
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>

/* Of processor time in a stretch: more than an everyday plan takes between two calls. */
#define FREE_US 3000
/* The processor clock takes a system call to read, so a stretch is timed only once it has lasted this long.
 */
#define UNTIMED_US 200
#define SLICE_US 20000

static _Thread_local struct {
  bt_party *party;
  int64_t timed_from_us;  /* on the monotonic clock; 0 until the stretch is first looked at */
  int64_t free_until_us;  /* on the thread's processor clock; 0 until it is timed */
  int64_t slice_until_us; /* on the monotonic clock */
} self;

static int64_t processors = 1;

/* A container's quota, as "MICROSECONDS PERIOD" or "max PERIOD". 0 for none. */
static int64_t processors_in_quota(void) {
  char text[64] = "", *rest;
  BT_AUTO_FD int file = open("/sys/fs/cgroup/cpu.max", O_RDONLY | O_CLOEXEC);
  if (file < 0 || read(file, text, sizeof text - 1) <= 0) return 0;
  int64_t quota = strtoll(text, &rest, 10), period = strtoll(rest, NULL, 10);
  return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

static void count_processors(void) {
  cpu_set_t usable;
  processors = sched_getaffinity(0, sizeof usable, &usable) ? CPU_SETSIZE : CPU_COUNT(&usable);
  int64_t quota = processors_in_quota();
  if (quota && quota < processors) processors = quota;
}

static int64_t microseconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void bt_pace_for(bt_party *party) { self.party = party; }

void bt_pace_begin(void) { self.timed_from_us = self.free_until_us = 0; }

static bool needs_slice(void) {
  if (!self.party) return false;
  int64_t now_us = microseconds_on(CLOCK_MONOTONIC);
  if (!self.timed_from_us) self.timed_from_us = now_us + UNTIMED_US;
  if (now_us < self.timed_from_us || now_us < self.slice_until_us) return false;
  int64_t used_us = microseconds_on(CLOCK_THREAD_CPUTIME_ID);
  if (!self.free_until_us) self.free_until_us = used_us + FREE_US;
  return used_us >= self.free_until_us;
}

/* Gives the time at which the slice starts. */
static int64_t book_slice(bt_party *party) {
  static pthread_once_t counted = PTHREAD_ONCE_INIT;
  pthread_once(&counted, count_processors);
  int64_t now_us = microseconds_on(CLOCK_MONOTONIC), next_us = party->next_slice_us, start_us;
  do {
    start_us = next_us > now_us ? next_us : now_us;
  } while (!atomic_compare_exchange_weak(&party->next_slice_us, &next_us, start_us + SLICE_US / processors));
  return start_us;
}

bt_status bt_pace(bt_deadline deadline) {
  BT_TRY(bt_deadline_check(deadline));
  if (!needs_slice()) return BT_OK;
  const int64_t poll_us = (int64_t)BT_DEADLINE_POLL_MS * 1000, start_us = book_slice(self.party);
  for (int64_t left_us; (left_us = start_us - microseconds_on(CLOCK_MONOTONIC)) > 0;) {
    usleep((useconds_t)(left_us < poll_us ? left_us : poll_us));
    BT_TRY(bt_deadline_check(deadline));
  }
  self.slice_until_us = start_us + SLICE_US;
  return BT_OK;
}
