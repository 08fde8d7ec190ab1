/* The network namespace, which has a loopback interface and nothing else. */
#include "base/thread.h"
#include "sandbox/program/launcher.h"
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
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
void network_begin(const bt_launch_header *launch, network *out) {
  out->namespace = -1;
  out->threaded =
      !launch->limits.processes && bt_succeeded(bt_thread_start_elsewhere(&out->maker, make_namespace, out));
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

void network_lend_socket(int *proxy) {
  bt_message asked;
  if (!bt_message_receive(*proxy, &asked, NULL)) {
    bt_close(proxy);
    return;
  }
  BT_AUTO_FD int lent = socket(asked.number == AF_INET6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  bt_message_tell(*proxy, BT_MESSAGE_SOCKET, 0, lent);
}

/* In /proc/net/snmp, a protocol has a line of names, and then a line of their counts. */
static bool has_counted(const char *table, const char *spaced_name) {
  const char *name = strstr(table, spaced_name);
  const char *count = name ? strchr(name, '\n') : NULL;
  for (const char *at = name; count && at > table && *at != '\n'; at--)
    if (*at == ' ') count = strchr(count + 1, ' ');
  return count && count[1] != '0';
}

static bool lacked_ipv6_route(void) {
  static const char name[] = "Ip6OutNoRoutes";
  char table[16384];
  const char *line =
      bt_read_small(AT_FDCWD, "/proc/net/snmp6", table, sizeof table) ? strstr(table, name) : NULL;
  return line && strtoull(line + strlen(name), NULL, 10) > 0;
}

static const char *failure_counted(bool has_proxy) {
  char table[8192];
  if (!bt_read_small(AT_FDCWD, "/proc/net/snmp", table, sizeof table)) return NULL;
  if (has_counted(table, " OutNoRoutes ") || has_counted(table, " NoPorts ") || lacked_ipv6_route())
    return has_proxy ? "blocked a connection or a DNS query that did not use the proxy; the hosts in "
                       "network.allowedDomains are reached only through $HTTPS_PROXY"
                     : "blocked a connection or a DNS query: there is no network, as network.allowedDomains "
                       "is empty";
  if (!has_counted(table, " AttemptFails ")) return NULL;
  return "a connection to the sandbox's own localhost was refused; the host's ports are blocked unless "
         "network.allowedDomains names them, as in 127.0.0.1:8080";
}

void network_explain(const request *asked, bt_message *report) {
  const char *note = failure_counted(request_text(asked, BT_ENTRY_PORT) != NULL);
  if (note) report->length = 1 + (size_t)snprintf(report->text, sizeof report->text, "%s", note);
}
