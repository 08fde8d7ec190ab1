/* The one place where threads are started. Each has every signal blocked, since signals are for the host's
 * own threads. Starting one fails with BT_LIMIT. */
#ifndef BT_BASE_THREAD_H
#define BT_BASE_THREAD_H

#include "base/status.h"
#include <pthread.h>

/* Room to drive a run and to call a host's callbacks. Only what a thread touches takes memory. */
#define BT_THREAD_STACK_BYTES ((size_t)8 << 20)
#define BT_MAX_THREADS_TOGETHER 64

typedef void *bt_thread_work(void *context);

/* The caller joins *thread. */
BT_MUST_CHECK bt_status bt_thread_start(pthread_t *thread, bt_thread_work *work, void *context);
BT_MUST_CHECK bt_status bt_thread_start_with_stack(pthread_t *thread, size_t stack_bytes,
                                                   bt_thread_work *work, void *context);
BT_MUST_CHECK bt_status bt_thread_start_detached(bt_thread_work *work, void *context);

/* Runs `work` on up to `count` threads at once, and waits for them all. This thread is one of them, so the
 * work is done even if no other can start. */
void bt_threads_work_together(size_t count, bt_thread_work *work, void *context);
#endif
