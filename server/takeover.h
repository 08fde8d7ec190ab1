/* Takes up the runs that a server began and nobody is driving: those that lost their replica, were put down
 * by one that drained, or were paused for a model and are due. */
#ifndef SERVER_TAKEOVER_H
#define SERVER_TAKEOVER_H

#include "server/service.h"

/* Returns once the server drains. It needs a thread of its own, since a database that is down keeps it
 * waiting. */
void takeover_watch(service *server);
#endif
