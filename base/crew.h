/* Threads that work through numbered jobs, from 0, while their starter is still finding more. */
#ifndef BT_BASE_CREW_H
#define BT_BASE_CREW_H

#include "base/thread.h"

typedef struct {
  /* Given. `work` calls bt_crew_take until that is false. */
  bt_thread_work *work;
  void *context;
  size_t most_threads;    /* counting the starter's; at most BT_MAX_THREADS_TOGETHER */
  size_t jobs_per_thread; /* fewer are not worth starting a thread, or waking one */

  pthread_mutex_t lock;
  pthread_cond_t changed;
  size_t offered, taken;
  bool is_complete, has_stopped;
  pthread_t helpers[BT_MAX_THREADS_TOGETHER];
  size_t helper_count;
} bt_crew;
#define BT_CREW(...)                                                                                         \
  ((bt_crew){__VA_ARGS__, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

/* For the starter: the next job is ready. */
void bt_crew_offer(bt_crew *crew);
/* For the starter: there are no more. It joins in, so the jobs are done even if no thread could start, and
 * waits for the others. The crew can then be offered job 0 again. */
void bt_crew_finish(bt_crew *crew);

/* Waits for a job. They are taken in order. False when there will be none. */
bool bt_crew_take(bt_crew *crew, size_t *job);
/* Leaves undone every job that has not been taken, until the crew has finished. */
void bt_crew_stop(bt_crew *crew);
#endif
