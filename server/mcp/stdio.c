/* The MCP server on standard input and output. Each tool call has a thread, so that it can be cancelled. */
#include "base/thread.h"
#include "server/mcp/runs.h"

typedef struct {
  mcp_service *service;
  pthread_mutex_t lock; /* guards standard output, and `working` */
  pthread_cond_t idle;
  size_t working;
} console;

typedef struct {
  console *console;
  mcp_request request;
} job;

/* Takes `reply`, which may be NULL. */
static void send_reply(console *console, json_t *reply) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  if (!reply) return;
  bt_json_write(&line, reply, 0);
  bt_buffer_char(&line, '\n');
  json_decref(reply);
  if (!bt_succeeded(bt_buffer_check(&line))) return;
  pthread_mutex_lock(&console->lock);
  bt_status_free(bt_write_all(STDOUT_FILENO, bt_buffer_span(&line)));
  pthread_mutex_unlock(&console->lock);
}

static void send_notification(void *console, const json_t *message) {
  send_reply(console, bt_json_share(message));
}

static void *work(void *argument) {
  job *job = argument;
  console *console = job->console;
  json_auto_t *reply = mcp_answer(&job->request);
  if (!job->request.cancelled) send_reply(console, bt_steal(&reply));
  json_decref(job->request.message);
  free(job);
  pthread_mutex_lock(&console->lock);
  if (--console->working == 0) pthread_cond_signal(&console->idle);
  pthread_mutex_unlock(&console->lock);
  return NULL;
}

static bt_status take_line(console *console, const bt_buffer *line) {
  json_auto_t *message = NULL;
  if (line->state != BT_BUFFER_SOUND) {
    send_reply(console,
               mcp_error(NULL, MCP_INVALID_REQUEST, "A message is at most %zu MiB", MCP_MAX_MESSAGE >> 20));
    return BT_OK;
  }
  if (strspn(bt_buffer_string(line), " \t\r") == line->length) return BT_OK;
  bt_status status = bt_json_parse(bt_buffer_span(line), &message);
  if (bt_failed(status)) {
    send_reply(console, mcp_error(NULL, MCP_PARSE_ERROR, "%s", status.error->message));
    bt_status_free(status);
    return BT_OK;
  }

  job *job = malloc(sizeof *job);
  if (!job) return bt_out_of_memory();
  bool slow = bt_span_is(bt_json_span_at(message, "method"), "tools/call");
  job->console = console;
  job->request = (mcp_request){.service = console->service,
                               .session = "",
                               .message = bt_steal(&message),
                               .notify = send_notification,
                               .notify_context = console};
  mcp_accept(&job->request);
  pthread_mutex_lock(&console->lock);
  console->working++;
  pthread_mutex_unlock(&console->lock);
  if (!slow || job->request.over_limit || !bt_succeeded(bt_thread_start_in_background(work, job))) work(job);
  return BT_OK;
}

static bt_status read_lines(console *console) {
  BT_AUTO_BUFFER bt_buffer line = {.ceiling = MCP_MAX_MESSAGE};
  char bytes[65536];
  for (;;) {
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return bt_fail_errno(BT_USAGE, "standard input");
    if (count == 0) return take_line(console, &line);
    for (const char *at = bytes, *end = bytes + count; at < end;) {
      const char *feed = memchr(at, '\n', (size_t)(end - at));
      bt_buffer_add(&line, at, (size_t)((feed ? feed : end) - at));
      if (!feed) break;
      BT_TRY(take_line(console, &line));
      bt_buffer_free(&line);
      line = (bt_buffer){.ceiling = MCP_MAX_MESSAGE};
      at = feed + 1;
    }
  }
}

bt_status mcp_serve_stdio(mcp_service *service) {
  console console = {service, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
  bt_status status = read_lines(&console);
  pthread_mutex_lock(&console.lock);
  while (console.working > 0) pthread_cond_wait(&console.idle, &console.lock);
  pthread_mutex_unlock(&console.lock);
  mcp_runs_finish(service, (bt_deadline){0});
  return status;
}
