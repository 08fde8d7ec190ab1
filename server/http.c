#include "server/http.h"
#include "base/dynlib.h"
#include "server/clients.h"
#include <microhttpd.h>
#include <poll.h>
#include <strings.h>

/* clang-format off */
#define MHD_SYMBOLS(X) \
  X(MHD_add_response_header) X(MHD_create_response_from_buffer) X(MHD_create_response_from_callback) \
  X(MHD_destroy_response) X(MHD_get_connection_info) X(MHD_get_connection_values) \
  X(MHD_lookup_connection_value) X(MHD_queue_response) X(MHD_quiesce_daemon) X(MHD_start_daemon) X(MHD_stop_daemon)
/* clang-format on */
BT_DYNLIB(mhd, "libmicrohttpd.so.12", MHD_SYMBOLS)

#define IDLE_SECONDS 75 /* between requests: longer than the proxies in front usually keep a connection */
#define BODY_BYTES_PER_MS 64 /* the slowest upload that is accepted */
#define LINGER_MS 2000
#define STREAM_BLOCK_BYTES 16384

struct http_server {
  http_options options;
  struct MHD_Daemon *daemon;
  int listener;
  char *address;
  client_list clients;
  atomic_size_t active;
  atomic_bool draining;
};

struct http_request {
  http_server *server;
  struct MHD_Connection *connection;
  client *client;
  const char *method, *path; /* NULL until the headers are in */
  bt_buffer body;
  struct MHD_Response *reply;
  int code;
  bool refused_early, types_errors;
};

const char *http_address(const http_server *server) { return server->address; }
const char *http_method(const http_request *request) { return request->method; }
const char *http_path(const http_request *request) { return request->path; }
bt_span http_body(const http_request *request) { return bt_buffer_span(&request->body); }
int http_reply_code(const http_request *request) { return request->code; }

bt_buffer http_take_body(http_request *request) {
  bt_buffer body = request->body;
  request->body = (bt_buffer){0};
  return body;
}

const char *http_header(const http_request *request, const char *name) {
  return mhd.MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

typedef struct {
  const char *name;
  int count;
} header_count;

static enum MHD_Result count_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value) {
  (void)kind, (void)value;
  header_count *wanted = context;
  wanted->count += !strcasecmp(name, wanted->name);
  return MHD_YES;
}

const char *http_sole_header(const http_request *request, const char *name) {
  header_count wanted = {name, 0};
  mhd.MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_header, &wanted);
  return wanted.count == 1 ? http_header(request, name) : NULL;
}

const char *http_query(const http_request *request, const char *name) {
  return mhd.MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *http_bearer(const http_request *request) {
  static const char scheme[] = "Bearer ";
  const char *value = http_header(request, "Authorization");
  if (!value || strncasecmp(value, scheme, sizeof scheme - 1)) return NULL;
  value += sizeof scheme - 1;
  return value + strspn(value, " ");
}

bool http_is_cross_site(const http_request *request) {
  const char *site = http_header(request, "Sec-Fetch-Site"); /* unlike Host, a proxy leaves it alone */
  if (site) return strcmp(site, "same-origin") && strcmp(site, "none");
  const char *origin = http_header(request, "Origin"), *host = http_header(request, "Host");
  if (!origin) return false;
  const char *after_scheme = strstr(origin, "://");
  return !after_scheme || !host || strcasecmp(after_scheme + 3, host);
}

bool http_client_left(const http_request *request) {
  return poll(&(struct pollfd){.fd = request->client->fd, .events = POLLRDHUP}, 1, 0) > 0;
}

void http_reply_header(http_request *request, const char *name, const char *value) {
  if (request->reply) mhd.MHD_add_response_header(request->reply, name, value);
}

static void set_reply(http_request *request, int code, const char *content_type, struct MHD_Response *reply) {
  request->code = code;
  request->reply = reply;
  if (content_type) http_reply_header(request, "Content-Type", content_type);
  http_reply_header(request, "Cache-Control", "no-store");
  http_reply_header(request, "X-Content-Type-Options", "nosniff");
}

void http_reply(http_request *request, int code, const char *content_type, bt_span body) {
  if (request->code) return;
  set_reply(request, code, content_type,
            mhd.MHD_create_response_from_buffer(body.length, (void *)body.bytes, MHD_RESPMEM_MUST_COPY));
}

void http_reply_json(http_request *request, int code, const json_t *body) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, body, BT_JSON_ESCAPED);
  bt_buffer_char(&text, '\n');
  if (bt_succeeded(bt_buffer_check(&text)))
    http_reply(request, code, "application/json", bt_buffer_span(&text));
}

void http_type_errors(http_request *request) { request->types_errors = true; }

static const char *error_type(int code) {
  switch (code) {
  case 401: return "authentication_error";
  case 403: return "permission_error";
  case 404: return "not_found_error";
  case 409: return "conflict_error";
  case 413: return "request_too_large";
  case 429: return "rate_limit_error";
  default: return code < 500 ? "invalid_request_error" : "api_error";
  }
}

void http_reply_error(http_request *request, int code, const char *kind, const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer message = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&message, format, arguments);
  va_end(arguments);
  const char *type = request->types_errors ? error_type(code) : NULL;
  json_auto_t *body = json_pack("{ss*s{ss*sssnso}}", "type", type ? "error" : NULL, "error", "type", type,
                                "kind", kind, "line", "message", bt_json_string(bt_buffer_span(&message)));
  http_reply_json(request, code, body);
}

typedef struct {
  http_stream source;
  bt_buffer ready;
  size_t sent;
  bool ended;
} streaming;

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room) {
  (void)position;
  streaming *stream = context;
  while (stream->sent == stream->ready.length) {
    if (stream->ended) return MHD_CONTENT_READER_END_OF_STREAM;
    stream->sent = 0;
    bt_buffer_truncate(&stream->ready, 0);
    stream->ended = !stream->source.next(stream->source.context, &stream->ready);
    if (!bt_succeeded(bt_buffer_check(&stream->ready))) return MHD_CONTENT_READER_END_WITH_ERROR;
  }
  size_t count = stream->ready.length - stream->sent;
  if (count > room) count = room;
  memcpy(out, stream->ready.bytes + stream->sent, count);
  stream->sent += count;
  return (ssize_t)count;
}

static void free_stream(void *context) {
  streaming *stream = context;
  stream->source.finish(stream->source.context);
  bt_buffer_free(&stream->ready);
  free(stream);
}

void http_reply_stream(http_request *request, http_stream source) {
  streaming *stream = request->code ? NULL : calloc(1, sizeof *stream);
  if (!stream) {
    source.finish(source.context);
    return;
  }
  stream->source = source;
  struct MHD_Response *reply = mhd.MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES,
                                                                     read_stream, stream, free_stream);
  if (!reply) free_stream(stream);
  set_reply(request, 200, "text/event-stream", reply);
  http_reply_header(request, "X-Accel-Buffering", "no"); /* or nginx would hold events back */
}

static int64_t request_due(const http_server *server) {
  return bt_monotonic_ms() + (int64_t)server->options.client_seconds * 1000;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event) {
  http_server *server = context;
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    int fd = mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *slot = clients_add(&server->clients, fd, request_due(server));
  } else if (*slot) {
    clients_remove(&server->clients, bt_steal(slot));
  }
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection) {
  (void)target;
  http_server *server = context;
  client *sender =
      mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
  http_request *request = sender ? calloc(1, sizeof *request) : NULL;
  if (!request) return NULL;
  *request = (http_request){
      .server = server, .connection = connection, .client = sender, .body.ceiling = server->options.max_body};
  sender->idle = false;
  sender->waiting_since_ms = bt_monotonic_ms();
  sender->due_ms = request_due(server);
  return request;
}

static enum MHD_Result send_reply(http_request *request) {
  request->client->due_ms = 0;
  if (!request->code) http_reply_error(request, 500, "limit", "the server is out of memory");
  if (request->server->draining) http_reply_header(request, "Connection", "close");
  return request->reply ? mhd.MHD_queue_response(request->connection, (unsigned)request->code, request->reply)
                        : MHD_NO;
}

static void refuse_size(http_request *request) {
  http_reply_error(request, 413, "limit", "the body is larger than %zu bytes",
                   request->server->options.max_body);
}

static enum MHD_Result on_headers(http_request *request) {
  const http_options *options = &request->server->options;
  request->server->active++;
  if (options->admit) options->admit(options->context, request);
  const char *declared = http_header(request, "Content-Length");
  unsigned long long length = declared ? strtoull(declared, NULL, 10) : 0;
  if (!request->code && length > options->max_body) refuse_size(request);
  request->refused_early = request->code && (length || http_header(request, "Transfer-Encoding"));
  return request->refused_early ? send_reply(request) : MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **slot) {
  (void)connection, (void)version;
  const http_server *server = context;
  http_request *request = *slot;
  if (!request) return MHD_NO;
  if (!request->method) {
    request->method = method;
    request->path = path;
    return on_headers(request);
  }
  if (*upload_size) {
    bt_buffer_add(&request->body, upload, *upload_size);
    if (request->body.state == BT_BUFFER_SOUND)
      request->client->due_ms += (int64_t)(*upload_size / BODY_BYTES_PER_MS);
    *upload_size = 0;
    return MHD_YES;
  }
  request->client->due_ms = 0;
  if (request->body.state != BT_BUFFER_SOUND) refuse_size(request);
  if (!request->code) server->options.handle(server->options.context, request);
  bt_buffer_free(&request->body);
  return send_reply(request);
}

/* Closing on a client that is still sending would reset the connection, and lose it the refusal. */
static void linger(int fd) {
  shutdown(fd, SHUT_WR);
  bt_deadline deadline = {.at_ms = bt_monotonic_ms() + LINGER_MS};
  char discarded[16384];
  while (bt_monotonic_ms() < deadline.at_ms && bt_succeeded(bt_wait_for(fd, POLLIN, deadline)) &&
         recv(fd, discarded, sizeof discarded, MSG_DONTWAIT) > 0)
    continue;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **slot,
                           enum MHD_RequestTerminationCode how) {
  (void)connection;
  http_server *server = context;
  http_request *request = bt_steal(slot);
  if (!request) return;
  if (request->reply) mhd.MHD_destroy_response(request->reply);
  if (request->method) server->active--;
  if (request->refused_early && how == MHD_REQUEST_TERMINATED_COMPLETED_OK) linger(request->client->fd);
  request->client->idle = true;
  request->client->waiting_since_ms = bt_monotonic_ms();
  request->client->due_ms = bt_monotonic_ms() + IDLE_SECONDS * 1000;
  bt_buffer_free(&request->body);
  free(request);
}

static bt_status start_daemon(http_server *server) {
  BT_TRY(mhd_load());
  BT_TRY(clients_listen(server->options.listen, &server->listener, &server->address));
  BT_TRY(clients_start(&server->clients, server->options.max_connections));
  /* libmicrohttpd's own limit refuses the newcomer, so it is set where it is not reached. */
  // clang-format off
  server->daemon = mhd.MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, server,
      MHD_OPTION_LISTEN_SOCKET, server->listener,
      MHD_OPTION_CONNECTION_LIMIT, (unsigned)(server->options.max_connections + clients_slack(server->options.max_connections)),
      MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
      MHD_OPTION_THREAD_STACK_SIZE, HTTP_STACK_BYTES,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
      MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
      MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
      MHD_OPTION_END);
  // clang-format on
  return server->daemon ? BT_OK : bt_fail_errno(BT_RUNTIME, "cannot start the HTTP server");
}

bt_status http_start(const http_options *options, http_server **out) {
  http_server *server = *out = calloc(1, sizeof *server);
  if (!server) return bt_out_of_memory();
  server->listener = -1;
  server->options = *options;
  if (!options->max_body) server->options.max_body = HTTP_DEFAULT_MAX_BODY;
  if (!options->max_connections) server->options.max_connections = HTTP_DEFAULT_MAX_CONNECTIONS;
  if (!options->client_seconds) server->options.client_seconds = HTTP_DEFAULT_CLIENT_SECONDS;
  bt_status status = start_daemon(server);
  if (bt_failed(status)) http_free(bt_steal(out));
  return status;
}

/* The descriptor stays open until the daemon has stopped, but new clients are refused at once. */
static void stop_accepting(http_server *server) {
  if (atomic_exchange(&server->draining, true)) return;
  mhd.MHD_quiesce_daemon(server->daemon);
  shutdown(server->listener, SHUT_RDWR);
}

bool http_drain(http_server *server, bt_deadline deadline) {
  stop_accepting(server);
  while (server->active && bt_succeeded(bt_deadline_check(deadline))) usleep(5000);
  return !server->active;
}

void http_free(http_server *server) {
  if (!server) return;
  if (server->daemon) {
    stop_accepting(server);
    mhd.MHD_stop_daemon(server->daemon);
  }
  clients_stop(&server->clients);
  bt_close(&server->listener);
  free(server->address);
  free(server);
}
