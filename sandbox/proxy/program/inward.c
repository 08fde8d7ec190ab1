#include "sandbox/proxy/program/inward.h"

#include "sandbox/message.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>

#define CONNECT_MS 30000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* one request at a time */
static atomic_int channel = -1;
static atomic_bool excluded[UINT16_MAX + 1];

void inward_set_channel(int socket) { channel = socket; }

void inward_exclude(uint16_t port) { excluded[port] = true; }

/* libcurl 7.88 calls connect() even on a socket that it is told is connected. That succeeds if the first call
 * did not wait. */
static bool connect_in_two_steps(int socket, const struct sockaddr *address, socklen_t length) {
  int failure = 0;
  fcntl(socket, F_SETFL, O_NONBLOCK);
  if (connect(socket, address, length) != 0 && errno != EINPROGRESS) return false;
  if (poll(&(struct pollfd){socket, POLLOUT, 0}, 1, CONNECT_MS) <= 0) return false;
  getsockopt(socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
  return !failure && fcntl(socket, F_SETFL, 0) == 0;
}

static int dial(const struct sockaddr *address, socklen_t length) {
  bt_message answer;
  BT_AUTO_FD int socket = -1;
  pthread_mutex_lock(&lock);
  if (bt_message_tell(channel, BT_MESSAGE_SOCKET, address->sa_family, -1))
    bt_message_receive(channel, &answer, &socket);
  pthread_mutex_unlock(&lock);
  return socket >= 0 && connect_in_two_steps(socket, address, length) ? bt_steal_fd(&socket) : -1;
}

int inward_dial(uint16_t port) {
  if (channel < 0 || excluded[port]) return -1;
  struct sockaddr_in four = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr_in6 six = {
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
  int socket = dial((struct sockaddr *)&four, sizeof four);
  return socket >= 0 ? socket : dial((struct sockaddr *)&six, sizeof six);
}
