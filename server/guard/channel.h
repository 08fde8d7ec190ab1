/* Carries a stream from the thread that reads the provider to the one that writes to the client. */
#ifndef SERVER_GUARD_CHANNEL_H
#define SERVER_GUARD_CHANNEL_H

#include "base/json.h"
#include "base/system.h"

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bt_buffer ready;
  bool begun, closed;
  atomic_bool abandoned; /* the client has left */
} channel;
#define CHANNEL_START                                                                                        \
  { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* For the writer. Sending waits while the client is far behind, and fails once it has left. */
void channel_begin(channel *stream);
BT_MUST_CHECK bt_status channel_send(channel *stream, bt_span bytes);
void channel_close(channel *stream);

/* For the reader. The first waits, and is false if the channel was closed without having begun. The second
 * gives a comment if it has waited long, so that proxies keep the connection; it is false at the end. */
bool channel_await_beginning(channel *stream);
bool channel_receive(channel *stream, bt_buffer *out);
void channel_abandon(channel *stream);
#endif
