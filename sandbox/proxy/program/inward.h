/* The way to a server inside the sandbox. A socket stays in the network namespace where it was made, so the
 * sandbox's init makes one on request, and the proxy connects it. */
#ifndef BT_SANDBOX_PROXY_PROGRAM_INWARD_H
#define BT_SANDBOX_PROXY_PROGRAM_INWARD_H

#include <stdint.h>

void inward_set_channel(int socket);
/* Marks a port on which the proxy itself listens inside, so that it never dials itself. */
void inward_exclude(uint16_t port);
/* A socket that is connected to that port of the sandbox's loopback, or -1 if nothing listens there. */
int inward_dial(uint16_t port);
#endif
