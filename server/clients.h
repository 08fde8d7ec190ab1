/* The open connections, each with a time by which it must have sent its request.
 *
 * libmicrohttpd only times silence, which a client defeats by sending a byte now and then. */
#ifndef SERVER_CLIENTS_H
#define SERVER_CLIENTS_H

#include "bactrian_support.h"
#include <pthread.h>

typedef struct client {
  int fd;
  _Atomic int64_t due_ms; /* on the monotonic clock; 0 while the server is the one at work */
  atomic_bool idle;       /* between requests, so closed without a word */
  struct client *previous, *next;
} client;

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t wake;
  pthread_t watchdog;
  bool watching;
  client *first;
} client_list;

BT_MUST_CHECK bt_status clients_start(client_list *clients);
void clients_stop(client_list *clients);                           /* Accepts a list that failed to start. */
client *clients_add(client_list *clients, int fd, int64_t due_ms); /* NULL without memory */
void clients_remove(client_list *clients, client *gone);           /* before its descriptor is closed */

/* A socket that listens on HOST:PORT, and the address that it got, for the caller to free. */
BT_MUST_CHECK bt_status clients_listen(const char *address, int *fd, char **bound);
#endif
