#include "server/guard/channel.h"

#define MAX_UNSENT_BYTES (1u << 20)
#define SILENT_SECONDS 10

static void set(channel *stream, bool *flag) {
  pthread_mutex_lock(&stream->lock);
  if (flag) *flag = true;
  pthread_cond_broadcast(&stream->changed);
  pthread_mutex_unlock(&stream->lock);
}

void channel_begin(channel *stream) { set(stream, &stream->begun); }
void channel_close(channel *stream) { set(stream, &stream->closed); }

void channel_abandon(channel *stream) {
  stream->abandoned = true;
  set(stream, NULL);
}

bt_status channel_send(channel *stream, bt_span bytes) {
  pthread_mutex_lock(&stream->lock);
  while (stream->ready.length > MAX_UNSENT_BYTES && !stream->abandoned)
    pthread_cond_wait(&stream->changed, &stream->lock);
  bt_buffer_add(&stream->ready, bytes.bytes, bytes.length);
  bt_status status =
      stream->abandoned ? bt_fail(BT_CANCELLED, "the client has left") : bt_buffer_check(&stream->ready);
  pthread_cond_broadcast(&stream->changed);
  pthread_mutex_unlock(&stream->lock);
  return status;
}

bool channel_await_beginning(channel *stream) {
  pthread_mutex_lock(&stream->lock);
  while (!stream->begun && !stream->closed) pthread_cond_wait(&stream->changed, &stream->lock);
  bool begun = stream->begun;
  pthread_mutex_unlock(&stream->lock);
  return begun;
}

bool channel_receive(channel *stream, bt_buffer *out) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_sec += SILENT_SECONDS;
  pthread_mutex_lock(&stream->lock);
  bool silent = false;
  while (!stream->ready.length && !stream->closed && !silent)
    silent = pthread_cond_clockwait(&stream->changed, &stream->lock, CLOCK_MONOTONIC, &until) != 0;
  if (silent) bt_buffer_text(out, ": waiting\n\n");
  bt_buffer_add(out, bt_buffer_string(&stream->ready), stream->ready.length);
  bt_buffer_truncate(&stream->ready, 0);
  bool goes_on = !stream->closed;
  pthread_cond_broadcast(&stream->changed);
  pthread_mutex_unlock(&stream->lock);
  return goes_on;
}
