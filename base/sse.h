/* Server-sent events, read from bytes that arrive in pieces of any size.
 *
 * libcurl has no reader for them, and the format is too small to be worth another library. */
#ifndef BT_BASE_SSE_H
#define BT_BASE_SSE_H

#include "base/buffer.h"
#include <stdint.h>

/* Start from bt_sse_start(). */
typedef struct {
  bt_buffer line, data, pending_id;
  bt_buffer last_id; /* of the last whole event, for resuming; empty for none */
  int64_t retry_ms;  /* the wait that the server asks for before resuming; -1 for none */
  bool every_type;   /* set it to be given all events, and not only each "message" */
  bool other_type;   /* the event being read is not a "message" */
  bool after_return; /* so a line feed now belongs to the previous line's end */
  bool begun;
} bt_sse;

typedef bt_status (*bt_sse_handler)(void *context, bt_span data);

/* `ceiling` bounds one event's bytes. */
bt_sse bt_sse_start(size_t ceiling);
/* Calls `handler` with the data of each whole "message" event. Fails with BT_LIMIT past the ceiling. */
BT_MUST_CHECK bt_status bt_sse_feed(bt_sse *stream, bt_span bytes, bt_sse_handler handler, void *context);
/* Forgets a half-read event, before the stream is resumed on a new connection. */
void bt_sse_resume(bt_sse *stream);
void bt_sse_free(bt_sse *stream);
#endif
