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
/* For work of under a millisecond that is to run beside the caller's. The kernel often queues a new thread
 * behind its starter for longer than that, so this one is kept to the other processors. */
BT_MUST_CHECK bt_status bt_thread_start_elsewhere(pthread_t *thread, bt_thread_work *work, void *context);

/* Nobody keeps a handle of such a thread. A program that uses them waits for all before it calls exit:
 * libraries such as OpenSSL clean up both when a thread ends and when the process does, and the two must not
 * overlap. */
BT_MUST_CHECK bt_status bt_thread_start_in_background(bt_thread_work *work, void *context);
void bt_threads_wait_for_background(void);

/* Runs `work` on up to `count` threads at once, and waits for them all. This thread is one of them, so the
 * work is done even if no other can start. */
void bt_threads_work_together(size_t count, bt_thread_work *work, void *context);
#endif
