/* Lets a fixed number of threads at a time do something, and lets the others give up at their deadlines. */
#ifndef BT_QUARANTINE_TURNS_H
#define BT_QUARANTINE_TURNS_H

#include "base/system.h"
#include <semaphore.h>
#include <time.h>

/* End the turn with sem_post. */
static inline BT_MUST_CHECK bt_status bt_turn_take(sem_t *turns, bt_deadline deadline) {
  for (;;) {
    BT_TRY(bt_deadline_check(deadline));
    int64_t until_ms = bt_wall_ms() + BT_DEADLINE_POLL_MS;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};
    if (sem_timedwait(turns, &until) == 0) return BT_OK;
  }
}
#endif
