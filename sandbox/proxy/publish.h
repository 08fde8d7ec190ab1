/* network.publishPorts: a port of the host's 127.0.0.1 that leads to a server inside the sandbox. */
#ifndef BT_SANDBOX_PROXY_PUBLISH_H
#define BT_SANDBOX_PROXY_PUBLISH_H

#include "sandbox/settings.h"

#define BT_PUBLISH_MAX_PORTS 64

typedef struct {
  uint16_t outside, inside;
} bt_published;

/* Reads PORT, as a number or as text, or "OUTSIDE:INSIDE". Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_published_read(const json_t *entry, bt_published *out);
BT_MUST_CHECK bt_status bt_published_listen(bt_published port, int *out);
#endif
