/* One thread answers the request and writes events to a pipe, which the connection's thread passes on. */
#include "server/mcp/stream.h"
#include "base/thread.h"
#include <fcntl.h>

typedef struct {
  mcp_request request;
  char *session;
  int ends[2];
} stream;

static void write_event(void *context, const json_t *message) {
  BT_AUTO_BUFFER bt_buffer event = {0};
  bt_buffer_text(&event, "event: message\ndata: ");
  bt_json_write(&event, message, 0);
  bt_buffer_text(&event, "\n\n");
  if (bt_succeeded(bt_buffer_check(&event)))
    bt_status_free(bt_write_all(((stream *)context)->ends[1], bt_buffer_span(&event)));
}

static void *answer(void *context) {
  stream *self = context;
  json_t *reply = mcp_answer(&self->request);
  if (reply) write_event(self, reply);
  json_decref(reply);
  close(self->ends[1]);
  return NULL;
}

static bool pass_on(void *context, bt_buffer *out) {
  char bytes[65536];
  ssize_t count;
  do count = read(((stream *)context)->ends[0], bytes, sizeof bytes);
  while (count < 0 && errno == EINTR);
  if (count > 0) bt_buffer_add(out, bytes, (size_t)count);
  return count > 0;
}

/* The pipe's end shows that the other thread is done with the stream, even if the client left before. */
static void finish(void *context) {
  stream *self = context;
  BT_AUTO_BUFFER bt_buffer unread = {0};
  while (pass_on(self, &unread)) bt_buffer_truncate(&unread, 0);
  close(self->ends[0]);
  json_decref(self->request.message);
  free(self->session);
  free(self);
}

bool mcp_reply_as_stream(const mcp_request *wanted, http_request *request) {
  BT_AUTO_FREE stream *made = calloc(1, sizeof *made);
  BT_AUTO_FREE char *session = strdup(wanted->session);
  if (!made || !session || pipe2(made->ends, O_CLOEXEC) != 0) return false;
  stream *self = bt_steal(&made);
  self->session = bt_steal(&session);
  self->request = (mcp_request){.service = wanted->service,
                                .session = self->session,
                                .message = json_incref(wanted->message),
                                .notify = write_event,
                                .notify_context = self};
  mcp_accept(&self->request);
  if (!bt_succeeded(bt_thread_start_in_background(answer, self))) {
    self->request.over_limit = true; /* Its refusal is short, so the pipe holds it. */
    answer(self);
  }
  http_reply_stream(request, (http_stream){pass_on, finish, self});
  return true;
}
