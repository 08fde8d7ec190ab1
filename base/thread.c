#include "base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* `processors` may be NULL, for any. */
static bt_status start(pthread_t *thread, size_t stack_bytes, const cpu_set_t *processors,
                       bt_thread_work *work, void *context) {
  pthread_attr_t attributes;
  sigset_t signals, previous;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  if (processors) pthread_attr_setaffinity_np(&attributes, sizeof *processors, processors);
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &previous);
  int error = pthread_create(thread, &attributes, work, context);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  if (!error) return BT_OK;
  errno = error;
  return bt_fail_errno(BT_LIMIT, "cannot start a thread");
}

bt_status bt_thread_start_with_stack(pthread_t *thread, size_t stack_bytes, bt_thread_work *work,
                                     void *context) {
  return start(thread, stack_bytes, NULL, work, context);
}

bt_status bt_thread_start_elsewhere(pthread_t *thread, bt_thread_work *work, void *context) {
  cpu_set_t others;
  int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof others, &others) != 0 || CPU_COUNT(&others) < 2)
    return bt_thread_start(thread, work, context);
  CPU_CLR(own, &others);
  return start(thread, BT_THREAD_STACK_BYTES, &others, work, context);
}

bt_status bt_thread_start(pthread_t *thread, bt_thread_work *work, void *context) {
  return bt_thread_start_with_stack(thread, BT_THREAD_STACK_BYTES, work, context);
}

/* Each background thread joins the one that finished before it. So at most one is left to join, and joining
 * it shows that all have ended. */
static struct {
  pthread_mutex_t lock;
  pthread_cond_t idle;
  size_t working;
  bool has_last;
  pthread_t last;
} background = {.lock = PTHREAD_MUTEX_INITIALIZER, .idle = PTHREAD_COND_INITIALIZER};

typedef struct {
  bt_thread_work *work;
  void *context;
} background_job;

/* Called with the lock held, which it releases. `next` is the thread that is left to join, or NULL. */
static void join_last(const pthread_t *next) {
  bool has_last = background.has_last;
  pthread_t last = background.last;
  background.has_last = next != NULL;
  if (next) background.last = *next;
  pthread_mutex_unlock(&background.lock);
  if (has_last) pthread_join(last, NULL);
}

static void *work_in_background(void *context) {
  background_job job = *(background_job *)context;
  free(context);
  job.work(job.context);
  pthread_t self = pthread_self();
  pthread_mutex_lock(&background.lock);
  if (--background.working == 0) pthread_cond_broadcast(&background.idle);
  join_last(&self);
  return NULL;
}

bt_status bt_thread_start_in_background(bt_thread_work *work, void *context) {
  background_job *job = malloc(sizeof *job);
  if (!job) return bt_out_of_memory();
  *job = (background_job){work, context};
  pthread_t thread;
  pthread_mutex_lock(&background.lock);
  bt_status status = bt_thread_start(&thread, work_in_background, job);
  if (!bt_failed(status)) background.working++;
  pthread_mutex_unlock(&background.lock);
  if (bt_failed(status)) free(job);
  return status;
}

void bt_threads_wait_for_background(void) {
  pthread_mutex_lock(&background.lock);
  while (background.working > 0) pthread_cond_wait(&background.idle, &background.lock);
  join_last(NULL);
}

void bt_threads_work_together(size_t count, bt_thread_work *work, void *context) {
  pthread_t others[BT_MAX_THREADS_TOGETHER];
  size_t started = 0;
  if (count > BT_MAX_THREADS_TOGETHER) count = BT_MAX_THREADS_TOGETHER;
  while (started + 1 < count && bt_succeeded(bt_thread_start(&others[started], work, context))) started++;
  work(context);
  for (size_t i = 0; i < started; i++) pthread_join(others[i], NULL);
}
