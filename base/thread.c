#include "base/system.h"
#include <errno.h>
#include <signal.h>

#define THREAD_STACK ((size_t)8 << 20) /* address space only */

bt_status bt_thread_start(pthread_t *thread, void *(*work)(void *), void *context) {
  pthread_attr_t attributes;
  sigset_t signals, previous;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &previous);
  int error = pthread_create(thread, &attributes, work, context);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  errno = error;
  return error ? bt_fail_errno(BT_LIMIT, "no thread can be made") : BT_OK;
}
