/* The open connections, each with a time by which it must have sent its request.
 *
 * libmicrohttpd only times silence, which a client defeats by sending a byte now and then. When there are too
 * many, the one that has kept the server waiting longest makes room, so idle ones lock nobody out. */
#ifndef SERVER_CLIENTS_H
#define SERVER_CLIENTS_H

#include "base/json.h"
#include "base/system.h"
#include <pthread.h>
#include <sys/queue.h>

/* Descriptors beyond `most`, for connections that were refused and are still being closed. */
static inline size_t clients_slack(size_t most) { return most / 8 > 32 ? most / 8 : 32; }

typedef struct client {
  int fd;
  _Atomic int64_t due_ms;           /* on the monotonic clock; 0 while the server is the one at work */
  atomic_bool idle;                 /* between requests, so closed without a word */
  _Atomic int64_t waiting_since_ms; /* for its next request, or for the rest of this one */
  bool refused;
  LIST_ENTRY(client) place;
} client;

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t wake;
  pthread_t watchdog;
  bool watching;
  LIST_HEAD(, client) all; /* newest first */
  size_t count, most;      /* not counting those that were refused */
  size_t closing;          /* refused, and not yet removed */
} client_list;

BT_MUST_CHECK bt_status clients_start(client_list *clients, size_t most);
void clients_stop(client_list *clients);                           /* Accepts a list that failed to start. */
client *clients_add(client_list *clients, int fd, int64_t due_ms); /* NULL without memory */
void clients_remove(client_list *clients, client *gone);           /* before its descriptor is closed */

/* A socket that listens on HOST:PORT, and the address that it got, for the caller to free. */
BT_MUST_CHECK bt_status clients_listen(const char *address, int *fd, char **bound);
#endif
