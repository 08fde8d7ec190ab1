/* MCP over the standard streams of a sandboxed process: one message to a line.
 *
 * There is no thread of our own. Of the callers that wait, one reads for all, and the others sleep until it
 * has delivered their reply or left. */
#include "sandbox/isolation/strength.h"
#include "tools/grants.h"
#include "tools/mcp/blocks.h"
#include "tools/mcp/link.h"
#include "tools/mcp/message.h"
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#define READ_SIZE 65536
#define LOG_TAIL 1500    /* bytes of its standard error that explain a server's death */
#define STOP_STEP_MS 500 /* for each of: closing its input, and SIGTERM */
#define DYING_MS 5000    /* from closing its output to exiting, for the sake of its exit code */
#define MAX_CATCH_UP 64  /* reads before a request, so that a chatty server cannot hold it up */
#define MAX_UNSENT (2 * BT_MCP_MAX_MESSAGE)

typedef struct waiter {
  json_int_t id;
  json_t *reply;
  struct waiter *next;
} waiter;

typedef struct {
  bt_mcp_link link;
  bt_process *process;
  pthread_mutex_t lock; /* guards the rest */
  pthread_cond_t news;
  bool reading, log_closed;
  waiter *waiters;
  bt_buffer unsent, line, log;
  size_t sent; /* of `unsent` */
  char *fault; /* why the link ended */
} stdio_link;

static void read_log(stdio_link *link) {
  char bytes[READ_SIZE];
  ssize_t count = read(bt_process_stream(link->process, 2), bytes, sizeof bytes);
  if (count == 0) link->log_closed = true;
  if (count <= 0) return;
  bt_buffer_add(&link->log, bytes, (size_t)count);
  if (link->log.length > LOG_TAIL) bt_buffer_drop_front(&link->log, link->log.length - LOG_TAIL);
}

/* Takes `why`. */
static void end_link(stdio_link *link, bt_status why) {
  if (!link->link.ended) link->fault = strdup(why.error->message);
  link->link.ended = true;
  bt_process_signal(link->process, SIGKILL);
  bt_status_free(why);
}

static void note_death(stdio_link *link) {
  bt_exit end = {0};
  bool exited =
      bt_succeeded(bt_process_wait(link->process, bt_deadline_within((bt_deadline){0}, DYING_MS), &end));
  read_log(link);
  while (link->log.length > 0 && link->log.bytes[link->log.length - 1] == '\n')
    bt_buffer_truncate(&link->log, link->log.length - 1);
  const char *log = bt_buffer_string(&link->log), *colon = *log ? ": " : "";
  end_link(link, exited ? bt_fail(BT_TOOL, "the server exited with code %d%s%s", end.code, colon, log)
                        : bt_fail(BT_TOOL, "the server closed its output%s%s", colon, log));
}

static void flush(stdio_link *link) {
  while (link->sent < link->unsent.length) {
    ssize_t count = bt_process_write_some(
        link->process, (bt_span){link->unsent.bytes + link->sent, link->unsent.length - link->sent});
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0) break; /* It has closed its input. Its output tells how it ended. */
    link->sent += (size_t)count;
  }
  bt_buffer_truncate(&link->unsent, 0);
  link->sent = 0;
}

static void send_message(void *context, const json_t *message) {
  stdio_link *link = context;
  bt_json_write(&link->unsent, message, 0);
  bt_buffer_char(&link->unsent, '\n');
  if (bt_succeeded(bt_buffer_check(&link->unsent)))
    flush(link);
  else
    end_link(link, bt_fail(BT_TOOL, "the server is not reading what it is sent"));
}

/* A reply that nobody waits for is late, and is dropped. */
static void take_reply(void *context, json_int_t id, const json_t *message) {
  for (waiter *each = ((stdio_link *)context)->waiters; each; each = each->next)
    if (each->id == id && !each->reply) each->reply = bt_json_share(message);
}

static void note_change(void *context) { ((stdio_link *)context)->link.tools_changed = true; }

/* A line that is not JSON is noise, unless it was plainly meant as a message. */
static void end_line(stdio_link *link) {
  bt_span line = bt_buffer_span(&link->line);
  bt_status status = bt_mcp_receive(line, &(bt_mcp_receiver){link, take_reply, send_message, note_change});
  if (bt_failed(status) && line.bytes[0] == '{' && memmem(line.bytes, line.length, "\"jsonrpc\"", 9))
    end_link(link, bt_within(status, "a message from the server cannot be read"));
  else
    bt_status_free(status);
  if (link->line.capacity > 2 * READ_SIZE) bt_buffer_free(&link->line);
  bt_buffer_truncate(&link->line, 0);
  link->line.ceiling = BT_MCP_MAX_MESSAGE;
}

static void read_output(stdio_link *link) {
  char bytes[READ_SIZE];
  ssize_t count = read(bt_process_stream(link->process, 1), bytes, sizeof bytes);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) {
    if (link->line.length > 0) end_line(link);
    note_death(link);
    return;
  }
  for (const char *at = bytes, *end = bytes + count; at < end && !link->link.ended;) {
    const char *feed = memchr(at, '\n', (size_t)(end - at));
    bt_buffer_add(&link->line, at, (size_t)((feed ? feed : end) - at));
    if (!bt_succeeded(bt_buffer_check(&link->line)))
      end_link(link, bt_fail(BT_TOOL, "a message from the server is over %zu MiB", BT_MCP_MAX_MESSAGE >> 20));
    else if (feed)
      end_line(link);
    at = feed ? feed + 1 : end;
  }
}

/* Waits for the streams with the lock released, then serves them. False if none was ready. */
static bool pump(stdio_link *link, int timeout_ms) {
  struct pollfd streams[] = {
      {link->unsent.length > 0 ? bt_process_stream(link->process, 0) : -1, POLLOUT, 0},
      {bt_process_stream(link->process, 1), POLLIN, 0},
      {link->log_closed ? -1 : bt_process_stream(link->process, 2), POLLIN, 0},
  };
  link->reading = true;
  pthread_mutex_unlock(&link->lock);
  int ready = poll(streams, BT_COUNT(streams), timeout_ms);
  pthread_mutex_lock(&link->lock);
  link->reading = false;
  if (streams[0].revents) flush(link);
  if (streams[2].revents) read_log(link);
  if (streams[1].revents) read_output(link);
  pthread_cond_broadcast(&link->news);
  return ready > 0;
}

static bt_status await_reply(stdio_link *link, const waiter *self, bt_deadline deadline) {
  while (!self->reply) {
    if (link->link.ended) return link->fault ? bt_fail(BT_TOOL, "%s", link->fault) : bt_out_of_memory();
    BT_TRY(bt_deadline_check(deadline));
    if (link->reading)
      bt_mcp_await(&link->news, &link->lock);
    else
      pump(link, bt_deadline_slice(deadline));
  }
  return BT_OK;
}

static void report_blocked(stdio_link *link, const json_t *reply, json_t **warnings) {
  const json_t *result = json_object_get(reply, "result");
  json_auto_t *notes = json_array();
  bt_process_review(link->process, !result || bt_json_get_flag(result, "isError"), notes);
  for (bt_walk note = {.of = notes}; bt_walk_next(&note);)
    bt_status_free(bt_mcp_warn(warnings, json_incref(note.value)));
}

static bt_status exchange(bt_mcp_link *base, const bt_mcp_request *request, json_t **reply) {
  stdio_link *link = (stdio_link *)base;
  bt_status status = BT_OK;
  BT_TRY(bt_mcp_delivery_confirm(request->delivery));
  pthread_mutex_lock(&link->lock);
  if (request->delivery && base->ended) {
    pthread_mutex_unlock(&link->lock);
    return bt_fail(BT_MISSING, "the server has stopped");
  }
  if (request->delivery) request->delivery->taken = true;
  if (!base->ended) send_message(link, request->message);
  if (reply) {
    waiter self = {json_integer_value(json_object_get(request->message, "id")), NULL, link->waiters};
    link->waiters = &self;
    status = await_reply(link, &self, request->deadline);
    waiter **slot = &link->waiters;
    while (*slot != &self) slot = &(*slot)->next;
    *slot = self.next;
    *reply = self.reply;
    if (request->delivery && request->delivery->warnings)
      report_blocked(link, self.reply, request->delivery->warnings);
  }
  pthread_mutex_unlock(&link->lock);
  return status;
}

static void catch_up(bt_mcp_link *base) {
  stdio_link *link = (stdio_link *)base;
  pthread_mutex_lock(&link->lock);
  for (int turn = 0; turn < MAX_CATCH_UP && !link->reading && !base->ended && pump(link, 0); turn++) continue;
  pthread_mutex_unlock(&link->lock);
}

static bool stops_soon(bt_process *process) {
  bt_exit end;
  return bt_succeeded(bt_process_wait(process, bt_deadline_within((bt_deadline){0}, STOP_STEP_MS), &end));
}

static void close_link(bt_mcp_link *base) {
  stdio_link *link = (stdio_link *)base;
  if (link->process) {
    bt_process_close_input(link->process);
    if (!stops_soon(link->process)) {
      bt_process_signal(link->process, SIGTERM);
      stops_soon(link->process);
    }
  }
  bt_process_free(link->process);
  bt_buffer_free(&link->unsent);
  bt_buffer_free(&link->line);
  bt_buffer_free(&link->log);
  pthread_cond_destroy(&link->news);
  pthread_mutex_destroy(&link->lock);
  free(link->fault);
  free(link);
}

static bt_status spawn(stdio_link *link, const bt_mcp_address *address) {
  json_auto_t *settings = NULL;
  BT_AUTO_FREE const char **argv = NULL;
  BT_AUTO_FREE const char **environment = NULL;
  BT_AUTO(bt_sandbox_free_at) bt_sandbox *sandbox = NULL;
  BT_TRY(bt_text_list(address->command, &argv));
  BT_TRY(bt_text_list(address->environment, &environment));
  BT_TRY(bt_isolation_raise(address->sandbox, address->isolation, &settings));
  BT_TRY(bt_sandbox_new(settings, &address->site->sandbox, &sandbox));
  link->link.isolation = bt_isolation_name(bt_sandbox_isolation(sandbox));
  bt_command command = {.argv = argv,
                        .folder = address->folder,
                        .environment = environment,
                        .streams = {{BT_STREAM_PIPE, 0}, {BT_STREAM_PIPE, 0}, {BT_STREAM_PIPE, 0}}};
  return bt_sandbox_spawn(sandbox, &command, &link->process);
}

bt_status bt_mcp_stdio_open(const bt_mcp_address *address, bt_mcp_link **out) {
  static const bt_mcp_link_kind kind = {.exchange = exchange, .catch_up = catch_up, .close = close_link};
  stdio_link *link = calloc(1, sizeof *link);
  if (!link) return bt_out_of_memory();
  link->link.kind = &kind;
  link->unsent.ceiling = MAX_UNSENT;
  link->line.ceiling = BT_MCP_MAX_MESSAGE;
  pthread_mutex_init(&link->lock, NULL);
  pthread_cond_init(&link->news, NULL);
  bt_status status = spawn(link, address);
  if (bt_failed(status))
    close_link(&link->link);
  else
    *out = &link->link;
  return bt_as_kind(status, BT_TOOL);
}
