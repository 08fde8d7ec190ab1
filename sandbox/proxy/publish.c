#include "sandbox/proxy/publish.h"

#include "sandbox/proxy/host.h"
#include <stdio.h>

bt_status bt_published_read(const json_t *entry, bt_published *out) {
  char text[sizeof "65535:65535" + 1];
  if (json_is_number(entry))
    snprintf(text, sizeof text, "%g", json_number_value(entry));
  else
    snprintf(text, sizeof text, "%s", bt_json_span(entry).bytes);
  char *colon = strchr(text, ':');
  if (colon) *colon = '\0';
  if (bt_port_parse(text, &out->outside) && bt_port_parse(colon ? colon + 1 : text, &out->inside))
    return BT_OK;
  return bt_at_key(bt_fail(BT_CONFIG, "network.publishPorts: write a port from 1 to 65535, such as 3000, or "
                                      "the host's and then the sandbox's, such as \"8080:3000\""),
                   "publishPorts");
}

bt_status bt_published_listen(bt_published port, int *out) {
  BT_AUTO_FD int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port.outside), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
      bind(listener, (struct sockaddr *)&address, sizeof address) != 0 || listen(listener, SOMAXCONN) != 0)
    return bt_fail_errno(BT_TOOL, "network.publishPorts: cannot listen on the host's port %u", port.outside);
  *out = bt_steal_fd(&listener);
  return BT_OK;
}
