/* The proxy's program: takes its rules and listening sockets (../control.h), and accepts connections. */
#include "sandbox/proxy/control.h"
#include "sandbox/proxy/program/authority.h"
#include "sandbox/proxy/proxy.h"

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

static void *serve(void *socket) {
  client from = {.rules = &rules, .socket = (int)(intptr_t)socket};
  setsockopt(from.socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = REQUEST_SECONDS},
             sizeof(struct timeval));
  setsockopt(from.socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  client_serve(&from);
  client_close(&from);
  connections--;
  return NULL;
}

static void accept_one(int listener) {
  int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  if (socket < 0) return;
  pthread_t thread;
  if (++connections <= MAX_CONNECTIONS &&
      pthread_create(&thread, NULL, serve, (void *)(intptr_t)socket) == 0) {
    pthread_detach(thread);
    return;
  }
  connections--;
  report(bt_fail(BT_LIMIT, "blocked a connection: the limit is %d at once", MAX_CONNECTIONS));
  close(socket);
}

/* -1 when the library has gone. */
static int receive_listener(void) {
  int listener = -1;
  _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof listener)];
  char byte;
  struct iovec data = {&byte, 1};
  struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = space, .msg_controllen = sizeof space};
  if (recvmsg(BT_PROXY_CONTROL_FD, &message, 0) > 0 && CMSG_FIRSTHDR(&message))
    memcpy(&listener, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof listener);
  return listener;
}

static void accept_all(void) {
  struct pollfd waits[1 + BT_PROXY_MAX_PORTS] = {{BT_PROXY_CONTROL_FD, POLLIN, 0}};
  size_t count = 1;
  while (poll(waits, count, -1) >= 0 || errno == EINTR) {
    for (size_t i = 1; i < count; i++)
      if (waits[i].revents) accept_one(waits[i].fd);
    if (!waits[0].revents) continue;
    int listener = receive_listener();
    if (listener < 0 || count == BT_COUNT(waits)) return;
    waits[count++] = (struct pollfd){listener, POLLIN, 0};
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
