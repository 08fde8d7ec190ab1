#include "base/thread.h"

#include <errno.h>
#include <signal.h>

bt_status bt_thread_start_with_stack(pthread_t *thread, size_t stack_bytes, bt_thread_work *work,
                                     void *context) {
  pthread_attr_t attributes;
  sigset_t signals, previous;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &previous);
  int error = pthread_create(thread, &attributes, work, context);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  if (!error) return BT_OK;
  errno = error;
  return bt_fail_errno(BT_LIMIT, "cannot start a thread");
}

bt_status bt_thread_start(pthread_t *thread, bt_thread_work *work, void *context) {
  return bt_thread_start_with_stack(thread, BT_THREAD_STACK_BYTES, work, context);
}

bt_status bt_thread_start_detached(bt_thread_work *work, void *context) {
  pthread_t thread;
  BT_TRY(bt_thread_start(&thread, work, context));
  pthread_detach(thread);
  return BT_OK;
}

void bt_threads_work_together(size_t count, bt_thread_work *work, void *context) {
  pthread_t others[BT_MAX_THREADS_TOGETHER];
  size_t started = 0;
  if (count > BT_MAX_THREADS_TOGETHER) count = BT_MAX_THREADS_TOGETHER;
  while (started + 1 < count && bt_succeeded(bt_thread_start(&others[started], work, context))) started++;
  work(context);
  for (size_t i = 0; i < started; i++) pthread_join(others[i], NULL);
}
