/* The network namespace, which has a loopback interface and nothing else. */
#include "sandbox/program/launcher.h"
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>

static void *make_namespace(void *context) {
  network *self = context;
  BT_AUTO_FD int handle = unshare(CLONE_NEWNET) == 0 ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
  struct ifreq change = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
  if (handle >= 0 && ioctl(handle, SIOCSIFFLAGS, &change) == 0) self->namespace = ioctl(handle, SIOCGSKNS);
  self->cause = errno;
  return NULL;
}

/* A thread counts against a limit on processes until a moment after it is joined. */
void network_begin(const bt_launch *launch, network *out) {
  out->namespace = -1;
  out->threaded = !launch->limits.processes && pthread_create(&out->maker, NULL, make_namespace, out) == 0;
}

void network_enter(network *self) {
  if (self->threaded)
    pthread_join(self->maker, NULL);
  else
    make_namespace(self);
  errno = self->cause;
  if (self->namespace < 0 || setns(self->namespace, CLONE_NEWNET) != 0)
    give_up_on_namespaces("make a network namespace");
  bt_close(&self->namespace);
}

/* A socket stays in the namespace where it was made, so the proxy can accept on this one from outside. */
int network_listen(const char *port) {
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0)
    give_up("cannot listen on port %s for the proxy", port);
  return listener;
}
