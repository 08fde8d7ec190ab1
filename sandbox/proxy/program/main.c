/* The proxy's program: takes its rules and listening sockets (../control.h), and accepts connections. */
#include "base/thread.h"
#include "sandbox/proxy/control.h"
#include "sandbox/proxy/program/authority.h"
#include "sandbox/proxy/program/inward.h"
#include "sandbox/proxy/proxy.h"
#include "sandbox/proxy/publish.h"

#include <curl/curl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#define MAX_CONNECTIONS 512
#define STACK_SIZE ((size_t)512 << 10)
/* How long a client may be silent while it sends a request. A tunnel may be silent for ever. */
#define REQUEST_SECONDS 120

static proxy_rules rules;
static atomic_int connections;

typedef struct {
  int socket;
  uint16_t published; /* the port inside, if the connection is the host's; or 0 */
} arrival;

static void *serve(void *context) {
  BT_AUTO_FREE arrival *arrived = context;
  client from = {.rules = &rules, .socket = arrived->socket};
  setsockopt(from.socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = REQUEST_SECONDS},
             sizeof(struct timeval));
  setsockopt(from.socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (arrived->published)
    client_serve_published(&from, arrived->published);
  else
    client_serve(&from);
  client_close(&from);
  connections--;
  return NULL;
}

static void accept_one(int listener, uint16_t published) {
  int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  if (socket < 0) return;
  arrival *arrived = malloc(sizeof *arrived);
  if (arrived) *arrived = (arrival){socket, published};
  if (++connections <= MAX_CONNECTIONS && arrived &&
      bt_succeeded(bt_thread_start_in_background(serve, arrived)))
    return;
  connections--;
  free(arrived);
  report(bt_fail(BT_LIMIT, "blocked a connection: the limit is %d at once", MAX_CONNECTIONS));
  close(socket);
}

/* The first is the control socket. */
typedef struct {
  struct pollfd waits[1 + BT_PROXY_MAX_PORTS + BT_PUBLISH_MAX_PORTS];
  uint16_t published[1 + BT_PROXY_MAX_PORTS + BT_PUBLISH_MAX_PORTS];
  size_t count;
} listeners;

/* False when the library has gone. */
static bool receive_socket(listeners *all) {
  bt_message message;
  int socket;
  if (!bt_message_receive(BT_PROXY_CONTROL_FD, &message, &socket) || all->count == BT_COUNT(all->waits))
    return false;
  if (message.kind == BT_MESSAGE_INWARD) {
    inward_set_channel(socket);
    return true;
  }
  struct sockaddr_in local = {0};
  if (message.kind == BT_MESSAGE_PUBLISHED)
    all->published[all->count] = (uint16_t)message.number;
  else if (getsockname(socket, (struct sockaddr *)&local, &(socklen_t){sizeof local}) == 0)
    inward_exclude(ntohs(local.sin_port));
  all->waits[all->count++] = (struct pollfd){socket, POLLIN, 0};
  return true;
}

/* Every socket is sent before the command starts, so taking those first leaves none unknown. */
static void accept_all(void) {
  listeners all = {.waits = {{BT_PROXY_CONTROL_FD, POLLIN, 0}}, .count = 1};
  while (poll(all.waits, all.count, -1) >= 0 || errno == EINTR) {
    if (all.waits[0].revents) {
      if (!receive_socket(&all)) return;
      continue;
    }
    for (size_t i = 1; i < all.count; i++)
      if (all.waits[i].revents) accept_one(all.waits[i].fd, all.published[i]);
  }
}

static bt_status prepare_process(void) {
  signal(SIGPIPE, SIG_IGN);
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  pthread_attr_t threads;
  if (pthread_attr_init(&threads) || pthread_attr_setstacksize(&threads, STACK_SIZE) ||
      pthread_setattr_default_np(&threads) || curl_global_init(CURL_GLOBAL_DEFAULT))
    return bt_fail(BT_TOOL, "cannot set up libcurl");
  return BT_OK;
}

static bt_status start(void) {
  static json_t *given;
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_read_all(STDIN_FILENO, &text));
  BT_TRY(bt_json_parse(bt_buffer_span(&text), &given));
  rules = (proxy_rules){.network = json_object_get(given, "network"),
                        .parent = json_object_get(given, "parent"),
                        .secrets = json_object_get(given, "secrets"),
                        .plaintext = bt_json_get_flag(given, "plaintext"),
                        .trust = bt_json_span(json_object_get(given, "trust"))};
  BT_TRY(prepare_process());
  BT_AUTO_BUFFER bt_buffer ready = {0};
  bt_buffer_text(&ready, BT_PROXY_READY);
  if (json_array_size(rules.secrets) || json_array_size(json_object_get(rules.network, "allowedRequests")))
    BT_TRY(authority_make(&ready));
  return bt_write_all(BT_PROXY_CONTROL_FD, bt_buffer_span(&ready));
}

int main(void) {
  bt_status status = start();
  if (bt_failed(status)) fprintf(stderr, "%s\n", status.error->message);
  if (!bt_failed(status)) accept_all();
  _exit(bt_failed(status)); /* other threads may still be inside the libraries that exit() would take down */
}
