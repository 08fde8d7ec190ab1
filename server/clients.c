#include "server/clients.h"
#include "base/thread.h"
#include <netdb.h>
#include <time.h>

#define WATCH_EVERY_MS 250
#define CLOSING_PAUSE_US 10000

static void refuse(client_list *clients, client *slow) {
  static const char reply[] =
      "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
  if (!slow->idle) send(slow->fd, reply, sizeof reply - 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  shutdown(slow->fd, SHUT_RDWR);
  slow->refused = true;
  clients->count--;
  clients->closing++;
}

static bool is_awaited(const client *each) { return each->due_ms && !each->refused; }

/* Closes the connection that has kept the server waiting longest. If all the others are being served, that is
 * the newcomer itself. */
static void make_room(client_list *clients) {
  client *longest = NULL;
  for (client *each = LIST_FIRST(&clients->all); each; each = LIST_NEXT(each, place))
    if (is_awaited(each) && (!longest || each->waiting_since_ms <= longest->waiting_since_ms)) longest = each;
  if (longest) refuse(clients, longest);
}

static void *watch(void *context) {
  client_list *clients = context;
  pthread_mutex_lock(&clients->lock);
  while (clients->watching) {
    int64_t now = bt_monotonic_ms(), next = now + WATCH_EVERY_MS;
    for (client *each = LIST_FIRST(&clients->all); each; each = LIST_NEXT(each, place)) {
      int64_t due = each->due_ms;
      if (due && due < now && !each->refused) refuse(clients, each);
    }
    pthread_cond_clockwait(&clients->wake, &clients->lock, CLOCK_MONOTONIC,
                           &(struct timespec){next / 1000, next % 1000 * 1000000});
  }
  pthread_mutex_unlock(&clients->lock);
  return NULL;
}

bt_status clients_start(client_list *clients, size_t most) {
  *clients = (client_list){
      .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER, .watching = true, .most = most};
  bt_status status = bt_thread_start(&clients->watchdog, watch, clients);
  if (bt_failed(status)) clients->watching = false;
  return status;
}

void clients_stop(client_list *clients) {
  if (!clients->watching) return;
  pthread_mutex_lock(&clients->lock);
  clients->watching = false;
  pthread_cond_signal(&clients->wake);
  pthread_mutex_unlock(&clients->lock);
  pthread_join(clients->watchdog, NULL);
}

client *clients_add(client_list *clients, int fd, int64_t due_ms) {
  client *added = calloc(1, sizeof *added);
  if (!added) return NULL;
  added->fd = fd;
  added->due_ms = due_ms;
  added->idle = true;
  added->waiting_since_ms = bt_monotonic_ms();
  pthread_mutex_lock(&clients->lock);
  LIST_INSERT_HEAD(&clients->all, added, place);
  if (++clients->count > clients->most) make_room(clients);
  bool outpaced = clients->closing > clients_slack(clients->most) / 2;
  pthread_mutex_unlock(&clients->lock);
  /* This is the thread that accepts. Newcomers wait in the kernel's queue while the refused are closed. */
  if (outpaced) usleep(CLOSING_PAUSE_US);
  return added;
}

void clients_remove(client_list *clients, client *gone) {
  pthread_mutex_lock(&clients->lock);
  LIST_REMOVE(gone, place);
  if (gone->refused)
    clients->closing--;
  else
    clients->count--;
  pthread_mutex_unlock(&clients->lock);
  free(gone);
}

static void free_addresses(struct addrinfo **addresses) {
  if (*addresses) freeaddrinfo(*addresses);
}

static bt_status resolve(const char *address, struct addrinfo **out) {
  const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
  size_t digits = strspn(port, "0123456789");
  if (!digits || digits > 5 || port[digits] || strtol(port, NULL, 10) > UINT16_MAX)
    return bt_fail(BT_USAGE, "cannot listen on \"%s\": write HOST:PORT, such as 127.0.0.1:8420", address);
  bt_span name = {address, colon ? (size_t)(colon - address) : 0};
  if (name.length >= 2 && address[0] == '[' && colon[-1] == ']')
    name = (bt_span){address + 1, name.length - 2};
  BT_AUTO_FREE char *host = name.length ? strndup(name.bytes, name.length) : strdup("127.0.0.1");
  if (!host) return bt_out_of_memory();
  int code = getaddrinfo(host, port,
                         &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, out);
  return code ? bt_fail(BT_USAGE, "cannot listen on %s: %s", address, gai_strerror(code)) : BT_OK;
}

bt_status clients_listen(const char *address, int *fd, char **bound) {
  BT_AUTO(free_addresses) struct addrinfo *found = NULL;
  BT_TRY(resolve(address, &found));
  BT_AUTO_FD int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  socklen_t length = found->ai_addrlen;
  char host[NI_MAXHOST], port[NI_MAXSERV];
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
      bind(listener, found->ai_addr, length) || listen(listener, SOMAXCONN) ||
      getsockname(listener, found->ai_addr, &length) ||
      getnameinfo(found->ai_addr, length, host, sizeof host, port, sizeof port,
                  NI_NUMERICHOST | NI_NUMERICSERV))
    return bt_fail_errno(BT_USAGE, "cannot listen on %s", address);
  BT_TRY(bt_format(bound, found->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port));
  *fd = bt_steal_fd(&listener);
  return BT_OK;
}
