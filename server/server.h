/* `bactrian serve`: the HTTP API, the chat endpoint and the approval page. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "bactrian.h"
#include "runtime/frontend.h"

/* Serves until SIGTERM or SIGINT, then drains, and gives the exit code. `listen` is HOST:PORT, or NULL for
 * the default on loopback. It prints to stderr, and takes over the process's signals. */
int server_main(bt_engine *engine, const char *listen);
#endif
